"""A model file."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat

from db.vocabulary import FEATURES

BUILTIN = Path(__file__).parent / "builtin"


def _known(feature: str) -> str:
    if feature not in FEATURES:
        raise ValueError(f"unknown feature {feature}")
    return feature


class Term(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    feature: Annotated[str, AfterValidator(_known)]
    trained_on: str  # the feature that stood in for it in training, or itself
    coefficient: FiniteFloat


class Model(BaseModel):
    """target = intercept + the sum of coefficient x (the target's index, weighted by the feature)."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    target: Literal["ideology", "polarization"]
    headline: bool
    position_set: str
    window_days: int = Field(ge=1, le=366)
    trained_window_days: int
    intercept: FiniteFloat
    terms: tuple[Term, ...] = Field(min_length=1)
    rmse: float = Field(gt=0)
    rmse_method: str
    provenance: str

    @cached_property
    def version(self) -> str:
        """Any change to the file is a new version."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]

    @property
    def features(self) -> list[str]:
        return [term.feature for term in self.terms]

    @property
    def is_calibrated(self) -> bool:
        return self.window_days == self.trained_window_days and all(t.feature == t.trained_on for t in self.terms)


def builtin_models(position_set: str) -> list[Model]:
    return [Model.model_validate_json(path.read_bytes()) for path in sorted((BUILTIN / position_set).glob("*.json"))]
