-- Internal. The tasks and containers of each of #executions that has just ended: at most 100, the
-- failed and then the longest. A success from before the first start goes without.
CREATE PROCEDURE etlrelay.add_catalog_steps
    @database nvarchar(256)
AS
BEGIN
    -- The package itself is the path with one backslash.
    DECLARE @sql nvarchar(MAX) = N'
        INSERT INTO #events (place, part, turn, kind, execution_id, package, is_history, project,
            server_execution_id, task, happened_at, environment, execution_path)
        SELECT e.id, 1, ROW_NUMBER() OVER (ORDER BY s.start_time, s.execution_path, k.turn), k.kind,
            e.execution_id, e.package, e.is_history, e.project, e.id,
            LEFT(RIGHT(s.execution_path, CHARINDEX(NCHAR(92), REVERSE(s.execution_path)) - 1), 400),
            CAST(SWITCHOFFSET(CASE WHEN k.turn = 1 THEN s.start_time ELSE s.end_time END,
                ''+00:00'') AS datetime2(3)),
            e.environment, s.execution_path
        FROM #executions AS e
        CROSS APPLY (
            SELECT TOP (100) execution_path, start_time, end_time, execution_result
            FROM ' + etlrelay.quote_name(@database) + N'.[catalog].executable_statistics
            WHERE execution_id = e.id AND start_time IS NOT NULL AND end_time IS NOT NULL
                AND CHARINDEX(NCHAR(92), execution_path, 2) > 0
            ORDER BY CASE WHEN execution_result = 1 THEN 0 ELSE 1 END, execution_duration DESC
        ) AS s
        CROSS JOIN (VALUES (1, ''step_started''), (2, ''step_failed''), (3, ''step_finished''))
            AS k (turn, kind)
        WHERE e.run_status IS NOT NULL AND e.was_stage <> ''unexplained''
            AND (e.is_history = 0 OR e.run_status <> ''succeeded'')
            AND (k.turn <> 2 OR (s.execution_result = 1 AND e.run_status <> ''succeeded''))';
    EXEC sp_executesql @sql;
END;
