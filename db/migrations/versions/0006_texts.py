"""The opinion descriptor and news diets."""

from pathlib import Path

from alembic import op

from db.connection import run

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    run(op.get_bind(), Path(__file__).with_suffix(".sql").read_text())
    for dimension in ("polarity", "offensiveness", "bias", "figurativeness"):
        op.execute(f"ALTER TABLE results.text_scores ADD {dimension} real NOT NULL")
        for statistic in ("mean", "median", "trimmed_mean"):
            op.execute(f"ALTER TABLE results.opinion_periods ADD {dimension}_{statistic} float8")
        op.execute(f"ALTER TABLE results.opinion_periods ADD {dimension}_histogram integer[]")
