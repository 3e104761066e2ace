# SPDX-License-Identifier: GPL-2.0-or-later
"""datatype-prof record on the running kernel, with perf as the second reader of what it writes."""
import contextlib
import os
import pathlib
import re
import resource
import shutil
import signal
import struct
import subprocess
import tempfile
import time

import pytest
from harness import PROGRAM, ROOT, build, output_of, rows, run
from perfdata import build_id_of, symbols

PAGES_AT = 0x200000000
PARANOID = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
# All of a user's recorders share one allowance of locked memory, and the first takes all of it. So
# each process that runs tests has a user of its own.
ORDINARY_USER = 40000 + os.getpid() % 20000
TIMER = ("-e", "cpu-clock:u")


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


pytestmark = pytest.mark.skipif(PARANOID > 2 and not IS_ROOT, reason="perf events are forbidden")
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
needs_mounts = pytest.mark.skipif(not succeeds("unshare", "-m", "true"),
                                  reason="needs a mount namespace")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("recorded.c", "-pthread", "-no-pie", "-fno-omit-frame-pointer",
                 output=tmp_path_factory.mktemp("bin") / "recorded")


def written(messages):
    return int(re.search(r"wrote (\d+) sample", messages)[1])


def record(*arguments, **options):
    """Record, and return the number of samples that the recorder says it wrote."""
    return written(run("record", *arguments, **options).stderr)


def perf_script(fields, path="perf.data"):
    text = output_of("perf", "script", "-f", "-G", "-F", fields, "-i", path)
    return [line.split() for line in text.splitlines()]


def touched_pages(path, count):
    """The page of each sample that is in one of the program's `count` new pages."""
    pages = [(int(address, 16) - PAGES_AT) / resource.getpagesize()
             for address, in perf_script("addr", path)]
    return [page for page in pages if 0 <= page < count]


def reported(path="perf.data"):
    result = run("report", "--stats", "-i", path)
    return int(re.search(r"SAMPLE events: +(\d+)", result.stdout)[1])


def build_id(binary):
    return build_id_of(binary).hex()


def cached(identity, name="elf"):
    return pathlib.Path(".debug/.build-id", identity[:2], identity[2:], name)


def limited(which, value):
    return lambda: resource.setrlimit(which, (value, value))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def data_size():
    """What the header of perf.data says has been written."""
    with contextlib.suppress(FileNotFoundError), open("perf.data", "rb") as file:
        return struct.unpack_from("<Q", file.read(56), 48)[0]
    return 0


def snapshot():
    """Copy a growing perf.data. The header is read first, so the copy has all that it names."""
    pathlib.Path("snapshot").write_bytes(pathlib.Path("perf.data").read_bytes())
    return "snapshot"


@contextlib.contextmanager
def running(*command, **options):
    """A process in a group of its own, of which nothing is left afterwards."""
    pipe = subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, stderr=pipe, text=True,
                          errors="replace", start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def in_mount_namespace(script, *arguments):
    return subprocess.run(["unshare", "-m", "sh", "-ec", script, "sh", *map(str, arguments)],
                          capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("options", [
    (), ("-z",), ("-gz3", "-F999", "-m", "64K"), ("-k", "monotonic", "--all-user"),
    ("-e", "{cpu-clock,faults}:u", "-e", "task-clock/period=500000/"),
    pytest.param(("-a", "-g"), marks=needs_root)], ids=" ".join)
def test_perf_counts_the_same_samples(program, options):
    count = record("-N", *options, program, "spin=30")
    assert count > 0 and len(perf_script("tid")) == count == reported()
    assert os.stat("perf.data").st_mode & 0o777 == 0o600


def test_samples_have_symbols_and_registers(program):
    record(*TIMER, "--", "sh", "-c", f"{program} fork spin=40")
    samples = [fields for fields in perf_script("comm,ip,sym,iregs") if fields[2] == "spin"]
    assert samples and {fields[0] for fields in samples} == {"recorded"}
    assert all(any(field.startswith(("SP:", "sp:")) for field in fields) for fields in samples)


def test_a_dry_run_opens_and_runs_nothing():
    text = run("record", "--dry-run", "-e", "faults", "-c", "7", "touch", "ran").stdout
    assert "faults" in text and "one in 7" in text and "ADDR" in text
    assert os.listdir() == []


@pytest.mark.parametrize("period", [1, 10])
def test_page_faults_have_addresses(program, period):
    record("-e", "page-faults:u", "-c", period, program, "pages=500")
    pages = touched_pages("perf.data", 500)
    # Each CPU has a count of its own, which may end part of the way through a period.
    assert abs(len(pages) - 500 // period) <= (os.cpu_count() if period > 1 else 0)
    assert len(set(pages)) == len(pages)


def test_a_watchpoint_sees_every_store(program):
    address = symbols(program)["watched"]
    event = f"mem:{address:#x}/8:w:u"
    if not succeeds("perf", "stat", "-e", event, "true"):
        pytest.skip("no hardware watchpoints")
    assert record("-e", event, program, "stores=100") == 100
    assert {fields[0] for fields in perf_script("addr")} == {f"{address:x}"}


@needs_mounts
@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_tracepoints_come_with_their_formats(output):
    result = in_mount_namespace(
        'mount -t tracefs nodev /sys/kernel/tracing || mountpoint -q /sys/kernel/tracing || exit 77'
        '; exec "$@" >./-', PROGRAM, "record", "-z", "-o", output,
        "-e", "sched:sched_process_exec", "/bin/sh", "-c", "/bin/true; exit 0")
    if result.returncode == 77:
        pytest.skip("no tracefs")
    assert ["filename=/bin/true"] in [fields[:1] for fields in perf_script("trace", f"./{output}")]
    assert reported(f"./{output}") == written(result.stderr)


@needs_root
def test_the_kernel_is_placed_and_identified():
    with open("/proc/kallsyms") as file:
        text = next(line.split()[0] for line in file if line.endswith(" _stext\n"))
    result = run("record", "-N", "-e", "cpu-clock:k", "head", "-c", "1", "/dev/null")
    if int(text, 16) == 0:
        assert "kptr_restrict" in result.stderr
        return
    listing = output_of("perf", "script", "--show-mmap-events", "-F", "tid")
    start, size = re.search(r"\[(\w+)\((\w+)\) @ \1 .*\[kernel.kallsyms\]_s?text", listing).groups()
    assert 0 <= int(text, 16) - int(start, 16) < int(size, 16)
    assert output_of("perf", "buildid-list", "-k").strip() + " [kernel.kallsyms]" in output_of(
        "perf", "buildid-list")


@needs_root
@pytest.mark.skipif(PARANOID != 2, reason="needs perf_event_paranoid=2")
def test_an_ordinary_user(program):
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        recorder, workload = shutil.copy(PROGRAM, home), shutil.copy(program, home)

        def as_user(*arguments, **options):
            return subprocess.run([recorder, "record", *arguments], cwd=home, user=ORDINARY_USER,
                                  env={**os.environ, "HOME": home}, capture_output=True, text=True,
                                  **options)
        result = as_user(workload, "spin=30", preexec_fn=limited(resource.RLIMIT_MEMLOCK, 0))
        assert "user space only" in result.stderr
        assert reported(f"{home}/perf.data") == written(result.stderr) > 0
        assert (home / cached(build_id(program))).exists()
        assert "kernel.perf_event_paranoid=0" in as_user("-a", "true").stderr
        assert "run as its owner" in as_user("-p", str(os.getpid())).stderr
        result = as_user("-m", "256M", "true", preexec_fn=limited(resource.RLIMIT_MEMLOCK, 0))
        assert result.returncode == 1 and "ulimit -l" in result.stderr


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -KILL $$", 137)])
def test_the_status_is_passed_on(script, status):
    assert record("-N", "sh", "-c", script, status=status) == len(perf_script("tid"))


def test_the_old_file_is_kept():
    data, old = pathlib.Path("perf.data"), pathlib.Path("perf.data.old")
    data.write_text("last")
    old.write_text("older")
    assert "cannot run ./missing: No such file" in run("record", "./missing", status=1).stderr
    run("record", "-e", "nonsense", "true", status=2)
    assert "no process 2147483647" in run("record", "-p", 2**31 - 1, status=1).stderr
    assert "No space left" in run("record", "-o", "/dev/full", "touch", "ran", status=1).stderr
    assert (data.read_text(), old.read_text(), len(os.listdir())) == ("last", "older", 2)
    record(*TIMER, "true")
    assert old.read_text() == "last" and data.read_bytes().startswith(b"PERFILE2")


@pytest.mark.parametrize("arguments, message", [
    ("-F 0", "-F takes a number"), ("-F 9 -c 9", "only one"), ("-a -p 1", "only one"),
    ("-m 3X", "number of pages"), ("-C x", "list of CPUs"), ("--op swap", "load or store"),
    ("--call-graph fp,8", "lbr or none"), ("--call-graph cfi,70000", "65528"),
    ("--bogus", "--bogus")])
def test_wrong_usage(arguments, message):
    assert message in run("record", *arguments.split(), "true", status=2).stderr


def test_only_sampled_binaries_are_cached(program):
    pathlib.Path("idle.c").write_text("int idle(void) { return 1; }")
    library = build(pathlib.Path("idle.c").absolute(), "-shared", "-nostartfiles")
    command = ("env", f"LD_PRELOAD={library}", program, "fork", "spin=30")
    record("-N", *TIMER, *command)
    assert not os.path.exists(".debug")
    record(*TIMER, *command)
    assert cached(build_id(program)).read_bytes() == program.read_bytes()
    assert not cached(build_id(library)).exists()
    assert f"{build_id(program)} {program}" in output_of("perf", "buildid-list")


def test_a_program_that_is_deleted_is_still_cached(program):
    shutil.copy(program, "doomed")
    with running(PROGRAM, "record", *TIMER, "./doomed", "unlink", "spin=30", "serve") as recorder:
        wait_until(cached(build_id(program)).exists)
        assert "warning" not in recorder.communicate()[1]
    assert "spin" in [row["sym"] for row in rows("report", "-s", "sym")]


@needs_mounts
def test_a_container_is_seen_through_its_root(program):
    identity = build_id(program)
    os.mkdir("inside")
    script = f"""mount -t tmpfs none inside; mount -t tmpfs none /usr/lib/debug
        mkdir -p /usr/lib/debug/.build-id/{identity[:2]}; strip -o inside/app {program}
        cp {program} /usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug
        exec inside/app spin=30 serve"""
    with running(PROGRAM, "record", *TIMER, "unshare", "-m", "sh", "-ec", script) as recorder:
        wait_until(cached(identity, "debug").exists)
        recorder.communicate()
    assert os.listdir("inside") == []
    assert ("app", "spin") in [(row["dso"], row["sym"]) for row in rows("report", "-s", "dso,sym")]


def test_attaching_to_a_thousand_threads(program):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 1100 * os.cpu_count():
        pytest.skip("too few descriptors")
    with running(program, "threads=1000", "serve") as target:
        target.stdout.readline()
        threads = set(os.listdir(f"/proc/{target.pid}/task")) - {str(target.pid)}
        result = run("record", "-p", target.pid, status=1,
                     preexec_fn=limited(resource.RLIMIT_NOFILE, 64))
        assert "ulimit -n" in result.stderr

        with running(PROGRAM, "record", "-e", "faults:u", "-p", target.pid) as everyone, \
                running(PROGRAM, "record", "-efaults:u", "-t", min(threads), "-o", "one") as one:
            wait_until(lambda: data_size() and os.path.exists("one"))
            target.communicate("x")
            assert everyone.wait(120) == one.wait(120) == 0
    assert threads <= {tid for tid, _, name in perf_script("tid,ip,sym") if name == "run_thread"}
    assert {tid for tid, in perf_script("tid", "one")} == {min(threads)}
    assert cached(build_id(program)).exists()


def test_the_lowest_descriptor_limit_that_is_accepted_loses_nothing(program):
    for limit in range(os.cpu_count() + 7, os.cpu_count() + 64):
        result = subprocess.run([PROGRAM, "record", *TIMER, program, "spin=30"], text=True,
                                capture_output=True,
                                preexec_fn=limited(resource.RLIMIT_NOFILE, limit))
        if result.returncode == 0:
            break
        assert "ulimit -n" in result.stderr
    assert "warning" not in result.stderr and cached(build_id(program)).exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_recording_and_the_command(program, number):
    with running(PROGRAM, "record", *TIMER, program, "spin=20", "serve",
                 preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(number)
        assert recorder.wait(120) == 128 + number
        messages = recorder.stderr.read()
        assert written(messages) == reported() > 0 and f"stopped by {number.name}" in messages
    assert str(program) in output_of("perf", "buildid-list")


def test_a_crash_of_the_command_is_named():
    assert "Bus error" in run("record", "sh", "-c", "kill -BUS $$", status=128 + signal.SIGBUS,
                              preexec_fn=limited(resource.RLIMIT_CORE, 0)).stderr


def test_a_command_that_ignores_signals_is_waited_for_with_a_note():
    with running(PROGRAM, "record", *TIMER, "sh", "-c", "trap '' TERM; echo; read x") as recorder:
        recorder.stdout.readline()
        recorder.terminate()
        assert any("waiting for sh" in line for line in recorder.stderr)
        assert "unfinished" not in run("report").stderr
        recorder.communicate("\n")
        assert recorder.returncode == 0


@pytest.mark.parametrize("options", [(), ("-z",)], ids=["plain", "compressed"])
def test_a_killed_recorder_leaves_a_profile(program, options):
    with running(PROGRAM, "record", *options, "-e", "faults/name=touched/u", program, "pages=300",
                 "serve") as recorder:
        # The loader and libc fault too, so a count of all samples would reach 300 too soon.
        wait_until(lambda: data_size() and len(touched_pages(snapshot(), 300)) == 300)
        recorder.kill()
    assert len(touched_pages("perf.data", 300)) == 300
    assert {name for name, in perf_script("event")} == {"touched:"}
    result = run("report", "--stdio", "-s", "sym")
    assert "touched" in result.stdout and "its recorder was killed" in result.stderr
    assert int(rows("report", "-s", "dso")[0]["samples"]) >= 300


def test_a_full_file_keeps_what_fitted(program):
    result = run("record", "-N", "-e", "faults:u", program, "pages=5000", status=1,
                 preexec_fn=limited(resource.RLIMIT_FSIZE, 50000))
    assert "File too large" in result.stderr and "holds what was recorded" in result.stderr
    assert 500 < reported() == len(perf_script("tid"))


@needs_mounts
def test_a_full_disk_keeps_what_fitted(program):
    os.mkdir("disk")
    result = in_mount_namespace('mount -t tmpfs -o size=64k none disk; "$@" || cp disk/perf.data .',
                                PROGRAM, "record", "-o", "disk/perf.data", "-e", "faults:u",
                                program, "pages=5000")
    assert "No space left on device" in result.stderr
    assert 500 < reported() == len(perf_script("tid"))


def test_a_pipe_carries_only_the_recording(program):
    result = subprocess.run([PROGRAM, "record", "-o", "-", program, "spin=20", "serve"], input=b"",
                            capture_output=True, check=True)
    pathlib.Path("piped").write_bytes(result.stdout)
    assert b"ready\n" in result.stderr
    assert written(result.stderr.decode()) == reported("piped") == len(perf_script("tid", "piped"))


def test_a_closed_pipe_ends_the_recording(program):
    with running(PROGRAM, "record", *TIMER, "-o", "-", program, "spin=100000") as recorder:
        recorder.stdout.read(1)
        recorder.stdout.close()
        assert recorder.wait(120) == 1
        assert "Broken pipe" in recorder.stderr.read()


def test_lost_samples_are_counted(program):
    """The recorder is stopped while its small buffers overflow."""
    script = f"kill -STOP $PPID; {program} pages=3000; kill -CONT $PPID"
    messages = run("record", "-e", "faults:u", "-m", "1", "sh", "-c", script).stderr
    lost = re.search(r"lost (\d+) samples .* raise -m", messages)
    if not lost and int(os.uname().release.split(".")[0]) < 6:
        pytest.skip("the kernel reports a loss only with a later record")
    assert 3000 <= int(lost[1]) + written(messages) < 4000


def test_a_buffer_that_cannot_have_filled_is_not_blamed(program):
    """Some kernels lose samples of a fast timer, whatever the buffer."""
    messages = run("record", "-e", "cpu-clock:u", "-F", "25000", "--call-graph", "none", "-m", "8M",
                   program, "spin=300").stderr
    assert written(messages) and "raise -m" not in messages


def test_a_recording_by_the_first_release_is_still_read():
    """Made with: record -z -g -e cpu-clock:u,page-faults:u -- ./recorded pages=20 spin=10"""
    assert reported(ROOT / "tests/data/recorded-0.1.data") == 110
