load("@rules_cc//cc:defs.bzl", "cc_test")
load("//:defs.bzl", "sluice_cc_library")
load("//tools/bazel:python.bzl", "sluice_python_test")

sluice_python_test(
    name = "edges_test",
    src = "edges_test.py",
    data = glob(["edges/*"]) + [
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

sluice_python_test(
    name = "c_examples_test",
    src = "c_examples_test.py",
    data = glob([
        "firmware/*",
        "pools/*",
    ]) + [
        "//:sluice",
        "//examples/digits:expected.bin",
        "//examples/digits:input.bin",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

filegroup(
    name = "new_chip_sources",
    srcs = glob(["new_chip/*"]),
    visibility = ["//passes/dma:__pkg__"],
)

sluice_python_test(
    name = "new_chip_test",
    src = "new_chip_test.py",
    data = [
        ":new_chip_sources",
        "//:sluice",
        "//examples/digits:expected.bin",
        "//examples/digits:input.bin",
        "//examples/digits:model.tflite",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

filegroup(
    name = "cuda_sources",
    srcs = glob(["cuda/*"]),
    visibility = ["//tools/bench:__pkg__"],
)

sluice_python_test(
    name = "cuda_test",
    src = "cuda_test.py",
    data = [
        ":cuda_sources",
        "//:sluice",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

filegroup(
    name = "thread_sources",
    srcs = glob(["threads/*"]),
    visibility = ["//tools/bench:__pkg__"],
)

exports_files(
    [
        "threads/pthread_pool.c",
        "threads/thread_pool.h",
    ],
    visibility = ["//python:__pkg__"],
)

sluice_cc_library(
    name = "reverse",
    src = "threads/reverse.sir",
    target = "host",
    threads = 4,
)

cc_test(
    name = "reverse_test",
    size = "small",
    srcs = [
        "threads/main.c",
        "threads/pthread_pool.c",
        "threads/thread_pool.h",
    ],
    features = ["-layering_check"],  # A generated library has no module map.
    includes = ["."],
    linkopts = ["-pthread"],
    deps = [":reverse"],
)

sluice_python_test(
    name = "threads_test",
    size = "large",
    src = "threads_test.py",
    data = glob(["testdata/*"]) + [
        ":thread_sources",
        "//:sluice",
        "//testdata/models",
        "//tools/testing:tool_case.py",
    ],
    env = {"SLUICE": "$(rootpath //:sluice)"},
)

# Only built: a program that depends on it also needs the CUDA driver.
sluice_cc_library(
    name = "stream_on_gpu",
    src = "cuda/stream.sir",
    data = ["cuda/stream.cu"],
    flags = ["--link=$(location cuda/stream.cu)"],
    target = "cuda-sm80",
)
