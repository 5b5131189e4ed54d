"""--threads, from the header to a run on each kind of thread."""

import array
import json
import unittest
from typing import Any

from tools.testing.tool_case import ToolCase

HEXAGON = "--target=hexagon-v68"
RUNNERS = [["--target=host"], [HEXAGON], [HEXAGON, "--dma=random"], [HEXAGON, "--real-threads"]]

# It forks twice, and tasks use a private buffer and scalars of the function and of the outer loop.
SCALE = """
func @f(%n: index, %by: index, in %a: i32[%n, 32], out %b: i32[2, %n]) {
  for %round = 0 to 2 {
    %factor = let %by + %round
    parallel %i = 0 to %n {
      %row = alloc i32[32]
      copy %a[%i] -> %row
      %v = load %row[31]
      store %v * %factor -> %b[%round, %i]
    }
  }
}
"""

ABORTS = """
func @f(in %codes: i32[12]) {
  parallel %i = LOOP {
    %code = load %codes[%i]
    abort_if %code
  }
}
"""

# Each task copies a row in and out, around a kernel of its own layer.
LAYERED = """
layer 0 = "first" macs 0
layer 1 = "second" macs 0
extern @work(inout i8[3200], index)
func @f(in %a: i8[4, 3200], out %b: i8[4, 3200]) {
  parallel %i = 0 to 4 {
    %x = alloc i8[3200]
    copy %a[%i] -> %x
    call @work(%x, %i) {layer = 0}
    call @work(%x, %i) {layer = 1}
    copy %x -> %b[%i]
  }
}
"""

# The kernels below keep state that the checker does not know of.
CALLS = """
extern @work(index) -> index
func @f(out %results: i32[3]) {
  parallel %i = 0 to 3 {
    %result = call @work(%i)
    store %result -> %results[%i]
  }
}
"""
TICKET = "long work(long i) { static long next; return next++; }"
DEEP = """
long work(long i) {
  volatile char bytes[3000];
  for (int k = 0; k < 3000; ++k) bytes[k] = i;
  return bytes[0] + 1;
}
"""
RENDEZVOUS = """
long work(long i) {
  static volatile char arrived[3];
  arrived[i] = 1;
  for (long spins = 0; spins < SPINS; ++spins) {
    if (arrived[0] && arrived[1] && arrived[2]) return 1;
  }
  return 0;
}
"""

# Prints the stack that a task took, and how often each way to call the library forked.
CALLER = """
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#include "f.h"

static char stack[65536];
static int forks;

static void Run(void* context, void (*task)(void*, int32_t), void* argument, int32_t count) {
  forks += count;
  ucontext_t here, there;
  while (count-- > 0) {
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    there.uc_link = &here;
    makecontext(&there, (void (*)(void))task, 2, argument, count);
    swapcontext(&here, &there);
  }
}

int main(void) {
  const f_threads lent = {Run, NULL}, none = {NULL, NULL};
  const f_threads* ways[] = {NULL, NULL, &none, &lent, &lent};
  memset(stack, 0x5a, sizeof(stack));
  for (int way = 0; way < 5; ++way) {
    int32_t results[9] = {0};
    const f_inputs inputs = {way == 4 ? 1 : 9};
    const f_outputs outputs = {results};
    forks = 0;
    if (way == 0 ? f_run(&inputs, &outputs, NULL)
                 : f_run_parallel(&inputs, &outputs, NULL, ways[way])) return 1;
    for (int i = 0; i < inputs.n; ++i) if (results[i] != i + 1) return 2;
    printf("%d ", forks);
  }
  printf("%d %d\\n", (int)(sizeof(stack) - strspn(stack, "\\x5a")), F_TASK_STACK_SIZE);
}
"""


def words(*values: int) -> bytes:
    return array.array("i", values).tobytes()


class ThreadsTest(ToolCase):
    def run_program(self, program: str, *flags: object, status: int = 0) -> str:
        return self.sluice("run", self.write("f.sir", program), *flags, status=status)

    def compile(self, program: str, *flags: object, status: int = 0) -> str:
        return self.sluice(
            "compile", self.write("f.sir", program), "-o", ".", *flags, status=status
        )

    def results_of(self, kernel: str, *flags: object) -> list[int]:
        program = CALLS.replace("@f(", "@f(in %unused: i32[1], ")
        files = [f"--link={self.write('k.c', kernel)}", f"--input={self.write('in', words(0))}"]
        self.run_program(program, "--threads=3", *files, "--output=out", *flags)
        return list(array.array("i", self.read("out")))

    def report(self, *flags: object) -> Any:
        self.write("k.c", "void work(char* x, int n) { while (n-- > 0) ((volatile char*)x)[n]++; }")
        self.run_program(LAYERED, HEXAGON, "--link=k.c", "--report=r.json", *flags)
        return json.loads(self.read("r.json"))

    def test_any_number_of_iterations_is_shared(self) -> None:
        for runner in RUNNERS:
            for n in (0, 1, 2, 3, 10):
                with self.subTest(runner=runner, n=n):
                    self.write("a", words(*range(32 * n)))
                    self.write("b", words(*((32 * i + 31) * by for by in (5, 6) for i in range(n))))
                    flags = [f"--arg=n={n}", "--arg=by=5", "--input=a", "--expect=b"]
                    self.run_program(SCALE, "--threads=3", *flags, *runner)

    def test_the_first_error_in_loop_order_reaches_the_caller(self) -> None:
        self.write("codes", words(0, 0, 0, 33, 44, 0, 66, 0, 0, 99, 0, 0))
        loops = {"0 to 12": 33, "11 to -1 step -1": 99, "0 to 11 step 2": 44}
        ways = [[*runner, "--threads=4"] for runner in RUNNERS]
        ways += [["--target=host", f"--threads={n}"] for n in (1, 2, 3)] + [["--target=cortex-m4"]]
        for loop, first in loops.items():
            for way in ways:
                with self.subTest(loop=loop, way=way):
                    program = ABORTS.replace("LOOP", loop)
                    said = self.run_program(program, "--input=codes", *way, status=1)
                    self.assertIn(f"the program returned {first}\n", said)

    def test_tasks_run_in_turn_unless_threads_are_lent_and_fit_their_stack(self) -> None:
        program = CALLS.replace("out %results: i32[3]", "%n: index, out %results: i32[%n]")
        self.write("k.c", DEEP)
        self.compile(program.replace("to 3", "to %n"), "--target=host", "--threads=4", "--link=k.c")
        self.command("cc", self.write("main.c", CALLER), "libf.a", "-o", "main")
        *forks, used, promised = map(int, self.command("./main").split())
        self.assertEqual(forks, [0, 0, 0, 4, 0])
        self.assertTrue(3000 < used <= promised < 3500, (used, promised))

    def test_only_the_flag_adds_names(self) -> None:
        for name in ("f_threads", "f_run_parallel"):
            program = CALLS.replace("@work", f"@{name}")
            self.compile(program, "--target=host")
            self.assertNotIn("THREAD", self.read("f.h").decode())
            said = self.compile(program, "--target=host", "--threads=1", status=1)
            self.assertIn(f"@{name} is a name of the generated interface", said)
        self.compile(CALLS, "--target=cortex-m4", "--threads=1")
        self.assertIn("#define F_THREAD_COUNT 1\n", self.read("f.h").decode())

    def test_bad_flags_are_refused(self) -> None:
        for flags, message in (
            ([HEXAGON, "--threads=5"], "the target hexagon-v68 has only 4 threads"),
            (["--target=cortex-m4", "--threads=2"], "has only 1 thread"),
            ([HEXAGON, "--threads=0"], "a number from 1 up"),
            ([HEXAGON, "--real-threads"], "--real-threads needs --threads"),
        ):
            self.assertIn(message, self.run_program(CALLS, *flags, status=2))
        said = self.compile(CALLS, HEXAGON, "--sanitize-threads", status=1)
        self.assertIn("ThreadSanitizer needs a 64-bit Linux target", said)

    def test_real_threads_run_at_once(self) -> None:
        patient = "--copt=-DSPINS=2000000000"
        self.assertEqual(self.results_of(RENDEZVOUS, patient, "--target=host"), [1, 1, 1])
        self.assertEqual(self.results_of(RENDEZVOUS, patient, HEXAGON, "--real-threads"), [1, 1, 1])
        self.assertEqual(self.results_of(RENDEZVOUS, "--copt=-DSPINS=9", HEXAGON), [0, 0, 1])

    def test_random_mode_varies_the_order_of_tasks_but_not_the_counts(self) -> None:
        orders = {
            tuple(self.results_of(TICKET, HEXAGON, "--dma=random", f"--seed={seed}"))
            for seed in range(8)
        }
        self.assertGreater(len(orders), 2)
        timed = self.report("--threads=4")["run"]
        for mode in ("late", "eager", "random"):
            self.assertEqual(self.report("--threads=4", f"--dma={mode}")["run"], timed)
        self.assertEqual(self.report("--threads=4", "--real-threads")["run"]["cycles"], 0)

    def test_a_fault_in_a_task_is_named(self) -> None:
        trap = "long work(long i) { if (i == 2) __builtin_trap(); return 0; }"
        overflow = (
            "long work(long i) { volatile char a[99]; a[0] = i; return i ? work(i) + a[0] : 0; }"
        )
        for kernel, message in ((trap, "trapped in work"), (overflow, "of the stack of thread")):
            for runner in RUNNERS:
                with self.subTest(message=message, runner=runner):
                    link = f"--link={self.write('k.c', kernel)}"
                    said = self.run_program(CALLS, "--threads=3", link, *runner, status=1)
                    self.assertIn(message, said)

    def test_counters_add_up_and_the_trace_has_each_thread(self) -> None:
        report = self.report("--threads=4", "--trace=trace.json")
        run = report["run"]
        self.assertEqual((report["threads"], run["fork_cycles"]), (4, 500))
        self.assertEqual(run["dma_bytes"], 8 * 3200)
        self.assertEqual(run["cycles"], max(event["end"] for event in run["timeline"]))
        apart = ("dma_busy_cycles", "estimated_cycles", "measured_cycles")
        for counts in (run, *report["layers"]):
            causes = [n for name, n in counts.items() if "_cycles" in name and name not in apart]
            self.assertEqual(counts["cycles"], counts["packets"] + sum(causes))
        self.assertEqual(
            [(b["kind"], b["slots"]) for b in report["pools"][0]["buffers"]], [("frames", 4)]
        )

        events = json.loads(self.read("trace.json"))["traceEvents"]
        tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        used = {tracks[e["tid"]] for e in events if e["ph"] == "X"}
        self.assertEqual(used, {f"{unit} {i}" for unit in ("core", "DMA") for i in range(4)})

    def test_fewer_tasks_are_taken_if_all_do_not_fit(self) -> None:
        command = ["compile", self.write("f.sir", SCALE), "--target=host", "--threads=4", "-o", "."]
        self.assertNotIn("fewer threads", self.sluice(*command, "--pool=ram:512"))
        said = self.sluice(*command, "--pool=ram:300", "--report=report.json")
        self.assertRegex(said, r"only with fewer threads.*\n.*and 512 would do")
        report = json.loads((self.scratch / "report.json").read_text())
        self.assertEqual((report["threads"], report["parallel_loops"][0]["tasks"]), (4, 2))
        said = self.sluice(*command, "--pool=ram:100", status=1)
        self.assertIn("128 would do", said)
        self.assertIn("%row, for each task", said)

    def test_no_task_calls_the_profile_function(self) -> None:
        self.write(
            "k.c",
            "#include <stdio.h>\nvoid work(char* x, long n) {}\n"
            'void f_profile(int layer) { printf("<%d>", layer); }\n',
        )
        flags = [
            "--target=host",
            "--profile",
            "--link=k.c",
            f"--input={self.write('a', bytes(12800))}",
        ]
        self.assertIn("<0><1><0><1>", self.run_program(LAYERED, *flags, "--threads=1"))
        self.assertIn("\n<0><-1>", self.run_program(LAYERED, *flags, "--threads=4"))


if __name__ == "__main__":
    unittest.main()
