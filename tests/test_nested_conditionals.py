"""The check of `make lint` that rejects a conditional expression inside another."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[1] / "scripts/nested_conditionals.py"


@pytest.mark.parametrize(
    ("code", "is_nested"),
    [
        ("x = a ? b : c ? d : e;", True),
        ("x = a ? f(b ? 1 : 2) : 0;", True),
        ("x = (a ? b : c) ? d : e;", True),
        ("x = a ? (struct s){b ? 1 : 2} : z;", True),
        ("f(a ? b : c, d ? e : g);", False),
        ("if (a ? b : c) x = d ? e : f;", False),
        ("if (q) { x = a ? b : c; } y = a ? b : c;", False),
        ("x = a ? \"?\" : '?'; /* why? */", False),
    ],
)
def test_only_nested_conditionals_are_named(tmp_path, code, is_nested):
    source = tmp_path / "a.c"
    source.write_text(f"void f(void)\n{{\n    {code}\n}}\n")
    done = subprocess.run(
        [sys.executable, SCRIPT, source], capture_output=True, text=True, check=False
    )
    assert done.returncode == is_nested
    assert done.stdout.startswith(f"{source}:3: ") == is_nested
