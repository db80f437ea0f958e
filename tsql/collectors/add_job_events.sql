-- Internal. The events of #rows. A status is 0 failed, 1 succeeded, 2 to be retried, 3 cancelled
-- or 5 unknown, and step 0 is the job's outcome.
CREATE PROCEDURE etlrelay.add_job_events
AS
BEGIN
    -- The relay sets aside an outbox row of a kind that it does not know.
    INSERT INTO #events (place, part, kind, execution_id, package, is_history, task, message, note)
    SELECT
        h.id, 0, 'malformed', CONCAT(N'history row ', h.id), COALESCE(j.name, N'(unknown job)'),
        h.is_history, h.step_name, h.message,
        CONCAT(N'Job history row ', h.id, N' of ', COALESCE(j.name, N'no job'), N': ', h.oddity)
    FROM #rows AS h
    LEFT JOIN #jobs AS j ON h.job_id = j.job_id
    WHERE h.is_malformed = 1;

    UPDATE etlrelay.agent_runs SET has_failed_step = 1
    WHERE run_id IN (SELECT h.run_id FROM #rows AS h WHERE h.step_id > 0 AND h.status = 0);
    UPDATE etlrelay.agent_runs SET closed_at = SYSUTCDATETIME()
    WHERE run_id IN (SELECT h.run_id FROM #rows AS h WHERE h.step_id = 0 AND h.status <> 2);
    -- Counted from the start that was announced, the run's duration is Agent's own.
    UPDATE h SET started_at = r.started_at
    FROM #rows AS h
    INNER JOIN etlrelay.agent_runs AS r ON h.run_id = r.run_id
    WHERE h.step_id = 0 AND r.shown_by = 'activity';

    INSERT INTO #events (
        place, part, kind, execution_id, package, is_history, happened_at, task, message, code,
        server_execution_id, child_package, run_status, note, job_id, is_tolerated, next_steps,
        is_retried, stopped_by
    )
    SELECT
        h.id, k.part, k.kind, r.execution_id, r.job, r.is_history,
        -- News whose end is not known has only just ended.
        CASE
            WHEN k.kind = 'step_started' OR (h.seconds IS NULL AND r.is_history = 1)
                THEN h.started_at
            ELSE DATEADD(SECOND, h.seconds, h.started_at)
        END,
        CASE WHEN h.step_id > 0 THEN COALESCE(h.step_name, CONCAT(N'Step ', h.step_id)) END,
        CASE WHEN k.kind IN ('error', 'warning') THEN COALESCE(h.message, N'(no message)') END,
        CASE WHEN k.kind IN ('error', 'warning') THEN h.code END,
        h.server_execution_id, h.child_package,
        CASE
            WHEN k.kind <> 'run_finished' THEN NULL
            WHEN h.status = 0 THEN 'failed'
            WHEN h.status = 3 THEN 'cancelled'
            WHEN h.status = 1 THEN 'succeeded'
        END,
        NULLIF(CONCAT(
            CASE
                WHEN k.kind = 'warning' THEN N'Agent retries this step. '
                WHEN k.kind <> 'run_finished' THEN NULL
                WHEN h.status = 5 THEN N'Agent does not know the outcome. '
                WHEN h.status = 1 AND r.has_failed_step = 1
                    THEN N'The job succeeded although a step failed. '
            END,
            CASE WHEN k.kind IN ('error', 'step_finished', 'run_finished')
                THEN N'In the job history, ' + h.oddity + N'.'
            END
        ), N''),
        r.job_id,
        CASE WHEN k.kind IN ('error', 'step_failed') AND h.is_tolerated = 1 THEN 1 END,
        CASE WHEN k.kind = 'step_failed' THEN h.next_steps END,
        CASE WHEN k.kind = 'warning' THEN 1 END,
        CASE
            WHEN k.kind = 'run_finished' AND h.status = 3 THEN etlrelay.parse_stopped_by(h.message)
        END
    FROM #rows AS h
    INNER JOIN etlrelay.agent_runs AS r ON h.run_id = r.run_id
    CROSS JOIN (
        VALUES
        (1, 'step_started'), (2, 'warning'), (3, 'error'), (4, 'step_failed'),
        (5, 'step_finished'), (6, 'run_finished')
    ) AS k (part, kind)
    WHERE
        (k.kind = 'step_started' AND h.step_id > 0 AND h.status <> 2 AND h.oddity IS NULL)
        OR (k.kind = 'warning' AND h.status = 2)
        OR (k.kind = 'error' AND h.status = 0 AND (h.step_id > 0 OR r.has_failed_step = 0))
        OR (k.kind = 'step_failed' AND h.step_id > 0 AND h.status = 0)
        OR (k.kind = 'step_finished' AND h.step_id > 0 AND h.status <> 2)
        OR (k.kind = 'run_finished' AND h.step_id = 0 AND h.status <> 2);
END;
