"""A model file."""

import hashlib
from datetime import date
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from db.vocabulary import DEFAULT_POSITION_SET, FEATURES, POSITION_SETS

BallotTerm = Literal["ep", "ep_newer", "ep_older", "ep_by_age", "ep_bias", "earlier_national", "all_countries"]


def _one_of(*names: str) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"use one of {', '.join(names)}")
        return name

    return AfterValidator(check)


class Term(BaseModel):
    """The target's index with a feature as the parties' weights.

    `index` is that index itself, and `gap` its distance from the index of the same parties' latest votes,
    or of their support in a model that starts from support.
    `newcomers` is how far those votes' index moves when parties that were not on the ballot get their share.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    feature: Annotated[str, _one_of(*FEATURES)]
    coefficient: FiniteFloat
    form: Literal["index", "gap", "newcomers"] = "index"
    trained_on: str | None = None  # what stood in for the feature in training, if anything did

    @property
    def name(self) -> str:
        return self.feature if self.form == "index" else f"{self.form} of {self.feature}"


class SupportTerm(BaseModel):
    """The index of the parties' estimated support. Its parameters only set the width of the interval."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # The index's error, as a multiple of what it would be if the parties' errors were independent.
    # Polls tend to miss whole blocs together, so the multiple differs with and without them.
    scale_with_polls: float = Field(gt=0, le=10)
    scale_without_polls: float = Field(gt=0, le=10)


class Model(BaseModel):
    """A model starts from support, from ballots (it is then called anchored) or from an intercept, and adds terms."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9._-]{0,59}$")
    label: str | None = Field(None, max_length=80)  # a plain name, for readers
    target: Literal["ideology", "polarization"]
    position_set: Annotated[str, _one_of(*POSITION_SETS)] = DEFAULT_POSITION_SET
    positions_version: int = 1  # of that set, when the model was fitted
    window_days: int = Field(ge=1, le=366)
    trained_window_days: int | None = None  # if it differs
    intercept: FiniteFloat = 0.0
    support: SupportTerm | None = None
    ballots: dict[BallotTerm, FiniteFloat] | None = None
    terms: tuple[Term, ...] = Field(max_length=len(FEATURES))
    guarded: bool = True  # whether fringe pages are limited, and votes without a position widen the interval
    rmse: float = Field(gt=0, le=10)
    margin: float | None = Field(None, gt=0, le=10)  # half the 90% interval
    rmse_method: str = Field("As stated by the user.", max_length=2000)
    provenance: str = Field(max_length=2000)
    scores: dict[str, dict[str, float | None]] = {}  # for each set of elections, its error and the baselines'
    trained_until: date | None = None  # its last election, or its last week of polls
    trained_elections: tuple[str, ...] = ()  # of a linear model, as "DE 2019-05-26 ep"
    trained_countries: tuple[str, ...] = ()  # of a model that was fitted against polls

    @model_validator(mode="after")
    def _has_fitting_terms(self) -> Self:
        forms = {term.form for term in self.terms}
        if self.support and self.is_anchored:
            raise ValueError("a model starts from support or from ballots, not from both")
        if self.is_linear and forms != {"index"}:
            raise ValueError("a model without ballots needs at least one term, all of the form index")
        if not self.is_linear and (self.intercept or "index" in forms):
            raise ValueError("an anchored model has no intercept, and only gap and newcomers terms")
        return self

    @cached_property
    def version(self) -> str:
        """Any change to the file is a new version, except for the order of its keys."""
        stored = self.model_copy(update={name: _in_stored_order(getattr(self, name)) for name in ("ballots", "scores")})
        return hashlib.sha256(stored.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:8]

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(term.feature for term in self.terms))

    @property
    def is_anchored(self) -> bool:
        return self.ballots is not None

    @property
    def is_linear(self) -> bool:
        """True if it rests on Facebook alone."""
        return self.support is None and self.ballots is None

    @property
    def is_calibrated(self) -> bool:
        has_stand_ins = any(term.trained_on for term in self.terms)
        return self.trained_window_days in (None, self.window_days) and not has_stand_ins

    @property
    def formula(self) -> str:
        if self.support:
            formula = "index of the parties' support"
        elif self.is_anchored:
            formula = "last national ballot"
        else:
            formula = f"{self.intercept:.3f}"
        parts: list[tuple[str, float]] = [*(self.ballots or {}).items()]
        parts += [(term.name, term.coefficient) for term in self.terms]
        for name, coefficient in parts:
            sign = "-" if coefficient < 0 else "+"
            formula += f" {sign} {abs(coefficient):.3f} {name}"
        return formula

    def changed(self, **changes: object) -> "Model":
        return Model.model_validate(self.model_dump() | changes)


def _in_stored_order(value: object) -> object:
    """PostgreSQL's jsonb returns keys by their length, and then by their bytes."""
    if not isinstance(value, dict):
        return value
    keys = sorted(value, key=lambda key: (len(key.encode()), key.encode()))
    return {key: _in_stored_order(value[key]) for key in keys}
