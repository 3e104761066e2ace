# SPDX-License-Identifier: GPL-2.0-or-later
"""What is kept in the build-id cache, and what is dropped from it."""
import os
import pathlib
import subprocess
import time

import pytest

from harness import PROGRAM
from perfdata import build_id_of
from rebuilt import FAULTS, complaints, make, members, needs_events, perf_record, record

pytestmark = needs_events


def is_cached(binary):
    identity = build_id_of(binary).hex()
    return pathlib.Path(".debug/.build-id", identity[:2], identity[2:], "elf").exists()


def make_large(name, megabytes=0):
    binary = make("hot", f"-Wl,--build-id=0x{name.encode().hex():0<40}", output=name)
    os.truncate(binary, binary.stat().st_size + megabytes * 10**6)
    return binary


def test_the_binary_that_was_recorded_longest_ago_is_dropped(monkeypatch):
    monkeypatch.setenv("DATATYPE_PROF_CACHE_MB", "29")
    first, second, third = (make_large(name, 10) for name in ("first", "second", "third"))
    for binary in first, second, first:
        assert "dropped" not in record("-o", f"{binary}.data", command=[binary])
    assert "dropped 1 binary" in record(command=[third])
    assert [is_cached(binary) for binary in (first, second, third)] == [True, False, True]
    assert not pathlib.Path(f".debug{second}").exists()
    assert members("-i", "second.data") == {"hot"}
    second.unlink()
    assert "dropped from the build-id cache" in complaints("-i", "second.data")


def test_what_perf_put_there_or_relies_on_stays(monkeypatch):
    perfs, shared, ours, last = map(make_large, ("perfs", "shared", "ours", "last"))
    perf_record("--buildid-all", command=[perfs])
    for binary in perfs, shared, ours:
        record(command=[binary])
    perf_record("--buildid-all", command=[shared])
    monkeypatch.setenv("DATATYPE_PROF_CACHE_MB", "0")
    record(command=[last])
    assert list(map(is_cached, (perfs, shared, ours, last))) == [True, True, False, True]


def test_what_a_running_recording_needs_stays(monkeypatch):
    running, other = make_large("running"), make_large("other")
    monkeypatch.setenv("DATATYPE_PROF_CACHE_MB", "0")
    with subprocess.Popen([PROGRAM, "record", *FAULTS, "-m", "16", "-o", "running.data", "--", "sh",
                           "-c", "./running; cat"], stdin=subprocess.PIPE) as recorder:
        while not is_cached(running):
            assert recorder.poll() is None
            time.sleep(0.02)
        record("-m", "16", command=[other])
        assert is_cached(running)
    record(command=[other])
    assert not is_cached(running)


def test_a_limit_that_is_no_number_drops_nothing(monkeypatch):
    monkeypatch.setenv("DATATYPE_PROF_CACHE_MB", "1G")
    assert "is a number of megabytes, not '1G'" in record(command=[make_large("app")])


def test_a_kill_before_recording_starts_leaves_no_file():
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip("the file system has no nameless files")
    os.mkdir("out")
    # With no command it prints a note just before it starts, and blocks there on a full pipe.
    unread, full = os.pipe2(os.O_NONBLOCK)
    while os.write(full, bytes(1 << 20)) == 1 << 20:
        pass
    os.set_blocking(full, True)
    with subprocess.Popen([PROGRAM, "record", *FAULTS, "-p", str(os.getpid()), "-o", "out/data"],
                          stderr=full) as recorder:
        while "/out/" not in subprocess.run(["ls", "-l", f"/proc/{recorder.pid}/fd"], text=True,
                                            capture_output=True).stdout:
            assert recorder.poll() is None
        recorder.kill()
    os.close(unread)
    os.close(full)
    assert not os.listdir("out")
