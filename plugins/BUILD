# What ships with the tool.

package(default_visibility = ["//:__pkg__"])

filegroup(
    name = "plugins",
    srcs = [
        "//plugins/fuse",
        "//plugins/host",
        "//plugins/memory",
        "//plugins/portable",
        "//plugins/tile",
    ],
)

# Machine descriptions.
filegroup(
    name = "targets",
    srcs = [
        "//backends/host:host.textproto",
    ],
)
