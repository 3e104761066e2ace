# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeds for lowering.c: one of each mnemonic in the C library of each architecture."""
import pathlib
import re

from harness import output_of

for target in ("x86_64-linux-gnu", "aarch64-linux-gnu"):
    libc = output_of(f"{target}-gcc", "-print-file-name=libc.so.6").strip()
    listing = output_of(f"{target}-objdump", "-dw", libc)
    for mnemonic, text in {name: text for text, name in
                           re.findall(r":\t([0-9a-f ]+)\t(\w+)", listing)}.items():
        code = b"".join(bytes.fromhex(word)[::-1] for word in text.split())
        pathlib.Path(f"{target}-{mnemonic}").write_bytes(code)
