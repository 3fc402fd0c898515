"""Links to other sources, joint lists and the length of a term."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute(
        """
        ALTER TABLE core.countries ADD term_years integer NOT NULL DEFAULT 5;
        -- A member's part of a joint list, relative to the other members'.
        ALTER TABLE core.representations ADD weight float8 NOT NULL DEFAULT 1 CHECK (weight > 0);
        -- CHES reuses its ids, so each wave is a source of its own.
        CREATE TABLE core.party_ids (
            source text,
            source_id text,
            party_id integer NOT NULL REFERENCES core.parties,
            PRIMARY KEY (source, source_id, party_id)
        );
        CREATE INDEX ON core.party_ids (party_id);
        """
    )
