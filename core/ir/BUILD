load("//tools/bazel:cc.bzl", "sluice_library", "sluice_test")

package(default_visibility = ["//:__subpackages__"])

sluice_library(
    name = "ir",
    srcs = [
        "attributes.cc",
        "build.cc",
        "diagnostic.cc",
        "diagnostic_list.cc",
        "expr.cc",
        "grid.cc",
        "ir.cc",
        "limits.cc",
        "ops.cc",
        "tiling.cc",
        "version.cc",
        "views.cc",
    ],
    hdrs = [
        "attributes.h",
        "build.h",
        "diagnostic.h",
        "diagnostic_list.h",
        "expr.h",
        "grid.h",
        "integers.h",
        "ir.h",
        "limits.h",
        "ops.h",
        "status_macros.h",
        "tiling.h",
        "version.h",
        "views.h",
    ],
    deps = ["//third_party:absl"],
)

sluice_library(
    name = "text",
    srcs = [
        "lexer.cc",
        "lexer.h",
        "operand_parser.cc",
        "operand_parser.h",
        "parser.cc",
        "printer.cc",
        "verifier.cc",
        "verify_declarations.cc",
        "verify_declarations.h",
    ],
    hdrs = [
        "parser.h",
        "printer.h",
        "verifier.h",
    ],
    deps = [
        ":ir",
        "//third_party:absl",
    ],
)

sluice_test(
    name = "ir_test",
    srcs = [
        "expr_test.cc",
        "ir_test.cc",
        "parser_test.cc",
    ],
    deps = [
        ":ir",
        ":text",
        "//third_party:absl",
    ],
)

filegroup(
    name = "sdk_headers",
    srcs = [
        "attributes.h",
        "build.h",
        "diagnostic.h",
        "expr.h",
        "grid.h",
        "ir.h",
        "ops.h",
        "status_macros.h",
        "tiling.h",
        "views.h",
    ],
    visibility = ["//plugins/sdk:__pkg__"],
)

sluice_library(
    name = "shares",
    srcs = ["shares.cc"],
    hdrs = ["shares.h"],
    visibility = [
        "//backends:__subpackages__",
        "//passes:__subpackages__",
    ],
    deps = [":ir"],
)

sluice_test(
    name = "shares_test",
    size = "small",
    srcs = ["shares_test.cc"],
    deps = [":shares"],
)
