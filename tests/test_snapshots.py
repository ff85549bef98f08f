"""snapshot, --host and diff. Every scenario also replays from a snapshot, in test_scenarios.py."""

import json
import random
import re
import resource
import socket
from pathlib import Path

import pytest
from support import cuwhy
from support.root import Root
from support.scenario import add_file

SAVED = sorted(Path(__file__).with_name("snapshots").glob("format-*/*.json"))


def node(folder, driver="550.54.15", gpus=("NVIDIA A100",), cudart="12.4", place="usr/lib"):
    root = Root(folder)
    root.add_machine({"module": driver, "gpus": gpus})
    add_file(root, "usr/lib/libcuda.so.1", {"version": driver})
    add_file(root, f"{place}/libcudart.so.12", {"version": cudart})
    add_file(root, "app", {"needs": f"{place}/libcudart.so.12", "gpu": ["sm_80"]})
    return root


def save(root, *arguments, target=("/app",)):
    path = root.folder.with_suffix(".json")
    assert (
        cuwhy.run("snapshot", "--root", root.folder, *target, "-o", path, *arguments).returncode
        == 0
    )
    return path


def differences(*arguments):
    report = cuwhy.report("diff", *arguments)
    assert report.status == bool(report["differences"])
    return {
        item["what"]: [value["value"] for value in item["values"]] for item in report["differences"]
    }


def assert_fixes_are_migrated(old, new):
    """Compares what format 2 has changed, and takes it out of both."""
    assert (old.pop("cuwhy_snapshot"), new.pop("cuwhy_snapshot")) == (1, 2)
    for before, after in zip(old.get("proofs", []), new.get("proofs", []), strict=True):
        assert after.pop("may_hold_title")
        for was, now in zip(before.pop("fixes", []), after.pop("fixes", []), strict=True):
            actions = now.get("actions", [])
            assert (was["text"], was.get("proven")) == (now["text"], now.get("proven"))
            if "settings" in was:
                assert [(item["name"], item.get("value")) for item in actions] == [
                    (item["name"], item.get("value")) for item in was["settings"]
                ]
            else:
                assert [item["command"] for item in actions] == [was.get("command")] * (
                    "command" in was
                )


def assert_output_findings_are_migrated(old, new):
    """Each becomes one clue. test_run_output.py follows them to the report."""
    findings, clues = old.pop("finding_records", []), new.pop("clue_records", [])
    assert [clue["text"] for clue in clues] == [finding["evidence"][0] for finding in findings]
    for before, after in zip(old.get("runs", []), new.get("runs", []), strict=True):
        indexes = before.pop("output_findings", None)
        assert after.pop("outputs", None) == (indexes and [{"clues": indexes}])


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_snapshots_open_whole(path):
    assert cuwhy.report(path).alarms == path.with_suffix(".txt").read_text().split()
    saved, again = json.loads(path.read_text()), json.loads(cuwhy.run("snapshot", path).stdout)
    if saved["cuwhy_snapshot"] == 1:
        assert_fixes_are_migrated(saved, again)
        assert_output_findings_are_migrated(saved, again)
    assert again == saved


def test_one_is_kept_of_the_present_format():
    assert f"format-{json.loads(cuwhy.run('snapshot').stdout)['cuwhy_snapshot']}" in {
        path.parent.name for path in SAVED
    }


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ('{"cuwhy_snapshot": 999}', "format 999, from a newer cuwhy"),
        ('{"cuwhy_snapshot": 1, "sub', "not a whole snapshot"),
        ('{"cuwhy_snapshot": 1}', '"subject" is absent'),
        ("", "it is empty"),
        ("[]", "not a snapshot"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, content, phrase):
    (tmp_path / "s.json").write_text(content)
    for arguments in ([tmp_path / "s.json"], ["--host", tmp_path / "s.json"]):
        done = cuwhy.run(*arguments)
        assert (done.returncode, phrase in done.stderr) == (2, True)


def places_in(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places_in(item)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_an_edited_snapshot_never_crashes(tmp_path, path):
    chance = random.Random(path.name)
    statuses = set()
    for _ in range(120):
        document = json.loads(path.read_text())
        holder, key = chance.choice(list(places_in(document)))
        holder[key] = chance.choice([None, None, None, 0, 1, "", "x", [], {}, True])
        (tmp_path / "s.json").write_text(json.dumps(document))
        statuses.add(
            cuwhy.run(chance.choice(["check", "tree"]), "-v", tmp_path / "s.json").returncode
        )
    assert 2 in statuses and len(statuses) > 1


def test_only_allowed_variables_are_saved():
    secrets = {
        "HF_TOKEN": "hush",
        "NVIDIA_API_KEY": "hush",
        "NCCL_AUTH": "hush",
        "CUDA_REPO": "https://u:hush@x",
        "OTHER": "hush",
        "OMPI_MCA_orte_precondition_transports": "hush",
    }
    text = cuwhy.run("snapshot", "--env=NGC_KEY=hush", env=secrets | {"NCCL_IB_PKEY": "7"}).stdout
    assert "hush" not in text
    assert "NCCL_IB_PKEY=7" in text


def test_redaction(tmp_path):
    root = node(tmp_path / "alice", place="home/bob/lib")
    env = {
        "USER": "alice",
        "LD_LIBRARY_PATH": str(root / "home/bob/lib"),
        "NCCL_DEBUG_FILE": f"/x/{socket.gethostname()}.log",
    }
    plain, hidden = (
        cuwhy.run("snapshot", root / "app", *flag, env=env).stdout for flag in ([], ["--redact"])
    )
    for name in ("alice", "bob", socket.gethostname()):
        assert name in plain and not re.search(rf"\b{name}\b", hidden)
    (tmp_path / "s.json").write_text(hidden)
    assert cuwhy.report(tmp_path / "s.json").labels == cuwhy.report(root / "app", env=env).labels


def test_a_folder_gets_a_file_named_after_the_host(tmp_path):
    assert cuwhy.run("snapshot", "-o", f"{tmp_path}/new/deeper/").returncode == 0
    assert [path.name for path in (tmp_path / "new/deeper").iterdir()] == [
        f"{socket.gethostname()}.json"
    ]


def test_a_root_has_a_name_of_its_own(tmp_path):
    root = node(tmp_path / "root")
    root.write("etc/hostname", "gpu07\n")
    assert cuwhy.run("snapshot", "--root", root.folder, "-o", tmp_path).returncode == 0
    assert (tmp_path / "gpu07.json").exists()


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "s.json").write_text("old")
    done = cuwhy.run(
        "snapshot",
        "-o",
        tmp_path / "s.json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)),
    )
    assert (done.returncode, "cannot write" in done.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"s.json": "old"}
    assert "No space left" in cuwhy.run("snapshot", "-o", "/dev/full").stderr


@pytest.mark.parametrize(
    ("machine", "alarms"),
    [
        ({}, []),
        ({"gpus": ["NVIDIA H100"]}, ["error[no-kernel-image]"]),
        ({"driver": "470.82.01"}, ["error[driver-too-old]"]),
    ],
)
def test_judging_for_a_saved_host(tmp_path, machine, alarms):
    host = save(node(tmp_path / "host", **machine), target=())
    here = node(tmp_path / "here", driver="580.95.05")
    assert cuwhy.report("--root", here.folder, "/app", "--host", host).alarms == alarms
    assert cuwhy.report(save(here), "--host", host).alarms == alarms


def test_a_saved_host_without_a_driver(tmp_path):
    host = save(Root(tmp_path / "host"), target=())
    assert cuwhy.report(
        "--root", node(tmp_path / "here").folder, "/app", "--host", host
    ).alarms == ["error[driver-missing]"]


def test_the_most_telling_difference_comes_first(tmp_path):
    first = save(node(tmp_path / "a"))
    second = save(
        node(tmp_path / "b", "580.95.05", ["NVIDIA H100"] * 2, "12.1"), "--env=NCCL_P2P_DISABLE=1"
    )
    assert list(differences(first, second).items()) == [
        ("CUDA runtime", ["12.4", "12.1"]),
        ("driver", ["550.54.15", "580.95.05"]),
        ("GPUs", ["1 x NVIDIA A100", "2 x NVIDIA H100"]),
        ("NCCL_P2P_DISABLE", ["unset", "1"]),
    ]


def test_paths_and_names_are_no_difference(tmp_path):
    first = save(node(tmp_path / "a"), "--env=CUDA_VISIBLE_DEVICES=GPU-aaaa", "--env=CUDA_HOME=/a")
    second = save(
        node(tmp_path / "b", place="opt/lib"),
        "--env=LD_LIBRARY_PATH=/opt/lib",
        "--env=CUDA_VISIBLE_DEVICES=GPU-bbbb",
    )
    second.write_text(second.read_text().replace(socket.gethostname(), "elsewhere"))
    assert differences(first, second) == {}


def test_a_file_of_settings_counts_by_being_set(tmp_path):
    settings = (
        ["--env=MV2_COMM_WORLD_RANK=0"],
        ["--env=NCCL_TOPO_FILE=/a"],
        ["--env=NCCL_TOPO_FILE=/b"],
    )
    saved = [save(node(tmp_path / str(i)), *each) for i, each in enumerate(settings)]
    assert differences(*saved) == {"NCCL_TOPO_FILE": ["set", "unset"]}


def test_a_snapshot_cannot_be_loaded_again():
    assert "holds no files" in cuwhy.run(SAVED[0], "--env=LD_LIBRARY_PATH=/x").stderr


def test_another_build_or_origin_of_one_version(tmp_path):
    roots = [node(tmp_path / name) for name in "ab"]
    add_file(roots[1], "usr/lib/libcudart.so.12", {"version": "12.4", "defines": "patched"})
    for root in roots:
        root.write(
            f"var/lib/dpkg/info/cudart-{root.folder.name}.list", "/usr/lib/libcudart.so.12\n"
        )
    found = differences(*map(save, roots))
    assert [value.split(" (build ")[0] for value in found["CUDA runtime"]] == ["12.4", "12.4"]
    assert found["origin of CUDA runtime"] == ["dpkg:cudart-a", "dpkg:cudart-b"]


def test_live_targets(tmp_path):
    root = Root(tmp_path)
    for name, soname in (("a", "libmpi.so.40"), ("b", "libmpi.so.12")):
        add_file(root, f"{name}/{soname}", {})
        add_file(root, f"{name}/app", {"needs": f"{name}/{soname}", "rpath": "$ORIGIN"})
    assert next(iter(differences(root / "a/app", root / "b/app").items())) == (
        "MPI (libmpi)",
        ["libmpi.so.40", "libmpi.so.12"],
    )


def test_the_odd_nodes_of_a_cluster(tmp_path):
    text = save(node(tmp_path / "a")).read_text()
    nodes = tmp_path / "nodes"
    nodes.mkdir()
    for number in range(1, 1000):
        own = text.replace(f'"{socket.gethostname()}"', f'"node{number:03}"')
        (nodes / f"node{number:03}.json").write_text(
            own.replace("550.54.15", "535.104.05") if number == 617 else own
        )
    report = cuwhy.report("diff", nodes)
    assert [group["hostlist"] for group in report["groups"]] == ["node[001-616,618-999]", "node617"]
    assert [(item["what"], item["values"][1]["in"]) for item in report["differences"]] == [
        ("driver", ["node617"])
    ]

    (nodes / "node005.json").write_text(text[:200])
    done = cuwhy.run("diff", nodes)
    assert (done.returncode, "node005.json: it is not a whole snapshot" in done.stderr) == (2, True)
    assert "node[001-004,006-616,618-999]" in done.stdout


@pytest.mark.parametrize(
    ("names", "hostlist"),
    [
        ("n8 n9 n10 n12 login", "login,n[8-10,12]"),
        ("r1n01.site r1n02.site r2n01.site", "r1n[01-02].site,r2n01.site"),
        ("n1 n01 n2", "n[1-2,01]"),
    ],
)
def test_host_lists(tmp_path, names, hostlist):
    for name in names.split():
        (tmp_path / f"{name}.json").write_bytes(SAVED[0].read_bytes())
    assert cuwhy.report("diff", tmp_path)["groups"][0]["hostlist"] == hostlist
