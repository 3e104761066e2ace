# SPDX-License-Identifier: GPL-2.0-or-later
"""Run the program with a terminal for its output."""
import fcntl
import os
import pty
import struct
import subprocess
import termios

import pytest

from harness import PROGRAM


def on_terminal(*arguments, columns=80, **environment):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    with subprocess.Popen([PROGRAM, *arguments, "--stdio"], stdout=theirs,
                          env={**inherited, "TERM": "xterm", **environment}) as process:
        os.close(theirs)
        output = b""
        with pytest.raises(OSError):
            while True:
                output += os.read(ours, 65536)
    os.close(ours)
    assert process.returncode == 0
    return output.decode().replace("\r\n", "\n")
