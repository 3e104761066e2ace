# SPDX-License-Identifier: GPL-2.0-or-later
"""`report`: which instruction a sample is charged to, its data address, and its metrics."""
import json

import perfdata
from harness import rows, run
from perfdata import BASIC, MEMORY, REGS_INTR, REGS_USER, X86_REGS, data_source
from touches import pick, touches_fixture  # noqa: F401

REGS = tuple(X86_REGS.values())
RAX, RDI = X86_REGS["ax"], X86_REGS["di"]


def test_a_timer_sample_goes_to_the_access_before_it(touches):
    recording = touches.recording(perfdata.timer())
    recording.sample(touches.after("load_id"))
    recording.write()
    assert pick(rows("report", "-s", "ip,member"), "ip", "member") == [
        (hex(touches.at("load_id")), "id")]
    assert "charged to the access before" in run("report").stdout
    assert pick(rows("report", "-s", "ip,type", "--no-skid"), "ip", "type") == [
        (hex(touches.after("load_id")), "(stack operation)")]


def test_a_timer_sample_after_a_call_belongs_to_the_return(touches):
    recording = touches.recording(perfdata.timer())
    recording.sample(touches.after("matches", "call"))
    recording.write()
    assert pick(rows("report"), "type") == [("(stack operation)",)]


def test_only_a_hardware_sample_moves_from_a_fused_branch(touches):
    branch = touches.after("matches")
    recording = touches.recording(perfdata.Event(), perfdata.page_faults())
    recording.sample(branch, period=2)
    recording.sample(branch, event=1, addr=0x5000, exact=True)
    recording.write()
    assert pick(rows("report", "-s", "ip,member"), "ip", "member") == [
        (hex(touches.at("matches")), "id"), (hex(branch), "")]


def test_a_watchpoint_reports_the_instruction_after(touches):
    recording = touches.recording(perfdata.Event("mem:0x5008", perfdata.BREAKPOINT, precise=0,
                                                 breakpoint_type=3))
    recording.sample(touches.after("store_state"))
    recording.write()
    assert pick(rows("report", "-s", "member,op"), "member", "op") == [("state", "store")]


def test_a_fault_on_fetching_code_is_no_access(touches):
    recording = touches.recording(perfdata.page_faults())
    recording.sample(touches.at("load_id"), addr=0x5010, count=2)
    recording.sample(touches.at("load_id"), addr=touches.at("load_id"))
    recording.write()
    assert pick(rows("report"), "type", "member") == [("struct _conn", "id"), ("(no access)", "")]


def test_registers_give_the_address_unless_they_were_overwritten(touches):
    recording = touches.recording(perfdata.timer(BASIC | REGS_USER, regs=REGS))
    recording.sample(touches.after("load_id"), regs={RDI: 0x7038}, count=2)
    recording.sample(touches.after("second_next", index=1), regs={RAX: 0x9000})
    recording.write()
    assert pick(rows("report", "-s", "member,dcacheline"), "member", "dcacheline") == [
        ("id", "0x7040"), ("next", "")]


def test_a_pointer_into_a_global_names_the_global(touches):
    total = perfdata.PIE_BASE + perfdata.symbols(touches.binary)["total"]
    recording = touches.recording(perfdata.timer(BASIC | REGS_USER, regs=REGS))
    recording.sample(touches.after("load_scalar"), regs={RDI: total}, count=2)
    recording.sample(touches.after("load_scalar"), regs={RDI: 0x9000})
    recording.write()
    assert pick(rows("report", "-s", "variable"), "variable") == [("total",), ("counter",)]


def test_contradicted_samples_are_rejected_and_counted(touches):
    total = perfdata.PIE_BASE + perfdata.symbols(touches.binary)["total"]
    recording = touches.recording(perfdata.memory_loads(MEMORY | REGS_INTR, regs=REGS))
    for ip, address in ((touches.at("load_id"), 0x7010), (touches.at("load_total"), total),
                        (touches.at("load_id"), 0x7018), (touches.at("load_total"), total + 64),
                        (touches.at("store_state"), 0x7008), (touches.at("add", "lea"), 0x7000)):
        recording.sample(ip, addr=address, regs={RDI: 0x7000}, data_src=data_source("load"))
    recording.write()
    report = json.loads(run("report", "--format", "json").stdout)
    assert pick(report["rows"], "type", "samples") == [
        ("(unknown)", 4), ("long int", 1), ("struct _conn", 1)]
    assert report["rejected_samples"] == 4 and "4 samples rejected" in run("report").stdout


def test_addresses_are_checked_wherever_the_program_was_loaded(touches):
    recording = touches.recording(perfdata.memory_loads(MEMORY))
    total = perfdata.symbols(touches.binary)["total"]
    for pid in range(1, 17):
        bias = recording.map_binary(touches.binary, base=(1 << 40) + pid * 0x1000, pid=pid)
        shift = bias - perfdata.PIE_BASE
        recording.sample(touches.at("load_id") + shift, pid=pid, addr=0x7010, count=500)
        for address in bias + total, 0x7000:
            recording.sample(touches.at("load_total") + shift, pid=pid, addr=address)
    recording.write()
    assert pick(rows("report", "--time", "0%-100%"), "type", "samples") == [
        ("struct _conn", "8000"), ("(unknown)", "16"), ("long int", "16")]


def test_events_and_latency_are_columns_that_can_order_the_rows(touches):
    loads, stores = perfdata.memory_loads(), perfdata.memory_stores()
    recording = touches.recording(loads, stores)
    recording.lost(3)
    recording.sample(touches.at("load_id"), count=5, weight=40, data_src=data_source())
    recording.sample(touches.at("queued_before"), count=2, weight=90, data_src=data_source())
    recording.sample(touches.at("count_hit"), event=1, count=3, data_src=data_source("store"))
    recording.write()
    assert pick(rows("report", "-s", "member,op"), "member", "op", "latency", "mean_latency",
                loads.name, stores.name, stores.name + "_percent") == [
        ("id", "load", "200", "40.0", "5", "0", "0.0"),
        ("queue.prev", "load", "180", "90.0", "2", "0", "0.0"),
        ("hits", "atomic", "0", "", "0", "3", "100.0")]
    for column, first in (("latency", "id"), ("mean_latency", "queue.prev"), (stores.name, "hits")):
        assert rows("report", "--order", column)[0]["member"] == first
    assert "3 samples or other records lost" in run("report").stdout
