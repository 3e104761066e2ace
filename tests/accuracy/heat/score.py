# SPDX-License-Identifier: GPL-2.0-or-later
"""Score a profiler by heat, against the true addresses of a timer's samples.

Each FOLDER is named for a build and has `kernels` and `kernels.layouts`. The program is recorded
unless a recording of it is there. A sample that waited for its own data is one of:

    right   the answer names the member that holds the bytes, or one that points straight to them
    wrong   it names other data of the program
    rest    it names nothing, a library's type, a helper's parameter, or a pointer further away

The answer is `owner`; or `type`, `member` and `variable`, if the profiler has no such key. A wrong
type or member is wrong under any owner. FOLDER/misses.tsv has what is not right, hottest first in
each kernel, and FOLDER/kernels.tsv has each kernel's counts.
"""
import argparse
import collections
import gc
import pathlib

from accuracy.heat.judge import Data, Layouts, Range
from accuracy.heat.machine import STEP, Code, Steps
from accuracy.heat.samples import Timed
from harness import run

Kernel = collections.namedtuple("Kernel", "name start end ranges steps")
SOURCES = {"c": "kernels.c", "c++": "kernels.cc", "rust": "kernels.rs"}
VERDICTS = ("right", "wrong", "rest")
LEFT_OUT = ("no access", "stack", "other memory", "undecided")


def record(folder):
    for listing in folder.glob("*.listing"):
        listing.unlink()
    run("record", "-q", "-N", "-e", "cpu-clock", "--all-user", "-k", "monotonic", "-o", "new.data",
        "--", "./kernels", cwd=folder)
    (folder / "new.data").rename(folder / "perf.data")


def read_kernels(folder):
    """What witness.c wrote."""
    segments, ranges = [], []
    code = Code(folder, segments)
    with open(folder / "facts") as facts, open(folder / "steps", "rb") as steps:
        for line in facts:
            kind, name, *fields = line.rstrip("\n").split("\t")
            if kind == "code":
                segments.append((name, *map(int, fields)))
            elif kind == "range":
                ranges.append(Range(int(name, 16), int(fields[0]), int(fields[1]), *fields[2:]))
            else:
                start, end, bursts, length = map(int, fields)
                yield Kernel(name, start, end, ranges,
                             Steps(code, steps.read(bursts * length * STEP.size), length))
                ranges = []


def describe(places):
    return " / ".join(sorted({" ".join(sorted(place.near) + sorted(place.members))
                              for place in places})[:3])


def score_kernel(kernel, samples, answers, layouts):
    """How many samples have each verdict, and how many each distinct miss has."""
    counts, misses, truths = collections.Counter(), collections.Counter(), {}
    waits = {sample.number: kernel.steps.wait_of(sample)
             for sample in samples if kernel.start <= sample.time < kernel.end}
    distinct = {wait.accesses for wait in waits.values()}
    data = Data(layouts, kernel.ranges, {address for each in distinct for address, _ in each})
    for number, wait in waits.items():
        row, places, verdict = answers[number], data.places(wait.accesses), wait.source
        if places:
            verdict = data.judge(row, places)
            counts["stepped"] += wait.source == "steps"
            counts["several"] += len({place.near for place in places}) > 1 and verdict == "right"
        elif wait.accesses:
            verdict = "stack" if "[rsp" in wait.instructions[0].text else "other memory"
        counts[verdict] += 1
        if verdict not in ("right", "stack"):
            miss = (verdict, row["sym"][:70],
                    " / ".join(f"{way.file_address:x}: {way.text}" for way in wait.instructions),
                    row.get("owner", ""), row["type"][:70], row["member"], row["variable"],
                    row["reason"])
            misses[miss] += 1
            truths.setdefault(miss, set()).update(places)
    ordered = sorted(misses.most_common(), key=lambda each: each[0][0] in LEFT_OUT)
    return counts, [(count, *miss[:3], describe(truths[miss]), *miss[3:])
                    for miss, count in ordered]


def score(folder):
    source = pathlib.Path(__file__).with_name(SOURCES[folder.name.partition("-")[0]])
    recording, layouts = Timed(folder / "perf.data"), Layouts(folder / "kernels.layouts", source)
    answers, total = recording.answers(), collections.Counter()
    with open(folder / "misses.tsv", "w") as misses, open(folder / "kernels.tsv", "w") as kernels:
        print(*"kernel samples verdict function instruction truth owner type member variable "
               "reason".split(), sep="\t", file=misses)
        print("kernel", *VERDICTS, *LEFT_OUT, sep="\t", file=kernels)
        for kernel in read_kernels(folder):
            counts, found = score_kernel(kernel, recording.samples, answers, layouts)
            total += counts
            print(kernel.name, *(counts[key] for key in VERDICTS + LEFT_OUT), sep="\t",
                  file=kernels)
            for miss in found:
                print(kernel.name, *miss, sep="\t", file=misses)
    return total, "owner" in next(iter(answers.values()))


def print_figures(name, counts, has_owner):
    judged = sum(counts[verdict] for verdict in VERDICTS)
    everything = judged + sum(counts[kind] for kind in LEFT_OUT)
    print(f"{name}: " + ", ".join(f"{key} {counts[key] / judged:.1%}" for key in VERDICTS),
          f"of {judged} samples, by {'owner' if has_owner else 'type, member and variable'}")
    print(f"    {counts['stepped']} were placed by single steps; "
          f"{counts['several']} are right for one of several objects")
    print(f"    left out, of {everything}:",
          ", ".join(f"{kind} {counts[kind] / everything:.1%}" for kind in LEFT_OUT), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=pathlib.Path)
    parser.add_argument("--record", action="store_true", help="do not use a kept recording")
    args = parser.parse_args()

    gc.disable()  # It would scan half a million ranges again and again.
    for folder in args.folders:
        kept = folder / "perf.data"
        # A run that was cut short leaves facts that are newer than the recording.
        if args.record or not kept.exists() or any(
                (folder / name).stat().st_mtime > kept.stat().st_mtime
                for name in ("kernels", "facts")):
            record(folder)
        print_figures(folder.name, *score(folder))
        gc.collect()


if __name__ == "__main__":
    main()
