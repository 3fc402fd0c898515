"""What an import says when it is done."""

from collections.abc import Iterable

from barometer.output import say

NOTHING_WRITTEN = "This was a dry run: nothing was written."


def say_notes(notes: Iterable[str], *, dry_run: bool) -> None:
    for note in notes:
        say(f"{note}.")
    if dry_run:
        say(NOTHING_WRITTEN)
