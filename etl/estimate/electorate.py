"""Where the voters stand: the parties' estimated support, weighted by their positions on any dimension."""

from functools import cached_property

import polars as pl

from db.vocabulary import TARGETS
from etl.ballots import PERIOD, last_ballot_dates, per_period
from etl.estimate import unplaced
from etl.estimate.support.estimating import estimate_support
from etl.estimate.support.parameters import Parameters
from etl.indices import INDICES, POSITION, pull
from etl.reference import Reference

FEW_POLLS = 3  # in the 180 days that the support filter counts
OLD_POLL_DAYS = 90
FORGOTTEN_POLL_DAYS = 730
# Elections show how far polls miss up to this age. Beyond it, the interval widens only as that of ballots does.
TESTED_POLL_DAYS = 270
LEAST_RELISTED_SHARE = 2  # percent
# Where two parties have nearly all the support, shifts between them hardly move an index, but a third party would.
LEAST_ERROR = 0.03
NOTHING_KNOWN = "no earlier ballot or poll is known; add one with `barometer import elections`"


class Electorate:
    """`periods` are those of `Sources`. Each frame here has a row for every period, or every party in one."""

    def __init__(
        self, polls: pl.DataFrame, reference: Reference, periods: pl.DataFrame, parameters: Parameters
    ) -> None:
        self.reference = reference
        asked = periods.select("country", end="day", known_by="end")
        self.support = estimate_support(polls, reference, asked, parameters)
        self._indices: dict[str, pl.DataFrame] = {}

    @cached_property
    def parties(self) -> pl.DataFrame:
        """Each party's `share` in percent, its variances, and its position from left to right."""
        return self._placed(self.reference)

    @cached_property
    def grounds(self) -> pl.DataFrame:
        """What each period's support rests on: its `basis`, how old that is, and why it leans on ballots."""
        national = last_ballot_dates(self.reference, self._periods, "parliament").rename({"date": "last_national"})
        latest = last_ballot_dates(self.reference, self._periods).rename({"date": "ballot_date"})
        last_poll = pl.col("last_poll")
        poll_age = (pl.col("day") - last_poll).dt.total_days()
        is_superseded = last_poll <= pl.col("last_national")
        poll_part = TESTED_POLL_DAYS / poll_age.clip(lower_bound=TESTED_POLL_DAYS)
        leanings = [
            (last_poll.is_null(), "ballots", "no poll is known"),
            (is_superseded, "ballots", "no poll has been taken since the last election"),
            (poll_age > FORGOTTEN_POLL_DAYS, "ballots", "the newest poll is over two years old"),
            (poll_age > OLD_POLL_DAYS, "blended", f"the newest poll is over {OLD_POLL_DAYS} days old"),
            (pl.col("polls") < FEW_POLLS, "blended", f"there were fewer than {FEW_POLLS} polls in half a year"),
        ]
        return (
            self._periods.join(national, on=PERIOD)
            .join(latest, on=PERIOD)
            .join(self._relistings(), on=PERIOD, how="left")
            .select(
                *PERIOD,
                "polls",
                "ballot_date",
                "last_ballot",  # the latest that the support has read: while polls are fresh, it skips European ones
                "last_national",
                poll_part=pl.when(is_superseded).then(0.0).otherwise(poll_part).fill_null(0.0),
                relisted=pl.col("relisted").fill_null(False),
                data_date=pl.max_horizontal("last_poll", "last_ballot"),
                basis=pl.coalesce(
                    *(pl.when(is_so).then(pl.lit(basis)) for is_so, basis, _ in leanings), pl.lit("polls")
                ),
                leaning=pl.coalesce(pl.when(is_so).then(pl.lit(reason)) for is_so, _, reason in leanings),
            )
        )

    def indices(self, dimension: str = "left_right") -> pl.DataFrame:
        """Both indices with their variances, what has no position, and the `doubt` that withholds them."""
        if dimension not in self._indices:
            is_main = dimension == "left_right"
            placed = self.parties if is_main else self._placed(self.reference.on_dimension(dimension))
            self._indices[dimension] = self._with_unplaced(_indices_and_variances(placed), placed)
        return self._indices[dimension]

    def indices_by(self, other: Reference) -> pl.DataFrame:
        """Both indices, with the same support and another set's positions."""
        return _indices(self._placed(other))

    def _relistings(self) -> pl.DataFrame:
        """The periods in which a sizeable party joined or left a list. Its position then jumps, and no voter moved."""
        has_moved = (pl.col("party_id") != pl.col("party_id").shift()).over("member_id")
        moved = self._shares.filter(has_moved, pl.col("share") >= LEAST_RELISTED_SHARE)
        return moved.select(*PERIOD, relisted=True).unique()

    def _placed(self, reference: Reference) -> pl.DataFrame:
        """While a party runs on a joint list, it has the list's position, as it has on the ballot."""
        return reference.place(self._shares, "end").drop("party_id").rename({"member_id": "party_id"})

    @cached_property
    def _shares(self) -> pl.DataFrame:
        shares = self.support.parties.select(
            "country", "share", "variance", "noise_variance", end="known_by", member_id="party_id", party_id="placed_as"
        )
        return shares.sort("end", "member_id")

    @cached_property
    def _periods(self) -> pl.DataFrame:
        return self.support.periods.rename({"end": "day", "known_by": "end"})

    def _with_unplaced(self, indices: pl.DataFrame, placed: pl.DataFrame) -> pl.DataFrame:
        unlinked = self._periods.select(*PERIOD, unlinked=pl.col("unplaced").fill_null(0), columns="unplaced_names")
        frame = unlinked.join(unplaced.unplaced_shares(placed, self.reference), on=PERIOD, how="left")
        # A poll's column that is linked to no party has no position either.
        frame = frame.with_columns(
            unplaced=pl.col("unplaced") + pl.col("unlinked"),
            unplaced_squares=pl.col("unplaced_squares") + pl.col("unlinked") ** 2,
            unplaced_parties=pl.concat_str("unplaced_parties", "columns", separator=", ", ignore_nulls=True).replace(
                "", None
            ),
        )
        frame = frame.select(
            *PERIOD,
            "placed",
            *unplaced.UNPLACED,
            unplaced_variance=unplaced.added_variance(),
            note=unplaced.note(),
            doubt=pl.when(pl.col("placed").is_null()).then(pl.lit(NOTHING_KNOWN)).otherwise(unplaced.doubt()),
        )
        polled = self.grounds.select(*PERIOD, "poll_part")
        return frame.join(polled, on=PERIOD).join(indices, on=PERIOD, how="left")


def error_scale(with_polls: float | pl.Expr, without_polls: float | pl.Expr) -> pl.Expr:
    """Between the two scales of a `SupportTerm`, by the column `poll_part` of `Electorate.indices`."""
    return (without_polls**2 + pl.col("poll_part") * (with_polls**2 - without_polls**2)).sqrt()


def index_variance(target: str, scale: pl.Expr) -> pl.Expr:
    """All of an index's uncertainty, from the columns of `Electorate.indices`."""
    variance = scale**2 * pl.col(f"{target}_variance") + pl.col("unplaced_variance")
    return variance.clip(lower_bound=LEAST_ERROR**2)


def _indices(placed: pl.DataFrame) -> pl.DataFrame:
    share = pl.col("share")
    return per_period(placed, total=share.sum(), **{name: index(share) for name, index in INDICES.items()})


def _indices_and_variances(parties: pl.DataFrame) -> pl.DataFrame:
    """A party's error moves an index in proportion to its pull. The errors are taken as independent here."""
    placed = parties.filter(POSITION.is_not_null())
    indices = _indices(placed)
    sums = {}
    for target in TARGETS:
        per_point = pull(target, POSITION, pl.col("ideology"), pl.col("polarization")) / pl.col("total")
        sums[f"{target}_variance"] = (per_point**2 * pl.col("variance")).sum()
        sums[f"{target}_noise"] = (per_point**2 * pl.col("noise_variance")).sum().sqrt()
    variances = placed.lazy().join(indices.lazy(), on=PERIOD).group_by(PERIOD).agg(parties=pl.len(), **sums).collect()
    return indices.drop("total").join(variances, on=PERIOD)
