# SPDX-License-Identifier: GPL-2.0-or-later
"""Installing, packaging, completion, and what all commands' options have in common."""
import os
import pathlib
import re
import subprocess
import tarfile

import pytest

from harness import BUILD, PROGRAM, ROOT, build, output_of, run
from touches import touches_fixture  # noqa: F401

VERSION = re.search(r"VERSION := (.*)", (ROOT / "Makefile").read_text())[1]


def make(*arguments):
    built = (f"{name}={os.path.relpath(path, ROOT)}"
             for name, path in (("BUILD", BUILD), ("PROGRAM", PROGRAM)))
    output_of("make", "-s", "-C", ROOT, *built, *arguments)


def is_a_clone():
    """In a container, the .git of a linked work tree can lead to a repository that is outside."""
    return subprocess.run(["git", "rev-parse", "--resolve-git-dir", ROOT / ".git"],
                          capture_output=True).returncode == 0


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def check_it_stands_alone(prefix):
    program = prefix / "bin/datatype-prof"
    assert output_of(program, "--version") == f"datatype-prof {VERSION}\n"
    assert str(ROOT) not in output_of("strings", "--data", program)
    demo = build(ROOT / "Documentation/examples/demo.c")
    output_of(program, "record", "-q", "--", demo)
    assert "session." in output_of(program, "report")
    maps = output_of(program, "record", "-q", "--allocs", "--", "cat", "/proc/self/maps")
    assert f"{prefix}/lib/datatype-prof/" in maps and str(ROOT) not in maps


def test_install_and_uninstall(tmp_path):
    where = (f"DESTDIR={tmp_path}/a stage", "prefix=/opt/x")
    prefix = tmp_path / "a stage/opt/x"
    commands = re.findall(r"^  (\w+)  ", run("--help").stdout, re.M)
    make("install", *where)
    assert files_in(prefix) == {
        "bin/datatype-prof", "lib/datatype-prof/libdatatype-prof-allocs.so",
        "share/bash-completion/completions/datatype-prof", "share/man/man1/datatype-prof.1",
        *(f"share/man/man1/datatype-prof-{command}.1" for command in commands)}
    check_it_stands_alone(prefix.rename(tmp_path / "moved"))
    (tmp_path / "moved").rename(prefix)
    make("uninstall", *where)
    assert not files_in(prefix) and not (prefix / "lib/datatype-prof").exists()


@pytest.mark.skipif(BUILD.name == "sanitize", reason="nobody packs a build with sanitizers")
def test_the_package_names_its_libraries_and_works(tmp_path):
    make("deb", f"DIST={tmp_path}")
    [package] = tmp_path.glob(f"datatype-prof_{VERSION}_*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libdw1", "libcapstone", "libncursesw", "libglib2"))
    output_of("dpkg-deb", "--extract", package, "unpacked")
    assert {"man/man1/datatype-prof.1.gz", "doc/datatype-prof/examples/demo.c"} <= files_in(
        pathlib.Path("unpacked/usr/share"))
    check_it_stands_alone(tmp_path / "unpacked/usr")


@pytest.mark.skipif(not is_a_clone(), reason="this is not a git clone")
def test_the_archive_has_the_sources_under_one_folder(tmp_path):
    make("dist", f"DIST={tmp_path}")
    with tarfile.open(f"datatype-prof-{VERSION}.tar.gz") as archive:
        names = {name.removeprefix(f"datatype-prof-{VERSION}/") for name in archive.getnames()}
    assert {"Makefile", "COPYING", "tools/main.c"} <= names and "datatype-prof" not in names


@pytest.mark.parametrize("words, offered", [
    (["re"], ["record", "report"]), (["annotate", "--data"], ["--data-type"]),
    (["record", "--all-cp"], ["--all-cpus"]), (["report", "--format", "=", "j"], ["json"]),
    (["report", "-s", "type,sy"], ["type,sym", "type,symoff"]), (["report", "-i", "p"], []),
    (["top", "-s", "ow"], ["owner"]), (["top", "--hide_k"], ["--hide_kernel_symbols"]),
    (["record", "--", "ls", "--all"], []), (["annotate", "--ex"], ["--explain"]),
])
def test_completion(words, offered):
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _datatype_prof "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    assert output_of("bash", "-c", script, ROOT / "scripts/completion.bash", PROGRAM,
                     *words).split() == offered


def test_short_options_may_be_joined_and_have_their_values_attached(touches):
    recording = touches.recording()
    recording.sample(touches.at("load_id"))
    recording.write("-odd.data")
    spelled_out = run("report", "-n", "-s", "sym", "-j", "2", "--input", "-odd.data").stdout
    assert "load_id" in spelled_out
    assert run("report", "-nssym", "-j2", "-i-odd.data").stdout == spelled_out
    assert run("report", "-ns", "sym", "-i", "-odd.data").stdout == spelled_out
    assert "Conn.id" in run("annotate", "load_id", "-j1", "-i-odd.data").stdout
    assert "Conn" in run("annotate", "--data-type", "-i-odd.data").stdout
    assert "-Z" in run("report", "-nZ", status=2).stderr
