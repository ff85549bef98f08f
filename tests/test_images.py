"""Images in every form. umoci unpacks each, and its command then runs under the real loader."""

import gzip
import os
import random
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support import cuwhy, images
from support.root import Root, require
from support.scenario import add_file

CUDART = "libcudart.so.12"
MISSING, MISMATCH = ["error[library-missing]"], ["error[library-version-mismatch]"]
HOST = ["--driver=550.54.15", "--gpu=A100"]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    root = Root(tmp_path_factory.mktemp("base"))
    root.place("bin/sh", Path("/bin/dash").resolve())
    root.place("usr/bin/dirname", "/usr/bin/dirname")
    root.place("usr/bin/env", "/usr/bin/env")
    base = images.files_of(root.folder)
    sdk = Root(tmp_path_factory.mktemp("sdk"))
    add_file(sdk, f"new/{CUDART}", {"version": "12.4", "defines": "cudaNew"})
    add_file(sdk, f"old/{CUDART}", {"version": "12.1"})
    add_file(sdk, "app", {"needs": f"new/{CUDART}", "calls": "cudaNew", "gpu": ["sm_80 sm_90"]})
    add_file(
        sdk,
        "libcuda.so.550.54.15",
        {"version": "550.54.15", "cuda": "12.4", "soname": "libcuda.so.1"},
    )
    add_file(sdk, "python", {"kind": "python"})
    add_file(sdk, "fast.so", {"needs": f"new/{CUDART}", "defines": "PyInit_fast"})
    add_file(sdk, "libnvcuvid.so.1", {})
    add_file(sdk, "video", {"needs": "libnvcuvid.so.1"})
    return base | {"app": sdk / "app"}, sdk


def layers_of(parts, layers):
    base, sdk = parts
    own = {"NEW": sdk / f"new/{CUDART}", "OLD": sdk / f"old/{CUDART}"}
    return [
        base,
        *({name: own.get(value, value) for name, value in layer.items()} for layer in layers),
    ]


def script(text):
    return {"start": f"#!/bin/sh\n{text}\n".encode(), f"opt/lib/{CUDART}": "NEW"}


LIB = f"usr/lib/{CUDART}"
CASES = {
    "healthy": ([{LIB: "NEW"}], {}, []),
    "a later layer replaces a file": ([{LIB: "NEW"}, {LIB: "OLD"}], {}, MISMATCH),
    "a whiteout": ([{LIB: "NEW"}, {f"usr/lib/.wh.{CUDART}": b""}], {}, MISSING),
    "a whiteout spares its own layer": (
        [{LIB: "OLD"}, {LIB: "NEW", f"usr/lib/.wh.{CUDART}": b""}],
        {},
        [],
    ),
    "a folder's whiteout": (
        [{f"opt/lib/{CUDART}": "NEW"}, {".wh.opt": b""}],
        {"Env": ["LD_LIBRARY_PATH=/opt/lib"]},
        MISSING,
    ),
    "an opaque folder": (
        [{f"opt/{CUDART}": "OLD", LIB: "NEW"}, {"opt/.wh..wh..opq": b""}],
        {"Env": ["LD_LIBRARY_PATH=/opt"]},
        [],
    ),
    "the image's own path": (
        [{f"opt/{CUDART}": "OLD", LIB: "NEW"}],
        {"Env": ["LD_LIBRARY_PATH=/opt"]},
        MISMATCH,
    ),
    "a hard link outlives its source": (
        [{"opt/a": "NEW", LIB: "=> opt/a"}, {"opt/.wh.a": b""}],
        {},
        [],
    ),
    "an absolute link": ([{"opt/josé": "NEW", LIB: "-> /opt/josé"}], {}, []),
    "a link to the host's file": ([{LIB: "-> /usr/lib/x86_64-linux-gnu/libz.so.1"}], {}, MISSING),
    "a link that climbs out": (
        [{LIB: "-> ../../../../../../../usr/lib/x86_64-linux-gnu/libz.so.1"}],
        {},
        MISSING,
    ),
    "a name that climbs out": ([{f"../../{LIB}": "NEW"}], {}, []),
    "an absolute name": ([{f"/{LIB}": "NEW"}], {}, []),
    "a file below a link": ([{"opt": "-> usr/lib"}, {f"opt/{CUDART}": "NEW"}], {}, []),
    "a script exports the path": (
        [
            script(
                'export LD_LIBRARY_PATH="/opt/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"\nexec "$@"'
            )
        ],
        {"Entrypoint": ["/start"]},
        [],
    ),
    "a script does not export it": (
        [script('LD_LIBRARY_PATH=/opt/lib\nexec "$@"')],
        {"Entrypoint": ["/start"]},
        MISSING,
    ),
    "a script sets it for one command": (
        [script("cd /opt && LD_LIBRARY_PATH=$PWD/lib /app >/out 2>&1\necho done >/log; exit $?")],
        {"Cmd": ["/start"]},
        [],
    ),
    "a script finds its own folder": (
        [script('export LD_LIBRARY_PATH=$(dirname "$0")/opt/lib # set\n/app')],
        {"Cmd": ["/start"]},
        [],
    ),
    "a branch that is not taken": (
        [script("if [ -d /nowhere ]; then\n export LD_LIBRARY_PATH=/opt/lib\nfi\nexec /app")],
        {"Cmd": ["/start"]},
        MISSING,
    ),
    "a branch that is": (
        [
            script('[ -z "$X" ] && . /more\nif [ $# -eq 0 ]; then exec /bin/sh; else exec "$@"; fi')
            | {"more": b"export LD_LIBRARY_PATH=/opt/lib"}
        ],
        {"Entrypoint": ["/start"]},
        [],
    ),
    **{
        title: ([script(text)], {"Cmd": ["/start", "serve"]}, alarms)
        for title, text, alarms in [
            ("a default", ': "${TOP:=/opt}"; export LD_LIBRARY_PATH=$TOP/lib; exec /app', []),
            (
                "a loop",
                "for d in /o*/lib /x; do LD_LIBRARY_PATH=$d:$LD_LIBRARY_PATH; done\nexport LD_LIBRARY_PATH; /app",
                [],
            ),
            (
                "a case",
                'case "$1" in\n debug) exec /app;;\n run|serve) export LD_LIBRARY_PATH=/opt/lib;;\n *) unset LD_LIBRARY_PATH\nesac\n/app',
                [],
            ),
            (
                "another case",
                "case $1 in debug) export LD_LIBRARY_PATH=/opt/lib;; esac; /app",
                MISSING,
            ),
            ("a subshell", "export LD_LIBRARY_PATH=/opt/lib\n(unset LD_LIBRARY_PATH)\n/app", []),
            (
                "a here-document",
                "export LD_LIBRARY_PATH=/opt/lib\n: <<END\nunset LD_LIBRARY_PATH\nEND\n/app",
                [],
            ),
            ("a function", 'main() { exec /app; }\nmain "$@"', MISSING),
            (
                "functions",
                "unused() {\n unset LD_LIBRARY_PATH\n}\nset_up() { export LD_LIBRARY_PATH=$1; }\nset_up /opt/lib; /app",
                [],
            ),
        ]
    },
    "a login shell": (
        [
            script("")
            | {
                "etc/profile": b"for f in /etc/p.d/*.sh; do . $f; done",
                "etc/p.d/a.sh": b"export LD_LIBRARY_PATH=/opt/lib",
            }
        ],
        {"Cmd": ["/bin/sh", "-l", "-c", "/app"]},
        [],
    ),
    "a command line": (
        [script("")],
        {"Cmd": ["/bin/sh", "-c", "env LD_LIBRARY_PATH=/opt/lib /app"]},
        [],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_prediction_is_what_happens(tmp_path, parts, name):
    require("umoci")
    layers, run, alarms = CASES[name]
    run = {"Cmd": ["/app"]} | run
    folder = images.write_folder(tmp_path / "oci", images.oci_files(layers_of(parts, layers), run))
    report = cuwhy.report(folder)
    assert (report.alarms, report["images"][0]["entry"]) == (alarms, "/app"), report.text

    program, *arguments = run.get("Entrypoint", []) + run["Cmd"]
    env = dict(setting.split("=") for setting in run.get("Env", []))
    real = Root(images.unpack(folder, tmp_path / "bundle"), (), None).run(
        program, env, arguments=arguments
    )
    assert (real.returncode != 0) == bool(alarms), real.stderr


def broken(parts):
    return layers_of(parts, [{LIB: "NEW"}, {"data": bytes(3 << 20), f"opt/{CUDART}": "OLD"}]), {
        "Cmd": ["/app"],
        "Env": ["LD_LIBRARY_PATH=/opt"],
    }


def archive(folder, files):
    (folder / "image.tar").write_bytes(images.tar_bytes(files))
    return folder / "image.tar"


def assert_tells_the_fault(report):
    assert report.alarms == MISMATCH
    assert f"{CUDART} came with layer 3, from RUN step 3" in report.text
    assert report["findings"][0]["fixes"][0]["command"] == "ENV LD_LIBRARY_PATH=/usr/lib:/opt"
    assert "hush" not in str(report)


@pytest.mark.parametrize("form", ["legacy", "plain", "gzip", "zstd", "two platforms"])
@pytest.mark.parametrize("way", ["file", "pipe", "gzipped"])
def test_every_form(tmp_path, parts, form, way):
    require("zstd")
    files = (
        images.docker_files(*broken(parts))
        if form == "legacy"
        else images.oci_files(
            *broken(parts), form if form in images.PACKERS else "gzip", form == "two platforms"
        )
    )
    path = archive(tmp_path, files)
    if way == "gzipped":
        path.write_bytes(gzip.compress(path.read_bytes(), 1))
    if way == "pipe":
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
            assert_tells_the_fault(cuwhy.report("-", stdin=cat.stdout))
    else:
        assert_tells_the_fault(cuwhy.report(path))


@pytest.mark.parametrize("transport", ["docker-archive", "oci-archive"])
def test_archives_that_skopeo_wrote(tmp_path, parts, transport):
    require("skopeo")
    folder = images.write_folder(tmp_path / "oci", images.oci_files(*broken(parts)))
    subprocess.run(
        ["skopeo", "copy", "-q", f"oci:{folder}:app", f"{transport}:{tmp_path}/a.tar:app"],
        check=True,
    )
    assert_tells_the_fault(cuwhy.report(tmp_path / "a.tar"))


def test_a_snapshot_and_a_diff_of_images(tmp_path, parts):
    bad = images.write_folder(tmp_path / "bad", images.oci_files(*broken(parts)))
    good = images.write_folder(
        tmp_path / "good", images.oci_files(broken(parts)[0], {"Cmd": ["/app"]})
    )
    cuwhy.run("snapshot", bad, "-o", tmp_path / "s.json")
    assert cuwhy.report(tmp_path / "s.json") == cuwhy.report(bad)
    assert [item["what"] for item in cuwhy.report("diff", good, bad)["differences"]] == [
        "CUDA runtime"
    ]


def healthy(folder, parts, env=(), more=None, command="/app"):
    layers = layers_of(parts, [{LIB: "NEW"} | (more or {})])
    return images.write_folder(
        folder / "oci", images.oci_files(layers, {"Cmd": command.split(), "Env": list(env)})
    )


def test_with_no_host_it_says_what_the_image_needs(tmp_path, parts):
    report = cuwhy.report(healthy(tmp_path, parts))
    assert report.labels == ["note[image-needs]"]
    assert report["images"][0]["lowest_driver"] == "525.60.13"
    assert report["images"][0]["gpus"] == ["sm_80", "sm_86", "sm_89", "sm_90"]
    assert cuwhy.report(tmp_path / "oci", "--env=NVIDIA_REQUIRE_CUDA=cuda>=12.4")["images"][0][
        "lowest_driver"
    ].startswith("550")


@pytest.mark.parametrize(
    ("expression", "gpu", "outcome"),
    [
        ("cuda>=12.4", "A100", "met"),
        ("cuda>=12.4.0,ARCH=8.0", "A100", "met"),
        ("cuda>12.4", "A100", "unmet"),
        ("cuda>=12.10", "A100", "unmet"),
        (
            "cuda>=12.6 brand=tesla,driver>=550,driver<551 brand=nvidia,driver>=550,driver<551",
            "A100",
            "met",
        ),
        ("cuda>=12.6 brand=tesla,driver>=550,driver<551", "RTX 3090", "unmet"),
        ("cuda>=12.6 brand=tesla,driver>=535,driver<536", "A100", "unmet"),
        ("cuda>=12.6 brand=tesla,driver>=550", "sm_80", "unknown"),
        ("driver!=550.54.15  ,arch<8", "A100", "unmet"),
        ("brand!=geforce,,driver<=550.54.15", "A100", "met"),
        ("cuda>=12 colour=red", "A100", "met"),
        ("colour=red cuda>=12", "A100", "unmet"),
        ("brand>tesla", "A100", "unmet"),
        ("", "A100", "met"),
    ],
)
def test_requirements(tmp_path, parts, expression, gpu, outcome):
    image = healthy(tmp_path, parts, [f"NVIDIA_REQUIRE_CUDA={expression}"])
    report = cuwhy.report(image, HOST[0], "--gpu", gpu)
    assert report.alarms == (["error[container-requirement-unmet]"] if outcome == "unmet" else [])
    assert ("the host has cuda=12.4, driver=550.54.15" in report.text) == (outcome == "unmet")
    assert ("does not settle it" in report.text) == (outcome == "unknown")
    assert cuwhy.report(image, *HOST, "--env=NVIDIA_DISABLE_REQUIRE=true").alarms == []


def test_a_legacy_image_implies_its_requirement(tmp_path, parts):
    image = healthy(tmp_path, parts, ["CUDA_VERSION=12.6.1"])
    assert cuwhy.report(image, *HOST).alarms == ["error[container-requirement-unmet]"]


@pytest.mark.parametrize(
    ("command", "capabilities", "fix"),
    [
        ("/app", "utility", "utility,compute"),
        ("/app", "compute", None),
        ("/video", "", "compute,utility,video"),
        ("/video", "all", None),
    ],
)
def test_capabilities(tmp_path, parts, command, capabilities, fix):
    image = healthy(
        tmp_path,
        parts,
        [f"NVIDIA_DRIVER_CAPABILITIES={capabilities}"],
        {"video": parts[1] / "video"},
        command,
    )
    report = cuwhy.report(image, *HOST)
    assert report.alarms == (["error[container-no-gpu]"] if fix else [])
    assert not fix or f"ENV NVIDIA_DRIVER_CAPABILITIES={fix}" in report.text


@pytest.mark.parametrize(
    ("driver", "gpu", "via", "alarms"),
    [
        ("470.82.01", "A100", "container-runtime", []),
        ("535.104.05", "RTX 3090", "container-runtime", ["error[driver-compat-unsupported]"]),
        ("550.40.07", "RTX 3090", "driver", []),
        ("580.95.05", "A100", "driver", []),
    ],
)
def test_the_runtime_s_choice_of_compat_libraries(tmp_path, parts, driver, gpu, via, alarms):
    compat = {
        "usr/local/cuda/compat/libcuda.so.550.54.15": parts[1] / "libcuda.so.550.54.15",
        "usr/local/cuda/compat/libcuda.so.1": "-> libcuda.so.550.54.15",
    }
    report = cuwhy.report(healthy(tmp_path, parts, more=compat), "--driver", driver, "--gpu", gpu)
    assert (report.object("libcuda.so.1")["via"], report.alarms) == (via, alarms)
    assert ("RUN rm -rf /usr/local/cuda/compat" in report.text) == bool(alarms)


@pytest.mark.parametrize("command", ["python3 train.py", "/train.py", "/bin/sh"])
def test_python_in_an_image(tmp_path, parts, command):
    site = "opt/venv/lib/python3.11/site-packages"
    more = {
        "opt/venv/bin/python3": parts[1] / "python",
        "opt/venv/pyvenv.cfg": b"version = 3.11.2",
        f"{site}/fast.so": parts[1] / "fast.so",
        "train.py": b"#!/usr/bin/env python3\n",
        LIB: b"cut",
    }
    report = cuwhy.report(healthy(tmp_path, parts, ["PATH=/opt/venv/bin:/usr/bin"], more, command))
    assert (report.alarms, report["environments"][0]["path"]) == (
        ["error[library-corrupt]"],
        "/opt/venv",
    )


@pytest.mark.parametrize(
    ("text", "alarms", "phrase"),
    [
        ("exec /gone", ["warning[entry-point-broken]"], "/gone is not in the image"),
        ('CMD=(/app -x); exec "${CMD[@]}"', MISSING, "ENV LD_LIBRARY_PATH=/opt/lib"),
        ("export LD_LIBRARY_PATH=/x; /app", MISSING, "changing the line in /start"),
        (
            "export LD_LIBRARY_PATH=$(find_it); /app",
            ["warning[library-missing]"],
            "a start-up script computes it",
        ),
        ("ldconfig && exec /app", [], ""),
    ],
)
def test_what_a_script_leaves_open(tmp_path, parts, text, alarms, phrase):
    layers = layers_of(
        parts, [script(text) | {"etc/ld.so.conf": b"/opt/lib" if "ldconfig" in text else b""}]
    )
    report = cuwhy.report(
        images.write_folder(tmp_path, images.oci_files(layers, {"Cmd": ["/start"]}))
    )
    assert (report.alarms, phrase in report.text) == (alarms, True), report.text


def test_windows_line_ends(tmp_path, parts):
    image = healthy(tmp_path, parts, more={"start": b"#!/bin/sh\r\n/app\r\n"}, command="/start")
    assert "Windows line ends" in cuwhy.report(image).text


def test_any_script_ends(tmp_path, parts):
    words = [
        "if",
        "then",
        "else",
        "fi",
        "for",
        "a",
        "in",
        "do",
        "done",
        "case",
        "esac",
        ";;",
        "(",
        ")",
        "()",
        "{",
        "}",
        "function",
        "f",
        "$(",
        "${",
        '"',
        "'",
        "`",
        "\\",
        "<<",
        "x=",
        "|",
        "&&",
        ";",
        "\n",
        "/app",
        "$@",
    ]
    chance = random.Random(1)
    for number in range(60):
        text = " ".join(chance.choices(words, k=80))
        layers = [{"start": f"#!/bin/sh\n{text}".encode()}]
        assert (
            cuwhy.run(
                images.write_folder(
                    tmp_path / str(number), images.oci_files(layers, {"Cmd": ["/start"]})
                )
            ).returncode
            == 0
        )


@pytest.mark.parametrize(
    "step",
    ["curl -u ci:hush x", "sshpass -p hush scp", "git clone https://a:hush@x", "API_KEY=hush make"],
)
def test_a_build_step_keeps_its_secrets(tmp_path, parts, step):
    files = images.docker_files(*broken(parts))
    files["c.json"] = files["c.json"].replace(b"step 3", f"cd / && {step}".encode())
    saved = cuwhy.run("snapshot", archive(tmp_path, files)).stdout
    assert "RUN cd / &&" in saved and "hush" not in saved


def test_what_it_needs_follows_every_requirement(tmp_path, parts):
    [image] = cuwhy.report(
        healthy(
            tmp_path, parts, ["NVIDIA_REQUIRE_ARCH=arch>=8.9", "NVIDIA_REQUIRE_DRIVER=driver>=560"]
        )
    )["images"]
    assert (image["lowest_driver"], image["gpus"]) == ("560", ["sm_89", "sm_90"])


def test_another_entry(tmp_path, parts):
    image = healthy(tmp_path, parts, more={LIB: "OLD"}, command="/bin/sh")
    assert cuwhy.report(image).alarms == []
    assert "name it with --entry" in cuwhy.report(image).text
    assert cuwhy.report(image, "--entry=/app").alarms == MISMATCH
    assert "--entry /gone: /gone is not in the image" in cuwhy.run(image, "--entry=/gone").stderr


def test_a_sandbox_and_its_squashfs(tmp_path, parts):
    require("umoci", "mksquashfs")
    more = {
        ".singularity.d/env/90-environment.sh": b'export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-"/opt"}"',
        ".singularity.d/runscript": b"#!/bin/sh\nexec /app",
        f"opt/{CUDART}": "OLD",
    }
    sandbox = images.unpack(healthy(tmp_path, parts, more=more), tmp_path / "bundle")
    squashed = tmp_path / "a.sqsh"
    subprocess.run(["mksquashfs", sandbox, squashed, "-quiet", "-no-progress"], check=True)
    assert cuwhy.report(sandbox).alarms == cuwhy.report(squashed).alarms == MISMATCH
    assert Root(sandbox, (), None).run("/app", {"LD_LIBRARY_PATH": "/opt"}).returncode != 0
    os.truncate(squashed, 5000)
    assert "cut short" in cuwhy.run(squashed).stderr


def largest(files):
    return max(files, key=lambda name: len(files[name]))


def test_damage_is_named(tmp_path, parts):
    def refusal(path):
        done = cuwhy.run(path)
        assert done.returncode == 2
        return done.stderr

    files = images.oci_files(*broken(parts))
    layer = largest(files)
    assert f"layer 1, {layer}, is missing" in refusal(
        archive(tmp_path, {name: data for name, data in files.items() if name != layer})
    )
    assert f"layer 1, {layer}: it is cut short" in refusal(
        archive(tmp_path, files | {layer: files[layer][:99999]})
    )
    assert "index.json is missing or damaged" in refusal(
        archive(tmp_path, files | {"index.json": b"{"})
    )
    assert "not an image" in refusal(archive(tmp_path, {"a": b"text"}))
    for content in (files, images.docker_files(*broken(parts))):
        os.truncate(archive(tmp_path, content), 300000)
        assert "cut short" in refusal(tmp_path / "image.tar")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_layer_may_lack_its_padding_and_no_more(tmp_path, parts, pack):
    files = images.docker_files(*broken(parts))
    whole = images.tar_bytes({"a": b"x" * 700})[: 512 + 700]
    assert cuwhy.run(archive(tmp_path, files | {"2/layer.tar": pack(whole)})).returncode == 0
    assert (
        "cut short"
        in cuwhy.run(archive(tmp_path, files | {"2/layer.tar": pack(whole[:-1])})).stderr
    )


def test_a_manifest_cannot_name_a_file_outside(tmp_path, parts):
    files = images.docker_files(*broken(parts))
    (tmp_path / "layer.tar").write_bytes(files["0/layer.tar"])
    files["manifest.json"] = files["manifest.json"].replace(b"0/layer.tar", b"../layer.tar")
    folder = images.write_folder(tmp_path / "image", files | {"repositories": b"{}"})
    assert "layer 1, ../layer.tar, is missing" in cuwhy.run(folder).stderr


def test_a_full_disk(tmp_path, parts):
    path = archive(tmp_path, images.oci_files(*broken(parts)))
    (tmp_path / "tmp").mkdir()
    done = cuwhy.run(
        path,
        env={"TMPDIR": str(tmp_path / "tmp")},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)),
    )
    assert (done.returncode, "set TMPDIR to a folder with room" in done.stderr) == (2, True)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_ctrl_c_leaves_no_file(tmp_path, parts):
    content = images.tar_bytes(
        images.docker_files([*broken(parts)[0], {"more": bytes(20 << 20)}], {})
    )
    with subprocess.Popen(
        [cuwhy.BINARY, "-"], stdin=subprocess.PIPE, env={"TMPDIR": tmp_path}
    ) as process:
        process.stdin.write(content[:-1000000])
        process.stdin.flush()
        opened = [os.readlink(path) for path in Path(f"/proc/{process.pid}/fd").iterdir()]
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert any(name.startswith(str(tmp_path)) for name in opened)
    assert list(tmp_path.iterdir()) == []
