# SPDX-License-Identifier: GPL-2.0-or-later
"""Stack copies and LBR call stacks become call chains, on both architectures."""
import re

import perfdata
import pytest
from harness import build, output_of, rows, run
from perfdata import BASIC, BRANCH_STACK, CALLCHAIN, CONTEXT_USER, Event, Recording, words

COPIES = BASIC | CALLCHAIN | perfdata.REGS_USER | perfdata.STACK_USER
CALL_STACK = 1 << 11


class Frames:
    """A recording of tests/programs/frames.S."""

    def __init__(self, arch, *flags, **event):
        self.is_arm = arch == "aarch64"
        self.binary = build("frames.S", "-shared", "-nostdlib", "-Wl,--eh-frame-hdr", *flags,
                            compiler=f"{arch}-linux-gnu-gcc")
        self.recording = Recording(Event(**{
            "fields": COPIES, "precise": 0, "excludes": "c",
            "regs": range(33 if self.is_arm else 10), **event}))
        self.bias = self.recording.map_binary(self.binary)
        self.at = {name: self.bias + address
                   for name, address in perfdata.symbols(self.binary).items()}

    def stop_in_leaf(self, pc, *returns):
        """A sample in code without a frame, under frames with these return addresses."""
        saved = [word for address in returns[1:] for word in (0, address)]
        if self.is_arm:
            regs = {30: returns[0], 31: 0x7000, 32: pc}
        else:
            regs, saved = {7: 0x7000, 8: pc}, [returns[0], *saved]
        self.recording.sample(pc, regs=regs, stack=words(*saved))

    def stacks(self):
        self.recording.write()
        text = run("report", "--no-skid", "--format", "folded").stdout
        return sorted(line.rsplit(";", 1)[0] for line in text.splitlines())


both = pytest.mark.parametrize("arch", ["x86_64", "aarch64"])


@both
def test_a_leaf_has_its_callers(arch):
    frames = Frames(arch)
    frames.stop_in_leaf(frames.at["leaf"], frames.at["after_leaf"], frames.at["after_middle"])
    assert frames.stacks() == ["top;middle;leaf"]


@pytest.mark.parametrize("signature", [0x2b << 48, 0x7f << 48, 0x5c31 << 48])
def test_a_signed_return_address(signature):
    frames = Frames("aarch64")
    frames.stop_in_leaf(frames.at["leaf"], frames.at["after_leaf"],
                        frames.at["after_middle"] | signature)
    assert frames.stacks() == ["top;middle;leaf"]


@both
def test_a_stub_that_has_no_call_frame_information(arch):
    frames = Frames(arch, *["-Wl,--no-ld-generated-unwind-info"] * (arch == "x86_64"))
    listing = output_of(f"{arch}-linux-gnu-objdump", "-d", frames.binary)
    stub = frames.bias + int(re.search(r"(\w+) <imported@plt>:", listing)[1], 16)
    for offset in (0, 4, 8, 12) if frames.is_arm else (0,):
        frames.stop_in_leaf(stub + offset, frames.at["after_stub"], frames.at["after_middle"])
    assert set(frames.stacks()) == {"top;middle;imported@plt"}


@both
def test_an_address_that_follows_no_call_is_no_caller(arch):
    frames = Frames(arch)
    frames.stop_in_leaf(frames.at["leaf"], frames.at["not_after_call"], frames.at["after_middle"])
    assert frames.stacks() == ["leaf"]


def test_a_chain_ends_where_gos_runtime_changes_stacks():
    frames = Frames("x86_64", "-Dmiddle=runtime.systemstack.abi0")
    output_of("objcopy", "--add-section", f".go.buildinfo={__file__}", frames.binary)
    frames.stop_in_leaf(frames.at["leaf"], frames.at["after_leaf"], frames.at["after_middle"])
    assert frames.stacks() == ["runtime.systemstack.abi0;leaf"]


def test_a_late_stack_counts_only_if_it_still_has_the_call_to_the_function():
    frames = Frames("x86_64", precise=2)
    for slot in "after_leaf", "after_other":
        frames.stop_in_leaf(frames.at["leaf"], frames.at[slot], frames.at["after_middle"])
    assert frames.stacks() == ["leaf", "top;middle;leaf"]


@pytest.mark.parametrize("branch_type, stack", [(CALL_STACK, "top;middle;leaf"), (8, "leaf")])
def test_lbr_gives_callers_only_as_a_call_stack(branch_type, stack):
    frames = Frames("x86_64", fields=BASIC | CALLCHAIN | BRANCH_STACK, excludes="",
                    branch_type=branch_type)
    at = frames.at
    frames.recording.sample(at["leaf"], callchain=(CONTEXT_USER, at["leaf"]), calls=[
        (at["call_of_leaf"], at["leaf"]), (at["call_of_middle"], at["middle"])])
    assert frames.stacks() == [stack]


@both
def test_code_without_a_symbol_is_decoded_and_stays_nameless(arch):
    frames = Frames(arch, fields=BASIC, precise=2)
    output_of(f"{arch}-linux-gnu-strip", "--strip-all", frames.binary)
    frames.recording.sample(frames.at["leaf"], count=2)
    frames.recording.sample(frames.at["other"])
    frames.recording.write()
    assert [(row["sym"], row["type"]) for row in rows("report", "-s", "sym,type")] == [
        ("[unknown]", "(unknown)"),
        ("[unknown]", "(no access)" if frames.is_arm else "(stack operation)")]
