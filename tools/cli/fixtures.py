"""The program that the command line's tests compile, and the flags that it needs."""

from tools.testing.tool_case import ROOT

STREAM = ROOT / "tools/cli/testdata/stream.sir"
TARGET = f"--target={ROOT}/tools/cli/testdata/dma_host.textproto"
LINK = f"--link={ROOT}/tools/cli/testdata/double_row.c"
