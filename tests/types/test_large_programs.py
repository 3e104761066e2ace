# SPDX-License-Identifier: GPL-2.0-or-later
"""In a program with much debug info, only the units that the samples lead to are read."""
import pathlib
import re

import pytest

import perfdata
from disassembly import disassemble
from harness import output_of, rows, run

HEADER = """
namespace net {
struct Queue { Queue(); virtual ~Queue(); long depth, limit; };
template <class T> struct Ring { virtual ~Ring() {} T head, tail; };
struct Listener { virtual void hear() = 0; long first, heard; };
}"""
SOURCES = {
    "user.cc": """
extern "C" long use_class(net::Queue *queue) { return queue->limit; }
extern "C" long use_template(net::Ring<long> *ring) { return ring->tail; }
extern "C" long use_interface(net::Listener *listener) { return listener->heard; }
int main() {}""",
    "home.cc": """
net::Queue::Queue() {} net::Queue::~Queue() {}
void *make_ring() { return new net::Ring<long>; }
struct Ear : net::Listener { void hear() override; };
void Ear::hear() {}
void *make_ear() { return new Ear; }""",
    # clang writes no .debug_aranges.
    "unlisted.c": """
struct late { long a, b; };
long use_unlisted(struct late *late) { return late->b; }""",
    # A unit of 65 MiB, with one empty DIE.
    "filler.s": """
    .section .note.GNU-stack
    .section .debug_abbrev
table: .byte 1, 0x11, 0, 0, 0, 0
    .section .debug_info
    .long 2f - 1f
1:  .short 4
    .long table
    .byte 8, 1
    .skip 65 << 20
2:
""",
}
ANSWERS = {"use_class": "net::Queue limit", "use_template": "net::Ring<long int> tail",
           "use_interface": "net::Listener heard", "use_unlisted": "struct late b"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    for name, text in SOURCES.items():
        (folder / name).write_text(HEADER * name.endswith(".cc") + text + "\n")
    output_of("clang", "-O2", "-gdwarf-4", "-c", "unlisted.c", cwd=folder)
    output_of("g++", "-O2", "-g", "-Wl,--compress-debug-sections=zlib", "user.cc", "home.cc",
              "filler.s", "unlisted.o", "-o", "program", cwd=folder)
    return folder / "program"


def record(binary, functions):
    recording = perfdata.Recording()
    bias = recording.map_binary(binary)
    for insn in disassemble(binary):
        if insn.function in functions and insn.touches_memory:
            recording.sample(bias + insn.address)
    recording.write()


def answers():
    return {row["sym"]: f"{row['type']} {row['member']}"
            for row in rows("report", "-s", "sym,type,member") if row["member"]}


def test_every_kind_of_unit_is_found(program):
    record(program, ANSWERS)
    assert answers() == ANSWERS
    assert "unlisted.c:3" in [row["srcline"] for row in rows("report", "-s", "srcline")]


def damage_the_end(binary):
    """Damage near the end of the section shows how far it is inflated."""
    offset, size = (int(field, 16) for field in re.search(
        r"\.debug_info +\w+ +\w+ (\w+) (\w+)", output_of("readelf", "-SW", binary)).groups())
    contents = bytearray(binary.read_bytes())
    contents[offset + size - 4000:offset + size] = b"\xff" * 4000
    damaged = pathlib.Path("damaged").absolute()
    damaged.write_bytes(contents)
    return damaged


def meets_damage():
    return re.search(r"section \.debug_info of .* is damaged", run("report", "--stdio").stdout)


def test_what_is_not_needed_is_not_read(program):
    damaged = damage_the_end(program)
    near = {name: ANSWERS[name] for name in ("use_class", "use_template")}
    record(damaged, near)
    assert answers() == near and not meets_damage()
    record(damaged, ["use_unlisted"])
    assert not answers() and meets_damage()


def test_an_index_leads_to_a_global(program):
    """clang describes a global only in its own unit. A search by name would miss this one."""
    pathlib.Path("user.c").write_text(
        "extern long total[]; long use_global(void) { return total[1]; } int main() {}")
    pathlib.Path("home.c").write_text("struct sums { long a, b; } total;")
    output_of("clang", "-O2", "-gdwarf-5", "user.c", "home.c", program.with_name("filler.s"),
              "-Wl,--compress-debug-sections=zlib", "-o", "indexed")
    output_of("objcopy", "--redefine-sym", "total=renamed", "indexed")
    record(pathlib.Path("indexed").absolute(), ["use_global"])
    assert answers() == {"use_global": "struct sums b"}
