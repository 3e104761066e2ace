# SPDX-License-Identifier: GPL-2.0-or-later
"""tests/programs/kernel, compiled into a vmlinux and a module, and what running them would show."""
import pathlib
import re
import shutil
import struct

import pytest

import perfdata
from disassembly import disassemble
from harness import PROGRAMS, output_of

RELEASE = "6.12.0-test"
PT_LOAD = 1
SLIDE = 0x2400000
MODULE_PATH = f"/lib/modules/{RELEASE}/kernel/net/fake-net.ko"
TARGETS = {  # flags, the address of _text, and one for a module
    "x86_64": ("-mcmodel=kernel", 0xffffffff81000000, 0xffffffffc0200000),
    "aarch64": ("-mgeneral-regs-only", 0xffff800080000000, 0xffff80007f000000),
}
# The kernel keeps a module's code in one piece, without what served to start it.
MODULE_SCRIPT = """SECTIONS {{ . = {:#x}; .text : {{ *(.text) *(.text.late) }}
    . = ALIGN(0x10000); .data : {{ *(.data .bss) }} .init.text : {{ *(.init.text) }} }}"""


def place(path, content):
    """Write bytes, text or a copy of a file, and make the folders on the way."""
    path = pathlib.Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pathlib.Path):
        shutil.copy(content, path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def build_id_note(binary):
    identity = perfdata.build_id_of(binary)
    return struct.pack("<III4s", 4, len(identity), 3, b"GNU") + identity


def core_file(*binaries):
    """The segments of all of them under one ELF header."""
    segments = []
    for content in map(pathlib.Path.read_bytes, binaries):
        table, count = struct.unpack_from("<Q16xH", content, 32)
        for index in range(count):
            kind, at, address, size = struct.unpack_from("<I4xQQ8xQ", content, table + 56 * index)
            if kind == PT_LOAD:
                segments.append((address, content[at:at + size].ljust(0x10000, b"\0")))
    head = content[:32] + struct.pack("<QQIHHHHHH", 64, 0, 0, 64, 56, len(segments), 0, 0, 0)
    body = b""
    for address, memory in segments:
        size = len(memory)
        head += struct.pack("<II6Q", PT_LOAD, 7, 4096 + len(body), address, 0, size, size, 1)
        body += memory
    return head.ljust(4096, b"\0") + body


class FakeKernel:
    def __init__(self, folder, arch):
        self.folder, self.arch = folder, arch
        self.flags, self.text, self.module_base = TARGETS[arch]
        self.vmlinux = self.link("vmlinux", self.text, "sha1")
        self.running = self.link("running", self.text + SLIDE,
                                 "0x" + perfdata.build_id_of(self.vmlinux).hex())
        self.module, self.loaded = folder / "fake-net.ko", folder / "loaded"
        self.compile("-DMODULE", "-r", "-Wl,--build-id", "module.c", "-o", self.module)
        script = place(folder / "module.lds", MODULE_SCRIPT.format(self.module_base))
        self.tool("ld", "-T", script, "-R", self.running, "--no-warn-rwx-segments", self.module,
                  "-o", self.loaded)
        self.btf, self.module_btf = folder / "vmlinux.btf", folder / "module.btf"
        output_of("pahole", "--btf_encode_detached", self.btf, self.vmlinux)
        output_of("pahole", "--btf_encode_detached", self.module_btf, "--btf_base", self.btf,
                  self.module)

    def tool(self, name, *arguments, **options):
        return output_of(f"{self.arch}-linux-gnu-{name}", *arguments, **options)

    def compile(self, *arguments):
        self.tool("gcc", "-O2", "-g", "-fno-pie", "-nostdlib", "-fno-asynchronous-unwind-tables",
                  "-fno-unwind-tables", "-fno-toplevel-reorder", self.flags, *arguments,
                  cwd=PROGRAMS / "kernel")

    def link(self, name, text, build_id):
        self.compile("-static", "-T", "../shapes/kernel.lds", "vmlinux.c", "twin.c", "-o",
                     self.folder / name, f"-Wl,--build-id={build_id},--defsym=TEXT_START={text:#x}",
                     "-Wl,--no-warn-rwx-segments")
        return self.folder / name

    def with_btf_alone(self, binary, path):
        """The vmlinux or the module as a distribution ships it."""
        btf = self.btf if binary == self.vmlinux else self.module_btf
        self.tool("objcopy", "--strip-debug", "--add-section", f".BTF={btf}", place(path, binary))
        return path

    def kallsyms(self):
        kernel = self.tool("nm", "-n", self.running)
        size = int(re.search(r"\.text +(\d+)", self.tool("size", "-A", self.running))[1])
        module = re.findall(r"^\w+ [^A] fake_\w+$", self.tool("nm", "-n", self.loaded), re.M)
        return (f"{kernel}{self.text + SLIDE:x} T _stext\n{self.text + SLIDE + size:x} T _etext\n"
                + "".join(f"{line}\t[fake_net]\n" for line in module))

    def boot(self, root):
        """Fill `root` with what /proc and /sys hold while the kernel runs with the module."""
        module = "sys/module/fake_net"
        for path, content in {
            "proc/kallsyms": self.kallsyms(),
            "proc/kcore": core_file(self.running, self.loaded),
            "proc/modules": f"fake_net 81920 0 - Live {self.module_base:#x}\n",
            "sys/kernel/notes": build_id_note(self.vmlinux),
            "sys/kernel/btf/vmlinux": self.btf,
            "sys/kernel/btf/fake_net": self.module_btf,
            f"{module}/notes/.note.gnu.build-id": build_id_note(self.module),
            f"{module}/sections/.text": f"{self.module_base:#x}\n",
            f"{module}/sections/.data": f"{self.module_base + 0x10000:#x}\n",
        }.items():
            place(pathlib.Path(root, path), content)

    def recording(self, *events, build_id=True, release=RELEASE):
        recording = perfdata.Recording(*events)
        recording.release = release
        recording.map_kernel(self.vmlinux, SLIDE, build_id)
        recording.mmap(MODULE_PATH, self.module_base, 0x14000, pid=perfdata.NO_PID,
                       mode=perfdata.KERNEL, time=0,
                       build_id=perfdata.build_id_of(self.module) if build_id else None)
        return recording

    def record(self, *functions, **options):
        """Write one exact sample on each access of those functions that is not to the stack."""
        recording = self.recording(**options)
        for insn in (*disassemble(self.running), *disassemble(self.loaded)):
            if insn.function in functions and insn.touches_memory and "sp" not in insn.text:
                recording.sample(insn.address)
        recording.write()


@pytest.fixture(scope="session", name="x86")
def x86_fixture(tmp_path_factory):
    return FakeKernel(tmp_path_factory.mktemp("x86"), "x86_64")


@pytest.fixture(scope="session", name="kernel", params=TARGETS)
def kernel_fixture(request, tmp_path_factory):
    if request.param == "x86_64":
        return request.getfixturevalue("x86")
    return FakeKernel(tmp_path_factory.mktemp("arm64"), request.param)
