"""The parties' shares in a table of polls, as percentages of those who named a party."""

from collections.abc import Collection, Sequence

import orjson
import polars as pl

from collector.polls.columns import EUROPE_ELECTS_DETAILS, NO_PARTY, OTHERS, UNDECIDED
from collector.tables.chunks import PROBLEM, ROW, column_key
from collector.tables.table import Table
from collector.tables.values import read_numbers

LARGEST_TOTAL = 110  # rounding takes real polls to 104
MOST_COLUMNS = 1000
LONGEST_LABEL = 200
SHARES = {ROW: pl.Int64, "label": pl.String, "share": pl.Float64}  # ROW is the first row of the poll
SHARE = pl.col("share")


def read_wide_shares(table: Table, ignored: Sequence[str], notes: list[str]) -> pl.DataFrame:
    """Each column that describes nothing else is a party's, unless it holds only text."""
    unmentioned = EUROPE_ELECTS_DETAILS | {column_key(name) for name in ignored} | {""}
    rest = table.rest()
    if len(rest.columns) > MOST_COLUMNS:
        raise table.refusal(f"it has over {MOST_COLUMNS} columns of parties")
    parts = [pl.DataFrame(schema=SHARES)]
    unread = []
    for name in rest.columns:
        cells = rest.values(name).drop_nulls()
        if cells.is_empty() or column_key(name) in unmentioned:
            continue
        numbers = read_numbers(cells).drop_nulls()
        if numbers.is_empty() or column_key(name) in NO_PARTY:
            unread.append(name)
            continue
        if (numbers > 100).all() and len(numbers) > 1 and not table.sets_aside:
            raise table.refusal(f"{name} holds no percentages; rename it sample_size if it is that, or --ignore it")
        label = " ".join(name.split())
        part = pl.DataFrame({ROW: table.row_numbers, "label": label, "share": rest.numbers(name, 0, 100)})
        parts.append(part.cast(pl.Schema(SHARES)))
    if unread:
        notes.append(f"Columns that were not taken for a party: {', '.join(unread)[:300]}")
    table.cells = table.cells.with_columns(rest.cells[PROBLEM])
    return pl.concat(parts).drop_nulls("share")


def long_shares(table: Table, rows: pl.DataFrame, identity: Sequence[str]) -> pl.DataFrame:
    """`rows` describes each row's poll. A party that comes a second time in one poll starts its next scenario."""
    table.require("label")
    labels = table.names("label").str.replace(r"^(\d+)[.,]0+$", "$1")  # a column of ids may have gained decimals
    shares = rows.with_columns(labels, table.numbers("share", 0, 100), party=labels.str.to_lowercase())
    poll = [*identity, "source_id"]
    if not shares.drop_nulls("source_id").select(poll).is_duplicated().any():  # it numbers rows, and not polls
        shares = shares.with_columns(source_id=pl.lit(None, pl.String))
    _refuse_split_polls(table, shares, poll)
    _refuse_unclear_scenarios(table, shares, poll)
    shares = shares.with_columns(turn=pl.int_range(pl.len()).over(*poll, "party"))
    shares = shares.with_columns(pl.col(ROW).min().over(*poll, "turn"))
    return shares.select(list(SHARES)).cast(pl.Schema(SHARES)).drop_nulls("share")


def _refuse_split_polls(table: Table, shares: pl.DataFrame, poll: Sequence[str]) -> None:
    """Merged cells, or a sample for each party, would make several polls of one, each with a few of its parties.

    Each real poll has a party in common with the largest one of its pollster and day.
    """
    day = pl.coalesce("fieldwork_end", "fieldwork_start").alias("day")
    written = [table.names(field).str.to_lowercase() for field in ("pollster", "region", "scope")]
    cells = shares.select("country", day, "source_id", *written)
    carried_down = cells.with_columns(pl.exclude("country", "day").forward_fill().over("country", "day"))
    shares = shares.with_columns(occasion=carried_down.to_struct().rank("dense"))
    shares = shares.with_columns(size=pl.len().over("occasion", *poll))
    largest = pl.col("size").arg_max()
    differences = {column: pl.col(column).ne_missing(pl.col(column).get(largest).over("occasion")) for column in poll}
    shares = shares.with_columns(in_largest=~pl.any_horizontal(differences.values()))
    shares = shares.with_columns(is_shared=pl.col("in_largest").any().over("occasion", "party"))
    stands_apart = ~pl.col("is_shared").any().over("occasion", *poll)
    for column, differs in differences.items():
        table.refuse(
            "poll_id" if column == "source_id" else column,
            shares.select(stands_apart & differs).to_series(),
            "another row of this poll has another value; give all of a poll's rows the same",
        )


def _refuse_unclear_scenarios(table: Table, shares: pl.DataFrame, poll: Sequence[str]) -> None:
    """A party that only a later scenario asks about would be counted in the first, which is the one that we use."""
    shares = shares.with_columns(
        times=pl.len().over(*poll, "party"), is_other_share=SHARE.ne_missing(SHARE.first().over(*poll, "party"))
    )
    is_unclear = pl.col("is_other_share") & (pl.col("times").n_unique().over(poll) > 1) & ~_is_among(shares, OTHERS)
    remedy = "this poll has it twice, unlike other parties; remove a row, or tell scenarios apart in a column poll_id"
    table.refuse("label", shares.select(is_unclear).to_series(), remedy)


def tidy_shares(table: Table, shares: pl.DataFrame, ignored: Sequence[str], notes: list[str]) -> pl.DataFrame:
    """ROW and `shares`, a JSON object by label, for each poll that reports a party."""
    if (shares["label"].str.len_chars() > LONGEST_LABEL).any():
        raise table.refusal(f"a party's name in it has over {LONGEST_LABEL} characters")
    shares = shares.with_columns(pl.col("label").str.replace_all("\0", "", literal=True))
    shares = shares.filter(~_is_among(shares, NO_PARTY | {column_key(name) for name in ignored}))
    shares = _in_percent(shares, notes)
    is_undecided = _is_among(shares, UNDECIDED)
    is_party = ~is_undecided & ~_is_among(shares, OTHERS)
    shares = shares.with_columns(decided=SHARE.filter(~is_undecided).sum().over(ROW), total=SHARE.sum().over(ROW))
    _refuse_totals(table, shares)
    # Some tables give the undecided beside shares that already leave them out, and so add up to more than 100.
    undecided = pl.col("total") - pl.col("decided")
    includes_undecided = (undecided > 0) & ((pl.col("total") - 100).abs() < (pl.col("decided") - 100).abs())
    rescaled = shares.filter(includes_undecided)[ROW].n_unique()
    if rescaled:
        notes.append(f"Polls whose undecided were taken out, and their parties' shares scaled up: {rescaled}")
    base = pl.when(includes_undecided).then(pl.max_horizontal(100 - undecided, "decided", 1)).otherwise(100)
    polls = shares.filter(is_party).group_by(ROW).agg("label", (SHARE * 100 / base).round(4))
    objects = [orjson.dumps(dict(zip(labels, values, strict=True))).decode() for _, labels, values in polls.iter_rows()]
    return polls.select(pl.col(ROW).cast(table.row_numbers.dtype), shares=pl.Series(objects, dtype=pl.String))


def _is_among(shares: pl.DataFrame, keys: Collection[str]) -> pl.Expr:
    return pl.col("label").is_in([label for label in shares["label"].unique() if column_key(label) in keys])


def _in_percent(shares: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """A spreadsheet keeps 38% as 0.38."""
    totals = shares.group_by(ROW).agg(SHARE.sum())
    if totals.is_empty() or (totals["share"] > 2).any() or (shares["share"] > 1).any():
        return shares
    notes.append("The shares add up to about 1, and were read as proportions")
    return shares.with_columns(SHARE * 100)


def _refuse_totals(table: Table, shares: pl.DataFrame) -> None:
    totals = shares.unique(ROW).sort(ROW)
    too_much = f"the shares add up to over {LARGEST_TOTAL}; name each column that is no party's share with --ignore"
    too_little = "the shares add up to under 2, while other rows are in percent"
    problems = totals.select(
        ROW,
        pl.when(pl.col("decided") > LARGEST_TOTAL)
        .then(pl.lit(too_much))
        .when(pl.col("total") < 2)
        .then(pl.lit(too_little))
        .alias(PROBLEM),
    ).drop_nulls()
    if table.sets_aside:
        found = table.row_numbers.replace_strict(dict(problems.iter_rows()), default=None, return_dtype=pl.String)
        table.cells = table.cells.with_columns(pl.col(PROBLEM).fill_null(found))
    else:
        table.refuse_rows(problems.iter_rows())
