"""A view's whole state, which is its URL's parameters."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError
from starlette.datastructures import QueryParams

from db.vocabulary import PLATFORMS, monday_of
from web.reading import Reader

MOST_LINES = 8


class BadRequest(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2200, 1, 1))]
Week = Annotated[Day, AfterValidator(monday_of)]


class State(BaseModel):
    """Other parameters are ignored: links that are shared pick up trackers' own."""

    country: list[Annotated[str, AfterValidator(str.upper)]] = Field([], max_length=MOST_LINES)
    party: list[Annotated[int, Field(ge=1, lt=2**31)]] = Field([], max_length=MOST_LINES)
    ideology: str | None = None  # the model for each target
    polarization: str | None = None
    week: Week | None = None
    at: Week | None = None  # the time slider
    since: Week | None = None
    measure: str = "ideology"
    by: Literal["week", "month"] = "week"
    platform: Literal["facebook", "bluesky", "mastodon"] | None = None
    network: str | None = None
    race: str | None = None
    series: str | None = None
    period: Literal["day", "week"] = "week"
    regression: str | None = None
    day: Day | None = None


@dataclass
class View:
    db: Reader
    state: State

    def model(self, target: str) -> str:
        """The model that the reader has chosen, or else the headline."""
        return self.choose(target, self.db.models.filter(target=target)["model"].to_list())

    def choose(self, parameter: str, names: list[str]) -> str:
        """The reader's choice, or else the first."""
        chosen: str | None = getattr(self.state, parameter)
        if chosen and chosen not in names:
            raise BadRequest(f"The parameter {parameter} must name one of these: {', '.join(names)[:500] or 'none'}.")
        return chosen or next(iter(names), "")

    @property
    def platform(self) -> str:
        return self.state.platform or next(iter(self.db.platforms), PLATFORMS[0])

    @property
    def on_platform(self) -> str:
        """For a title, unless all the data is Facebook's."""
        is_plain = self.platform == PLATFORMS[0] and len(self.db.platforms) < 2
        return "" if is_plain else f" on {self.platform.capitalize()}"

    def since(self, weeks: int) -> date:
        """The start that the reader has chosen, or else so many weeks before the last posts."""
        return self.state.since or (self.db.last_post_week or self.db.as_of.date()) - timedelta(weeks=weeks - 1)


def read_view(db: Reader, parameters: QueryParams, **fixed: list[str]) -> View:
    lists = {name: [value for value in parameters.getlist(name) if value] for name in ("country", "party")}
    try:
        state = State.model_validate({name: value for name, value in parameters.items() if value} | lists | fixed)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise BadRequest(f"The parameter {name} is wrong: {first['msg']}.", 404 if name in fixed else 400) from None
    if unknown := [code for code in state.country if code not in db.countries]:
        raise BadRequest(f"There is no country {unknown[0][:20]}.", 404 if fixed else 400)
    known = (
        db.frame("SELECT party_id FROM parties WHERE party_id = ANY(%(ids)s::integer[])", ids=state.party)
        if state.party
        else None
    )
    if known is not None and len(known) < len(set(state.party)):
        raise BadRequest("There is no such party.", 404 if fixed else 400)
    return View(db, state)
