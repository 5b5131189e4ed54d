"""The library's launches, and `run` on a GPU, against a mock of the CUDA driver."""

import unittest
from pathlib import Path

from tools.testing.tool_case import ROOT, ToolCase

TOOLKIT = Path("/usr/local/cuda/include")

# The mock does what this does.
PROGRAM = """extern @add_one(in i8[?], out i8[?])

func @inc(%n: index, in %a: i8[%n], out %c: i8[%n]) {
  parallel %i = 0 to %n step 65536 {threads = 64} {
    parallel %half = 0 to 2 {
      %from = let min(%i + %half * 32768, %n)
      %count = let min(32768, %n - %from)
      %x = alloc i8[50000]
      copy %a[%from +: %count] -> %x[0 +: %count]
      call @add_one(%x[0 +: %count], %c[%from +: %count])
    }
  }
}
"""
KERNEL = """extern "C" __device__ void add_one(const int8_t* x, intptr_t n, int8_t* y, intptr_t) {
  for (intptr_t i = threadIdx.x; i < n; i += blockDim.x) y[i] = x[i] + 1;
}
"""
MAIN = """#include <stdio.h>
#include <stdlib.h>
#include "inc.h"
int main(int argc, char** argv) {
  int8_t never_touched;
  inc_inputs inputs = {atol(argv[1]), &never_touched};
  inc_outputs outputs = {&never_touched};
  const int launched = inc_launch(&inputs, &outputs, NULL, (void*)7);
  const int ran = inc_run(&inputs, &outputs, NULL);
  printf("%d %d %d\\n", launched, ran, ran == INC_ERROR_DRIVER(700));
}
"""
FLAGS = ["inc.sir", "--target=cuda-sm80", "--link=inc.cu"]


class DriverTest(ToolCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("inc.sir", PROGRAM)
        self.write("inc.cu", KERNEL)
        mock = ROOT / "backends/cuda/testdata/mock_driver.c"
        self.command("cc", "-shared", "-fPIC", mock, "-o", "libcuda.so.1")
        self.env["LD_LIBRARY_PATH"] = str(self.scratch)

    def build_application(self) -> None:
        self.sluice("compile", *FLAGS, "-o", ".")
        self.write("main.c", MAIN)
        self.command("cc", "main.c", "libinc.a", "-L.", "-l:libcuda.so.1", "-o", "main")

    def test_a_launch_goes_to_the_callers_stream_and_only_a_run_waits(self) -> None:
        self.build_application()
        launch = (
            "attribute 8 = 50000\nlaunch inc_grid0: 6 blocks of 64 threads, 50000 bytes, stream"
        )
        self.assertEqual(
            self.command("./main", 140000),
            f"load PTX\n{launch} 7\n{launch} 0\nwait for stream 0\n0 0 0\n",
        )

    def test_grids_that_cannot_be_launched_are_not(self) -> None:
        self.build_application()
        self.assertEqual(self.command("./main", 0), "wait for stream 0\n0 0 0\n")
        self.assertEqual(self.command("./main", 1 << 46), "wait for stream 0\n-9 -9 0\n")
        self.assertEqual(self.command("./main", -1), "wait for stream 0\n-6 -6 0\n")

    def test_the_drivers_errors_reach_the_caller(self) -> None:
        self.build_application()
        self.env["MOCK_WAIT"] = "700"
        self.assertIn("\n0 -1700 1\n", self.command("./main", 1))
        self.env["MOCK_LAUNCH"] = "1"
        self.assertIn("\n-1001 -1001 0\n", self.command("./main", 1))

    def run_on_five_bytes(self, *flags: str, status: int = 0) -> str:
        self.write("a", bytes([1, 2, 3, 4, 5]))
        self.write("c", bytes([2, 3, 4, 5, 6]))
        return self.sluice(
            "run", *FLAGS, "--arg=n=5", "--input=a", "--expect=c", *flags, status=status
        )

    def test_run_uses_a_gpu_where_there_is_one(self) -> None:
        self.assertIn("ran      on the device", self.run_on_five_bytes())
        self.env["MOCK_WAIT"] = "700"
        self.assertIn("on the GPU: an illegal memory access", self.run_on_five_bytes(status=1))

    def test_run_emulates_for_late_copies_and_without_a_suitable_gpu(self) -> None:
        self.env["MOCK_LAUNCH"] = "1"
        self.assertIn("thread by thread, for --dma", self.run_on_five_bytes("--dma=late"))
        for setting in ({"MOCK_MAJOR": "7"}, {"MOCK_MAJOR": "9", "MOCK_INIT": "100"}):
            self.env.update(setting)
            self.assertIn("as it found no device", self.run_on_five_bytes())

    @unittest.skipUnless((TOOLKIT / "cuda.h").exists(), "the CUDA toolkit is not installed")
    def test_the_runtime_agrees_with_the_toolkits_header(self) -> None:
        names = [
            "cuLibraryLoadData",
            "cuLibraryUnload",
            "cuLibraryGetKernel",
            "cuKernelGetFunction",
        ]
        names += ["cuFuncSetAttribute", "cuLaunchKernel", "cuStreamSynchronize", "cuGetErrorString"]
        declared = (ROOT / "backends/cuda/runtime/driver_api.h").read_text()
        ours = declared.replace('extern "C" {', "namespace ours {")
        checks = "".join(
            f"static_assert(Sizes({name}) == Sizes(ours::{name}));\n" for name in names
        )
        self.write(
            "agree.cc",
            f"""#include <array>
#include <cuda.h>
{ours}
template <typename Result, typename... Parameters>
constexpr auto Sizes(Result (*)(Parameters...)) {{
  return std::array{{sizeof(Result), sizeof(Parameters)...}};
}}
{checks}
static_assert(sluice::cuda::kMaxDynamicSharedBytes ==
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR == 75);
""",
        )
        self.command("c++", "-std=c++20", "-fsyntax-only", f"-I{TOOLKIT}", "agree.cc")


if __name__ == "__main__":
    unittest.main()
