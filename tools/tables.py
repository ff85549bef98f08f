"""Reads and writes the tables under data/. data/README.md gives their format."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "data"
Row = dict[str, str]


def sections(name: str, folder: Path) -> Iterator[tuple[Path, list[str], slice]]:
    """Each file with a part of the table, its lines, and those of them that hold the rows."""
    for path in sorted(folder.rglob("*"), key=str):
        if path.suffix not in (".rec", ".tsv", ".txt") or path.name.startswith("."):
            continue
        lines = path.read_text().splitlines()
        starts = [at for at, line in enumerate(lines) if line.startswith(("%table ", "%rows "))]
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
            body = [at for at in range(start, end) if re.match(r"[^#%]", lines[at])]
            if lines[start].split()[1] == name and body:
                yield path, lines, slice(body[0], body[-1] + 1)


def parse(lines: list[str]) -> Iterator[Row]:
    if lines[0].startswith("== "):
        for entry in re.split(r"(?m)^== ", "\n".join(lines))[1:]:
            heading, _, text = entry.partition("\n")
            name, _, summary = heading.partition(": ")
            yield {"id": name, "summary": summary, "text": text.strip()}
        return
    lines = [line for line in lines if not line.startswith("#")]
    if re.match(r"\w+\t", lines[0]):
        columns, *cells = (line.split("\t") for line in lines if line)
        yield from (dict(zip(columns, row, strict=True)) for row in cells)
        return
    for block in re.split(r"\n\n+", "\n".join(lines)):
        record: Row = {}
        for line in block.splitlines():
            field, _, value = line.partition(": ")
            record[field] = f"{record[field]}\n{value}" if field in record else value
        yield record


def rows(name: str, folder: Path = DATA) -> list[Row]:
    """The rows from all files, in the files' order. A record has only the fields that it gives,
    and the values of a repeated field are joined by line ends."""
    found = [row for _, lines, body in sections(name, folder) for row in parse(lines[body])]
    if not found:
        raise KeyError(f"{folder} has no table {name}")
    return found


class Table:
    """A table that is one block of columns in one file, to be changed and saved."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        self.rows = rows(name, folder)
        self.columns = list(self.rows[0])

    def find(self, **key: str) -> Row | None:
        return next((row for row in self.rows if key.items() <= row.items()), None)

    def put(self, key: Row, facts: Row, source: str) -> None:
        """A row that says the same already keeps its note and its source."""
        row = self.find(**key)
        if not row:
            self.rows.append(row := dict.fromkeys(self.columns, "") | key)
        if not facts.items() <= row.items():
            row.update(facts, note="", source="; ".join(filter(None, [source, row["source"]])))

    def save(self, order: Callable[[Row], tuple[object, ...]] = lambda _: ()) -> None:
        cells = ([row[name] for name in self.columns] for row in sorted(self.rows, key=order))
        write_rows(self.name, self.columns, cells, self.folder)


def write_rows(
    name: str, columns: list[str], cells: Iterable[Iterable[str]], folder: Path = DATA
) -> None:
    """Replaces a table's rows. Its declaration and the file's other tables stay as they are."""
    ((path, lines, body),) = sections(name, folder)
    lines[body] = ["\t".join(row) for row in [columns, *cells]]
    path.write_text("\n".join(lines) + "\n")
