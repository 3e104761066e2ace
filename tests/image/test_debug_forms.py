# SPDX-License-Identifier: GPL-2.0-or-later
"""Debug info that cannot be read is named in a message. A newer libdw may read it instead."""
import pathlib

import pytest

import shapes
from harness import output_of, run

SOURCES = ["members.c"]


def pack_split_units():
    output_of("llvm-dwp", "-e", "shapes", "-o", "shapes.dwp")
    remove("*.dwo")


def remove(pattern):
    for path in pathlib.Path().glob(pattern):
        path.unlink()


def compress_with_zstd(pattern):
    for path in pathlib.Path().glob(pattern):
        output_of("objcopy", "--compress-debug-sections=zstd", path)


def report(binary, **options):
    arguments, _ = shapes.record(binary, shapes.memory_instructions(binary))
    result = run("report", *arguments, "--stdio", **options)
    return result.stdout + result.stderr


@pytest.mark.parametrize("flags, change, words", [
    ("-gdwarf-4 -gsplit-dwarf", pack_split_units, "shapes.dwp"),
    ("", lambda: compress_with_zstd("shapes"), "zstd"),
    ("-gsplit-dwarf", lambda: compress_with_zstd("*.dwo"), "zstd"),
], ids=["dwp", "zstd", "zstd-dwo"])
def test_a_form_is_read_or_named(flags, change, words):
    binary = shapes.compile_shapes(SOURCES, f"gcc -O2 {flags}")
    change()
    assert words in report(binary) or not shapes.faults(binary, shapes.expectations(SOURCES, "gcc"))


@pytest.mark.parametrize("flags, lost, words", [("-gsplit-dwarf", "*.dwo", "members.dwo"),
                                                ("dwz", "common.debug", "common.debug")])
def test_a_missing_file_is_named(flags, lost, words):
    binary = shapes.compile_shapes(SOURCES, f"gcc -O2 {flags}")
    remove(lost)
    assert words in report(binary)


def test_no_disassembler_is_needed():
    assert "point.y" in report(shapes.compile_shapes(SOURCES, "gcc -O2"), env={"PATH": "/absent"})
