# SPDX-License-Identifier: GPL-2.0-or-later
"""Small projects in the current folder, made-up samples of their hot(), and patches for them."""
import pathlib
import subprocess

from harness import output_of, run
from layouts import compiled, play, step

BODY = """\
\tlong id;
\tchar name[120];
\tlong near;
\tchar notes[120];
\tlong far;
\tint spare;
"""
HOT = """
#ifdef __cplusplus
extern "C"
#endif
long hot(struct item *p) { return p->near + p->far; }
"""


class Project:
    """`code` follows the definition of struct item, and `files` are beside them."""

    def __init__(self, code="", body=BODY, *, head="struct item", prelude="", main="", cxx=False,
                 files=None, compiler=None):
        self.source = pathlib.Path("main.cc" if cxx else "main.c").absolute()
        self.compiler = compiler or ("g++" if cxx else "gcc")
        # Two loads of neighbours must stay two, for the samples to fall on.
        self.flags = ["-fno-tree-vectorize", "-fno-tree-slp-vectorize"] + ["-std=c++20"] * cxx
        self.source.write_text(f"{prelude}\n{head} {{\n{body}}};\n{HOT}{code}\n"
                               f"int main(void) {{ {main} }}\n")
        for name, text in (files or {}).items():
            pathlib.Path(name).write_text(text)
        self.program = self.build("-w")
        play(self.program, step("hot"), step("hot", access=1))

    def build(self, *flags, output="program"):
        return compiled(self.source, *self.flags, *flags, compiler=self.compiler, output=output)

    def output(self, *flags):
        self.build(*flags, output="rebuilt")
        return output_of("./rebuilt")


def patch(*options, name="item"):
    return run("advise", f"--data-type={name}", "--patch", *options).stdout


def refusal(*options, name="item"):
    result = run("advise", f"--data-type={name}", "--patch", *options, status=1)
    assert not result.stdout
    return result.stderr


def apply(text):
    subprocess.run(["git", "apply", "--whitespace=error"], input=text.encode(), check=True)


def changed_lines(text, sign):
    return [line[1:] for line in text.split("\n+++ ", 1)[1].splitlines()
            if line.startswith(sign) and not line.startswith(sign * 3)]
