"""A model as a function of NumPy arrays."""

import dataclasses
import os
import tempfile
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sluice._build import FilePath, Options, Report, build, flags_for
from sluice._errors import Error
from sluice._runners import InProcess, ThroughTool

if TYPE_CHECKING:
    from typing_extensions import Unpack

# NumPy has no bf16, so that goes as its bits.
_DTYPES = {
    **{"i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64", "u8": "uint8"},
    **{"u16": "uint16", "bf16": "uint16", "f16": "float16", "f32": "float32"},
}
# With these, a caller has more to do than to pass its arrays.
_FIRMWARE_FLAGS = ("--io-in-pools", "--external-constants", "--profile", "--sanitize-threads")


@dataclasses.dataclass(frozen=True)
class Tensor:
    """An input or an output. A real value is (stored - zero_point) * scale."""

    name: str
    signature_name: str | None
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    scale: float | None  # None if it is not quantised.
    zero_point: int

    def quantize(self, real: ArrayLike) -> NDArray[Any]:
        """Rounds ties away from zero, as TensorFlow Lite does, and saturates."""
        if self.scale is None:
            return np.asarray(real, self.dtype)
        steps = (np.asarray(real, np.float32) / np.float32(self.scale)).astype(np.float64)
        if np.isnan(steps).any():
            raise Error(f"the values for '{self.name}' include NaN, which cannot be quantised")
        stored = np.trunc(steps + np.copysign(0.5, steps)) + self.zero_point
        limits = np.iinfo(self.dtype)
        return np.asarray(np.clip(stored, limits.min, limits.max), self.dtype)

    def dequantize(self, stored: ArrayLike) -> NDArray[Any]:
        if self.scale is None:
            return np.asarray(stored)
        return np.asarray(
            (np.asarray(stored, np.float64) - self.zero_point) * self.scale, np.float32
        )


def _tensor(reported: Mapping[str, Any]) -> Tensor:
    return Tensor(
        name=reported["name"],
        signature_name=reported["signature_name"] or None,
        dtype=np.dtype(_DTYPES[reported["element"]]),
        shape=tuple(reported["shape"]),
        scale=reported["scale"] or None,
        zero_point=reported["zero_point"],
    )


def _stored(tensor: Tensor, given: ArrayLike, quantizes: bool) -> NDArray[Any]:
    """Converts only where that changes no value, but for the rounding of floats."""
    array = np.asarray(given)
    if np.squeeze(array).shape != tuple(extent for extent in tensor.shape if extent != 1):
        raise Error(f"the input '{tensor.name}' has the shape {tensor.shape}, not {array.shape}")
    if array.dtype != tensor.dtype and tensor.scale is not None and quantizes:
        array = tensor.quantize(array)
    refusal = f"the input '{tensor.name}' holds {tensor.dtype}, not these {array.dtype}"
    if array.dtype.kind in "biu":
        if array.dtype != tensor.dtype and not np.array_equal(array.astype(tensor.dtype), array):
            raise Error(f"{refusal}, which run from {array.min()} to {array.max()}")
    elif not array.dtype.kind == tensor.dtype.kind == "f":
        raise Error(refusal + ("; load the model with quantize=True" if tensor.scale else ""))
    return np.require(array, tensor.dtype, ["C", "A"])


class Model:
    """`load` makes one. Calls from several threads take turns."""

    def __init__(self, runner: InProcess | ThroughTool, quantize: bool, dequantize: bool) -> None:
        self.inputs = tuple(map(_tensor, runner.report["inputs"]))
        self.outputs = tuple(map(_tensor, runner.report["outputs"]))
        self._runner = runner
        self._quantizes = quantize
        self._dequantizes = dequantize
        # By process, as a forked child must not wait for a thread that it lacks.
        self._locks: dict[int, threading.Lock] = {}

    @property
    def report(self) -> Report:
        return self._runner.report

    def __call__(self, /, *in_order: ArrayLike, **by_name: ArrayLike) -> tuple[NDArray[Any], ...]:
        given = zip(self.inputs, self._in_order(in_order, by_name), strict=True)
        inputs = [_stored(tensor, array, self._quantizes) for tensor, array in given]
        outputs = [np.empty(tensor.shape, tensor.dtype) for tensor in self.outputs]
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            self._runner.call(inputs, outputs)
        return tuple(
            map(Tensor.dequantize, self.outputs, outputs) if self._dequantizes else outputs
        )

    def reset(self) -> None:
        """Gives the state its first values, as for a new stream."""
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            self._runner.reset()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a sluice.Model cannot be pickled or copied; load another where it is needed"
        )

    def _repr_html_(self) -> str:
        return self.report._repr_html_()

    def _in_order(
        self, first: tuple[ArrayLike, ...], named: Mapping[str, ArrayLike]
    ) -> list[ArrayLike]:
        def refuse(fault: str) -> Error:
            names = ", ".join(f"'{each.signature_name or each.name}'" for each in self.inputs)
            return Error(f"{fault}; the inputs are {names or 'none'}", self.report["source"])

        if any(isinstance(array, Mapping) for array in first):
            raise refuse("a dict of inputs is passed as model(**inputs)")
        arrays = dict(enumerate(first))
        for name, array in named.items():
            places = [i for i, each in enumerate(self.inputs) if each.signature_name == name]
            places += [i for i, each in enumerate(self.inputs) if each.name == name]
            if not places:
                raise refuse(f"no input is named '{name}'")
            if places[0] in arrays:
                raise refuse(f"the input '{name}' is given twice")
            arrays[places[0]] = array
        if len(arrays) != len(self.inputs):
            raise refuse(f"{len(arrays)} of {len(self.inputs)} inputs are given")
        return [arrays[i] for i in range(len(arrays))]


def load(
    source: FilePath,
    target: FilePath = "native",
    *,
    quantize: bool = False,
    dequantize: bool = False,
    **options: "Unpack[Options]",
) -> Model:
    """Compiles a model. On `native` it is called in this process, and otherwise by `sluice run`.

    With `quantize`, it takes floats for quantised inputs. With `dequantize`, it gives floats for
    quantised outputs.
    """
    flags = flags_for(source, target, options)
    if unsuited := sorted(set(flags) & set(_FIRMWARE_FLAGS)):
        raise Error(f"{unsuited[0]} is for firmware, so only sluice.compile takes it")
    in_process = target == "native"
    with tempfile.TemporaryDirectory() as folder:
        built = build([*flags, "--name=model", "--static-pools"] if in_process else flags, folder)
        report = built.report
        if report["scalar_inputs"] > 0 or any(each["is_inout"] for each in report["outputs"]):
            cause = "a program with scalar or inout parameters cannot be loaded; use sluice.compile"
            raise Error(cause, report["source"])
        for extern in report["undefined_externs"]:
            cause = f"nothing defines @{extern['name']}; name its C file with link="
            raise Error(cause, report["source"])
        runner = InProcess(built) if in_process else ThroughTool(built, flags)
    return Model(runner, quantize, dequantize)
