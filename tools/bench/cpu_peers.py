"""Loads a model into each peer. A loader gives the call to time, and how many outputs differ."""

import pathlib
from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter

from tools.bench import tflite_to_onnx

Loaded = tuple[Callable[[], object], str]
# Of the outputs' range. A peer that is further off on average is not running the same model.
MOST_MEAN_ERROR = 0.05


def differing(folder: pathlib.Path, actual: Any) -> str:
    expected = np.fromfile(folder / "0.out0", actual.dtype).astype(np.float64)
    errors = np.abs(actual.ravel() - expected)
    if errors.mean() > MOST_MEAN_ERROR * np.ptp(expected):
        raise SystemExit(f"a peer's outputs for {folder.name} are off by {errors.mean()}")
    return f"{np.count_nonzero(errors)} of {errors.size}" if actual.dtype == np.int8 else "float"


def input_of(folder: pathlib.Path, interpreter: Any) -> Any:
    (details,) = interpreter.get_input_details()
    return np.fromfile(folder / "0.in0", details["dtype"]).reshape(details["shape"])


def xnnpack(folder: pathlib.Path, threads: int) -> Loaded:
    interpreter = Interpreter(str(folder / "model.tflite"), num_threads=threads)
    interpreter.allocate_tensors()
    if all(op["op_name"] != "DELEGATE" for op in interpreter._get_ops_details()):
        raise SystemExit(f"LiteRT gave none of {folder.name} to XNNPACK")
    interpreter.set_tensor(
        interpreter.get_input_details()[0]["index"], input_of(folder, interpreter)
    )
    interpreter.invoke()
    output = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    return interpreter.invoke, differing(folder, output)


def onnx_runtime(folder: pathlib.Path, threads: int) -> Loaded:
    path = folder / "model.tflite"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its threads spin during a call, but not through the others' turns.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    model, image = tflite_to_onnx.convert(
        path.read_bytes(), input_of(folder, Interpreter(str(path)))
    )
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    binding.bind_ortvalue_input(
        session.get_inputs()[0].name, onnxruntime.OrtValue.ortvalue_from_numpy(image)
    )
    binding.bind_output(session.get_outputs()[0].name)
    session.run_with_iobinding(binding)
    output = tflite_to_onnx.from_onnx(binding.copy_outputs_to_cpu()[0])
    return lambda: (session.run_with_iobinding(binding), image), differing(folder, output)


PEERS = {"xnnpack": xnnpack, "onnxruntime": onnx_runtime}
