# SPDX-License-Identifier: GPL-2.0-or-later
"""`advise --patch`: what it moves and mends, and how it says so."""
import pathlib
import re
import shutil
import subprocess

import pytest

from harness import PROGRAM, output_of, run
from layouts import OBJECT, advise, play, step
from patches import BODY, Project, apply, changed_lines, patch, refusal

PRINTF = '#ifdef __cplusplus\nextern "C"\n#endif\nint printf(const char *, ...);'


def hot_lines(project, name="item"):
    play(project.build(), step("hot"), step("hot", access=1))
    return advise(name)["hot_lines_before"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_declaration_moves_with_its_comments(compiler):
    project = Project(compiler=compiler, prelude="#define SIZE 120", body="""\
\tlong id; /* never reused */
\tchar name[SIZE];
\tlong near;
#ifdef TRACING
\tlong trace;
#endif
\tchar notes[SIZE];

\t/*
\t * How far; it's "}".
\t */
\tlong far, wide __attribute__((aligned(8))); // in metres
\t                                            // or feet

\tint spare;
""")
    before = project.source.read_text()
    text = patch()
    apply(text)
    after = project.source.read_text()
    assert sorted(filter(None, after.split("\n"))) == sorted(filter(None, before.split("\n")))
    assert "\tlong near;\n\n\t/*\n\t * How far" in after and "or feet\n#ifdef TRACING" in after
    assert "\n\n\n" not in after[after.index("struct item"):after.index("};")]
    assert text.startswith("Subject: [PATCH] Group the hot members of struct item\n\n")
    assert re.search(r"lines touched by hot +2 +1\n", text) and "Move far and wide after" in text
    assert max(map(len, text[:text.index("\n---\n")].splitlines())) <= 75
    assert hot_lines(project) == 1


def test_a_gain_in_weight_alone_is_shown():
    project = Project("long rare(struct item *p) { return p->id + p->spare; }")
    play(project.program, *[step("hot"), step("hot", access=1)] * 8, step("rare"),
         step("rare", access=1))
    assert re.search(r"fetches by weight of use, in percent +100 +[1-8]\d\n", patch())


def test_an_if_block_moves_whole():
    block = "#if 1\n\tlong far;\n#else\n\tint far;\n#endif\n"
    project = Project(body=BODY.replace("\tlong far;\n", block))
    apply(patch("--pin=near"))
    assert block in project.source.read_text() and hot_lines(project) == 1


@pytest.mark.parametrize("spelling", [
    lambda text: text.replace("\n\t", " ").replace(";\n};", "; };"),
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "struct item;\nlong hot(struct item *);\nint main(void) {}\n" + text[:text.index(
        "};")] + "}; long hot(struct item *p) { return p->near + p->far; }"],
    ids=["one line", "CRLF", "no last newline"])
def test_any_layout_of_the_text(spelling):
    project = Project()
    project.source.write_bytes(spelling(project.source.read_text()).encode())
    assert hot_lines(project) == 2
    pathlib.Path("change").write_bytes(
        subprocess.check_output([PROGRAM, "advise", "--data-type=item", "--patch"], timeout=60))
    output_of("git", "apply", "change")
    assert hot_lines(project) == 1


def test_moves_and_pins_bound_it():
    project = Project("long all(struct item *p) { return p->id + p->near + p->far; }")
    play(project.program, *(step("all", access=access) for access in range(3)))
    assert len(changed_lines(patch(), "+")) == 2
    assert len(changed_lines(patch("--moves=1"), "+")) == 1
    pinned = changed_lines(patch("--pin=name"), "+")
    assert len(pinned) == 1 and "name" not in pinned[0] and "near" not in pinned[0]
    assert "is ruled out, as" in run("advise", "--data-type=item", "--patch", "--pin=name").stderr
    assert "is pinned" in refusal("--pin=name,near", "--pin=notes")
    assert "no member 'absent'" in refusal("--pin=absent")
    for wrong in (["--patch"], ["--data-type=item", "--moves=1"],
                  ["--data-type=item", "--patch", "--moves=0"]):
        run("advise", *wrong, status=2)


def test_paths_start_at_the_top_of_the_git_tree(monkeypatch):
    output_of("git", "init", "-q")
    pathlib.Path("my src").mkdir()
    monkeypatch.chdir("my src")
    project = Project()
    text = patch()
    assert "--- a/my src/main.c\t\n" in text
    monkeypatch.chdir("..")
    apply(text)
    assert "near;\n\tlong far;" in project.source.read_text()


def test_positional_initialisers_get_names():
    files = {"other.c": 'item_t unbuilt\n#if A\n= { 1, "z", 2, "y", 3 }\n#else\n'
                        '= { 9, "z", 8, "y", 7, 6 }\n#endif\n;\n'}
    project = Project("""
        typedef struct item item_t;
        item_t zero = { 0 }, one = { 1, "a", 2, "b", 3 }, *pointer = 0;
        const item_t many[][1] = { { { 4, "c", 5, "d", 6 } }, [2] = { { .near = 7, "e", 8 } } };
        struct outer { int n; item_t in; } outer = { .n = 1, .in = { .far = 9 } };
        void show(const item_t *p) { printf("%ld %s %ld %s %ld\\n", p->id, p->name, p->near,
                                            p->notes, p->far); }
        """, prelude=PRINTF, files=files, main="""
        show(&one); show(many[0]); show(many[2]); show(&outer.in);
        show(&(struct item){ 1, "f", 2, "g", 3 });""")
    before = project.output()
    apply(patch())
    assert project.output() == before and hot_lines(project) == 1
    assert '"y", .far = 7, .spare = 6' in pathlib.Path("other.c").read_text()
    assert "zero = { 0 }" in project.source.read_text()


def test_a_class_keeps_its_access_initialisers_and_constructors():
    main = 'printf("%ld %ld", item().sum(), item(7).sum());'
    project = Project("""
        item::item(int n) : id(n), near(n + 1), spare(3), far{near} {}
        """, """\
public:
\titem(int n);
\titem() : spare(1), far(2) {}
\tlong sum() const { return id + 10 * near + 100 * far + 1000 * spare + notes[0]; }
\tlong id = 4;
\tchar name[120] = {};
\tlong near = 5;
private:
\tint spare;
\tchar notes[120] = "x";
public:
\tlong far;
private:
\tbool last = true;
""", head="class item", cxx=True, prelude=PRINTF, main=main)
    before = project.output()
    apply(patch("--pin=near"))
    assert project.output("-Wall", "-Werror") == before and hot_lines(project) == 1
    access, label = {}, None
    for word in re.findall(r"^(public|private):|^\t\w+ (\w+)[;\[ ]", project.source.read_text(),
                           re.M):
        label = word[0] or label
        access[word[1]] = label
    assert [access[name] for name in ("far", "spare", "notes", "last")] == [
        "public", "private", "private", "private"]


@pytest.mark.parametrize("declaration", [
    "using typename base<T>::wide;",
    "struct alignas(8) wide { long n; operator long() { return n; } };"])
def test_a_member_stays_after_its_type_in_a_class(declaration):
    project = Project(cxx=True, head="template <class T> struct box : base<T>",
                      prelude="template <class T> struct base { typedef long wide; };\n"
                              "#define item box<char>",
                      body=BODY.replace("long far;", f"{declaration}\n\twide far;"))
    apply(patch("--pin=near", name="box<char>"))
    assert hot_lines(project, "box<char>") == 1


def test_a_constructor_follows_an_anonymous_union():
    project = Project(cxx=True, body="item() : tag(1), far(2) {}\nlong near;\n"
                                     "union { long tag; char notes[120]; };\nlong far;\n")
    apply(patch())
    project.build("-Wall", "-Werror")


def test_a_template_is_patched():
    project = Project(cxx=True, head="template <class T> struct box",
                      prelude="#define item box<char>", body=BODY.replace("char", "T"))
    apply(patch(name="box<char>"))
    play(project.build(), step("hot"), step("hot", access=1))
    assert advise("box<char>")["hot_lines_before"] == 1


def test_a_printed_class_is_the_sources_own():
    body = BODY.replace("long far;", "long far = 3;\n\tlong get() const { return far; }")
    project = Project(body=body, cxx=True, prelude=PRINTF, main='printf("%ld", item().get());')
    code = run("advise", "--data-type=item", "--code").stdout
    text = project.source.read_text()
    project.source.write_text(text[:text.index("struct item")] + code + text.split("};\n", 1)[1])
    assert project.output() == "3" and hot_lines(project) == 1
    Project(body=body, cxx=True).source.unlink()
    assert "try --patch" in run("advise", "--data-type=item", "--code", status=1).stderr


def test_a_fight_is_ended_by_padding_and_never_by_alignment():
    project = Project("void store(struct item *p) { p->near = 1; }\n"
                      "long load(struct item *p) { return p->far; }",
                      "\tlong near;\n\tlong far;\n")
    play(project.program, step("store"), step("load", 1, cpu=0))
    assert "used in turns" in refusal()
    play(project.program, step("store"), step("load", 1))
    text = patch()
    assert "Avoid false sharing" in text and "align" not in "".join(changed_lines(text, "+"))
    apply(text)
    play(project.build(), step("store", at=OBJECT + 8), step("load", 1, OBJECT + 8))
    assert advise("item")["false_pairs_before"] == 0


def test_the_message_names_only_the_fights_that_there_are():
    project = Project("void store(struct item *p) { p->near = 1; }\n"
                      "long load(struct item *p) { return p->far + p->distant; }",
                      "\tlong near;\n\tlong far;\n\tchar gap[240];\n\tlong distant;\n")
    play(project.program, step("store"), step("load", 1), step("load", 1, access=1))
    message = " ".join(patch().split())
    assert "another uses far" in message and "another uses distant" not in message


def test_runs_of_bit_fields_stay_apart():
    project = Project(body="\tlong near;\n\tchar notes[120];\n\tunsigned a:1;\n\tlong far;\n"
                           "\tunsigned b:1;\n\tunsigned c:1;\n")
    apply(patch())
    assert not re.search(r"a:1;\s+unsigned b", project.source.read_text())
    assert hot_lines(project) == 1


@pytest.mark.parametrize("old, new", [
    ("\tlong id;\n", "\n\tlong id;\n"), ("long far;", "int far;"), ("notes[120]", "notes[12]"),
    ("int spare;", "int spare, more;"), ("long near;", "long *near;"), ("name[", "title[")])
def test_a_source_that_has_changed_is_refused(old, new):
    project = Project()
    project.source.write_text(project.source.read_text().replace(old, new))
    assert "does not match the debug info" in refusal()


def test_a_tree_that_has_moved_is_found_below_the_current_folder(monkeypatch):
    pathlib.Path("old").mkdir()
    monkeypatch.chdir("old")
    Project()
    shutil.move("main.c", "..")
    assert "cannot find" in refusal()
    monkeypatch.chdir("..")
    assert "--- a/main.c\n" in patch("-i", "old/perf.data")


def test_a_wide_bit_int_is_not_taken_for_packing():
    project = Project(compiler="clang",
                      body=BODY.replace("char name", "_BitInt(100) w;\nchar name"))
    advice = advise("item")
    assert not any("packed" in warning for warning in advice["warnings"])
    assert advice["alignment_before"] == 8
    apply(patch())
    assert hot_lines(project) == 1


def test_members_move_within_a_branch_that_holds_most_of_them():
    inside = BODY.replace("\tlong id;\n", "")
    project = Project(body=f"\tlong id;\n#ifndef TINY\n{inside}#else\n\tlong near, far;\n#endif\n")
    apply(patch())
    assert hot_lines(project) == 1
    project.build("-DTINY")


def test_no_member_moves_into_a_branch_or_out_of_it():
    Project(body="long id;\nlong near;\nchar name[120];\n#ifndef TINY\n"
                 "char notes[120];\nlong far;\nint a;\nint b;\nchar more[120];\n#endif\n")
    assert "within its #if" in refusal()


def test_a_short_declaration_moves_rather_than_a_long_one():
    names = "".join(f"\t\tSTATE_{i} = 1L << 40,\n" for i in range(30))
    Project(body=BODY.replace("\tlong far;\n", f"\tenum {{\n{names}\t}} far;\n"))
    assert len(changed_lines(patch(), "+")) == 1


def test_members_under_one_comment_stay_together_if_they_can():
    Project(body=BODY.replace("\tlong far;\n", "\t/* Distances. */\n\tlong far;\n"))
    apply(patch())
    assert "Distances. */\n\tlong far;\n\tint spare;\n" in pathlib.Path("main.c").read_text()
    Project(body=BODY.replace("\tlong far;\n",
                              "\tchar more[120];\n\t/* Distances. */\n\tlong far;\n"))
    assert "check the comment that moves with far" in run(
        "advise", "--data-type=item", "--patch", "--pin=near", "--moves=1").stderr


def test_lines_are_means_if_objects_start_anywhere():
    project = Project()
    play(project.program, *(step("hot", at=OBJECT + 1040 * i, access=access)
                            for i in range(4) for access in (0, 1)))
    text = patch()
    assert re.search(r"lines touched by hot +2.0 +1.[0-2]\n", text) and "as a mean" in text


def test_no_patch_for_a_gain_that_the_sampled_objects_would_not_have():
    """near and far share a line in an object that starts 32 bytes into one."""
    project = Project("long rare(struct item *p) { return p->spare; }",
                      "long id;\nchar name[48];\nlong near;\nlong far;\n"
                      "char notes[120];\nint spare;\n")

    def record(at):
        play(project.program, step("rare", at=at),
             *(step("hot", at=at, access=access) for access in (0, 1) * 30), rounds=5)

    record(OBJECT)
    assert "Move " in patch()
    record(OBJECT + 32)
    assert "no patch" in refusal()


def test_a_typedef_of_a_container_of_pointers_is_no_namesake():
    project = Project("""
        template <class K, class V> struct map {};
        typedef map<item *, bool> inner;
        typedef map<item *, inner> outer;
        using other = map<item *, outer>;
        typedef map<item *, other> third;
        """, "item() : near(1), notes{}, far(2) {}\n" + BODY, cxx=True)
    apply(patch())
    project.build("-Wall", "-Werror")
