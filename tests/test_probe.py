"""The live machine's driver, played by a stand-in in a private mount namespace."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import cuwhy
from support.root import Root, require
from support.scenario import add_file

DRIVER = Path(__file__).with_name("support") / "fake_driver.c"
# The machine's own toolkit and compiler are hidden.
ENTER = 'mount -t tmpfs none /usr/local; for f in proc/driver dev sys; do mount --bind "$0/$f" "/$f" || exit 99; done; exec "$@"'


class Machine:
    def __init__(self, folder):
        require("unshare")
        if Path("/proc/driver/nvidia").exists():
            pytest.skip("the real driver would be found before the stand-in")
        self.root = Root(folder)
        self.root.add_machine({"module": "550.54.15", "gpus": ["Unlisted Model"]})
        self.root.write("dev/null", "")
        self.prefix = [shutil.which("unshare"), "-rm", "/bin/sh", "-c", ENTER, folder]
        if subprocess.run([*self.prefix, "true"], check=False).returncode:
            pytest.skip("mount namespaces are not available")

    def install(self, folder="driver", **macros):
        (self.root / folder).mkdir()
        for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
            flags = [f"-D{key}={value}" for key, value in macros.items()]
            subprocess.run(
                [
                    "cc",
                    "-shared",
                    "-fPIC",
                    *flags,
                    DRIVER,
                    f"-Wl,-soname,{name}",
                    "-o",
                    self.root / folder / name,
                ],
                check=True,
            )

    def check(self, *arguments, **env):
        env = {"LD_LIBRARY_PATH": str(self.root / "driver"), "PATH": "/usr/bin:/bin", **env}
        return cuwhy.report("--env=PATH=", *arguments, env=env, prefix=self.prefix)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_a_healthy_driver_names_the_gpu_without_cuinit(machine):
    machine.install(CUDA_START="(abort(), 0)")
    report = machine.check()
    assert (report.labels, report["unchecked"]) == ([], [])
    assert report["gpus"][0]["arch"] == "sm_89"
    assert report["driver"] == {"version": "550.54.15", "max_cuda": "12.4", "given": False}


@pytest.mark.parametrize(
    ("macros", "labels", "phrase"),
    [
        ({"NVML_START": 999, "CUDA_START": 802}, ["error[driver-not-ready]"], "fabric manager"),
        (
            {"NVML_START": 999, "CUDA_START": 4242},
            ["error[driver-not-ready]"],
            "cuInit returned 4242",
        ),
        ({"NVML_START": 4, "CUDA_START": 100}, ["error[driver-not-ready]"], "may not open"),
        ({"NVML_START": 999}, [], "compute capability is unknown"),
        ({"HANDLE_STATUS": 15}, ["error[gpu-hardware-fault]"], "fallen off the bus"),
        ({"HANDLE_STATUS": 4, "CUDA_START": 100}, ["error[driver-not-ready]"], "ask the scheduler"),
        (
            {"NVML_START": "pause()"},
            ["warning[driver-not-ready]"],
            "did not answer within 1 second",
        ),
        (
            {"NVML_START": "(abort(), 0)", "CUDA_START": "(abort(), 0)"},
            [],
            "it crashed the probe (Aborted)",
        ),
    ],
)
def test_the_drivers_answers(machine, macros, labels, phrase):
    machine.install(**macros)
    report = machine.check(**({"CUWHY_PROBE_SECONDS": "1"} if "pause()" in macros.values() else {}))
    assert report.labels == labels
    assert phrase in report.text


@pytest.mark.parametrize(
    ("status", "commands", "effect"),
    [
        (999, ["modprobe -r nvidia_uvm", "modprobe nvidia_uvm"], "changes"),
        (100, ["dmesg | grep -i -e nvrm -e xid"], "inspects"),
        (803, ["reboot"], "by-hand"),
        (804, [], None),
    ],
)
def test_the_actions_for_a_status(machine, status, commands, effect):
    machine.install(NVML_START=999, CUDA_START=status)
    (finding,) = machine.check()["findings"]
    actions = finding["fixes"][0]["actions"]
    assert [action["command"] for action in actions] == commands
    assert all(action["effect"] == effect and action["root"] for action in actions)


def test_a_library_that_the_target_names_is_never_loaded(machine):
    machine.install()
    trap = f'(fopen("{machine.root / "loaded"}", "w"), 0)'
    machine.install("bundled", NVML_START=trap, CUDA_START=trap)
    add_file(
        machine.root,
        "app",
        {"needs": "bundled/libcuda.so.1 bundled/libnvidia-ml.so.1", "rpath": "$ORIGIN/bundled"},
    )
    report = machine.check(
        machine.root / "app", f"--env=LD_LIBRARY_PATH={machine.root / 'bundled'}"
    )
    assert report["gpus"][0]["arch"] == "sm_89"
    assert not (machine.root / "loaded").exists()


def test_the_driver_is_not_asked_for_a_root(machine):
    machine.install(NVML_START=999, CUDA_START=999)
    report = machine.check("--root=/", f"--env=LD_LIBRARY_PATH={machine.root / 'driver'}")
    assert report.labels == []


def test_the_probe_needs_only_glibc_2_17():
    probe = Path(cuwhy.BINARY).with_name("cuwhy-probe")
    versions = re.findall(
        r"GLIBC_2\.(\d+)", subprocess.check_output(["readelf", "-V", probe], text=True)
    )
    assert max(map(int, versions)) <= 17
