# SPDX-License-Identifier: GPL-2.0-or-later
"""C++ names in text: short, distinct, and accepted where a name is asked for."""
import pathlib
import re

from harness import build, rows, run
from touches import Touches

SOURCE = """
namespace firm::engine {
struct AnInstrumentWithALongName; struct AVenueWithALongNameOfItsOwn; struct Buy; struct Sell;
template <class A, class B, class Side> struct LevelCache {
    long size, hits;
    __attribute__((noipa)) long find() { return hits; }
};
template struct LevelCache<AnInstrumentWithALongName, AVenueWithALongNameOfItsOwn, Buy>;
template struct LevelCache<AnInstrumentWithALongName, AVenueWithALongNameOfItsOwn, Sell>;
}
int main() {}
"""


def listed(key):
    lines = run("report", "-s", key).stdout.split("percent")[1].splitlines()[1:]
    return [re.split(r"  +", line.strip())[1] for line in lines]


def test_a_name_copied_from_text_selects_its_own_samples():
    pathlib.Path("cache.cc").write_text(SOURCE)
    program = Touches(build(pathlib.Path("cache.cc").absolute(), "-fpie", "-pie", compiler="g++"))
    recording = program.recording()
    for side, count in [("Sell", 60), ("Buy", 40)]:
        recording.sample(program.at(next(name for name in program.code if side in name)),
                         count=count)
    recording.write()
    for key, option, tail in [("type", "--data-type", ""), ("sym", "--symbols", "::find"),
                              ("owner", "--owner", ".hits")]:
        sell, buy = listed(key)
        assert (sell, buy) == (f"LevelCache<..., Sell>{tail}", f"LevelCache<..., Buy>{tail}")
        [row] = rows("report", "-s", key, f"{option}={buy}")
        assert row["samples"] == "40" and "AVenueWithALongNameOfItsOwn" in row[key]
        assert {row["samples"] for row in rows("callers", buy)} == {"40"}
    assert "(40)" in run("advise", "--data-type=LevelCache<..., Buy>").stdout
    assert "(40)" in run("annotate", "LevelCache<..., Buy>::find").stdout


def test_types_with_one_name_are_told_apart_by_their_origin():
    for name, members in [("list", "long a, key;"), ("tree", "long key;")]:
        pathlib.Path(f"{name}.c").write_text(
            f"struct node {{ {members} }};\nlong {name}(struct node *p) {{ return p->key; }}\n"
            + "int main(void) {}\n" * (name == "list"))
    program = Touches(build(pathlib.Path("list.c").absolute(), "tree.c", "-fpie", "-pie"))
    recording = program.recording()
    recording.sample(program.at("list"), count=2)
    recording.sample(program.at("tree"))
    recording.write()
    assert listed("type,member") == ["node.key [list.c:1]", "node.key [tree.c:1]"]
