# SPDX-License-Identifier: GPL-2.0-or-later
"""record -G and --all-cgroups on the running kernel, in cgroups that the tests make and remove."""
import os
import pathlib
import re
import shlex
import subprocess

import pytest

from harness import build, output_of, rows, run

SPIN = ("-e", "cpu-clock:u")


def cgroup_mount():
    table = pathlib.Path("/proc/self/mountinfo").read_text()
    found = (re.search(r" / (\S+) .* - cgroup .*\bperf_event\b", table)
             or re.search(r" / (\S+) .* - cgroup2 ", table))
    return found and pathlib.Path(found[1])


@pytest.fixture(name="top")
def own_cgroup():
    """The folder of a new cgroup, with `a` and `b` in it."""
    mount = cgroup_mount()
    if os.geteuid() or not mount or not os.access(mount, os.W_OK):
        pytest.skip("needs root and a writable cgroup file system")
    top = mount / f"datatype-prof-test-{os.getpid()}"
    (top / "a").mkdir(parents=True)
    (top / "b").mkdir()
    yield top
    for folder, _, _ in os.walk(top, topdown=False):
        os.rmdir(folder)


@pytest.fixture(scope="module", name="program")
def program_fixture(tmp_path_factory):
    return build("recorded.c", "-pthread", output=tmp_path_factory.mktemp("bin") / "recorded")


def inside(folder, command):
    return "sh -c " + shlex.quote(f"echo $$ >{folder}/cgroup.procs && exec {command}")


def spinners(*options):
    """The samples of spin() in each cgroup, by the last part of its name."""
    return {row["cgroup"].rpartition("/")[2]: int(row["samples"])
            for row in rows("report", "-s", "cgroup", "-S", "spin", *options)}


def test_only_the_named_cgroups_are_sampled(top, program):
    script = "; ".join([f"mkdir {top}/a/later {top}/c"] + [
        inside(top / name, f"{program} spin=30") for name in ("a/later", "b", "c")])
    run("record", "-N", *SPIN, "-G", f"{top.name}/a,{top}/b", "sh", "-ec", script)
    ours = spinners()
    assert ours.keys() == {"later", "b"}
    assert len(rows("report", "-s", "cgroup")) == 2
    theirs = output_of("perf", "report", "--stdio", "-g", "none", "--no-children", "-n", "-S",
                       "spin", "-s", "cgroup,sym", stderr=subprocess.DEVNULL)
    assert {name: int(count) for count, name in re.findall(r"(\d+) +/\S+/(\w+)", theirs)} == ours


@pytest.mark.parametrize("recorder", ["ours", "perf"])
def test_all_cgroups(top, program, recorder):
    script = "; ".join(inside(top / name, f"{program} spin=30") for name in "ab")
    arguments = ("record", "-q", "-N", "-operf.data", *SPIN, "--all-cgroups", "sh", "-ec", script)
    run(*arguments) if recorder == "ours" else output_of("perf", *arguments)
    assert spinners().keys() == {"a", "b"}
    assert spinners("--cgroup", f"{top.name}/b").keys() == {"b"}


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_container_has_its_own_file_at_a_path_of_the_host(top, build_id):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    flags = ("-pthread", f"-Wl,--build-id={build_id}")
    path = build("recorded.c", *flags, "-Dspin=spin_of_the_host", output="app")
    build("recorded.c", *flags, output="contained")
    script = f"mount --bind contained {path}; exec {path} spin=100"
    run("record", *SPIN, "-G", top.name, "sh", "-ec",
        inside(top / "a", "unshare -m sh -ec " + shlex.quote(script)))
    os.remove("contained")
    assert rows("report", "-s", "sym", "-d", "app")[0]["sym"] == "spin"


def test_a_cgroup_that_is_not_there(top):
    assert "no cgroup" in run("record", "-G", top / "z", "true", status=1).stderr
    assert not os.path.exists("perf.data")
