-- Internal. Sets is_tolerated on each failed step in #rows, and next_steps on those that are not.
CREATE PROCEDURE etlrelay.trace_failed_steps
    @database nvarchar(256)
AS
BEGIN
    CREATE TABLE #job_steps (
        job_id uniqueidentifier NOT NULL, step_id int NOT NULL,
        step_name nvarchar(256) COLLATE database_default NULL, success_target int NOT NULL,
        failure_target int NOT NULL, final_target int NOT NULL, is_tolerated bit NULL,
        PRIMARY KEY (job_id, step_id)
    );
    DECLARE @sql nvarchar(MAX) = N'
        INSERT INTO #job_steps
            (job_id, step_id, step_name, success_target, failure_target, final_target)
        SELECT job_id, step_id, step_name, success_target, failure_target, success_target
        FROM ' + etlrelay.build_steps_query(@database) + N' AS s
        WHERE job_id IN (SELECT job_id FROM #rows WHERE status = 0)';
    EXEC sp_executesql @sql;
    EXEC etlrelay.mark_tolerated_steps;

    CREATE TABLE #success_paths (
        job_id uniqueidentifier NOT NULL, step_id int NOT NULL, is_tolerated bit NULL,
        next_step_id int NULL, visited_ids nvarchar(MAX) COLLATE database_default NOT NULL,
        step_names nvarchar(MAX) COLLATE database_default NULL
    );
    INSERT INTO #success_paths (job_id, step_id, is_tolerated, next_step_id, visited_ids)
    SELECT
        s.job_id, s.step_id, s.is_tolerated, IIF(s.is_tolerated = 1, NULL, s.success_target),
        CONCAT(N',', s.step_id, N',')
    FROM #job_steps AS s
    WHERE EXISTS (
        SELECT 1 FROM #rows AS h
        WHERE h.job_id = s.job_id AND h.current_step_id = s.step_id AND h.status = 0
    );
    -- Each iteration extends every path by one step. A path ends before it would repeat a step.
    DECLARE @extended_count int = 1;
    WHILE @extended_count > 0
    BEGIN
        UPDATE p
        SET
            next_step_id = s.success_target,
            visited_ids = CONCAT(p.visited_ids, s.step_id, N','),
            step_names = CONCAT(
                p.step_names + NCHAR(10),
                REPLACE(REPLACE(s.step_name, NCHAR(13), N' '), NCHAR(10), N' ')
            )
        FROM #success_paths AS p
        INNER JOIN #job_steps AS s ON p.job_id = s.job_id AND p.next_step_id = s.step_id
        WHERE CHARINDEX(CONCAT(N',', s.step_id, N','), p.visited_ids) = 0;
        SET @extended_count = @@ROWCOUNT;
    END;

    UPDATE h SET is_tolerated = p.is_tolerated, next_steps = p.step_names
    FROM #rows AS h
    INNER JOIN #success_paths AS p ON h.job_id = p.job_id AND h.current_step_id = p.step_id
    WHERE h.status = 0;
END;
