"""What the daemon has to remember."""

from pathlib import Path

from alembic import op

from db.connection import run

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    run(op.get_bind(), Path(__file__).with_suffix(".sql").read_text())
