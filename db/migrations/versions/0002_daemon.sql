ALTER TABLE queue.pages
    ADD next_visit_at timestamptz,
    ADD at_risk_at timestamptz,  -- from then on, putting the visit off may lose posts
    ADD last_outcome text;

CREATE TABLE queue.backfills (
    page_id integer REFERENCES core.pages,
    route text,
    since timestamptz NOT NULL,
    until timestamptz,
    started_at timestamptz NOT NULL,
    cursor text NOT NULL,
    reached timestamptz NOT NULL,
    PRIMARY KEY (page_id, route)
);

CREATE TABLE queue.chores (name text PRIMARY KEY, started_at timestamptz NOT NULL, done_at timestamptz, error text);

CREATE TABLE queue.alerts (
    alert_id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    problem text NOT NULL,
    message text NOT NULL,
    raised_at timestamptz NOT NULL,
    cleared_at timestamptz,
    announced text CHECK (announced IN ('raised', 'cleared'))
);
-- Prevents one problem from being raised twice.
CREATE UNIQUE INDEX ON queue.alerts (problem) WHERE cleared_at IS NULL;

-- Whole replies, gzipped, with commenters' names in them: for the operator alone, briefly, and in no backup.
CREATE TABLE queue.raw_replies (batch_id bigint PRIMARY KEY, kept_at timestamptz NOT NULL, bodies bytea[] NOT NULL);
