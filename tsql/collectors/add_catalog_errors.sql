-- Internal. The first 1,000 error messages of each of #executions that has ended.
CREATE PROCEDURE etlrelay.add_catalog_errors
    @database nvarchar(256)
AS
BEGIN
    CREATE TABLE #messages (
        id bigint NOT NULL, message_id bigint NULL, happened_at datetime2(3) NULL,
        message nvarchar(MAX) COLLATE database_default NULL, task nvarchar(800) NULL,
        code bigint NULL, package_file nvarchar(260) COLLATE database_default NULL,
        execution_path nvarchar(MAX) NULL
    );
    DECLARE @catalog nvarchar(MAX) = etlrelay.quote_name(@database) + N'.[catalog].';
    -- What the server itself logs may have no event, and a Scale Out worker's event has no id.
    DECLARE @sql nvarchar(MAX) = N'
        SELECT id INTO #ended FROM #executions
        WHERE stage = ''ended'' AND (is_history = 0 OR status <> 7);
        INSERT INTO #messages (id, message_id, happened_at, message, task, code, package_file,
            execution_path)
        SELECT e.id, m.event_message_id,
            CAST(SWITCHOFFSET(m.message_time, ''+00:00'') AS datetime2(3)), LEFT(m.message, 100000),
            LEFT(m.message_source_name, 400), m.message_code, m.package_name, m.execution_path
        FROM #ended AS e
        CROSS APPLY (
            SELECT TOP (1001) event_message_id, message_time, message, message_source_name,
                message_code, package_name, execution_path
            FROM ' + @catalog + N'event_messages WHERE operation_id = e.id AND message_type = 120
            ORDER BY message_time, event_message_id
        ) AS m;
        INSERT INTO #messages (id, message_id, happened_at, message)
        SELECT e.id, m.operation_message_id,
            CAST(SWITCHOFFSET(m.message_time, ''+00:00'') AS datetime2(3)), LEFT(m.message, 100000)
        FROM #ended AS e
        CROSS APPLY (
            SELECT TOP (1001) operation_message_id, message_time, message
            FROM ' + @catalog + N'operation_messages
            WHERE operation_id = e.id AND message_type = 120
            ORDER BY message_time, operation_message_id
        ) AS m
        WHERE NOT EXISTS (
            SELECT 1 FROM #messages AS known WHERE known.id = e.id
                AND COALESCE(known.message, N'''')
                    = COALESCE(LEFT(m.message, 100000), N'''') COLLATE database_default
        )';
    EXEC sp_executesql @sql;

    UPDATE #executions SET run_status = 'failed'
    WHERE status = 9 AND id IN (SELECT m.id FROM #messages AS m);
    UPDATE #executions SET stage = 'unexplained'
    WHERE run_status IN ('failed', 'abandoned') AND id NOT IN (SELECT m.id FROM #messages AS m);
    INSERT INTO #events (
        place, part, turn, kind, execution_id, package, is_history, project, server_execution_id,
        happened_at, task, code, message, child_package, note, environment, execution_path
    )
    SELECT
        e.id, 2, m.turn, IIF(e.run_status = 'succeeded', 'warning', 'error'), e.execution_id,
        e.package, e.is_history, e.project, e.id, m.happened_at, m.task, m.code,
        COALESCE(m.message, N'(no message)'),
        CASE WHEN m.package_file IS NOT NULL AND m.package_file <> e.package_file
            THEN NULLIF(etlrelay.package_name(m.package_file), e.package)
        END,
        IIF(m.turn = 1000 AND m.total > 1000, N'There are more than these 1,000 errors.', NULL),
        e.environment, m.execution_path
    FROM #executions AS e
    INNER JOIN (
        SELECT
            id, happened_at, task, code, message, package_file, execution_path,
            ROW_NUMBER() OVER (PARTITION BY id ORDER BY happened_at, message_id) AS turn,
            COUNT(*) OVER (PARTITION BY id) AS total
        FROM #messages
    ) AS m ON e.id = m.id
    WHERE m.turn <= 1000 AND e.run_status IS NOT NULL;
END;
