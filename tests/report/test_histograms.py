# SPDX-License-Identifier: GPL-2.0-or-later
"""What holds for every key: orders in both directions, totals, memory objects and merging."""
import json
import re

import pytest

import perfdata
from harness import rows, run
from touches import pick, touches_fixture  # noqa: F401

DI = perfdata.X86_REGS["di"]


@pytest.fixture
def spread(touches):
    """A timer's samples on objects and a global, with registers but no data addresses."""
    recording = touches.recording(perfdata.timer(perfdata.BASIC | perfdata.REGS_INTR, regs=(DI,)))
    for function, pointer, count in [("load_id", 0x7000, 5), ("load_id", 0x7fc8, 4),
                                     ("queued_before", 0x7fc8, 3), ("matches", 0x9000, 1)]:
        recording.sample(touches.after(function), regs={DI: pointer}, count=count, cpu=count)
    total = perfdata.PIE_BASE + perfdata.symbols(touches.binary)["total"]
    recording.sample(touches.after("load_scalar"), regs={DI: total}, count=2)
    return recording.write()


def test_memory_objects_come_from_the_registers(spread):
    table = rows("report", "--data-type", "Conn", "-s", "dcacheline,page")
    assert pick(table, "dcacheline", "page", "samples") == [
        ("0x7000", "0x7000", "5"), ("0x7fc0", "0x7000", "4"), ("0x8000", "0x8000", "3"),
        ("", "", "1")]  # `matches` uses a register that was not sampled
    # The global that is pointed to, and not the pointer `counter`.
    assert pick(rows("report", "-s", "variable"), "variable", "samples") == [
        ("conn", "13"), ("total", "2")]
    assert "2 instances seen; 1 starts on a cache" in run("annotate", "--data-type=Conn").stdout


@pytest.mark.parametrize("column", ["member", "offset", "cpu", "samples", "percent", "name"])
def test_any_column_orders_in_either_direction(spread, column):
    keys = ["sym", "member", "offset", "cpu"]
    command = ["report", "-s", ",".join(keys), "--order", column, "--format", "json"]
    table = json.loads(run(*command).stdout)["rows"]
    values = [[row[key] for key in keys] if column == "name" else row[column] for row in table]
    assert len(values) == 5 and values == sorted(values, reverse=column in ("samples", "percent"))
    assert json.loads(run(*command, "--reverse").stdout)["rows"] == table[::-1]


@pytest.mark.parametrize("options", [[], ["--reverse"], ["--order", "name", "--reverse"]])
def test_the_hottest_function_is_named_first_in_any_order(spread, options):
    text = run("report", "-stype,member", *options).stdout
    assert re.search(r"Conn\.id +load +60\.0% load_id +6\.7% matches", text)


def test_every_key_keeps_the_total_of_merged_inputs(spread):
    keys = run("report", "--help").stdout.split("Sort keys:")[1].split("\n\n")[0].split()
    assert {"type", "dcacheline", "comm"} <= set(keys)
    for key in keys:
        table = rows("report", "-i", spread, "-i", spread, "-s", key)
        assert sum(int(row["samples"]) for row in table) == 30, key
        assert sum(float(row["percent"]) for row in table) == pytest.approx(100), key
