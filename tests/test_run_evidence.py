"""What `cuwhy run` sees and concludes, under the real loader and a driver that works on the CPU."""

import json
import subprocess

import pytest
from support import cuwhy, runs, stand_ins
from support.runs import compile_c, start, traced


@pytest.fixture
def gpus(cpu_driver):
    return {"LD_LIBRARY_PATH": cpu_driver, "GPUS": 2}


def library(folder, name, version=None, *flags):
    source = stand_ins.source(name.split(".so")[0], version, None) if version else "int x;"
    return compile_c(folder / name, source, "-Wl,--no-as-needed", *flags)


def job(*scripts):
    """A launcher: each script is one rank."""
    launch = "".join(
        f'RANK={rank} WORLD_SIZE={len(scripts)} {script} & pids="$pids $!"; '
        for rank, script in enumerate(scripts)
    )
    return ["bash", "-c", launch + "for p in $pids; do wait $p || s=1; done; exit $s"]


def test_loads_dlopens_and_misses_by_process(tmp_path, steps):
    library(tmp_path, "libplain.so")
    script = f"{steps} try=libplain.so try=libabsent.so; /bin/true"
    report = traced("sh", "-c", script, env={"LD_LIBRARY_PATH": tmp_path})
    shell, program, last = report["processes"]
    objects = {item["name"]: item for item in program["objects"]}
    assert (report.labels, program["rank"], program["parent"]) == ([], None, shell["pid"])
    assert (program["program"], len(last["objects"])) == (str(steps), 3)
    plain, absent = objects["libplain.so"], objects["libabsent.so"]
    assert (plain["via"], plain["dlopen"], plain["needed_by"]) == ("LD_LIBRARY_PATH", True, "steps")
    assert (absent["path"], absent["optional"]) == (None, True)


def test_the_rules_judge_what_only_a_run_can_show(tmp_path, steps):
    older = library(tmp_path / "old", "libcublasLt.so.13", "13.1.0")
    matched = library(tmp_path / "new", "libcublasLt.so.13", "13.3.0")
    top = library(tmp_path / "new", "libcublas.so.13", "13.3.0", matched, "-Wl,-rpath,$ORIGIN")
    assert cuwhy.report(steps).labels == traced(steps, f"open={top}").labels == []
    report = traced(steps, f"open={older}", f"open={top}")
    assert (report.labels, report.status) == (["error[library-mixed-releases]"], 0)


def test_a_library_that_is_missing_at_the_start(tmp_path):
    needed = library(tmp_path / "gone", "libcudart.so.12", "12.4")
    app = compile_c(tmp_path / "app", "int main(void) {}", "-Wl,--no-as-needed", needed)
    report = traced("sh", "-c", f"{app}; exit 1")
    assert report.labels == ["error[library-missing]"]
    assert "in the output, line 1" in report.text


def test_a_failed_dlopen_matters_only_if_the_program_fails_of_it(tmp_path, steps):
    plugin = library(tmp_path, "libplugin.so", None, library(tmp_path / "off", "libhelper.so"))
    assert traced(steps, f"try={plugin}").labels == []
    assert traced(steps, f"try={plugin}", "exit=1").labels == []
    report = traced(steps, f"open={plugin}", "exit=1")
    assert report.labels == ["error[library-missing]"]
    assert f"needed by {plugin}" in report.text


def test_a_dlopen_that_works_at_the_second_try(tmp_path, steps):
    helper = library(tmp_path / "off", "libhelper.so")
    plugin = library(tmp_path, "libplugin.so", None, helper)
    report = traced(steps, f"open={plugin}", f"open={helper}", f"open={plugin}", "exit=1")
    assert (report.object("libhelper.so")["path"], report.object("libplugin.so")["optional"]) == (
        str(helper),
        False,
    )
    assert all(item["state"] == "loaded" for item in report["objects"])


def test_files_that_are_gone_by_the_end(tmp_path, steps):
    plugin = library(tmp_path, "libplugin.so")
    script = f"cp {steps} app; ./app open=./libplugin.so; rm app libplugin.so; exit 1"
    report = traced("sh", "-c", script, cwd=tmp_path)
    assert report.labels == []
    assert "libplugin.so" in [item["name"] for item in report["objects"]]
    assert not plugin.exists()


def test_a_fork_without_an_exec(tmp_path):
    plugin = library(tmp_path, "libplugin.so")
    source = f"""#include <dlfcn.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void) {{ return fork() ? wait(0) < 0 : !dlopen("{plugin}", RTLD_NOW); }}"""
    parent, child = traced(compile_c(tmp_path / "app", source))["processes"]
    names = [{item["name"] for item in process["objects"]} for process in (parent, child)]
    assert (names[1] - names[0], child["parent"]) == ({"libplugin.so"}, parent["pid"])


def test_arguments_of_every_kind_reach_the_driver(steps, gpus):
    assert traced(steps, "arguments", env=gpus).stdout == "2114\n"


def test_questions_are_no_failures(steps, gpus):
    report = traced(steps, "gpu=1", env=gpus)
    [process] = report["processes"]
    assert (report.labels, process["failed_calls"]) == ([], [])
    assert [(gpu["device"], gpu["thread"]) for gpu in process["gpus"]] == [(1, process["pid"])]


@pytest.mark.parametrize(("ending", "severity"), [("exit=0", "warning"), ("exit=1", "error")])
def test_a_failed_call(steps, gpus, ending, severity):
    report = traced(steps, "gpu=0", "bad-copy", ending, env=gpus)
    assert report.labels == [f"{severity}[cuda-call-failed]"]
    assert "cuMemcpyHtoD returned cudaErrorInvalidValue" in report["findings"][0]["title"]
    assert "the driver says: Copy is larger than memobj size" in report.text
    assert "No CUDA context" not in report.text


@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt"])
def test_every_way_of_binding(tmp_path, cpu_driver, gpus, flags):
    source = "int cuMemcpyHtoD_v2(); int main(void) { cuMemcpyHtoD_v2(0L, 0L, 8L); }"
    app = compile_c(tmp_path / "app", source, flags, cpu_driver / "libcuda.so.1")
    assert traced(app, env=gpus).labels == ["warning[cuda-call-failed]"]


@pytest.mark.parametrize(
    ("settings", "ending", "label"),
    [
        ({"INIT_STATUS": 803}, "exit=1", "error[driver-compat-unsupported]"),
        ({"GPUS": 0}, "exit=1", "error[driver-missing]"),
        ({"GPUS": 0}, "exit=0", "note[gpu-unused]"),
        ({"LD_LIBRARY_PATH": ""}, "exit=0", "error[driver-missing]"),
    ],
)
def test_a_driver_that_does_not_start(steps, gpus, settings, ending, label):
    if cuwhy.report()["driver"]:
        pytest.skip("this machine has a real driver")
    assert traced(steps, "gpu=0", ending, env=gpus | settings).labels == [label]


def record_size(folder, *command, env):
    measure = 'sleep 0.5; cat "$CUWHY_TRACE"/[0-9]* "$CUWHY_TRACE"/ended/* | wc -c'
    return int(
        traced("sh", "-c", f"{' '.join(map(str, command))}; {measure}", env=env, cwd=folder).stdout
    )


def test_the_record_does_not_grow_with_the_run(tmp_path, steps, gpus):
    def size(times):
        script = f"for i in $(seq {times // 1000}); do /bin/true; done"
        tries = ["try=libabsent.so"] * (times // 1000)
        return record_size(
            tmp_path, script, ";", steps, "gpu=0", f"bad-copy={times}", *tries, env=gpus
        )

    assert size(300_000) < 1.2 * size(3_000)


def test_the_output_goes_through_explain(steps):
    message = "say=CUDA error: no kernel image is available for execution on the device"
    assert traced(steps, message, "exit=1").labels == ["error[no-kernel-image]"]
    assert traced(steps, message).labels == ["warning[no-kernel-image]"]


def test_long_output_keeps_its_line_numbers():
    script = (
        "seq 2000000; echo 'CUDA error: no kernel image is available for execution on the device'"
    )
    report = traced("sh", "-c", script)
    assert report["findings"][0]["line"] == 2_000_001
    assert "the middle of the command's output" in report.text


def test_ranks_on_their_own_gpus(steps, gpus):
    report = traced(*job(f"{steps} gpu=0", f"{steps} gpu=0 gpu=1"), env=gpus)
    assert (report.labels, sorted(p["rank"] for p in report["processes"] if p["gpus"])) == (
        [],
        [0, 1],
    )


def test_ranks_that_share_a_gpu(steps, gpus):
    report = traced(*job(f"{steps} gpu=1", f"sh -c '{steps} gpu=1; :'"), env=gpus)
    assert report.labels == ["note[ranks-share-gpu]"]
    assert "rank 1 used GPU 1 (GPU-a1a1a1a1)" in report.text


def test_jobs_one_after_another_share_nothing(steps, gpus):
    first, second = job(f"{steps} gpu=0", f"{steps} gpu=1"), job(f"{steps} gpu=1", f"{steps} gpu=0")
    assert (
        traced("sh", "-c", 'bash -c "$0"; bash -c "$1"', first[2], second[2], env=gpus).labels == []
    )


def test_ranks_with_different_libraries(tmp_path, steps):
    def rank(version):
        folder = library(tmp_path / version, "libnccl.so.2", version).parent
        return f"LD_LIBRARY_PATH={folder} {steps} open=libnccl.so.2"

    assert traced(*job(rank("2.21.5"), rank("2.21.5"))).labels == []
    report = traced(*job(rank("2.21.5"), rank("2.21.5"), rank("2.27.3")))
    assert report.labels == ["warning[ranks-differ]"]
    assert "ranks 0-1: 2.21.5" in report.text
    assert "rank 2: 2.27.3" in report.text


def test_the_rank_that_fails_first(steps, gpus):
    report = traced(*job(f"{steps} sleep=1 exit=1", f"{steps} signal=11"), env=gpus)
    assert report.labels == ["error[rank-failed]"]
    assert "rank 1 failed first: it died of signal 11" in report.text
    assert traced(*job(f"{steps} exit=2", f"{steps} exit=2")).labels == []


def test_a_timeout_ends_the_commands_own_processes_only(steps):
    with subprocess.Popen([steps, "sleep=100"]) as bystander:
        script = f"trap '' TERM; (setsid {steps} compute=100 &); {steps} compute=100; :"
        report = traced("sh", "-c", script, flags=["--timeout=1"])
        assert bystander.poll() is None
        bystander.kill()
    assert (report.status, report.labels) == (124, ["warning[run-stalled]"])
    assert report.text.count("compute (<stdin>:") == 1
    assert not any(runs.is_alive(process["pid"]) for process in report["processes"])


def test_silence_is_reported_and_the_job_goes_on(tmp_path):
    output = tmp_path / "report"
    flags = ["--hang-after=0.5", "--format=json", "-o", output]
    process = start(*flags, "cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    runs.wait_until(lambda: output.exists() and output.read_text().endswith("\n}\n"))
    assert cuwhy.Report(json.loads(output.read_text())).labels == ["note[run-stalled]"]
    assert (process.communicate(b"more")[0], process.returncode) == (b"more", 0)
    assert json.loads(output.read_text())["findings"] == []


def test_a_talking_job_is_not_silent():
    script = "for i in $(seq 30); do echo .; sleep 0.1; done"
    process = start(
        "--hang-after=2.5", "sh", "-c", script, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    assert b"run-stalled" not in process.communicate()[1]


def test_saved_ranks_are_merged_and_compared(tmp_path, steps, gpus):
    def save(rank, size, *arguments, **settings):
        env = {name: str(value) for name, value in (gpus | settings).items()}
        env |= {"RANK": str(rank), "WORLD_SIZE": str(size)}
        process = start(
            "-o", f"{tmp_path}/ranks/", steps, *arguments, env=env, stderr=subprocess.PIPE
        )
        assert process.communicate()[1] == b""

    save(2, 3, "gpu=0")
    save(0, 2, "gpu=0", API_TOKEN="hunter2", CUDA_SECRET="hunter2")
    save(1, 2, "gpu=1", "bad-copy", "exit=1", NCCL_IB_DISABLE=1)
    report = cuwhy.report(tmp_path / "ranks")
    assert (report.status, report.labels) == (1, ["error[rank-failed]"])
    assert "rank 1 failed first: cuMemcpyHtoD returned" in report.text
    assert "rank2.json: left by an earlier job" in report.text
    assert [process["rank"] for process in report["processes"]] == [0, 1]
    first, second, _ = sorted((tmp_path / "ranks").iterdir())
    assert "hunter2" not in first.read_text()
    assert [item["what"] for item in cuwhy.report("diff", first, second)["differences"]] == [
        "NCCL_IB_DISABLE"
    ]
    second.write_text(second.read_text()[:500])
    assert "not a whole snapshot" in cuwhy.report(tmp_path / "ranks").text


def test_a_late_failure_is_kept_among_thousands_of_processes(steps, cpu_driver):
    many = "for n in $(seq 4300); do CUDA_VISIBLE_DEVICES=$n /bin/true; done"
    report = runs.traced(
        "sh", "-c", f"{many}; {steps} gpu=0 bad-copy; sleep 3", env={"LD_LIBRARY_PATH": cpu_driver}
    )
    assert report["runs"][0]["folded_processes"] > 0
    assert [call["call"] for one in report["processes"] for call in one["failed_calls"]] == [
        "cuMemcpyHtoD"
    ]
