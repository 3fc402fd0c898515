"""Reference data, observations and results."""

from pathlib import Path

from alembic import op

from db.connection import run

revision = "0001"
down_revision = None

# Spelled out here because a migration must not change when the program's own list does.
FEATURES = ["posts", "posts_per_day", "followers", "page_likes"] + [
    f"{count}_{statistic}"
    for count in ("reactions", "comments", "shares", "views")
    for statistic in ("total", "mean", "median", "daily_median", "weekly_median")
]


def upgrade() -> None:
    run(op.get_bind(), Path(__file__).with_suffix(".sql").read_text())
    for feature in FEATURES:
        whole = feature in ("posts", "followers", "page_likes") or feature.endswith("_total")
        op.execute(f"ALTER TABLE results.party_weeks ADD {feature} {'bigint' if whole else 'float8'}")
        if feature == "posts" or feature.endswith("_total"):
            op.execute(f"ALTER TABLE results.party_weeks ADD {feature}_estimated float8")
            op.execute(f"ALTER TABLE results.country_weeks ADD {feature} bigint")
        for index in ("ideology", "polarization"):
            op.execute(f"ALTER TABLE results.country_weeks ADD {index}_{feature} float8")
