"""One dimension's classifier: a logistic regression on a text's vector and its character n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from etl.text.source import MOST_CHARACTERS

Array = NDArray[Any]
_NGRAMS = HashingVectorizer(
    analyzer="char_wb", ngram_range=(2, 5), n_features=1 << 17, alternate_sign=False, norm=None, dtype=np.float32
)


def count_ngrams(texts: Sequence[str]) -> sparse.csr_matrix:
    return sparse.csr_matrix(_NGRAMS.transform([text[:MOST_CHARACTERS] for text in texts]).log1p())


def weigh_ngrams(counts: sparse.csr_matrix, rarity: Array) -> sparse.csr_matrix:
    return sparse.csr_matrix(normalize(counts @ sparse.diags(rarity.astype(np.float32))))


@dataclass(frozen=True)
class Head:
    rarity: Array  # of each n-gram
    ngram_weights: Array  # a column for each class but the first, whose logit is 0
    vector_weights: Array
    intercepts: Array

    def logits(self, vectors: Array, counts: sparse.csr_matrix) -> Array:
        by_ngrams = weigh_ngrams(counts, self.rarity) @ self.ngram_weights.astype(np.float64)
        logits: Array = vectors.astype(np.float64) @ self.vector_weights + by_ngrams + self.intercepts
        return logits

    def score(self, vectors: Array, counts: sparse.csr_matrix) -> Array:
        """The expected label: with two classes a probability, and with three, P(positive) + P(neutral) / 2."""
        chances = special.softmax(np.pad(self.logits(vectors, counts), [(0, 0), (1, 0)]), axis=1)
        expected: Array = chances @ np.linspace(0, 1, chances.shape[1])
        return expected

    def save(self, path: Path) -> None:
        np.savez_compressed(path, allow_pickle=False, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**np.load(path))
