-- Internal. The row counts of each data flow, which the catalog has at the logging level Verbose.
-- It counts a row on every path that it takes. So read is what leaves the sources, and loaded or
-- rejected what reaches the ends.
CREATE PROCEDURE etlrelay.add_catalog_rows
    @database nvarchar(256)
AS
BEGIN
    CREATE TABLE #paths (
        id bigint NOT NULL,
        package_file nvarchar(260) COLLATE database_default NOT NULL,
        task nvarchar(800) COLLATE database_default NOT NULL,
        from_component nvarchar(800) COLLATE database_default NULL,
        to_component nvarchar(800) COLLATE database_default NULL,
        is_reject int NOT NULL,
        row_count bigint NULL
    );
    -- The table has no index by execution, so it is read once for the batch.
    DECLARE @sql nvarchar(MAX) = N'
        INSERT INTO #paths
            (id, package_file, task, from_component, to_component, is_reject, row_count)
        SELECT execution_id, COALESCE(package_name, N''''), LEFT(COALESCE(task_name, N''''), 400),
            LEFT(source_component_name, 400), LEFT(destination_component_name, 400),
            CASE WHEN LOWER(dataflow_path_name) LIKE N''%error output%'' THEN 1 ELSE 0 END,
            SUM(rows_sent)
        FROM ' + etlrelay.quote_name(@database) + N'.[catalog].execution_data_statistics
        WHERE rows_sent >= 0 AND execution_id IN (
            SELECT id FROM #executions
            WHERE run_status IS NOT NULL AND was_stage <> ''unexplained'')
        GROUP BY execution_id, package_name, task_name, source_component_name,
            destination_component_name, dataflow_path_name';
    EXEC sp_executesql @sql;

    -- What leaves a component that gets only rejects is rejects too.
    DECLARE @marked int = 1;
    WHILE @marked > 0
    BEGIN
        UPDATE p SET is_reject = 1
        FROM #paths AS p
        INNER JOIN (
            SELECT id, package_file, task, to_component FROM #paths
            GROUP BY id, package_file, task, to_component HAVING MIN(is_reject) = 1
        ) AS r
            ON p.id = r.id AND p.package_file = r.package_file AND p.task = r.task
                AND p.from_component = r.to_component
        WHERE p.is_reject = 0;
        SET @marked = @@ROWCOUNT;
    END;

    INSERT INTO #events (
        place, part, kind, execution_id, package, is_history, project, server_execution_id,
        happened_at, task, rows_read, rows_loaded, rows_rejected, environment
    )
    SELECT
        e.id, 3, 'rows', e.execution_id, e.package, e.is_history, e.project, e.id, e.ended_at,
        p.task,
        SUM(CASE WHEN fed.id IS NULL THEN p.row_count END),
        SUM(CASE WHEN feeding.id IS NULL AND p.is_reject = 0 THEN p.row_count ELSE 0 END),
        SUM(CASE WHEN feeding.id IS NULL AND p.is_reject = 1 THEN p.row_count END), e.environment
    FROM #paths AS p
    INNER JOIN #executions AS e ON p.id = e.id
    LEFT JOIN (SELECT DISTINCT id, package_file, task, to_component FROM #paths) AS fed
        ON p.id = fed.id AND p.package_file = fed.package_file AND p.task = fed.task
            AND p.from_component = fed.to_component
    LEFT JOIN (SELECT DISTINCT id, package_file, task, from_component FROM #paths) AS feeding
        ON p.id = feeding.id AND p.package_file = feeding.package_file AND p.task = feeding.task
            AND p.to_component = feeding.from_component
    GROUP BY
        e.id, e.execution_id, e.package, e.is_history, e.project, e.environment, e.ended_at, p.task;
END;
