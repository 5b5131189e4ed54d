load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "models_test",
    srcs = ["models_test.cc"],
    data = [
        "//models:digits.expected",
        "//models:digits.input",
    ],
    deps = [
        "//models:brighten",
        "//models:digits",
    ],
)
