load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")
load("//tools/bazel:fuzz.bzl", "sluice_fuzzer")
load("//tools/bazel:schema.bzl", "sluice_flatbuffer_library")

sluice_flatbuffer_library(
    name = "schema",
    src = "schema.fbs",
)

sluice_library(
    name = "lowering",
    srcs = [
        "counters.cc",
        "counters.h",
        "lower.h",
        "model_file.cc",
        "node.cc",
        "operators.cc",
        "scope.cc",
        "sparse.cc",
        "sparse.h",
        "support.cc",
        "tensors.cc",
        "variables.cc",
    ] + glob(["lower_*.cc"]),
    hdrs = [
        "model_file.h",
        "node.h",
        "operators.h",
        "scope.h",
        "tensors.h",
        "variables.h",
    ],
    deps = [
        ":schema",
        "//core/ir",
        "//core/pass",
        "//core/tensor",
        "//frontends/files",
        "//frontends/graph",
        "//third_party:absl",
        "//third_party:flatbuffers",
    ],
)

sluice_library(
    name = "import",
    srcs = [
        "encoding.cc",
        "encoding.h",
        "import.cc",
    ],
    hdrs = ["import.h"],
    visibility = [
        "//backends/portable:__pkg__",
        "//tools/driver:__pkg__",
    ],
    deps = [
        ":lowering",
        "//core/ir",
        "//core/pass",
        "//frontends/files",
        "//frontends/graph",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "import_test",
    srcs = [
        "import_test.cc",
        "model_writer.cc",
        "model_writer.h",
        "subgraphs_test.cc",
        "testing.h",
    ],
    data = [
        "//:docs/operators.md",
        "//testdata/models",
    ],
    deps = [
        ":import",
        ":lowering",
        ":schema",
        "//core/ir",
        "//core/ir:text",
        "//core/tensor",
        "//third_party:absl",
        "//third_party:flatbuffers",
    ],
)

sluice_fuzzer(
    name = "import_fuzzer",
    srcs = ["import_fuzzer.cc"],
    corpus = [
        "//testdata/models:tflite_files",
        "//tools/cli:testdata/custom.tflite",
    ],
    deps = [
        ":import",
        "//core/ir:text",
        "//frontends/testing:accepted",
    ],
)
