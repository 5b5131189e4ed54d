"""The notices of the software that a package carries."""

import re
import shutil
from pathlib import Path

from tools.package.commands import output_of

# Their headers are compiled into the tool, or shipped with the SDK.
COMPILED_IN = ["libabsl-dev", "libflatbuffers-dev"]
LICENCES = Path("/usr/share/common-licenses")

INTRODUCTION = """# Notices

This installation carries the programs and libraries below, as Debian builds them. Each one's
copyright and licence are in the file of its name, and the licences that those cite are in
`licences`.

Their complete source is the Debian source package of that version: `apt-get source NAME=VERSION`
fetches it, and Debian's snapshot archive keeps the versions that are superseded. Sluice changes
only which libraries they load and from where, and links LLVM and libstdc++ again from Debian's
static archives. QEMU is a separate program, under the GPL. You may replace it, or any library, in
`lib/sluice`.

| Package | Source package | Version |
|---|---|---|
"""


def package_of(file: Path) -> str:
    """Debian may list a file of /usr/lib under /lib."""
    return output_of("dpkg-query", "--search", f"*{str(file).removeprefix('/usr')}").split(":")[0]


def write_notices(originals: list[Path], folder: Path) -> None:
    (folder / "licences").mkdir(parents=True)
    rows = []
    for package in sorted({*map(package_of, originals), *COMPILED_IN}):
        notice = Path("/usr/share/doc", package, "copyright").read_bytes()
        (folder / f"{package}.txt").write_bytes(notice)
        for cited in re.findall(rb"common-licenses/([\w.-]*\w)", notice):
            if (licence := LICENCES / cited.decode()).exists():
                shutil.copyfile(licence, folder / "licences" / licence.name)
        row = "| ${Package} | ${source:Package} | ${source:Version} |\n"
        rows.append(output_of("dpkg-query", "--show", f"--showformat={row}", package))
    (folder / "README.md").write_text(INTRODUCTION + "".join(rows))
