# SPDX-License-Identifier: GPL-2.0-or-later
"""`coverage`."""
import json
import pathlib

import pytest

from harness import build, run

SOURCE = """
struct point { long x, y; };
long area(struct point *point) { return point->x * point->y; }
long first(long *numbers) { return *numbers; }
long peek(long address) { return *(long *)(address * address); }
"""


def library(*flags):
    pathlib.Path("small.c").write_text(SOURCE)
    return build(pathlib.Path("small.c").absolute(), "-shared", "-nostdlib", "-fpic", *flags)


def measure(binary, *options):
    return json.loads(run("coverage", binary, "--format", "json", *options).stdout)


def test_each_instruction_is_counted_once():
    answer = measure(library())
    assert [answer[name] for name in ("memory_instructions", "stack_operations", "typed",
                                      "typed_in_records", "percent")] == [7, 3, 3, 2, 75.0]
    for group, total in (("via", 3), ("reason", 1), ("function", 1)):
        assert sum(row["instructions"] for row in answer["rows"] if row["group"] == group) == total
    assert answer["rows"][-1]["name"] == "peek"
    assert answer == measure("small", "-j", "1") | {"binary": answer["binary"]}
    assert "75.0% typed (3 of 4" in run("coverage", "small").stdout


def test_a_width_alone_is_not_a_type():
    assert measure(library("-g0"))["typed"] == 0
    assert "debug info" in run("coverage", "small").stdout


@pytest.mark.parametrize("arguments, status, words", [
    ([], 2, "name a program"), (["absent"], 1, "absent"), (["text"], 1, "ELF"),
    (["text", "more"], 2, "more"), (["text", "--worst", "-1"], 2, "--worst")])
def test_mistakes_are_named(arguments, status, words):
    pathlib.Path("text").write_text("no program\n")
    assert words in run("coverage", *arguments, status=status).stderr
