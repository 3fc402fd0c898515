"""The four scores of each text."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from db.errors import InputError
from db.vocabulary import DIMENSIONS
from etl.opinion.card import read_card, version_of
from etl.opinion.cleaning import cleaned
from etl.opinion.heads import Array, Head, count_ngrams
from etl.text.encoder import Encoder
from etl.text.source import MOST_TOKENS, Source, model_folder

REMEMBERED = 1_000_000  # texts, at 40 bytes each
AT_ONCE = 500


@dataclass
class Scorer:
    source: Source
    folder: Path
    classifiers: Mapping[str, str]  # for some dimensions, a Hugging Face model and its label, as NAME:LABEL
    _known: pl.DataFrame = field(
        default_factory=lambda: pl.DataFrame(schema={"key": pl.UInt64} | dict.fromkeys(DIMENSIONS, pl.Float64))
    )

    @cached_property
    def version(self) -> str:
        own = version_of(self.folder)
        others = repr(sorted(self.classifiers.items())).encode()
        return f"{own}+{hashlib.sha256(others).hexdigest()[:6]}" if self.classifiers else own

    def score(self, texts: pl.Series, progress: Callable[[int], None] = lambda done: None) -> pl.DataFrame:
        """A row for each text, which is NULL for an empty one. A text that was seen before is not scored again."""
        rows = texts.to_frame("text").select(cleaned(pl.col("text"))).with_columns(key=pl.col("text").hash())
        new = (
            rows.filter(pl.col("text") != "").unique("key", maintain_order=True).join(self._known, on="key", how="anti")
        )
        parts = [self._known]
        for number, part in enumerate(new.iter_slices(AT_ONCE)):
            progress(number * AT_ONCE * len(texts) // new.height)
            parts.append(part.select("key").with_columns(**self._score_anew(part["text"].to_list())))
        known = pl.concat(parts, rechunk=True)
        self._known = known.tail(REMEMBERED)
        return rows.join(known, on="key", how="left", maintain_order="left").select(pl.col(DIMENSIONS).round(4))

    def _score_anew(self, texts: Sequence[str]) -> dict[str, pl.Series]:
        scores = {name: classify(texts) for name, classify in self._classifiers.items()}
        counts = count_ngrams(texts)
        for encoder, heads in self._heads:
            vectors = encoder.encode(texts)
            scores |= {name: head.score(vectors, counts) for name, head in heads.items()}
        return {name: pl.Series(scores[name], dtype=pl.Float64) for name in DIMENSIONS}

    @cached_property
    def _heads(self) -> list[tuple[Encoder, dict[str, Head]]]:
        """One encoder for each adapter, which in the built-in model is one for all."""
        card = {name: entry for name, entry in read_card(self.folder).items() if name not in self.classifiers}
        groups = []
        for adapter in {entry.adapter for entry in card.values()}:
            own = {name: entry for name, entry in card.items() if entry.adapter == adapter}
            encoder = Encoder(self.source, self.folder / adapter if adapter else None)
            for name, entry in own.items():
                if entry.fingerprint != encoder.fingerprint:
                    raise InputError(
                        f"The {name} head was trained on {entry.encoder}, and {self.source.name} has other weights. "
                        "Change BAROMETER_ENCODER, or train heads for it with `barometer opinion train`."
                    )
            groups.append((encoder, {name: Head.load(self.folder / f"{name}.npz") for name in own}))
        return groups

    @cached_property
    def _classifiers(self) -> dict[str, Callable[[Sequence[str]], Array]]:
        return {dimension: _load_classifier(dimension, name) for dimension, name in self.classifiers.items()}


def _load_classifier(dimension: str, named: str) -> Callable[[Sequence[str]], Array]:
    """The score is the probability of the label. For polarity, half that of a label called neutral is added."""
    from transformers import pipeline
    from transformers.utils import logging

    name, _, label = named.partition(":")
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        model = pipeline("text-classification", str(model_folder(name)), top_k=None)
    except (OSError, ValueError, KeyError):
        raise InputError(f"{name} is not a text classifier with safetensors weights.") from None
    if not any("Classification" in kind for kind in model.model.config.architectures or []):
        raise InputError(f"{name} was not trained as a classifier, so its scores would be noise.")
    labels = [own.lower() for own in (model.model.config.id2label or {}).values()]
    label = label.lower() or ("positive" if dimension == "polarity" else "")
    if label not in labels:
        raise InputError(
            f"Say which label of {name} means 1, as {dimension}={name}:LABEL. It has {', '.join(map(str, labels))}."
        )
    weights = ({"neutral": 0.5} if dimension == "polarity" else {}) | {label: 1.0}

    def classify(texts: Sequence[str]) -> Array:
        answers: Any = model(list(texts), truncation=True, max_length=MOST_TOKENS)
        return np.array([sum(weights.get(one["label"].lower(), 0) * one["score"] for one in own) for own in answers])

    return classify
