# SPDX-License-Identifier: GPL-2.0-or-later
"""Boot the kernel that fetch-kernel has unpacked, with no network card, and run a scenario."""
import pathlib
import re
import shutil
import subprocess
import tempfile

from harness import PROGRAM, output_of

HERE = pathlib.Path(__file__).resolve().parent
MODULES = ("virtio_blk", "veth", "llc", "stp", "bridge")  # the scenario loads them in this order


def release_in(cache):
    return next(cache.glob("boot/vmlinuz-*")).name.removeprefix("vmlinuz-")


def install(source, root, path):
    target = root / str(path).lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def fill_root(root, cache, scenario):
    for folder in ("dev", "etc", "proc", "results", "sys", "tmp"):
        (root / folder).mkdir(parents=True)
    install(HERE / "init", root, "init")
    install(scenario, root, "scenario")
    install("/bin/busybox", root, "bin/busybox")
    install(PROGRAM, root, "bin/datatype-prof")
    for library in re.findall(r"/\S+", output_of("ldd", PROGRAM)):
        install(library, root, library)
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
        fill_root(root, cache, scenario)
        output_of("cpio", "--create", "--quiet", "--format=newc", "--file", initramfs, cwd=root,
                  input=output_of("find", cwd=root))
        output_of("truncate", "--size=256M", disk)
        # Without -icount, interrupts and so samples come only at the starts of blocks. With it, the
        # CPUs take turns while the clock runs on, so there is one; the second is only possible,
        # which keeps the kernel from dropping its lock prefixes.
        subprocess.run(
            ["qemu-system-x86_64", "-accel", "tcg", "-icount", "shift=0,sleep=off", "-cpu", "max",
             "-smp", "1,maxcpus=2", "-m", "1G", "-nic", "none", "-display", "none", "-no-reboot",
             "-serial", f"file:{results}/console.txt",
             "-drive", f"if=virtio,format=raw,file={disk}",
             "-kernel", cache / "boot" / f"vmlinuz-{release_in(cache)}", "-initrd", initramfs,
             "-append", "console=ttyS0 quiet panic=-1"], check=True, timeout=1800)
        output_of("tar", "--extract", "--file", disk, "--directory", results)
    assert (results / "finished").exists(), (results / "console.txt").read_text()
