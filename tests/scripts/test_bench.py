# SPDX-License-Identifier: GPL-2.0-or-later
"""The benchmark runs and its files are what they claim to be. Nothing here judges a time."""
import json
import os
import re
import sys

import pytest

from harness import PROGRAM, ROOT, output_of, run


@pytest.mark.parametrize("kind, size, samples", [("timer_samples", 20000, 20000),
                                                 ("stacks", 50, 50),
                                                 ("threads", 10, 30), ("mappings", 10, 30)])
def test_generated_samples_are_typed_and_in_order(kind, size, samples):
    output_of(sys.executable, "-B", ROOT / "tests/bench/generate.py", kind, size, "perf.data",
              env={**os.environ, "PYTHONPATH": str(ROOT / "tests/support")})
    result = run("report", "-s", "type", "--no-skid", "--format", "json")
    report = json.loads(result.stdout)
    assert report["samples"] == samples and not result.stderr
    assert report["rows"][0]["type"] == "struct node" and report["rows"][0]["percent"] > 99


def test_a_named_recording_gets_three_ratios():
    printed = output_of(sys.executable, ROOT / "scripts/bench", "--program", PROGRAM, "--runs", 1,
                        "--folder", ".", f"{ROOT}/tests/data/recorded-0.1.data,symfs=.")
    assert re.search(r"recorded-0\.1\.data( +[\d.]+){6}( +[\d.]+x){3}$", printed, re.M)
    assert re.search(r"^  only reading( +[\d.]+){3}$", printed, re.M)
