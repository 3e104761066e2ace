# SPDX-License-Identifier: GPL-2.0-or-later
"""Arm SPE traces in perf.data. The files are generated: none comes from hardware."""
import collections
import json
import random
import re

import pytest

import perfdata
import spedata
from harness import build, output_of, rows, run
from perfdata import NO_PID, PID
from spedata import L1_ACCESS, L1_REFILL, LLC_ACCESS, LLC_MISS, TLB_ACCESS, TLB_WALK
from spedata import L2_ACCESS, L2_MISS, MODIFIED, RECENTLY_FETCHED, SNOOPED
from spedata import SpeRecording, packets
from touches import Touches, pick

SECOND = 10**9
CODE = 0xaaaa00001000


def report(recording, keys, *columns):
    recording.write()
    return sorted(pick(rows("report", "-s", keys), *keys.split(","), *columns))


def test_loads_and_stores_get_their_members_and_latency():
    touches = Touches(build("touches.c", "-fpie", "-pie", compiler="aarch64-linux-gnu-gcc"),
                      "aarch64-linux-gnu-objdump")
    load, store = touches.at("load_id", "ldr"), touches.at("store_state", "strb")
    recording = SpeRecording()
    recording.map_binary(touches.binary)
    recording.trace(packets(load, addr=0x5010, latency=100, time=2 * SECOND)
                    + packets(load, addr=0x6010, latency=50, time=3 * SECOND)
                    + packets(load + 4, "branch", time=4 * SECOND)
                    + packets(store, "store", addr=0x5008, latency=7, time=5 * SECOND)
                    + packets(store, "load", addr=0x5008, latency=1, time=6 * SECOND))
    assert report(recording, "member,op", "samples", "latency", "mean_latency") == [
        ("", "load", "1", "1", "1.0"), ("id", "load", "2", "150", "75.0"),
        ("state", "store", "1", "7", "7.0")]
    summary = json.loads(run("report", "--format", "json").stdout)
    assert (summary["imprecise_samples"], summary["rejected_samples"]) == (0, 1)


def test_tags_are_dropped_and_kernel_addresses_restored():
    recording = SpeRecording()
    recording.trace(packets(CODE, addr=0x2a00aaaa00005000, time=2 * SECOND)
                    + packets(0xffff800008001000, addr=0xf3ff000012345000, time=3 * SECOND))
    assert report(recording, "ip,page") == [(hex(CODE), "0xaaaa00005000"),
                                            ("0xffff800008001000", "0xffff000012345000")]


@pytest.mark.parametrize("midr, fields, expected", [
    (spedata.NEOVERSE_N1, dict(source=0), ("L1 hit", "None", "Walker hit")),
    (spedata.NEOVERSE_N1, dict(source=9), ("L2 hit", "Peer", "Walker hit")),
    (spedata.NEOVERSE_N1, dict(source=14, events=TLB_ACCESS | TLB_WALK),
     ("RAM hit", "None", "Walker miss")),
    (spedata.NEOVERSE_N1, dict(source=14, op="store"), ("L1 hit", "N/A", "Walker hit")),
    (spedata.OTHER_CPU, dict(source=14, events=L1_ACCESS | L1_REFILL), ("L1 miss", "N/A", "N/A")),
    (spedata.OTHER_CPU, dict(events=L1_REFILL | LLC_ACCESS | LLC_MISS), ("L3 miss", "N/A", "N/A")),
])
def test_the_level_is_from_the_source_only_where_its_encoding_is_known(midr, fields, expected):
    recording = SpeRecording(midr)
    recording.trace(packets(CODE, time=2 * SECOND, **fields))
    assert report(recording, "mem,snoop,tlb") == [expected]


@pytest.mark.parametrize("midr, sources", [
    (0x410fd840, {9: ("L2 hit", "Peer"), 13: ("Remote", "Peer"), 99: ("L1 miss", "N/A")}),
    (0x411fd812, {11: ("L3 hit", "Hit")}),
    (0x4e0f0100, {14: ("RAM hit", "None")}),
    (0xc00fac40, {0: ("L2 hit", "Peer"), 7: ("RAM hit", "None"), 8: ("L1 hit", "None")}),
    (0x480fd060, {1: ("L2 hit", "HitM"), 4: ("L3 hit", "Peer"), 7: ("Remote cache hit", "HitM"),
                  9: ("Remote RAM hit", "N/A"), 13: ("I/O hit", "None"), 18: ("L1 hit", "None")}),
], ids=["Neoverse V3", "Cortex-A720", "Olympus", "AmpereOne", "HIP12"])
def test_each_maker_has_its_own_sources(midr, sources):
    recording = SpeRecording(midr)
    for source in sources:
        recording.trace(packets(CODE + 4 * source, events=L1_ACCESS | L1_REFILL, source=source,
                                time=2 * SECOND))
    assert report(recording, "ip,mem,snoop") == [
        (hex(CODE + 4 * source), *names) for source, names in sources.items()]


@pytest.mark.parametrize("implemented, silence", [(None, "N/A"), (SNOOPED, "None")])
def test_later_events_give_l2_and_snoops(implemented, silence):
    recording = SpeRecording(cpu_midrs=[spedata.OTHER_CPU], cpu_events=implemented)
    past_l2 = L2_ACCESS | L2_MISS
    expected = {L2_ACCESS: ("L2 hit", silence), RECENTLY_FETCHED: ("LFB/MAB hit", silence),
                past_l2 | SNOOPED: ("L2 miss", "Hit"),
                past_l2 | LLC_ACCESS | SNOOPED | MODIFIED: ("L3 hit", "HitM")}
    for index, events in enumerate(expected):
        recording.trace(packets(CODE + 4 * index, events=L1_ACCESS | L1_REFILL | events,
                                time=2 * SECOND))
    assert [row[1:] for row in report(recording, "ip,mem,snoop")] == [*expected.values()]


def test_overflows_and_collisions_are_warned_of():
    recording = SpeRecording()
    recording.trace(packets(CODE, time=2 * SECOND))
    for flags in 0, 1, 8, 9, 8:
        recording.side_band(11, perfdata.words(0, 64, flags))
    recording.write()
    warnings = run("report").stderr
    assert "overflowed 2 times" in warnings and "in 3 pieces of the trace" in warnings


@pytest.mark.parametrize("kinds", ["M", "Mft"])
def test_injected_samples_are_exact_and_their_latency_counts_once(kinds):
    touches = Touches(build("touches.c", "-fpie", "-pie", compiler="aarch64-linux-gnu-gcc"),
                      "aarch64-linux-gnu-objdump")
    recording = SpeRecording()
    recording.map_binary(touches.binary)
    recording.trace(packets(touches.at("load_id", "ldr"), addr=0x5010, latency=100, tid=PID,
                            time=2 * SECOND))
    recording.write("trace.data")
    output_of("perf", "inject", f"--itrace={kinds}", "-i", "trace.data", "-o", "perf.data")
    assert pick(rows("report"), "member", "latency") == [("id", "100")]
    assert json.loads(run("report", "--format", "json").stdout)["imprecise_samples"] == 0


def test_each_cpu_may_be_of_another_model():
    recording = SpeRecording(cpu_midrs=[spedata.OTHER_CPU, spedata.NEOVERSE_N1])
    for cpu in 0, 1:
        recording.trace(packets(CODE, source=14, time=2 * SECOND), cpu)
    assert report(recording, "cpu,mem") == [("0", "L1 hit"), ("1", "RAM hit")]


def two_processes(**options):
    recording = SpeRecording(**options)
    recording.comm("other", pid=50)
    recording.comm("worker", pid=50, tid=51)
    recording.mmap("/first", CODE, 0x1000)
    recording.mmap("/second", CODE, 0x1000, pid=50)
    return recording


def test_threads_are_matched_by_switches_or_by_context_packets():
    recording = two_processes()
    recording.switch(PID, PID, 0, 2 * SECOND)
    recording.switch(50, 50, 1, 2 * SECOND)
    recording.trace(packets(CODE, time=3 * SECOND) + packets(CODE + 4, time=5 * SECOND)
                    + packets(CODE + 8, tid=50, time=6 * SECOND), 0, NO_PID)
    recording.trace(packets(CODE + 12, time=5 * SECOND), 1, NO_PID)
    recording.switch(50, 51, 0, 4 * SECOND)
    assert report(recording, "dso,comm,tid,cpu") == [
        ("first", "test", str(PID), "0"), ("second", "other", "50", "0"),
        ("second", "other", "50", "1"), ("second", "worker", "51", "0")]


def test_a_threads_ring_needs_no_timestamps():
    recording = two_processes(per_cpu=False, timestamps=False)
    recording.trace(packets(CODE) * 3, None, 51)
    assert report(recording, "dso,comm", "samples") == [("second", "worker", "3")]


def test_a_record_may_be_cut_anywhere_between_pieces():
    recording, one = SpeRecording(), packets(CODE, addr=0x7000, latency=256, time=2 * SECOND)
    for cut in range(1, len(one)):
        recording.trace(one[:cut])
        recording.trace(one[cut:])
    count = len(one) - 1
    assert report(recording, "ip,page", "samples", "latency") == [
        (hex(CODE), "0x7000", str(count), str(256 * count))]


def test_padding_and_packets_of_unknown_indexes_are_skipped():
    unknown = (b"\xb3" + perfdata.words(1) + b"\x21\xb0" + perfdata.words(2) + b"\x9e\x03\0"
               + b"\x21\x98\x04\0" + bytes(5))
    recording = SpeRecording()
    recording.trace(bytes(11) + packets(CODE, latency=9, extra=unknown, time=2 * SECOND))
    assert report(recording, "ip", "latency") == [(hex(CODE), "9")]
    assert "damaged" not in run("report").stderr


@pytest.mark.parametrize("damage", [b"\xff\xff\xff", packets(CODE + 4)[:14]])
def test_damage_costs_only_its_own_record(damage):
    recording, good = SpeRecording(), packets(CODE, time=2 * SECOND)
    recording.trace(good + damage + good)
    assert report(recording, "ip", "samples") == [(hex(CODE), "2")]
    offset = int(re.search(r"1 damaged SPE record.* byte (\d+)", run("report").stderr)[1])
    assert 0 <= offset - recording.as_file().index(good + damage) - len(good) <= len(damage)


def test_a_record_is_not_joined_across_a_gap():
    recording, one = SpeRecording(), packets(CODE, time=2 * SECOND)
    recording.trace(one + one[:11])
    recording.trace(packets(CODE + 4, time=3 * SECOND)[11:] + one, gap=4096)
    assert report(recording, "ip", "samples") == [(hex(CODE), "2")]


def test_perf_sees_the_same_samples():
    chance, recording = random.Random(5), two_processes()
    for cpu in range(3):
        trace = b""
        for step in range(200):
            time = 2 * SECOND + 1000 * step
            if step % 20 == 0:
                recording.switch(*chance.choice([(PID, PID), (50, 50), (50, 51)]), cpu, time - 500)
            trace += packets(CODE + 4 * chance.randrange(30), chance.choice([*spedata.OPERATIONS]),
                             addr=0x10000 + 64 * chance.randrange(9), latency=chance.randrange(999),
                             time=time) + bytes(chance.randrange(9))
        recording.trace(trace, cpu, NO_PID)
    ours = report(recording, "tid,cpu,ip,dcacheline", "samples", "latency")
    script = output_of("perf", "script", "--itrace=M", "-F", "tid,cpu,ip,addr,weight", "-i",
                       "perf.data")
    theirs = collections.defaultdict(list)
    for tid, cpu, addr, weight, ip in re.findall(r"(\d+) +\[(\d+)\] +(\w+) +(\d+) +(\w+)", script):
        theirs[tid, str(int(cpu)), f"0x{ip}", f"0x{addr}"].append(int(weight))
    assert len(ours) > 200
    assert ours == sorted((*key, str(len(each)), str(sum(each))) for key, each in theirs.items())
