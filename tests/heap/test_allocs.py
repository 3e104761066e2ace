# SPDX-License-Identifier: GPL-2.0-or-later
"""The replay of allocations beside samples, on synthetic recordings."""
import json

import pytest

import perfdata
from allocdata import (CACHE_ALLOC, CACHE_FREE, KFREE, KMALLOC, NOT_LOADED, SECCOMP, Batch,
                       KernelRecording, carrier)
from harness import ROOT, build, rows, run
from perfdata import PID, PIE_BASE
from touches import Touches, pick

HEAP, SLAB = 0x7f0000001000, 0xffff888000001000
APPLE, PEAR = 0, 1


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return Touches(build("allocating.c", "-pthread", "-D_GNU_SOURCE", "-fpie", "-pie",
                         "-Wl,--defsym=_text=_init",
                         output=tmp_path_factory.mktemp("bin") / "allocating"))


class Orchard:
    """A recording in which copy_word(), which knows no types, reads given addresses."""

    def __init__(self, code, event=None):
        self.code = code
        self.recording = perfdata.Recording(event or perfdata.memory_loads(), carrier())
        self.recording.map_binary(code.binary, data=True)

    def batch(self, **options):
        return (Batch(**options).stack(APPLE, self.code.after("by_malloc", "call"))
                .stack(PEAR, self.code.after("make_pear", "call")))

    def add(self, batch, **where):
        self.recording.sample(0, event=1, raw=batch.bytes, **where)

    def read(self, address, **where):
        self.recording.sample(self.code.at("copy_word"), addr=address, **where)

    def members(self, keys="type,member"):
        self.recording.write()
        return {tuple(row[key] for key in keys.split(",")): int(row["samples"])
                for row in rows("report", "-s", keys)}

    def result(self, *options):
        self.recording.write()
        return json.loads(run("allocs", "--format=json", *options).stdout)


@pytest.fixture
def orchard(code):
    return Orchard(code)


UNKNOWN = ("(unknown)", "")


def test_a_reused_address_is_told_apart_by_time(orchard):
    start = 2 * 10**9
    # The second thread's batch falls inside the first's.
    orchard.add(orchard.batch().alloc(HEAP, 64, APPLE).alloc(HEAP, 64, PEAR, 400).free(HEAP, 200),
                time=start)
    orchard.add(Batch(stream=1).free(HEAP), time=start + 200, tid=PID + 1)
    for delay, count in (-100, 1), (100, 2), (300, 4), (500, 8), (700, 16):
        orchard.read(HEAP + 8, time=start + delay, count=count)
    assert orchard.members() == {("struct apple", "price"): 2, ("struct pear", "rival"): 8,
                                 UNKNOWN: 21}
    assert [(row["type"], row["samples"], row["peak_bytes"], row["live_bytes"])
            for row in orchard.result()["rows"]] == [("struct pear", 8, 64, 0),
                                                     ("struct apple", 2, 64, 0)]
    assert {site.split(" allocating.c:")[0]: count
            for (site,), count in orchard.members("alloc").items()} == {
        "by_malloc": 2, "make_pear": 8, "(no recorded allocation)": 21}


@pytest.mark.parametrize("size, offset, expected", [
    (64, 40, ("struct apple", "name", "16")), (64, 64, None),
    (6400, 6336 + 8, ("struct apple", "price", "8")),
    (6408, 64, None), (128, 64, None), (16, 8, None)],
    ids=["inner array", "past the end", "array", "payload", "maybe a payload", "too small"])
def test_what_an_offset_means(orchard, size, offset, expected):
    orchard.add(orchard.batch().alloc(HEAP, size, APPLE))
    orchard.read(HEAP + offset)
    assert orchard.members("type,member,offset") == {expected or (*UNKNOWN, ""): 1}


def test_a_global_is_found_from_the_registers(code):
    source = perfdata.X86_REGS["si"]
    recording = code.recording(perfdata.timer(perfdata.BASIC | perfdata.REGS_INTR, regs=(source,)))
    basket = PIE_BASE + perfdata.symbols(code.binary)["basket"]
    recording.sample(code.after("copy_word"), regs={source: basket + 2 * 64 + 8})
    recording.write()
    assert pick(rows("report", "-s", "type,member,via,variable"), "type", "member", "via",
                "variable") == [("struct pear", "rival", "global address", "basket")]
    assert "record them with --allocs" in run("allocs", status=1).stderr


def test_a_child_sees_its_parents_older_objects(orchard):
    child = PID + 1
    orchard.add(orchard.batch().alloc(HEAP, 64, APPLE).alloc(HEAP + 64, 64, APPLE))
    orchard.recording.fork(child)
    orchard.add(Batch(sequence=1).alloc(HEAP + 128, 64, PEAR))
    orchard.add(Batch(stream=1, space=2).free(HEAP + 64), pid=child)
    for index in range(3):
        orchard.read(HEAP + 64 * index, pid=child, count=1 << index)
    orchard.read(HEAP + 64, count=8)
    assert orchard.members() == {("struct apple", "weight"): 9, UNKNOWN: 6}
    assert orchard.result()["live_bytes"] == 192
    assert orchard.result("--pid", str(child))["allocations"] == 0


def test_a_process_ends_with_its_last_thread(orchard):
    orchard.add(orchard.batch().alloc(HEAP, 64, APPLE).alloc(HEAP + 64, 64, PEAR))
    orchard.recording.fork(PID, tid=PID + 1)
    orchard.recording.exit()
    orchard.add(Batch(stream=1).free(HEAP), tid=PID + 1)
    assert "outlasted" in orchard.result()["notes"][0]
    orchard.recording.exit(tid=PID + 1)
    result = orchard.result("--leaks")
    assert (result["notes"], pick(result["rows"], "type", "live_bytes")) == (
        [], [("struct pear", 64)])


@pytest.mark.parametrize("damage", [
    Batch(stream=1).lost(1), Batch(sequence=2), Batch(sequence=1, version=3),
    Batch(sequence=1).alloc(HEAP, 64, 1 << 20)], ids=["lost", "gap", "later version", "garbage"])
def test_a_loss_is_no_leak(orchard, damage):
    orchard.add(orchard.batch().alloc(HEAP, 64, APPLE))
    orchard.add(damage)
    orchard.read(HEAP)
    result = orchard.result("--leaks")
    assert (result["lost"], result["rows"], result["unsure_bytes"]) == (1, [], 64)
    assert "1 event was lost" in run("allocs", "--format=csv").stderr
    assert orchard.members() == {UNKNOWN: 1}


def test_a_process_that_escapes_leaves_no_leak_and_types_nothing(orchard):
    orchard.add(orchard.batch().alloc(HEAP, 64, APPLE))
    orchard.add(Batch(stream=1, space=2).alloc(HEAP, 100, 0), pid=PID + 9)
    orchard.read(HEAP + 8)
    orchard.add(Batch(stream=2).missed(SECCOMP, b"jail"))
    orchard.read(HEAP + 8, count=2)
    result = orchard.result("--leaks")
    assert (result["live_bytes"], result["unsure_bytes"]) == (100, 64)
    assert result["missed"] == [{"program": "jail", "cause": "seccomp", "processes": 1}]
    assert orchard.members() == {("struct apple", "price"): 1, UNKNOWN: 2}


def test_the_names_of_missed_programs_are_few_and_stay_text(orchard):
    for name in b"\x1b[2J\xff", b"a", b"b", b"b", b"c", b"d", b"e", b"f":
        orchard.add(Batch().missed(NOT_LOADED, name))
    assert orchard.result()["notes"][0].startswith(
        "missed the allocations of ?[2J\ufffd, a, b (2 processes), c, d and 2 more: ")


@pytest.mark.parametrize("version, missed", [(1, []), (2, ["true"])])
def test_a_real_recording_of_each_version_opens_whole(version, missed):
    """A program asks for 100 blocks of 48 bytes and frees 60; then it starts `env -i true`."""
    path = ROOT / f"tests/data/recorded-allocs-{version}.data"
    result = json.loads(run("allocs", "-i", path, "--comms=blocks", "--format=json").stdout)
    assert [result[name] for name in ("allocations", "bytes", "live_bytes", "lost")] == [
        100, 4800, 1920, 0]
    assert [entry["program"] for entry in result["missed"]] == missed


def test_options(orchard):
    orchard.add(orchard.batch().alloc(HEAP, 6400, APPLE).alloc(HEAP + 8000, 64, PEAR)
                .alloc(HEAP + 9000, 64, PEAR))
    orchard.recording.write()
    assert run("allocs", "--format=csv").stdout.startswith(
        "site,type,allocations,bytes,live_bytes,samples,")
    assert pick(rows("allocs", "--top=1"), "type") == [("struct apple",)]
    assert pick(rows("allocs", "--top=1", "--order=allocations"), "type") == [("struct pear",)]
    assert pick(rows("allocs", "--data-type=pear", "-i", "perf.data", "-i", "perf.data"),
                "allocations", "live_objects") == [("4", "4")]
    assert "did you mean pear?" in run("allocs", "--data-type=paer", status=1).stderr
    assert "peak_bytes" in run("allocs", "--order=size", status=2).stderr
    text = run("allocs", "--leaks").stdout
    assert text.index("6,400") < text.index("by_malloc allocating.c:") < text.index("struct pear")


def test_a_missing_binary_is_named(orchard):
    orchard.recording.mmap("/gone/libfruit.so", 0x7000000, 4096)
    orchard.add(Batch().stack(0, 0x7000010).alloc(HEAP, 64, 0))
    result = orchard.result()
    assert pick(result["rows"], "site", "type") == [("[unknown] libfruit.so+0x10", "(unknown)")]
    assert "libfruit.so" in result["notes"][-1]


def kernel(code, *events, **options):
    recording = KernelRecording(*events, **options)
    slide = recording.map_kernel(code.binary, 0xffffffff81000000) - PIE_BASE
    return recording, *([code.after(function, "call") + slide]
                        for function in ("by_malloc", "make_pear")), slide


def kernel_sites(code, recording, *columns):
    recording.write()
    return pick(rows("allocs", "-k", code.binary, "--order=bytes"), "type", *columns)


def test_kernel_objects(code):
    recording, apple, pear, slide = kernel(code, perfdata.memory_loads())
    recording.kmem(CACHE_ALLOC, SLAB, 64, apple)
    recording.sample(code.at("copy_word") + slide, addr=SLAB + 8)
    recording.kmem(CACHE_FREE, SLAB)
    recording.kmem(KMALLOC, SLAB, 128, pear)
    recording.kmem(KMALLOC, 16, 0, pear)
    recording.kmem(KFREE, 0)
    # A large one is traced inside the allocator first.
    recording.kmem(KMALLOC, SLAB + 2**20, 16384, [code.after("xmalloc", "call") + slide])
    recording.kmem(KMALLOC, SLAB + 2**20, 16384, pear)
    assert kernel_sites(code, recording, "allocations", "live_bytes", "samples") == [
        ("struct pear", "2", "16512", "0"), ("struct apple", "1", "0", "1")]
    assert pick(rows("report", "-k", code.binary), "member", "percent") == [("price", "100.0")]


def test_kernel_frees_that_went_unseen(code):
    recording, apple, pear, _ = kernel(code)
    recording.kmem(KMALLOC, SLAB, 128, pear)
    recording.lost(5)
    recording.kmem(KMALLOC, SLAB + 128, 64, pear)
    for _ in range(2):
        recording.kmem(CACHE_ALLOC, SLAB + 4096, 64, apple)
    assert kernel_sites(code, recording, "live_bytes", "unsure_bytes") == [
        ("struct pear", "64", "128"), ("struct apple", "0", "64")]


def test_a_recording_without_frees(code):
    recording, apple, _, _ = kernel(code, names=[KMALLOC])
    recording.kmem(KMALLOC, SLAB, 64, apple)
    assert kernel_sites(code, recording, "bytes", "live_bytes") == [("struct apple", "64", "0")]
    assert "lacks some of the kernel's frees" in run("allocs", "-k", code.binary).stdout
