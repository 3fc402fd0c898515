-- Evidence is the kept part of a reply, and nothing else.
-- The views are renamed in place too, so that users' own views on them survive.
DO $$ DECLARE found record; BEGIN
    FOR found IN
        SELECT table_schema, table_name, column_name FROM information_schema.columns
        WHERE table_schema IN ('results', 'analytics') AND column_name IN ('evidence_date', 'evidence_age_days')
    LOOP
        EXECUTE format('ALTER TABLE %I.%I RENAME %I TO %I', found.table_schema, found.table_name,
                       found.column_name, replace(found.column_name, 'evidence', 'data'));
    END LOOP;
END $$;

ALTER TABLE core.hashtags ADD platform text NOT NULL DEFAULT 'mastodon';
ALTER TABLE core.hashtags ALTER platform DROP DEFAULT;

-- A news study that left out the articles without tags has to be made again.
UPDATE results.kept SET fingerprint = '', out_of_date = true
WHERE kind LIKE 'news %' AND EXISTS (
    SELECT FROM core.news_articles
    WHERE outcome = 'ok' AND article_id NOT IN (SELECT article_id FROM results.news_vectors));
