load("//tools/bazel:cc.bzl", "CXXOPTS", "TEST_COPTS")
load(":pch.bzl", "precompiled_header")

package(default_visibility = ["//:__subpackages__"])

BASE = [
    "algorithm",
    "array",
    "cstdint",
    "cstring",
    "functional",
    "limits",
    "map",
    "memory",
    "numeric",
    "optional",
    "set",
    "span",
    "string",
    "string_view",
    "utility",
    "variant",
    "vector",
    "absl/container/flat_hash_map.h",
    "absl/container/flat_hash_set.h",
    "absl/functional/function_ref.h",
    "absl/status/status.h",
    "absl/status/statusor.h",
    "absl/strings/str_cat.h",
    "absl/strings/str_format.h",
    "absl/strings/str_join.h",
    "absl/strings/str_split.h",
]

precompiled_header(
    name = "base",
    copts = CXXOPTS,
    headers = BASE,
    tags = ["manual"],
)

precompiled_header(
    name = "test",
    copts = CXXOPTS + TEST_COPTS,
    headers = BASE + [
        "filesystem",
        "fstream",
        "random",
        "gmock/gmock.h",
        "gtest/gtest.h",
    ],
    tags = ["manual"],
)

precompiled_header(
    name = "protobuf",
    copts = CXXOPTS,
    headers = BASE + [
        "google/protobuf/extension_set.h",
        "google/protobuf/generated_enum_reflection.h",
        "google/protobuf/generated_message_reflection.h",
        "google/protobuf/message.h",
        "google/protobuf/repeated_field.h",
        "google/protobuf/text_format.h",
    ],
    tags = ["manual"],
)

precompiled_header(
    name = "llvm",
    copts = CXXOPTS,
    headers = BASE + [
        "llvm/IR/IRBuilder.h",
        "llvm/IR/Instructions.h",
        "llvm/IR/Module.h",
        "llvm/Support/MemoryBuffer.h",
        "llvm/Target/TargetMachine.h",
    ],
    tags = ["manual"],
    deps = ["//third_party:llvm"],
)
