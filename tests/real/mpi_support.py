"""Real MPI programs, and the real stacks to run them on."""

import os
import subprocess

import environments
import releases
from support import cuwhy, runs

PLAIN = {
    "HOME": "/nonexistent",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "I_MPI_FABRICS": "shm",
}


def lib(stack):
    return environments.folder(stack) / "lib"


def build(output, stack, *flags, source="steps.c", library="mpi", tags="enable"):
    """Intel's run-time package has no headers; its interface is MPICH's."""
    headers = environments.folder("mpich-4" if stack == "intel-mpi" else stack) / "include"
    return runs.compile_c(
        output,
        source,
        "-DWITH_MPI",
        f"-I{headers}",
        *flags,
        f"-L{lib(stack)}",
        f"-l{library}",
        f"-Wl,--allow-shlib-undefined,--{tags}-new-dtags,-rpath,{lib(stack)}",
    )


def with_cudart(release):
    runtime = releases.library(release, "libcudart")
    return ["-Wl,--no-as-needed", runtime, f"-Wl,-rpath,{runtime.parent}"]


def launched_by(stack, *folders, **settings):
    """The environment of a user who has this stack's launcher on PATH."""
    env = PLAIN | {"PATH": f"{environments.folder(stack)}/bin:/usr/bin:/bin"} | settings
    intel = environments.folder("intel-mpi")
    if stack == "intel-mpi" or intel / "lib" in folders:
        env |= {"I_MPI_ROOT": str(intel), "FI_PROVIDER_PATH": str(intel / "lib")}
    return env | ({"LD_LIBRARY_PATH": ":".join(map(str, folders))} if folders else {})


def check(target, env, *flags):
    return cuwhy.report(target, *flags, env=env)


def mpirun(env, *command, flags=(), ranks=2):
    return runs.traced("mpirun", "-n", str(ranks), *command, env=env, flags=flags)


def plainly(env, *command):
    return subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=120, check=False
    )


def assemble(folder, *parts):
    """Links files into one library folder. Each part is a folder and wildcards below it."""
    for source, *patterns in parts:
        for path in (path for pattern in patterns for path in source.glob(pattern)):
            place = folder / path.relative_to(source)
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink(missing_ok=True)
            os.link(path.resolve(), place)
    return folder
