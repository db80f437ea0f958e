-- Internal. Ends the runs that are not running and have no outcome, and forgets old runs. Call it
-- only when the job history has been read to its end.
CREATE PROCEDURE etlrelay.close_job_runs
    @agent_local_start datetime2(3),
    @is_stopped bit,
    @left nvarchar(10)
AS
BEGIN
    DECLARE @now datetime2(3) = SYSUTCDATETIME();
    SELECT
        r.run_id, r.missing_since,
        IIF(@is_stopped = 1 OR r.agent_local_start <> @agent_local_start, 1, 0) AS is_abandoned
    INTO #missing
    FROM etlrelay.agent_runs AS r
    WHERE
        r.closed_at IS NULL AND (r.is_history = 0 OR @left = N'nothing')
        AND NOT EXISTS (SELECT 1 FROM #running AS a WHERE a.run_id = r.run_id);
    -- Under the same Agent, the outcome gets a minute to turn up.
    UPDATE etlrelay.agent_runs SET missing_since = @now
    WHERE missing_since IS NULL AND run_id IN (SELECT m.run_id FROM #missing AS m);
    DELETE FROM #missing
    WHERE is_abandoned = 0 AND COALESCE(missing_since, @now) > DATEADD(MINUTE, -1, @now);

    INSERT INTO #events (
        place, part, kind, execution_id, package, is_history, happened_at, run_status, note, job_id
    )
    SELECT
        2147483648, 0, 'run_finished', r.execution_id, r.job, r.is_history,
        CASE WHEN r.is_history = 1 THEN r.started_at ELSE r.missing_since END,
        CASE WHEN m.is_abandoned = 1 THEN 'abandoned' END,
        IIF(
            m.is_abandoned = 1, N'SQL Server Agent stopped while the job was running.',
            N'The job has ended, but its outcome is not in the job history.'
        ),
        r.job_id
    FROM #missing AS m
    INNER JOIN etlrelay.agent_runs AS r ON m.run_id = r.run_id
    WHERE r.is_continuous = 0;
    UPDATE etlrelay.agent_runs SET closed_at = @now
    WHERE run_id IN (SELECT m.run_id FROM #missing AS m);

    DECLARE @day_ago datetime2(3) = DATEADD(DAY, -1, @now);
    DECLARE @nine_weeks_ago datetime2(3) = DATEADD(DAY, -64, @now);
    DELETE r FROM etlrelay.agent_runs AS r
    WHERE r.closed_at < @day_ago AND (
        r.closed_at < @nine_weeks_ago OR EXISTS (
            SELECT 1 FROM etlrelay.agent_runs AS later
            WHERE later.job_id = r.job_id AND later.local_start > r.local_start
        )
    ) AND NOT EXISTS (SELECT 1 FROM #running AS a WHERE a.run_id = r.run_id);
END;
