"""Records what each model costs now. The reference models keep their rows where they are absent."""

import os
from pathlib import Path

from tools.budgets import budgets
from tools.testing.tool_case import SHARED


def main() -> None:
    file = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"]) / budgets.FILE
    recorded = budgets.parse(file.read_text())
    table = budgets.measure(budgets.committed_cases() + budgets.shared_cases())
    for line in budgets.overruns(recorded, table):
        print(line)
    if not SHARED.is_dir():
        print("The reference models are absent, so their budgets stay as they are.")
        table |= {k: v for k, v in recorded.items() if k[0].startswith(budgets.SHARED_PREFIX)}
    file.write_text(budgets.render(table))
    print(f"wrote {budgets.FILE}")


if __name__ == "__main__":
    main()
