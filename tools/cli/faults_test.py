"""Programs, kernels and commands that go wrong, or once seemed to: each ends well or says why."""

import os
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

from tools.testing.tool_case import ROOT, SHARED, SLUICE, ToolCase, has_asan, needs_shared

HEXAGON = "--target=hexagon-v68"
TARGETS = (HEXAGON, "--target=cortex-m4", "--target=cortex-m33", "--target=host")
DIGITS = ROOT / "examples/digits/model.tflite"

CALL = """extern @stir(in i8[64], out i8[64])
func @f(in %x: i8[64], out %y: i8[64]) {
  call @stir(%x, %y)
}
"""
# Each access is wider than the alignment of the caller's bytes, or of a slot.
WIDE_VIEWS = """func @f(in %x: i8[40], out %y: i8[40], out %z: i8[40], out %w: i8[24]) {
  %v = load (%x as i32[10])[3]
  copy (%x as i64[5]) -> (%y as i64[5])
  store %v -> (%y as i64[5])[1]
  fill %v -> (%z as i64[5])
  %slots = alloc i8[2, 13] ddr slots
  fill 0 -> %slots
  fill %v -> (%slots as i32[2, 3])[1]
  %u = load (%slots as i32[2, 3])[1, 2]
  store %u + 1 -> (%slots as i64[2, 1])[1, 0]
  copy (%slots as i32[2, 3]) -> (%w as i32[2, 3])
}
"""


def kernel(body: str, helpers: str = "") -> str:
    return f"{helpers}\nvoid stir(const signed char* x, signed char* y) {{ {body} }}\n"


def children_of(pid: int) -> list[int]:
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if stat.read_text().rpartition(")")[2].split()[1] == str(pid):
                children.append(int(stat.parent.name))
        except OSError:
            continue
    return children


def seconds_of_work(pid: int) -> float:
    """Negative once the process has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return -1
    return -1 if fields[0] in "ZX" else int(fields[11]) / os.sysconf("SC_CLK_TCK")


class RunTest(ToolCase):
    def run_kernel(self, target: str, source: str) -> str:
        files = [self.write("call.sir", CALL), "--link", self.write("stir.c", source)]
        return self.sluice("run", *files, target, status=1).splitlines()[-1]

    def test_no_access_is_wider_than_the_known_alignment(self) -> None:
        self.write("x", bytes(range(1, 41)))
        self.write("host.sir", WIDE_VIEWS.replace(" ddr", ""))
        outputs = [f"--output={name}" for name in "yzw"]
        self.sluice("run", "host.sir", "--target=host", "--input=x", *outputs)
        self.assertEqual(self.read("z"), (bytes([13, 14, 15, 16]) + bytes(4)) * 5)
        expected = ["--input=x", *(f"--expect={name}" for name in "yzw")]
        self.sluice("run", self.write("dsp.sir", WIDE_VIEWS), HEXAGON, *expected)
        self.sluice("run", "host.sir", "--target=cortex-m4", *expected)

    def test_a_trap_names_its_kernel(self) -> None:
        for target in TARGETS:
            with self.subTest(target):
                said = self.run_kernel(target, kernel("if (x[0] != x[1]) __builtin_trap();"))
                self.assertRegex(said, r"error: a kernel trapped in stir, at \S*stir.c:2,")

    def test_an_access_near_null_names_the_address(self) -> None:
        for target in TARGETS:
            for access in ("*(volatile int*)32 = 5;", "y[0] = *(volatile char*)32;"):
                with self.subTest(target=target, access=access):
                    self.assertIn("the address 0x20,", self.run_kernel(target, kernel(access)))

    def test_a_write_to_flash_is_named(self) -> None:
        source = kernel(
            "*(volatile int*)&table[x[0] & 1] = 3;", "static const int table[] = {1, 2};"
        )
        for target in TARGETS[1:3]:
            self.assertIn("which is read-only", self.run_kernel(target, source))

    def test_endless_recursion_names_the_stack(self) -> None:
        dive = (
            "int dive(int n) { volatile int room[50]; room[0] = n; return dive(n + 1) ^ room[0]; }"
        )
        source = kernel("y[0] = dive(x[0]);", dive)
        for target in TARGETS:
            with self.subTest(target):
                self.assertIn("the stack", self.run_kernel(target, source))

    def test_a_signal_leaves_no_process_and_no_file(self) -> None:
        self.write("stir.c", kernel("while (1) ++*(volatile signed char*)y;"))
        command = [str(SLUICE), "run", str(self.write("call.sir", CALL)), "--link=stir.c"]
        folder = self.scratch / "temporary"
        folder.mkdir()
        stops = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGTERM)
        for target, stop in zip(TARGETS, stops, strict=True):
            with (
                self.subTest(target),
                subprocess.Popen(
                    [*command, target],
                    cwd=self.scratch,
                    env=self.env | {"TMPDIR": str(folder)},
                    stdout=subprocess.DEVNULL,
                    preexec_fn=lambda stop=stop: signal.signal(stop, signal.SIG_DFL),  # type: ignore[misc]
                ) as tool,
            ):
                # Only the endless kernel works for this long.
                while not (busy := [p for p in children_of(tool.pid) if seconds_of_work(p) > 1]):
                    self.assertIsNone(tool.poll())
                    time.sleep(0.05)
                self.assertNotEqual(os.listdir(folder), [])
                tool.send_signal(stop)
                self.assertEqual(tool.wait(), -stop)
                self.assertEqual(os.listdir(folder), [])
                for _ in range(600):
                    if seconds_of_work(busy[0]) < 0:
                        break
                    time.sleep(0.05)
                else:
                    os.kill(busy[0], signal.SIGKILL)
                    self.fail("the simulator lives on")

    def test_no_output_replaces_what_the_command_reads(self) -> None:
        source = kernel("for (int i = 0; i < 64; ++i) y[i] = x[i];")
        run = ["run", self.write("call.sir", CALL), "--link", self.write("stir.c", source)]
        (self.scratch / "alias.json").symlink_to("call.sir")
        for flag in (
            "--output=call.sir",
            "--output=./stir.c",
            "--report=alias.json",
            "--trace=call.sir",
        ):
            self.assertIn(
                "will not overwrite it", self.sluice(*run, "--target=host", flag, status=2)
            )
        self.assertEqual(
            (self.read("call.sir"), self.read("stir.c")), (CALL.encode(), source.encode())
        )

    def test_an_engine_must_be_able_to_write_its_descriptors(self) -> None:
        for access in ("READ", "WRITE"):
            self.write(
                "t.textproto", f"extends: 'hexagon-v68' pool {{ name: 'ddr' dma: {access} }}"
            )
            said = self.sluice("run", DIGITS, "--target=t.textproto", status=1)
            self.assertRegex(said, "(?s)state_pool, ddr, needs `dma: READ_WRITE`")

    @unittest.skipIf(has_asan(), "AddressSanitizer cannot run in little memory")
    def test_running_out_of_memory_is_no_bug(self) -> None:
        """From too little to load the tool to enough, so that each stage runs out in its turn."""
        model = ROOT / "testdata/models/filters/model.tflite"
        ran_out = 0
        for limit in range(128 << 20, 1 << 30, 2 << 20):
            result = subprocess.run(
                [SLUICE, "compile", model, HEXAGON, "-o", self.scratch],
                preexec_fn=lambda n=limit: resource.setrlimit(resource.RLIMIT_AS, (n, n)),  # type: ignore[misc]
                capture_output=True,
                text=True,
                check=False,
            )
            self.assertNotIn("bug", result.stderr)
            ran_out += "sluice: error: out of memory" in result.stderr and result.returncode == 1
            if result.returncode == 0:
                break
        self.assertGreater(ran_out, 0)


@needs_shared
class SharedFaultsTest(ToolCase):
    folder = SHARED / "faults"

    def test_programs_that_run(self) -> None:
        for name in ("as_misaligned_load.sir", "as_misaligned_copy.sir"):
            self.assertIn("matches", self.sluice("run", self.folder / name, HEXAGON))

    def test_programs_that_are_pipelined(self) -> None:
        for path in [*self.folder.glob("reject_*.sir"), self.folder / "shared_staging.sir"]:
            self.assertEqual(self.sluice("check", path, HEXAGON), "")
            self.assertRegex(
                self.sluice("compile", path, HEXAGON, "-o", "."), r"(\d) of \1 pipelined"
            )

    def test_programs_that_are_rejected(self) -> None:
        for name, text in [
            ("overflow_race.sir", "6:5: error: .* overflows an index of 32 bits"),
            ("dma_state_user.sir", "3:3: error: .* the DMA engine's state"),
        ]:
            self.assertRegex(self.sluice("check", self.folder / name, HEXAGON, status=1), text)

    @unittest.skipIf(has_asan(), "AddressSanitizer cannot run in little memory")
    def test_the_checker_gives_up_in_bounded_memory(self) -> None:
        check = [SLUICE, "check", self.folder / "checker_slow.sir", HEXAGON]
        self.assertIn("gives up", self.command("prlimit", f"--as={400 << 20}", *check, status=1))

    def test_a_description_that_would_fault(self) -> None:
        target = f"--target={self.folder}/dmaread.textproto"
        self.assertIn("needs `dma: READ_WRITE`", self.sluice("run", DIGITS, target, status=1))

    def test_kernels_that_fail(self) -> None:
        for name, target, text in [
            ("rec.c", "--target=cortex-m4", "overflowed the stack"),
            ("null.c", "--target=cortex-m4", "the address 0x10,"),
            ("trap.c", HEXAGON, "trapped in k,"),
        ]:
            files = [self.folder / "one.sir", "--link", self.folder / name]
            self.assertIn(text, self.sluice("run", *files, target, status=1))


if __name__ == "__main__":
    unittest.main()
