"""Options that several commands have."""

from datetime import UTC, date, datetime, time
from typing import Annotated

import typer

from db.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Countries = Annotated[list[str] | None, typer.Option("--country", help="Only this country, such as DE. Repeatable.")]
Pages = Annotated[list[str] | None, typer.Option("--page", help="Only this page: a handle, id or URL. Repeatable.")]


def midnight(text: str, option: str) -> datetime:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        day = date.min
    if not 1900 < day.year < 2200:
        raise InputError(f"{option} is {text!r}. Write the date as 2027-01-31.")
    return datetime.combine(day, time(), UTC)
