"""Analysts' views of the estimates."""

from db.changes import noise_margin
from db.views import attention, electorates, snapshots
from db.views.definition import Column, View
from db.views.estimate_columns import (
    FIRST_COLUMNS,
    HEADLINE,
    KEY,
    LATER_COLUMNS,
    LATER_FROZEN_COLUMNS,
    grounds,
    unplaced,
)
from db.views.shared_columns import COUNTRY, PARTY, PLATFORM, PROVISIONAL, SCALE, SIMULATED, WEEK
from db.vocabulary import MODELLED, TARGETS

_RUN_AND_TERM = """JOIN results.runs run USING (run_id)
    LEFT JOIN core.terms term ON term.country = x.country AND elected_on < x.week + 7 AND x.week + 7 <= replaced_on"""


def _week_before(alias: str, of: str) -> str:
    return f"""LEFT JOIN results.estimates {alias} ON ({alias}.country, {alias}.week, {alias}.model, {alias}.target)
                   = ({of}.country, {of}.week - 7, {of}.model, {of}.target)"""


def _is_notable(now: str, before: str) -> str:
    margin = noise_margin(f"{now}.noise", f"{before}.noise")
    change = f"{now}.value - {before}.value"
    return f"CASE WHEN {change} IS NOT NULL THEN abs({change}) > {margin} AND {now}.series_break IS NOT TRUE END"


ESTIMATES = View(
    "estimates",
    "A row for each country, week, model and target.",
    [
        *FIRST_COLUMNS,
        Column(
            "coalesce(x.series_break, false) AS series_break",
            "True if a step from the previous estimate may not have happened in this week: there is a new ballot, "
            "polls resume, a position or a joint list changes, or the parties or pages with Facebook data differ.",
        ),
        *LATER_COLUMNS,
        Column("x.value - before.value AS change", "The change from the week before.", "points"),
        Column(
            f"{_is_notable('x', 'before')} AS notable",
            "True if that change is no break, and larger than noise alone would give nine times in ten.",
        ),
        Column("coalesce(file.definition ->> 'label', x.model) AS model_label", "The model's name in plain words."),
    ],
    f"""FROM results.estimates x {_RUN_AND_TERM} {_week_before("before", "x")}
        LEFT JOIN results.models file ON (file.model, file.version) = (x.model, x.model_version)""",
)
ESTIMATE_HISTORY = View(
    "estimate_history",
    "Estimates that were published and later revised or withdrawn. Its other columns are those of estimates.",
    [*FIRST_COLUMNS, Column("x.replaced_by_run", "The run that revised it."), *LATER_FROZEN_COLUMNS],
    f"FROM results.estimate_history x {_RUN_AND_TERM}",
)
ESTIMATE_PARTIES = View(
    "estimate_parties",
    "A row for each estimate that uses Facebook, and each of its parties.",
    [
        *KEY,
        *PARTY[1:],
        Column(
            "m.move",
            "How far the party's weight on Facebook, against its latest vote, moves the estimate. "
            "An anchored estimate's moves add up to its facebook_part.",
            "points",
        ),
        HEADLINE,
        SIMULATED,
    ],
    """FROM results.estimates x, unnest(x.party_ids, x.party_moves) m (party_id, move)
       JOIN core.parties party USING (party_id) WHERE x.value IS NOT NULL""",
)


def _panel_joins(target: str) -> str:
    """Each target's headline, that of the week before, and its Facebook-only estimate."""
    facebook_only = f"""
        SELECT model FROM results.models
        WHERE active AND definition ->> 'target' = '{target}'
          AND definition ->> 'ballots' IS NULL AND definition ->> 'support' IS NULL
        ORDER BY headline DESC, model LIMIT 1"""
    headline = f"SELECT model FROM results.models WHERE headline AND definition ->> 'target' = '{target}'"
    joins = [
        f"""LEFT JOIN results.estimates {alias} ON ({alias}.country, {alias}.week, {alias}.model, {alias}.target)
                = (c.country, w.week, ({model}), '{target}')"""
        for alias, model in ((target, headline), (f"{target}_facebook", facebook_only))
    ]
    return " ".join([*joins, _week_before(f"{target}_before", target)])


def _side_by_side(target: str) -> list[Column]:
    columns = []
    for alias, what, absent in (
        (target, f"The headline estimate of {target}", "its model has no estimate for this week"),
        (f"{target}_facebook", f"The Facebook-only estimate of {target}", "no posts are covered in this week"),
    ):
        reason = f"CASE WHEN {alias}.value IS NULL THEN coalesce({alias}.reason, '{absent}') END"
        columns += [
            Column(f"{alias}.value AS {alias}", f"{what}.", SCALE),
            Column(f"{alias}.ewma AS {alias}_ewma", f"{what}, smoothed.", SCALE),
            Column(f"{alias}.model AS {alias}_model", f"{what}: its model."),
            Column(f"{reason} AS {alias}_reason", f"{what}: why it is missing."),
        ]
    return [
        *columns,
        Column(f"{target}.low AS {target}_low", "Lower end of the headline's 90% interval.", SCALE),
        Column(f"{target}.high AS {target}_high", "Upper end of that interval.", SCALE),
        Column(f"{target}.basis AS {target}_basis", "What the headline rests on: polls, blended, ballots or facebook."),
    ]


def _changes(target: str) -> list[Column]:
    return [
        Column(
            f"{target}.value - {target}_before.value AS {target}_change",
            "The headline's change from the week before.",
            "points",
        ),
        Column(f"{_is_notable(target, f'{target}_before')} AS {target}_notable", "True if that is more than noise."),
        Column(
            f"{target}_facebook.standard_error AS {target}_facebook_standard_error",
            "The standard error of the Facebook-only estimate.",
            "points",
        ),
    ]


_PANEL_ESTIMATES = [alias for target in TARGETS for alias in (target, f"{target}_facebook")]
_IS_PROVISIONAL = " OR ".join(f"{alias}.provisional" for alias in _PANEL_ESTIMATES)
_BALLOT_DATES = ", ".join(f"{alias}.ballot_date" for alias in _PANEL_ESTIMATES)
PANEL = View(
    "panel",
    "Exactly one row for each country and week, from the first week of any country to the last.",
    [
        Column("c.country", COUNTRY.description),
        Column("w.week", WEEK.description),
        *(column for target in TARGETS for column in _side_by_side(target)),
        Column(f"greatest({_BALLOT_DATES}) AS ballot_date", "The latest ballot before the end of the week."),
        Column(f"coalesce({_IS_PROVISIONAL}, false) AS provisional", PROVISIONAL.description),
        SIMULATED,
        *(column for target in TARGETS for column in _changes(target)),
        *grounds("ideology"),
        *unplaced("ideology"),
    ],
    f"""FROM core.countries c
        CROSS JOIN (
            SELECT generate_series(min(week), max(week), interval '7 days')::date FROM results.estimates
        ) w (week)
        {" ".join(map(_panel_joins, TARGETS))}""",
)

BREAKS = View(
    "breaks",
    "A row for each break in a series: a step there may come from the data and not from politics.",
    [COUNTRY, WEEK, Column("x.series", "The model or the party."), Column("x.cause", "What changed."), PLATFORM],
    f"""FROM (
            SELECT country, week, model AS series,
                   CASE WHEN polls IS NULL THEN 'its parties, their pages or positions, its anchor or its basis'
                        ELSE 'a new ballot, the first poll after a long time, a joint list, or a dated position'
                   END AS cause,
                   CASE WHEN polls IS NULL THEN '{MODELLED}' END AS platform
            FROM results.estimates WHERE series_break
            UNION ALL
            SELECT country, week, party, 'the source of its counts, or their age', platform FROM analytics.party_weeks
            WHERE series_break
            UNION ALL
            SELECT DISTINCT party.country, date_trunc('week', changed_at)::date, party.short_name,
                   'its own pages', platform
            FROM core.page_changes JOIN core.parties party USING (party_id)
        ) x""",
)

VIEWS = [
    ESTIMATES,
    PANEL,
    BREAKS,
    ESTIMATE_PARTIES,
    ESTIMATE_HISTORY,
    *electorates.VIEWS,
    *attention.VIEWS,
    *snapshots.VIEWS,
]
