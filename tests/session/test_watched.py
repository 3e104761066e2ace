# SPDX-License-Identifier: GPL-2.0-or-later
"""A watchpoint's hit is charged to the watched bytes, however wide the access was."""
import pytest

import perfdata
from harness import build, rows, run
from perfdata import ADDR, BASIC, REGS_INTR
from touches import Touches, pick

HEAP = 0x7000
HITS, LOW, HIGH = 8, 16, 20


class Program(Touches):
    def __init__(self, folder, prefix):
        super().__init__(build("watched.c", "-fpie", "-pie", compiler=prefix + "gcc",
                               output=folder / "watched"), prefix + "objdump")
        self.is_arm = bool(prefix)
        self.conn = perfdata.PIE_BASE + perfdata.symbols(self.binary)["conn"]

    def charged(self, function, address, length=8, argument=None, fields=BASIC | ADDR):
        """The row for a hit by the function's first store, with its argument if that is given."""
        register = 0 if self.is_arm else perfdata.X86_REGS["di"]
        recording = self.recording(perfdata.Event(
            "mem", perfdata.BREAKPOINT, fields=fields | (REGS_INTR if argument else 0), precise=0,
            breakpoint_type=2, watched=(address, length), regs=(register,)))
        # arm64 traps before the access, and x86 after it.
        ip = self.at(function, r"^st") if self.is_arm else self.after(function, r",.*\(%rdi\)")
        recording.sample(ip, addr=address, regs={register: argument} if argument else None)
        recording.write()
        (row,) = rows("report", "-s", "type,member")
        return row["member"] or row["type"]


@pytest.fixture(scope="module", params=["", "aarch64-linux-gnu-"], ids=["x86-64", "arm64"])
def program(request, tmp_path_factory):
    return Program(tmp_path_factory.mktemp("watched"), request.param)


def test_registers_place_the_watched_bytes_in_a_wide_store(program):
    assert program.charged("set_both", HEAP + HITS, argument=HEAP) == "hits"
    assert program.charged("set_both", HEAP + HITS + 4, 4, argument=HEAP | 5 << 56) == "hits"
    assert program.charged("set_both", HEAP, argument=HEAP) == "id"


def test_a_global_places_them_without_registers(program):
    assert program.charged("set_both", program.conn + HITS) == "hits"
    assert program.charged("set_both", program.conn + HITS, fields=BASIC) == "hits"


def test_with_neither_only_a_narrow_store_is_named(program):
    assert program.charged("set_hits", HEAP + HITS) == "hits"
    assert program.charged("set_both", HEAP + HITS) == "(unknown)"
    assert "any of several members" in run("report", "-s", "reason").stdout


def test_a_narrow_store_is_charged_to_its_part_of_the_watched_bytes(program):
    both = program.conn + LOW
    assert program.charged("set_any_int", both, argument=program.conn + HIGH) == "high"
    assert program.charged("set_any_int", both) == "(unknown)"


def test_every_kind_of_store_on_a_running_kernel():
    binary = build("watched.c", "-no-pie")
    hits = perfdata.symbols(binary)["conn"] + HITS
    run("record", "-e", f"mem:{hits:#x}/8:w:u", "--", binary)
    table = rows("report")
    assert pick(table, "type", "member") == [("struct conn", "hits")]
    assert int(table[0]["samples"]) >= 5 * 20
