-- Every job, with the time in UTC at which Agent means to run it next. A job has a row for each
-- step that runs a package, or else one row without a step.
-- The relay takes a missing job as deleted, so nothing here may skip a locked row.
CREATE PROCEDURE etlrelay.relay_list_jobs -- noqa: PRS
    @database nvarchar(256)
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 500;
    DECLARE @msdb nvarchar(MAX) = etlrelay.quote_name(@database) + N'.dbo.';
    CREATE TABLE #job_states (
        job_id uniqueidentifier NOT NULL, job nvarchar(256) NOT NULL, is_enabled int NOT NULL,
        has_disabled_schedule int NOT NULL, local_time datetime2(3) NULL
    );
    CREATE TABLE #job_steps (
        job_id uniqueidentifier NOT NULL, step_id int NOT NULL, step_name nvarchar(256) NULL,
        retry_attempts int NULL, failure_target int NOT NULL, final_target int NOT NULL,
        is_tolerated bit NULL, subsystem nvarchar(80) NULL, command nvarchar(MAX) NULL,
        PRIMARY KEY (job_id, step_id)
    );

    -- These two tables are optional grants. Without them every job counts as scheduled.
    DECLARE @schedules nvarchar(MAX) = N'(SELECT job_id, 1 AS enabled FROM ' + @msdb + N'sysjobs)';
    IF
        OBJECT_ID(@msdb + N'sysjobschedules') IS NOT NULL
        AND OBJECT_ID(@msdb + N'sysschedules') IS NOT NULL
        SET @schedules = N'(
            SELECT js.job_id, MAX(s.enabled) AS enabled FROM ' + @msdb + N'sysjobschedules AS js
            INNER JOIN ' + @msdb + N'sysschedules AS s ON s.schedule_id = js.schedule_id
            GROUP BY js.job_id)';
    -- sysjobschedules has a time too, but is up to 20 minutes behind. The time in sysjobactivity
    -- can outlast its schedule.
    DECLARE @steps nvarchar(MAX) = etlrelay.build_steps_query(@database);
    DECLARE @sql nvarchar(MAX) = N'
        INSERT INTO #job_states (job_id, job, is_enabled, has_disabled_schedule, local_time)
        SELECT j.job_id, j.name, IIF(j.enabled = 1, 1, 0), IIF(s.enabled = 0, 1, 0),
            CASE WHEN j.enabled = 1 AND s.enabled = 1 THEN a.next_scheduled_run_date END
        FROM ' + @msdb + N'sysjobs AS j
        LEFT JOIN ' + @schedules + N' AS s ON s.job_id = j.job_id
        LEFT JOIN (
            SELECT job_id, MAX(next_scheduled_run_date) AS next_scheduled_run_date
            FROM ' + @msdb + N'sysjobactivity
            WHERE session_id = (SELECT MAX(session_id) FROM ' + @msdb + N'syssessions)
            GROUP BY job_id
        ) AS a ON a.job_id = j.job_id;

        INSERT INTO #job_steps (job_id, step_id, step_name, retry_attempts, failure_target,
            final_target, subsystem, command)
        SELECT job_id, step_id, step_name, retry_attempts, failure_target, success_target,
            subsystem, command
        FROM ' + @steps + N' AS s';
    EXEC sp_executesql @sql;
    EXEC etlrelay.mark_tolerated_steps;
    SELECT
        job_id, step_id, step_name, retry_attempts, is_tolerated,
        etlrelay.package_name(etlrelay.package_path(subsystem, command)) AS package
    INTO #package_steps
    FROM #job_steps
    WHERE LOWER(subsystem) = N'ssis' OR CHARINDEX(N'.dtsx', LOWER(command)) > 0;

    -- to_utc is slow, and is needed only within a day of a change of the clock.
    DECLARE @offset int, @unambiguous_since datetime2(3);
    SELECT @offset = offset_minutes, @unambiguous_since = DATEADD(DAY, 1, valid_from)
    FROM etlrelay.clock_offsets WHERE valid_until IS NULL;
    SELECT
        CAST(UPPER(CAST(j.job_id AS nvarchar(36))) AS nvarchar(36)) AS job_id, j.job, j.is_enabled,
        j.has_disabled_schedule,
        CAST(CASE
            WHEN j.local_time >= @unambiguous_since THEN DATEADD(MINUTE, -@offset, j.local_time)
            WHEN j.local_time IS NOT NULL THEN etlrelay.to_utc(j.local_time, NULL)
        END AS datetime2(3)) AS next_run_at,
        s.step_name AS step, CAST(s.package AS nvarchar(320)) AS package, s.retry_attempts,
        CAST(s.is_tolerated AS int) AS is_tolerated
    FROM #job_states AS j
    LEFT JOIN #package_steps AS s ON j.job_id = s.job_id AND s.package IS NOT NULL
    ORDER BY j.job_id, s.step_id;
END;
