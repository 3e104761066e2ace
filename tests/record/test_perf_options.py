# SPDX-License-Identifier: GPL-2.0-or-later
"""Command lines that were written for perf record and perf mem record."""
import pytest

from harness import run
from rebuilt import make, members, needs_events, record

pytestmark = needs_events


def plan(options):
    result = run("record", "--dry-run", *options.split(), "true")
    return result.stdout, result.stderr


@pytest.mark.parametrize("pasted, meaning", [
    ("-d -W -T -P --sample-cpu --aio --threads=numa --affinity cpu --user-regs", ""),
    ("-dWgF99 -Iax,bx", "-g -F 99"), ("-U", "--all-user"), ("-t load", "--op load"),
    ("--type=store", "--op store"), ("-t load,store", ""), ("-e ldlat-loads", "--op load"),
    ("-e ldlat-loads -e ldlat-stores", ""), ("--per-thread", "-i")])
def test_an_option_of_perf_means_one_of_ours(pasted, meaning):
    assert plan(pasted) == plan(meaning)


def test_data_that_is_not_recorded_is_named():
    make("hot")
    assert "ignoring perf's --phys-data, -j;" in record("-d", "--phys-data", "-j", "any,u")
    assert members() == {"hot"}


@pytest.mark.parametrize("options", ["-D 500", "-u nobody", "--switch-output"])
def test_an_option_that_would_change_the_samples_is_refused(options):
    result = run("record", *options.split(), "--", "true", status=2)
    assert f"perf's {options.split()[0]} is not supported" in result.stderr


def test_no_inherit_leaves_out_children():
    make("hot")
    record("-i", command=("sh", "-c", "./app; true"))
    assert not members()
    record("-i")
    assert members() == {"hot"}
