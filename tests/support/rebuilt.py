# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds of tests/programs/rebuilt.c, and recordings of their page faults."""
import os
import pathlib

import pytest

from harness import build, output_of, rows, run

NO_ID = "-Wl,--build-id=none"
FAULTS = ("-e", "page-faults:u", "-c", "1")

needs_events = pytest.mark.skipif(
    int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2 and os.geteuid() != 0,
    reason="perf events are forbidden")


def make(member, *flags, output="app"):
    return build("rebuilt.c", f"-DUSED={member}", *flags, output=output)


def record(*options, command=("./app",), **how):
    return run("record", *FAULTS, *options, "--", *command, **how).stderr


def perf_record(*options, command=("./app",)):
    output_of("perf", "record", "-q", "-o", "perf.data", *FAULTS, *options, "--", *command)


def members(*options):
    return {row["member"] for row in rows("report", *options) if row["type"] == "struct page"}


def complaints(*options):
    return run("report", "--format", "csv", *options).stderr
