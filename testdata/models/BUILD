# Written by `python -m tools.differential.generate --committed testdata/models`.
filegroup(
    name = "models",
    srcs = glob(["*/*"]),
    visibility = ["//:__subpackages__"],
)
