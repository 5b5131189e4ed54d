"""What a grid may hold, what is refused, and what the emulator shows."""

import base64
import math
import re
import struct
import unittest
from collections.abc import Sequence

from tools.testing.tool_case import PTXAS, ROOT, ToolCase

TARGET = "--target=cuda-sm80"
CALLS_F = """extern @f(out i32[64])
func @p(out %c: i32[64]) {
  parallel %b = 0 to 1 {threads = 64} {
    call @f(%c)
  }
}
"""


def words(values: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


class ProgramsTest(ToolCase):
    def run_program(self, text: str, kernels: str = "", *flags: str, status: int = 0) -> str:
        self.write("p.sir", text)
        self.write("p.cu", kernels.replace("KERNEL", 'extern "C" __device__'))
        return self.sluice(
            "run", "p.sir", TARGET, "--link=p.cu", "--dma=late", *flags, status=status
        )

    def expect(self, text: str, kernels: str, expected: bytes, *flags: str) -> None:
        """Runs the program, and assembles it too where that is possible."""
        self.write("expected", expected)
        self.run_program(text, kernels, "--expect=expected", *flags)
        if PTXAS:
            self.env["SLUICE_KEEP_LLVM"] = "."
            self.sluice("compile", "p.sir", TARGET, "--link=p.cu", "-o", ".")
            self.command(PTXAS, "-arch=sm_80", "p.device.s")

    def test_grids_in_a_hosts_loop_pass_data_through_the_global_pool(self) -> None:
        table = base64.b64encode(words([10, 20, 30])).decode()
        text = f"""blob 0 = "{table}"
func @p(%n: index, out %c: i32[3, 4]) {{
  %table = constant i32[3] {{blob = 0}}
  %sums = alloc i32[3, 4]
  parallel %i = 0 to 3 {{
    %own = constant i32[3] {{blob = 0}}
    %first = load %own[%i]
    fill %first -> %sums[%i]
  }}
  %last = for %round = 0 to %n carry(%step = 1) {{
    parallel %i = 2 to -1 step -1 {{
      parallel %j = 0 to 4 {{
        %old = load %sums[%i, %j]
        %more = load %table[%i]
        store %old + %more * %step + %j -> %sums[%i, %j]
      }}
    }}
    yield %step * 2
  }}
  parallel %i = 0 to 3 {{
    parallel %j = 0 to %i + 2 {{
      copy %sums[%i, %j +: 1] -> %c[%i, %j +: 1]
    }}
    fill %last -> %c[%i, %i + 2 :]
  }}
}}
"""
        sums = [80 * (i + 1) + 3 * j if j < i + 2 else 8 for i in range(3) for j in range(4)]
        self.expect(text, "", words(sums), "--arg=n=3")

    def test_registers_get_versions_when_a_schedule_needs_them(self) -> None:
        text = """extern @make(index, out i32[96] pools(registers))
extern @put(in i32[96] pools(registers), out i32[96])
func @p(out %c: i32[5, 96]) {
  parallel %b = 0 to 1 {threads = 32} {
    for %i = 0 to 5 {
      %r = alloc i32[96] registers
      call @make(%i, %r) {stage = 0}
      call @put(%r, %c[%i]) {stage = 1}
    }
  }
}
"""
        kernels = """KERNEL void make(intptr_t i, int* r) {
  for (int k = 0; k < 3; ++k) r[k] = i * 96 + threadIdx.x * 3 + k;
}
KERNEL void put(const int* r, int* c) {
  for (int k = 0; k < 3; ++k) c[threadIdx.x * 3 + k] = r[k];
}"""
        self.expect(text, kernels, words(range(5 * 96)))

    def test_a_kernel_finds_a_swizzled_tiles_pieces(self) -> None:
        for width, rows in ((32, 2), (64, 4), (128, 8)):
            text = f"""extern @raw(in i32[256] swizzle {width}, out i32[2, 256])
func @p(in %a: i32[256], out %c: i32[2, 256]) {{
  parallel %b = 0 to 1 {{threads = 256}} {{
    %x = alloc i32[256] shared swizzle {width}
    copy %a -> %x
    call @raw(%x, %c)
  }}
}}
"""
            kernels = f"""KERNEL void raw(const int* x, int* c) {{
  c[threadIdx.x] = x[threadIdx.x];
  c[256 + threadIdx.x] = *(const int*)sluice::swizzle<{width}>((uintptr_t)(x + threadIdx.x));
}}"""
            self.write("a", words(range(256)))
            stored = [i ^ (i // 32 % rows * 4) for i in range(256)]
            self.expect(text, kernels, words([*stored, *range(256)]), "--input=a")

    def test_shuffles_and_a_kernels_own_barrier(self) -> None:
        kernels = """KERNEL void f(int* c) {
  __shared__ int totals[2];
  int sum = threadIdx.x;
  for (int mask = 16; mask > 0; mask /= 2) sum += __shfl_xor_sync(~0u, sum, mask);
  if (threadIdx.x % warpSize == 0) totals[threadIdx.x / warpSize] = sum;
  __syncthreads();
  const int t = threadIdx.x;
  c[t] = totals[1 - t / 32] * 10000 + __shfl_up_sync(~0u, t, 1) * 100 + __shfl_down_sync(~0u, t, 2);
}"""
        totals = [sum(range(32, 64)), sum(range(32))]
        expected = [
            totals[t // 32] * 10000 + (t - (t % 32 > 0)) * 100 + t + 2 * (t % 32 < 30)
            for t in range(64)
        ]
        self.expect(CALLS_F, kernels, words(expected))

    def test_16_bit_floats_round_to_nearest_even(self) -> None:
        text = CALLS_F.replace("i32[64]", "u16[4]")
        kernels = """KERNEL void f(uint16_t* c) {
  volatile float one = 1;
  if (threadIdx.x != 0) return;
  c[0] = sluice::to_bf16(one + 0x1p-8f);
  c[1] = sluice::to_bf16(sluice::from_bf16(0x3F81) + 0x1p-8f * one);
  c[2] = sluice::to_f16(one + 0x1p-11f);
  c[3] = sluice::to_f16(sluice::from_f16(0x3C01) + 0x1p-11f * one);
}"""
        self.expect(text, kernels, struct.pack("<4H", 0x3F80, 0x3F82, 0x3C00, 0x3C02))

    def test_the_emulator_shows_what_a_gpu_would_fault_or_hang_on(self) -> None:
        for body, message in {
            "if (threadIdx.x < 32) __syncthreads();": "at a barrier that others never reach",
            "if (threadIdx.x != 5) __syncwarp();": "for lanes of its warp that never come",
            "__syncwarp(1);": "leaves its own lane out",
            "*(int64_t*)(c + 1) = 0;": "a kernel made a misaligned access in f",
            "c[threadIdx.x + 1] = 0;": "byte 256 of the output c",
            "__builtin_trap();": "a kernel trapped in f",
            'asm("membar.gl;");': "portable twin",
        }.items():
            with self.subTest(body):
                kernels = f"KERNEL void f(int* c) {{ {body} }}"
                self.assertIn(message, self.run_program(CALLS_F, kernels, status=1))

    def test_the_emulator_shows_a_kernel_that_misuses_its_operands(self) -> None:
        text = """extern @f(out i32[512] pools(registers), out i32[256]) -> index
func @p(out %c: i32[1]) {
  parallel %b = 0 to 1 {
    %sums = alloc i32[512] registers
    %x = alloc i32[256]
    %r = call @f(%sums, %x)
    store %r -> %c[0]
  }
}
"""
        for body, message in {
            "for (int i = 0; i < 512; ++i) r[i] = i; return 0;": "of %sums, which has 16 bytes",
            "return x[256];": "touched byte 1024 of shared memory, which has 1024 bytes",
            "return threadIdx.x == 7;": "from the call at line 6, and another got",
        }.items():
            with self.subTest(body):
                kernels = f"KERNEL intptr_t f(volatile int* r, int* x) {{ {body} }}"
                self.assertIn(message, self.run_program(text, kernels, status=1))

    def test_functions_of_floats(self) -> None:
        kernels = """KERNEL void f(float* c) {
  const float x = threadIdx.x + 1;
  const float sum = __expf(-x / 8) + __logf(x) + rsqrtf(x) + sqrtf(x) + fabsf(-x);
  c[threadIdx.x] = fmaf(sum, 2, fminf(x, 3) + fmaxf(x, 9));
}"""
        sums = {x: math.exp(-x / 8) + math.log(x) + x**-0.5 + x**0.5 + x for x in range(1, 65)}
        expected = struct.pack("<64f", *(2 * s + min(x, 3) + max(x, 9) for x, s in sums.items()))
        self.expect(CALLS_F.replace("i32", "f32"), kernels, expected)

    def test_restrict_hides_no_store_from_other_threads(self) -> None:
        kernels = """__device__ void meet() { __syncthreads(); }
KERNEL void f(int* __restrict__ c) {
  c[threadIdx.x] = threadIdx.x;
  meet();
  const int other = c[threadIdx.x ^ 32];
  meet();
  c[threadIdx.x] = other;
}"""
        self.expect(CALLS_F, kernels, words([t ^ 32 for t in range(64)]))
        self.env["SLUICE_KEEP_LLVM"] = "."
        self.sluice("compile", "p.sir", TARGET, "--link=p.cu", "-o", ".")
        order = re.findall(rb"st\.global|ld\.global|bar\.sync", self.read("p.device.s"))
        self.assertEqual(b" ".join(order), b"st.global bar.sync ld.global bar.sync st.global")

    def test_kernels_that_no_gpu_could_run_are_refused(self) -> None:
        self.write("p.sir", CALLS_F.replace("call", "%x = alloc i8[90000]\nfill 0 -> %x\ncall"))
        swap = "s[*c] = 1; *c = s[c[1]];"
        for before, body, message in [
            ("", "*c = __builtin_sinf(*c);", "uses the function sin; the device has no C library"),
            ("", "*c = __builtin_fmodf(*c, 3.5f);", "uses the function fmod"),
            ("__device__ float g();", "*c = g();", "calls g(), which no linked file defines"),
            ("extern __shared__ int s[];", swap, "uses the `extern` variable s"),
            ("__shared__ int s[4000];", swap, "take 16384 bytes, and only 11376 are left"),
        ]:
            with self.subTest(message):
                self.write("f.cu", f'{before}\nextern "C" __device__ void f(int* c) {{ {body} }}')
                output = self.sluice("compile", "p.sir", TARGET, "--link=f.cu", "-o", ".", status=1)
                self.assertIn(message, output)

    def test_more_than_a_gpu_has_gets_a_warning(self) -> None:
        allocs = "%x = alloc i8[300000]\nfill 0 -> %x\n%r = alloc i32[20480] registers\ncall"
        self.write("p.sir", CALLS_F.replace("call", allocs))
        output = self.sluice(
            "compile", "p.sir", TARGET, "--pool=shared:1M", "--stop-after=lower-dma"
        )
        self.assertIn("takes 320 registers, and a thread has only 255", output)
        self.assertIn("takes 300000 bytes of shared, and even an H100 gives only 232448", output)

    def test_each_deleted_wait_or_barrier_of_a_pipeline_is_rejected_and_shows(self) -> None:
        self.write(
            "loop.sir",
            """extern @reverse(in i32[256], out i32[256]) {cycles = 50}
func @p(%n: index, in %a: i32[%n, 256], out %c: i32[%n, 256]) {
  parallel %b = 0 to 1 {
    for %i = 0 to %n {num_stages = 2} {
      %x = alloc i32[256]
      %y = alloc i32[256]
      copy %a[%i] -> %x
      call @reverse(%x, %y)
      copy %y -> %c[%i]
    }
  }
}
""",
        )
        kernels = """KERNEL void reverse(const int* x, int* y) {
  for (int i = threadIdx.x; i < 256; i += blockDim.x) y[i] = x[255 - i];
}"""
        lines = self.sluice("compile", "loop.sir", TARGET, "--stop-after=check").splitlines(True)
        syncs = [i for i, line in enumerate(lines) if re.match(r" *(wait|barrier)\b", line)]
        self.assertEqual(len(syncs), 6)
        for i in syncs:
            with self.subTest(line=i + 1):
                racy = "".join(lines[:i] + lines[i + 1 :])
                self.assertIn(
                    "may still be", self.run_program(racy, kernels, "--arg=n=6", status=1)
                )
                output = self.run_program(racy, kernels, "--arg=n=6", "--no-check", status=1)
                self.assertIn("differs from the unoptimised program", output)

    def test_what_is_refused(self) -> None:
        externs = """extern @whole(out i32[128])
extern @part(out i32[?] pools(registers))
"""
        for outside, inside, message in [
            ("fill 0 -> %c", "", "this `fill` must be inside a `parallel` loop"),
            ("%x = alloc i8[4] shared", "", "exists only inside a `parallel` loop"),
            ("", "abort_if %b", "a grid cannot return a status"),
            ("", "%x = alloc i8[4] global", "is one block's own"),
            ("", "%x = alloc i8[100] registers", "do not divide among 128 threads"),
            ("", "%x = alloc i32[128] registers\nfill 0 -> %x", "only kernels know which thread"),
            ("", "%x = alloc i32[128] registers\ncall @whole(%x)", "with `pools(registers)`"),
            ("", "%x = alloc i32[128] registers\ncall @part(%x[0 +: 4])", "takes all of it"),
            ("", "%x = alloc i32[128] shared swizzle 128\ncall @whole(%x)", "has no swizzle"),
            ("", "%x = alloc i8[128] shared swizzle 16", "32, 64 or 128 bytes, not 16"),
            ("", "%x = alloc i8[100] shared swizzle 32", "a multiple of 128 bytes"),
            ("", "%x = alloc i8[128] swizzle 32", "must name the pool shared"),
            ("", "%x = alloc i8[4] align 2048\nfill 0 -> %x", "aligned to more than 1024"),
            ("", "%x = alloc i8[200000]\nfill 0 -> %x", "pool shared is too small"),
            ("", "commit q1", "cuda-sm80 has only q0"),
            ("", "%x = alloc i32[128]\ncopy.async q0 %x -> %c", "the DMA engine cannot read"),
            ("", "call @whole(%c)", 'with: extern "C" __device__ void whole(int32_t*)'),
        ]:
            with self.subTest(message):
                body = f"{outside}\nparallel %b = 0 to 1 {{\n{inside}\n}}"
                self.write("p.sir", f"{externs}func @p(out %c: i32[128]) {{\n{body}\n}}\n")
                output = self.sluice("compile", "p.sir", TARGET, "-o", "out", status=1)
                self.assertRegex(output, r"p\.sir:\d+:\d+: error: .*" + re.escape(message))
                self.assertFalse((self.scratch / "out").exists())

    def test_other_inputs_and_flags_are_refused(self) -> None:
        model = ROOT / "examples/digits/model.tflite"
        self.assertIn("has no kernels for a model's", self.sluice("run", model, TARGET, status=1))
        self.assertIn("whole warps", self.run_program(CALLS_F.replace("= 64", "= 48"), status=1))
        self.write("p.sir", CALLS_F)
        self.write("f.c", "")
        self.write("f.cu", "")
        for flags, status, message in [
            ([TARGET, "--link=f.c"], 1, "takes only CUDA source"),
            (["--target=host", "--link=f.cu"], 1, "host has no GPU"),
            ([TARGET, "--threads=2"], 2, "`{threads = N}`"),
            ([TARGET, "--static-pools"], 2, "does not apply to cuda-sm80"),
        ]:
            self.assertIn(
                message, self.sluice("compile", "p.sir", *flags, "-o", "out", status=status)
            )


if __name__ == "__main__":
    unittest.main()
