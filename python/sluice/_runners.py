"""The two ways to call a compiled model: in this process, or through `sluice run`."""

import ctypes
import hashlib
import os
import re
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from sluice import _tool
from sluice._build import Built, run_for_report
from sluice._errors import Error

Arrays = Sequence[NDArray[Any]]


def _pointers(arrays: Arrays) -> ctypes.Array[ctypes.c_void_p]:
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


def _digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _if_in_process(pid: int, action: Callable[..., object], *arguments: object) -> None:
    if os.getpid() == pid:
        action(*arguments)


class _Threads:
    """A NAME_threads, with threads that end when it does."""

    def __init__(self, count: int, stack_bytes: int) -> None:
        library = ctypes.CDLL(str(_tool.PREFIX / "lib/sluice/threads.so"))
        library.StartThreads.restype = ctypes.c_void_p
        pool = ctypes.c_void_p(library.StartThreads(count, ctypes.c_size_t(stack_bytes)))
        if not pool:
            raise Error(f"cannot start {count} threads")
        self.pid = os.getpid()  # A forked child has none of them.
        self.loan = (ctypes.c_void_p * 2)(ctypes.cast(library.RunTasks, ctypes.c_void_p), pool)
        weakref.finalize(self, _if_in_process, self.pid, library.StopThreads, pool).atexit = False


class InProcess:
    """For a library named `model` that owns its pools."""

    def __init__(self, built: Built) -> None:
        self.report = built.report
        shared = built.library.with_suffix(".so")
        _tool.link(built.library, shared)
        try:
            self._library = ctypes.CDLL(str(shared))
        except OSError as error:
            raise Error(str(error).removeprefix(f"{shared}: "), self.report["source"]) from None
        handle = ctypes.c_void_p(self._library._handle)
        weakref.finalize(self, ctypes.CDLL(None).dlclose, handle).atexit = False
        statuses = re.findall(
            r"_ERROR_\w+ \((-\d+)\) /\* (.*) \*/", built.header.read_text("utf-8")
        )
        self._meanings = {int(status): meaning for status, meaning in statuses}
        self._threads: _Threads | None = None
        self.reset()

    def reset(self) -> None:
        if self.report["state_bytes"] > 0:
            self._library.model_reset(None)

    def call(self, inputs: Arrays, outputs: Arrays) -> None:
        structs = _pointers(inputs), _pointers(outputs), None
        if self.report["threads"] > 1:
            if self._threads is None or self._threads.pid != os.getpid():
                self._threads = _Threads(self.report["threads"], self.report["task_stack_bytes"])
            status = self._library.model_run_parallel(*structs, self._threads.loan)
        else:
            status = self._library.model_run(*structs)
        if status != 0:
            meaning = f" ({self._meanings[status]})" if status in self._meanings else ""
            raise Error(f"the program returned {status}{meaning}", self.report["source"])


class ThroughTool:
    """Each call compiles again, and its report has that run's cycles."""

    def __init__(self, built: Built, flags: Sequence[str]) -> None:
        self.report = built.report
        self._flags = flags
        self._directory = os.getcwd()  # The flags may hold relative paths.
        self._state = b""
        named = [flags[0], *(flag.partition("=")[2] for flag in flags[1:])]
        self._files = {
            path: _digest(path) for path in map(os.path.abspath, named) if os.path.isfile(path)
        }

    def reset(self) -> None:
        self._state = b""

    def call(self, inputs: Arrays, outputs: Arrays) -> None:
        for file, digest in self._files.items():
            if not os.path.isfile(file) or _digest(file) != digest:
                raise Error("it has changed or gone since it was loaded; load it again", file)
        with tempfile.TemporaryDirectory() as folder:
            sources = [Path(folder, f"in{i}") for i in range(len(inputs))]
            results = [Path(folder, f"out{i}") for i in range(len(outputs))]
            for path, array in zip(sources, inputs, strict=True):
                array.tofile(path)
            files = [*(f"--input={p}" for p in sources), *(f"--output={p}" for p in results)]
            state = Path(folder, "state")
            if self._state:
                state.write_bytes(self._state)
            if self.report["state_bytes"] > 0:
                files.append(f"--state={state}")
            self.report, _ = run_for_report("run", *self._flags, *files, directory=self._directory)
            self._state = state.read_bytes() if state.exists() else b""
            for path, array in zip(results, outputs, strict=True):
                array.reshape(-1).view("u1").data[:] = path.read_bytes()
