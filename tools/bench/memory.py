"""The least memory of each model, and what that costs a microcontroller in modelled cycles."""

from pathlib import Path

from tools.bench.harness import Bench, print_table
from tools.bench.models import run_model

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


def host_row(bench: Bench, model: Path) -> list[str]:
    name = model.name
    whole = run_model(bench, model, "--target=host", "--io-in-pools")["pools"][0]["used"]
    least = run_model(bench, model, "--target=host", "--io-in-pools", "--optimize=memory")
    used, stack = least["pools"][0]["used"], least["stack_bytes"]
    inner = run_model(bench, model, "--target=host", "--optimize=memory")["pools"][0]["used"]
    if name in GOALS:
        bench.at_most(f"{name}'s pool", used, GOALS[name])
        bench.at_most(f"{name}'s stack", stack, 2 * KIB)
    if name in GOALS_WITHOUT_INPUTS:
        bench.at_most(f"{name}'s pool without its input", inner, GOALS_WITHOUT_INPUTS[name])
    return [name, f"{whole:,}", f"{used:,}", f"{inner:,}", f"{stack:,}"]


def microcontroller_row(bench: Bench, model: Path, target: str) -> list[str]:
    name = model.name
    fastest = run_model(bench, model, f"--target={target}", "--io-in-pools")["run"]["cycles"]
    least = run_model(bench, model, f"--target={target}", "--io-in-pools", "--optimize=memory")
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
