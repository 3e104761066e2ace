# SPDX-License-Identifier: GPL-2.0-or-later
"""A small kernel and its module: their files, their BTF, and samples under masked interrupts."""
import pathlib
import re

import pytest

import perfdata
import shapes
from disassembly import disassemble
from fake_kernel import MODULE_PATH, RELEASE, kernel_fixture, place, x86_fixture  # noqa: F401
from harness import output_of, rows, run
from touches import pick

LEN = {"skb_len": "sk_buff.len"}
BY_PROTOTYPE = {"fake_len": "sk_buff.len", "fake_drops": "fake_priv.drops",
                "fake_result": "sk_buff.mark", "fake_late": "fake_priv.id",
                "fake_alias": "sk_buff.len"}
IN_MODULE = {**BY_PROTOTYPE, "fake_global": "fake_priv.drops", "fake_import": "rq.nr_running"}


def answers(*options):
    """What each function's samples are on."""
    found = {}
    for row in rows("report", "-s", "sym,type,member", *options):
        name = row["type"].removeprefix("struct ") + "." * bool(row["member"]) + row["member"]
        found[row["sym"]] = " ".join(sorted([*found.get(row["sym"], "").split(), name]))
    return found


def report(*options):
    return run("report", "--stdio", *options).stdout


@pytest.fixture(autouse=True)
def empty_root(private_home):
    pathlib.Path("root").mkdir()


@pytest.mark.parametrize("path", [
    f"usr/lib/debug/boot/vmlinux-{RELEASE}", f"usr/lib/debug/lib/modules/{RELEASE}/vmlinux",
    f"lib/modules/{RELEASE}/build/vmlinux", f"boot/vmlinux-{RELEASE}", "vmlinux", "../vmlinux",
    "usr/lib/debug/.build-id/{}/{}.debug"])
def test_vmlinux_is_found(x86, path):
    identity = perfdata.build_id_of(x86.vmlinux).hex()
    place("root/" + path.format(identity[:2], identity[2:]), x86.vmlinux)
    x86.record("skb_len")
    assert pick(rows("report", "--symfs", "root", "-s", "dso,member"), "dso", "member") == [
        ("[kernel.kallsyms]", "len")]


def test_debuginfod_has_the_kernel_and_the_module(x86, monkeypatch):
    for binary in x86.vmlinux, x86.module:
        place(f"server/buildid/{perfdata.build_id_of(binary).hex()}/debuginfo", binary)
    monkeypatch.setenv("DEBUGINFOD_URLS", pathlib.Path("server").absolute().as_uri())
    x86.record(*LEN, *IN_MODULE)
    assert answers() == {**LEN, **IN_MODULE}


def test_another_build_is_refused(x86):
    x86.record("skb_len", build_id=b"another build")
    error = run("report", "-k", x86.vmlinux, status=1).stderr
    assert "not the kernel that was recorded" in error and b"another build".hex() in error
    place(f"root/boot/vmlinux-{RELEASE}", x86.vmlinux)
    assert f"vmlinux-{RELEASE} is not the build that was recorded" in report("--symfs", "root")
    assert answers("--symfs", "root") == {"[unknown]": "(unknown)"}


UNKNOWN = {"[unknown]": "(unknown)"}
WAYS_TO_VMLINUX = [("-k", "root/vmlinux"), ("--symfs", "root")]


def record_without_id(kernel, size=None, shift=0, count=None, release=RELEASE):
    """Samples on `count` accesses or on all, as if the code lay `shift` bytes further on."""
    place("root/vmlinux", kernel.vmlinux)
    addresses = perfdata.symbols(kernel.running)
    text = addresses["_text"]
    recording = perfdata.Recording(arch=kernel.arch)
    recording.release = release
    recording.kernel_mmap("[kernel.kallsyms]_text", text, size or addresses["_end"] - text, text)
    for insn in [insn for insn in disassemble(kernel.running) if insn.touches_memory][:count]:
        recording.sample(insn.address + shift)
    recording.write()
    return recording


def test_without_a_build_id_release_and_size_show_the_kernel(kernel):
    kernel.record("skb_len", build_id=None)
    place("root/vmlinux", kernel.vmlinux)
    place("vmlinux", kernel.vmlinux)
    for options in WAYS_TO_VMLINUX:
        assert run("report", *options).stderr.count("its release and size are the recorded") == 1
        assert answers(*options) == LEN
    assert "does not tell the kernel's build id" in report() and "sk_buff" not in report()


@pytest.mark.parametrize("change, words", [
    ({"release": RELEASE + "2"}, f"it is of Linux {RELEASE}, not {RELEASE}2"),
    ({"release": "6.12.0"}, f"it is of Linux {RELEASE}, not 6.12.0"),
    ({"size": 0x123400}, "it does not end 0x123400 bytes after _text")])
def test_without_a_build_id_another_release_or_size_is_refused(x86, change, words):
    record_without_id(x86, **change)
    assert words in run("report", "-k", x86.vmlinux, status=1).stderr
    assert words in report("--symfs", "root") and answers("--symfs", "root") == UNKNOWN


@pytest.mark.parametrize("options", WAYS_TO_VMLINUX)
def test_without_a_build_id_the_samples_give_a_rebuild_away(x86, options):
    record_without_id(x86, shift=1)
    assert "are not at its instructions" in run("report", *options).stderr
    assert answers(*options) == UNKNOWN


@pytest.mark.parametrize("untold", [{"size": 1 << 30}, {"release": ""}])
def test_with_less_evidence_it_takes_many_samples_on_x86(kernel, untold):
    record_without_id(kernel, count=3, **untold)
    assert "too little else" in run("report", "-k", kernel.vmlinux).stderr
    assert answers("-k", kernel.vmlinux) == UNKNOWN
    record_without_id(kernel, **untold)
    assert ("skb_len" in answers("-k", kernel.vmlinux)) == (kernel.arch == "x86_64")


def test_merged_recordings_without_ids_are_judged_apart(x86):
    record_without_id(x86, release="6.1.0")
    pathlib.Path("perf.data").rename("other.data")
    x86.record("skb_len", build_id=None)
    for first, second in ("perf.data", "other.data"), ("other.data", "perf.data"):
        assert answers("--symfs", "root", "-i", first, "-i", second) == {**LEN, **UNKNOWN}


@pytest.mark.parametrize("change", [{"size": 0x123400}, {"shift": 1}])
def test_without_build_ids_modules_fall_with_their_kernel(x86, change):
    recording = record_without_id(x86, **change)
    recording.mmap(MODULE_PATH, x86.module_base, 0x14000, pid=perfdata.NO_PID,
                   mode=perfdata.KERNEL, time=0)
    recording.sample(perfdata.symbols(x86.loaded)["fake_len"])
    recording.write()
    place(f"root{MODULE_PATH}", x86.module)
    assert answers("--symfs", "root") == UNKNOWN


def test_without_a_build_id_a_module_of_another_release_is_refused(x86):
    x86.record(*IN_MODULE, build_id=None)
    place("root/vmlinux", x86.vmlinux)
    place(f"root{MODULE_PATH}", x86.module)
    assert answers("--symfs", "root") == IN_MODULE
    place(f"root{MODULE_PATH}", x86.module.read_bytes().replace(b"=6.12.0", b"=6.13.0"))
    assert answers("--symfs", "root") == UNKNOWN


@pytest.mark.parametrize("release, package", [
    ("6.1.0-13-cloud-arm64", "linux-image-6.1.0-13-cloud-arm64-dbg"),
    ("6.8.0-45-generic", "linux-image-6.8.0-45-generic-dbgsym"),
    ("6.8.5-301.fc40.x86_64", "kernel-debuginfo-6.8.5-301.fc40.x86_64"),
    ("6.12.0-rc1+", "linux-image-RELEASE-dbg")])
def test_the_package_is_named(x86, release, package):
    x86.record("skb_len", release=release)
    assert re.search(f"install {re.escape(package)}[, ]", report())


def test_a_boot_image_is_no_vmlinux(x86):
    x86.record("skb_len")
    error = run("report", "-k", place("bzImage", b"MZ" + bytes(4096)), status=1).stderr
    assert "not a boot image" in error


def test_a_module_in_the_build_tree(kernel):
    kernel.record(*LEN, *IN_MODULE)
    place("tree/drivers/net/fake-net.ko", kernel.module)
    options = ("-k", place("tree/vmlinux", kernel.vmlinux))
    assert answers(*options) == {**LEN, **IN_MODULE}
    assert {row["dso"] for row in rows("report", "-s", "dso", *options)} == {
        "[kernel.kallsyms]", "[fake_net]"}
    assert pick(rows("report", "-s", "type", *options), "type", "samples").count(
        ("struct sk_buff", "4")) == 1


@pytest.mark.parametrize("compress, debug_path", [
    ("xz", f"usr/lib/debug{MODULE_PATH}"), ("zstd --rm", f"usr/lib/debug{MODULE_PATH}.debug"),
    ("gzip", f"usr/lib/debug/lib/modules/{RELEASE}/updates/fake_net.ko")])
def test_a_compressed_module_with_a_separate_debug_file(x86, compress, debug_path):
    x86.record(*IN_MODULE)
    place("root/vmlinux", x86.vmlinux)
    x86.tool("objcopy", "--only-keep-debug", "--compress-debug-sections",
             place(f"root/{debug_path}", x86.module))
    x86.tool("objcopy", "--strip-debug", place(f"root{MODULE_PATH}", x86.module))
    output_of(*compress.split(), "-q", f"root{MODULE_PATH}")
    assert answers("--symfs", "root") == IN_MODULE


def test_a_module_of_another_build_is_refused(x86):
    x86.record("fake_len")
    place("root/vmlinux", x86.vmlinux)
    place(f"root{MODULE_PATH}", x86.module.read_bytes().replace(
        perfdata.build_id_of(x86.module), bytes(range(20))))
    assert "fake-net.ko is not the build that was recorded" in report("--symfs", "root")


def test_btf_in_files(kernel):
    kernel.record(*LEN, *BY_PROTOTYPE)
    kernel.with_btf_alone(kernel.vmlinux, "root/vmlinux")
    kernel.with_btf_alone(kernel.module, f"root{MODULE_PATH}")
    assert answers("--symfs", "root") == {**LEN, **BY_PROTOTYPE}


def test_btf_of_a_running_kernel(kernel):
    kernel.record(*LEN, *BY_PROTOTYPE)
    kernel.boot("root")
    assert answers("--symfs", "root") == {**LEN, **BY_PROTOTYPE}
    assert re.search("rest on BTF.*install linux-image", report("--symfs", "root"))
    assert "mark" in run("annotate", "--symfs", "root", "--data-type=sk_buff").stdout


def test_alternatives_lead_to_code_that_the_file_jumps_over(kernel):
    kernel.record("jump_removed", "jump_added")
    assert answers("-k", kernel.with_btf_alone(kernel.vmlinux, "vmlinux")) == {
        "jump_removed": "sk_buff.len", "jump_added": "sk_buff.len"}


def test_a_traced_function_keeps_its_parameters(x86):
    x86.record("traced")
    x86.boot("root")
    assert "sk_buff.len" in answers("--symfs", "root")["traced"]


def test_a_struct_is_one_row_across_dwarf_and_btf(x86):
    x86.record("device_mtu", "fake_mtu")
    x86.with_btf_alone(x86.vmlinux, "root/vmlinux")
    place(f"root{MODULE_PATH}", x86.module)
    assert pick(rows("report", "--symfs", "root"), "type", "samples") == [
        ("struct net_device", "2")]


def test_btf_finds_a_container_or_declines(kernel):
    kernel.record("by_shape", "udp_by_name", "by_neither", "show")
    kernel.boot("root")
    assert answers("--symfs", "root") == {
        "by_shape": "tcp_sock.rto tcp_sock.snd_nxt", "udp_by_name": "udp_sock.pending",
        "by_neither": "(unknown)", "show": "(unknown)"}


@pytest.mark.parametrize("path, change, words", [
    ("proc/kallsyms", lambda text: re.sub(rb"(?m)^\w+", b"0" * 16, text), "kernel.kptr_restrict"),
    ("proc/kcore", lambda text: b"", "CONFIG_PROC_KCORE"),
    ("sys/kernel/btf/vmlinux", lambda text: text[:100], "no BTF that libbpf can read"),
    ("sys/kernel/notes", lambda text: text[:-4] + b"else", "no vmlinux with the build id")])
def test_what_a_running_kernel_withholds_is_named(x86, path, change, words):
    x86.record("skb_len")
    x86.boot("root")
    place(f"root/{path}", change(pathlib.Path("root", path).read_bytes()))
    text = report("--symfs", "root")
    assert words in text and "sk_buff" not in text


def test_timer_samples_around_interrupts_and_patches(kernel):
    off, clock = ("(interrupts off)", ""), ("struct rq", "")
    expected = {"plain": clock, "unmasked": off, "restored": off, "later": clock, "replaced": off,
                "loop_entered": off, "removed": ("(unknown)", "the code was patched at run time")}
    if kernel.arch == "x86_64":
        expected.update(replaced_exactly=off, paravirt=off,
                        other_paravirt=("(stack operation)", ""))
    recording = kernel.recording(perfdata.timer())
    addresses = perfdata.symbols(kernel.running)
    for number, label in enumerate(expected):
        recording.sample(addresses[label], cpu=number)
    recording.write()
    table = rows("report", "-k", kernel.vmlinux, "-s", "cpu,type,reason")
    assert {list(expected)[int(row["cpu"])]: (row["type"], row["reason"])
            for row in table} == expected


@pytest.mark.parametrize("command", ["annotate", "advise"])
def test_a_layout_says_what_a_timer_cannot_see(x86, command):
    addresses = perfdata.symbols(x86.running)
    for label in "plain", "unmasked":
        recording = x86.recording(perfdata.timer())
        recording.sample(addresses["plain"])
        recording.sample(addresses[label])
        recording.write()
        text = run(command, "-k", x86.vmlinux, "--data-type=rq").stdout
        assert ("looks cold to a timer" in text) == (label == "unmasked")


@pytest.mark.parametrize("address, is_kernel", [(0xffffffff81000000, True), (0x400000, False)])
def test_a_kernel_that_perf_could_not_place_gets_the_cure(address, is_kernel):
    recording = perfdata.Recording()
    recording.sample(address)
    recording.write()
    assert ("kernel.kptr_restrict" in report()) == is_kernel


def test_on_arm64_samples_that_all_fall_on_accesses_show_the_kernel():
    vmlinux = shapes.compile_kernel("gcc-arm64 -O0")
    accesses = list(shapes.memory_instructions(vmlinux))
    for shift, is_taken in (0, True), (4, False):
        recording = perfdata.Recording()
        recording.release = ""
        recording.map_kernel(vmlinux, build_id=None)
        for address in accesses:
            recording.sample(address + shift)
        recording.write()
        assert any(row["member"] for row in rows("report", "-k", vmlinux)) == is_taken
