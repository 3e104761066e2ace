# SPDX-License-Identifier: GPL-2.0-or-later
"""report --format pprof, as the real pprof reads it."""
import os
import pty
import re
import subprocess

import pytest

import perfdata
from harness import PROGRAM, rows, run
from touches import touches_fixture  # noqa: F401


def export(name, *options):
    with open(f"{name}.pb.gz", "wb") as file:
        subprocess.run([PROGRAM, "report", "-i", name, "--format", "pprof", *options], check=True,
                       stdout=file)
    return file.name


def pprof(*arguments):
    result = subprocess.run(["go", "tool", "pprof", *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def samples_of(raw):
    """The measures, and each sample's values with its labels, from the output of -raw."""
    head, _, body = raw.partition("Samples:\n")[2].partition("\nLocations")[0].partition("\n")
    return head, [([int(value) for value in values.split()],
                   dict(re.findall(r"(\w+):\[(.*?)\](?= |$)", labels)))
                  for values, labels in re.findall(r"^([\d ]+): [\d ]+\n(.*)", body, re.M)]


def write_host(name, touches, base, period, cgroup="/web"):
    recording = perfdata.Recording(perfdata.timer(perfdata.BASIC | perfdata.CGROUP))
    recording.map_binary(touches.binary, base=base)
    recording.cgroup(period, cgroup)
    recording.sample(touches.after("load_id") - perfdata.PIE_BASE + base, period=period, count=3,
                     cgroup=period)
    recording.write(name)
    return name


def test_hosts_with_other_addresses_and_rates_merge(touches):
    files = [export(write_host("a", touches, 0x550000000000, 1000), "-s", "cgroup"),
             export(write_host("b", touches, 0x560000000000, 4000), "-s", "cgroup")]
    [row] = rows("report", "-i", "a", "-s", "owner,type,member")
    raw = pprof("-raw", *files)
    assert samples_of(raw) == ("samples/count cpu/nanoseconds", [
        ([6, 15000], {"cgroup": "/web", "owner": row["owner"], "type": "struct _conn",
                      "member": "id"})])
    assert f"{touches.binary} {perfdata.build_id_of(touches.binary).hex()}" in raw
    assert re.findall(r"^ +\d+: 0x0 (?:M=\d+ )?(.*?) \S*:\d+ s=0", raw, re.M) == [
        "member: struct _conn.id", "type: struct _conn", f"owner: {row['owner']}", "load_id"]
    assert re.search(r"15us +100%.* member: struct _conn.id", pprof("-top", *files))


def test_an_idle_host_merges_with_a_busy_one(touches):
    perfdata.Recording(perfdata.timer()).write("idle")
    busy = write_host("busy", touches, perfdata.PIE_BASE, 1000)
    assert samples_of(pprof("-raw", export("idle"), export(busy)))[1][0][0] == [3, 3000]


@pytest.mark.parametrize("order, measures, values", [
    ("percent", "samples/count memory_latency/cycles", [2, 2 * 100 * 30]),
    ("page-faults", "samples/count page-faults/count", [1, 7]), ("samples", "samples/count", [3])])
def test_weights_have_their_units(touches, order, measures, values):
    recording = touches.recording(perfdata.memory_loads(), perfdata.page_faults())
    recording.sample(touches.at("load_id"), period=100, weight=30, count=2,
                     data_src=perfdata.data_source())
    recording.sample(touches.at("load_id"), event=1, period=7)
    recording.write()
    found, [sample] = samples_of(pprof("-raw", export("perf.data", "--order", order)))
    assert (found, sample[0]) == (measures, values)
    assert "a mean" in run("report", "--format=pprof", "--order=mean_latency", status=2).stderr


def test_names_stay_text(touches):
    write_host("a", touches, perfdata.PIE_BASE, 1, cgroup="/\033[2J\udcff")
    assert samples_of(pprof("-raw", export("a", "-s", "cgroup")))[1][0][1]["cgroup"].isprintable()


def test_a_terminal_gets_no_binary(touches):
    write_host("perf.data", touches, perfdata.PIE_BASE, 1)
    ours, theirs = pty.openpty()
    result = subprocess.run([PROGRAM, "report", "--format", "pprof"], stdout=theirs,
                            stderr=subprocess.PIPE, text=True)
    os.close(theirs)
    os.close(ours)
    assert result.returncode == 2 and "send it to a file" in result.stderr
