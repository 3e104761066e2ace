# SPDX-License-Identifier: GPL-2.0-or-later
"""Score a profiler's answers against the compiler's own labels.

BINARY has BINARY.labels and BINARY.layouts beside it. The profiler reads a recording with one exact
sample on each labelled instruction, and each of its answers is one of:

    right       the compiler's member, or a member that holds it at that offset
    wrong       another struct or member, or a member that is not at the offset given
    unresolved  no member, or only a byte buffer that the code casts

Any arm of a union that covers the same bytes is right. Recall is right / all, and precision is
right / (right + wrong). The instructions that are not right are listed in BINARY.misses.
"""
import argparse
import collections
import os
import re
import sys

import perfdata
from accuracy.verdict import Truth
from harness import output_of, rows


def ask_us(options):
    return {int(row["ip"], 16): (row["type"], int(row["offset"] or -1), row["member"])
            for row in rows("report", *options, "-s", "ip,type,offset,member")}


def ask_perf(perf, options):
    output = output_of(perf, "report", *options, "-s", "addr,typeoff", "--stdio", "-q", "-f",
                       "-t", "\t", "-w", "10,20,2000", errors="replace")
    found = re.findall(r"^[ \d.%]*\t(0x[0-9a-f]+) *\t(.*?) \+(\w+) \((.*)\) *$", output, re.M)
    return {int(ip, 16): (name, int(offset, 0), "" if member == "no field" else member)
            for ip, name, offset, member in found}


def answers_for(binary, addresses, perf):
    """The type, offset and member at each address."""
    is_kernel = "linux_banner" in perfdata.symbols(binary)
    recording = perfdata.Recording()
    bias = recording.map_kernel(binary) if is_kernel else recording.map_binary(binary)
    for address in addresses:
        recording.sample(bias + address)
    options = ["-i", recording.write(binary + ".data")] + ["-k", binary] * is_kernel
    answers = ask_perf(perf, options) if perf else ask_us(options)
    return {address: answers.get(bias + address, ("(no row)", -1, "")) for address in addresses}


def score(binary, perf):
    """How many answers have each verdict."""
    truth, counts = Truth(binary), collections.Counter()
    with open(binary + ".misses", "w") as misses:
        for address, answer in answers_for(binary, sorted(truth.labels), perf).items():
            function, instruction, levels = truth.labels[address]
            verdict = truth.judge(levels, *answer)
            counts[verdict] += 1
            if verdict != "right":
                meant = ".".join([levels[0].record] + [level.field for level in levels])
                print(verdict, f"{address:x}", function, instruction, meant, "%s+%d %s" % answer,
                      sep="\t", file=misses)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("--perf", help="score this perf, of Linux 6.10 or later, instead")
    parser.add_argument("--floor", nargs=2, type=float, metavar=("RECALL", "PRECISION"),
                        default=(0, 0), help="fail below these percentages")
    args = parser.parse_args()

    counts = score(args.binary, args.perf)
    recall = 100 * counts["right"] / counts.total()
    precision = 100 * counts["right"] / max(1, counts["right"] + counts["wrong"])
    print(f"{os.path.basename(args.binary)}: recall {recall:.1f}%, precision {precision:.1f}% "
          f"({counts['right']} right, {counts['wrong']} wrong, {counts['unresolved']} unresolved)")
    if recall < args.floor[0] or precision < args.floor[1]:
        sys.exit(f"that is below the floor of {args.floor[0]}% and {args.floor[1]}%; "
                 f"see {args.binary}.misses")


if __name__ == "__main__":
    main()
