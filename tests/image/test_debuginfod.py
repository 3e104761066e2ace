# SPDX-License-Identifier: GPL-2.0-or-later
"""Downloads from elfutils' own server, and from servers that misbehave. All are on loopback."""
import contextlib
import functools
import http.server
import os
import pathlib
import socket
import subprocess
import threading
import time

import pytest

import perfdata
from fake_kernel import place
from harness import PROGRAM, output_of, run
from touches import touches_fixture  # noqa: F401

PRIVATE_NETWORK = ("unshare", "--map-root-user", "--net")
REPORT = ("report", "--stdio", "-j1", "-s", "type,member")
TYPED = "Conn.id"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def record(touches, absent=0):
    """A sample in a program that is not here, after one in each of `absent` that nobody has."""
    recording = perfdata.Recording()
    for number in range(1, absent + 1):
        recording.mmap(f"/opt/lib{number}.so", number << 20, 4096, build_id=bytes([number] * 20))
        recording.sample(number << 20)
    recording.map_binary(touches.binary, path="/opt/app")
    recording.sample(touches.at("load_id"))
    recording.write()


def can_have_a_private_network():
    return not subprocess.run([*PRIVATE_NETWORK, "true"], capture_output=True).returncode


@contextlib.contextmanager
def real_server(folder):
    """debuginfod listens on every interface, so it gets a network that has only loopback.

    Gives the start of a command that runs in that network.
    """
    script = 'ip link set lo up && exec debuginfod -d :memory: -c1 -p 8002 -F "$0"'
    with open("server.log", "w") as log, subprocess.Popen(
            [*PRIVATE_NETWORK, "sh", "-c", script, folder], stdout=log, stderr=log) as server:
        try:
            inside = ("nsenter", "-t", str(server.pid), "--user", "--net", "--preserve-credentials")
            deadline = time.monotonic() + 120
            while "started http server" not in pathlib.Path("server.log").read_text():
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            assert os.readlink(f"/proc/{server.pid}/ns/net") != os.readlink("/proc/self/ns/net")
            links = output_of(*inside, "ip", "-brief", "link", "show", "up").splitlines()
            assert [line.split()[0] for line in links] == ["lo"]
            yield inside
        finally:
            server.kill()


def wait_until_served(inside, identity):
    """The server scans in the background. Each try has its own cache, which remembers a miss."""
    deadline = time.monotonic() + 120
    for kind in "debuginfo", "executable":
        while subprocess.run([*inside, "env", f"DEBUGINFOD_CACHE_PATH=try-{time.monotonic_ns()}",
                              "debuginfod-find", kind, identity], capture_output=True).returncode:
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.skipif(not can_have_a_private_network(), reason="needs a network namespace")
def test_a_real_server(touches, monkeypatch):
    record(touches, absent=1)
    output_of("objcopy", "--only-keep-debug", place("served/app.debug", touches.binary))
    output_of("objcopy", "--strip-all", place("served/app", touches.binary))
    with real_server("served") as inside:
        monkeypatch.setenv("DEBUGINFOD_URLS", "http://127.0.0.1:8002")
        wait_until_served(inside, perfdata.build_id_of(touches.binary).hex())
        result = subprocess.run([*inside, PROGRAM, *REPORT], capture_output=True, text=True)
    assert result.returncode == 0 and "warning" not in result.stderr, result.stderr
    assert TYPED in result.stdout and "/opt/lib1.so was not found" in result.stdout


@contextlib.contextmanager
def own_port(monkeypatch):
    """A port that refuses connections until it is made to listen."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{port.getsockname()[1]}")
        yield port


@pytest.fixture(name="serve")
def mock_server(touches, monkeypatch):
    """Gives a function that sets what is sent as the program's debug info and code."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="mock")
    folder = f"mock/buildid/{perfdata.build_id_of(touches.binary).hex()}"
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        yield lambda content: [place(f"{folder}/{kind}", content)
                               for kind in ("debuginfo", "executable")]
        server.shutdown()


def test_a_server_that_is_down_is_named_once(touches, monkeypatch):
    record(touches, absent=2)
    with own_port(monkeypatch):
        assert run(*REPORT).stderr.count("Connection refused; check DEBUGINFOD_URLS") == 1


def test_a_silent_server_is_waited_for_once_and_earlier_downloads_still_serve(
        touches, serve, monkeypatch):
    record(touches)
    serve(touches.binary)
    run(*REPORT)
    record(touches, absent=3)
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "3")
    monkeypatch.setenv("DEBUGINFOD_RETRY_LIMIT", "0")
    with own_port(monkeypatch) as port:
        port.listen(16)
        result = run(*REPORT)
        port.setblocking(False)
        port.accept()[0].close()
        with pytest.raises(BlockingIOError):
            port.accept()
    assert "waiting for debuginfod" in result.stderr and "did not answer" in result.stderr
    assert TYPED in result.stdout


@pytest.mark.parametrize("spoil", [
    lambda right, identity: right.replace(identity, bytes(20)),
    lambda right, identity: right[:len(right) // 2],
    lambda right, identity: b"<html>Please log in</html>"], ids=["other", "cut", "page"])
def test_a_wrong_file_is_refused_and_not_kept(touches, serve, spoil):
    record(touches)
    serve(spoil(touches.binary.read_bytes(), perfdata.build_id_of(touches.binary)))
    result = run(*REPORT)
    assert "wrong or damaged" in result.stderr and TYPED not in result.stdout
    serve(touches.binary)
    assert TYPED in run(*REPORT).stdout
