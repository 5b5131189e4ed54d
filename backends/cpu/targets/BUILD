filegroup(
    name = "targets",
    srcs = glob(["*.textproto"]),
    visibility = ["//plugins:__pkg__"],
)
