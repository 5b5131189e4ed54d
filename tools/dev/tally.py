"""Ends a CI run with one line of counts: `tally.py BUILD_EVENTS.json SHARED STEP=STATUS...`.

SHARED is the folder of the reference models, or empty. Where they are, skipping them is a failure.
"""

import json
import sys
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

# As tools/testing/tool_case.py prints it.
SKIP_NOTICE = "skipped for want of the reference models"


def cases_in(report: Path) -> Iterator[tuple[str, str]]:
    """The name and outcome of each case in a JUnit file."""
    for case in ElementTree.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        name = f"{case.get('classname', '')}.{case.get('name')}".lstrip(".")
        if tags & {"failure", "error"}:
            yield name, "failed"
        else:
            yield name, "skipped" if "skipped" in tags else "passed"


def outcomes_in(events: Path, has_shared: bool) -> Iterator[tuple[str, str]]:
    for line in events.read_text().splitlines():
        event = json.loads(line)
        if "testResult" not in event:
            continue
        label, result = event["id"]["testResult"]["label"], event["testResult"]
        files = {
            output["name"]: Path(urllib.parse.unquote(output["uri"].removeprefix("file://")))
            for output in result.get("testActionOutput", [])
        }
        cases = list(cases_in(files["test.xml"])) if "test.xml" in files else []
        if "test.log" in files and SKIP_NOTICE in files["test.log"].read_text(errors="replace"):
            yield f"{label} left out the reference models", "failed" if has_shared else "skipped"
        yield from ((f"{label} {name}", outcome) for name, outcome in cases)
        if result["status"] != "PASSED" and all(outcome != "failed" for _, outcome in cases):
            yield label, "failed"


def main() -> int:
    outcomes = list(outcomes_in(Path(sys.argv[1]), has_shared=bool(sys.argv[2])))
    for step, status in (argument.split("=") for argument in sys.argv[3:]):
        outcomes.append((f"./dev {step}", "passed" if status == "0" else "failed"))
    for name, outcome in outcomes:
        if outcome != "passed":
            print(f"{outcome}: {name}")
    counts = [outcome for _, outcome in outcomes]
    print(f"{counts.count('passed')} passed, {counts.count('failed')} failed")
    return 1 if "failed" in counts else 0


if __name__ == "__main__":
    sys.exit(main())
