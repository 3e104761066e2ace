# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/check-layout on made-up trees: each rule can fail, and near misses pass."""
import pathlib
import subprocess

import pytest

from harness import ROOT

ALLOWED = {
    "arch/x86/lower.c": "#include <capstone/capstone.h>\nint type = R_X86_64_64;\n",
    "util/preload/unwind.c": "#include <dwarf.h>\nint machine = EM_AARCH64;\n",
    "util/image/a.h": "#include <elfutils/libdw.h>\nstruct shape { int size; };\n",
    "util/kernel/a.h": '#include "util/image/a.h"\nstruct shape *shape;\n',
    "util/kernel/a.c": 'struct shape { int size; };\n/* EM_ARM */\nchar *text = "exit(1)";\n',
    "util/record/a.c": "void start(void) { if (!fork()) _exit(127); }\n",
    "util/profile/a.c": "void end(void) { visitor->exit(); heap_exit(); }\n",
    "util/tui/a.c": "#include <curses.h>\n",
    "util/flow/a.c": "\n" * 8000,
    "tools/main.c": "int main(void) { exit(0); }\n",
}


def check(files):
    for name, text in files.items():
        path = pathlib.Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    result = subprocess.run(ROOT / "scripts/check-layout", capture_output=True, text=True)
    return result.returncode, result.stderr.splitlines()


def test_what_the_rules_allow_passes():
    assert check(ALLOWED) == (0, [])


@pytest.mark.parametrize("name, text, fault", [
    ("util/image/b.c", '\n#include "util/kernel/a.h"\n', "b.c:2: util/image includes util/kernel"),
    ("arch/x86/b.c", '#include "util/image/a.h"\n', "arch includes util/image"),
    ("util/image/b.c", '#include "../kernel/a.h"\n', "from the top of the tree"),
    ("util/misc/b.c", "", "not among the FOLDERS"),
    ("util/flow/b.h", "\n", "util/flow: 8001 lines"),
    ("util/image/b.c", "/*\n */\nint machine = EM_ARM;\n", "b.c:3: EM_ARM belongs"),
    ("util/kernel/b.c", "int type = R_X86_64_64;\n", "R_X86_64_64 belongs"),
    ("tools/b.c", "int type = R_AARCH64_ABS64;\n", "R_AARCH64_ABS64 belongs"),
    ("util/types/b.c", "#include <capstone/capstone.h>\n", "capstone belongs"),
    ("util/view/b.c", "#include <elfutils/libdw.h>\n", "libdw belongs"),
    ("util/view/b.c", "#include <curses.h>\n", "ncurses belongs"),
    ("util/base/b.c", "void die(void) { exit(1); }\n", "calling exit()"),
    ("util/base/b.c", "void die(void) { _exit(1); }\n", "calling _exit()"),
    ("util/base/b.c", "void die(void) { if (!fork()) exit(1); }\n", "calling exit()"),
    ("util/types/b.h", "struct shape {\n};\n", "the tag shape is also in util/image/a.h"),
])
def test_a_broken_rule_is_named(name, text, fault):
    status, faults = check({**ALLOWED, name: text})
    assert status == 1 and len(faults) == 1 and fault in faults[0], faults
