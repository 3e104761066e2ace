# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeds for alloc_stream.c."""
import pathlib

from allocdata import Batch

batches = [Batch().stack(3, 0x401000, 0x400800).alloc(0x1000, 64, 3).alloc(0x2000, 4096, 3, 50),
           Batch(stream=1).free(0x1000).stack(0).alloc(0x1000, 8, 0, 5).lost(2),
           Batch(sequence=1).free(0x2000, 9).missed(1, b"sh")]
for count in range(1, len(batches) + 1):
    pathlib.Path(f"batches-{count}").write_bytes(
        b"".join(bytes([len(batch.bytes), 30]) + batch.bytes for batch in batches[:count]))
