# SPDX-License-Identifier: GPL-2.0-or-later
"""Compare two reports of one recording: rows of `report -s ip,dso,sym,type,offset,member`."""
import collections


def is_on_struct(row):
    return row["type"].startswith(("struct ", "union ")) and "*" not in row["type"] or bool(
        row["member"])


def agree(a, b):
    """One may name a struct that holds the other's, or settle a union that the other does not."""
    if a["type"] == b["type"]:
        return a["offset"] == b["offset"]
    return any(f".{one}".endswith(f".{other}") or f".{other}".endswith(f".{one}")
               for one in a["member"].split("|") for other in b["member"].split("|"))


class Agreement:
    """How the kernel's samples fall on structs by BTF, with the answers by DWARF as the truth."""

    def __init__(self, btf_rows, dwarf_rows):
        btf, dwarf = ({row["ip"]: row for row in rows
                       if row["ip"].startswith("0xffff") and is_on_struct(row)}
                      for rows in (btf_rows, dwarf_rows))
        self.samples = collections.Counter(btf=sum(int(row["samples"]) for row in btf.values()))
        self.wrong, self.missed = [], []
        for ip, truth in dwarf.items():
            self.samples["dwarf"] += int(truth["samples"])
            if ip not in btf:
                self.missed.append(truth)
                continue
            self.samples["both"] += int(btf[ip]["samples"])
            if agree(btf[ip], truth):
                self.samples["right"] += int(btf[ip]["samples"])
            else:
                self.wrong.append((btf[ip], truth))

    @property
    def reach(self):
        return self.samples["btf"] / self.samples["dwarf"]

    @property
    def precision(self):
        return self.samples["right"] / self.samples["both"]

    def __str__(self):
        return ("samples on structs: {dwarf} by DWARF, {btf} by BTF, {both} by both, "
                "{right} alike".format(**self.samples)
                + f"; reach {self.reach:.1%}, precision {self.precision:.1%}")
