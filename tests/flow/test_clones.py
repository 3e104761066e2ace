# SPDX-License-Identifier: GPL-2.0-or-later
"""Local functions whose parameters or results the optimiser has changed."""
import pytest

import shapes

SOURCES = ("clones.c",)


@pytest.mark.parametrize("how", ["gcc -O2", "clang -O3", "gcc-arm64 -O2", "clang-arm64 -O3"])
def test_only_a_result_that_is_kept_gives_a_type(how):
    binary = shapes.compile_shapes(SOURCES, how)
    assert shapes.faults(binary, shapes.expectations(SOURCES, how)) == []
