-- Internal. Names each of #executions, and says at which stage it was and is.
CREATE PROCEDURE etlrelay.stage_executions
AS
BEGIN
    -- TOP makes it a seek for each. The linter does not see CROSS APPLY in an UPDATE.
    -- noqa: disable=L026
    UPDATE e
    SET
        execution_id = r.execution_id, package = r.package, is_history = r.is_history,
        was_stage = r.stage
    FROM #executions AS e
    CROSS APPLY (
        SELECT TOP (1) known.execution_id, known.package, known.is_history, known.stage
        FROM etlrelay.catalog_runs AS known
        WHERE known.id = e.id AND known.fingerprint = e.fingerprint
    ) AS r;
    -- noqa: enable=L026
    UPDATE e
    SET
        package = COALESCE(etlrelay.package_name(e.package_file), N'(unnamed package)'),
        is_history = f.is_history, was_stage = 'unknown', execution_id = CAST(e.id AS nvarchar(20))
    FROM #executions AS e
    INNER JOIN #found AS f ON e.id = f.id
    WHERE e.was_stage IS NULL AND f.is_wanted = 1;
    DELETE FROM #executions WHERE was_stage IS NULL OR was_stage = 'ended';

    -- An id that an earlier catalog or a handler has used gets the execution's time added.
    DECLARE @reused_id bigint = (
        SELECT reused_id FROM etlrelay.collector_sources WHERE source_name = N'ssisdb'
    );
    UPDATE e
    SET execution_id = CONCAT(
        e.id, N'-', etlrelay.compact_time(COALESCE(e.created_at, SYSUTCDATETIME()))
    )
    FROM #executions AS e
    WHERE e.was_stage = 'unknown' AND (e.id <= @reused_id OR EXISTS (
        SELECT 1 FROM etlrelay.runs AS r WITH (NOLOCK)
        WHERE r.execution_id = e.execution_id AND r.package = e.package
    ));

    -- Status 9, completed, names no outcome. It is succeeded until add_catalog_errors finds one.
    UPDATE #executions
    SET
        stage = CASE
            WHEN status IN (1, 5) AND was_stage IN ('unknown', 'created') THEN 'created'
            WHEN was_stage = 'unexplained' THEN 'ended'
            WHEN status IN (1, 2, 5, 8) OR (status = 9 AND ended_at IS NULL) THEN 'running'
            ELSE 'ended'
        END,
        run_status = CASE
            WHEN status = 3 THEN 'cancelled'
            WHEN status = 4 THEN 'failed'
            WHEN status = 6 THEN 'abandoned'
            WHEN status = 7 OR (status = 9 AND ended_at IS NOT NULL) THEN 'succeeded'
        END;
END;
