# SPDX-License-Identifier: GPL-2.0-or-later
"""For random structs, the advised C compiles to the layout that was claimed, and loses nothing."""
import itertools
import pathlib
import random

import pytest

from harness import build, output_of
from layouts import OBJECT, advise, compiled, play, step, timed

STRUCTS = 30
QUIET = ("-w", "-Wno-packed-bitfield-compat")
PRELUDE = """
struct pair { short a; char b; };
struct wide { long a; int b; };
struct __attribute__((aligned(32))) spaced { int a; };
struct __attribute__((packed)) odd { char a; int b; };
typedef long aligned_long __attribute__((aligned(16)));
enum colour { RED };
"""
SCALARS = ["char {}", "short {}", "int {}", "long {}", "_Bool {}", "enum colour {}", "void *{}",
           "const char *volatile {}", "int (*{})(long, ...)", "char (*{})[3]", "aligned_long {}"]
OTHERS = ["double {}", "long double {}", "__int128 {}", "_Complex float {}", "_Atomic int {}",
          "struct pair {}", "struct wide {}", "struct spaced {}", "struct odd {}", "char {}[37]",
          "char {}[64]", "long {}[15]", "short {}[3][11]", "struct pair {}[9]", "char {}[100]",
          "struct {{ int x; char y:3; }} {}[2]", "enum {{ {0}_a, {0}_b = -7 }} {0}",
          "float {} __attribute__((vector_size(16)))"]


class RandomStruct:
    def __init__(self, rng, tag):
        self.rng, self.tag = rng, tag
        self.names, self.scalars, self.widths = [], [], {}
        self.numbers = itertools.count()
        packing = rng.choice([None] * 7 + [1, 2, 4])
        self.is_packed = packing is not None
        # A misplaced member, without which debug info cannot show that a struct is packed.
        body = [self.named("char {}"), self.named("long {}")] if packing else []
        body += [self.member() for _ in range(rng.randint(8, 24))]
        body += [self.named("long {}", scalar=True)]
        if rng.random() < .2:
            body.append(self.named(rng.choice(["int {}[]", "char {}[1]"])))
        attribute = "packed" if packing == 1 else rng.choice([""] * 9 + ["aligned(64)"])
        self.source = f"struct {tag} {{ {' '.join(body)} }} __attribute__(({attribute}));\n"
        if packing in (2, 4):
            self.source = f"#pragma pack(push, {packing})\n{self.source}#pragma pack(pop)\n"

    def named(self, form, scalar=False):
        name = f"{self.tag}_{next(self.numbers)}"
        self.names.append(name)
        self.scalars += [name] * scalar
        return form.format(name) + ";"

    def bit_field(self):
        kind, limit = self.rng.choice([("char", 8), ("short", 16), ("int", 32), ("long", 64)])
        width = self.rng.randint(1, limit - 1)
        gap = self.rng.choice([""] * 8 + ["unsigned :0;", "unsigned char :3;"])
        text = self.named(f"unsigned {kind} {{}}:{width}", scalar=True)
        self.widths[self.names[-1]] = width
        return gap * (not self.is_packed) + text

    def member(self, depth=0):
        roll = self.rng.random()
        if roll < .4:
            return self.named(self.rng.choice(SCALARS), scalar=True)
        if roll < .52:
            return "".join(self.bit_field() for _ in range(self.rng.randint(1, 4)))
        if roll < .6 and depth < 2 and not self.is_packed:
            inner = "".join(self.member(depth + 1) for _ in range(self.rng.randint(1, 3)))
            return f"{self.rng.choice(['struct', 'union'])} {{ {inner} }};"
        if roll < .63 and not self.is_packed:
            return self.named(f"_Alignas({self.rng.choice([8, 16, 64])}) int {{}}", scalar=True)
        return self.named(self.rng.choice(OTHERS))


def checks(struct, advice):
    """Statements that print what is not as the advice says."""
    tag = f"struct {struct.tag}"
    yield f"CHECK(sizeof({tag}) == {advice['size_after']});"
    for member in advice["members"]:
        name = member["name"]
        if name in struct.widths:
            yield (f"BITS({tag}, {name}, {member['offset'] * 8 + member['bit_offset']}, "
                   f"{struct.widths[name]});")
            continue
        yield f"CHECK(__builtin_offsetof({tag}, {name}) == {member['offset']});"
        if member["size"]:
            yield f"CHECK(sizeof((({tag} *)0)->{name}) == {member['size']});"


CHECKER = r"""
int puts(const char *);
#define CHECK(truth) if (!(truth)) puts(#truth)
#define BITS(type, name, first, width) do { \
    static union { type value; unsigned char bytes[sizeof(type)]; } u; \
    u.value.name--; \
    for (unsigned long i = 0; i < 8 * sizeof(type); i++) \
        if ((u.bytes[i / 8] >> i % 8 & 1) != (i - first < width)) { puts(#name); break; } \
} while (0)
"""


@pytest.mark.parametrize("seed, compiler, flags", [
    (1, "gcc", "-gdwarf-5"), (2, "gcc", "-gdwarf-4"), (3, "clang", "-gdwarf-5")])
def test_advised_code_has_the_claimed_layout(seed, compiler, flags):
    rng = random.Random(seed)
    structs = [RandomStruct(rng, f"s{number}") for number in range(STRUCTS)]
    text, steps = PRELUDE, []
    for number, struct in enumerate(structs):
        text += struct.source
        threads = rng.choice([1, 1, 3])
        for name in rng.sample(struct.scalars, min(len(struct.scalars), rng.randint(2, 6))):
            action = rng.choice([f"return (long)p->{name}", f"p->{name} = 0; return 0"])
            text += f"long use_{name}(struct {struct.tag} *p) {{ {action}; }}\n"
            steps.append(step(f"use_{name}", rng.randrange(threads), OBJECT + (number << 16)))
    source = pathlib.Path("random.c").absolute()
    source.write_text(text + "int main(void) { return 0; }\n")
    program = compiled(source, flags, *QUIET, compiler=compiler)
    play(program, *steps, rounds=20, recording=timed(program))

    text, statements, reordered = PRELUDE + CHECKER, [], 0
    for struct in structs:
        advice = advise(struct.tag)
        assert sorted(member["name"] for member in advice["members"]) == sorted(struct.names)
        if advice["code"] and not advice["false_pairs_before"]:
            assert advice["hot_lines_after"] <= advice["hot_lines_before"]
            assert advice["size_after"] <= advice["size_before"] + 8
        reordered += bool(advice["code"])
        text += advice["code"] or struct.source
        statements += checks(struct, advice)
    assert reordered >= STRUCTS // 2
    source.write_text(text + "int main(void) {\n" + "\n".join(statements) + "}\n")
    assert output_of(build(source, "-O0", *QUIET, compiler=compiler, output="check")) == ""
