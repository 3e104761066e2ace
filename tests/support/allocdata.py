# SPDX-License-Identifier: GPL-2.0-or-later
"""Write allocations into synthetic recordings, by the formats in Documentation/allocations.md."""
import struct

import perfdata
from perfdata import BASIC, CALLCHAIN, RAW, SOFTWARE, TRACEPOINT, Event

ALLOC, FREE, STACK, LOST, MISSED = 1, 2, 3, 4, 5
NOT_LOADED, SECCOMP = 1, 9
KMALLOC, CACHE_ALLOC, KFREE, CACHE_FREE = "kmalloc", "kmem_cache_alloc", "kfree", "kmem_cache_free"
KMEM = (KMALLOC, CACHE_ALLOC, KFREE, CACHE_FREE)


def numbers(*values):
    data = bytearray()
    for value in values:
        while value > 0x7f:
            data.append(value & 0x7f | 0x80)
            value >>= 7
        data.append(value)
    return bytes(data)


def step(distance):
    return 2 * distance if distance >= 0 else -2 * distance - 1


class Batch:
    """One thread's operations. Each comes `delay` nanoseconds after the one before."""

    def __init__(self, stream=0, sequence=0, space=1, version=2):
        self.bytes, self.address = numbers(version, stream, sequence, space), 0

    def _add(self, *values):
        self.bytes += numbers(*values)
        return self

    def _move(self, address):
        distance, self.address = address - self.address, address
        return step(distance)

    def stack(self, slot, *frames):
        steps = (step(frame - last) for last, frame in zip((0, *frames), frames))
        return self._add(STACK, slot, len(frames), *steps)

    def alloc(self, address, size, slot, delay=0):
        return self._add(ALLOC, delay, self._move(address), size, slot)

    def free(self, address, delay=0):
        return self._add(FREE, delay, self._move(address))

    def lost(self, count):
        return self._add(LOST, count)

    def missed(self, cause, name):
        self._add(MISSED, cause, len(name)).bytes += name
        return self


def carrier():
    return Event("allocations", SOFTWARE, 9, BASIC | RAW, precise=0)


class KernelRecording(perfdata.Recording):
    """`events`, then the tracepoints. Their fields are in an order that no kernel has."""

    def __init__(self, *events, names=KMEM):
        super().__init__(*events, *(
            Event(f"kmem:{name}", TRACEPOINT, 500 + index, BASIC | RAW | CALLCHAIN, precise=0)
            for index, name in enumerate(names)))
        self.indexes = {name: len(events) + index for index, name in enumerate(names)}
        fields = "".join(f"\tfield:{field};\toffset:{8 + 8 * place};\tsize:8;\tsigned:0;\n"
                         for place, field in enumerate(
                             ("size_t bytes_req", "const void * ptr", "unsigned long call_site")))
        self.tracepoint_formats = [
            ("kmem", f"name: {name}\nID: {500 + index}\nformat:\n"
             "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
             f'{fields}\nprint fmt: ""\n') for index, name in enumerate(names)]

    def kmem(self, name, address, size=0, frames=(0,), traced_at=2**64 - 2**31):
        self.sample(traced_at, self.indexes[name],
                    raw=struct.pack("<4Q", 0, size, address, frames[0]),
                    callchain=(perfdata.CONTEXT_KERNEL, traced_at, *frames))
