# SPDX-License-Identifier: GPL-2.0-or-later
"""Run each cmocka program of tests/unit."""
import subprocess

import pytest
from harness import BUILD, ROOT


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/*.c")))
def test_unit(name, monkeypatch):
    monkeypatch.setenv("DTP_SOURCE", str(ROOT))
    result = subprocess.run(BUILD / "tests/unit" / name, stdout=subprocess.PIPE, timeout=300,
                            stderr=subprocess.STDOUT, text=True, errors="replace")
    assert result.returncode == 0 and "[  PASSED  ]" in result.stdout, result.stdout
