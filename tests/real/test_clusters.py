"""Snapshots of a cluster, taken by real Slurm with three nodes on loopback, and by mpirun."""

import contextlib
import getpass
import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import cuwhy
from support.root import require
from support.runs import wait_until

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
NodeName=node01 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]}
NodeName=node02 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]}
NodeName=node03 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[3]}
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in range(count)
        ]


@pytest.fixture
def slurm():
    require("/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/munged", "srun")
    if os.geteuid() != 0:
        pytest.skip("slurmd starts jobs only as root")
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        env = {"PATH": "/usr/sbin:/usr/bin", "SLURM_CONF": str(folder / "slurm.conf")}
        (folder / "slurm.conf").write_text(
            CONFIG.format(
                host=socket.gethostname().split(".")[0],
                ports=free_ports(4),
                user=getpass.getuser(),
                folder=folder,
            )
        )
        (folder / "key").write_bytes(os.urandom(128))

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, env=env))
            stack.callback(process.terminate)

        files = [
            f"--{option}={folder}/{file}"
            for option, file in (
                ("socket", "munge.socket"),
                ("key-file", "key"),
                ("pid-file", "munge.pid"),
                ("seed-file", "seed"),
            )
        ]
        start("munged", "--foreground", "--force", *files)
        wait_until((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        for node in ("node01", "node02", "node03"):
            (folder / node).mkdir()
            start("slurmd", "-D", "-N", node)
        wait_until(
            lambda: (
                subprocess.run(
                    ["sinfo", "-ho", "%D %t"], env=env, capture_output=True, text=True, check=False
                ).stdout
                == "3 idle\n"
            )
        )
        yield env


def test_slurm(tmp_path, slurm):
    def srun(*command):
        subprocess.run(["srun", "-N3", *command], env=slurm, cwd=tmp_path, timeout=120, check=True)

    srun(cuwhy.BINARY, "snapshot", "-o", "same/")
    report = cuwhy.report("diff", tmp_path / "same")
    assert (report.status, [group["hostlist"] for group in report["groups"]]) == (
        0,
        ["node[01-03]"],
    )

    srun(
        "sh",
        "-c",
        f'[ $SLURMD_NODENAME = node02 ] && export NCCL_IB_DISABLE=1; exec "{cuwhy.BINARY}" snapshot -o odd/',
    )
    [difference] = cuwhy.report("diff", tmp_path / "odd")["differences"]
    assert (difference["what"], [value["hostlist"] for value in difference["values"]]) == (
        "NCCL_IB_DISABLE",
        ["node[01,03]", "node02"],
    )


def test_a_run_across_nodes(tmp_path, slurm, steps, cpu_driver):
    script = f'RANK=$SLURM_PROCID LD_LIBRARY_PATH={cpu_driver} GPUS=3 exec {steps} "gpu=$SLURM_PROCID" 1:bad-copy 1:exit=1'
    command = ["srun", "-N3", cuwhy.BINARY, "run", "-o", "ranks/", "--", "sh", "-c", script]
    assert (
        subprocess.run(command, env=slurm, cwd=tmp_path, timeout=120, check=False).returncode == 1
    )
    report = cuwhy.report(tmp_path / "ranks")
    assert report.labels == ["error[rank-failed]"]
    assert "rank 1 failed first: cuMemcpyHtoD" in report.text
    assert "on node02" in report.text


def test_mpirun(tmp_path):
    """Each rank gets a host name of its own, as it would on a node of its own."""
    require("mpirun.openmpi", "unshare")
    if subprocess.run(["unshare", "-ru", "true"], check=False).returncode:
        pytest.skip("namespaces are not available")
    launch = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-np", "4"]
    rank = f'hostname gpu$OMPI_COMM_WORLD_RANK && exec "{cuwhy.BINARY}" snapshot -o nodes/'
    subprocess.run(
        [*launch, "unshare", "-ru", "sh", "-c", rank], cwd=tmp_path, timeout=120, check=True
    )
    report = cuwhy.report("diff", tmp_path / "nodes")
    assert (report["differences"], report["groups"][0]["hostlist"]) == ([], "gpu[0-3]")

    subprocess.run(
        [*launch, cuwhy.BINARY, "snapshot", "-o", "one/"], cwd=tmp_path, timeout=120, check=True
    )
    [only] = (tmp_path / "one").iterdir()
    assert differences_from_plain(only, tmp_path) == []


def differences_from_plain(saved, folder):
    """The launcher's own variables are no settings."""
    cuwhy.run("snapshot", "-o", folder / "plain.json", env=dict(os.environ))
    return cuwhy.report("diff", saved, folder / "plain.json")["differences"]
