"""Images that umoci and Apptainer made, with real cuBLAS 10.2."""

import os
import subprocess

import environments
import pytest
import releases
from image_support import TOOLKIT_LIB, tensorrt_on_cuda_10_2
from real_support import SYSTEM
from support import cuwhy, images
from support.root import Root
from support.scenario import add_file


def test_reference_case_1(tmp_path):
    build, env = tensorrt_on_cuda_10_2(tmp_path)
    patch = Root(tmp_path / "patch", (), None)
    add_file(patch, f"{TOOLKIT_LIB}/libcublasLt.so.10", {"version": "10.2.3"})
    add_file(
        patch,
        f"{TOOLKIT_LIB}/libcublas.so.10.2.3.254",
        {"needs": f"{TOOLKIT_LIB}/libcublasLt.so.10"},
    )
    patch.link(f"{TOOLKIT_LIB}/libcublas.so.10", "libcublas.so.10.2.3.254")

    assert cuwhy.report(build.folder).alarms == ["error[library-version-mismatch]"]
    build.configure("--config.cmd", "/opt/TensorRT-8.2.1.8/bin/trtexec")

    report, status = build.outcomes(tmp_path / "unpatched", env)
    assert (report.alarms, status) == (["error[library-version-mismatch]"], 1)
    assert "needs cuBLAS 10.2.3 or later, but 10.2.2 will load" in report.text
    assert (
        "RUN apt-get update && apt-get install -y --allow-change-held-packages libcublas10=10.2.3.254-1"
        in report.text
    )
    assert "libcublas.so.10 came with layer 1, from RUN apt-get install libcublas10" in report.text
    assert report.object("libnvinfer.so.8")["package"] == "tar:TensorRT"

    build.step("dpkg -i libcublas10_10.2.3.deb", patch.folder)
    report, status = build.outcomes(tmp_path / "shadowed", env)
    assert (report.alarms, status) == (["error[library-version-mismatch]"], 1)
    assert f"another copy: /{TOOLKIT_LIB}/libcublas.so.10 (10.2.3.254" in report.text

    env = report["findings"][0]["fixes"][0]["env"]
    assert (
        report["findings"][0]["fixes"][0]["command"]
        == f"ENV LD_LIBRARY_PATH={env['LD_LIBRARY_PATH']}"
    )
    build.configure("--config.env", f"LD_LIBRARY_PATH={env['LD_LIBRARY_PATH']}")
    report, status = build.outcomes(tmp_path / "fixed", env)
    assert (report.alarms, status) == ([], 0)


@pytest.mark.parametrize(
    ("path", "alarms"), [("/opt", []), ("/elsewhere", ["error[library-missing]"])]
)
def test_what_apptainer_builds(tmp_path, path, alarms):
    programs = environments.folder("apptainer") / "bin"
    root = Root(tmp_path / "root", SYSTEM)
    root.place("bin/sh", os.path.realpath("/bin/dash"))
    root.place("opt/libcudart.so.12", releases.library("cuda-12_9", "libcudart"))
    add_file(root, "app", {"needs": "opt/libcudart.so.12"})
    run = {"Entrypoint": ["/app"], "Cmd": ["-v"], "Env": [f"LD_LIBRARY_PATH={path}"]}
    folder = images.write_folder(
        tmp_path / "oci", images.oci_files([images.files_of(root.folder)], run)
    )
    env = {
        "PATH": f"{programs}:/usr/sbin:/usr/bin",
        "HOME": str(tmp_path),
        "APPTAINER_DISABLE_CACHE": "1",
    }
    for name, options in (("app.sif", []), ("sandbox", ["--sandbox"])):
        subprocess.run(
            ["apptainer", "-q", "build", *options, tmp_path / name, f"oci:{folder}"],
            env=env,
            check=True,
        )
        report = cuwhy.report(tmp_path / name)
        assert (report.alarms, report["images"][0]["entry"]) == (alarms, "/app")
    assert (
        Root(tmp_path / "sandbox", (), None).run("/app", {"LD_LIBRARY_PATH": path}).returncode != 0
    ) == bool(alarms)
