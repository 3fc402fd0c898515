"""Tables for people on a terminal, CSV when piped, JSON on request. All else goes to standard error."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any

import orjson

from db.csv_text import guard

if TYPE_CHECKING:
    import polars as pl

TERMINAL_ROWS = 1000
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    print(CONTROL_CHARACTERS.sub(" ", message), file=sys.stderr)


def print_json(value: Any) -> None:
    print(_json(value, orjson.OPT_INDENT_2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], *, as_json: bool = False) -> None:
    if as_json:
        print("[", end="")
        for number, row in enumerate(rows):
            print(",\n " if number else "", _json(dict(zip(columns, row, strict=True))), sep="", end="")
        print("]")
    elif sys.stdout.isatty():
        _print_for_people(columns, iter(rows))
    else:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([csv_cell(value) for value in row] for row in rows)


def print_frame(frame: "pl.DataFrame", *, as_json: bool = False) -> None:
    print_table(frame.columns, frame.iter_rows(), as_json=as_json)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yields a function that takes how much is done and, optionally, the total."""
    if not sys.stderr.isatty():
        yield lambda done, total=None: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description.replace("[", "("), total=total)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)


def _print_for_people(columns: Sequence[str], rows: Iterator[Sequence[Any]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = [[_terminal_cell(value) for value in row] for row in islice(rows, TERMINAL_ROWS)]
    table = Table(box=None, header_style="bold", pad_edge=False)
    for column in columns:
        table.add_column(Text(column), no_wrap=True)
    for row in shown:
        table.add_row(*map(Text, row))
    # A wide table runs past the edge rather than losing digits.
    Console(width=100_000).print(table)
    if next(rows, None) is not None:
        say(f"Only the first {TERMINAL_ROWS} rows are shown. Pipe the output to get them all as CSV.")


def _terminal_cell(value: Any) -> str:
    if isinstance(value, float | Decimal):
        return f"{value:.3f}".rstrip("0").rstrip(".")
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    text = CONTROL_CHARACTERS.sub(" ", "" if value is None else str(value))
    return text if len(text) <= 240 else text[:239] + "…"


def csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return guard(value)
    if isinstance(value, bool | dict | list):
        return _json(value)
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value


def _json(value: Any, options: int = 0) -> str:
    return orjson.dumps(
        value, default=lambda v: float(v) if isinstance(v, Decimal) else str(v), option=options | orjson.OPT_UTC_Z
    ).decode()
