-- The current format of the spool. A new spool is created from this file, and a test checks that
-- the migrations arrive at the same tables and indexes.
--
-- Columns that end in _at hold milliseconds since 1970. Those that end in _due hold the service's
-- monotonic clock, and are reset when it starts. A _key is case-folded text, and a _hash is
-- text_hash() of such keys. Enums and flags are those of the C struct with the table's name.
--
-- A commit writes every page that it has touched. So the indexes on random ids begin with
-- id >> 10, which keeps a burst's writes together; a search visits each block of 1,024 rows.

CREATE TABLE state (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

INSERT INTO state (name, value) VALUES ('spool_id', lower(hex(randomblob(16))));

-- events/ ----------------------------------------------------------------------------------------

-- A bit for each source that has sent an event of the server, and SOURCE_MASK_HAS_LINKS.
CREATE TABLE server_sources (
    server_key TEXT PRIMARY KEY,
    source_mask INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE observations (
    id INTEGER PRIMARY KEY,
    -- The lowest id among the observations of its execution; its own until it is correlated.
    execution_id INTEGER NOT NULL,
    public_key TEXT NOT NULL,
    source INTEGER NOT NULL,
    server TEXT NOT NULL,
    package TEXT NOT NULL,
    package_key TEXT NOT NULL,
    name_hash INTEGER NOT NULL,
    external_id TEXT NOT NULL,
    external_id_hash INTEGER NOT NULL,
    flags INTEGER NOT NULL,
    first_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    recorded_at INTEGER NOT NULL,
    stored_at INTEGER NOT NULL,
    event_count INTEGER NOT NULL,
    last_event_id INTEGER NOT NULL,
    catalog_id TEXT,
    parent_external_id TEXT,
    project TEXT,
    project_key TEXT,
    environment TEXT,
    environment_key TEXT,
    job_id TEXT,
    last_error_at INTEGER
);

CREATE INDEX observations_by_external_id ON observations (external_id_hash, name_hash);
CREATE INDEX observations_by_time ON observations (name_hash, source, last_at);
CREATE INDEX observations_by_public_key ON observations (id >> 10, public_key);
CREATE INDEX observations_by_catalog_id ON observations (catalog_id, source, first_at)
WHERE catalog_id IS NOT NULL;
CREATE INDEX observations_by_catalog_name ON observations (catalog_id, name_hash, first_at)
WHERE catalog_id IS NOT NULL;
CREATE INDEX observations_of_execution ON observations (execution_id) WHERE execution_id <> id;
CREATE INDEX observations_unfinished ON observations (id)
WHERE started_at IS NOT NULL AND finished_at IS NULL;

-- Events of one observation that arrived together: one JSON object a line. An id is never reused,
-- as the service reads new rows by a cursor, which is the state 'event cursor of relay'.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    observation_id INTEGER NOT NULL,
    bodies TEXT NOT NULL
);

CREATE INDEX events_of_observation ON events (observation_id);

-- One row for each event that has an id or comes from an outbox.
CREATE TABLE event_receipts (
    id INTEGER PRIMARY KEY,
    -- Both are 0 for an outbox row or a stored line that is no valid event.
    observation_id INTEGER NOT NULL,
    event_id INTEGER NOT NULL,
    deduplication_key TEXT,
    is_start INTEGER NOT NULL,
    -- The notification that carries the event, or 0 and the reason for none; NULL until evaluated.
    notification_id INTEGER,
    reason TEXT,
    quarantined_at INTEGER,
    -- The [server] section and the row of its outbox, and the changes not yet written back to it.
    server TEXT,
    outbox_id INTEGER,
    unreported_count INTEGER NOT NULL DEFAULT 0
);

CREATE UNIQUE INDEX receipts_of_observation ON event_receipts (observation_id, deduplication_key);
CREATE UNIQUE INDEX receipts_by_outbox_id ON event_receipts (server, outbox_id)
WHERE server IS NOT NULL;
CREATE INDEX receipts_of_notification ON event_receipts (notification_id)
WHERE notification_id > 0 AND server IS NOT NULL;
CREATE INDEX receipts_to_report ON event_receipts (server, outbox_id) WHERE unreported_count > 0;
CREATE INDEX receipts_quarantined ON event_receipts (quarantined_at)
WHERE quarantined_at IS NOT NULL;

-- executions/ ------------------------------------------------------------------------------------

CREATE TABLE loads (
    id INTEGER PRIMARY KEY,
    name_hash INTEGER NOT NULL,
    is_job INTEGER NOT NULL,
    server TEXT NOT NULL,
    server_key TEXT NOT NULL,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    project TEXT,
    project_key TEXT NOT NULL DEFAULT '',
    job_id TEXT,
    job TEXT,
    has_several_jobs INTEGER NOT NULL DEFAULT 0,
    source_mask INTEGER NOT NULL DEFAULT 0,
    first_run_at INTEGER,
    last_run_at INTEGER,
    succeeded_at INTEGER,
    outcome_history INTEGER NOT NULL DEFAULT 0,
    recovered_at INTEGER,
    relapse_count INTEGER NOT NULL DEFAULT 0,
    baseline_steps TEXT,
    agent_state INTEGER NOT NULL DEFAULT 0,
    agent_next_run_at INTEGER,
    schedule TEXT,
    expected_at INTEGER,
    check_at INTEGER,
    miss_count INTEGER NOT NULL DEFAULT 0,
    missed_window TEXT,
    retired_at INTEGER,
    updated_at INTEGER NOT NULL
);

CREATE INDEX loads_by_name_hash ON loads (name_hash, project_key);
CREATE INDEX loads_by_name_key ON loads (name_key);
CREATE INDEX loads_by_job_id ON loads (server_key, job_id) WHERE job_id IS NOT NULL;
CREATE INDEX loads_to_plan ON loads (id) WHERE schedule IS NULL;
CREATE INDEX loads_to_check ON loads (check_at) WHERE check_at IS NOT NULL;
CREATE INDEX loads_missed_in_window ON loads (id) WHERE missed_window IS NOT NULL;

-- Each source measures differently, so each has its own samples. The environment '*' comes from a
-- migration, and stands in for any environment that has no row yet.
CREATE TABLE baselines (
    load_id INTEGER NOT NULL,
    source INTEGER NOT NULL,
    environment_key TEXT NOT NULL,
    samples BLOB NOT NULL,
    PRIMARY KEY (load_id, source, environment_key)
);

-- The packages that a job runs, from Agent's definitions and from earlier executions.
CREATE TABLE job_steps (
    package_key TEXT NOT NULL,
    job_load_id INTEGER NOT NULL,
    step TEXT NOT NULL,
    retry_attempts INTEGER NOT NULL DEFAULT 0,
    is_tolerated INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (package_key, job_load_id, step)
) WITHOUT ROWID;

CREATE INDEX job_steps_of_job ON job_steps (job_load_id);

CREATE TABLE executions (
    id INTEGER PRIMARY KEY,
    load_id INTEGER NOT NULL,
    public_key TEXT NOT NULL,
    source INTEGER NOT NULL,
    source_mask INTEGER NOT NULL,
    external_id TEXT NOT NULL,
    catalog_id TEXT,
    environment TEXT,
    environment_key TEXT,
    parent_id INTEGER,
    awaited_parent_hash INTEGER,
    job_execution_id INTEGER,
    job TEXT,
    job_step TEXT,
    job_attempt INTEGER NOT NULL DEFAULT 0,
    link_flags INTEGER NOT NULL DEFAULT 0,
    flags INTEGER NOT NULL,
    status INTEGER NOT NULL,
    has_problem INTEGER NOT NULL,
    first_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    abandoned_at INTEGER,
    recorded_at INTEGER,
    stored_at INTEGER NOT NULL,
    duration_ms INTEGER,
    rows_read INTEGER,
    rows_loaded INTEGER,
    rows_rejected INTEGER,
    reject_reasons TEXT,
    cause TEXT,
    allowed_failures TEXT,
    incident_id INTEGER,
    notified_kinds INTEGER NOT NULL DEFAULT 0,
    measured_sources INTEGER NOT NULL DEFAULT 0,
    reported_problems TEXT,
    suppression_reason TEXT,
    waiting_since_at INTEGER,
    evaluation_due INTEGER,
    watch_at INTEGER
);

CREATE INDEX executions_of_load ON executions (load_id, last_at);
CREATE INDEX executions_with_problem ON executions (load_id, last_at) WHERE has_problem;
CREATE INDEX executions_open ON executions (load_id, last_at) WHERE watch_at IS NOT NULL;
CREATE INDEX executions_to_watch ON executions (watch_at) WHERE watch_at IS NOT NULL;
CREATE INDEX executions_to_evaluate ON executions (evaluation_due, last_at)
WHERE evaluation_due IS NOT NULL;
CREATE INDEX executions_of_parent ON executions (parent_id, has_problem)
WHERE parent_id IS NOT NULL;
CREATE INDEX executions_of_job ON executions (job_execution_id) WHERE job_execution_id IS NOT NULL;
CREATE INDEX executions_awaiting_parent ON executions (awaited_parent_hash, first_at)
WHERE awaited_parent_hash IS NOT NULL;

-- Each attempt at a step in a job's execution.
CREATE TABLE step_attempts (
    execution_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    step TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    package TEXT,
    package_key TEXT,
    catalog_id TEXT,
    from_at INTEGER NOT NULL,
    until_at INTEGER NOT NULL,
    link_flags INTEGER NOT NULL,
    next_steps TEXT,
    PRIMARY KEY (execution_id, position)
) WITHOUT ROWID;

CREATE INDEX step_attempts_by_package ON step_attempts (package_key, until_at)
WHERE package_key IS NOT NULL;
CREATE INDEX step_attempts_by_catalog_id ON step_attempts (catalog_id, until_at)
WHERE catalog_id IS NOT NULL;

-- notifications/ ---------------------------------------------------------------------------------

CREATE TABLE notifications (
    id INTEGER PRIMARY KEY,
    public_id TEXT NOT NULL,
    kind INTEGER NOT NULL,
    severity INTEGER NOT NULL,
    server_key TEXT,
    -- NULL for one that is about no execution, no load or no incident.
    execution_id INTEGER,
    load_id INTEGER,
    incident_id INTEGER,
    created_at INTEGER NOT NULL,
    awaited_summary TEXT,
    summary TEXT,
    -- Whether the body is exactly the public JSON, so that a webhook can post it unparsed.
    is_public_body INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL
);

CREATE INDEX notifications_of_execution ON notifications (execution_id, load_id);
CREATE INDEX notifications_by_public_id ON notifications (id >> 10, public_id);
CREATE INDEX notifications_awaiting_summary ON notifications (awaited_summary)
WHERE awaited_summary IS NOT NULL;

-- policy/ ----------------------------------------------------------------------------------------

CREATE TABLE mutes (
    pattern TEXT NOT NULL COLLATE NOCASE,
    server TEXT NOT NULL COLLATE NOCASE,
    until_at INTEGER NOT NULL,
    reason TEXT,
    PRIMARY KEY (pattern, server)
) WITHOUT ROWID;

-- summary/ ---------------------------------------------------------------------------------------

CREATE TABLE summaries (
    summary_key TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    -- The body of the notification that requested it.
    notification TEXT NOT NULL,
    summary TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    request_due INTEGER NOT NULL DEFAULT 0,
    updated_at INTEGER NOT NULL
);

CREATE INDEX summaries_to_request ON summaries (request_due) WHERE state = 'pending';

-- delivery/ --------------------------------------------------------------------------------------

-- Pending sends only. Those of one execution leave a channel in the order of notification_id.
CREATE TABLE send_queue (
    notification_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    -- A further notification whose send on this channel must end first.
    after_notification_id INTEGER,
    attempts INTEGER NOT NULL DEFAULT 0,
    send_due INTEGER NOT NULL DEFAULT 0,
    last_error TEXT,
    -- Sends that share this go out as one digest.
    digest_key TEXT,
    -- Whether the channel's fallback may yet have to take it.
    has_fallback INTEGER NOT NULL DEFAULT 0,
    -- For a send that adds the summary to a delivered message: the channel's id of that message.
    edited_message TEXT,
    PRIMARY KEY (notification_id, channel)
) WITHOUT ROWID;

CREATE INDEX send_queue_of_channel ON send_queue (channel);
CREATE INDEX send_queue_by_due ON send_queue (channel, send_due);
CREATE INDEX send_queue_by_digest ON send_queue (channel, digest_key) WHERE digest_key IS NOT NULL;
CREATE INDEX send_queue_with_fallback ON send_queue (channel) WHERE has_fallback;

-- The final result of one notification on one channel.
CREATE TABLE deliveries (
    notification_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    -- delivered, parked, dropped or withheld
    result TEXT NOT NULL,
    finished_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    last_error TEXT,
    suppression_reason TEXT,
    has_fallback INTEGER NOT NULL DEFAULT 0,
    -- The channel's id of a message that went out without the summary, and can be edited.
    editable_message TEXT,
    -- As in send_queue, for `etlrelay retry`.
    after_notification_id INTEGER,
    digest_key TEXT,
    PRIMARY KEY (notification_id, channel)
) WITHOUT ROWID;

CREATE INDEX deliveries_parked ON deliveries (channel) WHERE result = 'parked';
CREATE INDEX deliveries_with_fallback ON deliveries (channel) WHERE has_fallback;

-- How many of the stored deliveries each channel has delivered, and when it last did.
CREATE TABLE channel_totals (
    channel TEXT PRIMARY KEY,
    delivered INTEGER NOT NULL,
    delivered_at INTEGER
) WITHOUT ROWID;

-- Up to which of an incident's problems each channel has been notified, and by which notification.
CREATE TABLE incident_channels (
    incident_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    problem_count INTEGER NOT NULL,
    notification_id INTEGER NOT NULL,
    is_recovered INTEGER NOT NULL,
    PRIMARY KEY (incident_id, channel)
) WITHOUT ROWID;

CREATE TABLE storms (
    channel TEXT NOT NULL,
    storm_key TEXT NOT NULL,
    notification_count INTEGER NOT NULL,
    round_count INTEGER NOT NULL,
    round_ends_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (channel, storm_key)
) WITHOUT ROWID;

-- incidents/ -------------------------------------------------------------------------------------

-- A connection, source or channel of a server or of the relay. It works while `error` is NULL.
CREATE TABLE outages (
    id INTEGER PRIMARY KEY,
    server TEXT NOT NULL,
    server_key TEXT NOT NULL,
    component TEXT NOT NULL,
    component_key TEXT NOT NULL,
    error TEXT,
    started_at INTEGER,
    -- When the error was last seen; NULL for one that lasts until something is changed.
    seen_at INTEGER,
    UNIQUE (server_key, component_key)
);

CREATE TABLE incidents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    public_id TEXT NOT NULL,
    -- One of these two is set.
    load_id INTEGER,
    outage_id INTEGER,
    environment_key TEXT,
    root_load_id INTEGER,
    job_load_id INTEGER,
    job_step TEXT,
    pending_steps TEXT,
    skipped_steps TEXT,
    kind INTEGER NOT NULL,
    severity INTEGER NOT NULL,
    flags INTEGER NOT NULL DEFAULT 0,
    source INTEGER NOT NULL DEFAULT 0,
    signature TEXT NOT NULL,
    execution_id INTEGER,
    notification_id INTEGER,
    problem_count INTEGER NOT NULL,
    alert_number INTEGER NOT NULL,
    opened_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    recorded_at INTEGER,
    previous_at INTEGER,
    alerted_at INTEGER,
    started_late_at INTEGER,
    stable_at INTEGER,
    closed_by_execution_id INTEGER,
    closed_at INTEGER,
    acked_at INTEGER,
    remind_at INTEGER,
    suppression_reason TEXT,
    pending_resolution TEXT,
    note TEXT,
    updated_at INTEGER NOT NULL
);

CREATE INDEX incidents_by_public_id ON incidents (public_id);
CREATE INDEX incidents_of_load ON incidents (load_id);
CREATE INDEX incidents_open ON incidents (load_id) WHERE closed_at IS NULL;
CREATE INDEX incidents_open_by_root ON incidents (root_load_id) WHERE closed_at IS NULL;
CREATE INDEX incidents_open_by_job ON incidents (job_load_id) WHERE closed_at IS NULL;
CREATE INDEX incidents_to_remind ON incidents (remind_at) WHERE remind_at IS NOT NULL;
CREATE INDEX incidents_to_recover ON incidents (stable_at) WHERE stable_at IS NOT NULL;
CREATE INDEX incidents_to_resolve ON incidents (id) WHERE pending_resolution IS NOT NULL;

-- How often a load failed with one fingerprint on one day (UTC).
CREATE TABLE recurrences (
    failure_key TEXT NOT NULL,
    day_number INTEGER NOT NULL,
    times INTEGER NOT NULL,
    PRIMARY KEY (failure_key, day_number)
) WITHOUT ROWID;
