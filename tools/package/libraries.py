"""Makes an installation carry its linker, its emulators, and every library but glibc's.

Debian's LLVM and libstdc++ call arc4random, of glibc 2.36, and its LLVM also needs a solver, an
XML parser and a line editor. So both are linked again, from their static archives.
"""

import os
import re
import shutil
import tempfile
from pathlib import Path

from tools.package.commands import output_of

GLIBC = (2, 35)
GLIBC_LIBRARY = re.compile(r"ld-linux.*|lib(c|m|dl|pthread|rt)\.so\.\d")
SYMBOLIZER = "llvm-symbolizer-22"
PROGRAMS = ["ld.lld-22", SYMBOLIZER, "qemu-hexagon", "qemu-aarch64"]
LLVM = "libLLVM.so.22.1"
# A plugin from a newer compiler needs the system's newer C++ runtime, so ours is only a fallback.
RUNTIME = ("libstdc++.so.6", "libgcc_s.so.1")
SYSTEM_FOLDERS = [f"/usr/lib/{os.uname().machine}-linux-gnu", "/usr/lib64", "/usr/lib"]
# What only parts of LLVM that Sluice never calls refer to.
LEFT_OUT = re.compile(r"Z3_\w+|xml\w+|el_\w+|history\w*|_Z18getPollyPluginInfov")

ARC4RANDOM = """#include <stdlib.h>
#include <sys/random.h>
uint32_t sluice_random(void) __asm__("arc4random");
uint32_t sluice_random(void) {
  uint32_t value;
  while (getrandom(&value, sizeof value, 0) != sizeof value) continue;
  return value;
}
"""


def elf_files(prefix: Path) -> list[Path]:
    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return sorted(path for path in prefix.rglob("*") if path.is_file() and is_elf(path))


def needed_by(file: Path) -> list[str]:
    names = output_of("patchelf", "--print-needed", file).split()
    return [name for name in names if not GLIBC_LIBRARY.fullmatch(name)]


def system_library(name: str) -> Path:
    return Path(output_of("g++", f"-print-file-name={name}").strip()).resolve()


def version_script(library: Path) -> str:
    """One that exports what the library does, under the same versions."""
    versions: dict[str, list[str]] = {}
    symbols = output_of("llvm-nm-22", "--dynamic", "--defined-only", "--just-symbol-name", library)
    for name, version in re.findall(r"^(\S+)@@(\S+)$", symbols, re.MULTILINE):
        versions.setdefault(version, []).append(f'"{name}";')
    nodes = [f"{version} {{ global: {' '.join(names)}" for version, names in versions.items()]
    return "};\n".join(nodes) + " local: *; };\n"


def relink(name: str, archives: list[Path], libraries: list[str], destination: Path) -> None:
    undefined = output_of("llvm-nm-22", "--undefined-only", "--just-symbol-name", *archives).split()
    stubs = [
        f'void stub{i}(void) __asm__("{symbol}"); void stub{i}(void) {{ abort(); }}\n'
        for i, symbol in enumerate(sorted(set(filter(LEFT_OUT.fullmatch, undefined))))
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stubs.c").write_text("#include <stdint.h>\n" + ARC4RANDOM + "".join(stubs))
        Path(folder, "versions").write_text(version_script(system_library(name)))
        flags = (
            f"-soname={name},--version-script=versions,--undefined-version,--gc-sections,-z,defs"
        )
        command = ["clang-22", "-fuse-ld=lld", "-shared", "-fPIC", "-O2", "-s", "stubs.c"]
        whole = ["-Wl,--whole-archive", *map(str, archives), "-Wl,--no-whole-archive"]
        output_of(*command, f"-Wl,{flags}", *whole, *libraries, "-o", destination, cwd=Path(folder))


def take_off_the_network(program: Path, libraries: Path) -> None:
    """It would bring libcurl and a TLS library, only to download debug information."""
    name = "libsluice-no-curl.so"
    used = re.findall(r"(curl_\w+)@(\w+)", output_of("llvm-nm-22", "--dynamic", program))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stubs.c").write_text(
            "".join(f"long {f}(void) {{ return 0; }}\n" for f, _ in used)
        )
        Path(folder, "versions").write_text(f"{used[0][1]} {{ global: curl_*; local: *; }};")
        flags = ["-shared", "-fPIC", f"-Wl,-soname={name},--version-script=versions"]
        output_of("clang-22", *flags, "stubs.c", "-o", libraries / name, cwd=Path(folder))
    output_of("patchelf", "--replace-needed", "libcurl.so.4", name, program)


def copy_library(name: str, destination: Path) -> None:
    if name == LLVM:
        listed = output_of("llvm-config-22", "--link-static", "--libfiles", "all").split()
        archives = [Path(path) for path in listed if not re.search("Polly|TableGen|Exegesis", path)]
        # Calls within it stay direct, as in Debian's.
        relink(
            name,
            archives,
            ["-Wl,-Bsymbolic-functions", "-lstdc++", "-lm", "-lz", "-lzstd", "-lffi"],
            destination,
        )
    elif name == "libstdc++.so.6":
        relink(name, [system_library("libstdc++.a")], ["-lm", "-shared-libgcc"], destination)
    else:
        shutil.copyfile(system_library(name), destination)


def bundle(prefix: Path, more_libraries: list[str]) -> list[Path]:
    """Returns the system's files that the installation now holds."""
    home = prefix / "lib/sluice"
    tools, libraries, fallback = (home / name for name in ("tools", "libraries", "fallback"))
    for folder in (tools, libraries, fallback):
        folder.mkdir()
    originals = [Path("/usr/bin", program).resolve() for program in PROGRAMS]
    for program, original in zip(PROGRAMS, originals, strict=True):
        shutil.copy(original, tools / program)
    take_off_the_network(tools / SYMBOLIZER, libraries)

    wanted = [*more_libraries, *(name for file in elf_files(prefix) for name in needed_by(file))]
    while wanted:
        name = wanted.pop()
        destination = (fallback if name in RUNTIME else libraries) / name
        if not destination.exists():
            copy_library(name, destination)
            originals.append(system_library(name))
            wanted += needed_by(destination)

    for file in elf_files(prefix):
        first, last = (f"$ORIGIN/{os.path.relpath(f, file.parent)}" for f in (libraries, fallback))
        # An RPATH, unlike a RUNPATH, also serves the plugins that a program loads.
        output_of(
            "patchelf",
            "--force-rpath",
            "--set-rpath",
            ":".join([first, *SYSTEM_FOLDERS, last]),
            file,
        )
    return originals


def outside_needs(prefix: Path) -> list[str]:
    """What an installation needs beyond its own files and glibc at the version GLIBC."""
    files = elf_files(prefix)
    carried = {file.name for file in files}
    needs = []
    for file in files:
        versions = re.findall(
            r"Name: (GLIBC_\S+)", output_of("llvm-readelf-22", "--version-info", file)
        )
        for version in sorted(set(versions)):
            numbers = tuple(map(int, re.findall(r"\d+", version)))
            if not numbers or numbers > GLIBC:
                needs.append(f"{file.name} needs {version}")
        needs += [f"{file.name} needs {name}" for name in needed_by(file) if name not in carried]
    return needs
