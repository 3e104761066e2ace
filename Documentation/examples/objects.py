# SPDX-License-Identifier: GPL-2.0-or-later
"""A load for the garbage collector of Python 3.11. Debian has its types in python3.11-dbg."""
import gc

COUNT = 200_000


class Item:
    def __init__(self, number: int) -> None:
        self.x = number
        self.y = number + 1
        self.peer: Item = self
        self.fields = {"number": number, "key": str(number)}


for _ in range(4):
    items = [Item(number) for number in range(COUNT)]
    for number, item in enumerate(items):
        item.peer = items[number * 7919 % COUNT]
    by_key = {item.fields["key"]: item for item in items}
    total = sum(item.peer.x + by_key[item.peer.fields["key"]].y for item in items)
    gc.collect()
print(total)
