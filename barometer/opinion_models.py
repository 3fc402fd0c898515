"""Training an opinion model into a folder, and printing its card."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import polars as pl

from barometer.output import print_table, progress
from db.errors import InputError
from db.vocabulary import DIMENSIONS
from etl.text.source import Source

if TYPE_CHECKING:
    from etl.opinion.card import Card


def train_model(labels: pl.DataFrame, source: Source, output: Path, *, tune: bool) -> "Card":
    """The folder appears only once it is whole. Without `tune`, the built-in adapter is used if it fits."""
    from etl.opinion import training
    from etl.opinion.card import BUILTIN, read_card
    from etl.text.encoder import Encoder

    if output.exists() or not output.absolute().parent.is_dir():
        raise InputError(f"{output} exists, or the folder above it does not. Name a new folder for the model.")
    rows, adapter = training.prepare(labels), None
    with TemporaryDirectory(dir=output.absolute().parent) as scratch:
        (draft := Path(scratch) / "model").mkdir()
        if tune:
            with progress("Fine-tuning") as update:
                adapter = training.fine_tune(rows, source, draft, update)
        elif (builtin := read_card(BUILTIN)[DIMENSIONS[0]]).adapter and (
            source.name == builtin.encoder or Encoder(source).fingerprint == builtin.fingerprint
        ):
            adapter = BUILTIN / builtin.adapter
        with progress("Encoding texts") as update:
            card = training.train(rows, source, adapter, draft, update)
        draft.rename(output)
    return card


def print_card(card: "Card", *, as_json: bool) -> None:
    rows = [
        {"dimension": name, **test.model_dump(), "cuts": entry.cuts, "trained_on": entry.trained_on}
        for name, entry in card.items()
        for test in entry.tests
    ]
    print_table(list(rows[0]), [list(row.values()) for row in rows], as_json=as_json)
