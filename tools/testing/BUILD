exports_files(
    ["tool_case.py"],
    visibility = ["//:__subpackages__"],
)
