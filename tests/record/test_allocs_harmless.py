# SPDX-License-Identifier: GPL-2.0-or-later
"""A program runs under record --allocs as it does alone, and is either followed or named."""
import json
import os
import pathlib
import platform
import shutil
import signal
import subprocess

import pytest
from harness import PROGRAM, build, run
from test_record import IS_ROOT, PARANOID, running

pytestmark = pytest.mark.skipif(PARANOID > 2 and not IS_ROOT, reason="perf events are forbidden")
RECORD = ("record", "-q", "--allocs", "-N", "-e", "page-faults:u", "--")
CANNOT_RUN = 77
NOBODY = 65534
GREETER = """#include <stdio.h>
#include <stdlib.h>
void *volatile kept;
int main(void) { kept = malloc(40); kept = 0; puts("hello"); return 3; }
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("undisturbed.c", "-pthread", "-D_GNU_SOURCE", "-rdynamic",
                 output=tmp_path_factory.mktemp("bin") / "undisturbed")


def compile_text(text, *flags, name="greeter", compiler="gcc"):
    pathlib.Path(f"{name}.c").write_text(text)
    subprocess.run([compiler, "-g", f"{name}.c", *flags, "-o", name], check=True)
    return f"./{name}"


def outcome(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120,
                            stdin=subprocess.DEVNULL)
    if result.returncode == CANNOT_RUN:
        pytest.skip("it is not permitted here")
    errors = [line for line in result.stderr.splitlines() if not line.startswith("datatype-prof:")]
    return result.returncode, result.stdout, errors


def allocs():
    return json.loads(run("allocs", "--format=json").stdout)


def same_as_alone(*command):
    alone = outcome(*command)
    assert outcome(PROGRAM, *RECORD, *command) == alone
    return allocs()


def missed(result):
    return {(entry["program"], entry["cause"]): entry["processes"] for entry in result["missed"]}


def churned(result):
    return sum(row["allocations"] for row in result["rows"] if row["site"].startswith("churn "))


@pytest.mark.parametrize("part, count", [
    ("loader_errors", 0), ("error_numbers", 100000), ("surroundings", 10),
    ("closed_descriptors", 100000), ("forks_in_threads", 250), ("another_user", 1000),
    ("coroutine", 10), ("bare_sandbox", 200000), ("bare_sandbox_with_tasks", 200000)])
def test_it_is_followed(program, part, count):
    result = same_as_alone(program, part)
    assert (churned(result), missed(result), result["lost"]) == (count, {}, 0)


def test_locked_memory_stays_small(program):
    alone = int(outcome(program, "locked_memory")[1])
    assert int(outcome(PROGRAM, *RECORD, program, "locked_memory")[1]) < alone + 2048
    assert churned(allocs()) == 100000


@pytest.mark.parametrize("kilobytes", [400000, 30000])
def test_a_limit_on_address_space(program, kilobytes):
    # The chain is longer than the smallest pool has rings.
    result = same_as_alone("sh", "-c", f"ulimit -v {kilobytes}; {program} exec_chain 40")
    assert (churned(result), missed(result), result["lost"]) == (40, {}, 0)


def test_a_limit_that_leaves_no_room(program):
    result = same_as_alone("sh", "-c", f"ulimit -v 8000; {program} error_numbers")
    assert missed(result) == {("undisturbed", "cut off"): 1}


def test_seccomp_ends_the_recording_and_makes_no_leak(program):
    result = same_as_alone(program, "sandbox")
    assert missed(result) == {("undisturbed", "seccomp"): 1, ("exe", "cut off"): 1}
    assert (result["live_bytes"], result["unsure_bytes"]) == (0, 1000)
    for handle in (), ("libc.so.6",):
        assert missed(same_as_alone(program, "strict_sandbox", *handle)) == {
            ("undisturbed", "seccomp"): 1}


@pytest.mark.parametrize("part", ["another_namespace", "bare_clone"])
def test_a_child_whose_id_is_not_known(program, part):
    assert missed(same_as_alone(program, part)) == {("[unknown]", "namespace"): 1}


@pytest.mark.parametrize("compiler, flags, cause", [
    ("musl-gcc", "", "libc"), ("gcc", "-static", "not loaded"),
    ("gcc", "-fsanitize=address", "sanitizer"), ("gcc", "-fsanitize=leak", "sanitizer"),
    ("gcc", "-fsanitize=undefined", None), ("gcc", "-Wl,--hash-style=sysv", None)])
def test_other_builds(compiler, flags, cause):
    greeter = compile_text(GREETER, *flags.split(), compiler=compiler)
    result = same_as_alone("sh", "-c", f"export ASAN_OPTIONS=detect_leaks=0 "
                           f"LSAN_OPTIONS=detect_leaks=0; {greeter}; {greeter}")
    assert missed(result) == ({("greeter", cause): 2} if cause else {})
    if cause:
        assert "missed the allocations of greeter (2 processes): " in run("allocs").stdout


def test_address_sanitizer_with_options_of_its_own():
    greeter = compile_text(GREETER + 'char *__asan_default_options(void) { return "verbosity=0"; }',
                           "-fsanitize=address")
    assert missed(same_as_alone("env", "ASAN_OPTIONS=detect_leaks=0", greeter)) == {
        ("greeter", "sanitizer"): 1}


def test_a_cleared_environment_is_reported_by_record_and_report():
    sentence = "missed the allocations of true: "
    assert sentence in run(*RECORD, "env", "-i", "/bin/true").stderr
    assert sentence in run("report", "-s", "type,alloc").stdout


def test_a_malloc_in_the_executable():
    own = compile_text(GREETER + "void *__libc_malloc(size_t);"
                       "void *malloc(size_t size) { return __libc_malloc(size); }")
    assert missed(same_as_alone(own)) == {("greeter", "own malloc"): 1}


def test_a_plugin_keeps_its_own_operator_new():
    compile_text('#include <stdio.h>\nvoid *_Znwm(long size) { puts("own"); return 0; }\n'
                 "void run(void) { _Znwm(1); }", "-shared", "-fpic", name="plugin.so")
    host = compile_text('#include <dlfcn.h>\nint main(void) {'
                        '((void (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "run"))(); }')
    assert outcome(PROGRAM, *RECORD, host) == (0, "own\n", [])


@pytest.mark.skipif(platform.machine() != "x86_64" or not os.path.exists("/lib32/libc.so.6"),
                    reason="no 32-bit C library")
@pytest.mark.parametrize("how", ["directly", "execve", "execvp", "posix_spawnp"])
def test_a_32_bit_loader_does_not_complain(program, how):
    launcher = {"directly": (), "execve": ("sh", "-c"), "execvp": ("env",),
                "posix_spawnp": (program, "spawn")}[how]
    assert missed(same_as_alone(*launcher, "/lib32/libc.so.6")) == {("libc.so.6", "not loaded"): 1}


@pytest.mark.skipif(platform.machine() != "x86_64" or not os.path.exists("/lib32/libc.so.6"),
                    reason="no 32-bit C library")
def test_programs_that_are_started_with_a_list_of_arguments():
    launcher = compile_text("""#include <sys/wait.h>
        #include <unistd.h>
        #define RUN(call) if (!fork()) _exit(call); wait(0);
        #define OTHER "/lib32/libc.so.6"
        extern char **environ;
        int main(void) {
            RUN(execl(OTHER, "a", NULL)) RUN(execlp(OTHER, "a", NULL))
            RUN(execle(OTHER, "a", NULL, environ))
            RUN(execlp("echo", "echo", "1", "2", "3", "4", "5", "6", "7", "8", NULL))
            RUN(execle("/usr/bin/env", "env", "B=2", NULL, (char *[]){ "A=1", NULL }))
            return execl("echo", "echo", "not searched for", NULL);
        }""")
    assert missed(same_as_alone(launcher))["libc.so.6", "not loaded"] == 3


@pytest.mark.skipif(not IS_ROOT, reason="only root can give a file away")
@pytest.mark.parametrize("launcher", [(), ("sh", "-c")], ids=["directly", "by a shell"])
def test_a_set_user_id_program(launcher):
    shutil.copy("/usr/bin/id", "id")
    os.chown("id", NOBODY, -1)
    os.chmod("id", 0o4755)
    assert ("id", "privileged") in missed(same_as_alone(*launcher, "./id"))


def test_a_stopped_recorder_does_not_hold_the_program(program):
    with running(PROGRAM, *RECORD, "sh", "-c",
                 f"echo ready; read line; {program} error_numbers") as recorder:
        assert recorder.stdout.readline() == "ready\n"
        recorder.send_signal(signal.SIGSTOP)
        try:
            print(file=recorder.stdin, flush=True)
            assert recorder.stdout.readline() == outcome(program, "error_numbers")[1]
        finally:
            recorder.send_signal(signal.SIGCONT)
        assert recorder.wait() == 0
    assert missed(allocs()) == {("undisturbed", "stalled"): 1}
