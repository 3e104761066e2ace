# SPDX-License-Identifier: GPL-2.0-or-later
"""Read the samples of a timer's recording, and ask the profiler about each by itself."""
import collections
import struct

import perfdata
from harness import rows, run

Sample = collections.namedtuple("Sample", "number time ip registers")
FIRST_THREAD = 1 << 23  # above every real one
NAMES = {number: "r" + name.removeprefix("r") for name, number in perfdata.X86_REGS.items()}


class Timed:
    def __init__(self, path):
        self.path, self.data = path, bytearray(path.read_bytes())
        attr, _, at, size = struct.unpack_from("<4Q", self.data, 24)
        self.fields, = struct.unpack_from("<Q", self.data, attr + 24)
        self.masks = {perfdata.REGS_USER: struct.unpack_from("<Q", self.data, attr + 80)[0],
                      perfdata.REGS_INTR: struct.unpack_from("<Q", self.data, attr + 96)[0]}
        self.samples, end = [], at + size
        while at < end:
            kind, _, size = struct.unpack_from("<IHH", self.data, at)
            if kind == perfdata.SAMPLE:
                self.samples.append(self.read_sample(at + 8, size // 8 - 1))
            at += size
        assert self.samples, f"{path} has no samples"

    def read_sample(self, at, count):
        """Also moves the sample to a thread of its own, so that `-s tid` keeps it apart."""
        words = iter(struct.unpack_from(f"<{count}Q", self.data, at))
        head = {field: next(words) for field in (
            perfdata.IDENTIFIER, perfdata.IP, perfdata.TID, perfdata.TIME, perfdata.ADDR,
            perfdata.ID, perfdata.CPU, perfdata.PERIOD) if self.fields & field}
        number, registers = FIRST_THREAD + len(self.samples), {}
        struct.pack_into("<I", self.data, at + 8 * list(head).index(perfdata.TID) + 4, number)

        def skip(count):
            for _ in range(count):
                next(words)

        def read_registers(field):
            if self.fields & field and next(words):
                registers.update({NAMES.get(bit): next(words) for bit in range(64)
                                  if self.masks[field] >> bit & 1})

        if self.fields & perfdata.CALLCHAIN:
            skip(next(words))
        read_registers(perfdata.REGS_USER)
        if self.fields & perfdata.STACK_USER and (size := next(words)):
            skip(size // 8 + 1)
        read_registers(perfdata.REGS_INTR)
        assert registers and next(words, None) is None, f"{self.path} has unexpected fields"
        return Sample(number, head[perfdata.TIME], head[perfdata.IP], registers)

    def answers(self):
        """The profiler's row for each sample's number."""
        keys = "tid,sym,type,member,variable,reason"
        if "owner" in run("report", "--help").stdout.partition("Sort keys:")[2].split():
            keys += ",owner"
        numbered = self.path.with_name("numbered.data")
        numbered.write_bytes(self.data)
        found = {int(row["tid"]): row for row in rows("report", "-i", numbered, "-s", keys)}
        numbered.unlink()
        return found
