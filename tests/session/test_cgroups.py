# SPDX-License-Identifier: GPL-2.0-or-later
"""The sort key and the filter `cgroup`, on made-up recordings."""
import pytest

import perfdata
from harness import rows, run
from touches import pick, touches_fixture  # noqa: F401

CGROUPS = {1: "/", 20: "/web", 21: "/web/api", 30: "/webcam"}


def write(touches, path="perf.data", cgroups=CGROUPS, fields=0):
    """Each cgroup has as many samples as its id, and one that is not named has 7."""
    recording = touches.recording(perfdata.Event(fields=perfdata.BASIC | perfdata.CGROUP | fields))
    for number, name in cgroups.items():
        recording.cgroup(number, name)
    for number in (*cgroups, 7):
        recording.sample(touches.at("load_id"), cgroup=number, count=number)
    recording.write(path)


def by_cgroup(*options):
    return dict(pick(rows("report", "-s", "cgroup", *options), "cgroup", "samples"))


@pytest.mark.parametrize("fields", [0, perfdata.PHYS_ADDR | perfdata.DATA_PAGE_SIZE])
def test_samples_are_sorted_by_cgroup(touches, fields):
    write(touches, fields=fields)
    assert by_cgroup() == {"/webcam": "30", "/web/api": "21", "/web": "20", "[cgroup 7]": "7",
                           "/": "1"}


@pytest.mark.parametrize("names, kept", [
    ("web", {"/web", "/web/api"}), ("/web/api/,webcam", {"/web/api", "/webcam"}),
    ("/", set(CGROUPS.values())), ("api", set())])
def test_the_filter_takes_a_cgroup_with_those_below_it(touches, names, kept):
    write(touches)
    assert set(by_cgroup("--cgroup", names)) == kept


def test_hosts_are_merged_by_name_and_not_by_id(touches):
    write(touches, "a", {2: "/web", 3: "/db"})
    write(touches, "b", {3: "/web"})
    assert by_cgroup("-i", "a", "-i", "b", "--cgroup", "web,db") == {"/web": "5", "/db": "3"}


def test_a_recording_without_cgroups_says_what_to_do(touches):
    recording = touches.recording()
    recording.sample(touches.at("load_id"))
    recording.write()
    assert "--all-cgroups" in run("report", "-s", "cgroup").stderr
    assert "--all-cgroups" in run("report", "--cgroup", "web", status=1).stderr
