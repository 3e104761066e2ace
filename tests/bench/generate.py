# SPDX-License-Identifier: GPL-2.0-or-later
"""generate.py KIND SIZE PATH: write a recording that is large in one way, for scripts/bench."""
import array
import pathlib
import random
import re
import sys

import perfdata
from harness import build, output_of
from perfdata import BASIC, CALLCHAIN, MEMORY, PID, REGS_INTR, X86_REGS, Recording

CPUS, RING_SAMPLES = 16, 1000  # a round has so many samples from each CPU in turn
TIME_WORD = 4  # of a sample that has BASIC, counting its header


def program(path, functions, statements):
    """Compile functions that walk a list. Returns the binary and its accesses' addresses."""
    members = "".join(f"long m{number};" for number in range(32))
    body = "".join(f"if (p->m{step % 32} > n + {step}) p = p->next; else n += p->m{step % 29};\n"
                   for step in range(statements))
    source = path.with_suffix(".c")
    source.write_text(f"struct node {{ struct node *next; {members} }};\nint main(void) {{}}\n"
                      + "long total;\n"
                      + "".join(f"long walk{number}(struct node *p, long n) {{ {body} return n; }}"
                                for number in range(functions))
                      + "long read_total(void) { return total; }")
    binary = build(source, "-O1", "-fpie", "-pie", output=path.with_suffix(".elf"))
    code = output_of("objdump", "-d", "--no-show-raw-insn", binary)
    found = re.findall(r"^ *(\w+):\t(?!lea).*[(\[]", code[code.index("<walk0>:"):], re.M)
    return binary, [int(address, 16) for address in found]


def write_rounds(path, recording, count, sample):
    """Write `count` samples, as overlapping rings in rounds. `sample` adds one for a CPU."""
    head = len(recording.records)
    for cpu in range(CPUS):
        for step in range(RING_SAMPLES):
            sample(cpu, recording.time + 1000 * step + cpu)
    one_round = array.array("Q", b"".join(recording.records[head:]))
    stride = len(one_round) // (CPUS * RING_SAMPLES)
    del recording.records[head:]
    for done in range(0, count, CPUS * RING_SAMPLES):
        recording.records.append(one_round[:(count - done) * stride].tobytes())
        recording.finish_round()
        one_round[TIME_WORD::stride] = array.array(
            "Q", [time + 1000 * RING_SAMPLES for time in one_round[TIME_WORD::stride]])
    recording.write(path)


def samples(path, count, event=perfdata.Event()):
    """One access is to a global, so that the addresses of memory samples are checked."""
    binary, accesses = program(path, 100, 20)
    recording, chance = Recording(event), random.Random(1)
    bias = recording.map_binary(binary)
    sources = [perfdata.data_source(level=level) for level in ("L1", "L2", "L3", "RAM")]
    write_rounds(path, recording, count, lambda cpu, time: recording.sample(
        bias + chance.choice(accesses), tid=PID + cpu, cpu=cpu, time=time, weight=40, regs={},
        addr=chance.randrange(1, 1 << 20) * 8, data_src=chance.choice(sources)))


def memory_samples(path, count):
    samples(path, count, perfdata.memory_loads(MEMORY))


def timer_samples(path, count):
    samples(path, count, perfdata.timer(BASIC | REGS_INTR, regs=tuple(X86_REGS.values())))


def stacks(path, count):
    """Each sample has 40 callers, and each function may have been called by four others."""
    binary, accesses = program(path, 200, 2)
    recording, chance = Recording(perfdata.Event(fields=BASIC | CALLCHAIN)), random.Random(1)
    bias = recording.map_binary(binary)
    for _ in range(count):
        indexes = [chance.randrange(len(accesses))]
        for _ in range(40):
            indexes.append((7 * indexes[-1] + chance.randrange(4) * 101) % len(accesses))
        chain = [bias + accesses[index] for index in indexes]
        recording.sample(chain[0], callchain=chain)
    recording.write(path)


def threads(path, count):
    binary, accesses = program(path, 10, 20)
    recording = Recording()
    bias = recording.map_binary(binary)
    for tid in range(PID + 1, PID + 1 + count):
        recording.fork(PID, tid)
        recording.comm(f"worker-{tid}", tid=tid)
    for tid in range(PID + 1, PID + 1 + count):
        recording.sample(bias + accesses[tid % len(accesses)], tid=tid, count=3)
        recording.exit(tid=tid)
    recording.write(path)


def mappings(path, count):
    """The program, mapped at `count` places in one process. Linux allows 65,530 by default."""
    binary, accesses = program(path, 10, 20)
    recording, chance = Recording(), random.Random(1)
    recording.map_binary(binary)
    biases = [(1 << 40) + (number << 20) for number in chance.sample(range(count), count)]
    for bias in biases:
        recording.mmap(binary, bias, 1 << 16)
    for bias in chance.choices(biases, k=3 * count):
        recording.sample(bias + chance.choice(accesses))
    recording.write(path)


def statements(path, count):
    """One function, with a sample on each of its accesses."""
    binary, accesses = program(path, 1, count)
    recording = Recording()
    bias = recording.map_binary(binary)
    for address in accesses:
        recording.sample(bias + address)
    recording.write(path)


if __name__ == "__main__":
    kinds = {kind.__name__: kind for kind in (samples, memory_samples, timer_samples, stacks,
                                              threads, mappings, statements)}
    kinds[sys.argv[1]](pathlib.Path(sys.argv[3]).absolute(), int(sys.argv[2]))
