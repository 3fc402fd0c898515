"""Fit the built-in models, and write their files.

    python scripts/fit_builtin_models.py TOTALS.csv

TOTALS.csv is Davidson and Enos's table of each page's yearly totals.
"""

import sys
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from barometer.service import Service
from barometer.settings import Settings
from db.frames import read_frame
from db.server import PrivateServer
from db.vocabulary import POSITION_SETS
from etl.ballots import counting, election_values
from etl.indices import INDICES
from etl.loading import Reference, load_reference
from etl.models.definition import BUILTIN, Model, Term
from etl.models.fitting import fit_line, rmse

# The paper's name, window and features, each with what has to stand in for it in yearly totals.
RECIPES = {
    "ideology": ("I1", 15, {"posts": "posts", "comments_mean": "comments_mean"}),
    "polarization": ("P1", 22, {"posts": "posts", "reactions_median": "likes_mean"}),
}


def read_totals(path: Path, pages: pl.DataFrame) -> pl.DataFrame:
    totals = pl.read_csv(path, null_values="NA").with_columns(pl.col("handle").str.to_lowercase())
    sums = totals.join(pages, on="handle").group_by("party_id", "year").agg(pl.col("^total_.*$").sum())
    return sums.select(
        "party_id",
        "year",
        posts="total_posts",
        comments_mean=pl.col("total_comments") / pl.col("total_posts"),
        likes_mean=pl.col("total_likes") / pl.col("total_posts"),
    )


def fit(target: str, totals: pl.DataFrame, reference: Reference, position_set: str) -> Model:
    name, days, stand_ins = RECIPES[target]
    elections = election_values(reference).with_columns(year=pl.col("date").dt.year().cast(pl.Int64), end="date")
    rows = elections.join(
        totals.join(reference.parties.select("party_id", "country"), on="party_id"), on=["country", "year"]
    )
    cases = (
        counting(reference, rows)
        .group_by("country", "date", "type", "year", target)
        .agg(INDICES[target](pl.col(column)).alias(column) for column in stand_ins.values())
        .sort("country", "date")
    )
    training = cases.filter(type="ep", year=2019)
    # The paper's test: each country's last national election of 2019 and 2020.
    testing = cases.filter(pl.col("date").is_between(date(2019, 1, 1), date(2020, 12, 31)), type="parliament")
    testing = testing.unique("country", keep="last")

    def arrays(frame: pl.DataFrame) -> tuple:
        return frame.select(*stand_ins.values()).to_numpy(), frame[target].to_numpy()

    line = fit_line(*arrays(training)).round(6)
    return Model(
        name=f"{name}-refit-yearly",
        target=target,
        headline=True,
        position_set=position_set,
        window_days=days,
        trained_window_days=365,
        intercept=line[0],
        terms=[
            Term(feature=feature, trained_on=column, coefficient=coefficient)
            for (feature, column), coefficient in zip(stand_ins.items(), line[1:], strict=True)
        ],
        rmse=round(rmse(line, *arrays(testing)), 3),
        rmse_method=f"On {testing.height} national elections of 2019 and 2020, held out, from each year's totals. "
        "Those include posts made after the vote. The error on short windows has not been measured.",
        provenance=f"The features of {name} in Caravaca et al. (2022), but not its coefficients: these were fitted "
        f"by scripts/fit_builtin_models.py on the 2019 European election in {training.height} countries, "
        "from the 2019 page totals of Davidson and Enos (2024), doi:10.1080/10584609.2024.2369118.",
    )


def fit_all(service: Service, totals_file: Path) -> list[Model]:
    with service.engine.connect() as conn:
        pages = read_frame(conn, "SELECT * FROM core.pages", {"handle": pl.String, "party_id": pl.Int32})
        totals = read_totals(totals_file, pages)
        return [fit(target, totals, load_reference(conn, name), name) for name in POSITION_SETS for target in RECIPES]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o711)
        try:
            models = fit_all(Service(Settings(home=Path(folder), database_url=None)), Path(sys.argv[1]))
        finally:
            PrivateServer(Path(folder)).stop()
    for model in models:
        path = BUILTIN / model.position_set / f"{model.name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(model.model_dump_json(indent=2) + "\n")
        print(path.name, model.position_set, model.intercept, [t.coefficient for t in model.terms], model.rmse)
