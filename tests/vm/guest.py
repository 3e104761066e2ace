# SPDX-License-Identifier: GPL-2.0-or-later
"""Boot the kernel that fetch-kernel has unpacked, with no network card, and run a scenario."""
import os
import pathlib
import re
import shutil
import subprocess
import tempfile

from harness import output_of

HERE = pathlib.Path(__file__).resolve().parent
MODULES = ("virtio_blk", "veth", "llc", "stp", "bridge")  # the scenario loads them in this order
ARCH = os.environ["DTP_VM_ARCH"]
MACHINE, CONSOLE, BOARD = {
    "amd64": ("x86_64", "ttyS0", ["-cpu", "max"]),
    # QEMU is slow at the standard algorithm for signing pointers, and at the long vectors.
    "arm64": ("aarch64", "ttyAMA0", ["-machine", "virt,gic-version=3",
                                     "-cpu", "max,pauth-impdef=on,sve=off,sme=off"]),
}[ARCH]


def release_in(cache):
    return next(cache.glob("boot/vmlinuz-*")).name.removeprefix("vmlinuz-")


def install(source, root, path):
    target = root / str(path).lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def install_libraries(binary, sysroot, root):
    """ldd cannot run another architecture's programs, so this follows the names in the files."""
    headers = output_of("readelf", "--program-headers", "--dynamic", binary)
    folders = [f"{top}/{MACHINE}-linux-gnu" for top in ("lib", "usr/lib")]
    for name in re.findall(r"(?:interpreter: /|Shared library: \[)(.*)\]", headers):
        path = next(path for path in (name, *(f"{folder}/{name}" for folder in folders))
                    if (sysroot / path).exists())
        if not (root / path).exists():
            install(sysroot / path, root, path)
            install_libraries(sysroot / path, sysroot, root)


def fill_root(root, cache, scenario, load):
    for folder in ("dev", "etc", "proc", "results", "sys", "tmp"):
        (root / folder).mkdir(parents=True)
    install(HERE / "init", root, "init")
    install(scenario, root, "scenario")
    install(cache / "bin/busybox", root, "bin/busybox")
    install(load, root, "bin/load")
    install(os.environ["DTP_VM_PROGRAM"], root, "bin/datatype-prof")
    install_libraries(root / "bin/datatype-prof",
                      cache / "sysroot" if ARCH == "arm64" else pathlib.Path("/"), root)
    modules = pathlib.Path("lib/modules", release_in(cache))
    paths = [next((cache / modules).rglob(f"{name}.ko*")).relative_to(cache / modules)
             for name in MODULES]
    for path in paths:
        install(cache / modules / path, root, modules / path)
    (root / modules / "modules.dep").write_text("".join(f"{path}:\n" for path in paths))


def run_in_guest(cache, scenario, results):
    """What the scenario leaves in its folder ends up in `results`, with the console's log."""
    shutil.rmtree(results, ignore_errors=True)
    results.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        root, initramfs, disk = (pathlib.Path(folder, name) for name in ("root", "cpio", "disk"))
        load = results / "bin/load"
        load.parent.mkdir()
        output_of(f"{MACHINE}-linux-gnu-gcc", "-O2", "-g", "-static", HERE / "load.c", "-o", load)
        fill_root(root, cache, scenario, load)
        output_of("cpio", "--create", "--quiet", "--format=newc", "--file", initramfs, cwd=root,
                  input=output_of("find", cwd=root))
        output_of("truncate", "--size=256M", disk)
        # Without -icount, interrupts and so samples come only at the starts of blocks. With it, the
        # CPUs take turns while the clock runs on, so there is one; the second is only possible,
        # which keeps the kernel from dropping its lock prefixes.
        subprocess.run(
            [f"qemu-system-{MACHINE}", *BOARD, "-accel", "tcg", "-icount", "shift=0,sleep=off",
             "-smp", "1,maxcpus=2", "-m", "1G", "-nic", "none", "-display", "none", "-no-reboot",
             "-serial", f"file:{results}/console.txt",
             "-drive", f"if=virtio,format=raw,file={disk}",
             "-kernel", cache / "boot" / f"vmlinuz-{release_in(cache)}", "-initrd", initramfs,
             "-append", f"console={CONSOLE} quiet panic=-1"], check=True, timeout=1800)
        output_of("tar", "--extract", "--file", disk, "--directory", results)
    assert (results / "finished").exists(), (results / "console.txt").read_text()
