# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeds for spe.c, beside the tests' recordings: bare packets."""
import pathlib

from spedata import OPERATIONS, TIME_ZERO, packets

for op in OPERATIONS:
    pathlib.Path(op).write_bytes(
        packets(0x401000, op, addr=0x1000, latency=9, source=8, tid=5, time=TIME_ZERO)
        + packets(1 << 63, op, events=1 << 20))
