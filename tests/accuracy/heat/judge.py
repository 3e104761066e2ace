# SPDX-License-Identifier: GPL-2.0-or-later
"""Say what a program keeps at an address, and whether an answer names that."""
import bisect
import collections
import functools
import re

from accuracy.verdict import bare

Range = collections.namedtuple("Range", "start size element_size type names")
# `near` and `far` are the two lists of witness.h; `members` are those that hold the bytes.
Place = collections.namedtuple("Place", "near far members")


def plain(name):
    """`ns::Grid<float>.cells[]` as `grid.cells`. A variable is often its type in lower case."""
    return re.sub(r"\[[^\]]*\]|(?<=_vptr)[.$].*", "", bare(name)).lower()


def alternatives(record, members):
    return [plain(f"{bare(record)}.{member}") for member in members.split("|")]


def is_within(name, names):
    """Whether it is one of `names`, or a part of one, as `shard.lock.__data` is."""
    parts = name.split(".")
    return name in names or any(".".join(parts[:end]) in names for end in range(2, len(parts)))


class Layouts:
    """Those of the records that the program's own source declares."""

    def __init__(self, path, source):
        self.own = set(re.findall(r"\b(?:struct|class) (\w+)[ \w:]*\{", source.read_text()))
        self.records = collections.defaultdict(set)
        for line in path.read_text().splitlines():
            record, field, offset, size, element, inner = line.split("\t")
            if (name := record.partition("<")[0]) in self.own and int(size):
                self.records[name].add((field, int(offset), int(size), int(element), inner))

    @functools.cache
    def members_at(self, record, offset):
        """`record.member` for the member at this offset, and the same for records inside it."""
        found = set()
        for field, start, size, element, inner in self.records.get(record, ()):
            if start <= offset < start + size:
                within = self.members_at(inner, (offset - start) % (element or size))
                # The members of a base class are the derived class's too.
                fields = [field] if field else [name.partition(".")[2] for name in within]
                found |= within | {plain(f"{bare(record)}.{name}") for name in fields}
        return frozenset(found)


class Data:
    """The data of one kernel, at the addresses that will be asked about."""

    def __init__(self, layouts, ranges, addresses):
        self.layouts, self.range_at = layouts, {}
        addresses = sorted(addresses)
        for described in ranges:
            first = bisect.bisect_left(addresses, described.start)
            end = bisect.bisect_left(addresses, described.start + described.size, first)
            self.range_at.update(dict.fromkeys(addresses[first:end], described))
        names = " ".join({described.names for described in ranges})
        self.roots = set(map(plain, layouts.own | set(re.findall(r"(?<![.\w])\w+", names))))

    @functools.cache
    def places(self, accesses):
        return frozenset(self.place(self.range_at[address], address, width)
                         for address, width in accesses if address in self.range_at)

    def place(self, described, address, width):
        near, _, far = described.names.lower().partition(";")
        offsets = {(at - described.start) % described.element_size
                   for at in range(address, address + width) if described.type}
        return Place(frozenset(near.split()), frozenset(far.split()), frozenset().union(
            *(self.layouts.members_at(described.type, offset) for offset in offsets)))

    def judge_name(self, name, place):
        """One of "right" and "wrong", or None for a name that is true or tells nothing."""
        root, _, rest = name.partition(".")
        if is_within(name, place.near | place.members):
            return "right"
        if root in place.near and rest:  # A variable and its member: `bodies[].mass`.
            fields = {member.partition(".")[2] for member in place.members}
            return "right" if rest.partition(".")[0] in fields else "wrong" if fields else None
        leading = place.near | place.far | place.members
        if is_within(name, place.far) or name in {other.partition(".")[0] for other in leading}:
            return None
        return "wrong" if root in self.roots else None

    def judge_names(self, names, places):
        """Where the sample may be in several places, a name that fits one of them is right."""
        verdicts = {self.judge_name(name, place) for name in names for place in places}
        return "right" if "right" in verdicts else "wrong" if verdicts == {"wrong"} else None

    def judge_type(self, row, places):
        if bare(row["type"]) not in self.layouts.own or not row["member"]:
            return None
        return self.judge_names(alternatives(row["type"], row["member"]),
                                [place._replace(near=frozenset(), far=frozenset())
                                 for place in places])

    def judge(self, row, places):
        by_type = self.judge_type(row, places)
        if "owner" in row:
            first, *others = plain(row["owner"]).split("|")
            record = first.rpartition(".")[0]
            # `Node.left|right` names its record once.
            by_name = self.judge_names([first, *others, *(f"{record}.{other}" for other in others
                                                          if record and "." not in other)], places)
            return "wrong" if "wrong" in (by_type, by_name) else by_name or "rest"
        # `variable` may be any pointer on the way, so it can only count in favour.
        is_named = self.judge_names([plain(row["variable"])], places) == "right"
        return by_type or ("right" if is_named else "rest")
