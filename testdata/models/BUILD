# Written by `python -m tools.differential.generate --committed testdata/models`.
filegroup(
    name = "models",
    srcs = glob(["*/*"]),
    visibility = ["//:__subpackages__"],
)

filegroup(
    name = "tflite_files",
    srcs = glob(["*/model.tflite"]),
    visibility = ["//frontends/tflite:__pkg__"],
)
