"""Rejects a conditional expression (?:) inside another. Usage: nested_conditionals.py [PATH...]

It reads the text, not the syntax tree, so it needs no build and sees both sides of an #if.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TOKEN = re.compile(
    r"""/\*.*?\*/ | //[^\n]* | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*'
      | ^[ ]*\# | \b(?:if|for|while|switch|[A-Z_]+_EACH\w*)\s*\( | [][(){},;?]""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


@dataclass
class Level:
    """One pair of brackets. An operand is what lies between its commas or semicolons."""

    is_header: bool = False  # of an if or a loop: what follows is a new statement
    is_conditional: bool = False  # the current operand has a ? of its own
    operand_has_one: bool = False  # the current operand has a ? at any depth
    has_one: bool = False  # some operand has a ? at any depth


def nested_lines(source: str) -> Iterator[int]:
    levels = [Level()]
    for match in TOKEN.finditer(source):
        token = match.group().strip()
        level = levels[-1]
        if token in ("(", "[", "{"):
            levels.append(Level())
        elif token.endswith("(") and token[0] != "/":
            levels.append(Level(is_header=True))
        elif token in (")", "]", "}") and len(levels) > 1:
            levels.pop()
            # Braces that hold statements end with ";" or "}"; those of an initializer do not.
            is_block = token == "}" and source[: match.start()].rstrip().endswith((";", "}", "*/"))
            if is_block or level.is_header:
                levels[-1] = Level()
            elif level.has_one:
                levels[-1].operand_has_one = levels[-1].has_one = True
        elif token in (",", ";", "#"):
            level.is_conditional = level.operand_has_one = False
        elif token == "?":
            if level.operand_has_one or any(outer.is_conditional for outer in levels):
                yield source.count("\n", 0, match.start()) + 1
            level.is_conditional = level.operand_has_one = level.has_one = True


def main() -> int:
    status = 0
    for root in map(Path, sys.argv[1:] or ["src", "probe", "audit"]):
        files = [root] if root.is_file() else sorted(root.rglob("*.[ch]"))
        if not files:
            sys.exit(f"{root}: no C files")
        for file in files:
            for line in sorted(set(nested_lines(file.read_text()))):
                print(f"{file}:{line}: nested conditional expression; use if statements")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
