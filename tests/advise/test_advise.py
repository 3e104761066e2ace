# SPDX-License-Identifier: GPL-2.0-or-later
"""`advise`: classes, orders and warnings."""
import pathlib
import re

import pytest

from harness import output_of, rows, run
from layouts import (OBJECT, advise, applied, compiled, layouts_fixture, play,  # noqa: F401
                     step, timed)
from touches import pick


def members(advice, field="offset"):
    return {member["name"]: member[field] for member in advice["members"]}


def said(advice, words):
    return any(words in sentence for sentence in advice["warnings"] + advice["remarks"])


def sample_total(program, count=200):
    """Every sample of the loop falls on one member, as if the others always hit the cache."""
    recording = program.recording()
    recording.sample(program.at("total", r"0x80\("), count=count)
    recording.write()


def test_scattered_members_are_gathered(layouts):
    sample_total(layouts)
    advice = advise("order")
    assert pick([advice], "type", "verdict", "size_before", "size_after", "hot_lines_before",
                "hot_lines_after") == [("struct order", "reorder", 384, 384, 3, 1)]
    assert members(advice, "class") == {
        "price": "read-mostly", "quantity": "read-mostly", "state": "read-mostly",
        "customer": "cold", "address": "cold", "notes": "cold", "complaints": "cold"}
    assert members(advice, "loads")["state"] == 0
    assert all(member["reason"] for member in advice["members"] if member["moved"])
    assert said(advice, "state is no longer the first member") and advice["split_size"] == 32
    text = run("advise", "--data-type=order").stdout
    assert "hot lines 3 -> 1, size 384" in text and text.endswith(advice["code"])
    assert re.search(r"price; +/\* moved: used with state, quantity in total \*/", text)
    assert run("advise", "--data-type=order", "--code").stdout == advice["code"]


def test_a_cheap_branch_of_the_hot_loop_is_not_cold(layouts):
    recording = layouts.recording()
    recording.sample(layouts.at("total", r"0x80\("), count=1000)
    recording.sample(layouts.at("total", r"0x178\("), count=6)
    recording.write()
    assert members(advise("order"), "class")["complaints"] == "read-mostly"


def test_the_word_that_holds_a_bit_field_does_not_heat_its_neighbour(layouts):
    recording = layouts.recording()
    recording.sample(layouts.at("read_flagged_wide", r"\(%rdi"), count=50)
    recording.write()
    assert members(advise("flagged"), "class") == {"wide": "read-mostly", "text": "cold"}


def test_a_scattered_struct_within_is_pointed_out(layouts):
    play(layouts, step("worth"), step("worth", access=1))
    assert said(advise("parcel"), "128 bytes apart, which only an order of struct refund")


def test_too_few_samples(layouts):
    sample_total(layouts, 5)
    advice = advise("order")
    assert (advice["verdict"], advice["code"]) == ("too few samples", None)
    assert members(advice) == members(advice, "offset_before")
    assert "too few samples" in run("advise", "--data-type=queue").stdout
    assert "too few samples" in run("advise", "--data-type=order", "--code", status=1).stderr


def test_the_advice_ends_false_sharing(layouts):
    steps = [step("write_queue_head"), step("write_queue_tail", 1), step("write_queue_done"),
             step("write_queue_done", 1), step("read_queue_limit", 1)]
    play(layouts, *steps)
    advice = advise("queue")
    assert members(advice) == {"head": 0, "tail": 64, "done": 128, "limit": 192}
    assert said(advice, "crosses an allocator size class") and said(advice, "done is truly shared")
    play(compiled(applied("queue", advice["code"])), *steps)
    assert pick(rows("sharing"), "member", "kind") == [("done", "true")]
    assert "already good" in run("advise", "--data-type=queue").stdout


@pytest.mark.parametrize("line", [64, 128])
def test_a_writer_is_kept_from_readers(layouts, line):
    play(layouts, step("write_table_lookups"), step("read_table_mask", 1),
         step("read_table_seed", 2))
    advice = advise("table", "--cacheline", line)
    lines = {name: offset // line for name, offset in members(advice).items()}
    assert lines["mask"] == lines["seed"] != lines["lookups"]
    assert members(advice, "class")["lookups"] == "hot-written"
    assert said(advice, f"needs {line}-byte alignment")


def test_gathering_makes_no_new_fight(layouts):
    play(layouts, step("write_table_far"), step("read_table_mask"))
    assert advise("table")["hot_lines_after"] == 1
    play(layouts, step("write_table_far"), step("read_table_mask", 1))
    assert advise("table")["verdict"] == "already good"


def test_a_lock_stays_with_what_it_guards(layouts):
    play(layouts, *(step("add_guarded", thread, access=access)
                    for thread in (0, 1) for access in (0, 1)))
    advice = advise("guarded")
    assert members(advice, "contended") == {"busy": 1, "total": 1}
    assert advice["verdict"] == "already good"


def test_locks_that_other_functions_take_keep_their_data_and_leave_each_other(layouts):
    def under(lock, data):
        return [one for thread in (0, 1) for one in (
            step("write_spinlock_word", thread, OBJECT + lock), step(f"write_bank_{data}", thread))]

    play(layouts, *under(0, "deposits"))
    assert advise("bank")["verdict"] == "already good"
    play(layouts, *under(0, "deposits"), *under(16, "withdrawals"))
    assert members(advise("bank")) == {
        "in_lock": 0, "deposits": 8, "out_lock": 64, "withdrawals": 72}


def test_neighbours_are_padded_and_elements_are_named(layouts):
    play(layouts, step("write_counter_count"), step("write_counter_count", 1, OBJECT + 8),
         step("write_slot", 0, OBJECT + 256, 1), step("write_slot", 1, OBJECT + 256, 5))
    assert advise("counter")["code"].endswith("} __attribute__((aligned(64)));\n")
    assert said(advise("tallies"), "the elements of slots fight")


def test_a_common_header_and_a_flexible_array_stay(layouts):
    play(layouts, step("read_string_hash"), step("read_string_length"),
         step("read_object_kind", at=OBJECT + 4096))
    advice = advise("string")
    order = list(members(advice))
    assert (order[:2], order[-1], advice["hot_lines_after"]) == (["next", "kind"], "tail", 1)
    assert said(advice, "as struct object starts the same way")


def test_a_struct_that_merely_looks_alike_gives_a_warning(layouts):
    recording = layouts.recording()
    recording.sample(layouts.at("total", r"0x80\("), count=200)
    recording.sample(layouts.at("read_refund_price"))
    recording.write()
    advice = advise("order")
    assert advice["hot_lines_after"] == 1 and said(advice, "struct refund starts the same way: if")


def test_a_member_that_is_used_through_a_pointer_is_hot(layouts):
    play(layouts, step("read_device_id"), step("write_spinlock_word", at=OBJECT + 128),
         step("read_device_opens"))
    advice = advise("device")
    assert members(advice, "class")["lock"] == "hot-written" and members(advice)["lock"] < 64
    assert said(advice, "locks (mutex)")


def test_an_embedded_struct_is_hot_however_long_ago_its_holder_was_seen(layouts):
    def lock_class(offset):
        play(layouts, step("read_device_id"), step("write_spinlock_word", at=OBJECT + offset),
             step("read_device_opens"), gap=10**9)
        return members(advise("device"), "class")["lock"]

    assert lock_class(128) == "hot-written"
    assert lock_class(136) == "cold"


def test_nothing_crosses_a_marker(layouts):
    play(layouts, *(step(f"read_marked_{name}") for name in ("first", "second", "third")))
    assert list(members(advise("marked"))) == [
        "first", "second", "before", "copied_from_here", "third", "after"]


def test_types_are_ranked_by_gain(layouts):
    recording = timed(layouts)
    play(layouts, step("read_string_hash"), step("read_string_length"), recording=recording)
    play(layouts, step("read_table_mask", at=OBJECT + 4096), rounds=500, recording=recording)
    play(layouts, step("write_counter_count", at=OBJECT + 8192), rounds=3, recording=recording)
    assert pick(rows("advise"), "type", "verdict") == [
        ("struct string", "reorder"), ("struct table", "already good"),
        ("struct counter", "too few samples")]
    assert "advise --data-type='struct string'" in run("advise").stdout


def test_what_cannot_be_ordered(layouts):
    play(layouts, step("read_either"))
    assert "it is a union" in run("advise", "--data-type=either").stdout
    assert "no struct or union named" in run("advise", "--data-type=absent", status=1).stderr
    assert "--data-type=NAME" in run("advise", "--code", status=2).stderr


BASES = """
struct Empty {};
struct Plain { long a; char b; };
struct Virtual { virtual ~Virtual() {} long a; char b; };
"""


@pytest.mark.parametrize("head, methods", [
    (": Plain", ""), (": Virtual", ""), (": Empty, Virtual, Plain", ""),
    ("", "virtual void f() {}")])
def test_bases_and_the_vtable_pointer_stay_first(head, methods):
    source = pathlib.Path("shape.cc").absolute()
    source.write_text(f"""{BASES}
        struct Shape {head} {{ {methods}
            long x; char cold[127]; char tag; char more[128]; int y; }};
        extern "C" long area(Shape *shape) {{ return shape->tag + shape->y; }}
        Shape shape; int main() {{}}""")
    program = compiled(source, compiler="g++")
    play(program, step("area"), step("area", access=1))
    advice = advise("Shape")
    assert advice["hot_lines_after"] == 1 and said(advice, "constructed in their new order")
    checks = "".join(f"static_assert(__builtin_offsetof(Shape, {name}) == {offset});"
                     for name, offset in members(advice).items()
                     if name.isalpha() and name.islower())
    source.write_text(BASES + advice["code"] + checks
                      + f"static_assert(sizeof(Shape) == {advice['size_after']});")
    assert checks.count("static_assert") == 5
    output_of("g++", "-std=c++17", "-w", "-fsyntax-only", source)
