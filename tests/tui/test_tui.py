# SPDX-License-Identifier: GPL-2.0-or-later
"""The browser, in tmux."""
import os
import pathlib
import random
import re
import signal

import pytest

import perfdata
from harness import build, run
from owned import owned_fixture, owned_program_fixture  # noqa: F401
from tmux import tmux_fixture  # noqa: F401
from touches import Touches, touches_fixture  # noqa: F401


@pytest.fixture
def sampled(touches):
    """Cycles are mostly on Conn.id, and faults on a struct link."""
    recording = touches.recording(perfdata.Event(), perfdata.page_faults(), comm="a\x1b]0;b\a")
    for function, count in (("load_id", 6), ("matches", 2), ("store_state", 2), ("count_hit", 4),
                            ("queued_before", 5), ("far_tail", 1), ("load_total", 1)):
        recording.sample(touches.at(function), count=count)
    recording.sample(touches.at("linked_after"), event=1, count=3)
    recording.sample(0x1234)
    recording.write()


def test_one_path_leads_down_to_the_code_and_back(sampled, tmux):
    tmux.start("report").press("T").is_on(r"90\.9%.* Conn", "^ owners > types ", "25 samples")
    tmux.press("Enter").is_on("long int id", "^ owners > types > Conn ", "104 bytes, 2 cache lines")
    tmux.press("Enter").is_on(r"75\.0% +load +load_id +touches.c:\d+ +return conn->id;")
    tmux.press("Down").is_on(r"25\.0% +load +matches")
    tmux.press("Right").is_on(r"100\.0% .*cmp.* Conn\.id", r"if \(conn->id == id\)")
    tmux.press("Enter").is_on("long int id", "> id > matches > Conn ")
    tmux.press("Escape").is_on(r"cmp.* Conn\.id")
    tmux.press("Left").is_on(r"25\.0% +load +matches")
    tmux.press("h", "h").is_on("Conn", "> types  ")
    tmux.press("h").sees("^ owners  ")
    tmux.press("h").sees("first screen")
    tmux.press("q").ends()


def test_the_rows_are_those_of_the_text(sampled, tmux):
    def members(text):
        rows = text[text.index("load  store"):].split("? help")[0].splitlines()[1:]
        return [row.lstrip("> +-").split() for row in rows if row.strip()]

    screen = tmux.start("annotate", "--data-type=Conn", size=(120, 40)).sees("padding", "q quit")
    assert members(screen) == members(run("annotate", "--data-type=Conn").stdout)


def test_the_map_has_heat_holes_and_the_cursor(sampled, tmux):
    tmux.start("annotate", "--data-type=Conn", LC_ALL="C").sees(
        re.escape("line 0       8       vvvvvvvv24"),
        re.escape("0>:.......6xxxxxxx88888888:" + "." * 39 + "  50.0%"),
        re.escape("1 ........77777777:.......77777777:xxx5xxx") + r" +50\.0%")
    tmux.press("Tab").is_on("prev", r"^ +1>", "16      vvvvvvvv32")
    tmux.press("M", "M").sees("load  store", without="xxxxxxx")


def test_tab_goes_by_heat_and_keys_move(sampled, tmux):
    tmux.start("annotate", "--data-type=Conn", size=(80, 14)).is_on(" id")
    for keys, row in (("Tab", "prev"), ("Tab", "hits"), ("BTab BTab BTab", "tail"),
                      ("g", "next"), ("j j", "hole"), ("G", "padding"), ("k Up", "hole"),
                      ("Home NPage NPage NPage", "padding"), ("PPage PPage PPage", "next")):
        tmux.press(*keys.split()).is_on(row)


def test_folding(sampled, tmux):
    tmux.start("report").press("T").is_on("Conn", r"^>\+")
    tmux.press("e", "j", "j").is_on(r"Conn\.queue\.prev")
    tmux.press("Enter").is_on(r"25\.0% .*\*prev", r"^ - .*link queue")
    tmux.press("e").is_on(r"25\.0% .*link queue", r"^>\+", without="prev")
    tmux.press("E").sees(r"\*prev")
    tmux.press("E").sees("queue", without="prev")
    tmux.press("h", "E").sees(r"link\.next")
    tmux.press("E").is_on("Conn", without=r"Conn\.id")


def test_cold_code_can_be_hidden_and_calls_followed(touches, tmux):
    recording = touches.recording()
    recording.sample(touches.at("matches"))
    recording.write()
    tmux.start("annotate", "matches", size=(80, 40)).is_on("cmp", "call")
    tmux.press("f").is_on("cmp", r"instructions, no samples", without="call")
    tmux.press("f", "/", "call", "Enter", "Enter").sees("matches > add ", r"a \+ b \+ 1")


def test_search_opens_folds_and_can_be_given_up(sampled, tmux):
    tmux.start("report").press("T").is_on("Conn")
    tmux.press("/", "conn.h").is_on(r"Conn\.hits", "^/conn.h$")
    tmux.press("q").is_on("Conn ", "no match")
    tmux.press("BSpace", "BSpace", "Enter").is_on(r"Conn\.id", "q quit")
    tmux.press("n", "n", "N").is_on(r"Conn\.queue")
    tmux.press("/", "link").is_on("struct link")
    tmux.press("Escape").is_on(r"Conn\.queue", "q quit")


def test_search_finds_members_that_are_folded_or_hidden(touches, tmux):
    recording = touches.recording()
    recording.sample(touches.at("load_id"))
    recording.write()
    tmux.start("annotate", "--data-type=Conn", size=(80, 40)).is_on(" id", without="prev")
    tmux.press("/", "prev", "Enter").is_on(r"\*prev", "q quit")
    tmux.press("E", "E", "g", "/", "next", "Enter").is_on(r" 0 +8 .*\*next", without="prev")
    tmux.press("n").is_on(r"struct link \*next", "prev")
    tmux.press("/", "closing").is_on("closing:3")
    tmux.press("Escape").is_on(r"struct link \*next", "q quit")
    tmux.press("f").sees("cold hidden", without="closing")
    tmux.press("/", "closing").is_on("closing:3", without="cold hidden")


def test_warnings_from_loading_stay_in_sight_until_read(sampled, tmux):
    tmux.start("report").press("w").sees("no warnings")
    tmux.press("q").ends()
    tmux.stop()
    with open("perf.data", "r+b") as file:
        file.truncate(len(file.read()) - 8)
    tmux.start("annotate", "--data-type=Conn").is_on(" id", r"^ warning: perf.data.*\(w: ")
    tmux.press("h").is_on(r"onn\.id", "^ warning: ")
    printed = pathlib.Path("stderr").read_text().replace("datatype-prof: ", "")
    tmux.press("w").sees("> messages", r"\s*".join(map(re.escape, "".join(printed.split()))))
    tmux.press("w").is_on(r"onn\.id", without="warning")


def test_metric_order_and_stepping(sampled, tmux):
    tmux.start("annotate", "--data-type").is_on(" id", r"\[percent\]")
    tmux.press("o").sees(r"by heat", r"^>.* id.*\n.*queue.*\n.*prev.*\n.*next.*\n.*hits")
    tmux.press(">").is_on("prev", "> struct link ")
    tmux.press(">").sees("last type")
    tmux.press("m", "m").sees(r"\[page-faults", r"100\.0% .*\*next")
    tmux.press(">").sees("> Conn ", "no page-faults")
    tmux.press("h").sees(r"owner .*\n.*struct link", "^ owners  ")


def test_sort_keys_and_rows_without_a_layout(sampled, tmux):
    tmux.start("report", "-scomm").is_on(re.escape(r"a\x1b]0;b\x07"))
    assert tmux.variable("pane_title") != "b"
    tmux.press("Enter").is_on(r"load_id +Conn\.id")
    tmux.press("/", "unknown", "Enter", "Enter").sees("cannot show the code")
    tmux.press("/", "total", "Enter", "Enter").is_on(r"long int \(total\)", "instructions")


def test_long_names_resizing_and_help(tmux):
    pathlib.Path("long.cc").write_text("""
        template <class A, class B> struct A_rather_long_template_name { A first; B größe; };
        template <class T> using Twice = A_rather_long_template_name<T, T>;
        extern "C" long get(Twice<Twice<Twice<long>>> *p) { return p->größe.first.größe; }
        int main() { return 0; }""", encoding="utf-8")
    program = Touches(build(pathlib.Path("long.cc").absolute(), "-fpie", "-pie", compiler="g++"))
    recording = program.recording()
    recording.sample(program.at("get"))
    recording.write()
    tmux.start("report").press("T").is_on("A_rather_long")
    whole = re.sub(r"\s", "", tmux.press("i").sees("> details", "1 sample"))
    assert whole.count("A_rather_long_template_name") == 7
    tmux.press("i", "Enter").is_on("long int größe")
    tmux.resize(30, 6).sees(r"\A.*\[percent\]\n(.*\n){4} \? help.*\n\Z", "^>")
    tmux.resize(200, 50).is_on(r"long int größe +get", "█" * 8)
    tmux.resize(80, 24).press("?").sees("go back", "is a hole")
    tmux.press("?").is_on("größe")


@pytest.mark.parametrize("environment, has_colour", [
    ({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "vt100"}, False)])
def test_colour_is_optional(sampled, tmux, environment, has_colour):
    tmux.start("annotate", "--data-type=Conn", **environment).is_on(" id", "q quit")
    assert bool(re.search(r"\x1b\[(\d+;)*3[1-8]", tmux.screen("-e"))) == has_colour


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGABRT])
def test_a_signal_leaves_the_terminal_as_it_was(sampled, tmux, number):
    tmux.start("report")
    assert tmux.variable("alternate_on") == "1"
    os.kill(int(pathlib.Path("pid").read_text()), number)
    tmux.ends(128 + number)


def test_the_recording_may_come_through_a_pipe(sampled, tmux):
    tmux.start("report", "-i-", feed="cat perf.data |").is_on(r"onn\.id")
    tmux.press("t").is_on(" id")
    tmux.press("q").ends()


@pytest.mark.parametrize("option, terminal, status", [
    ("--stdio", "screen", 0), ("-n", "dumb", 0), ("-n", "no-such", 0), ("--tui", "dumb", 1)])
def test_text_takes_its_place(sampled, tmux, option, terminal, status):
    screen = tmux.start("report", option, TERM=terminal).ends(status)
    assert "use --stdio" in pathlib.Path("stderr").read_text() if status else "onn.id" in screen


@pytest.mark.parametrize("seed, arguments", [
    (0, ("report",)), (1, ("report", "-H", "-stype,member,sym")), (2, ("annotate", "matches"))])
def test_random_keys_at_random_sizes(sampled, tmux, seed, arguments):
    keys = [*"jkhlgGeEfmMoOnNcCaAsSrRtiw<>?/é", "Space", "Tab", "BTab", "Up", "Down", "Left",
            "NPage", "PPage", "Home", "End", "BSpace", "C-u", "C-d", "F5", *["Enter"] * 6]
    chance = random.Random(seed)
    tmux.start(*arguments)
    for _ in range(10):
        tmux.resize(chance.choice((2, 9, 40, 80, 200)), chance.choice((1, 3, 8, 24, 60)))
        tmux.press(*chance.choices(keys, k=120))
        # Wait for those keys, so that the next ones meet the next size.
        tmux.press("Enter", "/", "C-u", "@").sees("^/@")
        tmux.press("BSpace", "Enter").sees(without="^/@")
    tmux.resize(80, 24).press("q").ends()


def test_callers_of_a_member_and_of_a_function(touches, tmux):
    recording = touches.recording(perfdata.Event(fields=perfdata.BASIC | perfdata.CALLCHAIN))
    for function, count in (("load_id", 3), ("store_state", 1)):
        chain = (perfdata.CONTEXT_USER, touches.at(function), touches.after("matches", "call"))
        recording.sample(chain[1], callchain=chain, count=count)
    recording.write()
    tmux.start("report").press("T", "c").is_on(r"75\.0%.*load_id", "> callers: Conn", "store_state")
    tmux.press("h", "Enter", "c").is_on(r"100\.0%.*load_id", r"_conn\.id", without="store_state")
    tmux.press("/", "matches", "Enter").is_on("<- matches")
    tmux.press("Enter").is_on("call", "> matches ")
    tmux.press("C").sees("itself.*\n.*matches", "calls.*\n.*add")


def test_sharing_leads_to_either_side_and_to_advice(touches, tmux):
    recording = touches.recording(perfdata.Event(fields=perfdata.BASIC | perfdata.ADDR))
    for _ in range(40):
        recording.sample(touches.at("load_id"), addr=0x7010, tid=1, cpu=0)
        recording.sample(touches.at("store_state"), addr=0x7008, tid=2, cpu=1)
    recording.write()
    tmux.start("report").press("T", "s").is_on(r"false +Conn\.id", "> sharing: Conn")
    tmux.press("Enter").is_on(r"mov.*Conn\.id", "> load_id ")
    tmux.press("h", "j", "Enter").is_on(r"mov.*Conn\.state", "> store_state ")
    tmux.press("R").is_on("Conn .*reorder: false sharing")
    tmux.press("Enter", "G").sees("> advice: Conn", "Conn: reorder", r"aligned\(64\)")


def test_allocation_sites_lead_to_the_call(tmux):
    pathlib.Path("heap.c").write_text("""#include <stdlib.h>
        struct item { char before[8192]; struct item *next; char after[8192]; } *volatile last;
        int main(void) {
            for (int i = 0; i < 100; i++) {
                struct item *item = malloc(sizeof(*item));
                item->next = last, last = item;
            }
        }""")
    run("record", "--allocs", "-e", "page-faults", "--", build(pathlib.Path("heap.c").absolute()))
    tmux.start("annotate", "--data-type=item").is_on("next")
    tmux.press("a").is_on(" 100 .*struct item +main heap.c:5")
    tmux.press("Enter").is_on("call.*malloc", "> allocations: struct item > main ")


def test_a_view_that_cannot_be_made_says_why(sampled, tmux):
    tmux.start("report").press("T", "a").is_on("Conn", "--allocs", "> types  ")
    tmux.press("G", "k", "s").sees("move to a struct or union first")


def test_it_opens_on_owners_and_one_key_leads_to_paths_types_and_code(owned, tmux):
    tmux.start("report", size=(100, 30)).is_on(r"35\.0% +Book\.levels +std::map", "^ owners ")
    tmux.press("j", "Enter").is_on(
        r"Book\.columns\.dx", r"^ owners > Book\.columns\.dx\[\] ", "- paths -", "- types -",
        r"store +set_speed owned\.cc:\d+ +book->columns\.dx\[index\] = speed;")
    tmux.press("s").sees("> sharing: Book", "false")
    tmux.press("h", "<").sees(r"^ owners > Book\.levels ")
    tmux.press("c").sees("> callers: Book", "<- forget")
    tmux.press("h", "G").is_on(r"forget owned\.cc:\d+, in .*_M_erase")
    tmux.press("Enter").is_on("_M_erase", "> forget ")
    tmux.press("h", "h", "t").is_on(r"float \*dx +20\.0%", "> shop::Book ")
    tmux.press("b").sees(r"> shop::Book > Book\.columns\.dx")
