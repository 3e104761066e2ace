# SPDX-License-Identifier: GPL-2.0-or-later
"""Percentages are shares of time, in every view, and unlike things are never added."""
import json
import re

import pytest

import perfdata
from harness import rows, run
from perfdata import BASIC, MEMORY, PERIOD, RAW_PMU, Event, data_source
from touches import pick, touches_fixture  # noqa: F401

RAM = data_source(level="RAM")
MILLISECOND = 10**6


def shares(*arguments):
    return {row["member"]: float(row["percent"]) for row in rows("report", *arguments)}


def folded(*arguments):
    text = run("report", "--format", "folded", *arguments).stdout
    return {member: int(amount) for member, amount in re.findall(r"\.(\S+) (\d+)$", text, re.M)}


def two_events(touches, first, second, **fields):
    """Three parts of the first event on `id`, and one of the second on `next`."""
    recording = touches.recording(first, second)
    recording.sample(touches.at("load_id"), 0, count=3, exact=True, **fields)
    recording.sample(touches.at("linked_after"), 1, exact=True, **fields)
    recording.write()
    return shares()


@pytest.fixture
def pebs(touches):
    """Loads that wait for 9,000 cycles in all, and ten times as many stores that hit L1."""
    recording = touches.recording(perfdata.memory_loads(), perfdata.memory_stores())
    recording.sample(touches.at("load_id"), 0, count=10, period=10, weight=90, data_src=RAM)
    recording.sample(touches.at("store_state"), 1, count=10, period=100,
                     data_src=data_source("store"))
    recording.write()


def test_slow_loads_outweigh_many_stores_in_every_view(pebs):
    assert shares() == {"id": 90, "state": 10}
    assert shares("--percent-limit", "50") == {"id": 90}
    assert folded() == {"id": 90, "state": 10}
    assert folded("--order", "samples") == {"id": 10, "state": 10}
    assert folded("--order", "percent") == {"id": 9000, "state": 1000}
    layout = rows("annotate", "--data-type=_conn")
    assert {("id", "90.0"), ("state", "10.0")} <= set(pick(layout, "member", "percent"))
    assert rows("callers", "load_id")[0]["percent"] == "90.0"
    assert "of memory time (20 samples)" in run("annotate", "--data-type=_conn").stdout
    assert "of memory time (20 samples)" in run("advise", "--data-type=_conn").stdout
    assert pick(rows("diff", "perf.data", "perf.data"), "member", "cost_after") == [
        ("id", "9000"), ("state", "1000")]
    exported = run("report", "--format", "callgrind").stdout
    assert "events: weight samples period" in exported and "totals: 100 20 1100" in exported


def test_relative_shares_are_of_what_passes_the_filters(pebs):
    for chosen in ("-S", "store_state"), ("--time", "60%-100%"):
        assert shares(*chosen, "--percentage", "relative") == {"state": 100}
    assert shares("-S", "store_state", "--percentage", "absolute") == {"state": 10}
    assert "10 of 20 samples" in run("report", "-Sload_id", "--percentage=relative").stdout
    assert "relative or absolute" in run("report", "--percentage", "all", status=2).stderr


def test_latency_and_events_are_weighted_by_the_period(touches):
    loads = perfdata.memory_loads()
    recording = touches.recording(loads, perfdata.memory_stores())
    recording.sample(touches.at("load_id"), period=97, weight=100, data_src=RAM)
    recording.sample(touches.at("load_id"), period=1, weight=198, data_src=RAM)
    recording.sample(touches.at("linked_after"), count=3, period=1, weight=400, data_src=RAM)
    recording.sample(touches.at("store_state"), 1, data_src=data_source("store"))
    recording.write()
    for column in "latency", loads.name:
        assert pick(rows("report", "--order", column), "member", "mean_latency")[:2] == [
            ("id", "101.0"), ("next", "400.0")]


def test_what_was_not_timed_costs_what_its_level_usually_does(touches):
    recording = touches.recording(Event("ibs_op//", 11, 0, MEMORY, precise=0))
    recording.sample(touches.at("add", "lea"), count=50, exact=True, data_src=data_source(None))
    recording.sample(touches.at("load_id"), count=10, exact=True, data_src=data_source())
    recording.sample(touches.at("linked_after"), exact=True, weight=300, data_src=RAM)
    for tid, source in enumerate([{}, {"hit": False}, {"level": "L3"}, {"level": "RAM"},
                                  {"level": "L2", "snoop": "hitm"}]):
        recording.sample(touches.at("store_state"), tid=tid, exact=True,
                         data_src=data_source("store", **source))
    recording.write()
    assert folded("--order", "percent", "-S", "load_id,linked_after") == {"id": 40, "next": 300}
    assert [folded("--order", "percent", "--tid", tid)["state"] for tid in range(5)] == [
        1, 14, 50, 250, 100]


def test_the_leader_of_the_loads_counts_for_nothing(touches):
    aux = Event("cpu/mem-loads-aux/", RAW_PMU, 0x8203, MEMORY)
    assert two_events(touches, aux, perfdata.memory_loads(), data_src=RAM) == {"next": 100}


@pytest.mark.parametrize("first, second", [
    (Event("cpu_core/cycles/", config=4 << 32), Event("cpu_atom/cycles/", config=10 << 32)),
    (Event("cpu_core/l2.miss/", 4, 0x24), Event("cpu_atom/l2.miss/", 10, 0x2e)),
    (Event("armv8_cortex_a53/cpu_cycles/", 8, 17), Event("armv8_cortex_a72/cpu_cycles/", 9, 17)),
    (Event("cycles:u", excludes="k"), Event("cycles:k", excludes="u")),
    (Event("cpu_core/mem-loads/", 4, 0x1cd, MEMORY),
     Event("cpu_atom/mem-loads/", 10, 0x5d0, MEMORY)),
], ids=lambda event: event.name)
def test_parts_of_one_thing_are_added(touches, first, second):
    assert two_events(touches, first, second, data_src=RAM) == {"id": 75, "next": 25}


@pytest.mark.parametrize("first, second", [
    (perfdata.page_faults(), perfdata.timer()),
    (perfdata.timer(), Event("cycles")),
    (Event("instructions", config=1), Event("cycles")),
    (Event("cycles"), perfdata.memory_loads()),
    (Event("l1d-miss", fields=MEMORY), Event("memory", fields=MEMORY)),
], ids=lambda event: event.name)
def test_percent_is_of_the_best_measure_of_time_alone(touches, first, second):
    assert two_events(touches, first, second, data_src=RAM) == {"next": 100, "id": 0}
    assert f"percent is of {second.name} only" in run("report").stdout
    assert rows("report", "--order", first.name)[0][first.name + "_percent"] == "100.0"


@pytest.mark.parametrize("first, second", [
    (Event("cache-misses", config=3), perfdata.page_faults()),
    (Event("cpu/event=1/", RAW_PMU, 1), Event("cpu/event=2/", RAW_PMU, 2)),
    (perfdata.timer(), Event("task-clock", perfdata.SOFTWARE, 1)),
], ids=lambda event: event.name)
def test_other_counts_and_a_second_clock_are_not_added(touches, first, second):
    assert two_events(touches, first, second) == {"id": 100, "next": 0}


@pytest.mark.parametrize("has_period", [True, False])
def test_recordings_at_different_rates_merge_by_time(touches, has_period):
    for name, function, rate in ("slow", "load_id", 10), ("fast", "store_state", 160):
        fields = BASIC if has_period else BASIC & ~PERIOD
        recording = touches.recording(perfdata.timer(fields, period=rate, is_frequency=True))
        recording.sample(touches.after(function), count=rate, period=10**9 // rate)
        recording.write(name)
    assert shares("-i", "slow", "-i", "fast") == {"id": 50, "state": 50}
    assert folded("-i", "slow", "-i", "fast") == {"id": 160, "state": 160}


def test_diff_keeps_faults_out_of_the_time_and_tells_of_them(touches):
    for name, faults in ("before", 10), ("after", 1000):
        recording = touches.recording(perfdata.timer(), perfdata.page_faults())
        recording.sample(touches.after("load_id"), count=50, period=MILLISECOND)
        recording.sample(touches.at("store_state"), 1, count=faults, addr=0x5008)
        recording.write(name)
    result = json.loads(run("diff", "before", "after", "--format", "json").stdout)
    assert (result["unit"], result["after"]["cost"]) == ("ns", 50 * MILLISECOND)
    assert "page-faults went from 10 to 1,000" in run("diff", "before", "after").stdout
    assert pick(rows("diff", "before", "after", "--metric", "page-faults"), "member", "status") == [
        ("state", "more")]


def test_one_slow_load_is_noise_and_no_ground_for_advice(touches):
    for name, slow in ("before", 0), ("perf.data", 1):
        recording = touches.recording(perfdata.memory_loads())
        recording.sample(touches.at("load_id"), count=400, weight=30, data_src=RAM)
        recording.sample(touches.at("load_id"), count=slow, weight=9000, data_src=RAM)
        recording.sample(touches.at("linked_after"), weight=9000, data_src=RAM)
        recording.write(name)
    assert pick(rows("diff", "before", "perf.data"), "member", "status")[0] == ("id", "noise")
    assert "too few samples" in run("advise", "--data-type=link").stdout


def test_a_member_that_is_cheap_but_often_used_is_not_cold(touches):
    recording = touches.recording(Event("ibs_op//", 11, 0, MEMORY, precise=0))
    recording.sample(touches.at("load_id"), count=1000, exact=True, weight=400, data_src=RAM)
    recording.sample(touches.at("queued_before"), count=30, exact=True, data_src=data_source())
    recording.write()
    advice = json.loads(run("advise", "--data-type=_conn", "--format", "json").stdout)
    assert advice["hot_lines_before"] == 2
