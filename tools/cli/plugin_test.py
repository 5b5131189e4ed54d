"""Loading and calling plugins: good ones, old ones and faulty ones."""

import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.cli.fixtures import LINK, STREAM, TARGET
from tools.testing.tool_case import ROOT, SLUICE, ToolCase, has_asan

PREFIX = SLUICE.parent.parent
SHIPPED = sorted((PREFIX / "lib/sluice/plugins").iterdir())
PREFILL = ROOT / "examples/plugins/prefill"

ROWS = """func @rows(in %a: i8[4, 16], out %c: i8[4, 16]) {
  for %i = 0 to 4 {
    copy %a[%i] -> %c[%i]
  }
}
"""


def build(compiler: str, source: Path, include: Path, library: Path, *flags: str) -> None:
    options = ["-std=c99", "-Wall", "-Werror", "-shared", "-fPIC", f"-I{include}", *flags]
    subprocess.run([compiler, *options, source, "-o", library], check=True)


class ShippedTest(ToolCase):
    def test_each_exports_one_symbol_and_needs_neither_llvm_nor_protobuf(self) -> None:
        self.assertGreater(len(SHIPPED), 5)
        for plugin in SHIPPED:
            with self.subTest(plugin.name):
                nm = ["nm", "-D", "--format=just-symbols", str(plugin)]
                exported = subprocess.check_output([*nm, "--defined-only"], text=True)
                self.assertEqual(exported, "sluice_plugin_init\n")
                needs = subprocess.check_output(nm) + subprocess.check_output(["ldd", plugin])
                self.assertNotRegex(needs, b"(?i)llvm|protobuf")

    def test_a_missing_scheduler_is_named_and_not_sought_in_the_working_folder(self) -> None:
        self.tool = shutil.copytree(PREFIX, self.scratch / "moved") / "bin/sluice"
        plugins = self.scratch / "moved/lib/sluice/plugins"
        (plugins / "schedule.so").rename(self.scratch / "schedule.so")
        command = ["compile", str(STREAM), TARGET, "-o", "out"]
        output = self.sluice(*command, status=1)
        self.assertIn("the scheduler (the pass 'schedule') is missing", output)
        self.assertIn(str(plugins), output)
        self.sluice(*command, "--plugin=schedule.so")

    def test_the_c_example_builds_from_the_installed_header(self) -> None:
        for compiler, include in [
            ("gcc", PREFIX / "include"),
            ("clang-22", PREFIX / "include"),
            ("tcc", PREFIX / "include"),
            ("gcc", ROOT / "plugins/api/v1_0"),
        ]:
            with self.subTest(compiler=compiler, include=include):
                build(compiler, PREFILL / "prefill.c", include, self.scratch / "p.so", "-pedantic")
                flags = ["--target=host", "--plugin=p.so", "--option=prefill.value=7"]
                flags += ["--input", str(self.write("x", "abcdefgh")), "--output=y"]
                self.sluice("run", PREFILL / "testdata/padding.sir", *flags)
                self.assertEqual(self.read("y"), b"\7abcd\7\7efgh\7")

    def test_what_is_no_plugin_is_named(self) -> None:
        self.write("text.so", "hello")
        self.write("other.c", "int other(void) { return 0; }")
        build("cc", self.scratch / "other.c", self.scratch, self.scratch / "other.so")
        for name, text in [
            ("absent.so", "No such file"),
            ("libm.so.6", "No such file"),
            ("text.so", "cannot load it as a plugin"),
            ("other.so", "does not export sluice_plugin_init"),
        ]:
            output = self.sluice("passes", f"--plugin={name}", status=1)
            self.assertRegex(output, f"^{name}: error: .*{text}")


class ToyChipTest(ToolCase):
    flags = ("--target=toy", f"--plugin={ROOT}/examples/plugins/toy_chip/toy_chip.so")

    def test_a_model_streams_through_the_scratchpad(self) -> None:
        digits = ROOT / "examples/digits"
        files = [f"--input={digits}/input.bin", f"--expect={digits}/expected.bin"]
        flags = [*self.flags, "--pool=scratch:1K", "--print-after=lower-dma"]
        self.assertIn("toy_copy", self.sluice("run", digits / "model.tflite", *files, *flags))


class ScriptedCase(ToolCase):
    """Uses a plugin that is built against the header in `include`."""

    include: Path
    library: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.library = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "scripted.so"
        build("cc", ROOT / "tools/cli/testdata/scripted_plugin.c", cls.include, cls.library)

    def script(self, script: str, *words: str | Path, status: int = 0) -> str:
        self.env["SCRIPT"] = script
        return self.sluice(*words, f"--plugin={self.library}", status=status)

    def lower(self, script: str, *flags: str, status: int = 0) -> str:
        words = ["compile", str(STREAM), "--target=scripted", "--stop-after=check", *flags]
        return self.script(script, *words, status=status)

    def compile_rows(self, script: str, drop: bool, status: int = 0) -> str:
        """Compiles a loop of constant size, of which the pass may drop the last iteration."""
        self.env.pop("DROP", None)
        if drop:
            self.env["DROP"] = "1"
        flags = ["--target=host", "-o", ".", "--report=r.json"]
        return self.script(script, "compile", self.write("rows.sir", ROWS), *flags, status=status)


class OldScriptedTest(ScriptedCase):
    include = ROOT / "plugins/api/v1_0"

    def test_a_change_of_values_is_a_warning_and_the_proof_starts_again(self) -> None:
        self.assertNotRegex(self.compile_rows("", drop=False), "warning|apart")
        said = self.compile_rows("", drop=True)
        self.assertRegex(
            said, r"warning: the pass 'scripted' of .*so changes values.*%c .*\[3, 0\]"
        )
        self.assertRegex(
            said, "the source's values.*\n +apart from the work of the pass 'scripted'"
        )
        (warning,) = json.loads(self.read("r.json"))["warnings"]
        self.assertIn("changes values", warning["text"])

    def test_the_summary_names_a_pass_that_runs_after_the_proof(self) -> None:
        said = self.compile_rows("miscompile", drop=False)
        self.assertIn("apart from the work of the pass 'scripted'", said)

    def test_an_exit_names_the_plugin(self) -> None:
        for script, place in [("exit", "the pass 'scripted' of"), ("exit-early", "loading")]:
            self.assertRegex(
                self.lower(script, status=1), rf"exit\(\) was called in {place} .*\.so"
            )

    def test_a_fault_names_the_plugin(self) -> None:
        for script, text in [
            ("null", "could not start"),
            ("newer-minor", r"built for ABI 1\.99, but this Sluice has ABI 1\.\d"),
            ("newer-major", r"built for ABI 2\.0"),
            ("taken", r"the pass 'schedule', but that name is taken by .*schedule\.so"),
            ("nowhere", "did you mean 'schedule'"),
            ("replace-check", "cannot replace the checker"),
            ("bad-range", "'scripted' returned invalid IR: .*`views`"),
            ("bad-op", r"'scripted' returned invalid IR\n.*stream.sir:\d+:\d+: note"),
            ("silent", "did not say why"),
        ]:
            with self.subTest(script):
                self.assertRegex(self.lower(script, status=1), f"scripted.so: error: .*{text}")

    def test_a_crash_names_the_plugin(self) -> None:
        if has_asan():
            self.skipTest("AddressSanitizer reports crashes itself")
        self.assertRegex(self.lower("crash", status=1), "crashed in the pass .* of .*scripted.so")

    def test_fields_past_struct_size_are_not_read(self) -> None:
        self.assertIn("scripted", self.script("short-struct", "passes"))
        self.assertNotIn("scripted", self.script("short-struct", "targets"))

    def test_a_pass_that_changes_the_result_is_caught_on_noise(self) -> None:
        run = ["run", str(STREAM), TARGET, LINK, "--arg=n=3"]
        self.script("", *run)
        for script in ["miscompile", "miscompile-instead"]:
            output = self.script(script, *run, status=1)
            self.assertIn("'c' differs from the unoptimised program", output)

    def test_a_pass_runs_in_its_place(self) -> None:
        order = re.findall(r"\d s  (.*)", self.lower("", "--time-passes"))
        self.assertEqual(order[-3:], ["plan-memory", "scripted", "check"])
        order = re.findall(r"\d s  (.*)", self.lower("replace", "--time-passes"))
        self.assertEqual(order[:2], ["scripted", "pipeline"])

    def test_the_driver_starts_again_until_the_plan_fits(self) -> None:
        for script, last in [("fits-in-800", "700, memory 0"), ("fits-with-memory", "0, memory 1")]:
            remarks = re.findall(r"remark: budget (.*) \[", self.lower(script, "--remarks"))
            self.assertEqual(remarks, [last])
        output = self.lower("never-fits", "--time-passes", status=1)
        self.assertIn("there is no room", output)
        self.assertEqual(output.count("s  scripted"), 12)

    def test_a_packer_says_why_it_failed(self) -> None:
        problem = self.write("p.csv", "id,lower,upper,size\na,0,1,24\n")
        output = self.script("", "pack", problem, "--algorithm=refusing", "-o", "o.csv", status=1)
        self.assertRegex(output, "24 bytes are too many\n.*scripted.so: note: .*'refusing'")
        output = self.lower("", "--option=plan-memory.algorithm=refusing", status=1)
        self.assertIn("bytes are too many", output)

    def test_only_declared_backend_options_are_taken(self) -> None:
        def compile_with(base: str, option: str, status: int) -> str:
            self.write("t.textproto", f"{base} backend_option {{ name: '{option}' value: '1' }}")
            words = ["compile", "f.sir", "--target=t.textproto", "--stop-after=parse"]
            return self.script("", *words, status=status)

        self.write("f.sir", "func @f() {\n}\n")
        compile_with("extends: 'scripted'", "clock_hertz", 0)
        compile_with("extends: 'cortex-m4' backend: 'scripted'", "clock_hertz", 0)
        for typed, meant in [("clock_herz", "clock_hertz"), ("llvm_option", "llvm_options")]:
            output = compile_with("extends: 'scripted'", typed, 1)
            self.assertRegex(output, f"^t.textproto: error: .*'{typed}'; did you mean '{meant}'")

    def test_a_backends_run_reaches_the_report_the_trace_and_the_verdict(self) -> None:
        run = ["run", str(STREAM), "--target=scripted", "--arg=n=1", LINK]
        self.script("", *run, "--report=r.json", "--trace=t.json")
        report = json.loads(self.read("r.json"))
        self.assertEqual(report["run"]["cycles"], 5_000_000_000)
        self.assertEqual((report["run"]["packets"], report["layers"][0]["cycles"]), (0, 70))
        self.assertEqual(report["run"]["dma_bytes"], 0)
        events = json.loads(self.read("t.json"))["traceEvents"]
        self.assertEqual(
            [(e["tid"], e["name"], e["ts"], e["dur"]) for e in events if e["ph"] == "X"],
            [(2, "copy", 0, 30), (1, "stall", 10, 20), (1, 'doubling "rows"', 30, 70)],
        )
        self.assertIn("did not return the 256 bytes", self.script("short-output", *run, status=1))


class NewScriptedTest(ScriptedCase):
    include = PREFIX / "include"

    def test_a_pass_is_held_to_what_it_says_of_values(self) -> None:
        self.assertNotRegex(self.compile_rows("keeps", drop=False), "warning|apart")
        said = self.compile_rows("keeps", drop=True, status=1)
        self.assertRegex(
            said, "(?s)error: the output %c differs.*so: note: .*declares that it keeps"
        )
        said = self.compile_rows("changes", drop=True)
        self.assertNotIn("warning", said)
        self.assertIn("apart from the work of the pass 'scripted'", said)
        # As for the source of a 1.0 plugin that is built again.
        self.assertIn("warning: the pass 'scripted'", self.compile_rows("", drop=True))

    def test_only_the_fast_pool_is_worth_a_smaller_budget(self) -> None:
        for pool, attempts in [("fast", 12), ("ram", 2)]:
            self.env["POOL"] = pool
            output = self.lower("never-fits", "--time-passes", status=1)
            self.assertEqual(output.count("s  scripted"), attempts)

    def test_a_pass_is_told_what_the_oldest_plugin_knows(self) -> None:
        self.assertIn("warning: it may use version 2", self.lower("version"))
        build("cc", PREFILL / "prefill.c", OldScriptedTest.include, self.scratch / "old.so")
        self.assertIn("warning: it may use version 1", self.lower("version", "--plugin=old.so"))


if __name__ == "__main__":
    unittest.main()
