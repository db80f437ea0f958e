-- Internal. Fills #jobs, and #rows with the rows of #found. Reports of progress are left out.
CREATE PROCEDURE etlrelay.read_job_history
    @database nvarchar(256)
AS
BEGIN
    DECLARE @rows nvarchar(MAX) = etlrelay.source_query(N'agent', @database);
    DECLARE @msdb nvarchar(MAX) = etlrelay.quote_name(@database) + N'.dbo.';
    DECLARE @sql nvarchar(MAX) = N'
INSERT INTO #rows (id, is_history, job_id, step_id, step_name, status, code, message, local_start,
    seconds, outcome, outcome_id, outcome_local_start, outcome_seconds, oddity)
SELECT h.id, f.is_history, h.job_id, h.step_id, h.step_name, h.run_status,
    NULLIF(h.sql_message_id, 0), LEFT(h.message, 4000), h.local_start, h.seconds,
    CASE WHEN o.id IS NOT NULL THEN CONCAT(o.fingerprint, N'' '', o.id) END, o.id, o.local_start,
    o.seconds,
    CASE
        WHEN h.job_id IS NULL THEN N''it names no job''
        WHEN COALESCE(h.step_id, -1) < 0 THEN CONCAT(N''step_id '', h.step_id, N'' is no step'')
        WHEN COALESCE(h.run_status, -1) NOT BETWEEN 0 AND 5
            THEN CONCAT(N''run_status '', h.run_status, N'' is unknown'')
        WHEN h.local_start IS NULL
            THEN CONCAT(N''run_date '', h.run_date, N'' with run_time '', h.run_time,
                N'' is no time'')
        WHEN h.seconds IS NULL THEN CONCAT(N''run_duration '', h.run_duration, N'' is no duration'')
    END
FROM #found AS f
CROSS APPLY (SELECT TOP (1) * FROM ' + @rows + N' AS s WHERE s.id = f.id) AS h
OUTER APPLY (
    SELECT TOP (1) s.id, s.fingerprint, s.local_start, s.seconds FROM ' + @rows + N' AS s
    WHERE s.id = CASE WHEN h.step_id = 0 THEN h.id ELSE (
        SELECT TOP (1) n.instance_id FROM ' + @msdb + N'sysjobhistory AS n
            WITH (READPAST, READCOMMITTEDLOCK)
        WHERE n.job_id = h.job_id AND n.instance_id > h.id AND n.step_id = 0 AND n.run_status <> 4
        ORDER BY n.instance_id) END
) AS o
WHERE f.is_wanted = 1 AND COALESCE(h.run_status, -1) <> 4;

UPDATE h SET agent_local_start = (
    SELECT MAX(s.agent_start_date) FROM ' + @msdb + N'syssessions AS s
    WHERE s.agent_start_date <= DATEADD(SECOND, 2, h.local_start))
FROM #rows AS h WHERE h.outcome IS NULL OR h.local_start < h.outcome_local_start;

-- A step from before its outcome began is of a run that never got one, unless all that came
-- between them is the clock being set back.
UPDATE h SET outcome = NULL, outcome_id = NULL
FROM #rows AS h
WHERE h.local_start < DATEADD(SECOND, -2, h.outcome_local_start) AND (
    h.local_start < DATEADD(HOUR, -1, h.outcome_local_start) OR EXISTS (
        SELECT 1 FROM ' + @msdb + N'syssessions AS s
        WHERE s.agent_start_date > h.local_start
            AND s.agent_start_date <= DATEADD(SECOND, 2, h.outcome_local_start)));

INSERT INTO #jobs (job_id, name, is_continuous)
SELECT job_id, name, is_continuous FROM ' + etlrelay.jobs_query(@database) + N' AS j
WHERE job_id IN (SELECT job_id FROM #rows UNION SELECT job_id FROM #running)'; -- noqa: L016
    EXEC sp_executesql @sql;

    -- A failure is told whatever its times are, and an end whatever its duration.
    UPDATE #rows SET is_malformed = CASE
        WHEN job_id IS NULL OR COALESCE(step_id, -1) < 0 THEN 1
        WHEN status IN (0, 3) OR (status IN (1, 2, 5) AND local_start IS NOT NULL) THEN 0
        ELSE 1
    END;
    DECLARE @soon datetime2(3) = DATEADD(MINUTE, 1, SYSUTCDATETIME());
    -- A call for each row is slow, and a day after the clock's last change there is no doubt.
    DECLARE @offset int, @steady_since datetime2(3);
    SELECT @offset = offset_minutes, @steady_since = DATEADD(DAY, 1, valid_from)
    FROM etlrelay.clock_offsets WHERE valid_until IS NULL;
    UPDATE #rows SET started_at = CASE
        WHEN local_start >= @steady_since THEN DATEADD(MINUTE, -@offset, local_start)
        ELSE etlrelay.to_utc(local_start, DATEADD(SECOND, -COALESCE(seconds, 0), @soon))
    END;
END;
