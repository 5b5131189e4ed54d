load("//tools/bazel:cc.bzl", "sluice_library")
load("//tools/bazel:embed.bzl", "sluice_embed")

sluice_library(
    name = "html",
    srcs = ["html.cc"],
    hdrs = ["html.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":script",
        ":style",
        "//third_party:absl",
    ],
)

# In the order they run.
SCRIPTS = [
    "page/main.js",
]

genrule(
    name = "join_scripts",
    srcs = SCRIPTS,
    outs = ["report.js"],
    cmd = "cat $(SRCS) >$@",
)

sluice_embed(
    name = "script",
    src = "report.js",
    symbol = "ReportScript",
)

sluice_embed(
    name = "style",
    src = "page/style.css",
    symbol = "ReportStyle",
)
