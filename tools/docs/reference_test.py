"""The tables of the IR reference say what the code says."""

import re
import unittest

from tools.docs.markdown import ROOT, Page, code_spans

IR = Page(ROOT / "docs/ir.md")
UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40}

# Each limit of core/ir/limits.h, and the words that its row has.
LIMITS = {
    "FileBytes": "a file",
    "BufferBytes": "a buffer",
    "PoolBytes": "a pool",
    "Align": "alignment",
    "Rank": "dimensions",
    "Ops": "ops",
    "Parameters": "parameters",
    "Nesting": "nested blocks",
    "ExprNodes": "nodes in an expression",
    "Stages": "stages",
    "Queues": "queues",
    "Threads": "tasks",
    "BlockThreads": "threads of a block",
    "Cycles": "cycles",
}


def find(pattern: str, *paths: str) -> list[str]:
    """What `pattern` matches in these sources. Finding nothing is an error, not an empty list."""
    found = re.findall(pattern, "".join((ROOT / path).read_text() for path in paths), re.S)
    if not found:
        raise LookupError(f"{paths} no longer match {pattern}")
    return found


def names_in(function: str) -> set[str]:
    """The strings that a function of ir.cc can return."""
    return set(re.findall(r'"(.*?)"', find(rf"\b{function}\(.*?\n}}", "core/ir/ir.cc")[0]))


def first_words(*headings: str) -> set[str]:
    """The keyword of each example in a table's first column."""
    examples = (span for row in IR.table(*headings) for span in code_spans(row[0]))
    return {re.split(r"[ (]", re.sub(r"^%\w+ = ", "", example))[0] for example in examples}


class IrReferenceTest(unittest.TestCase):
    def test_ops(self) -> None:
        self.assertEqual(first_words("Op") - {"}", "tensor.add"}, names_in("OpName"))

    def test_modes(self) -> None:
        self.assertEqual(first_words("Mode"), names_in("ModeName"))

    def test_element_types(self) -> None:
        (listed,) = re.findall(r"an element type \((.*?)\)", IR.prose, re.S)
        self.assertEqual(set(code_spans(listed)), names_in("ElementName"))

    def test_attributes(self) -> None:
        headers = ("core/ir/attributes.h", "core/ir/tiling.h", "passes/pipeline/marks.h")
        names = find(r'string_view k\w+ = "(\w+)"', *headers)
        documented = first_words("Attribute") - {"window0"}
        self.assertEqual(documented, set(names))

    def test_limits(self) -> None:
        rows = IR.table("What", "At most")
        for line in find(r"int64_t kMax(\w+ = .*?);", "core/ir/limits.h"):
            name, _, value = line.replace("'", "").partition(" = ")
            base, _, shift = value.replace("int64_t{1}", "1").partition(" << ")
            with self.subTest(name):
                (stated,) = (text for what, text in rows if re.search(rf"\b{LIMITS[name]}\b", what))
                number, _, unit = stated.replace(",", "").partition(" ")
                self.assertEqual(int(number) * UNITS.get(unit, 1), int(base) << int(shift or 0))


class TensorOpsTest(unittest.TestCase):
    rows = Page(ROOT / "docs/plugins.md").table("Tensor op", "Struct")

    def test_names(self) -> None:
        names = find(r'\{"(\w+)", \w+\{', "core/tensor/codec.cc")
        documented = [name for row in self.rows for name in code_spans(row[0])]
        self.assertEqual(documented, [f"tensor.{name}" for name in names])

    def test_inputs_and_attributes(self) -> None:
        for _, struct, inputs, attributes in self.rows:
            (body,) = find(rf"\nstruct {struct.strip('`')} \{{(.*?)\n\}};", "core/tensor/tensor.h")
            body = re.sub(r"//.*|static .*|const;|(?s:struct .*?\};)", "", body)
            fields = re.findall(r"(\w+)(?: = [\w:]+)?;", body)
            with self.subTest(struct):
                stated = code_spans(inputs) + code_spans(attributes)
                self.assertEqual(
                    stated, [name for name in fields if name not in ("kind", "output")]
                )


if __name__ == "__main__":
    unittest.main()
