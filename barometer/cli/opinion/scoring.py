"""Scoring a file's texts, or the stored posts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from barometer.cli.options import Encoding, Json, midnight
from barometer.output import print_table, progress, say
from collector.tables.spelling import Spelling
from db.errors import InputError

if TYPE_CHECKING:
    from etl.opinion.scoring import Scorer

app = typer.Typer()
Column = Annotated[str | None, typer.Option(help="The column of texts, if it is not called text.")]
Model = Annotated[Path | None, typer.Option(help="A folder from `opinion train`. By default BAROMETER_OPINION_MODEL.")]
Classifiers = Annotated[
    list[str] | None,
    typer.Option(metavar="DIMENSION=MODEL:LABEL", help="Take a dimension from a Hugging Face classifier. Repeatable."),
]


@app.command(epilog="Example: barometer opinion score texts.csv > scored.csv")
def score(
    file: Annotated[
        Path | None, typer.Argument(help="A table with a column text. By default, the stored posts.")
    ] = None,
    column: Column = None,
    model: Model = None,
    classifier: Classifiers = None,
    country: Annotated[
        list[str] | None, typer.Option(help="Add this country's stored posts to those that are scored. Repeatable.")
    ] = None,
    since: Annotated[str | None, typer.Option(help="Add only the stored posts from this day on.")] = None,
    stop: Annotated[bool, typer.Option("--stop", help="Stop scoring stored posts each night.")] = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Add the four scores, each from 0 to 1. Without a file, score the stored posts, now and with each ETL run."""
    from barometer.settings import load_settings
    from barometer.texts import make_scorer

    if file and (country or since or stop):
        raise InputError("--country, --since and --stop are for the stored posts, and not for a file.")
    if not file and (model or classifier):
        raise InputError(
            "The nightly run must use the same model, so for stored posts name it in BAROMETER_OPINION_MODEL "
            "or BAROMETER_OPINION_CLASSIFIERS."
        )
    if stop and (country or since):
        raise InputError("--stop stops all scoring. To drop one country, use `barometer opinion remove --country`.")
    if file:
        _score_file(file, Spelling(encoding), column, make_scorer(load_settings(), model, classifier), as_json)
    elif stop:
        _stop()
    else:
        _score_stored(country or [], since, as_json)


def _score_file(path: Path, spelling: Spelling, column: str | None, scorer: "Scorer", as_json: bool) -> None:
    import polars as pl

    from collector.opinion.files import TextFile
    from db.vocabulary import DIMENSIONS
    from etl.opinion.file_scores import scored_rows

    file = TextFile(path, spelling, column)
    with progress("Preparing the model"):
        scorer.score(pl.Series(["A first text loads the model."]))
    with progress("Scoring texts", file.height) as update:
        print_table([*file.columns, *DIMENSIONS], scored_rows(file.chunks(), scorer.score, update), as_json=as_json)


def _score_stored(countries: list[str], since: str | None, as_json: bool) -> None:
    from barometer.cli.results import update_results
    from barometer.service import Service
    from barometer.settings import country_codes
    from barometer.texts import make_scorer
    from collector.pages import check_countries
    from etl.opinion.kept_results import OPINION_RESULTS
    from etl.opinion.post_scores import score_new_texts
    from etl.opinion.scope import Scope, load_scope

    codes = country_codes(countries)
    first_day = midnight(since, "--since").date() if since else None
    service = Service()
    with service.engine.connect() as conn:
        check_countries(conn, codes)
        scope = (load_scope(conn) or Scope()).widened(codes, first_day)
    with progress("Scoring texts") as update:
        scored = score_new_texts(service.engine, make_scorer(service.settings), scope, service.clock.now(), update)
    update_results(service, OPINION_RESULTS)
    print_table(["texts_scored"], [[scored]], as_json=as_json)
    say(
        f"Each ETL run now scores the new posts of {scope.description}. See the views post_opinions and opinion_series."
    )


def _stop() -> None:
    from barometer.service import Service
    from etl.opinion.scope import stop_scoring

    with Service().engine.begin() as conn:
        stop_scoring(conn)
    say("New posts will not be scored. The scores and series so far stay.")
