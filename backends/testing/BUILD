# Random programs of tensor ops, to compare a backend's kernels with the portable ones.
filegroup(
    name = "testing",
    srcs = glob(["*.py"]),
    visibility = [
        "//backends:__subpackages__",
        "//tools/refit:__pkg__",
    ],
)
