"""The date of an estimate's data, the platform of each hashtag, and news studies that lack articles."""

from pathlib import Path

from alembic import op

from db.connection import run

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    run(op.get_bind(), Path(__file__).with_suffix(".sql").read_text())
