# SPDX-License-Identifier: GPL-2.0-or-later
"""Code that is not mapped from a file of its own: from a memfd, moved, or made by a JIT."""
import contextlib
import shutil

import pytest

import perfdata
from fake_kernel import place
from harness import PROGRAM, build, rows
from test_record import TIMER, cached, data_size, pytestmark as can_record, running, wait_until
from touches import pick

# Some hundreds of samples, which take the recorder many rounds.
ENOUGH_BYTES = 100_000


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("placed")
    return [build("placed.c", output=folder / "placed"),
            build("placed.c", "-DLIBRARY", "-shared", "-fPIC", output=folder / "library.so")]


def hottest(binaries, how, in_library, attaches):
    for binary in binaries:
        shutil.copy(binary, ".")
    command = ["./placed", how, *["./library.so"] * in_library]
    record = [PROGRAM, "record", *TIMER]
    with contextlib.ExitStack() as stack:
        process = recorder = stack.enter_context(
            running(*command) if attaches else running(*record, *command))
        assert process.stdout.readline() == "ready\n"
        if attaches:
            recorder = stack.enter_context(running(*record, "-p", process.pid))
        start = data_size()
        wait_until(lambda: data_size() > start + ENOUGH_BYTES)
        process.communicate()
        assert recorder.wait() == 0
    table = rows("report", "-s", "sym,type,member")
    return pick([row for row in table if row["type"] != "(no access)"], "sym", "type", "member")[0]


@can_record
@pytest.mark.parametrize("attaches", [False, True], ids=["command", "pid"])
@pytest.mark.parametrize("how, in_library", [
    ("memfd", False), ("memfd", True), ("mremap", False), ("protected", False),
    ("protected", True), ("writable", False), ("headers", False)])
def test_code_keeps_its_types(binaries, how, in_library, attaches):
    assert hottest(binaries, how, in_library, attaches) == (
        "chase_in_library" if in_library else "chase", "struct link", "after")


@can_record
@pytest.mark.parametrize("attaches", [False, True], ids=["command", "pid"])
def test_other_code_in_its_place_gets_none(binaries, attaches):
    assert hottest(binaries, "altered", False, attaches) == ("[unknown]", "(unknown)", "")


@can_record
def test_a_library_that_may_describe_a_class_is_cached_without_samples():
    header = "struct Queue { Queue(); virtual ~Queue(); Queue *peer = this; };\n"
    library = build(place("queue.cc", header + "Queue::Queue() {} Queue::~Queue() {}").absolute(),
                    "-shared", "-fPIC", "-nostartfiles", compiler="g++")
    program = build(place("main.cc", header + """int main() {
        Queue *queue = new Queue;
        for (long i = 0; i < 50000000; i++) queue = queue->peer;
        return !queue; }""").absolute(), library, compiler="g++")
    with running(PROGRAM, "record", *TIMER, program) as recorder:
        assert recorder.wait() == 0
    assert cached(perfdata.build_id_of(library).hex()).exists()
    library.unlink()
    assert ("Queue", "peer") in pick(rows("report"), "type", "member")


JIT_MAP = """10000 10 void Shop.sell(int, long)
0x10010 0x10 JS:*run /node_modules/@scope/a.js:1
10100 20 first
10110 20 second
10200 8 twice
10200 8 twice
no function
10300 ffffffffffffffff endless
"""


@pytest.mark.parametrize("memory", ["//anon", "/memfd:doublemapper (deleted)"])
def test_a_jit_names_its_code(memory):
    place(f"root/tmp/perf-{perfdata.PID}.map", JIT_MAP)
    place("root/tmp/perf-2.map", "10000 10 of the child\n")
    recording = perfdata.Recording()
    for pid in perfdata.PID, 3:
        recording.mmap(memory, 0x10000, 0x1000, pid=pid)
    for pid in 1, 2:
        recording.fork(pid)
    expected = [(perfdata.PID, address, name) for address, name in {
        0x1000f: "void Shop.sell(int, long)", 0x10010: "JS:*run /node_modules/@scope/a.js:1",
        0x10020: "[unknown]", 0x10100: "first", 0x10118: "first|second", 0x10120: "second",
        0x10204: "twice", 0x10300: "[unknown]"}.items()]
    expected += [(1, 0x10100, "first"), (2, 0x10000, "of the child"), (3, 0x10000, "[unknown]")]
    for number, (pid, address, _) in enumerate(expected):
        recording.sample(address, pid=pid, cpu=number)
    recording.write()
    table = rows("report", "--symfs", "root", "-s", "cpu,sym,type")
    assert {int(row["cpu"]): (row["sym"], row["type"]) for row in table} == {
        number: (name, "(unknown)") for number, (_, _, name) in enumerate(expected)}
