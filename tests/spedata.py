# SPDX-License-Identifier: GPL-2.0-or-later
"""Write Arm SPE packets, and perf.data files that hold them as an AUX trace."""
import struct

import perfdata
from perfdata import NO_PID, PID, padded, record, sized_string, words

AUXTRACE_INFO, AUXTRACE, TIME_CONV = 70, 71, 79
PMU_TYPE, PERIOD = 8, 4096
NEOVERSE_N1, OTHER_CPU = 0x410fd0c0, 0x480fd010
RETIRED, L1_ACCESS, L1_REFILL, TLB_ACCESS, TLB_WALK = (1 << bit for bit in range(1, 6))
LLC_ACCESS, LLC_MISS, REMOTE = (1 << bit for bit in range(8, 11))
OPERATIONS = {"load": b"\x49\0", "store": b"\x49\x01", "other": b"\x48\0", "branch": b"\x4a\0"}
# The clock of every trace: a tick is 2.5 ns.
TIME_ZERO, TIME_MULT, TIME_SHIFT = 10**9, 5, 1


def packets(pc, op="load", addr=0, latency=0, events=RETIRED | L1_ACCESS | TLB_ACCESS, source=None,
            tid=None, time=None, extra=b""):
    """One operation's record. `time` is in nanoseconds; `extra` goes in its middle."""
    level = 1 if pc >> 63 else 0
    parts = [b"\xb0" + words(pc & (2**56 - 1) | level << 61 | 1 << 63)]
    if tid is not None:
        parts.append(b"\x64" + struct.pack("<I", tid))
    parts += [OPERATIONS[op], b"\x52" + struct.pack("<H", events), extra, b"\x99\x04\0",
              b"\x98" + struct.pack("<H", latency)]
    if addr:
        parts.append(b"\xb2" + words(addr))
    if source is not None:
        parts.append(bytes([0x43, source]))
    if time is None:
        return b"".join(parts) + b"\x01"
    return b"".join(parts) + b"\x71" + words(((time - TIME_ZERO) << TIME_SHIFT) // TIME_MULT)


class SpeRecording(perfdata.Recording):
    """Event 0 is the trace; event 1 is the dummy that follows mappings and switches."""

    def __init__(self, midr=NEOVERSE_N1, per_cpu=True, timestamps=True, cpu_midrs=None):
        """With `cpu_midrs`, the info has its second version, which names each CPU's model."""
        fields = perfdata.BASIC & ~(0 if timestamps else perfdata.TIME) | perfdata.ADDR
        trace = perfdata.Event("arm_spe_0/ts_enable=1/", PMU_TYPE, int(timestamps), precise=0,
                               period=PERIOD, fields=fields)
        dummy = perfdata.Event("dummy:u", perfdata.SOFTWARE, 9, precise=0, context_switch=True,
                               fields=fields)
        super().__init__(trace, dummy, arch="aarch64")
        self.features[9] = sized_string(f"{midr:#018x}")
        self.features[16] = struct.pack("<II", 1, PMU_TYPE) + sized_string("arm_spe_0")
        self.produced = {}  # ring: bytes
        info = words(PMU_TYPE, per_cpu)
        if cpu_midrs:
            info = words(2, 4, PMU_TYPE, len(cpu_midrs)) + b"".join(
                words(0x1010101010101010, cpu, 3, model, PMU_TYPE, 256)
                for cpu, model in enumerate(cpu_midrs))
        self.records[:0] = [record(TIME_CONV, words(TIME_SHIFT, TIME_MULT, TIME_ZERO, 0, 0, 1)),
                            record(AUXTRACE_INFO, words(4) + info)]

    def switch(self, pid, tid, cpu, time):
        """From `time` on, that thread runs on `cpu`."""
        self.side_band(perfdata.SWITCH_CPU_WIDE, struct.pack("<II", pid, tid), 1 << 13, 0, 0,
                       cpu=cpu, time=time - 1, event=1)
        self.side_band(perfdata.SWITCH_CPU_WIDE, words(0), 0, pid, tid, cpu=cpu, time=time, event=1)

    def trace(self, data, cpu=0, tid=PID, gap=0):
        """The next piece of a CPU's ring or, with cpu=None, of a thread's."""
        ring = cpu or 0
        offset = self.produced.get(ring, 0) + gap
        self.produced[ring] = offset + len(data)
        where = struct.pack("<4I", ring, tid, NO_PID if cpu is None else cpu, 0)
        self.records.append(record(AUXTRACE, words(len(padded(data)), offset, 0) + where)
                            + padded(data))
