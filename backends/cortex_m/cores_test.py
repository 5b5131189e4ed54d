"""Cores that a description of a few lines adds."""

import random
import unittest

from tools.testing.tool_case import ROOT, ToolCase, needs_shared

DATA = ROOT / "backends/cortex_m/testdata"
DIGITS = ROOT / "examples/digits"
CORES = ("m0plus", "m3", "m7", "m23", "m85")


def target(core: str) -> str:
    return f"--target={DATA}/{core}.textproto"


class CoresTest(ToolCase):
    def test_a_model_runs_and_needs_nothing_else(self) -> None:
        model = DIGITS / "model.tflite"
        tensors = [f"--input={DIGITS}/input.bin", f"--expect={DIGITS}/expected.bin"]
        for core in CORES:
            with self.subTest(core):
                self.sluice("run", model, target(core), *tensors)
                self.sluice("compile", model, target(core), "--name=m", "-o", ".")
                self.command("ld.lld-22", "--entry=m_run", "--whole-archive", "libm.a", "-o", "m")

    def test_arithmetic_in_software_matches_the_host(self) -> None:
        edges = b"".join(word.to_bytes(4, "little") for word in (0, 1, 2**31 - 1, 2**32 - 1) * 2)
        self.write("in", edges + random.Random(3).randbytes(2048 - len(edges)))
        for source in ("arithmetic.c", "integers.c"):
            run = ["run", DATA / "arithmetic.sir", f"--link={DATA}/{source}", "--input=in"]
            self.sluice(*run, "--target=host", "--output=out")
            for core in CORES:
                with self.subTest(source=source, core=core):
                    self.sluice(*run, target(core), "--expect=out")

    def test_an_unaligned_word_faults_where_the_core_has_none(self) -> None:
        body = "const char* volatile at = (const char*)in + 1; out[0] = *(const int*)at;"
        self.write("mix.c", f"void mix(const int* in, int* out) {{ {body} }}")
        run = ["run", DATA / "arithmetic.sir", "--link=mix.c", "--output=out"]
        for core in ("m0plus", "m23"):
            self.assertIn("an access is misaligned", self.sluice(*run, target(core), status=1))
        self.sluice(*run, target("m3"))

    @needs_shared
    def test_reference_models_match(self) -> None:
        for core in CORES:
            for model in ("keyword", "float_ends", "squeeze_excite"):
                with self.subTest(core=core, model=model):
                    self.run_shared_model(model, target(core))


if __name__ == "__main__":
    unittest.main()
