"""The public labelled sets, in the one table that `barometer opinion train` takes."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from db.vocabulary import DIMENSIONS

LANGUAGES = {"english": "en", "french": "fr", "german": "de", "italian": "it", "portuguese": "pt", "spanish": "es"}
SENTIMENTS = {"negative": 0.0, "neutral": 0.5, "positive": 1.0}
SCHEMA = {"text": pl.String, "language": pl.String, "split": pl.String} | dict.fromkeys(DIMENSIONS, pl.Float64)


def read_labels(folder: Path) -> pl.DataFrame:
    """A set's own validation texts are our test texts."""
    rows = [*_in_two_files(folder / "offensive_en", "en", "offensiveness", 1)]
    for name, code in LANGUAGES.items():
        rows += _in_two_files(folder / "sentiment_multilingual" / name, code, "polarity", 2)
    for line in _lines(folder / "offensive_de.tsv"):
        text, label, _ = line.rsplit("\t", 2)
        rows.append({"text": text.replace("|LBR|", " "), "language": "de", "offensiveness": label == "OFFENSE"})
    for row in csv.DictReader((folder / "partisan_en.csv").open(encoding="utf-8", newline="")):
        rows.append({"text": row["text"], "language": "en", "bias": row["bias"] == "partisan"})
    for row in csv.DictReader((folder / "sarcasm_en.csv").open(encoding="utf-8", newline="")):
        rows.append({"text": row["tweet"], "language": "en", "figurativeness": row["sarcastic"] == "1"})
    # SemEval has a third as many negative texts as neutral ones, which would tilt every score upwards.
    semeval = pl.DataFrame(_semeval(folder / "sentiment_en"), SCHEMA).unique("text", maintain_order=True)
    semeval = semeval.sample(fraction=1, shuffle=True, seed=0)
    balanced = semeval.filter(pl.int_range(pl.len()).over("polarity") < semeval["polarity"].unique_counts().min())
    return pl.concat([pl.DataFrame(rows, SCHEMA, strict=False), balanced])


def _in_two_files(folder: Path, language: str, dimension: str, top: int) -> Iterator[dict[str, object]]:
    for part, split in (("train", None), ("val", "test")):
        for text, label in zip(_lines(folder / f"{part}_text.txt"), _lines(folder / f"{part}_labels.txt"), strict=True):
            yield {"text": text, "language": language, "split": split, dimension: int(label) / top}


def _semeval(folder: Path) -> Iterator[dict[str, object]]:
    for path in sorted(folder.glob("*.tsv")):
        for line in _lines(path):
            _, label, text, *_ = line.split("\t")
            text = re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), text).replace('\\"', '"')
            text = text.strip('"').replace('""', '"').encode(errors="ignore").decode()
            yield {"text": text, "language": "en", "polarity": SENTIMENTS[label]}


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")
