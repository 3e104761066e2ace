# SPDX-License-Identifier: GPL-2.0-or-later
"""The verdicts that `make accuracy-heat` rests on."""
import pathlib

import pytest

from accuracy.heat.judge import Data, Layouts, Range

LEVEL_TOTAL, NODE_LINK, TITLE = 0x1020, 0x1010, 0x2000


def verdict(address, **answer):
    source, layouts = pathlib.Path("source"), pathlib.Path("layouts")
    source.write_text("struct Level { long total, orders; }; struct Book { /* ... */ };")
    layouts.write_text("Level\ttotal\t0\t8\t8\t\nLevel\torders\t8\t8\t8\t\n")
    data = Data(Layouts(layouts, source), [
        Range(0x1000, 48, 1, "", "Book.bids"), Range(LEVEL_TOTAL, 16, 16, "Level", "Book.bids"),
        Range(TITLE, 64, 1, "", "Book.title; shelf")], [address])
    return data.judge({"type": "long", "member": "", "variable": ""} | answer,
                      data.places(frozenset([(address, 8)])))


@pytest.mark.parametrize("address, owner, expected", [
    (LEVEL_TOTAL, "Level.total", "right"), (LEVEL_TOTAL, "Level.orders|total", "right"),
    (LEVEL_TOTAL, "Level.orders", "wrong"), (NODE_LINK, "Level.total", "wrong"),
    (NODE_LINK, "ns::Book<int>.bids[]", "right"), (NODE_LINK, "Book.asks", "wrong"),
    (NODE_LINK, "book", "rest"), (NODE_LINK, "", "rest"), (NODE_LINK, "shelf", "wrong"),
    (NODE_LINK, "std::_Rb_tree_node_base._M_left", "rest"),
    (TITLE, "shelf[]", "rest"), (TITLE, "text", "rest")])
def test_owners(address, owner, expected):
    assert verdict(address, owner=owner) == expected


def test_a_wrong_member_is_wrong_under_the_right_owner():
    assert verdict(LEVEL_TOTAL, owner="Book.bids", type="Level", member="orders") == "wrong"
