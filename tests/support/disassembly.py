# SPDX-License-Identifier: GPL-2.0-or-later
"""What objdump sees in a binary of either architecture."""
import collections
import re
import subprocess

Instruction = collections.namedtuple("Instruction", "address function text touches_memory")
EM_AARCH64 = 183
ACCESS = {
    "x86_64-linux-gnu": re.compile(r"(?!(\w+ )*(lea|nop)).*(\(%|\(,%|%[fg]s:|[ ,]0x)"),
    "aarch64-linux-gnu": re.compile(r".*\[(x|z|sp)"),
}


def target_of(binary):
    """The prefix of the binutils that read it."""
    with open(binary, "rb") as file:
        return "aarch64-linux-gnu" if file.read(20)[18] == EM_AARCH64 else "x86_64-linux-gnu"


def disassemble(binary):
    """Each instruction of .text."""
    target = target_of(binary)
    with subprocess.Popen([f"{target}-objdump", "-d", "-j", ".text", "--no-show-raw-insn", binary],
                          stdout=subprocess.PIPE, text=True) as objdump:
        for line in objdump.stdout:
            if match := re.match(r"\w+ <(.*)>:", line):
                function = match[1]
            elif match := re.match(r" *(\w+):\t(.*)", line):
                text = " ".join(match[2].split())
                yield Instruction(int(match[1], 16), function, text,
                                  bool(ACCESS[target].match(text)))
    assert objdump.returncode == 0
