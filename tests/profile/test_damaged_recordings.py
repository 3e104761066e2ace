# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings that are cut, damaged or past a limit: the place is named, and the rest is kept."""
import gzip
import pathlib
import re
import struct
import subprocess

import pytest

import perfdata
from harness import BUILD, rows, run
from perfdata import BASIC, COMPRESSED, COMPRESSED2, SAMPLE, Event, Recording, record, words
from spedata import SpeRecording, packets

CODE = 0x400000


def five_samples():
    recording = Recording(Event(fields=BASIC | perfdata.CALLCHAIN))
    recording.mmap("/app", CODE, 0x1000)
    recording.sample(CODE, count=5, callchain=[CODE])
    return recording


def at_every_length(data):
    """For each length, the messages and the number of samples, or None if it was refused."""
    pathlib.Path("whole").write_bytes(data)
    result = subprocess.run([BUILD / "tests/drivers/cut_recording", "whole"], text=True,
                            stderr=subprocess.PIPE, timeout=600)
    assert result.returncode == 0, result.stderr[-4000:]
    found = re.findall(r"(.*?)^= (\w+)\n", result.stderr, re.S | re.M)
    assert len(found) == len(data) + 1
    return [(said, None if count == "refused" else int(count)) for said, count in found]


def check_cuts(data, sample_ends, unnoticed=(), place=r"bytes?\b"):
    """A sample is kept once it is whole, and every cut but the `unnoticed` is reported."""
    for length, (said, count) in enumerate(at_every_length(data)):
        assert (count or 0) == sum(end <= length for end in sample_ends), length
        if length == len(data):
            assert not said
        elif length and length not in unnoticed:
            assert re.search(place, said), (length, said)


def ends_of(data, parts):
    return [data.index(part) + len(part) for part in parts]


def record_ends(pipe):
    ends = [16]
    while ends[-1] < len(pipe):
        ends.append(ends[-1] + struct.unpack_from("<H", pipe, ends[-1] + 6)[0])
    return ends


def test_a_file_cut_at_every_length():
    recording = five_samples()
    data = recording.as_file()
    check_cuts(data, ends_of(data, recording.records[2:]))


def test_a_pipe_cut_at_every_length():
    recording = five_samples()
    data = recording.as_pipe()
    # A pipe has no end mark, so a cut between records cannot be seen.
    check_cuts(data, ends_of(data, recording.records[2:]), record_ends(data))


@pytest.mark.parametrize("kind", [COMPRESSED, COMPRESSED2])
def test_packed_records_cut_at_every_length(kind):
    recording = five_samples()
    recording.compress(kind)
    results = at_every_length(recording.as_file())
    assert all("byte" in said for said, _ in results[1:-1])
    counts = [count or 0 for _, count in results]
    assert counts == sorted(counts) and set(counts) == set(range(6))


def test_an_spe_trace_cut_at_every_length():
    operations = [packets(CODE + 4 * step, time=2 * 10**9 + step) for step in range(3)]
    recording = SpeRecording()
    recording.trace(b"".join(operations))
    data = recording.as_file()
    check_cuts(data, ends_of(data, operations))


def test_callgrind_cut_at_every_length():
    costs = [b"0x100 12 345\n", b"+4 13 678\n"]
    data = (b"# callgrind format\ncreator: callgrind-3.19.0\npositions: instr line\nevents: Dr\n"
            b"summary: 1023\nob=/app\nfn=main\n" + costs[0] + b"cfn=f\ncalls=1 0x200 1\n* * 99\n"
            + costs[1] + b"totals: 1023\n")
    before_summary = range(data.index(b"\nob="))
    check_cuts(data, ends_of(data, costs), [*before_summary, len(data) - 1], r"line \d+")


def count_and_warning(data):
    pathlib.Path("perf.data").write_bytes(data)
    return sum(int(row["samples"]) for row in rows("report")), run("report", "--stats").stderr


@pytest.mark.parametrize("damage, kept", [
    (bytes(8), 2), (words(SAMPLE | 4 << 48), 2), (words(SAMPLE | 9999 << 48), 2),
    (record(SAMPLE, bytes(16)), 5), (record(SAMPLE, words(100, 0, 0, 0, 0, 0, 2**61)), 5),
    (record(perfdata.MMAP2, b"\1" * 72), 5), (record(0x12345678, bytes(8)), 5),
    (record(COMPRESSED, b"not zstd"), 2), (record(71, words(1)), 2),
], ids=["zeroes", "too small", "too large", "short sample", "long chain", "endless path", "no type",
        "not zstd", "short trace"])
def test_a_damaged_record_is_named_by_its_offset(damage, kept):
    recording = five_samples()
    recording.records.insert(4, damage)
    data = recording.as_file()
    count, warning = count_and_warning(data)
    assert count == kept and f"at byte {ends_of(data, recording.records[3:4])[0]}" in warning


def test_warnings_are_few():
    recording = five_samples()
    recording.records += [record(SAMPLE)] * 1000
    count, warning = count_and_warning(recording.as_file())
    assert count == 5 and len(warning.splitlines()) == 6


def test_a_killed_perf_leaves_its_samples():
    count, warning = count_and_warning(five_samples().as_file(finished=False))
    assert count == 5 and "unfinished" in warning


def test_a_damaged_tracepoint_format_costs_no_samples():
    recording = Recording(Event("kmem:kmalloc", perfdata.TRACEPOINT, 7, BASIC | perfdata.RAW))
    recording.tracepoint_formats.append(("kmem", 'name: kmalloc\nID: 7\nformat:\n\tfield:"a\n'))
    recording.sample(CODE)
    assert at_every_length(recording.as_file())[-1] == ("", 1)


def test_unpacking_stops_at_its_limit():
    recording = five_samples()
    # Runs of one byte, 128 KiB each, that read as records of an unknown type.
    run_block = (2**17 << 3 | 2).to_bytes(3, "little") + b"\x08"
    recording.records += perfdata.packed_records(perfdata.zstd_stream(b"") + run_block * 10**5,
                                                 size=60000)
    pathlib.Path("perf.data").write_bytes(recording.as_pipe())
    assert "SAMPLE events: 5" in run("report", "--stats").stdout
    assert "limit of 2048 times" in run("report", "--stats").stderr


def test_too_many_events_are_refused():
    attr = record(perfdata.HEADER_ATTR, Event().attr(64))
    pathlib.Path("perf.data").write_bytes(b"PERFILE2" + words(16) + attr * 16385)
    assert "more than 16384 events" in run("report", status=1).stderr


@pytest.mark.parametrize("word", [2, 3, 4, 5])
@pytest.mark.parametrize("value", [0, 2**63])
def test_absurd_sizes_in_the_header(word, value):
    data = bytearray(five_samples().as_file())
    data[8 * word:8 * word + 8] = words(value)
    pathlib.Path("perf.data").write_bytes(data)
    assert "header, at byte" in run("report", status=1).stderr


@pytest.mark.parametrize("data, advice", [
    (b"", "record again"), (b"\x7fELF", "is a program"), (gzip.compress(b"PERFILE2"), "zcat"),
    (b"2ELIFREP" + bytes(200), "big-endian"), (b"hello", "not a perf.data or callgrind file")],
    ids=["empty", "program", "gzip", "big-endian", "text"])
def test_other_files_are_told_what_they_are(data, advice):
    pathlib.Path("perf.data").write_bytes(data)
    assert advice in run("report", status=1).stderr
