# What ships with the tool.

package(default_visibility = ["//:__pkg__"])

filegroup(
    name = "plugins",
    srcs = [
        "//plugins/cortex_m",
        "//plugins/cpu",
        "//plugins/cuda",
        "//plugins/fuse",
        "//plugins/hexagon",
        "//plugins/host",
        "//plugins/memory",
        "//plugins/pipeline",
        "//plugins/portable",
        "//plugins/schedule",
        "//plugins/tile",
    ],
)

# Machine descriptions.
filegroup(
    name = "targets",
    srcs = [
        "//backends/cortex_m/targets",
        "//backends/cpu/targets",
        "//backends/cuda:cuda-sm80.textproto",
        "//backends/hexagon/targets",
        "//backends/host:host.textproto",
    ],
)
