# What ships with the tool.

package(default_visibility = ["//:__pkg__"])

filegroup(
    name = "plugins",
    srcs = [
    ],
)

# Machine descriptions.
filegroup(
    name = "targets",
    srcs = [
    ],
)
