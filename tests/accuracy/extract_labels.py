# SPDX-License-Identifier: GPL-2.0-or-later
"""extract_labels.py LABELLED BINARY: write BINARY without the labels, and print them.

Each line has an instruction's address, function and text, and its levels (see labels.cc).
"""
import re
import sys
import tempfile

from disassembly import disassemble, target_of
from harness import output_of


def main(labelled, binary):
    with tempfile.NamedTemporaryFile() as section:
        output_of(f"{target_of(labelled)}-objcopy", f"--dump-section=.debug_truth={section.name}",
                  "--remove-section=.debug_truth", labelled, binary)
        with open(section.name, "rb") as file:
            levels_ending_at = {int.from_bytes(end, "little"): levels.decode() for end, levels
                                in re.findall(rb"(.{8})([^\0]*)\0", file.read(), re.S)}
    previous = None
    for insn in disassemble(binary):
        if insn.address in levels_ending_at and previous and previous.touches_memory:
            print(f"{previous.address:x}", previous.function, previous.text,
                  levels_ending_at[insn.address], sep="\t")
        previous = insn


if __name__ == "__main__":
    main(*sys.argv[1:])
