"""`cuwhy verify -- COMMAND`, and kernels' faults under `run`, on a stand-in for the driver."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest
from support import cuwhy, gpu_dump, runs

CASES = tomllib.loads(Path(__file__).with_name("own_kernels.toml").read_text())


@pytest.fixture(scope="module")
def drivers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drivers")
    return {
        is_old: runs.compile_c(
            folder / str(is_old) / "libcuda.so.1",
            "replay_driver.c",
            "-Wl,-Bsymbolic",
            *["-DOLD_DRIVER"] * is_old,
        )
        for is_old in (False, True)
    }


def build(case, drivers, folder):
    """The program, and the line of its source that the comment HERE marks."""
    source = folder / "program.c"
    source.write_text(
        f'#include "own_program.h"\n{case.get("kernels", "")}\n'
        f"int main(void) {{ cuInit(0);\n{case['main']}\n}}\n"
    )
    driver = drivers[case.get("old_driver", False)]
    flags = [
        "-g",
        "-w",
        "-rdynamic",
        "-pthread",
        f"-I{runs.SUPPORT}",
        f"-Wl,-rpath,{driver.parent}",
    ]
    subprocess.run(["cc", *flags, source, driver, "-lm", "-o", folder / "program"], check=True)
    lines = source.read_text().splitlines()
    return folder / "program", next(
        (at for at, text in enumerate(lines, 1) if "HERE" in text), None
    )


def start(*command, env=None, **options):
    return subprocess.run(
        command,
        env=runs.ENV | (env or {}),
        capture_output=True,
        text=True,
        timeout=cuwhy.HANG_SECONDS,
        check=False,
        **options,
    )


@pytest.mark.parametrize("name", CASES)
def test_a_case(name, drivers, tmp_path):
    case, saved = CASES[name], tmp_path / "saved.json"
    program, line = build(case, drivers, tmp_path)
    plain = start(program, env=case.get("env"))
    own = ["run" if case.get("run") else "verify", *case.get("flags", []), "--format=json"]
    done = start(
        cuwhy.BINARY,
        *own,
        "--snapshot",
        saved,
        "-o",
        tmp_path / "report",
        "--",
        program,
        env=case.get("env"),
    )
    report = cuwhy.Report(json.loads((tmp_path / "report").read_text()))
    text = cuwhy.run("-v", saved).stdout
    assert report.labels == case.get("findings", []), text
    assert cuwhy.report(saved)["findings"] == report["findings"]
    assert done.stdout == plain.stdout
    assert [phrase for phrase in case.get("says", []) if phrase not in text] == [], text
    if report.labels:
        kernel = report["findings"][0]["kernel"]
        wanted = case.get("kernel", {})
        if line:
            wanted = wanted | {"file": str(tmp_path / "program.c"), "line": line}
        assert {field: kernel[field] for field in wanted} == wanted, text
    if case.get("run"):
        assert (done.returncode, "kernels" in report) == (plain.returncode, False)
        return
    kernels = report["kernels"]
    if not report.labels:
        assert kernels["checked"] == case.get("checked", []), text
        assert {one["name"]: one["reason"] for one in kernels["skipped"]} == case.get("skipped", {})
    usual = 0 if kernels["checked"] else 2
    has_error = any(label.startswith("error") for label in report.labels)
    assert done.returncode == case.get("status", 1 if has_error else usual), text


def test_the_command_that_run_prints_names_the_kernel_and_its_line(drivers, tmp_path):
    case = {
        "main": 'float *x = numbers(); LAUNCH(scale, x);\nif (getenv("BAD")) LAUNCH(wild, x); // HERE\n'
        "LAUNCH(scale, x); return show(x, 0);"
    }
    folder = tmp_path / "it's $here"
    folder.mkdir()
    program, line = build(case, drivers, folder)
    report = runs.traced(program, "an argument", "", flags=["--env", "BAD=a b"])
    done = start("sh", "-c", report["findings"][0]["fixes"][0]["command"])
    assert done.returncode == 1
    assert f"the kernel wild used an illegal address, launched at program.c:{line}" in done.stderr


@pytest.mark.parametrize(
    ("stop", "status", "did"),
    [
        ("load", 700, "used an illegal address"),
        ("store", 700, "used an illegal address"),
        ("assertion", 719, "failed an assertion"),
        ("trap", 719, "trapped or faulted"),
    ],
)
def test_a_dump_gives_the_line_on_the_gpu(stop, status, did, drivers, tmp_path):
    main = f"gpu_fault_as = {status}; LAUNCH(wild, 0); // HERE\nreturn show(0, 0);"
    program, line = build({"main": main}, drivers, tmp_path)
    env = {"DUMP": str(gpu_dump.write(tmp_path, stop))}
    said = start(cuwhy.BINARY, "verify", "--sync", "--", program, env=env).stderr
    assert f"wild {did} at <stdin>:{gpu_dump.LINE}, launched at program.c:{line}\n" in said
    for flags, more in ([], {}), (["--sync"], {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION": "1"}):
        said = start(cuwhy.BINARY, "verify", *flags, "--", program, env=env | more).stderr
        assert "error[kernel-fault]" in said and "<stdin>" not in said


def test_a_snapshot_keeps_the_command_only_for_a_fix(drivers, tmp_path):
    program, _ = build({"main": "LAUNCH(scale, zeros(4 * N)); return 0;"}, drivers, tmp_path)
    start(cuwhy.BINARY, "verify", "--snapshot", tmp_path / "saved", "--", program, "private-word")
    assert "private-word" not in (tmp_path / "saved").read_text()


def test_the_sanitizer_is_advised_only_where_it_is_installed(drivers, tmp_path):
    program, _ = build({"main": "LAUNCH(wild, 0); return show(0, 0);"}, drivers, tmp_path)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "compute-sanitizer").touch(0o755)
    said = start(cuwhy.BINARY, "verify", "--", program, env={"CUDA_HOME": str(tmp_path)}).stderr
    assert (
        f"{tmp_path}/bin/compute-sanitizer --tool memcheck --kernel-name kns=wild {program}" in said
    )
    if not Path("/usr/local/cuda/bin/compute-sanitizer").exists():
        assert "compute-sanitizer" not in start(cuwhy.BINARY, "verify", "--", program).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--nan"], "--nan needs a command after `--`"),
        (["--sync", "true"], "--sync needs a command after `--`"),
        (["--seed", "2", "--", "true"], "--seed is for the tests of the libraries"),
        (["--memory", "12", "--", "true"], "--memory takes a size"),
        (["--memory", "0G", "--", "true"], "--memory takes a size"),
        (["--gpu", "sm_80", "--", "true"], "verify judges a command on this machine"),
        (["--", "no-such-program"], "cannot run no-such-program"),
    ],
)
def test_bad_usage(arguments, message):
    done = start(cuwhy.BINARY, "verify", *arguments)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_a_folder_after_the_dashes_is_still_a_target(tmp_path):
    dashed, plain = (start(cuwhy.BINARY, "verify", *words, tmp_path) for words in (["--"], []))
    assert (dashed.returncode, dashed.stderr) == (plain.returncode, plain.stderr)


def test_a_coroutine_calls_libc_at_the_end_of_its_stack(tmp_path):
    source = """#include <sys/mman.h>
    #include <sys/wait.h>
    #include <ucontext.h>
    static void reap(void) { waitpid(-1, 0, WNOHANG); }
    int main(void) {
        ucontext_t outer, inner;
        char *stack = mmap(0, 1 << 17, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(stack + (1 << 16), 1 << 16, PROT_NONE);
        getcontext(&inner);
        inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 1 << 16};
        inner.uc_link = &outer;
        makecontext(&inner, reap, 0);
        return swapcontext(&outer, &inner);
    }"""
    assert runs.traced(runs.compile_c(tmp_path / "program", source)).status == 0


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        (
            "race",
            "sum_without_barriers, launched at unrepeatable.cu:36, does not repeat; it looks like a race",
        ),
        ("index-add", "torch.use_deterministic_algorithms(True)"),
        ("jax-scatter", "export XLA_FLAGS=--xla_gpu_deterministic_ops=true"),
        ("waiting", "wait_for_flag: the launch did not end within 3 s"),
        (
            "illegal-read",
            "read_at used an illegal address at faults.cu:23, launched at faults.cu:29",
        ),
        ("embedding", "failed an assertion at Indexing.cu:1515, launched at in_torch.py:209"),
        ("refused", "never_starts, launched at faults.cu:144, never ran"),
        ("fp16-overflow", "launched at in_torch.py:225, made an infinity from finite inputs"),
        ("loss-scaler", "the loss scaler skipped"),
    ],
)
def test_what_an_h100_showed(name, phrase):
    saved = Path(__file__).with_name("snapshots") / f"format-2/h100-kernels-{name}.json"
    assert phrase in cuwhy.run(saved).stdout
