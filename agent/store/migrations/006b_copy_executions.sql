-- Each run becomes one observation and one execution with the run's id. The program then
-- correlates them and computes their status, totals and causes: see 'rebuild cursor of relay'.
-- A row of runs without seen_by is no run; it only holds notices or an invalid outbox row.

REPLACE INTO state (name, value) SELECT name, value FROM old_state;

-- Early versions stored the end of a pause without its length.
UPDATE state SET value = value || ' ' || :max_pause_ms
WHERE name GLOB 'pause of *' AND instr(value, ' ') = 0;

INSERT INTO state (name, value) VALUES
('rebuild cursor of relay', '0'),
('event cursor of relay', (SELECT coalesce(max(id), 0) FROM old_events));

-- Loads ------------------------------------------------------------------------------------------

-- A subject becomes one load for each of its projects. What has no project goes to the project
-- that ran last, whose load keeps the subject's id.
CREATE TEMP TABLE subject_projects (
    subject_id INTEGER NOT NULL,
    project_key TEXT NOT NULL,
    project TEXT,
    load_id INTEGER NOT NULL,
    PRIMARY KEY (subject_id, project_key)
) WITHOUT ROWID;

INSERT INTO subject_projects (subject_id, project_key, project, load_id)
SELECT
    subject_id, project_key, project,
    iif(
        row_number() OVER (PARTITION BY subject_id ORDER BY used_at DESC, project_key ASC) = 1,
        subject_id,
        (SELECT max(id) FROM subjects) + row_number() OVER (ORDER BY subject_id, project_key)
    ) AS load_id
FROM (
    SELECT subject_id, casefold(project) AS project_key, project, max(used_at) AS used_at
    FROM (
        SELECT subject_id, project, max(last_at) AS used_at FROM runs
        WHERE seen_by IS NOT NULL GROUP BY subject_id, project
        UNION ALL
        SELECT subject_id, project, 0 AS used_at FROM old_baselines
        UNION ALL
        SELECT subject_id, project, 0 AS used_at FROM old_incidents
    )
    WHERE project <> '' AND subject_id IN (SELECT id FROM subjects WHERE sort = :subject_package)
    GROUP BY subject_id, casefold(project)
);

INSERT INTO loads (
    id, name_hash, is_job, server, server_key, name, name_key, project, project_key, job,
    has_several_jobs, source_mask, succeeded_at, agent_next_run_at, schedule, expected_at,
    check_at, updated_at
)
SELECT
    coalesce(p.load_id, s.id) AS id,
    text_hash(iif(s.sort = :subject_job, 'job', 'package'), s.server_key, s.name_key) AS name_hash,
    s.sort = :subject_job AS is_job,
    s.server, s.server_key, s.name, s.name_key, p.project,
    coalesce(p.project_key, '') AS project_key,
    nullif(s.job, '') AS job,
    s.job IS '' AS has_several_jobs,
    s.sources, s.succeeded_at, s.agent_next_run_at, s.schedule, s.expected_at, s.check_at,
    s.touched_at
FROM subjects AS s
LEFT JOIN subject_projects AS p ON p.subject_id = s.id
WHERE s.sort <> :subject_component;

-- One source can have had samples with the project and without; the longer series is kept.
INSERT OR IGNORE INTO baselines (load_id, source, environment_key, samples)
SELECT coalesce(p.load_id, b.subject_id) AS load_id, b.seen_by, '' AS environment_key, b.samples
FROM old_baselines AS b
LEFT JOIN subject_projects AS p
    ON p.subject_id = b.subject_id AND p.project_key = casefold(b.project)
ORDER BY length(b.samples) DESC;

-- Format 5 did not record the environment, so each environment starts from these samples.
INSERT INTO baselines (load_id, source, environment_key, samples)
SELECT load_id, source, '*' AS environment_key, samples FROM baselines
WHERE load_id IN (SELECT load_id FROM subject_projects);

-- Events -----------------------------------------------------------------------------------------

INSERT INTO events (id, observation_id, bodies)
SELECT e.id, e.run_id, e.body FROM old_events AS e
CROSS JOIN runs AS r ON r.id = e.run_id
WHERE r.seen_by IS NOT NULL AND NOT e.set_aside;

-- The key of an invalid outbox row is the run_key of the row that held it.
INSERT INTO event_receipts (
    id, observation_id, event_id, deduplication_key, is_start, notification_id, reason,
    quarantined_at, server, outbox_id, unreported_count
)
SELECT
    e.id,
    iif(r.seen_by IS NULL OR e.set_aside, 0, r.id) AS observation_id,
    iif(r.seen_by IS NULL OR e.set_aside, 0, e.id) AS event_id,
    CASE
        WHEN r.seen_by IS NULL AND e.body = '' THEN r.run_key
        WHEN r.seen_by IS NOT NULL AND NOT e.set_aside THEN e.repeat_key
    END AS deduplication_key,
    e.is_start,
    iif(r.seen_by IS NULL, coalesce(e.notice_id, 0), e.notice_id) AS notification_id,
    e.reason,
    iif(e.set_aside, e.happened_at, NULL) AS quarantined_at,
    iif(e.outbox_id IS NULL, NULL, e.source) AS server,
    e.outbox_id,
    iif(e.outbox_id IS NULL, 0, e.unreported) AS unreported_count
FROM old_events AS e
CROSS JOIN runs AS r ON r.id = e.run_id
WHERE e.set_aside OR e.source IS NOT NULL OR (e.repeat_key IS NOT NULL AND r.seen_by IS NOT NULL);

CREATE TEMP TABLE event_totals (
    run_id INTEGER PRIMARY KEY,
    event_count INTEGER NOT NULL,
    last_event_id INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    last_error_at INTEGER,
    flags INTEGER NOT NULL
);

INSERT INTO event_totals
SELECT
    run_id, count(*) AS event_count, max(id) AS last_event_id,
    min(happened_at) FILTER (WHERE is_start) AS started_at,
    min(happened_at) FILTER (WHERE kind = 'run_finished') AS finished_at,
    max(happened_at) FILTER (WHERE kind = 'error') AS last_error_at,
    iif(max(source IS NOT NULL), :flag_from_outbox, 0)
    | iif(max(source IS NOT NULL OR repeat_key IS NOT NULL), :flag_has_receipts, 0)
    | iif(max(catalog_id IS '0'), :flag_outside_catalog, 0)
    | iif(max(is_replay AND is_start), :flag_replayed_start, 0)
    | iif(max(is_replay AND kind IS 'run_finished'), :flag_replayed_end, 0) AS flags
FROM (
    SELECT
        id, run_id, happened_at, is_start, source, repeat_key,
        source IS NOT NULL AND outbox_id IS NULL AS is_replay,
        iif(json_valid(body), json_extract(body, '$.kind'), NULL) AS kind,
        iif(json_valid(body), json_extract(body, '$.server_execution_id'), NULL) AS catalog_id
    FROM old_events WHERE NOT set_aside
)
GROUP BY run_id;

-- A run that came in a handover record has no events until the outbox replays them.
INSERT INTO observations (
    id, execution_id, public_key, source, server, package, package_key, name_hash, external_id,
    external_id_hash, flags, first_at, last_at, started_at, finished_at, last_error_at,
    recorded_at, stored_at, event_count, last_event_id, catalog_id, parent_external_id, project,
    project_key
)
SELECT
    r.id, r.id AS execution_id, r.run_key, r.seen_by, l.server, l.name, l.name_key, l.name_hash,
    r.execution_id AS external_id,
    text_hash(casefold(r.execution_id)) AS external_id_hash,
    (r.facts & ~(:flag_expired | :flag_failed_by_child))
    | coalesce(t.flags, :flag_started) AS flags,
    r.first_at, r.last_at,
    iif(t.run_id IS NULL, r.first_at, t.started_at) AS started_at,
    t.finished_at, t.last_error_at, r.last_at AS recorded_at, r.touched_at,
    coalesce(t.event_count, 0) AS event_count,
    coalesce(t.last_event_id, 0) AS last_event_id,
    r.server_execution_id, r.parent_execution_id, r.project,
    casefold(r.project) AS project_key
FROM runs AS r
CROSS JOIN loads AS l ON l.id = r.subject_id
LEFT JOIN event_totals AS t ON t.run_id = r.id
WHERE r.seen_by IS NOT NULL;

INSERT INTO server_sources (server_key, source_mask)
SELECT
    l.server_key,
    sum(DISTINCT 1 << r.seen_by) | iif(
        count(coalesce(r.server_execution_id, r.parent_execution_id)), :source_mask_has_links, 0
    ) AS source_mask
FROM runs AS r
CROSS JOIN loads AS l ON l.id = r.subject_id
WHERE r.seen_by IS NOT NULL
GROUP BY l.server_key;

-- Executions -------------------------------------------------------------------------------------

-- What each run's problems were reported as: a failure's fingerprint and the word 'failed', and
-- the names of an anomaly's measures.
CREATE TEMP TABLE run_signatures (run_id INTEGER PRIMARY KEY, signatures TEXT);

INSERT INTO run_signatures
SELECT
    run_id,
    group_concat(CASE json_extract(body, '$.kind')
        WHEN 'failed' THEN json_extract(body, '$.fingerprint') || ' failed '
        WHEN 'anomaly' THEN (
            SELECT group_concat(json_extract(f.value, '$.measure') || ' ', '')
            FROM json_each(body, '$.findings') AS f
        )
    END, '') AS signatures
FROM notices WHERE json_valid(body) GROUP BY run_id;

-- Only format 1 has open runs that nothing watches. They expire, which sends no alert.
INSERT INTO executions (
    id, load_id, public_key, source, source_mask, external_id, catalog_id, job, flags, status,
    has_problem, first_at, last_at, started_at, finished_at, stored_at, recorded_at, incident_id,
    notified_kinds, measured_sources, reported_problems, evaluation_due, watch_at
)
SELECT
    r.id, coalesce(p.load_id, r.subject_id) AS load_id, r.run_key, r.seen_by,
    1 << r.seen_by AS source_mask,
    r.execution_id, r.server_execution_id, r.job,
    o.flags | r.facts
    | iif(
        r.facts & (:flag_started | :flag_finished) = :flag_started AND r.watch_at IS NULL,
        :flag_expired, 0
    )
    | iif(r.warned, :flag_has_finding, 0)
    | iif(r.told & ((1 << :kind_succeeded) | (1 << :kind_failed)), :flag_counted, 0) AS flags,
    0 AS status,
    r.warned > 0 AS has_problem,
    r.first_at, r.last_at, o.started_at, o.finished_at, r.touched_at, r.last_at AS recorded_at,
    r.incident_id, r.told,
    iif(r.told & (1 << :kind_succeeded), 1 << r.seen_by, 0) AS measured_sources,
    nullif(
        iif(r.told & (1 << :kind_hung), 'hung ', '') || coalesce(s.signatures, ''), ''
    ) AS reported_problems,
    iif(r.judge_due IS NULL, NULL, 0) AS evaluation_due,
    r.watch_at
FROM runs AS r
CROSS JOIN observations AS o ON o.id = r.id
LEFT JOIN subject_projects AS p ON p.subject_id = r.subject_id AND p.project_key = o.project_key
LEFT JOIN run_signatures AS s ON s.run_id = r.id;

UPDATE executions SET abandoned_at = last_at WHERE flags & :flag_expired;

UPDATE loads SET (first_run_at, last_run_at) = (
    SELECT coalesce(min(first_at), loads.succeeded_at), coalesce(max(last_at), loads.succeeded_at)
    FROM executions WHERE load_id = loads.id
);

-- A subject's last success may have been that of another project.
UPDATE loads SET succeeded_at = (
    SELECT max(e.finished_at) FROM executions AS e
    WHERE e.load_id = loads.id AND e.measured_sources
)
WHERE name_hash IN (SELECT name_hash FROM loads GROUP BY name_hash HAVING count(*) > 1);
