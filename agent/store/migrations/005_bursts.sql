-- A commit writes every page that it has touched. These keep a burst's writes close together.

-- Notices are indexed a thousand at a time, and a search visits each thousand.
DROP INDEX notices_of_incident;
DROP INDEX notices_by_public_id;
CREATE INDEX notices_of_incident ON notices (id >> 10, incident_id) WHERE incident_id IS NOT NULL;
CREATE INDEX notices_by_public_id
ON notices (id >> 10, substr(body, instr(body, '"id":"') + 6, 8));

-- The bits of told for hung and anomaly. Unlike told, it changes only in rare runs.
ALTER TABLE runs ADD COLUMN warned INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET warned = told & 96 WHERE told & 96;
DROP INDEX runs_with_problem;
CREATE INDEX runs_with_problem ON runs (subject_id, last_at, id, facts, warned)
WHERE (facts & 1396) + warned > 0;

-- While this is set, the incident's notice is that row of notices.
ALTER TABLE incidents ADD COLUMN notice_id INTEGER;

-- A bit for each source that has seen a run of it. Only two sources make twins.
ALTER TABLE subjects ADD COLUMN sources INTEGER NOT NULL DEFAULT 0;
UPDATE subjects SET sources = (
    SELECT coalesce(sum(DISTINCT 1 << runs.seen_by), 0) FROM runs
    WHERE runs.subject_id = subjects.id
);
CREATE INDEX subjects_in_log_tables ON subjects (id) WHERE sources & 2;

-- noqa: disable=L003
CREATE TRIGGER note_source AFTER INSERT ON runs
BEGIN
    UPDATE subjects SET sources = sources | (1 << new.seen_by)
    WHERE id = new.subject_id AND NOT sources & (1 << new.seen_by);
END;

CREATE TRIGGER note_warning AFTER UPDATE OF told ON runs WHEN new.told & 96 <> new.warned
BEGIN
    UPDATE runs SET warned = told & 96 WHERE id = new.id;
END;

CREATE TRIGGER keep_notice_of_incident BEFORE DELETE ON notices
BEGIN
    UPDATE incidents SET notice = old.body, notice_id = NULL
    WHERE id = old.incident_id AND notice_id = old.id;
END;
