"""A district's PVI and an incumbent's advantage, from past results."""

from dataclasses import dataclass

import polars as pl

NATION = ("national", "nation", "us", "usa")
PRESIDENT = "president"


@dataclass
class PastResults:
    rows: pl.DataFrame  # year, district, office, party, candidate and votes, with the texts in lower case

    def pvi(self, district: str, parties: tuple[str, str], year: int) -> float:
        """How far the first party ran ahead of its national two-party share, in the last two presidential elections."""
        presidential = self.rows.filter(pl.col("office").str.starts_with(PRESIDENT), pl.col("year") < year)
        years = presidential["year"].unique().sort().tail(2).to_list()
        if len(years) < 2 or year - years[0] > 10:
            raise ValueError(f"the past results lack the two presidential elections before {year}")
        leans = [
            _share(presidential.filter(year=past, district=district), parties, f"{district} in {past}")
            - _share(presidential.filter(pl.col("district").is_in(NATION), year=past), parties, f"'national' in {past}")
            for past in years
        ]
        return sum(leans) / 2

    def incumbency(self, district: str, parties: tuple[str, str], year: int, incumbent: str) -> float:
        """How far the incumbent, of the first party, last ran ahead of what the PVI of that time foretold."""
        earlier = self.rows.filter(
            ~pl.col("office").str.starts_with(PRESIDENT), pl.col("year") < year, district=district
        )
        own = earlier.filter(candidate=incumbent, party=parties[0]).sort("year").tail(1)
        if own.is_empty():
            raise ValueError(f"the past results have no election of {incumbent} in {district}; give the incumbency")
        then = own["year"].item()
        share = _share(earlier.filter(year=then, office=own["office"].item()), parties, f"{district} in {then}")
        return share - (50 + self.pvi(district, parties, then) / 2)


def _share(rows: pl.DataFrame, parties: tuple[str, str], where: str) -> float:
    votes = [rows.filter(party=party)["votes"].to_list() for party in parties]
    if any(len(own) != 1 for own in votes) or not votes[0][0] + votes[1][0]:
        raise ValueError(f"the past results need one row for each of the parties {' and '.join(parties)} for {where}")
    return float(100 * votes[0][0] / (votes[0][0] + votes[1][0]))
