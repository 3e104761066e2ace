# SPDX-License-Identifier: GPL-2.0-or-later
"""Make bundles with the program, take them apart, and put them together in other ways."""
import io
import json
import pathlib
import subprocess
import tarfile

from harness import run

MANIFEST = "datatype-prof-bundle.json"


def zstd(data, *options):
    return subprocess.run(["zstd", "-q", *options], input=data, check=True,
                          stdout=subprocess.PIPE).stdout


def archive(*options, output="bundle"):
    """What the command lists, as (role, path)."""
    lines = run("archive", "-o", output, *options).stdout.splitlines()
    return [tuple(line.split(None, 2)[1:]) for line in lines if line.split()[0].isdigit()]


def unpack(path="bundle"):
    """The manifest, and the other members' contents by name."""
    with tarfile.open(fileobj=io.BytesIO(zstd(pathlib.Path(path).read_bytes(), "-d"))) as tar:
        members = {member.name: tar.extractfile(member).read() for member in tar}
    return json.loads(members.pop(MANIFEST)), members


def tar_of(manifest, members, form=tarfile.PAX_FORMAT):
    """A member is its content, or a dictionary of the fields of its header."""
    text = manifest if isinstance(manifest, bytes) else json.dumps(manifest).encode()
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=form) as tar:
        for name, content in {MANIFEST: text, **members}.items():
            header = tarfile.TarInfo(name)
            is_plain = isinstance(content, bytes)
            for field, value in ({"size": len(content)} if is_plain else content).items():
                setattr(header, field, value)
            tar.addfile(header, io.BytesIO(content) if is_plain else None)
    return output.getvalue()


def repack(manifest, members, path="bundle"):
    pathlib.Path(path).write_bytes(zstd(tar_of(manifest, members)))


def file_in(manifest, role):
    return next(file for file in manifest["files"] if file["role"] == role)
