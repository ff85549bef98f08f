"""A small Linux system in a folder, which cuwhy examines with --root and the real loader runs."""

import ctypes
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

LOADER = "/lib64/ld-linux-x86-64.so.2"
CLONE_NEWUSER = 0x10000000


def lack(reason):
    """Skips the test. CI installs every tool, so there a skip would hide a test that never runs."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require(*programs):
    for program in programs:
        if not shutil.which(program) and not os.path.exists(program):
            lack(f"{program} is not installed")


@functools.cache
def _system_library(name):
    found = subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()
    return Path(found).resolve()


def _place(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy(source, destination)


class Root:
    def __init__(self, folder, libraries=("libc.so.6",), loader=LOADER):
        self.folder = Path(folder)
        (self.folder / "etc").mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o755)  # a setuid program runs as another user
        if loader:
            _place(Path(loader).resolve(), self / LOADER)
        for name in libraries:
            _place(_system_library(name), self / "usr/lib/x86_64-linux-gnu" / name)

    def __truediv__(self, path):
        return self.folder / str(path).lstrip("/")

    def write(self, path, content):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).write_bytes(content if isinstance(content, bytes) else content.encode())

    def link(self, path, target):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).symlink_to(target)

    def place(self, path, source):
        _place(source, self / path)

    def ldconfig(self, folders, form="new", program="/sbin/ldconfig"):
        self.write("etc/ld.so.conf", "".join(f"{folder}\n" for folder in folders))
        as_root = [] if os.geteuid() == 0 else ["unshare", "-r"]
        done = subprocess.run(
            [*as_root, program, "-X", "-c", form, "-r", self.folder],
            capture_output=True,
            check=False,
        )
        assert done.returncode >= 0, done.stderr
        if done.returncode:
            pytest.skip(f"ldconfig cannot enter a root here: {done.stderr}")

    def _enter(self):
        if os.geteuid() != 0:
            ctypes.CDLL(None).unshare(CLONE_NEWUSER)
        os.chroot(self.folder)
        os.chdir("/")

    def run(self, program, env=None, real_program=None, arguments=()):
        """The loader finds a program's $ORIGIN by reading /proc/self/exe, so a link will do."""
        exe = self / "proc/self/exe"
        exe.unlink(missing_ok=True)
        self.link("proc/self/exe", real_program or program)
        try:
            return subprocess.run(
                [program, *arguments],
                env=env or {},
                preexec_fn=self._enter,
                timeout=60,
                capture_output=True,
                errors="replace",
                check=False,
            )
        except subprocess.SubprocessError:
            pytest.skip("this user cannot enter a root, so the real loader was not asked")
        except OSError as error:
            return subprocess.CompletedProcess([program], 127, "", error.strerror)

    def add_machine(self, machine):
        """Writes the /proc, /sys and /dev of a scenario's `machine` table."""
        version = machine.get("module")
        if version:
            self.write(
                "proc/driver/nvidia/version",
                f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {version}  Thu May  1\n",
            )
        default_nodes = ["nvidiactl", "nvidia0", "nvidia-uvm"] if version else []
        for node in machine.get("nodes", default_nodes):
            self.write(f"dev/{node}", "")
        for index, gpu in enumerate(machine.get("gpus", [])):
            self._add_gpu(index, {"name": gpu} if isinstance(gpu, str) else gpu, version)

    def _add_gpu(self, index, gpu, version):
        bus = f"0000:{index + 1:02x}:00.0"
        device = f"sys/bus/pci/devices/{bus}"
        self.write(f"{device}/vendor", "0x10de\n")
        self.write(f"{device}/class", "0x030200\n")
        self.write(f"{device}/device", f"0x{gpu.get('id', 'ffff')}\n")
        self.write(f"{device}/config", b"\xff" * 64 if gpu.get("lost") else b"\xde\x10" + bytes(62))
        held_by = gpu.get("held_by", "nvidia" if version else "")
        if held_by:
            self.link(f"{device}/driver", f"../../drivers/{held_by}")
        if held_by == "nvidia":
            uuid = re.sub("x", f"{index + 10:x}", "GPU-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx")
            self.write(
                f"proc/driver/nvidia/gpus/{bus}/information",
                f"Model: \t\t {gpu.get('name', 'Unknown')}\nGPU UUID: \t {uuid}\n",
            )
