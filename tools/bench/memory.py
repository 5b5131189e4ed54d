"""The least memory of each model, and what that costs a microcontroller in modelled cycles."""

from pathlib import Path
from typing import Any

from tools.bench.harness import Argument, Bench, print_table

KIB = 1024
GOALS = {
    "keyword": 7 * KIB,
    "resnet8": 35 * KIB // 2,
    "wake_words": 30 * KIB,
    "mobilenet_v2": 256 * KIB,
}
GOALS_WITHOUT_INPUTS = {"wake_words": 16 * KIB, "mobilenet_v2": 160 * KIB}
MICROCONTROLLERS = ("cortex-m4", "cortex-m55")
TINY = ("keyword", "resnet8", "wake_words")


def report(bench: Bench, model: Path, target: str, *flags: str) -> Any:
    command: list[Argument] = ["run", model / "model.tflite", f"--target={target}", *flags]
    command += [f"--input={path}" for path in sorted(model.glob("0.in*"))]
    command += [f"--expect={path}" for path in sorted(model.glob("0.out*"))]
    return bench.report(*command)


def host_row(bench: Bench, model: Path) -> list[str]:
    name = model.name
    whole = report(bench, model, "host", "--io-in-pools")["pools"][0]["used"]
    least = report(bench, model, "host", "--io-in-pools", "--optimize=memory")
    used, stack = least["pools"][0]["used"], least["stack_bytes"]
    inner = report(bench, model, "host", "--optimize=memory")["pools"][0]["used"]
    if name in GOALS:
        bench.at_most(f"{name}'s pool", used, GOALS[name])
        bench.at_most(f"{name}'s stack", stack, 2 * KIB)
    if name in GOALS_WITHOUT_INPUTS:
        bench.at_most(f"{name}'s pool without its input", inner, GOALS_WITHOUT_INPUTS[name])
    return [name, f"{whole:,}", f"{used:,}", f"{inner:,}", f"{stack:,}"]


def microcontroller_row(bench: Bench, model: Path, target: str) -> list[str]:
    name = model.name
    fastest = report(bench, model, target, "--io-in-pools")["run"]["cycles"]
    least = report(bench, model, target, "--io-in-pools", "--optimize=memory")
    used, slowdown = least["pools"][0]["used"], least["run"]["cycles"] / fastest
    bench.at_most(f"{name}'s pool on {target}", used, GOALS[name] + 2 * KIB)
    bench.at_most(f"{name}'s cycles on {target}, against its fastest", slowdown, 1.15)
    return [name, target, f"{used:,}", f"{slowdown - 1:+.1%}"]


def run(bench: Bench) -> None:
    if bench.shared is None:
        bench.skip("memory")
        return
    models = [path.parent for path in sorted((bench.shared / "models").glob("*/model.tflite"))]
    models = [model for model in models if bench.wants(model.name)]
    print_table(
        "Bytes of the pool on host, with --io-in-pools",
        ["Model", "--optimize=speed", "--optimize=memory", "With the caller's tensors", "Stack"],
        [host_row(bench, model) for model in models],
    )
    print_table(
        "With --optimize=memory --io-in-pools",
        ["Model", "Target", "Bytes", "Modelled cycles"],
        [
            microcontroller_row(bench, model, target)
            for model in models
            for target in MICROCONTROLLERS
            if model.name in TINY
        ],
    )
