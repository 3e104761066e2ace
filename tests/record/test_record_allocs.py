# SPDX-License-Identifier: GPL-2.0-or-later
"""record --allocs on real programs, read back with allocs."""
import json
import os
import pathlib
import re
import shutil
import subprocess
import tempfile

import pytest
from harness import PROGRAM, build, output_of, rows, run
from test_record import (IS_ROOT, ORDINARY_USER, PARANOID, in_mount_namespace, needs_mounts,
                         running)

pytestmark = pytest.mark.skipif(PARANOID > 2 and not IS_ROOT, reason="perf events are forbidden")
LIBRARY = pathlib.Path(PROGRAM).with_name("libdatatype-prof-allocs.so")
RECORD = ("record", "--allocs", "-N", "-e", "page-faults:u")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("allocating.c", "-pthread", "-D_GNU_SOURCE",
                 output=tmp_path_factory.mktemp("bin") / "allocating")


def by_function(table):
    return {row["site"].split()[0]: (row["type"], *map(int, (
        row["allocations"], row["bytes"], row["live_bytes"]))) for row in table}


def sites(*command, **options):
    run(*RECORD, *command, **options)
    return by_function(rows("allocs"))


def test_the_malloc_family(program):
    apple = "struct apple"
    assert sites(program, "family") == {
        "by_malloc": (apple, 1, 64, 0), "by_calloc": (apple, 1, 128, 128),
        "by_aligned_alloc": (apple, 1, 192, 192), "by_memalign": (apple, 1, 256, 256),
        "by_valloc": (apple, 1, 320, 320), "by_pvalloc": (apple, 1, 384, 384),
        "by_realloc": (apple, 1, 448, 448), "by_reallocarray": (apple, 1, 512, 512),
        "by_wrappers": (apple, 1, 576, 576), "by_posix_memalign": ("struct pear", 1, 640, 640),
        "by_aligned_wrapper": (apple, 1, 704, 704), "by_both_ways": (apple, 1, 832, 832),
        "by_out_parameter": ("struct pear", 1, 768, 768),
        "make_pear": ("struct pear", 1, 64, 0), "pad": ("(unknown)", 1, 72, 72),
        "family": ("(unknown)", 1, 0, 0)}
    stack = next(row["stack"] for row in rows("allocs", "--leaks") if "wrappers" in row["site"])
    assert re.match(r"xmalloc allocating.c:\d+;xfilled .*;by_wrappers .*;family .*;main .*;_start",
                    stack)


@pytest.mark.parametrize("how", ["plain", "own allocator", "dlopen"])
def test_new_and_delete(how):
    flags = ("-fpic", "-shared")
    if how == "dlopen":
        library = build("allocating.cc", *flags, compiler="g++")
        pathlib.Path("host.c").write_text(
            "#include <dlfcn.h>\nint main(int argc, char **argv) {\n"
            'return ((int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "run"))(); }\n')
        command = build(pathlib.Path("host.c").absolute()), library
    else:
        libraries = [build("allocating.cc", "-DALLOCATOR", *flags, compiler="g++", output="own.so")
                     ] if how == "own allocator" else []
        command = build("allocating.cc", *libraries, compiler="g++"),
    found = sites(*command)
    assert [found[name] for name in ("one", "many", "quiet", "aligned")] == [
        ("geo::Point", 2, 48, 24), ("geo::Point", 1, 240, 0), ("geo::Point", 1, 24, 24),
        ("geo::Line", 1, 64, 0)]


def test_threads_free_each_others_objects(program):
    assert sites("-z", program, "threads")["by_malloc"] == ("struct apple", 120000, 7680000, 0)
    assert int(rows("allocs", "--data-type=apple")[0]["peak_bytes"]) <= 5 * 64
    assert "allocations" in output_of("perf", "script", "-F", "event")
    assert "allocations" not in run("report").stdout


def test_rings_are_reused(program):
    assert sites(program, "relay")["make_pear"] == ("struct pear", 1100, 70400, 0)


def test_too_many_threads_show_no_leaks(program):
    assert re.search(r"lost \d+ allocations and frees", run(*RECORD, program, "crowd").stderr)
    result = json.loads(run("allocs", "--leaks", "--format=json").stdout)
    assert result["lost"] > 0 and result["rows"] == [] and result["unsure_bytes"] >= 64


def test_fork_exec_and_a_kill(program):
    found = sites(program, "forks")
    assert {name: figures[1:] for name, figures in found.items()} == {
        "by_malloc": (1, 64, 64), "make_pear": (1, 64, 64), "by_calloc": (1, 128, 0),
        "by_valloc": (1, 320, 320)}


def test_untyped_code_is_typed_by_its_address(program):
    run(*RECORD, program, "fill")
    row, = (row for row in rows("report", "-s", "type,member,via,alloc", "-S", "copy_word")
            if row["via"] == "heap address")
    assert (row["type"], row["member"], row["samples"]) == ("struct page_of_notes", "number", "63")
    assert row["alloc"].startswith("fill allocating.c:")


def test_counts_agree_with_valgrind():
    command = ("readelf", "-aW", "/bin/sh")
    messages = subprocess.run(["valgrind", "--run-libc-freeres=no", "--undef-value-errors=no",
                               *command], capture_output=True, text=True).stderr.replace(",", "")
    expected = re.search(r"exit: (\d+) bytes in (\d+) blocks\n.* (\d+) allocs \d+ frees (\d+) b",
                         messages).groups()
    run(*RECORD, *command)
    result = json.loads(run("allocs", "--format=json").stdout)
    assert [result[name] for name in ("live_bytes", "live_objects", "allocations", "bytes")
            ] == list(map(int, expected))


def test_the_command_outlives_a_killed_recorder(program):
    with running(PROGRAM, *RECORD, program, "wait") as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.kill()
        recorder.wait()
        assert recorder.communicate("\n", timeout=120)[0] == "done\n"


def test_where_it_cannot_apply():
    static = build("allocating.c", "-static", "-pthread", "-D_GNU_SOURCE")
    assert "is statically linked" in run(*RECORD, static, "family").stderr
    assert "missed the allocations of allocating: " in run("allocs").stdout
    assert "running already" in run(*RECORD, "-p", os.getpid(), status=2).stderr
    shutil.copy(PROGRAM, "alone")
    result = subprocess.run(["./alone", *RECORD, "true"], capture_output=True, text=True)
    assert result.returncode == 1 and LIBRARY.name in result.stderr


@pytest.mark.parametrize("prefix", ["usr", "my tools"])
def test_installed_and_unprivileged(program, prefix):
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o777)
        for source, folder in (PROGRAM, "bin"), (program, "bin"), (LIBRARY, "lib/datatype-prof"):
            os.makedirs(f"{home}/{prefix}/{folder}", exist_ok=True)
            shutil.copy(source, f"{home}/{prefix}/{folder}")
        output_of(f"{prefix}/bin/datatype-prof", *RECORD, f"{prefix}/bin/allocating", "family",
                  cwd=home, user=ORDINARY_USER if IS_ROOT else None)
        assert by_function(rows("allocs", "-i", f"{home}/perf.data"))["by_calloc"][1:3] == (1, 128)


@needs_mounts
def test_the_kernels_tracepoints_are_chosen():
    result = in_mount_namespace(
        'mount -t tracefs nodev /sys/kernel/tracing || true; '
        '[ -d /sys/kernel/tracing/events/kmem ] || exit 77; exec "$@"',
        PROGRAM, "record", "-a", "--allocs", "-F", "99", "--dry-run")
    if result.returncode == 77:
        pytest.skip("no kmem tracepoints")
    assert {"kmalloc", "kfree", "kmem_cache_alloc", "kmem_cache_free"} <= set(
        re.findall(r"kmem:(\w+)", result.stdout))


def test_a_lambda_in_a_template_has_its_own_line():
    pathlib.Path("lambda.cc").write_text("""#include <functional>
        struct Node { long id; } *volatile last;
        std::function<void()> make = [] {
            last = new Node;
        };
        int main() { make(); }""")
    run("record", "--allocs", "--", build(pathlib.Path("lambda.cc").absolute(), compiler="g++"))
    assert re.search(r"Node +std::.* lambda.cc:4$", run("allocs").stdout, re.M)


ALLOCATORS = {"JEMALLOC": "-l:libjemalloc.so.2", "TCMALLOC": "-l:libtcmalloc_minimal.so.4",
              "MIMALLOC": "-lmimalloc"}


@pytest.mark.parametrize("binding", ["-Wl,-z,lazy", "-Wl,-z,now,-z,relro"])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_an_allocators_own_entry_points(allocator, binding):
    found = sites(build("allocators.c", f"-D{allocator}", "-D_GNU_SOURCE", binding,
                        "-Wl,--no-as-needed", ALLOCATORS[allocator]))
    freed = {live for name, (*_, live) in found.items() if name.startswith("freed_")}
    assert freed == {0} and found["freed_plainly"] == ("struct parcel", 1, 96, 0)
    assert found["kept_one"] == ("struct parcel", 1, 96, 96)
    assert sum(int(row["live_bytes"]) for row in rows("allocs")
               if row["site"].startswith("kept_ten")) == 960


# mimalloc, if it is built as C, aborts where new should throw.
@pytest.mark.parametrize("allocator", ["JEMALLOC", "TCMALLOC"])
def test_an_allocators_new_and_delete(allocator):
    found = sites(build("allocating.cc", "-Wl,--no-as-needed", ALLOCATORS[allocator],
                        compiler="g++"))
    assert [found[name] for name in ("one", "many", "aligned")] == [
        ("geo::Point", 2, 48, 24), ("geo::Point", 1, 240, 0), ("geo::Line", 1, 64, 0)]
