workspace(name = "sluice")

load("//:deps.bzl", "sluice_dependencies")

sluice_dependencies()
