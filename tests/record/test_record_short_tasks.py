# SPDX-License-Identifier: GPL-2.0-or-later
"""Threads and processes that end before their own timer's first sample."""
import os
import re
import shutil
import subprocess
import tempfile

import pytest
from harness import PROGRAM, build, output_of, rows, run
from test_record import ORDINARY_USER, PARANOID, needs_root

pytestmark = needs_root
# The period is nearly three times a short task's life.
RATE = ("-F", "370")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("short_tasks.c", "-pthread", output=tmp_path_factory.mktemp("bin") / "short_tasks")


@pytest.mark.parametrize("kind, events", [("thread", "cpu-clock:u"),
                                          ("process", "major-faults,task-clock")])
def test_short_tasks_get_their_share_and_strangers_none(program, kind, events):
    with subprocess.Popen([shutil.copy(program, "./stranger"), kind]):
        result = run("record", "-e", events, *RATE, program, kind)
    assert "the timer ran on whole CPUs" in result.stderr
    samples = {row["sym"]: int(row["samples"]) for row in rows("report", "-s", "sym")}
    assert 0.5 < samples["brief"] / samples["lasting"] < 2
    names = output_of("perf", "script", "-F", "comm", "--show-task-events", "-i", "perf.data")
    assert {line.split()[0] for line in names.splitlines()} == {"short_tasks"}


@pytest.mark.skipif(PARANOID not in (1, 2), reason="needs a user who can sample only tasks")
def test_an_ordinary_user_is_told_how_much_is_missing(program):
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        result = subprocess.run(
            [shutil.copy(PROGRAM, home), "record", "-N", "-e", "cpu-clock:u", *RATE,
             shutil.copy(program, home), "thread"],
            cwd=home, user=ORDINARY_USER, capture_output=True, text=True, check=True)
        report = run("report", "--stdio", "-i", f"{home}/perf.data").stdout
    told = re.search(r"up to (\d+)% of the CPU time", result.stderr)
    assert 25 < int(told[1]) < 75
    assert told[0] in report
