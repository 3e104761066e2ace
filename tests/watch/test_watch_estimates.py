# SPDX-License-Identifier: GPL-2.0-or-later
"""From the log of `record --watch` to accesses, on recordings that are made up or kept."""
import itertools
import pathlib
import platform
import random
import struct

import pytest

import perfdata
from harness import ROOT, build, rows, run

HOT, NEVER, WARM, RARE = (0, 8), (8, 8), (16, 4), (20, 4)
HIT_COST, MILLISECOND, OBJECT = 10000, 1000000, 0x5000
# That of struct engine in watched_rates.c. Recordings hold such ids, so it never changes.
ENGINE_ID = 0x70df6179ae080616


class Log:
    """One struct engine, which is watched for one turn in every 10 milliseconds."""

    def __init__(self):
        fields = perfdata.BASIC | perfdata.IDENTIFIER | perfdata.CPU | perfdata.RAW
        self.recording = perfdata.Recording(
            perfdata.Event("watch:car", 5, fields=fields | perfdata.ADDR, precise=0,
                           breakpoint_type=3),
            perfdata.Event("watch-log", 1, 9, fields=fields, precise=0))
        self.turns = self.time = 0
        self.code = 1

    def entry(self, payload):
        self.time += 1
        self.recording.sample(0, event=1, raw=payload, time=self.time + 10**9)

    def turn(self, hits, nanoseconds):
        """`hits` maps each offset and length to its count, and they take their time too."""
        for aim, ((offset, _), count) in enumerate(hits.items()):
            for _ in range(count):
                self.time += HIT_COST
                self.recording.sample(self.code + offset, addr=OBJECT + offset,
                                      time=self.time + 10**9,
                                      raw=struct.pack("<II", self.turns, aim))
        exposure = int(nanoseconds + 1.25 * HIT_COST * sum(hits.values()))
        self.entry(struct.pack("<IIQIHH", 4, self.turns, (self.turns + 1) * 10 * MILLISECOND,
                               HIT_COST, len(hits), 1)
                   + b"".join(struct.pack("<QQQII", OBJECT + offset, offset, 1, 0, length)
                              for offset, length in hits)
                   + struct.pack("<II", 0, exposure))
        self.turns += 1

    def begin(self, binary=None):
        build_id = perfdata.build_id_of(binary) if binary else b""
        self.entry(struct.pack("<IIQQBBBB20s", 1, 0, 24, ENGINE_ID, 0, 0, len(build_id), 0,
                               build_id)
                   + f"engine\0{binary or '/gone'}\0".encode())
        self.entry(struct.pack("<IIIIQQ", 2, 0, 0, 0, 1, 0))
        return self

    def accesses(self, trusted_turns=None):
        """The name of the column, and its values by the offset."""
        self.entry(struct.pack("<IIQ", 3, 0, (trusted_turns or self.turns) * 10 * MILLISECOND))
        self.recording.write()
        table = rows("report", "-s", "ip")
        column = list(table[0])[-1]
        return column, {int(row["ip"], 16) - self.code: int(row[column]) for row in table}


def test_rare_accesses_are_scaled_by_the_time_that_each_member_was_armed():
    log = Log().begin()
    for turn in range(100):
        log.turn({HOT: 8, NEVER: 0, **({WARM: 2} if turn % 5 == 0 else {})}, 2 * MILLISECOND)
    assert log.accesses() == ("accesses", pytest.approx({0: 4000, 16: 1000}, rel=0.01))


def test_busy_members_are_compared_through_those_armed_with_them():
    """By the clock, all three have one hit in every 12 microseconds."""
    log = Log().begin()
    for hits in itertools.islice(itertools.cycle([{HOT: 40, WARM: 10}, {WARM: 40, RARE: 10}]), 64):
        log.turn(hits, 100)
    column, counts = log.accesses()
    assert column == "accesses_at_least"
    assert (counts[0] / counts[20], counts[16] / counts[20]) == pytest.approx((16, 4), rel=0.02)
    assert "lower bounds" in run("report", "--stdio").stdout


def test_hits_after_an_object_was_last_confirmed_do_not_count():
    log = Log().begin()
    for turn in range(40):
        log.turn({HOT: 4, NEVER: 0 if turn < 20 else 9}, 2 * MILLISECOND)
    assert log.accesses(trusted_turns=20)[1] == pytest.approx({0: 400}, rel=0.01)


@pytest.mark.parametrize("turns, verdict", [(2, "partly watched"), (3, "untouched")])
def test_a_few_silent_turns_prove_nothing(turns, verdict):
    program = build("watched_rates.c", "-pthread", "-no-pie")
    log = Log()
    log.recording.map_binary(program, base=0)
    log.code, log.time = perfdata.symbols(program)["turn"], 10**9
    log.begin(program)
    for turn in range(10):
        log.turn({HOT: 2, **({NEVER: 0} if turn < turns else {})}, 2 * MILLISECOND)
    log.accesses()
    text = run("annotate", "--stdio", "--data-type=engine").stdout
    assert verdict in next(line for line in text.splitlines() if "never" in line)


def test_a_damaged_log_gives_no_crash():
    log, chance = Log().begin(), random.Random(1)
    for _ in range(200):
        log.turn({HOT: 2}, chance.choice([0, MILLISECOND]))
        log.entry(struct.pack("<II", chance.randrange(6), chance.randrange(3))
                  + bytes(chance.choice(b"\0\0\0\1\xff") for _ in range(chance.randrange(90))))
    log.recording.write()
    assert "samples" in run("report", "--stdio").stdout


def test_a_kept_recording_is_still_read():
    """It is of `watched_rates global`, whose binary is not kept."""
    table = rows("report", "-i", ROOT / "tests/data/recorded-watch.data", "-s", "ip",
                 "--symfs", ".")
    hot, warm, rare = (float(row["percent"]) for row in table)
    assert (hot / warm, warm / rare) == pytest.approx((4, 4), rel=0.3)
    assert int(table[0]["accesses_at_least"]) > int(table[0]["samples"])


@pytest.mark.parametrize("command", ["report", "annotate", "advise"])
def test_a_type_without_samples_says_how_to_watch_it(command):
    program = build("watched_rates.c", "-pthread", "-no-pie")
    recording = perfdata.Recording(perfdata.timer())
    recording.map_binary(program, base=0)
    recording.sample(perfdata.symbols(program)["turn"])
    recording.write()
    result = run(command, "--data-type=other", *["--stdio"] * (command != "advise"))
    assert "record --watch=other -- COMMAND" in " ".join((result.stdout + result.stderr).split())


def test_only_the_idle_task_in_an_idle_function_is_idle():
    pathlib.Path("halt.c").write_text(
        "void _text(void) {} void pv_native_safe_halt(void) {} void handle_irq(void) {}")
    vmlinux = build(pathlib.Path("halt.c").absolute(), "-O0", "-nostdlib", "-static", "-fno-pie",
                    "-Wl,-e,_text,--build-id,-Ttext=0xffffffff81000000")
    recording = perfdata.Recording(perfdata.timer(), arch=platform.machine())
    recording.map_kernel(vmlinux)
    addresses = perfdata.symbols(vmlinux)
    for cpu, (pid, function) in enumerate(
            [(0, "pv_native_safe_halt"), (7, "pv_native_safe_halt"), (0, "handle_irq")]):
        recording.sample(addresses[function], pid=pid, cpu=cpu)
    recording.write()
    assert [row["cpu"] for row in rows("report", "-k", vmlinux, "-s", "cpu,type")
            if row["type"] == "(idle)"] == ["0"]
