"""Series of scores, the keyword groups that define them, and removing either."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from barometer.cli.opinion.scoring import Column
from barometer.cli.options import Countries, DayFirst, Encoding, Json, Timezone
from barometer.output import print_frame, progress, say
from collector.tables.spelling import Spelling
from db.errors import InputError

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()
KEYWORDS_HELP = "group, and keyword (words in a row) or query (as in `posts search`)."


@app.command(epilog="Example: barometer opinion series scored.csv --group candidate --by week")
def series(
    file: Annotated[Path, typer.Argument(help="A table with text and time. It is scored unless it has the scores.")],
    group: Annotated[str | None, typer.Option(help="A column that says which series each text is in.")] = None,
    keywords: Annotated[Path | None, typer.Option(help=f"A series for each keyword group: {KEYWORDS_HELP}")] = None,
    by: Annotated[Literal["day", "week"], typer.Option(help="The period.")] = "day",
    column: Column = None,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Aggregate a file's scores by period, and mark outliers. The stored posts' are in the view opinion_series."""
    from functools import cache

    from barometer.settings import load_settings
    from barometer.texts import make_scorer
    from collector.opinion.files import read_dated_texts, read_keywords
    from etl.opinion.file_scores import series_of_file

    scorer = cache(lambda: make_scorer(load_settings()))  # a file that has its scores needs no model

    def score_texts(texts: "pl.Series") -> "pl.DataFrame":
        with progress("Scoring texts", len(texts)) as update:
            return scorer().score(texts, update)

    spelling = Spelling(encoding, day_first, timezone)
    groups = read_keywords(keywords, spelling) if keywords else None
    texts = read_dated_texts(file, spelling, column, group)
    print_frame(series_of_file(texts, groups, by, score_texts), as_json=as_json)


@app.command(epilog="Example: barometer opinion keywords topics.csv")
def keywords(
    file: Annotated[Path, typer.Argument(help=KEYWORDS_HELP)],
    replace: Annotated[bool, typer.Option("--replace", help="Delete the stored groups that the file lacks.")] = False,
    encoding: Encoding = None,
) -> None:
    """Add keyword groups, or define them anew. Each gets a series of the stored posts that it matches."""
    from barometer.cli.results import update_results
    from barometer.service import Service
    from collector.opinion.files import read_keywords
    from collector.opinion.store import store_keywords
    from etl.opinion.kept_results import OPINION_RESULTS
    from etl.opinion.series import groups_without_series

    groups = read_keywords(file, Spelling(encoding))
    service = Service()
    with service.engine.begin() as conn:
        notes = store_keywords(conn, groups, replace=replace)
    for note in notes:
        say(note)
    update_results(service, OPINION_RESULTS)
    with service.engine.connect() as conn:
        if lacking := groups_without_series(conn):
            say(f"No scored post matches {', '.join(lacking)} yet. `barometer opinion score` scores the stored posts.")


@app.command(epilog="Example: barometer opinion remove --group economy")
def remove(
    result: Annotated[str | None, typer.Argument(help="The name of a stored forecast or test on polls.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="A keyword group, with its series. Repeatable.")] = None,
    country: Countries = None,
) -> None:
    """Delete a stored result or a keyword group, or take a country out of those that are scored."""
    from barometer.cli.results import update_results
    from barometer.service import Service
    from barometer.settings import country_codes
    from collector.opinion.store import remove_group
    from etl.opinion.kept_results import OPINION_RESULTS
    from etl.opinion.scope import drop_countries
    from etl.run import kept

    if not (result or group or country):
        raise InputError("Name a result, a --group or a --country. The view kept_results lists the results.")
    service = Service()
    with service.engine.begin() as conn:
        if result:
            kept.remove(conn, OPINION_RESULTS, result)
        for name in group or []:
            remove_group(conn, name)
        if country:
            drop_countries(conn, country_codes(country))
    say(f"Removed: {', '.join(filter(None, [result, *(group or []), *(country or [])]))}.")
    update_results(service, OPINION_RESULTS)
