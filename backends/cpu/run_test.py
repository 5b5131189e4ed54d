"""What `sluice run` does with the CPU targets: timing, emulation, refusal and faults."""

import json
import platform
import unittest

from tools.testing.tool_case import ROOT, SHARED, ToolCase, cpu_targets, has_asan, needs_shared

DIGITS = ROOT / "examples/digits"
MODEL = [DIGITS / "model.tflite", f"--input={DIGITS}/input.bin", f"--expect={DIGITS}/expected.bin"]
X86 = [target for target in cpu_targets() if target.startswith("x86")]
needs_vectors = unittest.skipUnless(X86, "this machine has no AVX2")

CALL = """extern @stir(in i8[64], inout i8[64])
func @f(in %x: i8[64], inout %y: i8[64]) {
  call @stir(%x, %y)
}
"""
DILATED = f"""func @f(in %x: f32[1, 33, 33, 16], out %y: f32[1, 33, 33, 16]) {{
  %w = constant f32[1, 3, 3, 16] {{blob = 0}}
  %b = constant f32[16] {{blob = 1}}
  tensor.depthwise(in %x, in %w, in %b, out %y) {{rows = SLIDE, columns = SLIDE}}
}}
blob 0 = "{"A" * 768}"
blob 1 = "{"A" * 86}=="
""".replace("SLIDE", "[1, FAR, FAR, FAR]")


class RunTest(ToolCase):
    def report(self, *words: object) -> tuple[str, dict]:
        said = self.sluice("run", *words, "--report=report.json")
        return said, json.loads(self.read("report.json"))

    def kernel(self, body: str) -> list[object]:
        source = (
            f"int puts(const char*);\nvoid stir(const signed char* x, signed char* y) {{{body}}}"
        )
        return [self.write("call.sir", CALL), "--link", self.write("stir.c", source)]

    @needs_vectors
    def test_a_run_is_timed_by_layer(self) -> None:
        for flags in ([], ["--threads=2"], ["--io-in-pools", "--static-pools"], ["--profile"]):
            said, report = self.report(*MODEL, "--target=native", *flags)
            self.assertRegex(said, r"time +[\d,.]+ microseconds, measured here")
            self.assertRegex(said, r"(?s)layers +microseconds +share +MACs a ns.* 0 CONV_2D")
            self.assertEqual("besides" in said, "--profile" in flags)
            self.assertGreater(report["run"]["nanoseconds"], 0)
            self.assertEqual(report["run"]["cycles"], 0)
            for layer in report["layers"]:
                self.assertEqual(layer["nanoseconds"] > 0, layer["estimated_cycles"] > 0, layer)

    @needs_vectors
    def test_timing_leaves_no_trace(self) -> None:
        """Each of its calls gets the same input, or this kernel would trap."""
        files = self.kernel('if (y[0] != 1) __builtin_trap(); y[0] += x[0]; puts("stirred");')
        self.write("ones", bytes([1] * 64))
        words = [*files, "--target=native", "--input=ones", "--input=ones", "--output=y"]
        for flags in ([], ["--io-in-pools"]):
            said, report = self.report(*words, *flags)
            self.assertEqual(said.count("stirred"), 1)
            self.assertEqual(self.read("y"), bytes([2] + [1] * 63))
            self.assertGreater(report["run"]["nanoseconds"], 0)

    @needs_vectors
    def test_a_linked_profile_function_keeps_its_calls(self) -> None:
        self.write(
            "p.c",
            'int printf(const char*, ...);\nvoid model_profile(int n) { printf("at %d\\n", n); }',
        )
        said, report = self.report(*MODEL, "--target=native", "--profile", "--link=p.c")
        self.assertEqual(said.count("at -1"), 1)
        self.assertGreater(report["run"]["nanoseconds"], 0)
        self.assertFalse(any(layer["nanoseconds"] for layer in report["layers"]))

    @unittest.skipIf(platform.machine() != "x86_64", "it runs natively")
    def test_aarch64_is_emulated_and_not_timed(self) -> None:
        for flags in (
            [],
            ["--threads=2", "--io-in-pools", "--static-pools"],
            ["--external-constants"],
        ):
            said, report = self.report(*MODEL, "--target=aarch64-dotprod", *flags)
            self.assertIn("matches", said)
            self.assertEqual(report["run"]["nanoseconds"], 0)

    def test_faults_are_named(self) -> None:
        for target in cpu_targets()[-2:]:
            for body, text in [
                ("__builtin_trap();", "a kernel trapped in"),
                ("*(volatile char*)8 = 1;", "touched the address 0x8, where it has no memory"),
                ("((volatile char*)y)[64] ^= 1;", "byte 64 of the output y, which has 64 bytes"),
            ]:
                said = self.sluice("run", *self.kernel(body), f"--target={target}", status=1)
                self.assertIn(text, said)

    @unittest.skipIf(platform.machine() != "x86_64" or has_asan(), "the tool runs under QEMU here")
    def test_an_older_machine(self) -> None:
        def on(cpu: str, *words: object, status: int = 0) -> str:
            return self.command("qemu-x86_64", "-cpu", cpu, self.tool, *words, status=status)

        self.assertRegex(on("Nehalem", "targets"), r"native .*: host\n")
        self.assertRegex(on("Haswell", "targets"), r"native .*: x86-64-v3\n")
        copy = self.write("f.sir", "func @f(in %x: i8[256], out %y: i8[256]) {\n  copy %x -> %y\n}")
        said = on("Haswell", "run", copy, "--target=x86-64-vnni", status=1)
        self.assertIn("cannot run a library for x86-64-vnni, as it lacks AVX-512 with VNNI", said)
        said = on("Nehalem", "run", copy, "--target=x86-64-v3", status=1)
        self.assertIn("as it lacks AVX2", said)

    @needs_vectors
    def test_an_instruction_beyond_the_family(self) -> None:
        """No CPU with AVX2 has 3DNow!."""
        said = self.sluice("run", *self.kernel('__asm__("femms");'), "--target=native", status=1)
        self.assertIn("the library has an instruction that this machine lacks", said)

    def test_a_description_names_vectors_that_suit_its_triple(self) -> None:
        for value, text in [("sse", "is avx2, vnni or neon, not 'sse'"), ("neon", "for aarch64")]:
            option = f'backend_option {{ name: "vectors" value: "{value}" }}'
            self.write("t.textproto", f'extends: "x86-64-v3" {option}')
            said = self.sluice("compile", MODEL[0], "--target=t.textproto", "-o", ".", status=1)
            self.assertIn(text, said)

        self.write("t.textproto", 'extends: "x86-64-vnni" features: "+avx2"')
        said = self.sluice("compile", MODEL[0], "--target=t.textproto", "-o", ".", status=1)
        self.assertIn("needs +avx512vnni among the features", said)

    def test_another_cpu_keeps_the_instructions_and_the_header_names_them(self) -> None:
        self.write("t.textproto", 'extends: "x86-64-vnni" cpu: "znver3"')
        self.sluice("compile", MODEL[0], "--target=t.textproto", "-o", ".")
        self.assertIn("AVX-512 with VNNI", " ".join(self.read("model.h").decode().split()))

    def test_far_taps_take_little_scratch_or_none(self) -> None:
        def kernels_and_scratch(dilation: int, *flags: str) -> tuple[bool, int]:
            self.write("f.sir", DILATED.replace("FAR", str(dilation)))
            words = ["f.sir", "--target=x86-64-vnni", "-o", ".", "--report=report.json", *flags]
            dump = self.sluice("compile", *words, "--print-after=^select$")
            used = json.loads(self.read("report.json"))["pools"][0]["used"]
            return "portable_depthwise" not in dump, used

        is_tuned, scratch = kernels_and_scratch(18)
        self.assertTrue(is_tuned)
        self.assertLess(scratch, 32 << 10)
        self.assertEqual(kernels_and_scratch(900), (False, 0))
        self.assertEqual(kernels_and_scratch(18, "--pool=ram:64"), (False, 0))

    @needs_shared
    def test_groups_shrink_a_model(self) -> None:
        for target in cpu_targets()[-2:]:
            flags = [f"--target={target}", "--optimize=memory", "--report=report.json"]
            self.run_shared_model("resnet8", *flags)
            report = json.loads(self.read("report.json"))
            self.assertTrue(report["groups"])
            self.assertLess(report["pools"][0]["used"], 20 << 10)

    @needs_shared
    @needs_vectors
    def test_threads_share_the_work_and_round_floats_alike(self) -> None:
        model = SHARED / "models/resnet8_float"
        outputs = set()
        for threads in (1, 3):
            flags = [f"--input={model}/0.in0", "--output=out", f"--threads={threads}"]
            _, report = self.report(model / "model.tflite", "--target=native", *flags)
            self.assertEqual(len(report["parallel_loops"]) > 5, threads > 1)
            outputs.add(self.read("out"))
        self.assertEqual(len(outputs), 1)


if __name__ == "__main__":
    unittest.main()
