"""All the writable memory of each model on the host, with its inputs and outputs in the pool."""

from tools.bench.harness import Argument, Bench, print_table

KIB = 1024
GOALS = {"resnet8": 36 * KIB, "wake_words": 40 * KIB, "keyword": 10 * KIB}


def run(bench: Bench) -> None:
    if bench.shared is None:
        bench.skip("memory")
        return
    rows = []
    for model in sorted((bench.shared / "models").glob("*/model.tflite")):
        name = model.parent.name
        if not bench.wants(name):
            continue
        command: list[Argument] = ["run", model, "--target=host", "--io-in-pools"]
        command += [f"--input={path}" for path in sorted(model.parent.glob("0.in*"))]
        command += [f"--expect={path}" for path in sorted(model.parent.glob("0.out*"))]
        whole = bench.report(*command)["pools"][0]["used"]
        shrunk = bench.report(*command, "--optimize=memory")
        used, stack = shrunk["pools"][0]["used"], shrunk["stack_bytes"]
        if name in GOALS:
            bench.at_most(f"{name}'s pool", used, GOALS[name])
            bench.at_most(f"{name}'s stack", stack, 2 * KIB)
        rows.append([name, f"{whole:,}", f"{used:,}", f"{stack:,}"])
    print_table(
        "Bytes of the pool on host, with --io-in-pools",
        ["Model", "--optimize=speed", "--optimize=memory", "Stack"],
        rows,
    )
