"""UCX, UCC and their plugins from different real releases. Their own tools are the oracle."""

import shutil
from pathlib import Path

import environments
import pytest
import releases
from mpi_support import assemble, build, check, launched_by, lib, mpirun, plainly, with_cudart
from support import runs

MIXED, OLD, DROPPED = "library-mixed-releases", "library-version-mismatch", "plugin-not-loaded"
CORE, CMA, CUDA = "libuc[pstm]*.so*", "ucx/libuct_cma.so*", "ucx/libuc?_cuda.so*"
STACK_OF = {"1.15": "ucx-1_15", "1.18": "ucx-1_18", "1.20": "ucx-1_20", "1.22": "openmpi-5"}
ON_A_GPU = ["--driver=580.95.05", "--gpu=H100"]
UCX_USER = """
    #include <ucp/api/ucp.h>
    int main(void) {
        ucp_params_t wanted = {.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_TAG};
        ucp_context_h context;
        if (ucp_init(&wanted, NULL, &context)) return 1;
        ucp_context_print_info(context, stdout);
    }"""
UCC_USER = """
    #include <ucc/api/ucc.h>
    int main(void) {
        ucc_lib_config_h config; ucc_lib_h library;
        return ucc_lib_config_read(0, 0, &config) || ucc_init(&(ucc_lib_params_t){0}, config, &library);
    }"""
SAYS_DROPS = {"UCX_MODULE_LOG_LEVEL": "warn", "UCC_LOG_LEVEL": "debug"}


def ucx(version):
    if version in STACK_OF:
        return lib(STACK_OF[version])
    system = next(Path("/usr/lib").glob("*/libucp.so.0"), None)
    if not system or f"{version}.".encode() not in system.read_bytes():
        pytest.skip(f"the system's UCX is not {version}, as Debian 12's is")
    return system.parent


def hide_prefix(folder):
    """UCX also looks for plugins where it was installed, which would mask a mix."""
    return {
        "LD_LIBRARY_PATH": str(folder),
        "UCX_MODULE_DIR": str(folder / "ucx"),
        "PATH": "/usr/bin:/bin",
    }


def ucx_user(folder, *flags):
    flags = [f"-I{ucx('1.15').parent}/include", f"-L{ucx('1.15')}", "-lucp", *flags]
    return runs.compile_c(folder / "app", UCX_USER, *flags, "-Wl,--allow-shlib-undefined")


def ucc_user(folder, *flags):
    flags = [f"-I{ucx('1.22').parent}/include", f"-L{ucx('1.22')}", "-lucc", *flags]
    return runs.compile_c(folder / "app", UCC_USER, *flags, "-Wl,--allow-shlib-undefined")


@pytest.mark.parametrize("version", STACK_OF)
def test_a_whole_release(tmp_path, version):
    program, env = ucx_user(tmp_path), {"LD_LIBRARY_PATH": str(ucx(version))}
    report = runs.traced(program, env=env)
    assert (report.status, report.labels, check(program, env).labels) == (0, [], [])
    assert report.object("libucp.so.0")["version"].startswith(version)
    assert "cma" in report.stdout


def test_core_parts_of_two_releases(tmp_path):
    folder = assemble(tmp_path / "lib", (ucx("1.22"), CORE), (ucx("1.20"), "libucs.so*"))
    program, env = ucx_user(tmp_path), hide_prefix(folder)
    report = runs.traced(program, env=env)
    assert check(program, env).labels == report.labels == [f"error[{MIXED}]"], report.text
    assert (report.status, "undefined symbol" in report.stderr) == (127, True)


@pytest.mark.parametrize(
    ("core", "plugin", "labels", "loads"),
    [
        ("1.15", "1.22", [f"warning[{DROPPED}]"], False),
        ("1.22", "1.15", [f"warning[{DROPPED}]"], False),
        ("1.20", "1.18", [f"warning[{MIXED}]"], True),
        ("1.22", "1.20", [], True),
    ],
)
def test_a_plugin_of_another_release(tmp_path, core, plugin, labels, loads):
    folder = assemble(tmp_path / "lib", (ucx(core), CORE), (ucx(plugin), CMA))
    program, env = ucx_user(tmp_path, *with_cudart("cuda-12_9")), hide_prefix(folder)
    assert check(program, env).labels == labels
    assert ("cma" in plainly(env, program).stdout) == loads


def test_a_plugin_that_binds_and_then_crashes_mpi(tmp_path):
    program = build(tmp_path / "app", "openmpi-5")
    settings = {
        "OMPI_MCA_pml": "ucx",
        "OMPI_MCA_pml_ucx_tls": "any",
        "OMPI_MCA_pml_ucx_devices": "any",
        "OMPI_MCA_opal_common_ucx_tls": "any",
        "OMPI_MCA_opal_common_ucx_devices": "any",
    }
    outcomes = []
    for plugin in ("1.20", "1.18"):
        folder = assemble(tmp_path / plugin, (ucx("1.20"), CORE), (ucx(plugin), CMA))
        preload = ":".join(str(folder / f"libuc{part}.so.0") for part in "mstp")
        env = launched_by("openmpi-5", UCX_MODULE_DIR=str(folder / "ucx"), **settings)
        report = mpirun(
            env,
            "env",
            f"LD_PRELOAD={preload}",
            program,
            "0:receive=1",
            "1:send=0",
            flags=["--timeout=60"],
        )
        outcomes.append((report.status != 0, any(MIXED in label for label in report.alarms)))
    assert outcomes == [(False, False), (True, True)], report.text


@pytest.mark.parametrize("core", ["1.18", "1.22"])
def test_a_cuda_plugin_of_another_release(tmp_path, core):
    folder = assemble(tmp_path / "lib", (ucx(core), CORE), (ucx("1.20"), CUDA))
    for stem in ("libcuda", "libnvidia-ml"):
        shutil.copy(releases.library("stubs", stem), tmp_path / f"{stem}.so.1")
    shutil.copy(releases.library("cuda-12_9", "libcudart"), folder)
    shutil.copy(releases.library("cuda-13_0", "libcudart"), folder)
    program, env = ucx_user(tmp_path, *with_cudart("cuda-12_9")), hide_prefix(folder)
    report = check(program, env, *ON_A_GPU)
    assert (report.alarms, "will drop it" in report.text) == ([f"warning[{DROPPED}]"], True), (
        report.text
    )
    real = plainly(env | SAYS_DROPS | {"LD_LIBRARY_PATH": f"{folder}:{tmp_path}"}, program)
    assert "undefined symbol" in real.stdout + real.stderr


def ucc_over(folder, ucc, version):
    source = ucx("1.22") if ucc == "1.8" else releases.library("ucc-1_3", "libucc").parent
    return hide_prefix(assemble(folder, (source, "libucc.so*", "ucc/*"), (ucx(version), CORE, CMA)))


@pytest.mark.parametrize(
    ("version", "labels"),
    [("1.22", []), ("1.20", [f"warning[{OLD}]"]), ("1.18", [f"warning[{OLD}]"])],
)
def test_ucc_over_a_ucx_that_is_a_little_older(tmp_path, version, labels):
    program, env = ucc_user(tmp_path), ucc_over(tmp_path / "lib", "1.8", version)
    report = check(program, env)
    assert (report.labels, plainly(env, program).returncode) == (labels, 0), report.text


@pytest.mark.parametrize("version", ["1.15", "1.13"])
@pytest.mark.parametrize("ucc", ["1.3", "1.8"])
def test_ucc_over_a_ucx_that_is_too_old(tmp_path, ucc, version):
    program, env = ucc_user(tmp_path), ucc_over(tmp_path / "lib", ucc, version)
    report = runs.traced(program, env=env)
    assert check(program, env).labels == report.labels == [f"error[{OLD}]"], report.text
    assert (report.status, "undefined symbol: ucs_" in report.stderr) == (127, True)


def test_a_cuda_plugin_without_its_runtime(tmp_path):
    """The plugins of this UCX are for CUDA 11."""
    env = hide_prefix(assemble(tmp_path / "lib", (ucx("1.18"), CORE, CUDA)))
    program = ucx_user(tmp_path, *with_cudart("cuda-13_0"))
    report = check(program, env, *ON_A_GPU)
    assert report.labels == [f"warning[{DROPPED}]"], report.text
    assert "it is built for CUDA 11, and the program for CUDA 13" in report.text
    real = plainly(env | SAYS_DROPS, program)
    assert (real.returncode, "cannot open shared object" in real.stdout + real.stderr) == (0, True)
    assert check(ucx_user(tmp_path, *with_cudart("cuda-11_8")), env, *ON_A_GPU).labels == []
    assert check(ucx_user(tmp_path), env, *ON_A_GPU).labels == []


def test_a_cuda_plugin_over_the_stub(tmp_path):
    folder = assemble(tmp_path / "lib", (ucx("1.18"), CORE, CUDA))
    for stem in ("libcuda", "libnvidia-ml"):
        shutil.copy(releases.library("stubs", stem), folder / f"{stem}.so.1")
    program, env = ucx_user(tmp_path, *with_cudart("cuda-11_8")), hide_prefix(folder)
    assert {label.split("[")[1] for label in check(program, env).alarms} == {"library-is-stub]"}
    real = plainly(env, program)
    assert (real.returncode, "cuda_copy" in real.stdout) == (0, False)


def test_the_cuda_plugins_of_ucc_without_their_runtime(tmp_path):
    program, env = (
        ucc_user(tmp_path, *with_cudart("cuda-13_0")),
        ucc_over(tmp_path / "lib", "1.8", "1.22"),
    )
    report = check(program, env, *ON_A_GPU)
    assert report.alarms == [f"warning[{DROPPED}]"], report.text
    assert "UCC's support for GPU memory will not work: libcudart.so.12 is not found" in report.text
    real = plainly(env | SAYS_DROPS, program)
    assert (real.returncode, "failed to load UCC component" in real.stdout + real.stderr) == (
        0,
        True,
    )


def test_open_mpi_without_a_driver(tmp_path):
    env = launched_by("openmpi-5", OMPI_MCA_mca_base_component_show_load_errors="all")
    program = build(tmp_path / "app", "openmpi-5", *with_cudart("cuda-13_0"))
    report = mpirun(env, program)
    assert (report.status, "mca_accelerator_cuda" in report.stderr) == (0, True)
    assert "will not work: libcuda.so.1 is not found" in report.text
    assert mpirun(launched_by("openmpi-5"), build(tmp_path / "plain", "openmpi-5")).labels == []
    switched_off = check(program, launched_by("openmpi-5"), *ON_A_GPU)
    assert "note[mpi-not-cuda-aware]" in switched_off.labels
    assert str(environments.folder("openmpi-5")) in switched_off.text
