# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeds for the fuzzer of bundles: a manifest with every field, alone and in each form of tar."""
import json
import pathlib
import tarfile

from bundles import tar_of, zstd

MEMBERS = {"recording/0-a": b"PERFILE2", "code/1-b": bytes(16), "kallsyms/2-c": b"10 T f\n"}
MANIFEST = {
    "version": 1, "on_trust": False,
    "files": [{"name": name, "role": name.split("/")[0], "path": "/%ff/" + name[-1], "id": "0a1b",
               "size": len(content)} for name, content in MEMBERS.items()],
    "images": [{"name": "[k]", "kernel": True, "by_name": True, "id": "ff", "files": [1, 2],
                "wrong_file": "w", "mismatch": "m", "unusable": "u",
                "snapshot": {"machine": 62, "address": "0", "size": "0",
                             "sections": [{"name": ".text", "address": "10", "size": "30",
                                           "code": True, "writable": False}],
                             "pieces": [{"address": "10", "size": "8"},
                                        {"address": "fffffffffffffff0", "size": "8"}]}}],
    "doubts": [{"path": "/a", "reason": "r", "inode": "1", "generation": "2", "until": "3"}],
}

pathlib.Path("manifest").write_text(json.dumps(MANIFEST))
for form in tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT:
    plain = tar_of(MANIFEST, MEMBERS, form).rstrip(b"\0") + bytes(1536)
    pathlib.Path(f"plain{form}").write_bytes(plain)
    pathlib.Path(f"packed{form}").write_bytes(zstd(plain, "--no-check"))
pathlib.Path("checked").write_bytes(zstd(tar_of(MANIFEST, MEMBERS)))
pathlib.Path("extended").write_bytes(tar_of(MANIFEST, {"recording/0-a": {
    "type": tarfile.SYMTYPE, "linkname": "x" * 200, "pax_headers": {"GNU.sparse.size": "8"}}}))
