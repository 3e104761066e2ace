# SPDX-License-Identifier: GPL-2.0-or-later
"""Allocations in one inlined function are sites of their own, and an inline allocator is none."""
import pathlib

from harness import build, rows, run

SOURCE = """#include <stdlib.h>
void *volatile kept;
static inline void *xmalloc(size_t size) { return malloc(size) ?: (abort(), NULL); }
static inline void handle(void)
{
    kept = xmalloc(4000);
    kept = malloc(24);
}
int main(void)
{
    handle();
    kept = xmalloc(56);
    return 0;
}
"""


def test_sites_in_an_inlined_function_are_distinct():
    source = pathlib.Path("sites.c").absolute()
    source.write_text(SOURCE)
    run("record", "--allocs", "--", build(source))
    sites = {row["bytes"]: row["site"] for row in rows("allocs")}
    assert sites["4000"] == "main sites.c:11 > handle sites.c:6"
    assert sites["24"] == "main sites.c:11 > handle sites.c:7"
    assert sites["56"] == "main sites.c:12"
