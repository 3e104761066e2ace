# SPDX-License-Identifier: GPL-2.0-or-later
"""Work out which addresses a sample was waiting for, from objdump's text and from registers."""
import collections
import functools
import re
import struct

from harness import output_of

# The order of gregset_t.
STEP_REGISTERS = "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip".split()
STEP = struct.Struct(f"<{len(STEP_REGISTERS)}Q")
WIDTHS = {"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "TBYTE": 10, "XMMWORD": 16, "YMMWORD": 32,
          "ZMMWORD": 64}
GATHER_REACH = 128
PREFIXES = re.compile(r"^((lock|rep\w*|notrack|bnd|data16|addr32|[cd]s|\{\w+\}) +)+")
FUSES = {"cmp", "test"}
MULTIPLIES = {"mul", "imul", "div", "idiv"}
# A way in that is taken less often than this is not what a sample at the join waited for.
RARE_WAY = 0.1

# `source` says how `accesses`, a set of (address, width), was found, or else why there is none.
Wait = collections.namedtuple("Wait", "source instructions accesses", defaults=((), ()))


def whole_register(name):
    if found := re.fullmatch(r"(r\d+)[dwb]?", name):
        return found[1]
    if found := re.fullmatch(r"[re]?([abcd])[xlh]", name):
        return f"r{found[1]}x"
    found = re.fullmatch(r"[re]?(si|di|bp|sp)l?", name)
    return found and "r" + found[1]


class Instruction:
    def __init__(self, address, file_address, line):
        self.address, self.file_address = address, file_address
        text, _, comment = line.partition("#")
        self.text = " ".join(re.sub(r"<.*", "", text).split())
        self.is_repeated = self.text.startswith("rep") and "[" in self.text
        self.mnemonic, _, operands = PREFIXES.sub("", self.text).partition(" ")
        self.operands = operands.split(",")
        self.is_branch = self.mnemonic.startswith("j") and self.mnemonic != "jmp"
        self.moves_stack = self.mnemonic in ("push", "pop", "call", "ret", "leave")
        self.rip = int(comment.split()[0], 16) + address - file_address if comment else None
        self.memory = [] if re.match("lea$|nop", self.mnemonic) else [
            operand for operand in self.operands if "[" in operand or "s:" in operand]

    def overwrites_its_address(self):
        written = self.operands[:2 if self.mnemonic in ("xchg", "xadd", "mulx") else 1]
        if self.mnemonic in FUSES:
            written = []
        elif self.mnemonic == "cmpxchg":
            written = ["rax"]
        elif self.mnemonic in MULTIPLIES and len(self.operands) == 1:
            written = ["rax", "rdx"]
        used = {whole_register(name) for operand in self.memory
                for name in re.findall(r"\w+", operand)}
        return bool(used & set(map(whole_register, written)) - {None})

    def accesses(self, registers):
        """Samples have no vector registers, so a gather may be to any member near its base."""
        if re.search("gather|scatter", self.mnemonic):
            return {(self.address_of(operand, registers), GATHER_REACH)
                    for operand in self.memory if "[r" in operand}
        return {(self.address_of(operand, registers), WIDTHS.get(operand.split()[0], 1))
                for operand in self.memory}

    def address_of(self, operand, registers):
        if "fs:" in operand:
            return 0
        if "[rip" in operand:
            return self.rip
        total = 0
        for sign, term, scale in re.findall(r"([-+[])(\w+)(?:\*(\d))?", operand):
            value = int(term, 16) if term[0] == "0" else registers.get(term, 0)
            total += value * int(scale or 1) * (-1 if sign == "-" else 1)
        return total % 2**64


class Code:
    """The instructions of a run. Listings are kept, as the libraries may since have changed."""

    def __init__(self, folder, segments):
        self.folder, self.segments = folder, segments

    @functools.cache
    def listing(self, path):
        kept = self.folder / ((path.rpartition("/")[2] or "kernels") + ".listing")
        if not kept.exists():
            kept.write_text(output_of("objdump", "-d", "-Mintel", "--no-show-raw-insn",
                                      path or self.folder / "kernels"))
        text = kept.read_text()
        lines = re.findall(r"^ +(\w+):\t(.*)", text, re.M)
        return (lines, {address: index for index, (address, _) in enumerate(lines)},
                set(re.findall(r"\tj\w+ +(\w+) <", text)))

    @functools.cache
    def at(self, address, back=0):
        """The instruction at an address, or with `back` the one that alone leads there."""
        for path, bias, start, size in self.segments:
            if start <= address - bias < start + size and "vdso" not in path:
                lines, index, targets = self.listing(path)
                key = f"{address - bias:x}"
                if key in index and not (back and key in targets):
                    found, line = lines[index[key] - back]
                    return Instruction(int(found, 16) + bias, int(found, 16), line)
        return None


class Steps:
    """What single-stepping showed of one kernel."""

    def __init__(self, code, data, burst_length):
        self.code = code
        self.ways_in = collections.defaultdict(collections.Counter)
        self.states = collections.defaultdict(list)
        steps = list(STEP.iter_unpack(data))
        for number, step in enumerate(steps):
            self.states[step[-1]].append(step)
            if number % burst_length:
                self.ways_in[step[-1]][steps[number - 1][-1]] += 1

    @functools.cache
    def before(self, address):
        """The instructions that commonly run just before this address."""
        ways = self.ways_in[address]
        found = [self.code.at(way) for way, count in ways.items()
                 if count >= RARE_WAY * ways.total()]
        if not ways:
            found = [self.code.at(address, back=1)]
            if found[0] and re.match("jmp|nop|int3|xchg ax", found[0].text):
                return []
        return [self.unfused(instruction) for instruction in found if instruction]

    def unfused(self, instruction):
        """A compare and its branch retire as one."""
        compare = instruction.is_branch and self.code.at(instruction.address, back=1)
        return compare if compare and compare.mnemonic in FUSES else instruction

    @functools.cache
    def accesses_of(self, instruction):
        return frozenset(access for step in self.states[instruction.address]
                         for access in instruction.accesses(dict(zip(STEP_REGISTERS, step))))

    def wait_of(self, sample):
        landed = self.code.at(sample.ip)
        ways = [landed] if landed and landed.is_repeated else self.before(sample.ip)
        accessing = tuple(way for way in ways if way.memory and not way.moves_stack)
        if not ways:
            return Wait("undecided" if landed else "other memory")
        if not accessing:
            return Wait("stack" if any(way.moves_stack for way in ways) else "no access", ways)
        if len(ways) == 1 and not ways[0].overwrites_its_address():
            source, accesses = "registers", frozenset(ways[0].accesses(sample.registers))
        else:
            source, accesses = "steps", self.accesses_of_all(accessing)
        return Wait(source if accesses else "undecided", accessing, accesses)

    @functools.cache
    def accesses_of_all(self, instructions):
        return frozenset().union(*map(self.accesses_of, instructions))
