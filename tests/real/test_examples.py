"""Runs the console examples of the manual. Each line that one shows must be printed, in that order;
"..." stands for any text. examples.py sets the scenes."""

import re
import subprocess
from pathlib import Path

import examples
import pytest
from support import cuwhy

BLOCK = r"<!-- example: (\w+) -->\n```console\n(.*?)```"
EXAMPLES = [
    pytest.param(scene, text, id=f"{page.stem}: {scene}")
    for page in [cuwhy.PROJECT / "README.md", *sorted((cuwhy.PROJECT / "docs").glob("*.md"))]
    for scene, text in re.findall(BLOCK, page.read_text(), re.DOTALL)
]


def printed_by(command, folder, env):
    path = f"{Path(cuwhy.BINARY).parent}:{env.get('PATH', '/usr/bin:/bin')}"
    done = subprocess.run(
        ["sh", "-c", f"({command}) 2>&1"],
        env=env | {"PATH": path},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=cuwhy.HANG_SECONDS,
        check=False,
    )
    return done.stdout.replace(str(folder), "")


@pytest.mark.parametrize(("scene", "text"), EXAMPLES)
def test_example(tmp_path, scene, text):
    env = getattr(examples, scene)(tmp_path)
    for command, *shown in (part.splitlines() for part in re.split(r"(?m)^\$ ", text)[1:]):
        printed = printed_by(command, tmp_path, env)
        lines = (" ".join(line.split()) for line in printed.splitlines())
        assert shown
        for wanted in (" ".join(line.split()) for line in shown if line.strip(" .")):
            pattern = ".*".join(map(re.escape, wanted.split("...")))
            assert any(re.fullmatch(pattern, line) for line in lines), f"{wanted}\n\n{printed}"
