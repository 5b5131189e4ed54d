"""Builds the wheel for `pip install`, from a checkout or a git URL, as `./dev package` does."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # The build's own Python programs must not be held to pip's isolation.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    is_new_checkout = not Path("bazel-bin").exists()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["./dev", "package", folder, "wheel"], env=env, check=True)
        (wheel,) = Path(folder).iterdir()
        shutil.move(wheel, Path(wheel_directory, wheel.name))
    if is_new_checkout:  # pip deletes its clone, and would leave Bazel's server and files behind.
        subprocess.run(["./dev", "bazel", "clean", "--expunge"], env=env, check=True)
    return wheel.name


class UnsupportedOperation(Exception):
    """The name by which pip's interface knows it."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("Sluice is built from a git checkout; ask for a wheel")
