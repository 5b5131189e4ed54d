"""Every command and snippet in the manual works, and every link leads somewhere."""

import os
import tempfile
import unittest
from pathlib import Path

from tools.docs.markdown import ROOT, Page, manual
from tools.docs.runner import Mismatch, Reader


def follow(page: Page) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Reader(Path(folder), Path(os.environ["SLUICE"])).follow(page)


class ManualTest(unittest.TestCase):
    def test_pages_work_as_written(self) -> None:
        for page in manual():
            with self.subTest(str(page.path.relative_to(ROOT))):
                follow(page)

    def test_links_lead_somewhere(self) -> None:
        for page in manual():
            for link in (link for link in page.links() if "://" not in link):
                with self.subTest(page=page.path.name, link=link):
                    name, _, anchor = link.partition("#")
                    target = page.path.parent / name if name else page.path
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, Page(target).anchors())

    def test_readme_lists_every_page(self) -> None:
        pages = {f"docs/{path.name}" for path in ROOT.glob("docs/*.md")}
        self.assertEqual(pages - set(Page(ROOT / "README.md").links()), set())


class ReaderTest(unittest.TestCase):
    def follow_text(self, text: str) -> None:
        with tempfile.NamedTemporaryFile("w", suffix=".md") as file:
            print(text, file=file, flush=True)
            follow(Page(Path(file.name)))

    def test_state_carries_over(self) -> None:
        self.follow_text(
            "```sh\nmkdir a; cd a; X=hello\n```\n```c file=b.c\none\ntwo\n```\n"
            "```console\n$ echo $X; cat ../a/b.c\nhello\n...\ntwo\n```"
        )

    def test_wrong_pages_fail(self) -> None:
        for text in (
            "```sh\nfalse\ntrue\n```",
            "```sh\nsluice --no-such-flag\n```",
            "```console\n$ echo a; echo b\nb\na\n```",
            "```console\n$ echo error: x\nerror: x\n```",
            "```sir\nfunc @f() {\n  nonsense\n}\n```",
            "```\nsluice targets\n```",
            "```sh no-run\ntrue\n```",
        ):
            with self.subTest(text), self.assertRaises(Mismatch):
                self.follow_text(text)


if __name__ == "__main__":
    unittest.main()
