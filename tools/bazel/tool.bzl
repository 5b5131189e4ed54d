"""Shared by the rules that run a program from //third_party."""

visibility("//...")

def tool_attr(label):
    """An attribute for a program that an action runs."""
    return attr.label(default = label, allow_files = True, executable = True, cfg = "exec")
