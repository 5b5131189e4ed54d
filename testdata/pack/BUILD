filegroup(
    name = "problems",
    srcs = glob(["*.csv"]),
    visibility = ["//:__subpackages__"],
)
