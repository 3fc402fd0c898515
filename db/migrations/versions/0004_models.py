"""Page totals, users' models, their scores, anchored estimates and snapshots."""

from pathlib import Path

from alembic import op

from db.connection import run

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    run(op.get_bind(), Path(__file__).with_suffix(".sql").read_text())
