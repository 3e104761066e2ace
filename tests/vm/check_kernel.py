# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's kernel, recorded in a guest: read there by BTF alone, and here with its debug package.

`make test-vm` runs this. The recording and the guest's output stay in the build folder's guest/.
"""
import collections
import csv
import os
import pathlib

import pytest

import guest
from agreement import Agreement
from harness import BUILD, rows, run

CACHE = pathlib.Path(os.environ["DTP_VM_CACHE"])
RESULTS = BUILD / "guest" / guest.ARCH
DATA = RESULTS / "perf.data"
VMLINUX = CACHE / "usr/lib/debug/boot" / f"vmlinux-{guest.release_in(CACHE)}"
KERNEL = "[kernel.kallsyms]"
BY_DWARF = ("-i", DATA, "--symfs", CACHE)
BY_BTF = ("btf", "btf-no-files")


@pytest.fixture(scope="module", autouse=True)
def answers():
    guest.run_in_guest(CACHE, guest.HERE / "scenario", RESULTS)
    found = {name: list(csv.DictReader((RESULTS / f"{name}.csv").read_text().splitlines()))
             for name in BY_BTF}
    return {**found, "dwarf": rows("report", *BY_DWARF, "-s", "ip,dso,sym,type,offset,member")}


def count_by(table, *columns):
    counts = collections.Counter()
    for row in table:
        counts[tuple(row[column] for column in columns)] += int(row["samples"])
    return counts


@pytest.mark.parametrize("source", ["dwarf", *BY_BTF])
def test_known_members(answers, source):
    members = count_by(answers[source], "dso", "sym", "type", "member")
    if guest.ARCH == "amd64":
        assert members[KERNEL, "__rcu_read_lock", "struct pcpu_hot", "current_task"]
        assert members[KERNEL, "__rcu_read_lock", "struct task_struct", "rcu_read_lock_nesting"]
    else:
        assert members[KERNEL, "__cond_resched", "struct task_struct", "thread_info.preempt_count"]
    assert members[KERNEL, "vfs_write", "struct file", "f_mode"]
    assert any(members[KERNEL, "ip_rcv_core", "struct sk_buff", member]
               for member in ("len", "data_len", "head")), "the function that is traced"
    types = count_by(answers[source], "dso", "type")
    for name in ("struct sk_buff", "struct skb_shared_info", "struct tcp_sock", "struct page",
                 "struct folio", "struct softnet_data", "(stack canary)"):
        assert types[KERNEL, name], name


@pytest.mark.parametrize("source", ["dwarf", *BY_BTF])
def test_known_members_of_modules(answers, source):
    members = count_by(answers[source], "dso", "type", "member")
    # Each member alone gets a few samples, or by chance none.
    forwarding = {"struct net_bridge": ("dev", "options", "vlgrp"),
                  "struct net_bridge_port": ("br", "state", "backup_port", "vlgrp"),
                  "struct net_bridge_fdb_entry": ("dst", "updated")}
    assert sum(members["[bridge]", name, member]
               for name, used in forwarding.items() for member in used) >= 3
    types = count_by(answers[source], "dso", "type")
    assert types["[bridge]", "struct sk_buff"] and types["[veth]", "struct sk_buff"]


def test_the_layout_of_a_struct_that_a_timer_hardly_sees():
    assert "nr_running" in run("annotate", *BY_DWARF, "--stdio", "--data-type=rq").stdout


def test_a_private_area_has_the_type_that_the_code_gives_it(answers):
    assert count_by(answers["dwarf"], "type")["struct tcp_skb_cb",]


def test_sk_buff_is_one_row(answers):
    total = count_by(answers["dwarf"], "type")["struct sk_buff",]
    assert [int(row["samples"]) for row in rows("report", *BY_DWARF, "-s", "type")
            if row["type"] == "struct sk_buff"] == [total]


@pytest.mark.parametrize("source", ["dwarf", *BY_BTF])
def test_held_back_samples_go_to_no_member(answers, source):
    # The arm64 kernel has its unlocks inline.
    unmasking = {"amd64": "_raw_spin_unlock_irqrestore", "arm64": "el0_svc"}[guest.ARCH]
    for function in (unmasking, "finish_task_switch", "handle_softirqs"):
        hottest = next(row for row in answers[source] if row["sym"].split(".")[0] == function)
        assert hottest["type"] == "(interrupts off)", function


@pytest.mark.parametrize("source", BY_BTF)
def test_btf_comes_near_dwarf(answers, source):
    agreement = Agreement(answers[source], answers["dwarf"])
    print(agreement)
    assert agreement.reach >= 0.80 and agreement.precision > 0.98
    assert "rest on BTF" in (RESULTS / f"{source}.log").read_text()


def of_load(name, keys):
    """A recording of the program `load`, which this machine finds in a flat folder."""
    return rows("report", "-i", RESULTS / name, "-k", VMLINUX, "--symfs", RESULTS / "bin",
                "-s", keys)


def test_a_program_with_the_event_that_record_picks():
    in_guest = (RESULTS / "load.txt").read_text()
    assert f"samples of {'cycles' if guest.ARCH == 'arm64' else 'cpu-clock'}" in in_guest
    assert "link.after" in in_guest and "rest on BTF" in in_guest
    types = count_by(of_load("load.data", "sym,type"), "type")
    assert max((name for name, in types if name.startswith("struct ")),
               key=lambda name: types[name,]) == "struct link"
    for name in ("struct sk_buff", "struct tcp_sock", "struct dentry", "struct pipe_inode_info"):
        assert types[name,], name


def test_page_faults_are_on_the_store_that_made_them():
    hottest = of_load("faults.data", "type,op")[0]
    assert (hottest["type"], hottest["op"]) == ("char", "store")


def test_a_vmlinux_given_by_name_finds_its_modules(answers):
    found = rows("report", "-i", DATA, "-k", VMLINUX, "-s", "type", "--dsos", "[bridge]")
    assert count_by(found, "type") == count_by(
        [row for row in answers["dwarf"] if row["dso"] == "[bridge]"], "type")


def test_what_is_missing_comes_with_its_cure():
    package = f"install linux-image-{guest.release_in(CACHE)}-dbg"
    assert package in run("report", "-i", DATA, "--symfs", ".").stdout
    unprivileged = (RESULTS / "unprivileged.txt").read_text()
    assert "run as root" in unprivileged and package in unprivileged
    assert "kernel.kptr_restrict" in (RESULTS / "restricted.txt").read_text()
    assert "does not tell where the kernel was loaded" in run(
        "report", "-i", RESULTS / "restricted.data", "--symfs", CACHE).stdout
