# SPDX-License-Identifier: GPL-2.0-or-later
"""Run the program in a tmux server of its own: send it keys, and read its screen."""
import os
import pathlib
import re
import shlex
import subprocess
import time

import pytest

from harness import PROGRAM, output_of

PATIENCE_SECONDS = 120
# The shell outlives the program, so that what the program left of the terminal can be seen.
SCRIPT = """trap : INT; ulimit -c 0; stty -g >modes-before
{feed} env {environment} sh -c 'echo $$ >pid; exec "$@" 2>stderr' - {command}
status=$?; stty -g >modes-after; echo "ended with $status."; read line"""


class Tmux:
    def __init__(self):
        self.is_running = False
        self.socket = "./socket"

    def command(self, *words):
        return output_of("tmux", "-u", "-S", self.socket, "-f", "/dev/null", *words,
                         encoding="utf-8", env={**os.environ, "SHELL": "/bin/sh", "TMUX": ""})

    def start(self, *arguments, size=(80, 24), feed="", **environment):
        environment = {"TERM": "screen-256color", "LC_ALL": "C.UTF-8", "NO_COLOR": "",
                       **environment}
        script = SCRIPT.format(feed=feed, command=shlex.join([PROGRAM, *arguments]),
                               environment=shlex.join(map("=".join, environment.items())))
        self.command("new-session", "-d", "-x", size[0], "-y", size[1], script)
        self.is_running = True
        self.sees("q quit|ended with")
        return self

    def stop(self):
        if self.is_running:
            subprocess.run(["tmux", "-S", self.socket, "kill-server"], capture_output=True)
            # A dying server still answers for a moment, so the next one gets another socket.
            self.socket += "+"
            self.is_running = False

    def screen(self, *options):
        return self.command("capture-pane", "-p", *options)

    def variable(self, name):
        return self.command("display-message", "-p", f"#{{{name}}}").strip()

    def press(self, *keys):
        self.command("send-keys", "--", *keys)
        return self

    def resize(self, columns, lines):
        self.command("resize-window", "-x", columns, "-y", lines)
        return self

    def sees(self, *patterns, without=None):
        """Wait for a screen that matches every pattern, and return it."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            screen = self.screen()
            if (all(re.search(pattern, screen, re.M) for pattern in patterns)
                    and not (without and re.search(without, screen, re.M))):
                return screen
            is_over = "ended with" in screen or time.monotonic() > deadline
            assert not is_over, f"no {patterns} in\n{screen}{pathlib.Path('stderr').read_text()}"
            time.sleep(0.02)

    def is_on(self, pattern, *others, **options):
        """Wait for the cursor to be on a row that matches."""
        return self.sees(r"^>.*" + pattern, *others, **options)

    def ends(self, status=0):
        """Wait for the exit, and check that the terminal is as it was."""
        screen = self.sees(r"ended with \d+\.")
        errors = pathlib.Path("stderr").read_text()
        assert f"ended with {status}." in screen, errors
        assert "Sanitizer" not in errors and "runtime error" not in errors, errors
        assert pathlib.Path("modes-after").read_text() == pathlib.Path("modes-before").read_text()
        assert [self.variable(name) for name in
                ("alternate_on", "cursor_flag", "keypad_cursor_flag")] == ["0", "1", "0"]
        return screen


@pytest.fixture(name="tmux")
def tmux_fixture():
    tmux = Tmux()
    yield tmux
    tmux.stop()
