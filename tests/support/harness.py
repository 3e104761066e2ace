# SPDX-License-Identifier: GPL-2.0-or-later
"""Run the program under test, and compile programs for it to look at."""
import csv
import io
import os
import pathlib
import subprocess

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
BUILD = pathlib.Path(os.environ.get("DTP_BUILD", ROOT / "build/release"))
PROGRAM = os.environ.get("DTP_PROGRAM", str(ROOT / "datatype-prof"))


def output_of(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True,
                          **options).stdout


def run(*arguments, status=0, **options):
    """Run datatype-prof and check its exit status."""
    result = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True,
                            timeout=300, **options)
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


def rows(*arguments):
    """The command's CSV output, as a dictionary for each row."""
    return list(csv.DictReader(io.StringIO(run(*arguments, "--format", "csv").stdout)))


def build(source, *flags, compiler="gcc", output=None):
    """Compile a file of tests/programs, or one given by its absolute path, into this folder."""
    binary = pathlib.Path(output or pathlib.Path(source).stem).absolute()
    output_of(compiler, "-O2", "-g", PROGRAMS / source, *flags, "-o", binary)
    return binary
