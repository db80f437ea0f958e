-- Internal. A source's first start: from here on its rows are news. Of the last nine weeks it puts
-- into the backlog, for each job or package, the newest 70 runs and the newest 50 that went wrong.
CREATE PROCEDURE etlrelay.start_source
    @source nvarchar(10),
    @database nvarchar(256),
    @version bigint,
    @limit int,
    @is_stopped bit
AS
BEGIN
    CREATE TABLE #chosen (id bigint NOT NULL, priority int NOT NULL);
    DECLARE @rows nvarchar(MAX) = etlrelay.source_query(@source, @database);
    DECLARE @sql nvarchar(MAX) = N'
        INSERT INTO #found (id, fingerprint, stamp, is_history, is_wanted)
        SELECT TOP (1000) id, fingerprint, stamp, 1, 0 FROM ' + @rows + N' AS s ORDER BY id DESC';
    EXEC sp_executesql @sql;
    -- Any other row from @first_id on is news. Below a source's very first, one may yet commit.
    DECLARE @first_id bigint, @newest_id bigint;
    SELECT @first_id = MIN(id) - IIF(COUNT(*) < 1000, 10, 0), @newest_id = MAX(id) FROM #found;

    -- A run that is under way is not history.
    IF @source = N'ssisdb'
        SET @sql = N'
INSERT INTO #chosen (id, priority)
SELECT id, IIF(has_ended = 1, 2, 0)
FROM (
    SELECT id, has_ended, went_wrong,
        ROW_NUMBER() OVER (PARTITION BY folder_name, project_name, package_name, has_ended
            ORDER BY id DESC) AS age,
        SUM(went_wrong) OVER (PARTITION BY folder_name, project_name, package_name, has_ended
            ORDER BY id DESC ROWS UNBOUNDED PRECEDING) AS age_among_wrong
    FROM (
        SELECT id, folder_name, project_name, package_name,
            CASE WHEN status IN (3, 4, 6) THEN 1 ELSE 0 END AS went_wrong,
            CASE WHEN status IN (1, 2, 5, 8) OR (status = 9 AND end_time IS NULL)
                THEN 0 ELSE 1 END AS has_ended
        FROM ' + @rows + N' AS s
        WHERE id BETWEEN @from_id AND @newest_id AND created_time >= @since
    ) AS recent
) AS ranked
WHERE age <= 70 OR has_ended = 0 OR (went_wrong = 1 AND age_among_wrong <= 50)';
    ELSE
        -- Counted from the newest, each outcome begins a run; age 0 has no outcome yet. A run
        -- keeps its last 100 rows.
        SET @sql = N'
INSERT INTO #chosen (id, priority)
SELECT ranked.id, CASE WHEN a.job_id IS NULL THEN 2 ELSE 0 END
FROM (
    SELECT id, job_id, age, went_wrong, place,
        DENSE_RANK() OVER (PARTITION BY job_id, went_wrong ORDER BY age) AS age_among_like
    FROM (
        SELECT id, job_id, age, MAX(is_wrong) OVER (PARTITION BY job_id, age) AS went_wrong,
            ROW_NUMBER() OVER (PARTITION BY job_id, age ORDER BY id DESC) AS place
        FROM (
            SELECT id, job_id, CASE WHEN run_status IN (0, 3) THEN 1 ELSE 0 END AS is_wrong,
                SUM(CASE WHEN step_id = 0 THEN 1 ELSE 0 END) OVER (
                    PARTITION BY job_id ORDER BY id DESC ROWS UNBOUNDED PRECEDING) AS age
            FROM ' + @rows + N' AS s
            WHERE id BETWEEN @from_id AND @newest_id AND run_status <> 4
                AND run_date >= @since_date
        ) AS recent
    ) AS in_runs
) AS ranked
LEFT JOIN (
    SELECT r.job_id, r.local_start FROM ' + etlrelay.running_jobs_query(@database) + N' AS r
    INNER JOIN ' + etlrelay.jobs_query(@database) + N' AS j ON j.job_id = r.job_id
    WHERE j.is_continuous = 0 AND @is_stopped = 0
) AS a ON a.job_id = ranked.job_id AND ranked.age = 0 AND DATEADD(SECOND, -2, a.local_start) <= (
    SELECT own.local_start FROM ' + @rows + N' AS own WHERE own.id = ranked.id)
WHERE place <= 100 AND (age <= 70 OR (went_wrong = 1 AND age_among_like <= 50))'; -- noqa: L016
    -- The relay lowers @limit after a time-out, so a slow server gets there with less history.
    DECLARE @from_id bigint = @newest_id - 2000 * CAST(@limit AS bigint);
    DECLARE @since datetimeoffset = DATEADD(DAY, -64, SYSDATETIMEOFFSET());
    DECLARE @since_date int = YEAR(@since) * 10000 + MONTH(@since) * 100 + DAY(@since);
    EXEC sp_executesql @sql, N'@from_id bigint, @newest_id bigint, @since datetimeoffset,
        @since_date int, @is_stopped bit', @from_id, @newest_id, @since, @since_date, @is_stopped;

    INSERT INTO #ranges (first_id) VALUES (COALESCE(@first_id, -2147483648));
    BEGIN TRANSACTION;
    EXEC etlrelay.claim_source @source, @version;
    UPDATE etlrelay.collector_sources SET first_start_at = SYSUTCDATETIME()
    WHERE source_name = @source;
    DELETE FROM etlrelay.collector_unread WHERE source_name = @source;
    INSERT INTO etlrelay.collector_unread (source_name, first_id, changed_at)
    SELECT @source, first_id, SYSUTCDATETIME() FROM #ranges;
    EXEC etlrelay.save_batch @source;
    -- A row that has committed in a gap since will be found there.
    INSERT INTO etlrelay.collector_backlog (source_name, priority, id)
    SELECT @source, c.priority, c.id FROM #chosen AS c
    WHERE c.id < @first_id OR EXISTS (SELECT 1 FROM #found AS f WHERE f.id = c.id);
    COMMIT TRANSACTION;
END;
