# SPDX-License-Identifier: GPL-2.0-or-later
"""tests/programs/touches.c, compiled, with the run-time addresses of its instructions."""
import collections
import re

import pytest

import perfdata
from harness import build, output_of


class Touches:
    def __init__(self, binary, objdump="objdump"):
        self.binary = binary
        self.code = collections.defaultdict(list)
        for line in output_of(objdump, "-d", "--no-show-raw-insn", binary).splitlines():
            if match := re.match(r"\w+ <(.*)>:", line):
                function = match[1]
            elif match := re.match(r" *(\w+):\t(.*)", line):
                self.code[function].append((perfdata.PIE_BASE + int(match[1], 16), match[2]))

    def at(self, function, pattern=r"^(?!lea).*\(", index=0, step=0):
        """The `index`th instruction that matches, by default an access, or one `step` after it."""
        code = self.code[function]
        found = [number for number, (_, text) in enumerate(code) if re.search(pattern, text)]
        return code[found[index] + step][0]

    def after(self, function, *how, **options):
        return self.at(function, *how, step=1, **options)

    def recording(self, *events, **options):
        recording = perfdata.Recording(*events, **options)
        recording.map_binary(self.binary)
        return recording


@pytest.fixture(scope="session", name="touches")
def touches_fixture(tmp_path_factory):
    return Touches(build("touches.c", "-fpie", "-pie",
                         output=tmp_path_factory.mktemp("touches") / "touches"))


def pick(table, *columns):
    """Those columns of each row, as tuples."""
    return [tuple(row[column] for column in columns) for row in table]
