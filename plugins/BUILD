# What ships with the tool.

package(default_visibility = ["//:__pkg__"])

filegroup(
    name = "plugins",
    srcs = [
        "//plugins/memory",
    ],
)

# Machine descriptions.
filegroup(
    name = "targets",
    srcs = [
    ],
)
