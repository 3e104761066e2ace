# SPDX-License-Identifier: GPL-2.0-or-later
"""datatype-prof top, on a process whose page faults say which member is hot."""
import os
import pathlib
import random
import re
import shutil
import signal
import subprocess
import time

import pytest

from harness import PROGRAM, build, rows, run
from tmux import tmux_fixture  # noqa: F401

PARANOID = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
pytestmark = pytest.mark.skipif(PARANOID > 2 and os.geteuid(), reason="perf events are forbidden")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("phases.c", output=tmp_path_factory.mktemp("bin") / "phases")


@pytest.fixture
def top(program):
    """The arguments that follow a running program, whose file has been deleted."""
    with subprocess.Popen([shutil.copy(program, "./running")]) as process:
        os.unlink("running")
        yield ["top", "-e", "page-faults:u", "-d", "0.1", "-p", str(process.pid)]
        process.kill()


def start(*arguments):
    return subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                            text=True)


def table_with(process, pattern, without=r"\0"):
    table = ""
    for line in process.stdout:
        if re.match(r"\d{4}-\d\d-\d\d ", line):
            if re.search(pattern, table) and not re.search(without, table):
                return table
            table = ""
        table += line
    raise AssertionError(f"no {pattern} in\n{table}{process.stderr.read()}")


def test_old_samples_decay_and_it_ends_with_its_target_leaving_no_file(top):
    with start(*top, "-n") as process:
        table_with(process, r"% +early\.count +long: written +touch_early phases.c:\d+")
        pathlib.Path("late").touch()
        table_with(process, r"late\.count.*\n.*early\.count")
        table = table_with(process, r"100\.0% +late\.count", without="early")
        assert re.search(r"(\d+) samples of", table)[1] == re.search(r"(\d+) +100\.0%", table)[1]
        pathlib.Path("end").touch()
        assert process.communicate()[1] == "datatype-prof: the process has ended\n"
        assert process.returncode == 0
    assert sorted(os.listdir()) == ["end", "late"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, "closed pipe"])
def test_it_ends_cleanly(top, ending):
    with start(*top, "-z", "-s", "sym,type", "--data-type=early") as process:
        table_with(process, r"touch_early +struct early")
        if ending == "closed pipe":
            process.stdout.close()
        else:
            process.send_signal(ending)
        assert (process.stderr.read(), process.wait()) == ("", 0)


@pytest.fixture
def overwritten(program):
    """The arguments that follow a shell. After "end", it empties the program that it has run."""
    shutil.copy(program, "first")
    script = f"read line <go; ./first; : >first; rm end; touch late; exec {program}"
    os.mkfifo("go")
    with subprocess.Popen(["sh", "-c", script]) as shell:
        yield ["top", "-e", "page-faults:u", "-d", "0.1", "-p", str(shell.pid)]
        shell.kill()


def test_it_outlives_a_binary_that_is_overwritten_in_place(overwritten):
    with start(*overwritten) as process:
        process.stdout.readline()
        pathlib.Path("go").write_text("\n")
        table_with(process, r"early\.count")
        pathlib.Path("end").touch()
        table_with(process, r"late\.count", without="early")
        process.terminate()


def test_so_does_the_browser(overwritten, tmux):
    tmux.start(*overwritten).sees("live")
    pathlib.Path("go").write_text("\n")
    tmux.sees(r"early\.count")
    tmux.press("p").sees("paused")
    pathlib.Path("end").touch()
    while not os.path.exists("late"):
        time.sleep(0.01)
    tmux.press("Enter").sees("a binary was overwritten", without="early")
    tmux.press("p").sees(r"late\.count")
    tmux.press("q").ends()


def test_the_cursor_stays_on_its_row_and_each_screen_follows(top, tmux):
    tmux.start(*top, size=(100, 30)).is_on(r"early\.count", r"\[live, percent\]")
    pathlib.Path("late").touch()
    tmux.sees(r"^ .*late\.count.*\n>.*early\.count")
    os.unlink("late")
    tmux.press("/", "early", "Enter", "t").is_on("count", "^ owners > struct early ")
    tmux.press("Enter").is_on(r"touch_early .*early->count = 1;")
    tmux.press("Enter").is_on(r"100\.0% .*early\.count", "> count > touch_early ")
    tmux.press("c").sees("needs a recording")
    tmux.press("z").sees("zeroing")
    pathlib.Path("late").touch()
    tmux.is_on(r"mov.*early\.count", without=r"100\.0%")
    tmux.press("h").sees("> count ", without="touch_early")
    os.unlink("late")
    tmux.is_on("touch_early")
    tmux.press("q").ends()


def test_a_new_session_returns_to_the_same_screen(top, tmux):
    tmux.start(*top, size=(100, 30)).is_on(r"early\.count")
    tmux.press("t", "Up").is_on("unused")
    tmux.press("p").sees("paused")
    tmux.press("Z").is_on("unused", r"^ owners > struct early +\[live")
    tmux.press("Down", "Enter").is_on("touch_early")
    pathlib.Path("end").touch()
    tmux.ends()


def test_a_pause_holds_the_screen_and_what_is_saved(program, top, tmux):
    tmux.start(*top, "-o", "saved.data").is_on(r"early\.count")
    paused = tmux.press("p").sees("paused")
    pathlib.Path("late").touch()
    with start(*top) as witness:
        table_with(witness, r"late\.count")
        witness.terminate()
    assert tmux.screen() == paused
    tmux.press("W").sees("report -i saved.data")
    tmux.press("p").sees(r"late\.count")
    os.kill(int(pathlib.Path("pid").read_text()), signal.SIGTERM)
    tmux.ends()
    shutil.copy(program, "running")
    found = rows("report", "-i", "saved.data", "-s", "comm,type,member")
    assert [found[0][key] for key in ("comm", "type", "member")] == [
        "running", "struct early", "count"]
    assert "struct late" not in [row["type"] for row in found]


def test_random_keys_between_refreshes(top, tmux):
    keys = ["Enter"] * 6 + ["Down", "Down", "Up", "Tab", "h", "h", *"tTbmfeEoO<>iw?pzZcG"]
    dice = random.Random(0)
    tmux.start(*top).is_on(r"early\.count")
    for number in range(25):
        if number == 10:
            pathlib.Path("late").touch()
        tmux.press(*dice.choices(keys, k=8))
        time.sleep(0.05)
    tmux.press("/", "the end").sees("^/the end")
    tmux.press("Enter", "q").ends()


@pytest.mark.parametrize("arguments, status, message", [
    (["-d", "0"], 2, "-d takes from 0.1"), (["ls"], 2, "give its pid after -p"),
    (["-s", "alloc"], 2, "needs a recording"), (["-a", "-p", "1"], 2, "only one of"),
    (["-p", "2147483647"], 1, "there is no process"),
])
def test_bad_usage(arguments, status, message):
    assert message in run("top", *arguments, status=status).stderr
