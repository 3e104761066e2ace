# SPDX-License-Identifier: GPL-2.0-or-later
"""A bundle gives the answers that its recording gave, with nothing else on the machine."""
import os
import pathlib
import shutil
import struct

import pytest

import perfdata
import shapes
from bundles import archive, file_in, repack, unpack
from disassembly import disassemble
from fake_kernel import MODULE_PATH, place, x86_fixture  # noqa: F401
from harness import build, output_of, rows, run
from owned import owned_fixture, owned_program_fixture  # noqa: F401
from rebuilt import NO_ID, complaints, make, members, needs_events, perf_record

KEYS = ("-s", "ip,dso,sym,srcline,type,member,owner,reason")


def answers(*options):
    return run("report", "--format", "csv", *KEYS, *options).stdout


def clear(*kept):
    for path in pathlib.Path().iterdir():
        if path.name not in kept:
            (shutil.rmtree if path.is_dir() else os.unlink)(path)


def check_travels(*options, expected):
    """Archive, remove all else, and compare. Returns what was listed."""
    before = answers(*options)
    listed = archive(*options)
    clear("bundle")
    assert expected in before and answers("-i", "bundle") == before
    return listed


def sample_accesses(recording, binary, bias, prefix, **how):
    for insn in disassemble(binary):
        if insn.function.startswith(prefix) and insn.touches_memory:
            recording.sample(bias + insn.address, **how)


def record_touch(binary, **how):
    recording = perfdata.Recording()
    sample_accesses(recording, binary, recording.map_binary(binary, **how), "touch")
    return recording.write()


def write_callgrind(binary):
    pathlib.Path("perf.data").write_text(f"positions: instr\nevents: Dw\nob={binary}\nfn=touch\n"
                                         f"{perfdata.symbols(binary)['touch']:#x} 9\n")


def make_plain(member, *flags):
    return make(member, "-fcf-protection=none", *flags)


def check_commands(*commands):
    before = [run(*command).stdout for command in commands]
    archive()
    clear("bundle")
    os.rename("bundle", "perf.data")
    assert [run(*command).stdout for command in commands] == before


def test_every_command_takes_a_bundle(owned):
    check_commands(("report",), ("report", "--stats"), ("annotate", "--data-type"), ("sharing",),
                   ("callers", "fill_at"), ("advise",), ("diff", "perf.data", "perf.data"))


@needs_events
def test_allocations():
    build("allocating.c")
    run("record", "--allocs", "-e", "page-faults:u", "-c", "1", "--", "./allocating")
    check_commands(("allocs",))


@pytest.mark.parametrize("how, role", [
    ("gcc -O2 dwz", "dwz"), ("gcc -O2 -gsplit-dwarf", "dwo"),
    ("gcc -O2 -gdwarf-4 -gsplit-dwarf -gz", "dwo"), ("clang -O2 -gsplit-dwarf", "dwo")])
def test_dwarf_in_other_files(how, role):
    binary = shapes.compile_shapes(["members.c"], how)
    shapes.record(binary, shapes.memory_instructions(binary))
    assert role in dict(check_travels(expected="struct point"))
    archive("-i", "bundle", output="again")
    assert answers("-i", "again") == answers("-i", "bundle")


@pytest.mark.parametrize("flags", [(), (NO_ID,)])
def test_a_separate_debug_file(flags):
    binary = make("hot", *flags)
    output_of("objcopy", "--only-keep-debug", binary, "app.debug")
    output_of("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", binary)
    record_touch(binary, build_id=None if flags else True)
    assert dict(check_travels(expected="hot"))["debug"].endswith("app.debug")


def test_libraries_without_samples_go_in_only_if_they_are_used():
    queue = "struct Queue { Queue(); virtual ~Queue(); long depth, limit; };\n"
    texts = {"program": 'extern "C" long use(Queue *queue) { return queue->limit; } int main() {}',
             "libhome": "Queue::Queue() {} Queue::~Queue() {}",
             "libcaller": 'extern "C" int outer(int (*call)()) { return call() + 1; }'}
    program, home, caller = (
        build(place(f"{name}.cc", queue + text).absolute(), compiler="g++",
              *["-shared", "-fPIC"] * name.startswith("lib")) for name, text in texts.items())
    idle = shutil.copy(caller, "libidle")
    recording = perfdata.Recording(perfdata.Event(fields=perfdata.BASIC | perfdata.CALLCHAIN))
    bias = recording.map_binary(program)
    recording.map_binary(home, base=1 << 32)
    recording.map_binary(idle, pid=7, build_id=None)
    # In another process, where nothing looks for a class.
    recording.map_binary(caller, base=2 << 32, pid=8)
    recording.mmap("//anon", 0x10000, 0x1000, pid=8)
    recording.sample(0x10000, pid=8, callchain=[
        perfdata.CONTEXT_USER, 0x10000, (2 << 32) + perfdata.symbols(caller)["outer"] + 6])
    sample_accesses(recording, program, bias, "use")
    recording.write()
    stacks = run("report", "--format", "folded").stdout
    listed = check_travels(expected="Queue,limit")
    assert {os.path.basename(path) for _, path in listed} == {"perf.data", *texts}
    assert "outer" in stacks
    assert run("report", "--format", "folded", "-i", "bundle").stdout == stacks


def test_a_jit_map():
    recording = perfdata.Recording()
    recording.mmap("//anon", 0x10000, 0x1000)
    recording.sample(0x10000)
    recording.write()
    archive(output="bare")
    place(f"root/tmp/perf-{perfdata.PID}.map", "10000 10 compiled\n")
    archive("--symfs", "root")
    shutil.rmtree("root")
    table = rows("report", "-s", "sym", "-i", "bundle", "-i", "bare")
    assert {row["sym"] for row in table} == {"compiled", "[unknown]"}


def test_a_folder_of_threads():
    binary = make("hot")
    recording = perfdata.Recording()
    sample_accesses(recording, binary, recording.map_binary(binary), "touch", count=4)
    recording.write_folder()
    check_travels(expected="hot")


def test_two_builds_at_one_path_stay_apart():
    for member in "hot", "cold":
        write_callgrind(make_plain(member, NO_ID))
        archive(output=member)
    make_plain("pad", NO_ID)
    write_callgrind(os.path.abspath("app"))
    assert members("-i", "hot") == {"hot"}
    assert members("-i", "hot", "-i", "perf.data", "-i", "cold") == {"hot", "pad", "cold"}
    assert {row["member"] for row in rows("diff", "hot", "cold")} == {"hot", "cold"}


@pytest.mark.parametrize("fault", [os.unlink, lambda _: os.utime("perf.data", (1, 1))])
def test_a_file_that_was_missing_or_in_doubt_is_not_taken_from_this_machine(fault):
    binary = make_plain("hot")
    write_callgrind(binary)
    os.mkdir("saved")
    shutil.copy(binary, "saved")
    fault(binary)
    assert "lacks the code of app" in run("archive", "-o", "bundle").stderr
    os.utime(shutil.copy("saved/app", binary), (0, 0))
    assert not members("-i", "bundle")
    assert members("-i", "bundle", "--symfs", "saved") == {"hot"}
    archive("--symfs", "saved")
    assert "right only if --symfs gave" in complaints("-i", "bundle")


def test_a_bundle_with_another_build_in_it_gives_no_types():
    record_touch(make("hot"))
    archive()
    manifest, contents = unpack()
    other = make("cold")
    binary = file_in(manifest, "binary")
    contents[binary["name"]] = other.read_bytes()
    binary["size"] = other.stat().st_size
    for identity in binary["id"], perfdata.build_id_of(other).hex():
        binary["id"] = identity
        repack(manifest, contents)
        assert not members("-i", "bundle") and "not the build" in complaints("-i", "bundle")


def test_this_machine_may_add_the_debug_info_of_the_same_build():
    os.mkdir("full")
    output_of("strip", "-g", make("hot", output="full/app"), "-o", "app")
    record_touch("app")
    archive()
    assert not members("-i", "bundle")
    assert members("-i", "bundle", "--symfs", "full") == {"hot"}


def test_source_goes_in_only_when_asked():
    source = place("own.c", "struct s { long a; };\nlong touch(struct s *s)\n"
                            "{ return s->a; /* private */ }\nint main(void) {}\n").absolute()
    record_touch(build(source))
    assert "source" not in dict(archive(output="plain"))
    assert dict(archive("--with-source"))["source"] == str(source)
    source.unlink()
    assert "private" not in run("annotate", "-i", "plain", "touch").stdout
    assert "private" in run("annotate", "-i", "bundle", "touch").stdout


@needs_events
@pytest.mark.parametrize("options", [(), ("-z", "--buildid-mmap")])
def test_copies_of_the_stack_lose_all_but_their_call_chains(options):
    build(place("app.c", """
        static char pages[1 << 18];
        __attribute__((noinline)) void inner(void) {
            for (int i = 0; i < 64; i++)
                pages[i << 12]++;
        }
        __attribute__((noinline)) int outer(int size) {
            volatile char *secret = __builtin_alloca(size);
            for (int i = 0; i < size; i++)
                secret[i] = 'z' - i;
            inner();
            return secret[0] - 'z';
        }
        volatile int size = 8;
        void _exit(int);
        void _start(void) { _exit(outer(size)); }""").absolute(), "-static", "-nostartfiles")
    secret = b"zyxwvuts"
    perf_record("--call-graph", "dwarf,2048", *options)
    stacks = run("report", "--format", "folded").stdout
    archive()
    manifest, contents = unpack()
    place("scrubbed.data", contents[file_in(manifest, "recording")["name"]])
    assert secret not in b"".join(contents.values())
    assert "inner" in output_of("perf", "script", "-F", "ip,sym", "-i", "scrubbed.data")
    if not options:
        archive("--with-stacks", output="whole")
        assert secret in b"".join(unpack("whole")[1].values())
    clear("bundle")
    result = run("report", "--format", "folded", "-i", "bundle")
    assert "_start;outer;inner" in stacks and result.stdout == stacks
    assert "damaged" not in result.stderr


def test_a_running_kernel(x86):
    x86.record("skb_len", "udp_by_name", "fake_len", "fake_drops", "fake_result")
    x86.boot("root")
    # The function that pv_ops starts with stands for what a kernel has in its writable data.
    data = struct.pack("<Q", perfdata.symbols(x86.running)["hypervisor_call"])
    kallsyms = pathlib.Path("root/proc/kallsyms")
    start = perfdata.symbols(x86.running)["pv_ops"]
    kallsyms.write_text(f"{kallsyms.read_text()}{start:x} D _sdata\n{start + 16:x} D _edata\n")
    assert data in pathlib.Path("root/proc/kcore").read_bytes()
    listed = check_travels("--symfs", "root", expected="struct fake_priv,drops")
    assert [role for role, _ in listed] == ["recording", "btf", "code", "kallsyms", "btf", "code"]
    assert data not in b"".join(unpack()[1].values())
    assert "net_device.mtu" in run("annotate", "-i", "bundle", "device_mtu").stdout
    archive("-i", "bundle", output="again")
    assert answers("-i", "again") == answers("-i", "bundle")
    assert "vmlinux.c" in answers("-i", "bundle", "-k", x86.vmlinux)


def test_of_a_kernel_s_constants_those_that_it_writes_at_boot_stay_out(x86):
    x86.record("skb_len")
    x86.boot("root")
    banner = perfdata.symbols(x86.running)["linux_banner"]
    bounds = {"__start_rodata": 0, "__start_ro_after_init": 14, "__end_ro_after_init": 25,
              "__end_rodata": 31}
    place("root/proc/kallsyms", x86.kallsyms() + "".join(
        f"{banner + offset:x} D {name}\n" for name, offset in bounds.items()))
    archive("--symfs", "root")
    manifest, contents = unpack()
    assert contents[file_in(manifest, "code")["name"]].endswith(b"Linux version  (gcc)")


@pytest.mark.parametrize("build_id", [True, False])
def test_a_kernel_with_files(x86, build_id):
    x86.record("skb_len", "fake_len", "fake_drops", build_id=build_id)
    place("root/vmlinux", x86.vmlinux)
    place(f"root{MODULE_PATH}", x86.module)
    output_of("xz", f"root{MODULE_PATH}")
    check_travels("--symfs", "root", expected="struct fake_priv,drops")
