"""Commands that fit and score models."""

import re
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from barometer.cli.models import models
from barometer.cli.options import Countries, Json, midnight
from barometer.output import progress
from db.errors import InputError
from db.vocabulary import FEATURES, TARGETS

if TYPE_CHECKING:
    from etl.estimate.studies.training_data import Choice

app = typer.Typer()
app.add_typer(models, name="models")


class Source(StrEnum):
    POSTS = "posts"
    TOTALS = "totals"
    SAME_YEAR = "totals-same-year"


class Kind(StrEnum):
    PARLIAMENT = "parliament"
    EP = "ep"
    ALL = "all"


class Truth(StrEnum):
    ELECTIONS = "elections"
    POLLS = "polls"


Target = StrEnum("Target", {name: name for name in TARGETS})  # type: ignore[misc]
Until = Annotated[str | None, typer.Option(help="Only elections or weeks up to this date.")]
From = Annotated[
    Source | None,
    typer.Option("--from", help="Posts, totals of the period before the vote, or those of its own (which look ahead)."),
]
Against = Annotated[Truth, typer.Option(help="Elections, or the polls of every week that has posts.")]
Report = Annotated[Path | None, typer.Option(help="Where to write the HTML report. By default, a new file here.")]


@app.command(epilog="Example: barometer fit --name mine --type ep --since 2019-01-01 --until 2019-12-31")
def fit(
    name: Annotated[str, typer.Option(help="The models are named NAME-ideology and NAME-polarization.")] = "fitted",
    target: Annotated[Target | None, typer.Option(help="By default, both.")] = None,
    kind: Annotated[Kind | None, typer.Option("--type", help="By default ep, or parliament with --anchored.")] = None,
    since: Annotated[str | None, typer.Option(help="Only elections or weeks from this date on.")] = None,
    until: Until = None,
    country: Countries = None,
    data: From = None,
    features: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Fit this pair, whatever the filters say. Against polls: try only these."),
    ] = None,
    window: Annotated[
        list[int] | None, typer.Option(min=1, max=366, help="Only this window, in days. Repeatable.")
    ] = None,
    anchored: Annotated[bool, typer.Option("--anchored", help="Start from the last ballots.")] = False,
    against: Against = Truth.ELECTIONS,
    days_before: Annotated[
        int | None, typer.Option(min=7, max=730, help="Against polls: the span of a change, by default 28 days.")
    ] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Fit models: on past elections, by the paper's method or anchored, or on the weekly polls."""
    from barometer.cli.studies import Options, fit_and_report
    from barometer.service import Service

    against_polls = _is_against_polls(against, data, kind)
    named = _named_features(features, against_polls) if features else []
    if anchored and (named or window or against_polls):
        raise InputError("--anchored chooses its own terms on elections, so it takes no --features, --window or polls.")
    if days_before and not against_polls:
        raise InputError(
            "A fit on elections ends its windows two days before each. --days-before needs --against polls."
        )
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]{0,45}", name):
        raise InputError("--name starts with a letter, and has up to 46 letters, digits, dots, dashes and underscores.")
    choice = _choice(kind or (Kind.PARLIAMENT if anchored else Kind.EP), since, until, country)
    options = Options(choice, data.value if data else None, against_polls, days_before, report, as_json)
    targets = [str(target)] if target else TARGETS
    with progress("Fitting"):
        fitted = fit_and_report(Service(), name, targets, options, named, window or [], anchored=anchored)
    raise typer.Exit(0 if fitted else 1)


@app.command(epilog="Example: barometer validate --since 2019-01-01 --days-before 30 --summary")
def validate(
    model: Annotated[list[str] | None, typer.Option(help="By default, the active ones. Repeatable.")] = None,
    kind: Annotated[Kind | None, typer.Option("--type", help="By default, parliament.")] = None,
    since: Annotated[str | None, typer.Option(help="By default, elections since 2014, or all weeks.")] = None,
    until: Until = None,
    country: Countries = None,
    data: From = None,
    against: Against = Truth.ELECTIONS,
    days_before: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=730,
            help="Use only what was known this long before each vote (default 2). "
            "Against polls: the span of a change (default 28).",
        ),
    ] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Print a row for each model instead.")] = False,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Score models on past elections or on the weekly polls, beside simple baselines."""
    from barometer.cli.studies import Options, validate_and_report
    from barometer.service import Service

    against_polls = _is_against_polls(against, data, kind)
    if not since and not against_polls:
        since = "2014-01-01"
    choice = _choice(kind or Kind.PARLIAMENT, since, until, country)
    options = Options(choice, data.value if data else None, against_polls, days_before, report, as_json)
    validate_and_report(Service(), model or [], options, summary_only=summary)


def _named_features(typed: str, against_polls: bool) -> list[str]:
    named = [feature.strip() for feature in typed.lower().split(",")]
    are_known = set(named) <= set(FEATURES)
    are_different = len(set(named)) == len(named)
    are_right_in_number = against_polls or len(named) == 2
    if not (are_known and are_different and are_right_in_number):
        raise InputError(f"--features takes {'any' if against_polls else 'two'} of {', '.join(FEATURES)}.")
    return named


def _is_against_polls(against: Truth, data: Source | None, kind: Kind | None) -> bool:
    if against == Truth.POLLS and (kind or data not in (None, Source.POSTS)):
        raise InputError("--against polls scores weeks of posts, so it takes no --type and no totals.")
    return against == Truth.POLLS


def _choice(kind: Kind, since: str | None, until: str | None, countries: list[str] | None) -> "Choice":
    from barometer.settings import country_codes
    from etl.estimate.studies.training_data import Choice

    return Choice(
        ("parliament", "ep") if kind == Kind.ALL else (kind.value,),
        midnight(since, "--since").date() if since else date.min,
        midnight(until, "--until").date() if until else date.max,
        country_codes(countries or []),
    )
