# SPDX-License-Identifier: GPL-2.0-or-later
"""The callers that record finds in programs without frame pointers, as perf reads them."""
import os
import pathlib
import platform
import re
import shutil
import subprocess

import pytest
from harness import PROGRAM, ROOT, build, output_of, run

PARANOID = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
TIMER = ("-e", "cpu-clock:u")
FRAMES = "leaf spin variable_frame realigned_frame go main"

pytestmark = pytest.mark.skipif(PARANOID > 2 and not IS_ROOT, reason="perf events are forbidden")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("unwound.c", "-pthread", "-fomit-frame-pointer", "-fno-builtin",
                 output=tmp_path_factory.mktemp("bin") / "unwound")


def chains(*options):
    """Each sample's functions, innermost first and up to main, as one string."""
    text = output_of("perf", "script", "-f", "--no-inline", "--max-stack=999", "-F", "ip,sym",
                     *options)
    names = (" ".join(line.split(None, 1)[1] for line in sample.strip().splitlines())
             for sample in text.split("\n\n") if sample.strip())
    return [re.sub(r"\bmain .*", "main", chain) for chain in names]


def of_leaf():
    return {chain for chain in chains() if chain.startswith("leaf")}


def folded(*options):
    result = run("report", "--format", "folded", *options)
    return result.stdout, result.stderr


@pytest.mark.parametrize("flags", [(), ("-static",), ("-no-pie", "-Wl,--build-id=none"),
                                   ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")])
def test_a_default_recording_has_the_callers(flags):
    source = pathlib.Path("plain.c")
    # Beside assembly code with directives, gcc's own tables would be in .eh_frame too.
    source.write_text(re.sub(r"\.cfi_[^;\\]*", "", (ROOT / "tests/programs/unwound.c").read_text()))
    run("record", *TIMER, "--", build(source.absolute(), "-fomit-frame-pointer", *flags), "frames")
    assert of_leaf() == {FRAMES}


def test_only_the_dwarf_mode_keeps_the_bytes_of_the_stack(program):
    for options, is_kept in ((), False), (("-g",), False), (("--call-graph", "dwarf,4096"), True):
        run("record", *TIMER, *options, "--", program, "frames")
        assert (b"hunter2" in pathlib.Path("perf.data").read_bytes()) == is_kept
        assert "main;go;realigned_frame;variable_frame;spin;leaf" in folded()[0]


def test_callers_can_be_turned_off(program):
    run("record", *TIMER, "--call-graph", "none", "--", program, "frames")
    assert "CALLCHAIN" not in output_of("perf", "evlist", "-v")


def test_a_report_says_that_chains_were_cut_and_g_takes_them_whole(program):
    run("record", *TIMER, "--", program, "deep")
    assert of_leaf() == {"leaf spin" + " recurse" * 11}
    assert re.search("cut at the recorded depth.* -g", folded()[1])
    run("record", *TIMER, "-g", "--", program, "deep")
    assert of_leaf() == {"leaf spin" + " recurse" * 41 + " go main"}
    assert "cut" not in folded()[1]


@pytest.mark.parametrize("way", ["undescribed", "misdescribed"])
def test_a_chain_ends_in_code_whose_frame_is_not_known(program, way):
    run("record", *TIMER, "-g", "--", program, way)
    assert of_leaf() == {f"leaf spin {way}"}
    assert "without call frame information" in folded()[1]


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_libc_and_its_stubs(linker):
    run("record", *TIMER, "--",
        build("unwound.c", "-fomit-frame-pointer", "-fno-builtin", f"-fuse-ld={linker}"), "libc")
    inside = [chain for chain in chains() if re.match(r"\S*strlen|ask_libc", chain)]
    assert inside and all(re.fullmatch(r"(\S+ )?ask_libc go main", chain) for chain in inside)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="arm64's vdso has no signal frame")
def test_a_signal_handler_leads_to_what_it_interrupted(program):
    run("record", *TIMER, "-g", "--", program, "signal")
    chain, = of_leaf()
    assert re.fullmatch(r"leaf spin handler \S+ (\S+ )*interrupted go main", chain)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="arm64's vdso has no .eh_frame")
def test_the_vdso(program):
    run("record", *TIMER, "--", program, "vdso")
    found = chains()
    assert sum(chain.endswith("ask_vdso go main") for chain in found) > 0.8 * len(found)


def test_a_thread_and_a_child_and_another_program(program):
    other = build("unwound.c", "-O1", "-fomit-frame-pointer", output="other")
    run("record", *TIMER, "-g", "--", program, "thread", "fork", "frames", "exec", other, "deep")
    assert {re.sub("thread .*", "thread", chain) for chain in of_leaf()} == {
        "leaf spin thread", FRAMES, "leaf spin" + " recurse" * 41 + " go main"}


def test_a_library_in_the_place_of_another(program):
    for name, room in ("first", 24), ("second", 200):
        build("unwound.c", "-shared", "-fPIC", "-fomit-frame-pointer", f"-DLIBRARY={name}",
              f"-DROOM={room}", output=f"{name}.so")
    run("record", *TIMER, "--", program, "first", "second", "first")
    assert of_leaf() == {f"leaf spin {name} call_library go main" for name in ("first", "second")}


def test_a_running_program_whose_file_is_deleted(program):
    copy = shutil.copy(program, "./copy")
    pipe = subprocess.PIPE
    with subprocess.Popen([copy, "wait", "frames"], stdin=pipe, stdout=pipe) as target:
        target.stdout.readline()
        os.unlink(copy)
        with subprocess.Popen([PROGRAM, "record", *TIMER, "-p", str(target.pid), "--", "sh", "-c",
                               "echo; exec cat"], stdin=pipe, stdout=pipe) as recorder:
            recorder.stdout.readline()
            target.stdin.close()
            assert recorder.wait() == 0
    assert "main;go;realigned_frame;variable_frame;spin;leaf" in folded()[0]


@pytest.mark.skipif(not IS_ROOT, reason="needs root")
def test_the_whole_system_and_the_kernels_own_part(program):
    run("record", "-a", "-e", "cpu-clock", "--", program, "kernel", "frames")
    found = chains("--comms", "unwound")
    assert FRAMES in found
    assert any(re.search(r"(do_syscall_64|el0_svc) .*ask_kernel go main", chain) for chain in found)


def test_page_faults_have_callers_only_when_asked(program):
    run("record", "-e", "page-faults:u", "--", program, "frames")
    assert "CALLCHAIN" not in output_of("perf", "evlist", "-v")
    run("record", "-e", "page-faults:u", "-g", "--", program, "thread")
    assert any(re.search("pthread_create.* go main", chain) for chain in chains())


def test_a_recording_by_perf_with_stacks(program):
    output_of("perf", "record", "-o", "perf.data", *TIMER, "--call-graph", "dwarf", "--", program,
              "frames")
    stacks = [line for line in folded()[0].splitlines() if ";leaf;" in line]
    assert stacks and all("main;go;realigned_frame;variable_frame;spin;leaf;" in line
                          for line in stacks)


def test_a_kept_recording_with_default_callers_is_still_read():
    """Made with: record -z -F 500 -e cpu-clock:u -- ./unwound frames deep undescribed"""
    path = ROOT / "tests/data/recorded-callers.data"
    stacks, notes = folded("-i", path, "--symfs", ".")
    assert max(line.count(";") for line in stacks.splitlines()) == 13
    assert "cut at the recorded depth" in notes and "without call frame information" in notes
