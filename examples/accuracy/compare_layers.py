"""Compares each tensor that Sluice computes for a .tflite model with LiteRT's of the same name."""

import argparse
from typing import Any

import numpy as np
import sluice
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def litert_tensors(path: str, inputs: list[Any], model: sluice.Model) -> dict[str, Any]:
    """The real values of the tensors that `model` gives, from the reference kernels."""
    interpreter = Interpreter(
        path,
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    for details, array, tensor in zip(
        interpreter.get_input_details(), inputs, model.inputs, strict=True
    ):
        is_float = details["dtype"] == np.float32
        interpreter.set_tensor(details["index"], tensor.dequantize(array) if is_float else array)
    interpreter.invoke()
    reals = {}
    for details in interpreter.get_tensor_details():
        if any(details["name"] == tensor.name for tensor in model.outputs):
            scale, zero_point = details["quantization"]
            stored = interpreter.get_tensor(details["index"]).astype(np.float64)
            reals[details["name"]] = (stored - zero_point) * (scale or 1)
    return reals


def read(path: str, tensor: sluice.Tensor) -> Any:
    array = np.load(path) if path.endswith(".npy") else np.fromfile(path, tensor.dtype)
    return (tensor.quantize(array) if array.dtype.kind == "f" else array).reshape(tensor.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("inputs", nargs="+", help=".npy files, or raw bytes")
    parser.add_argument(
        "--original", help="a model for LiteRT to run instead, such as the float one"
    )
    parser.add_argument("--target", default="native")
    arguments = parser.parse_args()

    model = sluice.load(arguments.model, arguments.target, expose="*", dequantize=True)
    inputs = [read(*pair) for pair in zip(arguments.inputs, model.inputs, strict=True)]
    ours = {
        tensor.name: (tensor, real)
        for tensor, real in zip(model.outputs, model(*inputs), strict=True)
    }
    theirs = litert_tensors(arguments.original or arguments.model, inputs, model)

    print(f"{'largest':>9} {'mean':>9}  layer (errors in steps of the scale, if there is one)")
    for layer in model.report["layers"]:
        name = layer["model_name"]
        if name not in ours or name not in theirs:
            print(f"{'':19}  {layer['name']}: the two have no tensor of one name")
            continue
        tensor, real = ours[name]
        errors = np.abs(real - theirs[name].reshape(real.shape)) / (tensor.scale or 1)
        print(f"{errors.max():9.2f} {errors.mean():9.4f}  {layer['name']}")


if __name__ == "__main__":
    main()
