"""Running the programs that packaging needs."""

import os
import subprocess
from pathlib import Path


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    """Ends the program if the command fails."""
    env = os.environ | {"LC_ALL": "C"}
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=env, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout
