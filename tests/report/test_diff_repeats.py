# SPDX-License-Identifier: GPL-2.0-or-later
"""`diff` with several runs a side: what it calls established, and `--runs`."""
import itertools
import json
import os
import pathlib
import random
import re
import shutil
import signal
import subprocess

import pytest

import perfdata
from harness import PROGRAM, build, rows, run
from layouts import compiled, layouts_fixture  # noqa: F401
from touches import pick

MILLISECOND = 10**6
NANOSECONDS = itertools.count()  # No two runs start at once.
ESTABLISHED = {"less", "more", "new", "gone"}


def record(program, path, counts, event=None, period=MILLISECOND, start=None, elapsed=None):
    recording = program.recording(event or perfdata.timer(enable_on_exec=bool(elapsed)))
    recording.time = start or recording.time + next(NANOSECONDS)
    if elapsed:
        recording.comm("test", exec=True)
        recording.map_binary(program.binary)
    began = recording.time
    for function, count in counts.items():
        recording.sample(program.after(function), count=count, period=period)
    if elapsed:
        recording.exit(tid=perfdata.PID + 1)
        recording.exit(time=began + elapsed * MILLISECOND)
    return recording.write(path)


def sides(program, before, after, **options):
    return [f"--{side}={record(program, f'{side}{number}', counts, **options)}"
            for side, runs in (("before", before), ("after", after))
            for number, counts in enumerate(runs)]


def masks(*counts):
    return [{"read_table_mask": count} for count in counts]


def compare(*arguments):
    return json.loads(run("diff", *arguments, "--format", "json").stdout)


def test_one_recording_a_side_establishes_no_change_in_time(layouts):
    for before, after in (masks(900), masks(100)), (masks(900, 905, 895), masks(100)):
        arguments = sides(layouts, before, after)
        result = compare(*arguments)
        assert result["status"] == "unproven"
        assert pick(result["rows"], "status", "change_low") == [("unproven", None)]
        assert "--runs" in result["notes"][0]
    assert "--runs" in run("diff", *arguments, "--format", "csv").stderr


def test_the_spread_between_runs_decides(layouts):
    before = masks(850, 1000, 1150, 950)
    assert compare(*sides(layouts, before, masks(900, 1100, 1200, 1050)))["status"] == "noise"
    assert compare(*sides(layouts, before, masks(2000, 2300, 1900)))["status"] == "more"
    arguments = sides(layouts, before, masks(400, 450, 420, 380))
    result = compare(*arguments)
    assert (result["status"], result["before"]["runs"]) == ("less", 4)
    row, = result["rows"]
    assert (row["cost_before"], row["samples_before"]) == (987.5 * MILLISECOND, 3950)
    assert row["change_low"] < row["change"] == -575 * MILLISECOND < row["change_high"] < 0
    assert result["total"].items() <= row.items()
    assert re.search(r"-575.0 ms +-58% +-6\d% to -4\d% +\(total\)", run("diff", *arguments).stdout)


def test_each_member_has_its_own_verdict(layouts):
    before = [{"read_table_mask": 300 + step, "read_table_seed": 200 - step,
               "write_table_far": 60 + step} for step in (0, 9, -7, 4, -5)]
    after = [{"read_table_mask": 100 + step, "read_table_seed": 205 + step,
              "write_table_lookups": 250 - step} for step in (0, 9, -7, 4, -5)]
    result = compare(*sides(layouts, before, after))
    assert pick(result["rows"], "member", "status") == [
        ("lookups", "new"), ("mask", "less"), ("far", "gone"), ("seed", "noise")]
    assert result["status"] == "noise"


def test_a_few_samples_that_agree_by_luck_are_noise(layouts):
    before, after = ([{"read_table_mask": 500 - seeds, "read_table_seed": seeds}] * 3
                     for seeds in (2, 5))
    assert {row["status"] for row in rows("diff", *sides(layouts, before, after))} == {"noise"}


def test_a_gain_of_three_percent_is_found_on_a_quiet_machine(layouts):
    chance = random.Random(3)
    before, after = (masks(*(round(chance.gauss(mean, 10)) for _ in range(10)))
                     for mean in (1000, 970))
    assert compare(*sides(layouts, before, after))["status"] == "less"


MEMBERS = 40


def test_at_most_one_in_twenty_comparisons_of_one_build_claims_a_change():
    """Judged each at 5%, some one of these 42 rows would be claimed most of the time."""
    source = pathlib.Path("wide.c").absolute()
    source.write_text("struct wide { %s };\nint main(void) {}\n%s" % (
        "".join(f"long m{i};" for i in range(MEMBERS)),
        "".join(f"long get{i}(struct wide *p) {{ return p->m{i}; }}\n" for i in range(MEMBERS))))
    program, chance = compiled(source), random.Random(16)
    functions = [f"get{i}" for i in range(MEMBERS)]
    for number in range(120):
        speed = chance.lognormvariate(0, .1) * (1.5 if chance.random() < .1 else 1)
        heat = [chance.lognormvariate(0, .2) / (i + 1) for i in range(MEMBERS)]
        drawn = chance.choices(functions, heat, k=round(600 * speed))
        record(program, f"{number}", {name: drawn.count(name) for name in functions},
               elapsed=round(600 * speed * chance.lognormvariate(0, .1)))
    claims, trials = 0, 100
    for _ in range(trials):
        counts = chance.choice([(2, 2), (3, 3), (5, 5), (10, 10), (3, 8)])
        files = chance.sample(range(120), sum(counts))
        result = compare(*(f"--{'before' if index < counts[0] else 'after'}={file}"
                           for index, file in enumerate(files)))
        assert len(result["rows"]) > .9 * MEMBERS
        claims += any(part["status"] in ESTABLISHED
                      for part in (result, result["elapsed"], *result["rows"]))
    assert claims <= trials / 20


def test_elapsed_time_is_judged_apart_from_the_cost(layouts):
    arguments = [f"--{side}={record(layouts, f'{side}{time}', *masks(100), elapsed=time)}"
                 for side, times in (("before", (500, 510, 490)), ("after", (200, 205, 195)))
                 for time in times]
    result = compare(*arguments)
    assert (result["status"], result["elapsed"]["status"]) == ("noise", "less")
    assert result["elapsed"]["change"] == -300 * MILLISECOND
    assert re.search(r"-60% +-6\d% to -5\d% +\(elapsed time\)", run("diff", *arguments).stdout)
    assert compare("before500", "after200")["elapsed"]["status"] == "unproven"
    # How long a running process was watched says nothing of its speed.
    assert compare(*arguments, "--after", record(layouts, "attached", *masks(9)))["elapsed"] is None


def test_runs_that_were_not_made_in_turn_need_a_larger_change(layouts):
    def compare_in_order(order):
        arguments = []
        for second, letter in enumerate(order, 1):
            side, mean = ("before", 500) if letter == "b" else ("after", 460)
            count = mean + (-20, 20)[order[:second].count(letter) % 2]
            path = record(layouts, f"{second}", *masks(count), start=second * 10**9)
            arguments.append(f"--{side}={path}")
        result = compare(*arguments)
        return result["status"], "in turn" in "".join(result["notes"])

    assert compare_in_order("ba" * 8) == compare_in_order("baab" * 4) == ("less", False)
    assert compare_in_order("b" * 8 + "a" * 8) == ("noise", True)
    assert compare_in_order("a" * 7 + "ba" + "b" * 7) == ("noise", True)


def test_pairs_cancel_what_the_machine_does_to_both(layouts):
    def status(order, speeds, gain):
        arguments = []
        for second, (letter, speed) in enumerate(zip(order, speeds), 1):
            side, mean = ("before", 500) if letter == "b" else ("after", 500 * (1 - gain))
            path = record(layouts, f"{second}", *masks(round(mean * speed)), start=second * 10**10,
                          elapsed=round(mean * speed))
            arguments.append(f"--{side}={path}")
        result = compare(*random.Random(1).sample(arguments, len(arguments)))
        assert result["status"] == result["elapsed"]["status"] == result["rows"][0]["status"]
        return result["status"]

    wandering = [speed + jitter for speed in (1, 1.6, 1.1, 2, 1.3, .9, 1.8, 1.2)
                 for jitter in (0, .01)]
    assert status("baab" * 4, wandering, .05) == "less"
    assert status("baab" * 4, wandering, 0) == "noise"
    # A steady trend shifts every pair alike if one side always goes first.
    warming = [1 + second / 20 for second in range(16)]
    assert status("ba" * 8, warming, 0) == status("baab" * 4, warming, 0) == "noise"


@pytest.mark.parametrize("event, period, status", [
    (perfdata.page_faults(), 1, "more"), (perfdata.page_faults(), 50, "unproven"),
    (perfdata.Event("cache-misses", config=3), 1, "unproven")])
def test_only_full_counts_of_what_the_program_does_need_no_repeats(layouts, event, period, status):
    arguments = sides(layouts, masks(100), masks(900), event=event, period=period)
    assert compare(*arguments)["status"] == status


def test_every_run_must_be_alike_and_count_once(layouts):
    arguments = sides(layouts, masks(5, 6), masks(5, 6))
    record(layouts, "cycles", *masks(5), event=perfdata.Event())
    record(layouts, "empty", {})
    os.symlink("after0", "alias")
    shutil.copy("after0", "copy")
    for extra, status, message in (("--after=cycles", 1, "cycles has cycles:pp, but"),
                                   ("--before=empty", 1, "empty has no samples"),
                                   ("--after=alias", 2, "alias is given twice"),
                                   ("--after=copy", 1, "copy is a copy of"),
                                   ("after0", 2, "its own --before or --after"),
                                   ("--keep=runs", 2, "go with --runs"),
                                   ("--runs=2", 2, "makes its own recordings")):
        assert message in run("diff", *arguments, extra, status=status).stderr
    assert "both sides" in run("diff", "--before=before0", status=2).stderr
    assert "record twice" in run("diff", status=1).stderr
    pathlib.Path("before-3.data").touch()
    assert "a new folder" in run("diff", "--runs=2", "--keep=.", "true", "true", status=1).stderr
    assert "from 1 to" in run("diff", "--runs=0", "true", "true", status=2).stderr
    assert "in quotes" in run("diff", "--runs=2", "./old", "5", "./new", status=2).stderr


ARRAYS = """
struct particles { %s };
float get_x(struct particles *p, long i) { return p->x[i]; }
float get_y(struct particles *p, long i) { return p->y[i]; }
int main(void) {}
"""


def test_owners_are_matched_across_builds():
    arguments = []
    for side, members, heat in ("before", "float *x, *y;", 600), ("after", "float *y, *x;", 200):
        source = pathlib.Path(f"{side}.c").absolute()
        source.write_text(ARRAYS % members)
        program = compiled(source)
        for step in -5, 0, 5, 2:
            recording = program.recording(perfdata.timer())
            recording.time += next(NANOSECONDS)
            for address, count in ((program.after("get_x", index=1), heat + step),
                                   (program.after("get_y", index=1), 300 - step), (0x10, 20)):
                recording.sample(address, count=count, period=MILLISECOND)
            arguments.append(f"--{side}={recording.write(f'{side}{step}')}")
    assert pick(rows("diff", *arguments, "-s", "owner"), "owner", "status") == [
        ("particles.x[]", "less"), ("particles.y[]", "noise"), ("", "noise")]
    assert pick(rows("diff", *arguments, "--owner=particles.y"), "type", "cost_after") == [
        ("float", str(int(299.5 * MILLISECOND)))]
    text = run("diff", *arguments, "-s", "owner").stdout
    assert re.search(r"-67% +-\d+% to -\d+% +particles.x\[\]\n", text) and "(no owner)" in text
    assert "no sample passes" in run("diff", *arguments, "--owner=particles.z").stdout


PAGES = """
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
struct page { long used; char rest[4088]; } pages[3000];
int main(int argc, char **argv)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (int i = atoi(argv[1]); i--;)
        ((volatile struct page *)pages)[i].used = 1;
    puts(argv[1]);
}
"""
FAULTS = "--record=-e page-faults --all-user -N"


@pytest.fixture(name="temporary")
def temporary_fixture(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


def test_runs_records_two_commands_in_turn(temporary):
    pathlib.Path("pages.c").write_text(PAGES)
    build(pathlib.Path("pages.c").absolute())
    commands = "./pages 3000 && echo old >>order", "./pages 500 && echo new >>order"
    result = compare("--runs=3", FAULTS, *commands)
    order = pathlib.Path("order").read_text().split()
    assert sorted(zip(order[::2], order[1::2])) == [("new", "old"), ("old", "new"), ("old", "new")]
    assert (result["status"], result["after"]["command"]) == ("less", commands[1])
    assert pick(result["rows"], "member", "status")[0] == ("used", "less")
    assert result["elapsed"]["cost_before"] > 0 and not result["notes"]
    assert not list(temporary.iterdir())

    kept = compare("--runs=2", "--keep=kept", FAULTS, *commands)
    assert kept["rows"] == compare(*(f"--{side}=kept/{side}-{number}.data" for number in (1, 2)
                                     for side in ("before", "after")))["rows"]


def test_a_run_that_fails_ends_the_comparison(temporary):
    result = run("diff", "--runs=3", FAULTS, "echo >>count", "exit 7", status=1)
    assert "'exit 7' ended with status 7" in result.stderr and not result.stdout
    count = pathlib.Path("count")
    assert not count.exists() or count.read_text() == "\n"
    assert "could not record" in run("diff", "--runs=3", "--record=-F x", ":", ":", status=1).stderr
    assert not list(temporary.iterdir())


def test_an_interruption_leaves_nothing_behind(temporary):
    with subprocess.Popen([PROGRAM, "diff", "--runs=3", FAULTS, "echo up >&2; exec sleep 200", ":"],
                          stderr=subprocess.PIPE, text=True) as process:
        assert "up\n" in process.stderr
        process.send_signal(signal.SIGTERM)
        assert "stopped by SIGTERM" in process.stderr.read()
    assert process.returncode == 1 and not list(temporary.iterdir())
