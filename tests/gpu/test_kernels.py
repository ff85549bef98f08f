"""`cuwhy verify -- COMMAND` on the programs of own/, which own/cases.toml lists.

With $CUWHY_KEEP set, each case's snapshot, report, text and output are left in that folder."""

import fcntl
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import cuwhy, runs

OWN = Path(__file__).with_name("own")
TABLE = tomllib.loads((OWN / "cases.toml").read_text())
ENV = os.environ | {
    # Many cases run at once, on one GPU.
    "XLA_PYTHON_CLIENT_MEM_FRACTION": ".02",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
    "NCCL_SOCKET_IFNAME": "lo",
    "PATH": f"{Path(cuwhy.BINARY).parent}:{os.environ['PATH']}",
}
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
SEVERITIES = {"race": "error", "sum-order": "warning", "write-order": "warning"}

pytestmark = pytest.mark.skipif(not cuwhy.report(env=ENV)["gpus"], reason="it needs a GPU")


def build(source, name, folder):
    """Builds it once, whichever worker asks first."""
    if not NVCC:
        pytest.skip("it needs nvcc")
    program, flags = folder / f"{source.stem}-{name}", TABLE["builds"][name].split()
    if "-cudart=none" in flags:
        toolkit = Path(NVCC).resolve().parents[1]
        runtime = next(toolkit.glob("lib*/libcudart.so.*"), None)
        flags += [f"-Xlinker={runtime},-rpath,{runtime.parent}" if runtime else "-lcudart"]
    with open(f"{program}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            subprocess.run([NVCC, "-std=c++17", source, *flags, "-o", program], check=True)
    return program


class Case:
    def __init__(self, section, key, programs, folder):
        file, self.name, *options = key.split()
        self.source, self.wants = OWN / file, TABLE[section][key]
        self.stem = folder / re.sub(r"\W+", "-", f"{section} {key}")
        self.env, self.flags, build_name = dict(ENV), [], "static"
        for option in options:
            if option in TABLE["builds"]:
                build_name = option
            else:
                self.env |= TABLE["settings"][option].get("env", {})
                self.flags += TABLE["settings"][option].get("flags", [])
        if self.source.suffix == ".cu":
            self.command = [build(self.source, build_name, programs), self.name]
        elif importlib.util.find_spec(module := self.source.stem.removeprefix("in_")):
            self.command = [sys.executable, self.source, self.name]
        else:
            pytest.skip(f"{module} is not installed")

    def start(self, *command):
        return subprocess.run(
            command,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=cuwhy.HANG_SECONDS,
            check=False,
        )

    def plain_output(self):
        done = self.start(*self.command)
        assert done.returncode == 0 and "bits " in done.stdout, f"alone: {done.stderr[-1500:]}"
        return done.stdout

    def verify(self, *flags):
        """The report, with the command's `stdout`, and `brief` for the message of a failure."""
        saved, written = Path(f"{self.stem}.snapshot.json"), Path(f"{self.stem}.report.json")
        saved.unlink(missing_ok=True)
        own = ["--timeout", "75", "--format=json", "-o", written, "--snapshot", saved]
        done = self.start(cuwhy.BINARY, "verify", *flags, *self.flags, *own, "--", *self.command)
        Path(f"{self.stem}.output").write_text(done.stdout + done.stderr[-20000:])
        assert done.returncode in (0, 1, 2) and saved.exists(), done.stderr[-1500:]
        text = cuwhy.run("check", saved).stdout
        Path(f"{self.stem}.txt").write_text(text)
        report = cuwhy.Report(json.loads(written.read_text()))
        report.status, report.stdout = done.returncode, done.stdout
        report.brief = f"{text[-1500:]}\n{done.stderr[-400:]}"
        return report

    def marked(self, word):
        """The file's name and the line that holds this case's marker, or None."""
        pattern = rf"(#|//) {word}:.* {self.wants.get('marker', self.name)}\b"
        for number, line in enumerate(self.source.read_text().splitlines(), 1):
            if re.search(pattern, line):
                return self.source.name, number
        return None

    def mistakes(self, kernel):
        """All that is wrong with a finding's account of the guilty kernel."""
        wrong = []
        for word, prefix in (("launch", ""), ("device", "device_")):
            found = Path(kernel[f"{prefix}file"] or "").name, kernel[f"{prefix}line"]
            is_excused = found[1] is None and not self.wants.get("lines", True)
            if self.marked(word) not in (None, found) and not is_excused:
                wrong.append(f"{word} at {found}, not {self.marked(word)}")
        if "kinds" in self.wants and kernel["kind"] not in self.wants["kinds"]:
            wrong.append(f"kind {kernel['kind']}")
        if not re.search(self.wants.get("type", ""), kernel["type"] or ""):
            wrong.append(f"type {kernel['type']}")
        if kernel["name"].startswith("_Z"):
            wrong.append("a mangled name")
        return wrong

    def guilty(self, report, finding_id):
        """The one finding about the guilty kernel, where nothing else raises an alarm."""
        assert self.marked("launch")
        alarms = [item for item in report["findings"] if item["severity"] != "note"]
        named = [item for item in alarms if names(item, self.wants["kernel"])]
        assert [item["id"] for item in named] == [finding_id], report.brief
        wrong = self.mistakes(named[0]["kernel"]) + [
            f"also {item['id']}: {item['title']}"
            for item in alarms
            if item not in named
            and not (item["id"] == finding_id and names(item, self.wants.get("also")))
        ]
        assert not wrong, f"{wrong}\n{report.brief}"
        assert report.status == any(item["severity"] == "error" for item in alarms), report.brief
        return named[0]


def names(finding, pattern):
    kernel = finding.get("kernel")
    return bool(kernel and pattern and re.search(pattern, f"{kernel['name']} {kernel['symbol']}"))


@pytest.fixture
def case(request, tmp_path, tmp_path_factory):
    session = tmp_path_factory.getbasetemp()
    programs = session.parent if "PYTEST_XDIST_WORKER" in os.environ else session
    folder = Path(os.environ.get("CUWHY_KEEP", tmp_path)).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    case = Case(*request.param, programs, folder)
    # On a shared GPU, a dump takes a minute, and the driver can then hang at the program's exit.
    dumps = request.param[0] == "faults" and (case.source.suffix == ".cu" or case.flags)
    with open(programs / "gpu.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if dumps else fcntl.LOCK_SH)
        yield case


def cases(section, having=None):
    keys = [key for key, wants in TABLE[section].items() if not having or having in wants]
    ids = [re.sub(r"(\.\w+)? ", "-", key) for key in keys]
    return pytest.mark.parametrize("case", [(section, key) for key in keys], ids=ids, indirect=True)


def assert_unharmed(case, plain, report):
    if report.stdout != plain:
        assert case.plain_output() == plain, "the case does not repeat even without cuwhy"
    assert (report.alarms, report.stdout) == ([], plain), report.brief


@cases("repeatable")
def test_repeatable(case):
    plain, report = case.plain_output(), case.verify()
    assert_unharmed(case, plain, report)
    kernels = report["kernels"]
    assert kernels["launches"] > 0, report.brief
    assert kernels["checked"] or not case.wants.get("checked", True), report.brief
    assert kernels["checked"] or kernels["skipped"], report.brief
    assert report.status == (0 if kernels["checked"] else 2), report.brief


@cases("unrepeatable")
def test_unrepeatable(case):
    first = case.plain_output()
    differs = any(case.plain_output() != first for _ in range(3))
    report = case.verify()
    assert differs, f"four plain runs gave the same bits\n{report.brief}"
    finding = case.guilty(report, "result-unrepeatable")
    assert finding["severity"] == SEVERITIES.get(finding["kernel"]["kind"], finding["severity"])
    assert "bits " in report.stdout, report.brief


@cases("healthy")
def test_healthy(case):
    report = case.verify("--nan")
    if case.wants.get("varies"):
        assert set(report.alarms) <= {"warning[result-unrepeatable]"}, report.brief
        assert "bits " in report.stdout, report.brief
    else:
        assert_unharmed(case, case.plain_output(), report)
    assert report.status == 0, report.brief


@cases("not-finite")
def test_not_finite(case):
    report = case.verify("--nan")
    case.guilty(report, "result-not-finite")
    assert "bits " in report.stdout, report.brief


@cases("faults")
def test_fault(case):
    assert case.guilty(case.verify(), "kernel-fault")["severity"] == "error"


@cases("faults", having="run")
def test_run_names_the_kernel_or_the_command_that_does(case):
    report = runs.traced(*case.command, env=case.env)
    Path(f"{case.stem}.run.json").write_text(json.dumps(report))
    assert report.status != 0 and report.alarms, report.text
    if named := [item for item in report["findings"] if (item.get("kernel") or {}).get("name")]:
        assert all(names(item, case.wants["kernel"]) for item in named), report.text
        return
    fixes = [fix["command"] or "" for item in report["findings"] for fix in item["fixes"]]
    commands = [fix for fix in fixes if re.search(r"cuwhy verify .*-- ", fix)]
    assert commands, report.text
    done = case.start("bash", "-c", f"exec 2>&1\n{commands[0]}")
    # The program's own output, which comes first, may name the kernel too.
    finding = done.stdout.partition("[kernel-fault]")[2]
    assert done.returncode == 1 and re.search(case.wants["kernel"], finding), done.stdout[-1500:]
