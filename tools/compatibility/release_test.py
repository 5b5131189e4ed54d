"""What was written against the release, or stored with it, still works."""

import hashlib
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from tools.compatibility import interface
from tools.testing.tool_case import ROOT, SLUICE, ToolCase

HERE = ROOT / "tools/compatibility"
ARCHIVE = HERE / "83e9209.tar.xz"
ARCHIVE_SHA256 = "ceb1f89a7f9d2542722bc86ae5b8e00d528ec456bd4feaa7a4944e13b8b995bf"

ROWS = """func @rows(in %a: TYPE[8, 256], out %c: TYPE[8, 256]) {
  for %i = 0 to 8 {
    %x = alloc TYPE[256]
    copy %a[%i] -> %x
    copy %x -> %c[%i]
  }
}
"""
OWN_TARGET = """#include "sluice_plugin.h"
static const sluice_setting target = {"native", "extends: 'host' description: 'Our own'"};
static const sluice_plugin plugin = {sizeof plugin, 1, 0, .targets = {&target, 1}};
const sluice_plugin* sluice_plugin_init(void) { return &plugin; }
"""


class ReleaseTest(ToolCase):
    source: Path
    recorded: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["tar", "-xf", ARCHIVE, "-C", folder], check=True)
        cls.source, cls.recorded = folder / "source", folder / "recorded"

    def build_c_plugin(self) -> str:
        """The release's example, on the release's header."""
        example = self.source / "examples/plugins/prefill/prefill.c"
        self.command(
            "cc", "-shared", "-fPIC", f"-I{self.source}/plugins/api", example, "-o", "c.so"
        )
        return "--plugin=c.so"

    def test_the_archive_is_untouched(self) -> None:
        self.assertEqual(hashlib.sha256(ARCHIVE.read_bytes()).hexdigest(), ARCHIVE_SHA256)

    def test_flags_names_reports_headers_programs_and_descriptions(self) -> None:
        released = json.loads((self.recorded / "interface.json").read_text())
        today = interface.describe(SLUICE, self.source)
        for kind, facts in released.items():
            with self.subTest(kind):
                self.assertGreater(len(facts), 5)
                self.assertEqual(sorted(set(facts) - set(today[kind])), [])

    def test_a_dump_gives_its_bytes_or_is_refused_for_a_kernel(self) -> None:
        """So a kernel whose constants or weight layout change must change its name."""
        dumps = sorted(self.recorded.glob("*.sir"))
        self.assertGreater(len(dumps), 10)
        for dump in dumps:
            model, target, _ = dump.name.split(".")
            files = [f"--input={path}" for path in sorted(self.recorded.glob(f"{model}.in*"))]
            files += [f"--expect={path}" for path in sorted(self.recorded.glob(f"{model}.out*"))]
            with self.subTest(dump.name):
                self.assertGreater(len(files), 1)
                self.sluice("compile", dump, f"--target={target}", "--stop-after=check")
                command = [str(SLUICE), "run", str(dump), f"--target={target}", *files]
                result = subprocess.run(command, capture_output=True, text=True, check=False)
                if result.returncode != 0:
                    self.assertRegex(result.stderr, "(?s)has no kernel.*compile its model again")

    def test_a_dump_with_a_retired_kernel_says_what_to_do(self) -> None:
        text = (self.recorded / "classifier.host.sir").read_text()
        self.write("old.sir", text.replace('"portable_conv"', '"retired_conv"'))
        said = self.sluice("compile", "old.sir", "--target=host", "-o", ".", status=1)
        self.assertRegex(said, "(?s)has no kernel 'retired_conv'.*compile its model again")

    def test_a_c_pass_that_changes_values_on_purpose(self) -> None:
        program = self.source / "examples/plugins/prefill/testdata/padding.sir"
        flags = ["--target=host", self.build_c_plugin(), "--option=prefill.value=7"]
        self.sluice("run", program, *flags, "--input", self.write("x", "abcdefgh"), "--output=y")
        self.assertEqual(self.read("y"), b"\7abcd\7\7efgh\7")

    def test_a_plugin_keeps_a_name_that_a_later_release_ships(self) -> None:
        self.write("own.c", OWN_TARGET)
        self.command(
            "cc", "-shared", "-fPIC", f"-I{self.source}/plugins/api", "own.c", "-o", "own.so"
        )
        self.assertRegex(self.sluice("targets", "--plugin=own.so"), r"\nnative .* Our own\n")

    def test_the_summary_names_a_pass_that_runs_before_the_source(self) -> None:
        model = self.source / "examples/digits/model.tflite"
        said = self.sluice("compile", model, "--target=host", self.build_c_plugin(), "-o", ".")
        self.assertIn("apart from the work of the pass 'prefill'", said)

    def test_cpp_plugins_as_built_then_and_as_built_now(self) -> None:
        model = self.source / "examples/digits/model.tflite"
        for built in ("old", "rebuilt"):
            with self.subTest(built):
                toy = ["--target=toy", f"--plugin={HERE}/{built}_toy_chip.so"]
                deepen = f"--plugin={HERE}/{built}_double_buffer.so"
                said = self.sluice("run", model, *toy, deepen, "--pool=scratch:1K")
                self.assertRegex(said, "(?s)the source's values.*matches the unoptimised")
                self.assertNotIn("warning", said)
                # Its own errors keep their places.
                rows = self.write("rows.sir", ROWS.replace("TYPE", "i8"))
                said = self.sluice("opt", rows, *toy, "--passes=lower-dma", status=1)
                self.assertRegex(said, r"rows.sir:4:5: error: .*\n    copy %a\[%i\] -> %x\n    \^")

    def test_a_later_feature_is_refused_by_name_and_an_old_program_passes(self) -> None:
        old = self.write("old.sir", ROWS.replace("TYPE", "i16"))
        new = self.write("new.sir", ROWS.replace("TYPE", "u16"))
        self.assertIn("matches", self.sluice("run", new, "--target=host"))
        for plugin, target in [
            (self.build_c_plugin(), "host"),
            (f"--plugin={HERE}/old_double_buffer.so", "host"),
            (f"--plugin={HERE}/old_toy_chip.so", "toy"),
        ]:
            with self.subTest(plugin):
                self.assertIn("matches", self.sluice("run", old, f"--target={target}", plugin))
                said = self.sluice("run", new, f"--target={target}", plugin, status=1)
                self.assertRegex(
                    said, r"new.sir:1:\d+: error: the element type u16 needs .*ABI 1\.1"
                )
                file = plugin.removeprefix("--plugin=")
                self.assertIn(f"{file}: note: this plugin is built for ABI 1.0", said)
        rebuilt = f"--plugin={HERE}/rebuilt_toy_chip.so"
        self.assertIn("matches", self.sluice("run", new, "--target=toy", rebuilt))


if __name__ == "__main__":
    unittest.main()
