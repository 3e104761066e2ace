# SPDX-License-Identifier: GPL-2.0-or-later
"""The bundle as a file: how it is written, and what a reader does with a bad one."""
import os
import pathlib
import resource
import subprocess
import tarfile

import pytest

from bundles import archive, file_in, repack, tar_of, unpack, zstd
from harness import PROGRAM, output_of, run
from touches import touches_fixture  # noqa: F401


@pytest.fixture(name="recorded", autouse=True)
def recorded_fixture(touches, monkeypatch):
    recording = touches.recording()
    recording.sample(touches.code["main"][0][0])
    recording.write()
    os.mkdir("tmp")
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp"))
    return recording


def refusal():
    """The message for the bundle. Reading it must leave no file anywhere."""
    before = set(pathlib.Path().rglob("*"))
    message = run("report", "-i", "bundle", status=1).stderr
    assert set(pathlib.Path().rglob("*")) == before
    return message


def test_it_is_a_private_tar_archive_that_holds_what_was_listed(touches):
    listed = archive()
    assert listed == [("recording", "perf.data"), ("binary", str(touches.binary))]
    assert os.stat("bundle").st_mode & 0o777 == 0o600
    output_of("tar", "--zstd", "-xf", "bundle")
    assert pathlib.Path("binary/1-touches").read_bytes() == touches.binary.read_bytes()
    assert archive("-n", output="other") == listed and not os.path.exists("other")


def test_it_goes_through_pipes():
    packed = subprocess.run([PROGRAM, "archive", "-o", "-"], check=True, capture_output=True).stdout
    for content in packed, zstd(packed, "-d"):
        piped = subprocess.run([PROGRAM, "report", "-i", "-"], input=content, check=True,
                               capture_output=True)
        assert piped.stdout.decode() == run("report").stdout


def test_only_a_bundle_is_replaced():
    archive()
    assert "replaced the earlier bundle" in run("archive", "-i", "bundle", "-o", "bundle").stderr
    os.symlink("bundle", "link")
    before = {path: path.read_bytes() for path in pathlib.Path().iterdir() if path.is_file()}
    assert "is not a bundle of yours" in run("archive", "-o", "perf.data", status=1).stderr
    for name in "link", "tmp":
        assert "is not a plain file" in run("archive", "-o", name, status=1).stderr
    assert before == {path: path.read_bytes() for path in pathlib.Path().iterdir()
                      if path.is_file()}
    assert sorted(os.listdir()) == ["bundle", "link", "perf.data", "tmp"]


def test_a_writer_that_is_killed_leaves_the_old_bundle():
    archive()
    old = pathlib.Path("bundle").read_bytes()
    killed = subprocess.run(
        [PROGRAM, "archive", "-o", "bundle"], capture_output=True, check=False,
        preexec_fn=lambda: (resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
                            resource.setrlimit(resource.RLIMIT_FSIZE, (999,) * 2)))
    assert killed.returncode < 0 and pathlib.Path("bundle").read_bytes() == old
    assert sorted(os.listdir()) == ["bundle", "perf.data", "tmp"]


def test_wrong_usage():
    assert "-o" in run("archive", status=2).stderr
    assert "one recording" in run("archive", "-ia", "-ib", "-obundle", status=2).stderr


def test_members_that_lead_elsewhere_are_refused():
    archive()
    manifest, members = unpack()
    binary = file_in(manifest, "binary")
    content = members.pop(binary["name"])
    for kind in tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.CHRTYPE, tarfile.FIFOTYPE:
        repack(manifest, {**members, binary["name"]: {"type": kind, "linkname": "../perf.data"}})
        assert "not a plain file" in refusal()
    repack(manifest, {**members, binary["name"]: content, "../more": b"x"})
    assert "more than its manifest lists" in refusal()
    for name in "../escaped", os.path.abspath("escaped"):
        repack(manifest, {**members, name: content})
        assert "not those of its manifest" in refusal()
        repack({**manifest, "files": [manifest["files"][0], {**binary, "name": name}]},
               {**members, name: content})
        assert '"name" in its manifest' in refusal()


def test_bombs_are_refused():
    archive()
    manifest, members = unpack()
    pathlib.Path("bundle").write_bytes(zstd(tar_of(manifest, members) + bytes(4 << 20)))
    assert "more than its manifest says" in refusal()
    file_in(manifest, "binary")["size"] = 1 << 40
    repack(manifest, members)
    assert "past the limit" in refusal()
    repack(b" " * (17 << 20), {})
    assert "past the limit" in refusal()


def test_what_packs_as_well_as_a_bomb_is_still_read():
    os.truncate("perf.data", 100 << 20)
    archive()
    assert run("report", "-i", "bundle").stdout == run("report").stdout


def test_damage_is_found():
    archive()
    whole = pathlib.Path("bundle").read_bytes()
    for content in whole[:-1], whole[:-900], whole[:-1] + bytes([whole[-1] ^ 1]):
        pathlib.Path("bundle").write_bytes(content)
        assert "copy it again" in refusal()


def test_versions():
    archive()
    manifest, members = unpack()
    repack({**manifest, "a later field": 1}, members)
    assert run("report", "-i", "bundle").stdout == run("report").stdout
    repack({**manifest, "version": 2}, members)
    assert "use a newer datatype-prof" in refusal()
