# SPDX-License-Identifier: GPL-2.0-or-later
"""`diff`: two recordings, matched by name."""
import json
import os
import pathlib
import re

import perfdata
from harness import output_of, rows, run
from layouts import advise, applied, compiled, layouts_fixture  # noqa: F401
from touches import pick

MILLISECOND = 10**6


def record(program, path, period=MILLISECOND, event=None, **counts):
    recording = program.recording(event or perfdata.timer())
    for function, count in counts.items():
        recording.sample(program.after(function), count=count, period=period)
    return recording.write(path)


def test_members_are_matched_across_builds(layouts):
    record(layouts, "before", read_table_mask=400, read_table_seed=100, write_table_far=50)
    moved = compiled(applied("table", "struct table { long seed, far, lookups, mask; };\n"))
    record(moved, "after", read_table_mask=100, read_table_seed=110, write_table_lookups=40)
    assert pick(rows("diff", "before", "after"), "type", "member", "cost_before", "cost_after",
                "status") == [
        ("struct table", member, str(before * MILLISECOND), str(after * MILLISECOND), status)
        for member, before, after, status in (("mask", 400, 100, "unproven"),
                                              ("far", 50, 0, "unproven"),
                                              ("lookups", 0, 40, "unproven"),
                                              ("seed", 100, 110, "noise"))]
    text = run("diff", "before", "after").stdout
    assert re.search(r"550.0 ms +100.0% +250.0 ms +100.0% +-300.0 ms +-55%\? +struct table\n"
                     r" +400.0 ms +72.7% +100.0 ms +40.0% +-300.0 ms +-75%\? +mask\n", text)
    assert re.search(r"\+10.0 ms +noise +seed", text)


def test_the_last_two_recordings_are_the_default(layouts):
    record(layouts, "perf.data.old", read_table_mask=400)
    record(layouts, "perf.data", read_table_mask=100)
    assert pick(rows("diff"), "member", "cost_after") == [("mask", str(100 * MILLISECOND))]


def test_cost_does_not_depend_on_the_rate(layouts):
    record(layouts, "before", read_table_mask=100)
    record(layouts, "after", MILLISECOND // 4, read_table_mask=400)
    result = json.loads(run("diff", "before", "after", "-s", "sym", "--format", "json").stdout)
    assert (result["unit"], result["before"]["cost"]) == ("ns", 100 * MILLISECOND)
    assert pick(result["rows"], "sym", "samples_after", "change", "noise") == [
        ("read_table_mask", 400, 0, round(3 * 125 ** .5 * MILLISECOND))]


def test_unlike_recordings_are_refused(layouts):
    record(layouts, "before", read_table_mask=1)
    record(layouts, "after", event=perfdata.Event(), read_table_mask=1)
    record(layouts, "empty")
    assert "cpu-clock, but after has cycles" in run("diff", "before", "after", status=1).stderr
    assert "empty has no samples" in run("diff", "before", "empty", status=1).stderr
    assert "BEFORE AFTER" in run("diff", "before", status=2).stderr


SCATTER = """
#include <stdlib.h>
%s
__attribute__((noipa)) long total(struct order *orders, long count)
{
    long sum = 0;
    for (long i = 0; i < count; i++)
        sum += orders[i].state + orders[i].price * orders[i].quantity;
    return sum;
}
int main(void) { return total(aligned_alloc(64, 2000 * sizeof(struct order)), 2000) != 0; }
"""


def simulate(definition, output):
    source = pathlib.Path("scatter.c").absolute()
    source.write_text(SCATTER % definition)
    output_of("valgrind", "-q", "--tool=callgrind", "--cache-sim=yes", "--dump-instr=yes",
              "--D1=32768,8,64", "--LL=8388608,16,64", f"--callgrind-out-file={output}",
              compiled(source).binary)


def test_advice_cuts_misses_in_a_binary_rebuilt_in_place():
    simulate("struct order { int state; char customer[124]; long price; char address[120];"
             "long quantity; char notes[120]; };", "run")
    code = advise("order", "-i", "run")["code"]
    os.rename("run", "before")
    simulate(code, "after")
    table = rows("diff", "before", "after", "--metric", "D1mr", "-S", "total", "--data-type=order")
    assert sorted(row["member"] for row in table) == ["price", "quantity", "state"]
    assert sorted(row["status"] for row in table) == ["gone", "gone", "same"]
    before, after = (sum(int(row[f"cost_{side}"]) for row in table) for side in ("before", "after"))
    assert after <= .4 * before
