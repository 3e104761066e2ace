# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a program's code and debug info are found, and which files are refused."""
import os
import pathlib
import signal
import subprocess

import pytest

import perfdata
from fake_kernel import place
from harness import PROGRAM, build, output_of, rows, run
from touches import Touches, pick, touches_fixture  # noqa: F401

APP = "/opt/vendor/app"


def record(touches, path=APP, **options):
    recording = perfdata.Recording()
    recording.map_binary(touches.binary, path=path, **options)
    recording.sample(touches.at("load_id"))
    recording.write()


def by_id(touches):
    identity = perfdata.build_id_of(touches.binary).hex()
    return f".build-id/{identity[:2]}/{identity[2:]}"


def split(binary, program, debug, *flags):
    """Install the program without symbols, and its debug file."""
    output_of("objcopy", "--only-keep-debug", *flags, place(debug, binary))
    output_of("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", place(program, binary))


def as_another_build(binary):
    return binary.read_bytes().replace(perfdata.build_id_of(binary), bytes(range(20)))


def is_typed(*options):
    return pick(rows("report", *options), "member") == [("id",)]


def report(*options):
    return run("report", "--stdio", *options).stdout


@pytest.mark.parametrize("debug", [
    "usr/lib/debug/{}.debug", "opt/vendor/app.debug", "opt/vendor/.debug/app.debug",
    "usr/lib/debug/opt/vendor/app.debug", ".debug/{}/debug"])
def test_a_separate_debug_file(touches, debug):
    record(touches)
    debug = pathlib.Path("root", debug.format(by_id(touches)))
    split(touches.binary, f"root{APP}", debug)
    assert is_typed("--symfs", "root")
    place(debug, as_another_build(debug))
    assert not is_typed("--symfs", "root")
    assert f"{debug} is from another build" in report("--symfs", "root")


def test_without_a_build_id_the_checksum_decides():
    touches = Touches(build("touches.c", "-fpie", "-pie", "-Wl,--build-id=none"))
    split(touches.binary, "app", "app.debug")
    record(touches, pathlib.Path("app").absolute())
    assert is_typed()
    with open("app.debug", "ab") as file:
        file.write(b"changed")
    assert "has no debug info; rebuild it with -g" in report()


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(touches, method):
    record(touches)
    split(touches.binary, f"root{APP}", f"root{APP}.debug", f"--compress-debug-sections={method}")
    assert is_typed("--symfs", "root")


def test_a_damaged_compressed_section_is_named(touches):
    record(touches)
    debug = pathlib.Path(f"root{APP}.debug")
    split(touches.binary, f"root{APP}", debug, "--compress-debug-sections=zlib")
    header = next(line for line in output_of("objdump", "-h", debug).splitlines()
                  if " .debug_info " in line)
    with open(debug, "r+b") as file:
        file.seek(int(header.split()[5], 16) + 40)
        file.write(bytes(32))
    assert "section .debug_info is damaged" in report("--symfs", "root")


def test_a_rebuilt_program_is_refused_until_the_cache_has_the_old_one(touches, monkeypatch):
    record(touches, place("app", as_another_build(touches.binary)).absolute())
    assert "app is not the build that was recorded" in report() and not is_typed()
    place(f".debug/{by_id(touches)}/elf", touches.binary)
    assert is_typed()
    monkeypatch.setenv("PERF_BUILDID_DIR", "elsewhere")
    assert not is_typed()
    os.rename(".debug", "elsewhere")
    assert is_typed()


def test_a_deleted_program_that_is_back(touches):
    record(touches, f"{touches.binary} (deleted)")
    assert is_typed()


def test_symfs_falls_back_on_this_machine_only_with_a_build_id(touches):
    os.mkdir("root")
    record(touches, touches.binary)
    assert is_typed("--symfs", "root")
    record(touches, touches.binary, build_id=None)
    assert "was not found" in report("--symfs", "root")


def test_symfs_may_be_a_flat_folder(touches):
    record(touches)
    place("root/app", touches.binary)
    assert is_typed("--symfs", "root")
    assert "is not a folder" in run("report", "--symfs", "root/app", status=1).stderr


def test_debuginfod(touches, monkeypatch):
    record(touches)
    served = f"server/buildid/{perfdata.build_id_of(touches.binary).hex()}"
    split(touches.binary, f"{served}/executable", f"{served}/debuginfo")
    assert f"{APP} was not found" in report()
    monkeypatch.setenv("DEBUGINFOD_URLS", pathlib.Path("server").absolute().as_uri())
    assert is_typed()


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: place(path, "#!/bin/sh\n")])
def test_something_else_in_the_programs_place(touches, make):
    record(touches, pathlib.Path("app").absolute())
    make("app")
    assert pick(rows("report"), "type") == [("(unknown)",)] and "app" in report()


def test_a_bus_error_is_explained():
    """It is what reading a mapped file raises once the file has been cut short."""
    with subprocess.Popen([PROGRAM, "report", "-i", "-"], stdin=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        # This is more than a pipe holds, so it returns only once the program is reading.
        recording = perfdata.Recording()
        recording.sample(0x1000, count=5000)
        process.stdin.write(recording.as_pipe())
        process.stdin.flush()
        process.send_signal(signal.SIGBUS)
        assert process.wait() == 1 and b"a file was cut short" in process.stderr.read()
