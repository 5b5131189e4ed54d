load("//tools/bazel:cc.bzl", "sluice_binary")
load("//tools/bazel:python.bzl", "sluice_python_test")

filegroup(
    name = "module",
    srcs = glob(["sluice/*"]),
    visibility = ["//:__pkg__"],
)

# What the module lends to a model. Python's own threads take too long to wake.
sluice_binary(
    name = "threads.so",
    srcs = [
        "//examples:threads/pthread_pool.c",
        "//examples:threads/thread_pool.h",
    ],
    copts = ["-fno-sanitize=all"],
    linkopts = [
        "-pthread",
        "-fno-sanitize=all",
    ],
    linkshared = True,
    visibility = ["//:__pkg__"],
)

sluice_python_test(
    name = "module_test",
    src = "tests/module_test.py",
    data = [
        "//:sluice",
        "//examples/digits:expected.bin",
        "//examples/digits:input.bin",
        "//examples/digits:model.tflite",
        "//testdata/models",
        "//testdata/onnx",
    ],
    env = {"PYTHON_MODULES": "dist/lib/python3/dist-packages"},
)
