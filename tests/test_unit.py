# SPDX-License-Identifier: GPL-2.0-or-later
"""Run each cmocka program."""
import subprocess

import pytest
from harness import BUILD, ROOT

# As in scripts/test.mk.
NOT_UNIT_TESTS = {"accuracy", "bench", "drivers", "fuzz", "programs", "support", "vm"}
NAMES = sorted(f"{path.parent.name}/{path.stem}" for path in ROOT.glob("tests/*/*.c")
               if path.parent.name not in NOT_UNIT_TESTS)


@pytest.mark.parametrize("name", NAMES)
def test_unit(name, monkeypatch):
    monkeypatch.setenv("DTP_SOURCE", str(ROOT))
    result = subprocess.run(BUILD / "tests" / name, stdout=subprocess.PIPE, timeout=300,
                            stderr=subprocess.STDOUT, text=True, errors="replace")
    assert result.returncode == 0 and "[  PASSED  ]" in result.stdout, result.stdout
