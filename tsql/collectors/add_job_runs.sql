-- Internal. Moves #new_runs into agent_runs and #added. A run's id is its start in UTC, a part of
-- its job's id and, as runs can begin in one second, the history row that showed it.
CREATE PROCEDURE etlrelay.add_job_runs
    @shown_by varchar(10),
    @agent_local_start datetime2(3)
AS
BEGIN
    IF NOT EXISTS (SELECT 1 FROM #new_runs)
        RETURN;
    DECLARE @now datetime2(3) = SYSUTCDATETIME();
    DECLARE @last_run_id bigint = (SELECT COALESCE(MAX(run_id), 0) FROM etlrelay.agent_runs);
    UPDATE #new_runs
    SET started_at = etlrelay.to_utc(local_start, DATEADD(SECOND, 60 - COALESCE(seconds, 0), @now))
    WHERE started_at IS NULL;
    INSERT INTO etlrelay.agent_runs (
        execution_id, job_id, job, is_continuous, is_history, shown_by, local_start, started_at,
        agent_local_start, outcome, has_failed_step
    )
    SELECT
        CONCAT(
            etlrelay.compact_time(COALESCE(n.started_at, @now)), N'-',
            LEFT(CAST(n.job_id AS nvarchar(36)), 4), RIGHT(CAST(n.job_id AS nvarchar(36)), 4),
            N'-' + CAST(n.row_id AS nvarchar(20))
        ),
        n.job_id, COALESCE(j.name, CONCAT(N'(deleted job ', n.job_id, N')')),
        COALESCE(j.is_continuous, 0), n.is_history, @shown_by, n.local_start,
        CASE WHEN n.seconds IS NOT NULL THEN n.started_at END,
        COALESCE(n.agent_local_start, @agent_local_start), n.outcome, 0
    FROM #new_runs AS n
    LEFT JOIN #jobs AS j ON n.job_id = j.job_id;
    DELETE FROM #new_runs;
    INSERT INTO #added (run_id) SELECT run_id FROM etlrelay.agent_runs WHERE run_id > @last_run_id;
END;
