# SPDX-License-Identifier: GPL-2.0-or-later
"""perf.data in all its shapes: containers, sample layouts, time order and events."""
import json
import pathlib
import random
import struct
import subprocess

import pytest

import perfdata
from harness import build, output_of, rows, run
from perfdata import BASIC, COMPRESSED, COMPRESSED2, Event, Recording, data_source, record, words
from touches import pick, touches_fixture  # noqa: F401

CODE = 0x400000
TRACEPOINT_FORMAT = ("name: hit\nID: 7\nformat:\n"
                     "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
                     "\tfield:int size;\toffset:8;\tsize:4;\tsigned:1;\n\n"
                     "print fmt: \"%d\", REC->size\n")


def report(keys, *columns, path="perf.data"):
    return sorted(pick(rows("report", "-i", path, "-s", keys), *keys.split(","), *columns))


def counts(path="perf.data"):
    """From --stats: records by their kind, and samples by their event."""
    return {row["name"]: int(row["count"]) for row in rows("report", "--stats", "-i", path)}


def twenty_samples(*events):
    recording = Recording(*events)
    recording.mmap("/first", CODE, 0x1000)
    recording.sample(CODE, count=12)
    recording.mmap("/second", CODE, 0x1000)
    recording.sample(CODE, count=8)
    return recording


TWENTY = [("first", "test", "12"), ("second", "test", "8")]


@pytest.mark.parametrize("packing", [None, COMPRESSED, COMPRESSED2])
@pytest.mark.parametrize("shape", [Recording.as_file, Recording.as_pipe])
def test_files_and_pipes_plain_or_packed(shape, packing):
    recording = twenty_samples()
    if packing:
        recording.compress(packing)
    pathlib.Path("perf.data").write_bytes(shape(recording))
    assert report("dso,comm", "samples") == TWENTY
    with subprocess.Popen(["cat", "perf.data"], stdout=subprocess.PIPE) as cat:
        result = run("report", "--stats", "-i", "-", stdin=cat.stdout)
    assert "SAMPLE events: 20" in result.stdout and not result.stderr


@pytest.mark.parametrize("name", ["perf.data", "perf.data/", "perf.data/data"])
def test_a_folder_of_threads_is_merged_by_time(name):
    twenty_samples().write_folder(threads=11)
    assert report("dso,comm", "samples", path=name) == TWENTY


@pytest.mark.parametrize("options", [["-z"], ["--threads"], ["--threads", "-z"], ["-o", "-", "-z"],
                                     ["-e", "{faults,cpu-clock}", "--call-graph", "dwarf,512"]])
def test_what_perf_records_has_perfs_count(options):
    printed = subprocess.run(["perf", "record", "-N", "--no-bpf-event", "-e", "faults:u", "-c1",
                              "-o", "perf.data", *options, "true"], check=True,
                             stdout=subprocess.PIPE).stdout
    if printed:
        pathlib.Path("perf.data").write_bytes(printed)
    theirs = output_of("perf", "script", "-G", "-F", "ip", "-i", "perf.data").split()
    assert counts()["SAMPLE"] == len(theirs) > 10


@pytest.mark.parametrize("attr_size", [64, 80, 96, 136, 256])
def test_attrs_of_older_and_newer_kernels(attr_size):
    twenty_samples().write(attr_size=attr_size)
    assert report("dso,comm", "samples") == TWENTY


def test_without_times_the_order_is_the_files():
    twenty_samples(Event(fields=perfdata.IP | perfdata.TID, sample_id_all=False)).write()
    assert report("dso,comm", "samples") == TWENTY


def test_every_event_may_have_a_layout_of_its_own():
    chance = random.Random(1)
    optional = [1 << bit for bit in range(3, 24)]
    needed = BASIC | perfdata.ADDR | perfdata.DATA_SRC
    events = [Event(f"e{number}", regs=(0, 5, 8), branch_type=chance.choice([0, 1 << 17, 1 << 19]),
                    fields=needed | sum(chance.sample(optional, 10)) & ~perfdata.WEIGHT
                    | chance.choice([perfdata.WEIGHT, perfdata.WEIGHT_STRUCT]))
              for number in range(40)]
    recording = Recording(*events)
    for number in range(40):
        recording.sample(CODE + number, event=number, cpu=number, addr=number + 1 << 12,
                         weight=number + 1, instruction_latency=9, read=[5], branches=number % 3,
                         data_src=data_source(level="L2"), regs={0: 1} if number % 2 else None,
                         callchain=[1] * (number % 4), raw=b"x" * number, stack=bytes(number & 24))
    recording.write()
    assert report("ip,cpu,page,mem", "latency") == sorted(
        (hex(CODE + number), str(number), hex(number + 1 << 12), "L2 hit", str(number + 1))
        for number in range(40))


def test_events_are_told_apart_by_the_older_id():
    fields = BASIC & ~perfdata.IDENTIFIER | perfdata.ID
    recording = twenty_samples(Event("one", fields=fields), Event("two", fields=fields))
    recording.sample(CODE, event=1, count=3)
    recording.write()
    assert report("dso", "one", "two") == [("first", "12", "0"), ("second", "8", "3")]


def test_a_leaders_sample_counts_for_the_members_that_advanced():
    group = dict(fields=BASIC | perfdata.READ, read_format=1 | 4 | 8)
    recording = Recording(Event("leader", **group), Event("member", config=1, **group))
    for step, (leader, member) in enumerate([(10, 30), (20, 30), (40, 40)]):
        recording.sample(CODE + step, read=[2, 999, leader, 100, member, 101])
    recording.write()
    assert report("ip", "leader_percent", "member_percent") == [
        (hex(CODE), "25.0", "75.0"), (hex(CODE + 1), "25.0", "0.0"),
        (hex(CODE + 2), "50.0", "25.0")]


def test_rings_are_put_in_time_order_across_rounds():
    recording = Recording()
    for cpu in range(3):
        for step in range(1000):
            if cpu == 2 and step % 250 == 0:
                recording.mmap(f"/from-{step}", CODE, 0x1000, cpu=cpu, time=1 + 10 * step)
            recording.sample(CODE, cpu=cpu, time=2 + 10 * step + cpu)
        recording.finish_round()
    recording.write()
    assert report("dso", "samples") == [(f"from-{step}", "750") for step in range(0, 1000, 250)]


def test_forks_inherit_mappings_and_an_exec_drops_them():
    recording = twenty_samples()
    recording.fork(50)
    recording.sample(CODE, pid=50)
    recording.comm("child", pid=50, exec=True)
    recording.sample(CODE, pid=50, count=2)
    recording.sample(CODE, mode=perfdata.GUEST_KERNEL + 1, count=3)
    recording.write()
    assert report("dso,comm", "samples") == [
        ("[unknown]", "child", "2"), ("[unknown]", "test", "3"), ("first", "test", "12"),
        ("second", "test", "9")]


@pytest.mark.parametrize("shape", [Recording.as_file, Recording.as_pipe])
def test_unknown_records_features_and_traces_are_skipped(shape):
    recording = twenty_samples()
    recording.features[200] = b"anything"
    trace = record(perfdata.SAMPLE, bytes(48))
    recording.records[5:5] = [record(55, bytes(16)), record(120), record(32769, b"odd"),
                              record(70, words(1, 0)),
                              record(71, words(len(trace), 0, 0, 0, 0)) + trace]
    pathlib.Path("perf.data").write_bytes(shape(recording))
    assert report("dso,comm", "samples") == TWENTY
    assert not run("report", "--stats").stderr


def test_perfs_messages_in_a_pipe_are_skipped():
    recording = twenty_samples()
    recording.records.insert(1, b"Lowering the frequency\n")
    pathlib.Path("perf.data").write_bytes(recording.as_pipe() + b"[ perf record: Woken up ]\n")
    assert report("dso,comm", "samples") == TWENTY
    notes = run("report", "--stats").stderr
    assert "skipped lines of text" in notes and "warning" not in notes


@pytest.mark.parametrize("shape", [Recording.as_file, Recording.as_pipe])
def test_events_without_names_get_perfs(shape):
    recording = Recording(Event("", precise=1), Event("", perfdata.RAW_PMU, 0x1cd, precise=0),
                          Event("", perfdata.TRACEPOINT, 7, BASIC | perfdata.RAW, precise=0))
    recording.tracepoint_formats.append(("demo", TRACEPOINT_FORMAT))
    for event in range(3):
        recording.sample(CODE, event=event, raw=bytes(12))
    pathlib.Path("perf.data").write_bytes(shape(recording))
    assert list(counts())[-3:] == ["cycles:p", "r1cd", "demo:hit"]


def test_code_that_the_kernel_generated_has_its_name():
    recording, start = Recording(), 0xffffffffc0001000
    for name, flags in ("bpf_prog_1", 0), ("bpf_prog_2", 0), ("bpf_prog_gone", 1):
        recording.side_band(17, struct.pack("<QIHH", start, 64, 1, flags) + perfdata.c_string(name))
        recording.sample(start + 8)
    recording.write()
    assert report("sym", "samples") == [("bpf_prog_1", "1"), ("bpf_prog_2", "2")]


def test_levels_snoops_and_tlbs_are_named():
    remote_ram = 2 | 2 << 5 | 0xd << 33 | 1 << 37
    recording = Recording(perfdata.memory_loads())
    for source in (data_source(), data_source(level="LFB", snoop="hit"), remote_ram,
                   data_source(level="L3", snoop="hitm", tlb_hit=False),
                   data_source("store", hit=False, snoop="miss")):
        recording.sample(CODE, data_src=source)
    recording.write()
    assert report("mem,snoop,tlb") == [
        ("L1 hit", "None", "L1 hit"), ("L1 miss", "Miss", "L1 hit"), ("L3 hit", "HitM", "L2 miss"),
        ("LFB/MAB hit", "Hit", "L1 hit"), ("Remote RAM hit", "N/A", "N/A")]


def test_ibs_keeps_loads_and_stores_and_means_only_what_was_timed(touches):
    recording = touches.recording(Event("ibs_op//", 11, fields=perfdata.MEMORY, precise=0))
    load = dict(addr=0x5010, data_src=data_source(), exact=True)
    recording.sample(touches.at("load_id"), weight=300, **load)
    recording.sample(touches.at("load_id"), **load)
    recording.sample(touches.at("add", "lea"), data_src=data_source(None), exact=True, count=5)
    recording.write()
    assert report("member", "samples", "percent", "mean_latency") == [("id", "2", "100.0", "300.0")]


def test_losses_are_counted_once():
    recording = twenty_samples()
    recording.lost(5)
    recording.side_band(13, words(5), time=0)
    recording.side_band(13, words(2))
    recording.write()
    assert json.loads(run("report", "--format", "json").stdout)["lost"] == 7


def test_only_so_many_events_get_columns():
    recording = Recording(*(Event(f"e{number}") for number in range(300)))
    for number in range(300):
        recording.sample(CODE, event=number)
    recording.write()
    row, = rows("report")
    assert row["samples"] == "300" and "e255" in row and "e256" not in row
    assert "first 256" in run("report").stderr


def test_an_old_build_id_is_padded_to_twenty_bytes():
    binary = build("touches.c", "-Wl,--build-id=md5")
    recording = Recording()
    bias = recording.map_binary(binary, build_id=None)
    recording.sample(bias + perfdata.symbols(binary)["load_id"])
    for identity, member in (perfdata.build_id_of(binary), "id"), (b"another build id", ""):
        recording.features[2] = record(0, struct.pack("<i24s", -1, identity)
                                       + perfdata.c_string(binary, 64), perfdata.USER)
        recording.write()
        assert report("member") == [(member,)]


def test_without_build_ids_another_build_is_told_by_its_instructions(touches):
    recording = Recording()
    recording.map_binary(touches.binary, build_id=None)
    recording.sample(touches.at("load_id"))
    recording.write()
    assert report("member") == [("id",)]

    for function in "load_id", "store_state", "queued_before":
        recording.sample(touches.at(function) + 1)
    recording.write()
    result = run("report", "--format", "csv")
    assert result.stdout.splitlines()[1:] == ["(unknown),,4,100.0"]
    assert "not the build that was recorded" in result.stderr
