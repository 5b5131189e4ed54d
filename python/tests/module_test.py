"""The Python module. It also tests an installed one, from a folder with examples and testdata."""

import concurrent.futures
import json
import os
import pickle
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

if "PYTHON_MODULES" in os.environ:
    sys.path.insert(0, os.environ["PYTHON_MODULES"])
    os.environ["PYTHONPATH"] = os.environ["PYTHON_MODULES"]

import sluice

DIGITS = Path("examples/digits/model.tflite")
IMAGE = np.fromfile(DIGITS.with_name("input.bin"), np.int8).reshape(1, 8, 8, 1)
SCORES = np.fromfile(DIGITS.with_name("expected.bin"), np.int8).reshape(1, 10)
MODELS = Path("testdata/models")
TWO_INPUTS = """func @swap(in %a: i8[4], in %b: f32[2], out %x: f32[2], out %y: i8[4]) {
  copy %a -> %y
  copy %b -> %x
}
"""
ROWS = """func @flip(in %x: i32[8, 8], out %y: i32[8, 8]) {
  parallel %i = 0 to 8 {
    copy %x[%i] -> %y[7 - %i]
  }
}
"""


def recorded(folder, case, kind, tensors):
    return [
        np.fromfile(folder / f"{case}.{kind}{i}", tensor.dtype).reshape(tensor.shape)
        for i, tensor in enumerate(tensors)
    ]


class ModuleTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def write(self, name, text):
        (self.scratch / name).write_text(text)
        return self.scratch / name

    def assert_equal(self, actual, expected):
        self.assertIsInstance(actual, tuple)
        self.assertEqual([a.dtype for a in actual], [e.dtype for e in expected])
        self.assertEqual([a.tolist() for a in actual], [e.tolist() for e in expected])

    def command(self, *words):
        return subprocess.check_output([sys.executable, "-m", "sluice", *words], text=True)

    def test_compile_for_every_target_that_takes_models(self):
        targets = [line.split()[0] for line in self.command("targets").splitlines()]
        self.assertGreater(len(targets), 10)
        for target in targets:
            if target.startswith("cuda"):
                continue
            built = sluice.compile(DIGITS, target=target, output=self.scratch / target, name="d")
            self.assertIn("int32_t d_run(", built.header.read_text())
            self.assertTrue(built.library.read_bytes().startswith(b"!<arch>"))
            self.assertEqual(built.report["target"], target)

    def test_options_reach_the_tool(self):
        options = {"pools": {"vtcm": "64K"}, "threads": 2, "flags": ["--profile"]}
        built = sluice.compile(DIGITS, "hexagon-v68", output=self.scratch, **options)
        self.assertEqual((built.report["pools"][0]["size"], built.report["threads"]), (65536, 2))
        self.assertIn("model_profile", built.header.read_text())
        program = self.write("f.sir", "const N = 1\nfunc @f(out %y: i8[N]) {\n  fill 7 -> %y\n}\n")
        self.assertEqual(sluice.load(program, constants={"N": 3})()[0].tolist(), [7, 7, 7])
        with self.assertRaisesRegex(TypeError, "'pool' is no option"):
            sluice.compile(DIGITS, "host", pool={})

    def test_native_and_simulated_calls(self):
        for target in ("native", "hexagon-v68", "aarch64-dotprod"):
            model = sluice.load(DIGITS, target=target)
            self.assert_equal(model(IMAGE), [SCORES])
            self.assertEqual("run" in model.report, target != "native")
        self.assertEqual(model.inputs[0].shape, (1, 8, 8, 1))

    def test_real_values_on_request(self):
        model = sluice.load(DIGITS, quantize=True, dequantize=True)
        (source,), (result,) = model.inputs, model.outputs
        real = (IMAGE.astype(np.float64) - source.zero_point) * source.scale
        expected = ((SCORES.astype(np.float32) + 128) / 256,)
        self.assert_equal(model(real), expected)
        self.assert_equal(model(IMAGE), expected)
        self.assert_equal(model(real > 0.4), model((real > 0.4).astype(float)))
        tensor = sluice.Tensor("x", None, result.dtype, (6,), scale=0.5, zero_point=3)
        stored = tensor.quantize([0.25, -0.25, 0.2, 1e9, -np.inf, 0.75])
        self.assertEqual(stored.tolist(), [4, 2, 3, 127, -128, 5])
        with self.assertRaisesRegex(sluice.Error, "NaN"):
            tensor.quantize([np.nan])

    def test_inputs_by_name_and_in_any_layout(self):
        model = sluice.load(self.write("swap.sir", TWO_INPUTS))
        a, b = np.arange(8, dtype=np.int8)[::2], np.array([0.5, 2], np.float32)
        for results in (model(a, b), model(b=b, a=a), model([0, 2, 4, 6], b=[[0.5, 2.0]])):
            self.assert_equal(results, [b, a])
        for in_order, named, text in [
            ((a,), {}, "1 of 2 inputs are given; the inputs are 'a', 'b'"),
            (({"a": a, "b": b},), {}, r"model\(\*\*inputs\)"),
            ((a, b, b), {}, "3 of 2"),
            ((a,), {"c": b}, "no input is named 'c'"),
            ((a,), {"a": a}, "'a' is given twice"),
            ((a[:3], b), {}, r"'a' has the shape \(4,\), not \(3,\)"),
            (([0, 1, 2, 300], b), {}, "'a' holds int8, not these int64, which run from 0 to 300"),
            ((a / 2, b), {}, "'a' holds int8, not these float"),
        ]:
            with self.assertRaisesRegex(sluice.Error, text):
                model(*in_order, **named)
        with self.assertRaisesRegex(sluice.Error, "quantize=True"):
            sluice.load(DIGITS)(IMAGE / 2)

    def test_state_lasts_until_a_reset(self):
        folder = MODELS / "recurrent"
        for target in ("native", "host"):
            model = sluice.load(folder / "model.tflite", target)
            for case in (0, 1, "reset", 0):
                if case == "reset":
                    model.reset()
                    continue
                inputs = recorded(folder, case, "in", model.inputs)
                self.assert_equal(model(*inputs), recorded(folder, case, "out", model.outputs))

    def test_threads_of_the_model_and_of_the_caller(self):
        model = sluice.load(self.write("rows.sir", ROWS), threads=2)
        self.assertTrue(model.report["parallel_loops"])
        images = [np.arange(i, i + 64, dtype=np.int32).reshape(8, 8) for i in range(200)]
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            for image, results in zip(images, pool.map(model, images), strict=True):
                self.assert_equal(results, [image[::-1]])
        if (child := os.fork()) == 0:  # It has none of the model's threads.
            os._exit(int(model(images[5])[0][0, 0]))
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 61)

    def test_inner_tensors(self):
        every = sluice.load(DIGITS, expose="*")
        layers = every.report["layers"]
        names = [tensor.name for tensor in every.outputs]
        self.assertEqual(names, [layer["model_name"] for layer in [layers[-1], *layers[:-1]]])
        results = every(IMAGE)
        self.assert_equal(results[:1], [SCORES])
        some = sluice.load(DIGITS, "hexagon-v68", expose=[2, names[1], 2])
        self.assert_equal(some(IMAGE), [results[0], results[3], results[1]])
        # The pool's result is the mean of the one before, at the same scale.
        pooled = next(i for i, layer in enumerate(layers, 1) if "POOL" in layer["name"])
        self.assertEqual(results[pooled].max(), results[pooled - 1].max())

    def test_inner_tensors_of_onnx_models(self):
        for name in ("qdq", "qoperator", "floats"):
            folder = Path("testdata/onnx", name)
            model = sluice.load(folder / "model.onnx", expose="*", dequantize=True)
            bounds = json.loads((folder / "about.json").read_text())["tolerances"]
            results = model(*recorded(folder, 0, "in", model.inputs))
            self.assertGreater(len(results), len(bounds) + 5)
            if name == "qoperator":
                self.assertEqual({result.dtype.kind for result in results}, {"f"})
            own = model.outputs[: len(bounds)]
            for i, expected in enumerate(recorded(folder, 0, "out", own)):
                error = np.abs(results[i] - own[i].dequantize(expected)).max()
                self.assertLessEqual(error, bounds[i]["max"])

    def test_errors_carry_the_place_and_the_cause(self):
        program = self.write("a: b.sir", "func @f(in %x: i8[4]) {\n  copy %x -> %nothing\n}\n")
        with self.assertRaises(sluice.Error) as caught:
            sluice.compile(program, "host", output=self.scratch)
        error = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((error.file, error.line, error.column), (str(program), 2, 14))
        self.assertIn("%nothing", error.cause)
        self.assertEqual(str(error), f"{program}:2:14: {error.cause}")
        for options, text in [
            ({"target": "hexagon-v86"}, "did you mean"),
            ({"flags": ["--no-such"]}, "--no-such"),
            ({"pools": {"ram": 1}}, "ram"),
            ({"expose": ["nothing"]}, "model.tflite: --expose: no layer gives .*nothing"),
        ]:
            with self.assertRaisesRegex(sluice.Error, text):
                sluice.load(DIGITS, **options)

    def test_a_status_and_a_missing_function_are_errors(self):
        text = "func @f(in %x: i32[1]) {\n  %v = load %x[0]\n  abort_if %v\n}\n"
        model = sluice.load(self.write("f.sir", text))
        self.assertEqual(model([0]), ())
        with self.assertRaisesRegex(sluice.Error, r"returned -10 \(an index is outside"):
            model([-10])
        text = "extern @round(in i8[1])\nfunc @f(in %x: i8[1]) {\n  call @round(%x)\n}\n"
        with self.assertRaisesRegex(sluice.Error, "g.sir: nothing defines @round"):
            sluice.load(self.write("g.sir", text))
        with self.assertRaisesRegex(sluice.Error, "scalar or inout"):
            sluice.load(self.write("h.sir", "func @f(inout %x: i8[1]) {\n}\n"))

    def test_a_model_does_not_follow_its_file_or_get_copied(self):
        path = self.write("swap.sir", TWO_INPUTS)
        native, other = sluice.load(path), sluice.load(path, "host", pools=None)
        self.write("swap.sir", ROWS)
        self.assertEqual(native([1, 2, 3, 4], [5, 6])[0].tolist(), [5, 6])
        with self.assertRaisesRegex(sluice.Error, "swap.sir: it has changed"):
            other([1, 2, 3, 4], [5, 6])
        with self.assertRaisesRegex(TypeError, "cannot be pickled"):
            pickle.dumps(native)

    def test_a_notebook_shows_the_page(self):
        built = sluice.compile(DIGITS, "cortex-m4", output=self.scratch)
        shown = built._repr_html_()
        self.assertRegex(shown, r'^<iframe [^<>]* srcdoc="[^"<>]*CONV_2D[^"<>]*"></iframe>$')
        self.assertEqual(shown, built.report._repr_html_())
        self.assertIn("<script", built.report.html)


if __name__ == "__main__":
    unittest.main()
