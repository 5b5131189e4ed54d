"""Set-up for WORKSPACE users."""

load("//third_party:system.bzl", "system_tools")

def sluice_dependencies():
    """Declares the repositories that Sluice needs, unless they already exist."""
    if not native.existing_rule("sluice_system"):
        system_tools(name = "sluice_system")
    native.register_toolchains(str(Label("//tools/bazel:from_source")))
