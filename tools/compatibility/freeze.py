"""Writes the archive that holds later versions to a release: `freeze.py COMMIT TOOL`.

Run it from the root of a checkout. TOOL is the `sluice` built from COMMIT. The archive has the
release's own files under source/, and what its tool makes of them under recorded/.
"""

import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tools.compatibility import interface

SOURCES = [
    "backends/host",
    "core/ir",
    "core/pass/backend.h",
    "core/pass/packing.h",
    "core/pass/pass.h",
    "core/support/system.*",
    "core/target/target.*",
    "examples/digits/model.tflite",
    "examples/monorepo/compiler",
    "examples/plugins",
    "passes/dma",
    "plugins/api/sluice_plugin.h",
    "plugins/codec",
    "plugins/sdk",
    "tools/report/report.proto",
    "*.sir",
    "*.textproto",
    ":(exclude)*_test.*",
    ":(exclude)*_fuzzer.*",
    ":(exclude)*BUILD",
]
# Between them they use every kernel.
MODELS = ["examples/digits", "testdata/models"]


def unpack(commit: str, paths: list[str], folder: Path) -> None:
    archive = subprocess.check_output(["git", "archive", commit, "--", *paths])
    folder.mkdir()
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)


def record_dumps(tool: Path, models: Path, folder: Path) -> None:
    """Each model's program after `select`, with an input and its expected outputs."""
    digits = models / "examples/digits"
    (digits / "input.bin").rename(digits / "0.in0")
    (digits / "expected.bin").rename(digits / "0.out0")
    for model in sorted(models.rglob("model.tflite")):
        for tensor in model.parent.glob("0.*"):
            tensor.rename(folder / f"{model.parent.name}{tensor.suffix}")
        for target in ("hexagon-v68", "host"):
            command: list[str | Path] = [
                tool,
                "compile",
                model,
                f"--target={target}",
                "--stop-after=select",
            ]
            dump = folder / f"{model.parent.name}.{target}.sir"
            dump.write_bytes(subprocess.check_output(command))


def write_archive(folder: Path, path: Path) -> None:
    """With no times or owners, so that the same files give the same bytes."""
    with tarfile.open(path, "w:xz", format=tarfile.USTAR_FORMAT) as archive:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = tarfile.TarInfo(str(file.relative_to(folder)))
            entry.size = file.stat().st_size
            archive.addfile(entry, io.BytesIO(file.read_bytes()))


def main() -> None:
    commit, tool = sys.argv[1], Path(sys.argv[2]).resolve()
    if not re.fullmatch("[0-9a-f]+", commit):
        sys.exit("COMMIT must be a hash")
    with tempfile.TemporaryDirectory() as scratch:
        frozen, models = Path(scratch, "frozen"), Path(scratch, "models")
        recorded = frozen / "recorded"
        recorded.mkdir(parents=True)
        unpack(commit, SOURCES, frozen / "source")
        unpack(commit, MODELS, models)
        record_dumps(tool, models, recorded)
        facts = interface.describe(tool, frozen / "source")
        (recorded / "interface.json").write_text(json.dumps(facts, indent=1))
        write_archive(frozen, Path(__file__).with_name(f"{commit}.tar.xz"))


if __name__ == "__main__":
    main()
