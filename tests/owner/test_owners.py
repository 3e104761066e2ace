# SPDX-License-Identifier: GPL-2.0-or-later
"""Owners and paths, from one exact sample at each access of a function, with a chosen chain."""
import functools
import pathlib
import re

import pytest

import perfdata
from disassembly import disassemble
from harness import build, output_of, rows, run, PROGRAM, PROGRAMS

USER_CONTEXT = 2**64 - 512
CALL_STACK = 1 << 11
BUILDS = ["gcc", "clang", "aarch64-linux-gnu-gcc"]


class Program:
    def __init__(self, binary):
        self.binary, self.code = binary, list(disassemble(binary))

    def after_call(self, function):
        """The return address of the first call in `function`."""
        own = [insn for insn in self.code if insn.function == function]
        return next(after.address for insn, after in zip(own, own[1:])
                    if re.match(r"call|blr?\b", insn.text))

    def record(self, function, callers=(), precise=0):
        """`function` is a pattern. A precise event's chain is taken after the sample."""
        event = perfdata.Event(fields=perfdata.BASIC | perfdata.CALLCHAIN) if precise else \
            perfdata.page_faults(perfdata.BASIC | perfdata.CALLCHAIN)
        recording = perfdata.Recording(event)
        bias = recording.map_binary(self.binary)
        chain = [bias + self.after_call(caller) for caller in callers]
        for insn in self.code:
            if re.fullmatch(function, insn.function) and insn.touches_memory:
                ip = bias + insn.address
                recording.sample(ip, callchain=[USER_CONTEXT, ip, *chain])
        return recording.write()

    def answers(self, *sampled, keys="owner", options=(), **how):
        found = rows("report", "-i", self.record(*sampled, **how), "-s", f"type,{keys}", *options)
        return {" ".join(row[key] for key in keys.split(",")).strip() for row in found
                if row["type"] not in ("(stack operation)", "(no access)")}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """clang describes a library's classes only if it is asked to."""
    @functools.cache
    def built(source, compiler):
        binary = tmp_path_factory.mktemp("owned") / "owned"
        flag = "-fstandalone-debug" if "clang" in compiler else "-fno-ipa-ra"
        return Program(build(source, flag, "-fno-tree-vectorize", compiler=compiler, output=binary))
    return built


@pytest.fixture(params=BUILDS)
def c(request, program):
    return program("owned.c", request.param)


def test_two_arrays_behind_pointers_are_two_owners(c):
    arrays = {"cache.scores[]", "cache.weights[]"}
    assert c.answers("blend") - arrays in ({"cache.scores", "cache.weights"},
                                           {"cache.weights|scores"})
    assert c.answers("blend") > arrays
    assert "cache -> cache.weights -> float" in c.answers("blend", keys="path")


def test_a_walk_along_links_belongs_to_the_head(c):
    assert c.answers("count_idle") == {"cache.idle"}


def test_a_path_shows_a_repeated_hop_twice_at_most(c):
    assert max(path.count("link.next") for path in c.answers("sixth_idle", keys="path")) == 2


def test_the_recorders_own_library_owns_nothing():
    library = Program(pathlib.Path(PROGRAM).with_name("libdatatype-prof-allocs.so"))
    assert len(library.answers("unwind.*", keys="type")) > 2
    assert library.answers("unwind.*") == {""}


def test_a_lock_is_the_member_that_the_caller_passed(c):
    keys = "owner,type,member,via"
    assert c.answers("take", ["take_map"], keys=keys) == {
        "cache.map_lock struct cache map_lock.taken caller"}
    assert c.answers("take", ["take_space"]) == {"space.lock"}


def test_bytes_are_charged_to_the_buffer_that_was_given(c):
    assert c.answers("count_letters", ["name_length"], keys="owner,type,member") == {
        "cache.name struct cache name"}


def test_a_tail_call_is_followed_to_its_own_argument(c):
    assert c.answers("take", ["call_jumper"]) == {"cache.list_lock"}


def test_a_frame_that_the_chain_skips_is_found_in_the_code(c):
    assert c.answers("take", ["call_list_taker"]) == {"cache.list_lock"}


def test_callers_that_disagree_name_no_single_member(c):
    """The indirect call may have entered anything, and a late chain may be another call's."""
    for answers in (c.answers("take"), c.answers("take", ["call_pointer"]),
                    c.answers("take", ["take_map"], precise=2)):
        assert answers == {"cache.list_lock|cache.map_lock|space.lock"}
    assert c.answers("take", keys="type") == {"struct spinlock"}


def test_a_choice_of_buffers_names_both(c):
    assert c.answers("count_letters", ["either_length"]) == {"user.name|user.nick"}


def test_buffers_that_take_turns_are_not_the_first_of_them(c):
    assert c.answers("count_letters", ["alternate"]) in (
        {"user[]"}, {"user.name|user.nick"})


def test_a_pointer_cannot_enter_a_function_whose_address_is_never_taken(c):
    """An indirect call counts only in a chain that skips no frame, as a branch stack's is."""
    fields = perfdata.BASIC | perfdata.CALLCHAIN | perfdata.BRANCH_STACK
    recording = perfdata.Recording(perfdata.page_faults(fields, branch_type=CALL_STACK))
    bias = recording.map_binary(c.binary)
    call = max(insn.address for insn in c.code if insn.address < c.after_call("call_with_both"))
    target = next(insn.address for insn in c.code if insn.function == "take_second")
    store = next(insn for insn in c.code if insn.function == "seize" and insn.touches_memory)
    recording.sample(bias + store.address, calls=[(bias + call, bias + target)])
    [row] = rows("report", "-i", recording.write(), "-s", "owner,type")
    assert (row["owner"], row["type"]) == ("", "struct spinlock")


def test_an_indirect_call_with_two_locks_names_neither(c):
    assert c.answers("take_exposed", ["call_with_two"], keys="owner,type") == {"struct spinlock"}


def test_without_callers_the_call_sites_agree(c):
    assert c.answers("release", keys="owner,type") == {"cache.map_lock struct cache"}


def test_owner_and_path_are_filters(c):
    assert c.answers("blend", options=["--owner=cache.scores"]) - {"cache.scores"} == {
        "cache.scores[]"}
    assert c.answers("blend", options=["--path=scores -> "]) == {"cache.scores[]"}
    plain = run("report", "-i", c.record("blend"), "--format=csv").stdout
    assert plain.startswith("type,member,")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("function, expected", [
    ("has_route", {"Router.routes"}),
    ("has_spare", {"Router.spare"}),
    ("hops_by_id", {"Router.by_id"}),
    ("port_at", {"Router.ports", "Router.ports[]"}),
    ("letter_at", {"Router.name", "Router.name[]"}),
    ("load_at", {"Router.load", "Router.load[]"}),
    ("waiting_cost", {"Router.waiting"}),
])
def test_containers_belong_to_the_member(program, compiler, function, expected):
    """Where a compiler loses the node's type, the owner is the parameter, or there is none."""
    others = {"Route.hops", "Route.cost", "router", ""}
    answers = program("containers.cc", compiler).answers(function)
    assert {answer.removesuffix("|router") for answer in answers} - others == expected


def test_a_payload_is_not_raw_storage(program):
    answers = program("containers.cc", "g++").answers("hops_by_id|waiting_cost", keys="type,member")
    assert "Route cost" in answers
    assert not [answer for answer in answers if "_M_storage" in answer]


@pytest.fixture(scope="module")
def rust(tmp_path_factory):
    binary = tmp_path_factory.mktemp("rust") / "libowned.so"
    output_of("rustc", "-g", "-O", "--crate-type=cdylib", "-Cprefer-dynamic",
              PROGRAMS / "owned.rs", "-o", binary)
    return Program(binary)


def test_rust_elements_have_their_own_type(rust):
    assert "Shop.prices[] f64" in rust.answers("price_at", keys="owner,type")
    assert rust.answers("letter_at") == {"Shop.sign", "Shop.sign[]"}


def test_the_caller_settles_which_merged_function_ran(rust):
    merged = ".*merged_.*"
    assert len({insn.function for insn in rust.code if re.match(merged, insn.function)}) == 1
    assert rust.answers(merged, ["total"]) == {"Shop.bills[]", "Bill.cents"}
    assert "Pear.grams" in rust.answers(merged, ["weigh"])
