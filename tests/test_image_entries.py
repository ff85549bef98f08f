"""Layers and entry points. umoci unpacks each image, and its command runs under the real loader."""

import random

import pytest
from support import cuwhy, images
from support.image_parts import CUDART, LIB, MISMATCH, MISSING, healthy, layers_of
from support.root import Root, require


def script(text):
    return {"start": f"#!/bin/sh\n{text}\n".encode(), f"opt/lib/{CUDART}": "NEW"}


CASES = {
    "healthy": ([{LIB: "NEW"}], {}, []),
    "a later layer replaces a file": ([{LIB: "NEW"}, {LIB: "OLD"}], {}, MISMATCH),
    "a whiteout": ([{LIB: "NEW"}, {f"usr/lib/.wh.{CUDART}": b""}], {}, MISSING),
    "a whiteout does not affect its own layer": (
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
            ("a count", 'if [ "$#" = 1 ]; then export LD_LIBRARY_PATH=/opt/lib; fi; /app', []),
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


def test_another_entry(tmp_path, parts):
    image = healthy(tmp_path, parts, more={LIB: "OLD"}, command="/bin/sh")
    assert cuwhy.report(image).alarms == []
    assert "name it with --entry" in cuwhy.report(image).text
    assert cuwhy.report(image, "--entry=/app").alarms == MISMATCH
    assert "--entry /gone: /gone is not in the image" in cuwhy.run(image, "--entry=/gone").stderr
