# SPDX-License-Identifier: GPL-2.0-or-later
"""Types whose name or layout is not in the DIE that the code refers to."""
import pathlib

import pytest

import perfdata
from disassembly import disassemble
from harness import build, output_of, rows, run

COMPILERS = ["g++", "clang++"]
UNKNOWN = "(unknown)"
QUEUE = "namespace net { struct Queue { Queue(); virtual ~Queue(); long %s; }; }\n"
RIGHT, SWAPPED = QUEUE % "depth, limit", QUEUE % "limit, depth"
HOME = "net::Queue::Queue() {} net::Queue::~Queue() {}\n"
USER = RIGHT + """
struct Derived : net::Queue { long own; } instance;
struct Holder { long id; net::Queue queues[2]; long last; };
extern "C" long use_direct(net::Queue *queue) { return queue->limit; }
extern "C" long use_base(Derived *derived) { return derived->depth + derived->own; }
extern "C" long use_member(Holder *holder) { return holder->queues[1].limit; }
"""
MAIN = "int main() {}\n"


def make(name, text, *flags, compiler="g++", suffix=".cc"):
    source = pathlib.Path(name + suffix).absolute()
    source.write_text(text)
    return build(source, *flags, "-Wl,--unresolved-symbols=ignore-all",
                 *["-shared", "-fPIC"] * name.startswith("lib"), compiler=compiler)


def answers(*processes):
    """What each use_ function touches. A process is its binaries, and the first has the samples."""
    recording = perfdata.Recording()
    for pid, binaries in enumerate(processes, 100):
        biases = [recording.map_binary(binary, base=number << 32, pid=pid)
                  for number, binary in enumerate(binaries, 1)]
        for insn in disassemble(binaries[0]):
            if insn.function.startswith("use_") and insn.touches_memory:
                recording.sample(biases[0] + insn.address, pid=pid)
    recording.write()
    found = {}
    for row in rows("report", "-s", "sym,type,member"):
        found.setdefault(row["sym"], set()).add(f"{row['type']} {row['member']}".strip())
    return found


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("user_is_library", [False, True])
def test_a_class_is_completed_from_another_image(compiler, user_is_library):
    if user_is_library:
        user = make("libuser", USER, compiler=compiler)
        home = make("program", RIGHT + HOME + MAIN, compiler=compiler)
    else:
        user = make("program", USER + MAIN, compiler=compiler)
        home = make("libhome", RIGHT + HOME, compiler=compiler)
    assert answers([user])["use_direct"] == {UNKNOWN}
    assert answers([user, home]) == {
        "use_direct": {"net::Queue limit"}, "use_base": {"Derived depth", "Derived own"},
        "use_member": {"Holder queues[].limit"}}
    assert "depth" in run("annotate", "--stdio", "--data-type=net::Queue").stdout


def test_definitions_must_agree_and_be_in_the_same_process():
    user, home = make("program", USER + MAIN), make("libhome", RIGHT + HOME)
    twin = make("libtwin", RIGHT + HOME, compiler="clang++")
    rival = make("librival", SWAPPED + HOME, "-fvisibility=hidden")
    assert answers([user, home, twin])["use_direct"] == {"net::Queue limit"}
    disputed = answers([user, home, rival])
    assert disputed["use_direct"] == {UNKNOWN}
    assert not any("depth" in name or "limit" in name for names in disputed.values()
                   for name in names)
    assert answers([user, home], [rival])["use_direct"] == {"net::Queue limit"}
    assert answers([user], [rival])["use_direct"] == {UNKNOWN}
    output_of("strip", home)
    assert answers([user, home, rival])["use_direct"] == {UNKNOWN}


def test_a_struct_of_c_is_completed_only_if_the_compiler_left_it_out():
    pathlib.Path("node.h").write_text("struct node { long key, value; };\n")
    c = {"compiler": "gcc", "suffix": ".c"}
    home = make("libhome", '#include "node.h"\nstruct node root;', **c)
    seen = make("seen", '#include "node.h"\nlong use_it(struct node *n) { return n->value; }'
                + MAIN, "-femit-struct-debug-baseonly", **c)
    opaque = make("opaque", "struct node; long use_it(struct node *n) { return ((long *)n)[1]; }"
                  + MAIN, **c)
    assert answers([seen, home]) == {"use_it": {"struct node value"}}
    assert answers([opaque, home]) == {"use_it": {UNKNOWN}}


ARGUMENTS = ["long", "double", "const char *", "char *const", "Slot<Slot<int>>", "int[3]", "void()",
             "int (*)(long, ...)", "geo::Point &", "Hidden", "Pack<>", "Pack<int, Pack<char>>",
             "Value<int, -3>", "Value<unsigned long, ~0UL>", "Value<bool, true>",
             "Value<char, 'a'>", "Value<short, -2>", "Takes<Slot>",
             "Slot<short>::Inner", "decltype(nullptr)", "long Owner::*"]
TEMPLATES = """
namespace geo { struct Point { long x; }; }
namespace { struct Hidden; }
struct Owner { long x; };
enum class Colour { red = 2 };
template <class T> struct Slot { long key; struct Inner { long depth; }; };
template <class...> struct Pack {};
template <class T, T> struct Value {};
template <template <class> class> struct Takes {};
Slot<float> unsampled;
Slot<Value<Colour, Colour::red>> coloured;
extern "C" long use_inner(Slot<int>::Inner *inner) { return inner->depth; }
""" + "".join(f'extern "C" __attribute__((used)) long use_{number}(Slot<{argument}> *slot)'
              "{ return slot->key; }\n" for number, argument in enumerate(ARGUMENTS))


def test_simple_template_names_read_as_full_ones():
    full = answers([make("full", TEMPLATES + MAIN, compiler="clang++")])
    assert len(full) > 20 and full["use_1"] == {"Slot<double> key"}
    assert answers([make("simple", TEMPLATES + MAIN, "-gsimple-template-names",
                         compiler="clang++")]) == full
    for name in "Slot<double>", "Slot<float>", "Slot<Value<Colour, (Colour)2> >":
        assert name in run("annotate", "--stdio", f"--data-type={name}").stdout


@pytest.mark.parametrize("user_flags, home_flags", [("", "-gsimple-template-names"),
                                                    ("-gsimple-template-names", "")])
def test_a_declared_template_finds_its_own_instance(user_flags, home_flags):
    header = "template <class T> struct Box { virtual void open() {} T first, second; };\n"
    instances = "template struct Box<int>; %s template struct Box<long>;\n"
    home = make("libhome", header + instances % "", *home_flags.split(), compiler="clang++")
    user = make("program", header + "extern " + instances % "extern" + MAIN
                + 'extern "C" long use_it(Box<int> *box) { return box->second; }',
                *user_flags.split(), compiler="clang++")
    assert answers([user]) == {"use_it": {UNKNOWN}}
    assert answers([user, home]) == {"use_it": {"Box<int> second"}}
