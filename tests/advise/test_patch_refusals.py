# SPDX-License-Identifier: GPL-2.0-or-later
"""Code that depends on the order of members stops a patch, and code that only looks so does not."""
import pathlib

import pytest

from layouts import play, step
from patches import BODY, Project, patch, refusal

# Each is put in a file of its own, which the build does not have.
DEPENDENT_C = {
    "struct item a[] = { 1, 2, 3 };": "without braces",
    "struct item a = { 1, 'n', 'a', 0, 0 };": "cannot be mended",
    '#define INIT { 1, "", 2, "", 3 }\nstruct item a = INIT;': "cannot be mended",
    '#define HEAD 1, ""\nstruct item a = { HEAD, 2 };': "by position",
    'struct item a = { 1,\n#if X\n"",\n#endif\n2 };': "by position",
    "#define NEW(t, ...) &(t){ __VA_ARGS__ }\nvoid *p = NEW(struct item, 1, 2);": "by position",
    'struct item a[] = {\n#include "items.def"\n};': "from another file",
    "PER_CPU(struct item, a) = { 1, 2 };": "by position",
    "struct box { struct item in; };\nstruct box b = { { 1, 2 } };": "holds one",
    "typedef struct item it;\nstruct { it in[2]; } b = { .in = { { 1, 2 } } };": "holds one",
    'void f(struct item *p) { *p = (typeof(*p)){ 1, "", 2, "", 3 }; }': "by position",
    "void f(void) { struct item a = { .notes = { next() }, .near = next(), .far = next() }; }":
        "has effects",
    "void f(struct item *p) { memset(p, 0, offsetof(struct item, notes)); }": "bound a range",
    "#define AT(m) offsetof(struct item, m)\nint at = AT(notes);": "bound a range",
    "_Static_assert(offsetof(struct item, far) == 256, 0);": "offset of far is asserted",
    "void f(struct item *p) { memset(&p->near, 0, 136); }": "reach from near",
    "void f(struct item *p) { memset(p->name, 0, 200); }": "reach from name",
    "void f(struct item *p) { memset(&p->id, 0, 40 * sizeof(long)); }": "reach from id",
    "void f(struct item *p) { memset(p, 0, 136); }": "fixed number",
    "void f(struct item *p) { bzero(p, sizeof(*p) - 16); }": "counted back",
    "long f(struct item *p) { return (&p->near)[16]; }": "address of near",
    "long f(struct item *p) { long *q = &p->near; return q[16]; }": "address of near",
    "long f(struct item *p) { return (char *)&p->notes - (char *)&p->id; }": "address of notes",
    "void f(struct item *p, FILE *o) { fwrite(p, sizeof(*p), 1, o); }": "fwrite() takes its bytes",
    "void f(int fd) { struct item a; read(fd, &a, sizeof a); }": "read() takes its bytes",
    "struct box { struct item in; } b;\nvoid f(void) { save(&b); write(1, &b, 9); }": "write()",
    "void f(struct item *p, char *b) { memcpy(b, p, sizeof(*p)); }": "copies its bytes",
    "int f(struct item *a, struct item *b) { return memcmp(a, b, sizeof(*a)); }": "orders",
    "void f(int fd) { struct item *p = mmap(0, 9, 1, MAP_SHARED, fd, 0); }": "maps it",
    "void f(char *packet) { use((struct item *)packet); }": "data of type char",
    "void f(struct item *p) { use(((struct other *)p)->x); }": "reads it as other",
    '#define MAKE(a) (struct item){ a, "", 2, "", 3 }': "by position",
    '#define DEFINE(n) struct item item_##n = { 1, #n, 2, "", 3 }': "by position",
    '#define DEFINE(n) struct item NAME(n) = { 1, #n, 2, "", 3 }': "by position",
    "struct item ALIGNED(8) a[] = { 1, 2, 3 };": "without braces",
    "struct item a[]\n#if A\n= { 0 }\n#else\n= { 1, 2 }\n#endif\n;": "without braces",
    '#define INIT(...) __VA_ARGS__\nstruct item a INIT(= { 1, "", 2, "", 3 });': "by position",
    '#define INIT(a, b) = { a, "", b, "", 3 }\nstruct item a INIT(1, 2);': "by position",
    "void f(struct item *p) { memset(p, 0, p->notes - (char *)p); }": "reads it as char",
    "void f(struct item *p) { bzero(p->notes, (char *)(p + 1) - p->notes); }": "reads it as char",
    "void f(struct item *p) { bzero(p->name, p->notes - p->name); }": "address of notes",
    "void f(struct item *p) { memset(p, 0, 18 * sizeof(long)); }": "fixed number",
    "#define KEY 136\nvoid f(struct item *p, struct item *q) { memcpy(p, q, KEY); }":
        "fixed number",
    "int f(struct item *p) { return jhash(&p->near, 17 * sizeof(long), 0); }": "reach from near",
    "void f(struct sk_buff *skb) { use((struct item *)skb->data); }": "over a buffer",
    "#define DECLARE(n) struct item n\nDECLARE(a) = { 1, 2 };": "by position",
    "#define DEFINE(n, ...) struct item n = __VA_ARGS__\nDEFINE(a, { 1, 2 });": "by position",
    "struct item a[] = {\n#if A\n{ 0 }\n#else\n{ 1, 2, 3, 4, 5 }\n#endif\n};": "by position",
    "#define CLEAR(p, n) memset(p, 0, n)\nvoid f(struct item *p) { CLEAR(&p->near, 136); }":
        "reach from near",
    "#define BOTH 200\nvoid f(struct item *p) { memset(p->name, 0, BOTH); }": "reach from name",
    "void f(struct item *p) { int n = sizeof(*p); write_all(1, p, n); }": "takes its bytes",
    "union any { struct item item; char bytes[300]; };": "in a union",
    "struct base { long id; char name[120]; long near; char notes[120]; };": "same members",
    f"struct item {{\n{BODY}}};": "also defined",
}
HARMLESS_C = """
struct list { struct item *first; int n; } list = { 0, 1 };
struct other { long far; } other = { 1 };
struct item *make(void) { struct item *p = (struct item *)malloc(sizeof(*p)); return p; }
struct item *from(long *far) { return (struct item *)((char *)far - offsetof(struct item, far)); }
void copy(struct item *a, const struct item *b, struct other *o, int fd, int n)
{
\tstruct item zero = { 0 }, named = { .far = 1, .near = next() };

\tmemcpy(a, b, sizeof(*a));
\tmemset(a, 0, sizeof(struct item));
\tmemset(&a->near, 0, sizeof(a->near));
\tmemset(&a->near, 0, sizeof(a->far));
\tmemcpy(a->name, b->name, n);
\tmemset(&o->far, 0, 16);
\twrite(fd, &a->near, sizeof a->near);
\tfwrite(&a->near, sizeof(long), 1, stdout);
\tqsort(a, n, sizeof(*a), compare);
\tuse(&a->near, a->far & a->near, (void *)a);
\tmemset(a->name, 0, 2 * sizeof *a->name);
\tpool->delete(pool, a, sizeof *a);
\tfree((char *)a);
#define ITEM_SIZE sizeof(struct item)
\tmemset(a, 0, ITEM_SIZE);
\tfill_item(a, 3);
\twrite_register(&a->near, 255);
\tstruct item *all[4];
\tmemcpy(all, others(), 4 * sizeof(struct item *));
\tuse(jhash(&a->near, sizeof(long), 0), end - a->name, (struct item *)timer->data);
}
"""
DEPENDENT_CXX = {
    "long f() { auto [a, b, c, d, e, g] = get(); return c; }": "structured binding",
    'void f() { all.push_back({ 1, "", 2, "", 3 }); }': "by position",
    'item f() { return { 1, "", 2, "", 3 }; }': "by position",
    'std::array<item, 1> all = { 1, "", 2, "", 3 };': "by position",
    "void f() { all.emplace_back(1, a, 2, b, 3); }": "by position",
    'item a{ .near = 1, .notes = "", .far = 2 };': "in the order of the members",
    '#define ROW(x) { x, "", 2, "", 3 }': "by position",
    '#define ROW { 1, "", 2, "", 3 }': "by position",
    'items::value_type a{ 1, "", 2, "", 3 };': "by position",
    '#define ROW(x) { .near = x, .notes = "", .far = 2 }': "in the order of the members",
    'void f() { use((item){ .near = 1, .notes = "", .far = 2 }); }': "in the order of the members",
    'void f() { if (a) g(); else last = { 1, "", 2, "", 3 }; }': "by position",
    'typedef std::array<item, 1> one; one a = { 1, "", 2, "", 3 };': "by position",
    "struct box { item in; box() : in(1, a, 2, b, 3) {} };": "by position",
    "auto operator<=>(const item &, const item &) = default;": "operator<=>",
    "void f(item &a) { out.put(*reinterpret_cast<char *>(&a)); }": "reads it as char",
}
HARMLESS_CXX = """
int table[][5] = { { 1, 2, 3, 4, 5 } };
std::vector<int> numbers{ 1, 2, 3, 4, 5 };
enum colour { A, B, C, D, E };
void f() { for (auto &[key, value] : map) pairs.push_back({ key, value }); }
"""


def test_c_elsewhere_in_the_tree():
    Project()
    for code, reason in DEPENDENT_C.items():
        pathlib.Path("other.c").write_text(code + "\n")
        said = refusal()
        assert reason in said and "other.c:" in said and "cannot be moved" in said, code
    pathlib.Path("other.c").write_text(HARMLESS_C)
    assert "other.c" not in patch()


def test_a_global_that_a_header_declares():
    Project(files={"state.h": "extern struct item current;\n",
                   "save.c": "void save(int fd) { write(fd, &current, sizeof current); }\n"})
    assert "save.c:1: write() takes its bytes" in refusal()


def test_cxx_that_includes_the_definition():
    Project(cxx=True)
    for code, reason in DEPENDENT_CXX.items():
        pathlib.Path("other.cc").write_text(f'#include "main.cc"\n{code}\n')
        said = refusal()
        assert reason in said and "other.cc:2" in said, code
    pathlib.Path("other.cc").write_text('#include "main.cc"\n' + HARMLESS_CXX)
    assert "other.cc" not in patch()


def between(text):
    return BODY.replace("\tchar notes[120];\n", f"\tchar notes[56];\n{text}\n\tchar more[64];\n")


@pytest.mark.parametrize("reason, project", [
    ("marks a place", dict(body=between("#if DEBUG\nchar zeroed_from[0];\n#endif"))),
    ("members below", dict(body=between("/* All members below are copied. */\nint x;"))),
    ("a macro declares", dict(prelude="#define HEAD int x; int y;", body=between("HEAD"))),
    ("On-disk", dict(head="/* On-disk record. */\nstruct item")),
    ("packed", dict(head="struct __attribute__((packed)) item", body=BODY + "int even;")),
    ("assembly", dict(files={"fast.S": "/* %rdi: struct item */\n"})),
    ("Must be last", dict(body="long near;\nchar name[200];\n/* Must be last. */\nlong far;\n")),
])
def test_the_definition_itself(reason, project):
    Project(**project)
    assert reason in refusal()


def test_a_header_that_is_installed():
    pathlib.Path("item.h").write_text(f"struct item {{\n{BODY}}};\n")
    Project(head='#include "item.h"\nstruct unused')
    assert "same members" in refusal()
    Project(head='#include "item.h"\nstruct unused', body="int x;")
    assert "a/item.h" in patch()
    pathlib.Path("Makefile.am").write_text("include_HEADERS = \\\n\titem.h\n")
    assert "Makefile.am installs" in refusal() and "add --break-abi" in refusal()
    assert "may break the ABI" in patch("--break-abi")
    pathlib.Path("save.c").write_text("void f(struct item *p) { write(1, p, sizeof(*p)); }\n")
    assert "--break-abi" not in refusal() and "takes its bytes" in refusal("--break-abi")


def test_a_header_that_is_installed_with_its_folder():
    pathlib.Path("lib").mkdir()
    pathlib.Path("lib/item.h").write_text(f"struct item {{\n{BODY}}};\n")
    Project(head='#include "lib/item.h"\nstruct unused', body="int x;")
    for name, text, installs in (
            ("CMakeLists.txt", 'install(\n  DIRECTORY "${TOP}/lib"\n  DESTINATION inc)\n', True),
            ("CMakeLists.txt", "install(FILES # all (two)\n  a.h\n  lib/item.h\n)\n", True),
            ("CMakeLists.txt", "install(DIRECTORY a DESTINATION lib )\nset(A lib/item.h)", False),
            ("CMakeLists.txt", "set(\n  PUBLIC_HEADER lib/item.h\n  PRIVATE_HEADER b.h)\n", True),
            ("meson.build", "install_subdir('lib', install_dir: 'include')\n", True),
            ("Makefile", "all:\n\tinstall -m 644 lib/*.h $(DESTDIR)\n", True),
            ("Makefile", "all:\n\tinstall a.out /usr/lib \n\tcp api/*.h *.h out\n", False)):
        pathlib.Path(name).write_text(text)
        assert f"{name} installs" in refusal() if installs else "a/lib/item.h" in patch(), text
        pathlib.Path(name).unlink()


def test_comments_on_enumerators_and_in_methods_are_not_about_the_layout():
    Project(cxx=True,
            body=BODY + "enum /* The order is important! */ { A, /* Must be last. */ B };\n"
                        "int get() const { return spare; /* must match set() */ }\n")
    assert "Move far" in patch()


def test_this_in_a_comment_may_be_a_place_or_the_object():
    def comment(text):
        Project(body=BODY.replace("char notes[120];", f"/* {text} */\nchar notes[120];"))

    for text in "Zeroed from this point.", "Copied up to this.", "Saved from here on":
        comment(text)
        assert "a comment there says" in refusal()
    comment("What is expected from this node.")
    assert "Move " in patch()


def test_a_file_that_only_a_line_directive_names():
    Project('#line 7 "lost/grammar.y"\nlong action(struct item *p) { return p->id; }')
    assert "Move far" in patch()
    pathlib.Path("gone.h").write_text("long action(struct item *p) { return p->id; }\n")
    Project('#include "gone.h"')
    pathlib.Path("gone.h").unlink()
    assert "gone.h was compiled with it" in refusal()


HOLDERS = """
namespace std {
template <class T> struct allocator {};
template <class T, class A = allocator<T>> struct vector { ~vector() {} T *items; char rest[120]; };
}
struct noisy { ~noisy(); };
noisy::~noisy() {}
struct number { long n; ~number() {} operator long() const { return n; } };
"""


@pytest.mark.parametrize("element, is_inert", [
    ("noisy *", True), ("std::vector<unsigned long>", True), ("noisy", False),
    ("std::vector<noisy>", False), ("long, noisy", False)])
def test_containers_of_plain_things_may_be_destroyed_in_any_order(element, is_inert):
    Project(cxx=True, prelude=HOLDERS,
            body=f"long id;\nnumber near;\nstd::vector<{element}> notes;\nnumber far;\n")
    assert "Move near" in patch() if is_inert else "constructing or destroying" in refusal()


def test_a_container_outlives_a_later_member_whose_destructor_may_use_it():
    Project(cxx=True, prelude=HOLDERS, body="number near;\nstd::vector<int> queue;\nnumber far;\n")
    assert "destroying far may use queue" in refusal()


POINT = """
long next();
struct text { char bytes[120]; };
struct point { long x%s; %s operator long() const { return x; } };
"""


@pytest.mark.parametrize("value, constructor, is_inert", [
    (" = 1", "point(long x = 0) : x(x) {}", True), (" = next()", "", False),
    ("", "point() : x(next()) {}", False), ("", "point() { next(); }", False),
    ("", "point();", False)])
def test_a_class_that_only_stores_values_may_be_constructed_in_any_order(value, constructor,
                                                                         is_inert):
    Project(cxx=True, prelude=POINT % (value, constructor),
            body="point near;\ntext notes;\npoint far;\n")
    assert "Move far" in patch() if is_inert else "constructing or destroying" in refusal()


@pytest.mark.parametrize("notes, far, is_free", [
    ("static_cast<char>(n)", "static_cast<long>(n)", True),
    ("std::move(o.notes[0])", "o.far", False), ("n", "std::move(n)", False),
    ("o.notes[0]", "std::move(o.far)", True)])
def test_casts_and_moves_that_nothing_else_sees_have_no_effects(notes, far, is_free):
    Project(cxx=True, prelude="namespace std { template <class T> T &&move(T &); }",
            body=f"item(item &o, char n) : notes{{ {notes} }}, far({far}) {{}}\n"
                 "long near;\nchar notes[120];\nlong far;\n")
    assert "Move far" in patch() if is_free else "may have effects" in refusal()


@pytest.mark.parametrize("project", [
    dict(code="int same(struct item *a, struct item *b) { return !memcmp(a, b, sizeof(*a)); }",
         prelude="int memcmp(const void *, const void *, unsigned long);"),
    dict(cxx=True, body="long near;\nlong far;\nbool operator==(const item &) const = default;\n")])
def test_no_padding_is_added_where_it_would_be_compared(project):
    project = dict({"body": "long near;\nlong far;\n", "code": ""}, **project)
    project["code"] += """
        void store(struct item *p) asm("store"); long load(struct item *p) asm("load");
        void store(struct item *p) { p->near = 1; }
        long load(struct item *p) { return p->far; }"""
    play(Project(**project).program, step("store"), step("load", 1))
    assert "padding too" in refusal()


def test_a_member_stays_after_the_type_that_it_needs():
    Project(body="long near;\nenum kind { A = 1L << 40 } kinds[20];\nenum kind far;\nint spare;\n")
    assert "far needs the declaration of kind" in refusal()


@pytest.mark.parametrize("reason, declaration", [
    ("initialised with tag", "long far = tag;"),
    ("needs .tag and .far", "long far;\nstatic item make() { return { .tag = 1, .far = 2 }; }"),
    ("lists tag before far", "long far;\nitem() : tag(1), /* last */ far(2) {}")])
def test_members_of_an_anonymous_union_count_as_its_own(reason, declaration):
    Project(cxx=True,
            body=f"long near;\nunion {{ long tag; char notes[120]; }};\n{declaration}\n")
    assert reason in refusal()


PARTS = "struct noisy { ~noisy(); char text[120]; }; noisy::~noisy() {}\nlong next();"
WRAPPED = PARTS + "\nstruct number { long n; ~number() {} operator long() const { return n; } };"


@pytest.mark.parametrize("reason, prelude, body", [
    ("constructing or destroying", WRAPPED, "number near;\nnoisy notes;\nnumber far;\n"),
    ("far is initialised from count", "",
     "long near;\nlong count = 2, notes[20];\nlong far = count;\n"),
    ("may have effects", "long next();",
     "item() : near(next()), notes{ (char)next() }, "
     "far(next()) {}\nlong near;\nchar notes[120];\nlong far;\n"),
    ("may lead to any member", "", "long near;\nchar notes[120] = { sum() };\nlong far;\n"
                                   "char sum() { return near; }\n"),
])
def test_the_order_of_construction(reason, prelude, body):
    Project(body=body, prelude=prelude, cxx=True)
    assert reason in refusal()


NAMESAKES = """
struct owner { struct item *entry; struct { struct item *spare; } u; };
struct other { char *entry; union { int code; struct { long near, rest[16]; } inner; }; };
struct outer { struct other *others[2]; struct owner *owner; };
"""


@pytest.mark.parametrize("statement, reason", [
    ("memcpy(out, o->others[1]->entry, 8);", None),
    ("memset(&o->others[0]->inner.near, 0, 136);", None),
    ("memcpy(out, o->owner->entry, size);", "copies its bytes"),
    ("memcpy(out, o->owner->u.spare, size);", "copies its bytes"),
    ("memcpy(out, current()->entry, size);", "copies its bytes"),
    ("memset(&o->owner->entry->near, 0, 136);", "reach from near")])
def test_members_of_one_name_are_told_apart_by_their_structs(statement, reason):
    Project(files={"others.h": NAMESAKES,
                   "use.c": f"struct item;\nvoid f(struct outer *o) {{ {statement} }}\n"})
    assert reason in refusal() if reason else "Move " in patch()


@pytest.mark.parametrize("inside, outside, is_inert", [
    ("", "", True), ("", "item() : near(1), far(2) {}", False),
    ("pose() : turn(1) {}", "", False), ("angle other{1}; pose() {}", "", False)])
def test_a_constructor_that_is_never_called_has_no_effects(inside, outside, is_inert):
    Project(cxx=True, prelude=f"""
        inline long calls;
        struct angle {{ long x; angle() {{}} angle(long) {{ x = calls++; }} }};
        struct pose {{
            angle turn;
            {inside or "pose() {}"}
            pose(long x) : turn(x) {{}}
            operator long() const {{ return turn.x; }}
        }};
        struct text {{ char bytes[120]; }};""",
            body=f"long id;\npose near;\ntext notes;\npose far;\n{outside}\n")
    assert "Move " in patch() if is_inert else "constructing or destroying" in refusal()
