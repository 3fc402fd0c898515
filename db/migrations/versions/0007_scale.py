"""Weekly sums that spare a nightly run the reading of a year's posts, and indexes for one country or party."""

from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    # The first ETL run of a new release is a full one, which fills the columns.
    op.execute(
        """
        ALTER TABLE results.party_weeks ADD covered float8, ADD watched float8, ADD missed float8,
            ADD posts_watched bigint, ADD reactions_known bigint, ADD comments_known bigint,
            ADD shares_known bigint, ADD views_known bigint;
        CREATE INDEX ON core.readings (page_id);
        CREATE INDEX ON core.parties (country);
        CREATE INDEX ON core.page_totals (page_id);
        CREATE INDEX ON results.country_weeks (country, week) WHERE provisional;
        """
    )
