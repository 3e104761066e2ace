# SPDX-License-Identifier: GPL-2.0-or-later
"""`make deps` on a made-up machine, whose apt and dpkg are scripts that note what is asked."""
import os
import pathlib
import shlex
import subprocess

import pytest

from harness import ROOT, output_of

TOOLS = {
    "sudo": 'exec "$@"',
    "dpkg-query": '[ $# = 3 ] && exec echo "installed a-part, another-part,"; '
                  'grep -qxF -- "$4" installed && printf installed',
    # Like a new container, it knows no package until the lists are updated.
    "apt-cache": r'[ -e updated ] && printf "gcc\n  Depends: cpp\n  Depends: gcc-41\n"',
    "apt-get": 'if [ "$1" = update ]; then touch updated; [ ! -e has-a-dead-source ]; '
               'else printf "%s\\n" "$@" | grep -v -e ^- -e ^install$ >>installed; fi',
}


@pytest.fixture(autouse=True)
def machine(private_home, tmp_path, monkeypatch):
    for name, script in TOOLS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "installed").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


def installs(*goals):
    """Run the first command of `make deps GOALS`, and return all that is then installed."""
    plan = output_of("make", "-sn", "-C", ROOT, "deps", *goals).replace("\\\n", "")
    output_of(*(ROOT / word for word in shlex.split(plan.splitlines()[0])))
    return set(pathlib.Path("installed").read_text().split())


def listed(pattern):
    return {line.replace("@GCC@", "41") for path in ROOT.glob(f"scripts/packages/{pattern}.txt")
            for line in path.read_text().splitlines() if not line.startswith("#")}


def test_the_demo_gets_only_what_builds_it_and_the_tests_get_the_rest():
    assert installs("demo") == listed("build")
    assert {name for name in listed("build") if not name.startswith("lib")} == {
        "gcc", "make", "pkg-config", "protobuf-c-compiler"}
    assert installs("test") == listed("*")


@pytest.mark.parametrize("goals, needed", [
    ("", "scdoc"), ("install", "scdoc"), ("dist", "git"), ("lint-page", "eslint"),
    ("bench", "time"), ("accuracy", "gcc-41-plugin-dev"), ("accuracy CORPUS=vmlinux-x86", "bison")])
def test_another_goal_gets_its_own(goals, needed):
    installed = installs(*goals.split())
    assert needed in installed and listed("build") < installed and "chromium" not in installed


def test_apt_is_left_alone_when_nothing_is_missing():
    installs("demo")
    os.unlink("updated")
    installs("demo")
    assert not os.path.exists("updated")


def test_a_dead_source_does_not_stop_the_others(capfd):
    pathlib.Path("has-a-dead-source").touch()
    assert installs("demo") == listed("build")
    assert "apt-get update failed" in capfd.readouterr().err


def test_a_missing_list_is_an_error():
    result = subprocess.run([ROOT / "scripts/install-deps", "no-such.txt"], capture_output=True)
    assert result.returncode != 0 and b"no-such.txt" in result.stderr


def test_a_name_that_an_installed_package_provides_is_not_missing():
    pathlib.Path("list.txt").write_text("a-part\nanother-part\npart\n")
    output_of(ROOT / "scripts/install-deps", "list.txt")
    assert pathlib.Path("installed").read_text().split() == ["part"]
