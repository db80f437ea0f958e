-- What can have an incident: a package, a job, or a part that the relay depends on.
CREATE TABLE subjects (
    id INTEGER PRIMARY KEY,
    sort INTEGER NOT NULL,
    server TEXT NOT NULL,
    name TEXT NOT NULL,
    server_key TEXT NOT NULL,
    name_key TEXT NOT NULL,
    -- The Agent job that last ran this package.
    job TEXT,
    succeeded_at INTEGER,
    -- The configured schedule that expected_at follows: empty for none, NULL until looked up.
    schedule TEXT,
    agent_next_run_at INTEGER,
    expected_at INTEGER,
    check_at INTEGER,
    -- For a part: what is wrong, since when, and when that was last seen (NULL if it cannot pass).
    trouble TEXT,
    trouble_at INTEGER,
    trouble_seen_at INTEGER,
    touched_at INTEGER NOT NULL
);

CREATE UNIQUE INDEX subjects_by_name ON subjects (sort, name_key, server_key);
CREATE INDEX subjects_to_plan ON subjects (id) WHERE schedule IS NULL;
CREATE INDEX subjects_to_check ON subjects (check_at) WHERE check_at IS NOT NULL;

-- A row of runs without seen_by is no run: it holds a notice or an event that belongs to none.
ALTER TABLE runs ADD COLUMN seen_by INTEGER;
ALTER TABLE runs ADD COLUMN subject_id INTEGER;
ALTER TABLE runs ADD COLUMN execution_id TEXT COLLATE NOCASE;
ALTER TABLE runs ADD COLUMN parent_execution_id TEXT COLLATE NOCASE;
ALTER TABLE runs ADD COLUMN server_execution_id TEXT;
ALTER TABLE runs ADD COLUMN project TEXT;
ALTER TABLE runs ADD COLUMN job TEXT;
ALTER TABLE runs ADD COLUMN first_at INTEGER;
ALTER TABLE runs ADD COLUMN last_at INTEGER;
-- Set while the run is open: when to ask whether it hangs.
ALTER TABLE runs ADD COLUMN watch_at INTEGER;
ALTER TABLE runs ADD COLUMN incident_id INTEGER;

CREATE TEMP TABLE known_runs AS
SELECT
    run_id AS id,
    min(json_extract(body, '$.server')) AS server,
    min(json_extract(body, '$.package')) AS package,
    min(json_extract(body, '$.execution_id')) AS execution_id,
    min(json_extract(body, '$.parent_execution_id')) AS parent_execution_id,
    nullif(max(json_extract(body, '$.server_execution_id')), '0') AS server_execution_id,
    min(happened_at) AS first_at,
    max(happened_at) AS last_at
FROM events WHERE json_valid(body) GROUP BY run_id;

INSERT OR IGNORE INTO subjects (sort, server, name, server_key, name_key, touched_at)
SELECT
    0 AS sort, server, package, casefold(server) AS server_key, casefold(package) AS name_key,
    last_at
FROM known_runs ORDER BY last_at DESC;

-- Runs that are open stay unwatched, or an upgrade would alert on every package ever killed.
UPDATE runs SET
    seen_by = 0, subject_id = s.id, execution_id = k.execution_id,
    parent_execution_id = k.parent_execution_id, server_execution_id = k.server_execution_id,
    first_at = k.first_at, last_at = k.last_at
FROM known_runs AS k
INNER JOIN subjects AS s
    ON s.sort = 0 AND s.name_key = casefold(k.package) AND s.server_key = casefold(k.server)
WHERE runs.id = k.id;

DROP TABLE known_runs;

CREATE INDEX runs_of_subject ON runs (subject_id, seen_by, last_at);
CREATE INDEX runs_by_execution_id ON runs (execution_id);
CREATE INDEX runs_of_parent ON runs (parent_execution_id) WHERE parent_execution_id IS NOT NULL;
CREATE INDEX runs_of_execution ON runs (server_execution_id, seen_by)
WHERE server_execution_id IS NOT NULL;
CREATE INDEX runs_to_watch ON runs (watch_at) WHERE watch_at IS NOT NULL;
CREATE INDEX runs_open ON runs (subject_id) WHERE watch_at IS NOT NULL;

-- Each source measures in its own way, so each has its own history of a subject.
CREATE TABLE baselines (
    subject_id INTEGER NOT NULL,
    seen_by INTEGER NOT NULL,
    project TEXT NOT NULL,
    samples BLOB NOT NULL,
    PRIMARY KEY (subject_id, seen_by, project)
);

CREATE TABLE incidents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    public_id TEXT NOT NULL,
    subject_id INTEGER NOT NULL,
    project TEXT,
    -- The latest problem: its kind, what tells it from others, its run, and its number.
    kind INTEGER NOT NULL,
    signature TEXT NOT NULL,
    run_id INTEGER,
    times INTEGER NOT NULL,
    -- The number of the first problem with that signature, and its notice.
    news INTEGER NOT NULL,
    notice TEXT NOT NULL,
    opened_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    closed_at INTEGER,
    acked_at INTEGER,
    remind_at INTEGER,
    -- Why nobody is told for now.
    muted TEXT,
    awaits_more INTEGER NOT NULL,
    -- When it last gained a problem, or closed.
    touched_at INTEGER NOT NULL
);

CREATE INDEX incidents_of_subject ON incidents (subject_id);
CREATE INDEX incidents_open ON incidents (subject_id) WHERE closed_at IS NULL;
CREATE INDEX incidents_to_remind ON incidents (remind_at) WHERE remind_at IS NOT NULL;

-- What each channel has heard of an incident: up to which problem, and in which delivery.
CREATE TABLE hearings (
    incident_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    times INTEGER NOT NULL,
    delivery_id INTEGER NOT NULL,
    recovered INTEGER NOT NULL,
    PRIMARY KEY (incident_id, channel)
) WITHOUT ROWID;

ALTER TABLE notices ADD COLUMN incident_id INTEGER;

-- Set, with the state dropped, when the channel was spared the notice.
ALTER TABLE deliveries ADD COLUMN withheld TEXT;
-- A delivery of another run that must go first.
ALTER TABLE deliveries ADD COLUMN follows INTEGER;
-- Pending deliveries that share this go out as one digest.
ALTER TABLE deliveries ADD COLUMN digest_key TEXT;
-- Whether the channel's fallback may yet have to take it.
ALTER TABLE deliveries ADD COLUMN has_fallback INTEGER NOT NULL DEFAULT 0;

CREATE INDEX deliveries_to_digest ON deliveries (channel, digest_key)
WHERE state = 'pending' AND digest_key IS NOT NULL;
CREATE INDEX deliveries_with_fallback ON deliveries (channel) WHERE has_fallback = 1;

CREATE TABLE storms (
    channel TEXT NOT NULL,
    storm_key TEXT NOT NULL,
    notices INTEGER NOT NULL,
    rounds INTEGER NOT NULL,
    round_ends_at INTEGER NOT NULL,
    touched_at INTEGER NOT NULL,
    PRIMARY KEY (channel, storm_key)
) WITHOUT ROWID;

CREATE TABLE mutes (
    pattern TEXT NOT NULL COLLATE NOCASE,
    server TEXT NOT NULL COLLATE NOCASE,
    until_at INTEGER NOT NULL,
    reason TEXT,
    PRIMARY KEY (pattern, server)
) WITHOUT ROWID; -- noqa: L003
