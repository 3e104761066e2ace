# SPDX-License-Identifier: GPL-2.0-or-later
"""A recording runs no program, writes no file and opens no device, and its names stay text."""
import csv
import io
import os
import pathlib
import pty
import re
import subprocess

import pytest

from harness import PROGRAM, run
from perfdata import BASIC, CALLCHAIN, PIE_BASE, Event, sized_string
from touches import touches_fixture  # noqa: F401

CODE, KERNEL_CODE = 0x400000, 0xffffffff81000000
COMMANDS = [["report", "-s", "type,dso,sym,srcline,comm,variable,reason"],
            ["annotate", "--data-type"], ["annotate", "load_id"], ["callers", "load_id"],
            ["diff", "perf.data", "perf.data"]]


@pytest.fixture(name="traps")
def traps_fixture():
    """A FIFO and a terminal that nothing writes to, under several names."""
    ours, theirs = pty.openpty()
    os.mkfifo("trap")
    os.symlink(os.ttyname(theirs), "trap.ko")
    yield [os.path.abspath("trap"), os.path.abspath("trap.ko")]
    os.close(ours)
    os.close(theirs)


def check_system_calls(*arguments):
    """Run a command, which must start nothing, change no file and leave the traps shut."""
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0", "TMPDIR": os.getcwd()}
    result = subprocess.run(["strace", "-fqqyo", "calls", "-e", "%file,%network", PROGRAM,
                             *arguments], env=environment, capture_output=True, text=True,
                            errors="replace", timeout=120)
    assert result.returncode == 0, result.stderr
    calls = re.findall(r"^\d+ +(\w+)\((.*)", pathlib.Path("calls").read_text(), re.M)
    assert calls[0][0] == "execve"
    for name, rest in calls[1:]:
        if "O_TMPFILE" in rest:
            continue  # the file without a name, for unpacked records
        assert re.search("open|stat|access|readlink|getcwd", name), (name, rest)
        if "open" in name:
            assert not re.search(r"O_WRONLY|O_RDWR|O_CREAT|/trap(\.ko)?>|/dev/pts", rest), rest


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: "-".join(command[:2]))
def test_paths_in_perf_data_lead_nowhere(touches, traps, command):
    recording = touches.recording(Event(fields=BASIC | CALLCHAIN))
    recording.release = f"/../../../..{traps[0]}"
    recording.sample(touches.at("load_id"), callchain=[touches.at("load_id"), CODE])
    names = [*traps, f"{traps[0]} (deleted)", "/$(touch ran);`touch ran`.ko.xz", "../../ran"]
    for number, name in enumerate(names * 2):
        identity = bytes([number] * 20) if number >= len(names) else None
        recording.mmap(name, CODE + (number << 12), 0x1000, build_id=identity)
        recording.kernel_mmap(name, KERNEL_CODE + (number << 12), 0x1000)
        recording.sample(CODE + (number << 12))
        recording.sample(KERNEL_CODE + (number << 12))
        if identity:
            cache = pathlib.Path(".debug/.build-id", identity.hex()[:2], identity.hex()[2:])
            cache.mkdir(parents=True)
            for entry in "elf", "debug":
                (cache / entry).symlink_to(traps[number % 2])
    recording.kernel_mmap("[kernel.kallsyms]_text", 2**63, 0x1000, 2**63)
    recording.sample(2**63)
    recording.compress()
    recording.write()
    check_system_calls(*command)


def test_paths_in_a_callgrind_file_lead_nowhere(touches, traps):
    pathlib.Path("perf.data").write_text(
        "positions: instr line\nevents: Dr\n"
        + "".join(f"ob={trap}\nfl={trap}\nfn=load_id\n0x10 1 1\n" for trap in traps)
        + f"ob={touches.binary}\n{touches.at('load_id') - PIE_BASE} 1 1\n")
    for command in COMMANDS:
        check_system_calls(*command)


def test_a_fifo_among_the_files_of_a_recording_is_refused(touches):
    os.mkfifo(touches.recording().write_folder() / "data.7")
    assert "data.7 is not a regular file" in run("report", status=1).stderr
    pathlib.Path("callgrind.out").touch()
    os.mkfifo("callgrind.out-01")
    assert "not a regular file" in run("report", "-i", "callgrind.out", status=1).stderr


NAME = "=a\x1b]0;b\x07\x9b2J\u202e"


def named_perf_data(touches):
    recording = touches.recording(Event(NAME, fields=BASIC | CALLCHAIN), Event("+" + NAME),
                                  comm=NAME)
    recording.release = NAME
    recording.features.update({number: sized_string(NAME) for number in (3, 8)})
    recording.mmap(f"/{NAME}", CODE, 0x1000)
    recording.kernel_mmap("[kernel.kallsyms]_text", KERNEL_CODE, 0x1000, KERNEL_CODE)
    recording.sample(touches.at("load_id"), callchain=[touches.at("load_id"), CODE + 1])
    recording.sample(CODE, event=1)
    recording.sample(KERNEL_CODE)
    return recording.as_file()


def named_callgrind(touches):
    load = touches.at("load_id") - PIE_BASE
    return (f"cmd: {NAME}\npositions: instr\nevent: Dr : {NAME}\nevents: Dr @{NAME}\n"
            f"ob=/{NAME}\nfl={NAME}\nfn={NAME}\n0x10 1 1\n"
            f"cob={touches.binary}\ncfn=load_id\ncalls=1 {load}\n0x10 1 1\n"
            f"ob={touches.binary}\nfn=load_id\n{load} 1 1\ntotals: 2 9\n").encode()


@pytest.mark.parametrize("make", [named_perf_data, named_callgrind])
@pytest.mark.parametrize("form", ["text", "csv", "json"])
def test_no_name_is_an_escape_sequence_or_a_formula(touches, make, form):
    pathlib.Path("perf.data").write_bytes(make(touches))
    everything = ""
    for command in *COMMANDS, ["report", "--stats"]:
        result = run(*command, "--format", form)
        assert (result.stdout + result.stderr).replace("\n", "").isprintable()
        if form == "csv":
            cells = [cell for row in csv.reader(io.StringIO(result.stdout)) for cell in row]
            assert not [cell for cell in cells if re.match(r"\s*([=+@]|-(?![\d.]+$))", cell)]
        everything += result.stdout
    assert "=a\\" in everything


@pytest.mark.parametrize("make", [named_perf_data, named_callgrind])
@pytest.mark.parametrize("form", ["folded", "callgrind", "html"])
def test_no_name_is_an_escape_sequence_in_an_export(touches, make, form):
    pathlib.Path("perf.data").write_bytes(make(touches))
    result = run("report", "--format", form)
    assert "load_id" in result.stdout
    assert re.sub(r"[\n\t]", "", result.stdout + result.stderr).isprintable()
