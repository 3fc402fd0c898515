"""A delimited file as frames of text, whatever its separator and whatever stands above its header."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import polars as pl

from collector.imports.files import open_text, read_lines
from db.errors import InputError

ROW, PROBLEM = "#row", "#problem"
SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
CHUNK_ROWS = 50_000
CHUNK_CHARACTERS = 30_000_000
LONGEST_FIELD = 1_000_000
SMALL_TABLE = 200_000

Row = tuple[int, list[str], str | None]  # its line, its cells, and what is wrong with it


def column_key(name: str) -> str:
    """ "Post Created", "postCreated" and "POST_CREATED" are one name."""
    return re.sub(r"[\W_]+", "", name).casefold()


def read_delimited(
    path: Path, known: Collection[str], encoding: str | None = None, *, pad: bool = False
) -> Iterator[pl.DataFrame]:
    """The header is the row with the most `known` column keys. With `pad`, a row may end early."""
    csv.field_size_limit(LONGEST_FIELD)
    with open_text(path, encoding) as file:
        lines = read_lines(path, file)
        top = list(islice(lines, HEADER_WITHIN))
        cells = {
            (number, separator): next(csv.reader([line[:LONGEST_FIELD]], delimiter=separator))
            for number, line in enumerate(top)
            for separator in SEPARATORS
        }
        number, separator = max(cells, key=lambda at: header_score(cells[at], known), default=(0, ","))
        if not any(map(str.strip, top)):
            raise InputError(f"{path} is empty.")
        rows = _rows(chain(top[number + 1 :], lines), separator, number + 1)
        yield from in_chunks(path, cells[number, separator], rows, pad=pad)


def header_score(cells: Iterable[str], known: Collection[str]) -> tuple[int, int]:
    keys = [column_key(cell) for cell in cells]
    recognised = len({key for key in keys if key in known})
    return recognised, 0 if recognised else len(keys) > 1


def in_chunks(path: Path, header: list[str], rows: Iterator[Row], *, pad: bool) -> Iterator[pl.DataFrame]:
    names = [name.strip().lstrip("\ufeff") or f"column {i + 1}" for i, name in enumerate(header)]
    keys = [column_key(name) or name for name in names]
    if twice := next((name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1), None):
        raise InputError(f"{path} has two columns named {twice}. Rename or remove one.")
    width = len(names)
    needed = 0 if pad else max((i + 1 for i, name in enumerate(header) if name.strip()), default=0)
    chunk: list[Row] = []
    size = 0
    for line, cells, problem in rows:
        if (not (characters := len("".join(cells).strip())) and not problem) or cells == header:
            continue
        if len(cells) != width:
            if len(cells) < needed or any(map(str.strip, cells[width:])):
                problem = problem or f"has {len(cells)} cells where the header has {width}; check its quotes"
            cells = (cells + [""] * width)[:width]
        chunk.append((line, cells, problem))
        size += characters
        if len(chunk) == CHUNK_ROWS or size > CHUNK_CHARACTERS:
            yield _frame(names, chunk)
            chunk, size = [], 0
    yield _frame(names, chunk)


def _rows(lines: Iterator[str], separator: str, offset: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=separator != "\t")
    first = offset + 1
    while True:
        try:
            for cells in reader:
                yield first, cells, None
                first = offset + reader.line_num + 1
            return
        except csv.Error as error:
            last = offset + reader.line_num
            yield first, [], f"cannot be read up to row {last} ({error}); check its quotes"
            first = last + 1


def _frame(names: list[str], chunk: list[Row]) -> pl.DataFrame:
    lines, cells, problems = zip(*chunk, strict=True) if chunk else ((), (), ())
    columns = zip(*cells, strict=True) if chunk else [()] * len(names)
    return pl.DataFrame(
        [
            pl.Series(ROW, lines, pl.Int64),
            pl.Series(PROBLEM, problems, pl.String),
            *(pl.Series(name, column, pl.String) for name, column in zip(names, columns, strict=True)),
        ]
    )
