# SPDX-License-Identifier: GPL-2.0-or-later
"""A file gives types only if something shows it to be the build that was recorded."""
import os
import pathlib
import shutil

import pytest

from harness import output_of, rows
from perfdata import symbols
from rebuilt import NO_ID, complaints, make, members, needs_events, perf_record, record
from touches import pick

SAME_CODE = ("cold", "-DMEMBERS=cold,hot")


@needs_events
@pytest.mark.parametrize("rebuild", [("cold",), SAME_CODE])
def test_a_digest_stands_for_a_missing_build_id(rebuild):
    make("hot", NO_ID)
    record()
    assert "touch" in output_of("perf", "script", "-F", "ip,sym", "-i", "perf.data")
    make(*rebuild, NO_ID)
    assert members() == {"hot"}
    shutil.rmtree(".debug")
    assert not members() and "its contents differ" in complaints()
    assert not members("--symfs", ".")
    make("hot", NO_ID)
    assert members() == {"hot"}


@needs_events
def test_a_digest_fits_the_file_that_was_stripped_for_the_recording():
    os.mkdir("full")
    output_of("strip", make("hot", NO_ID, output="full/app"), "-o", "app")
    record()
    assert members("--symfs", "full") == {"hot"}


@needs_events
def test_a_program_that_is_overwritten_between_two_runs():
    make("hot", NO_ID)
    make("cold", NO_ID, output="next")
    kept = "until find .debug -name elf | grep -q /app/; do sleep 0.02; done 2>/dev/null"
    record(command=("sh", "-c", f"./app; {kept}; cp next app; ./app"))
    assert members() == {"hot", "cold"}


@needs_events
@pytest.mark.parametrize("replace", [os.rename, shutil.copyfile])
def test_perf_has_the_inode_and_the_time(replace):
    make("hot", NO_ID)
    make("cold", NO_ID, output="next")
    os.mkdir("saved")
    shutil.copy("app", "saved")
    perf_record(command=("sh", "-c", "./app; sleep 0.1"))
    assert members() == {"hot"}
    replace("next", "app")
    os.utime("perf.data")
    assert not members() and "no build id shows it to be the same build" in complaints()
    assert members("--symfs", "saved") == {"hot"}


@needs_events
def test_a_build_id_that_perf_read_after_the_file_was_replaced():
    if not output_of("stat", "-c", "%W", ".").strip("0\n"):
        pytest.skip("the file system has no times of birth")
    make("hot")
    make("cold", output="next")
    perf_record(command=("sh", "-c", "./app; sleep 0.1; cp next new; mv new app; sleep 0.1; ls"))
    assert "cold" not in members()


@needs_events
def test_a_build_id_of_perf_fits_a_later_copy():
    make("hot")
    perf_record("-N", command=("sh", "-c", "./app; sleep 0.1; ls; sleep 0.1"))
    os.rename(shutil.copy("app", "new"), "app")
    assert members() == {"hot"}


def write_callgrind(binary, path):
    pathlib.Path("perf.data").write_text(
        f"positions: instr\nevents: Dw\nob={path}\nfn=touch\n{symbols(binary)['touch']:#x} 9\n")


def test_callgrind_and_a_newer_program():
    binary = make("hot", "-fcf-protection=none")
    write_callgrind(binary, binary)
    assert members() == {"hot"}
    os.utime("perf.data", (1, 1))
    assert not members() and "app is newer than the recording" in complaints()
    assert members("--symfs", "/") == {"hot"}


def test_callgrind_and_a_flat_folder():
    write_callgrind(make("hot", "-fcf-protection=none"), "/no/such/folder/app")
    assert members("--symfs", ".") == {"hot"}
    assert "right only if --symfs gave the build that ran" in complaints("--symfs", ".")


def write_pprof(binary, event, costs):
    pathlib.Path("perf.data").write_text(f"positions: instr line\nevents: {event}\n" + "".join(
        f"\nob=(1) {binary}\nfl=(1) a.c\nfn=(1) f\n{at:#x} 1 {cost}\n" for at, cost in costs))


def address_after(binary, function, text):
    listing = output_of("objdump", f"--disassemble={function}", "--no-show-raw-insn", binary)
    lines = [line.split(":\t") for line in listing.splitlines() if ":\t" in line]
    return next(int(after[0], 16) for line, after in zip(lines, lines[1:]) if text in line[1])


def test_pprof_names_callers_by_the_byte_before_their_return_address():
    binary = make("hot")
    after_store = address_after(binary, "touch", "$0x1,")
    write_pprof(binary, "alloc_objects(count)", [
        (address_after(binary, "main", "<touch>") - 1, 5), (after_store - 1, 0)])
    assert pick(rows("report"), "type") == [("(stack operation)",)]
    assert "not the build" not in complaints()


def test_a_sample_of_pprof_is_charged_to_the_instruction_before_it():
    binary = make("hot")
    write_pprof(binary, "cpu(ms)", [(address_after(binary, "touch", "$0x1,"), 10)])
    assert members() == {"hot"}
