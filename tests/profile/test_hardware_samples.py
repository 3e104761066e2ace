# SPDX-License-Identifier: GPL-2.0-or-later
"""Data sources and call chains as the drivers of Linux 7.2 give them. The files are generated."""
import pytest

import perfdata
from harness import build, rows, run
from perfdata import CONTEXT_KERNEL, CONTEXT_USER, PID, Event, words
from touches import Touches, pick

LOAD, STORE = 2, 4
HIT, L1, L3, REM_CCE1, REM_CCE2 = (bit << 5 for bit in (2, 8, 0x40, 0x400, 0x800))
HITM, LOCKED, REMOTE, BLOCKED_BY_DATA = 1 << 23, 1 << 25, 1 << 37, 1 << 41
ANY_CACHE, RAM = 11, 13
CHAIN_DEFERRED, CONTEXT_DEFERRED = 22, 2**64 - 640
STORE_CODE = r"^mov.*,.*\(%r(?!sp)"


def source(number, bits=0, hops=0, region=0, op=LOAD):
    return op | HIT | bits | number << 33 | hops << 43 | region << 46


def ibs(fields=perfdata.MEMORY):
    return Event("ibs_op//", 11, fields=fields, precise=0)


def names_of(sources, keys):
    recording = perfdata.Recording(ibs())
    for index, data_source in enumerate(sources):
        recording.sample(0x1000 + index, data_src=data_source, exact=True)
    recording.write()
    found = sorted(pick(rows("report", "-s", f"ip,{keys}"), "ip", *keys.split(",")))
    return [row[1:] for row in found]


def test_every_level_has_a_name():
    assert [name for name, in names_of(map(source, range(1, 15)), "mem")] == [
        f"{name} hit" for name in ("L1", "L2", "L3", "L4", "L2 MHB", "Memory-side cache", "L0",
                                   "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM")]


def test_beside_a_number_only_the_remote_bit_means_remote():
    expected = {
        source(ANY_CACHE, L3 | REM_CCE1, hops=1): ("L3 hit", "Same node"),
        source(ANY_CACHE, REM_CCE2 | REMOTE, hops=2): ("Remote cache hit", "Other node"),
        source(0, REM_CCE1): ("Remote cache hit", "N/A"),
        source(RAM, region=7): ("I/O hit", "MMIO"),
        source(RAM, region=15): ("RAM hit", "Memory region 7"),
        source(3, L3, region=5): ("L3 hit", "Other shared cache")}
    assert names_of(expected, "mem,region") == [*expected.values()]


def test_locks_and_blocks():
    assert names_of([source(1), source(1, LOCKED), source(1, BLOCKED_BY_DATA)],
                    "locked,blocked") == [("No", "N/A"), ("Yes", "N/A"), ("No", "Data")]


def test_a_load_that_hit_its_own_cache_is_not_contended():
    touches = Touches(build("touches.c", "-fpie", "-pie"))
    recording = touches.recording(ibs())
    reader = dict(ip=touches.at("load_id"), tid=PID + 1, cpu=1, addr=0x5010, exact=True)
    for _ in range(20):
        recording.sample(touches.at("store_state"), addr=0x5008, exact=True,
                         data_src=source(1, L1, op=STORE))
        recording.sample(data_src=source(3, L3 | HITM), weight=200, **reader)
        recording.sample(data_src=source(1, L1), count=50, **reader)
    recording.write()
    assert 20 <= sum(int(row["samples"]) for row in rows("sharing")) <= 40


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return Touches(build("calls.c", "-fpie", "-pie",
                         output=tmp_path_factory.mktemp("calls") / "calls"))


def stacks(recording):
    """The functions of calls.c in each stack, outermost first."""
    recording.write()
    own = "main", "often", "seldom", "take", "descend", "ping", "pong"
    return sorted([name for name in line.split(";") if name in own]
                  for line in run("report", "--format", "folded").stdout.splitlines())


@pytest.mark.parametrize("event", [ibs, perfdata.memory_loads])
def test_a_late_chain_shows_no_false_caller(calls, event):
    def seen(*chain):
        recording = calls.recording(event(perfdata.MEMORY | perfdata.CALLCHAIN))
        recording.sample(calls.at("take", STORE_CODE), exact=True, data_src=source(1, L1),
                         callchain=[CONTEXT_USER, *chain])
        return stacks(recording)

    elsewhere = calls.at("descend", STORE_CODE)
    callers = calls.after("often", "call.*<take>"), calls.after("main", "call.*<often>")
    # The interrupt comes further on in the function, and in a callee that has no frame.
    assert seen(calls.at("take", "ret"), *callers) == [["main", "often", "take"]]
    assert seen(elsewhere, *callers) == [["main", "often", "take"]]
    # It comes after the return.
    assert seen(elsewhere, calls.after("main", "call.*<descend>")) == [["take"]]
    assert "100% of the samples have no callers" in run("callers", "take").stdout


@pytest.mark.parametrize("compressed", [False, True])
def test_deferred_chains_are_joined_by_their_cookies(calls, compressed):
    recording = calls.recording(Event(fields=perfdata.BASIC | perfdata.CALLCHAIN, precise=0))
    ip, in_kernel = calls.at("take", STORE_CODE), 0xffffffff81000000

    def defer(cookie, caller):
        returns = calls.after(caller, "call.*<take>"), calls.after("main", f"call.*<{caller}>")
        recording.side_band(CHAIN_DEFERRED, words(cookie, 3, ip, *returns))

    recording.sample(ip, callchain=[CONTEXT_DEFERRED, 9])
    recording.sample(in_kernel, callchain=[CONTEXT_KERNEL, in_kernel, CONTEXT_DEFERRED, 7])
    recording.sample(ip, callchain=[CONTEXT_DEFERRED, 8])  # its other part was lost
    defer(7, "seldom")
    defer(9, "often")
    if compressed:
        recording.compress()
    assert stacks(recording) == [["main", "often", "take"], ["main", "seldom", "take"], ["take"]]
