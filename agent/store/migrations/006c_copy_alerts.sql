-- Notifications, deliveries and incidents keep their ids, both the public ones and the rows'.

INSERT INTO outages (id, server, server_key, component, component_key, error, started_at, seen_at)
SELECT id, server, server_key, name, name_key, trouble, trouble_at, trouble_seen_at
FROM subjects WHERE sort = :subject_component;

-- Notifications ----------------------------------------------------------------------------------

-- A damaged body is kept, so that `queue` lists it.
INSERT INTO notifications (
    id, public_id, kind, severity, server_key, execution_id, load_id, incident_id, created_at,
    awaited_summary, summary, body
)
SELECT
    n.id,
    coalesce(iif(json_valid(n.body), json_extract(n.body, '$.id'), NULL), '') AS public_id,
    CASE iif(json_valid(n.body), json_extract(n.body, '$.kind'), NULL)
        WHEN 'started' THEN :kind_started
        WHEN 'succeeded' THEN :kind_succeeded
        WHEN 'failed' THEN :kind_failed
        WHEN 'recovered' THEN :kind_recovered
        WHEN 'late' THEN :kind_late
        WHEN 'hung' THEN :kind_hung
        WHEN 'anomaly' THEN :kind_anomaly
        WHEN 'report' THEN :kind_report
        ELSE :kind_relay
    END AS kind,
    :severity_critical AS severity,
    s.server_key, e.id AS execution_id,
    coalesce(e.load_id, iif(s.sort = :subject_component, NULL, s.id)) AS load_id,
    n.incident_id,
    coalesce(r.touched_at, 0) AS created_at,
    n.awaited_summary, n.summary, n.body
FROM notices AS n
LEFT JOIN runs AS r ON r.id = n.run_id
LEFT JOIN executions AS e ON e.id = n.run_id
LEFT JOIN subjects AS s ON s.id = r.subject_id;

-- Before format 5, every incident held a copy of its notice.
UPDATE old_incidents SET notice_id = n.id
FROM notifications AS n
WHERE n.incident_id = old_incidents.id AND old_incidents.notice_id IS NULL
    AND n.public_id = iif(
        json_valid(old_incidents.notice), json_extract(old_incidents.notice, '$.id'), NULL
    );

-- That copy is the only one once the run has expired, or after a takeover.
UPDATE old_incidents SET notice_id = id + (SELECT coalesce(max(id), 0) FROM notices)
WHERE notice_id IS NULL AND notice <> '';

INSERT INTO notifications (
    id, public_id, kind, severity, server_key, load_id, incident_id, created_at, body
)
SELECT
    i.notice_id,
    coalesce(iif(json_valid(i.notice), json_extract(i.notice, '$.id'), NULL), '') AS public_id,
    i.kind, :severity_critical AS severity, s.server_key,
    iif(s.sort = :subject_component, NULL, s.id) AS load_id,
    i.id, i.touched_at, i.notice
FROM old_incidents AS i
CROSS JOIN subjects AS s ON s.id = i.subject_id
WHERE i.notice_id > (SELECT coalesce(max(id), 0) FROM notices);

INSERT INTO summaries (summary_key, state, notification, summary, attempts, updated_at)
SELECT
    summary_key, iif(state = 'wanted', 'pending', state) AS state, notice, summary, attempts,
    touched_at
FROM old_summaries;

-- Deliveries -------------------------------------------------------------------------------------

INSERT OR IGNORE INTO send_queue (
    notification_id, channel, after_notification_id, attempts, last_error, digest_key,
    has_fallback, edited_message
)
SELECT
    d.notice_id, d.channel, earlier.notice_id AS after_notification_id, d.attempts, d.last_error,
    d.digest_key, d.has_fallback, d.edits
FROM old_deliveries AS d
LEFT JOIN old_deliveries AS earlier ON earlier.id = d.follows AND earlier.id < d.id
WHERE d.state = 'pending'
ORDER BY d.id;

INSERT OR IGNORE INTO deliveries (
    notification_id, channel, result, finished_at, attempts, last_error, suppression_reason,
    has_fallback, editable_message, after_notification_id, digest_key
)
SELECT
    d.notice_id, d.channel,
    iif(d.state = 'dropped' AND d.withheld IS NOT NULL, 'withheld', d.state) AS result,
    n.created_at, d.attempts, d.last_error, d.withheld, d.has_fallback, d.editable_as,
    -- After expiry, the delivery that a recovery followed is gone; any id marks that it had one.
    iif(d.follows IS NULL, NULL, coalesce(earlier.notice_id, 0)) AS after_notification_id,
    d.digest_key
FROM old_deliveries AS d
CROSS JOIN notifications AS n ON n.id = d.notice_id
LEFT JOIN old_deliveries AS earlier ON earlier.id = d.follows AND earlier.id < d.id
WHERE d.state <> 'pending' AND d.edits IS NULL;

INSERT INTO channel_totals (channel, delivered, delivered_at)
SELECT channel, delivered, delivered_at FROM old_channel_totals;

INSERT INTO storms (channel, storm_key, notification_count, round_count, round_ends_at, updated_at)
SELECT channel, storm_key, notices, rounds, round_ends_at, touched_at FROM old_storms;

-- Incidents --------------------------------------------------------------------------------------

-- A package's incident is provisional, as format 5 did not record the environment.
INSERT INTO incidents (
    id, public_id, load_id, outage_id, root_load_id, job_load_id, kind, severity, flags, source,
    signature, execution_id, notification_id, problem_count, alert_number, opened_at, last_at,
    alerted_at, previous_at, closed_at, acked_at, remind_at, suppression_reason, updated_at
)
SELECT
    i.id, i.public_id,
    iif(s.sort = :subject_component, NULL, coalesce(p.load_id, s.id)) AS load_id,
    iif(s.sort = :subject_component, s.id, NULL) AS outage_id,
    iif(s.sort = :subject_package, coalesce(p.load_id, s.id), NULL) AS root_load_id,
    iif(s.sort = :subject_job, s.id, job.id) AS job_load_id,
    i.kind, :severity_critical AS severity,
    iif(i.awaits_more, :incident_below_threshold, 0)
    | iif(s.sort = :subject_package, :incident_provisional, 0) AS flags,
    coalesce(e.source, :source_package) AS source,
    i.signature, e.id AS execution_id, i.notice_id, i.times, i.news, i.opened_at, i.last_at,
    i.last_at AS alerted_at,
    iif(i.times > 1, i.opened_at, NULL) AS previous_at,
    i.closed_at, i.acked_at, i.remind_at, i.muted, i.touched_at
FROM old_incidents AS i
CROSS JOIN subjects AS s ON s.id = i.subject_id
LEFT JOIN subject_projects AS p ON p.subject_id = s.id AND p.project_key = casefold(i.project)
LEFT JOIN subjects AS job
    ON job.sort = :subject_job AND job.name_key = casefold(i.job) AND job.server_key = s.server_key
-- The id of an expired run may have been used again.
LEFT JOIN executions AS e ON e.id = i.run_id AND e.incident_id = i.id;

UPDATE executions SET flags = flags | :flag_raised
WHERE id IN (SELECT execution_id FROM incidents WHERE kind = :kind_failed);

-- A job on another server is known only as a member.
UPDATE incidents SET job_load_id = m.subject_id
FROM members AS m
CROSS JOIN subjects AS s ON s.id = m.subject_id AND s.sort = :subject_job
WHERE incidents.id = m.incident_id AND incidents.job_load_id IS NULL;

-- A member is a child's master if the catalog saw it, as that names the outermost package. Other
-- members are children, or a log table's name for the same package.
UPDATE incidents SET root_load_id = e.load_id
FROM runs AS r
CROSS JOIN members AS m ON m.subject_id = r.subject_id AND m.incident_id = r.incident_id
CROSS JOIN executions AS e ON e.id = r.id
WHERE incidents.id = r.incident_id AND r.seen_by = :source_catalog;

-- An incident's id is never reused.
DELETE FROM sqlite_sequence WHERE name = 'incidents';
UPDATE sqlite_sequence SET name = 'incidents' WHERE name = 'old_incidents';

INSERT INTO incident_channels (incident_id, channel, problem_count, notification_id, is_recovered)
SELECT h.incident_id, h.channel, h.times, coalesce(n.id, 0) AS notification_id, h.recovered
FROM hearings AS h
LEFT JOIN old_deliveries AS d ON d.id = h.delivery_id
LEFT JOIN notifications AS n ON n.id = d.notice_id AND n.incident_id = h.incident_id;

INSERT INTO recurrences (failure_key, day_number, times)
SELECT failure_key, day_number, times FROM old_recurrences;

INSERT INTO mutes (pattern, server, until_at, reason)
SELECT pattern, server, until_at, reason FROM old_mutes;
