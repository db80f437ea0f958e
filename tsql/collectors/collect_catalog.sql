-- Internal. The events of the executions in #found, and of those that were left unfinished, whose
-- rows change in place. The view holds no validations.
CREATE PROCEDURE etlrelay.collect_catalog
    @database nvarchar(256),
    @version bigint
AS
BEGIN
    DECLARE @now datetime2(3) = SYSUTCDATETIME();
    DECLARE @day_ago datetime2(3) = DATEADD(DAY, -1, @now);
    DECLARE @week_ago datetime2(3) = DATEADD(DAY, -7, @now);
    SELECT id, fingerprint INTO #watched FROM etlrelay.catalog_runs
    WHERE
        stage = 'running' OR (stage = 'created' AND changed_at >= @week_ago)
        OR (stage = 'unexplained' AND changed_at >= DATEADD(MINUTE, -10, @now));
    IF NOT EXISTS (SELECT 1 FROM #found) AND NOT EXISTS (SELECT 1 FROM #watched)
        RETURN;

    CREATE TABLE #executions (
        id bigint NOT NULL PRIMARY KEY,
        fingerprint nvarchar(250) COLLATE database_default NOT NULL,
        package_file nvarchar(260) COLLATE database_default NULL,
        project nvarchar(600) COLLATE database_default NOT NULL,
        user_name nvarchar(256) NULL, machine nvarchar(256) NULL, status int NULL,
        created_at datetime2(3) NULL, started_at datetime2(3) NULL, ended_at datetime2(3) NULL,
        execution_id nvarchar(128) COLLATE database_default NULL,
        package nvarchar(320) COLLATE database_default NULL,
        is_history bit NULL,
        was_stage varchar(12) COLLATE database_default NULL,
        stage varchar(12) COLLATE database_default NULL,
        run_status varchar(10) COLLATE database_default NULL,
        environment nvarchar(600) NULL, stopped_by nvarchar(256) NULL
    );
    -- A relative reference to an environment has no folder name: it means the project's folder.
    DECLARE @sql nvarchar(MAX) = N'
        INSERT INTO #executions (id, fingerprint, package_file, project, user_name, machine,
            status, created_at, started_at, ended_at, environment, stopped_by)
        SELECT s.id, s.fingerprint, s.package_name, CONCAT(s.folder_name, N''/'', s.project_name),
            s.caller_name, s.machine_name, s.status, s.stamp,
            CAST(SWITCHOFFSET(s.start_time, ''+00:00'') AS datetime2(3)),
            CAST(SWITCHOFFSET(s.end_time, ''+00:00'') AS datetime2(3)),
            CASE WHEN LEN(s.environment_name) > 0 THEN CONCAT(
                IIF(LEN(s.environment_folder_name) > 0, s.environment_folder_name, s.folder_name),
                N''/'', s.environment_name) END,
            CASE WHEN s.status = 3 AND LEN(s.stopped_by_name) > 0 THEN s.stopped_by_name END
        FROM (SELECT id FROM #found WHERE is_wanted = 1 UNION SELECT id FROM #watched) AS wanted
        CROSS APPLY (
            SELECT TOP (1) * FROM ' + etlrelay.source_query(N'ssisdb', @database) + N' AS e
            WHERE e.id = wanted.id
        ) AS s';
    EXEC sp_executesql @sql;
    -- What remains in #watched has left the catalog.
    DELETE w FROM #watched AS w
    INNER JOIN #executions AS e ON w.id = e.id AND w.fingerprint = e.fingerprint;
    EXEC etlrelay.stage_executions;
    IF EXISTS (SELECT 1 FROM #executions WHERE stage = 'ended')
        EXEC etlrelay.add_catalog_errors @database;
    IF EXISTS (
        SELECT 1 FROM #executions WHERE run_status IS NOT NULL AND was_stage <> 'unexplained'
    )
    BEGIN
        EXEC etlrelay.add_catalog_steps @database;
        EXEC etlrelay.add_catalog_rows @database;
    END;
    DELETE FROM #executions WHERE stage = was_stage;
    IF NOT EXISTS (
        SELECT 1 FROM #found
        UNION ALL
        SELECT 1 FROM #executions
        UNION ALL
        SELECT 1 FROM #watched
    )
        RETURN;

    INSERT INTO #events (
        place, part, kind, execution_id, package, is_history, project, server_execution_id,
        user_name, machine, happened_at, run_status, note, environment, stopped_by
    )
    SELECT
        e.id, k.part, k.kind, e.execution_id, e.package, e.is_history, e.project, e.id,
        e.user_name, e.machine,
        CASE WHEN k.part = 0 THEN COALESCE(e.started_at, e.created_at) ELSE e.ended_at END,
        CASE WHEN k.part = 4 THEN e.run_status END,
        CASE
            WHEN k.part = 5 THEN CONCAT(N'Execution ', e.id, N' has the unknown status ', e.status)
            WHEN k.part = 4 AND e.stage = 'unexplained' AND e.run_status = 'failed'
                THEN N'The catalog has no error message. Its logging level may be None.'
        END,
        e.environment, CASE WHEN k.part = 4 THEN e.stopped_by END
    FROM #executions AS e
    CROSS JOIN (VALUES (0, 'run_started'), (4, 'run_finished'), (5, 'malformed')) AS k (part, kind)
    WHERE e.was_stage <> 'unexplained' AND (
        (k.part = 0 AND e.was_stage <> 'running' AND (
            e.stage = 'running' OR (e.run_status IS NOT NULL AND e.started_at <= e.ended_at)
        ))
        OR (k.part = 4 AND e.run_status IS NOT NULL)
        OR (k.part = 5 AND e.stage = 'ended' AND e.run_status IS NULL)
    );
    INSERT INTO #events (
        place, part, kind, execution_id, package, is_history, project, server_execution_id,
        run_status, note, environment
    )
    SELECT
        r.id, -1, 'run_finished', r.execution_id, r.package, r.is_history, r.project, r.id,
        'abandoned', N'The execution left the catalog before it ended.', r.environment
    FROM etlrelay.catalog_runs AS r
    INNER JOIN #watched AS w ON r.id = w.id AND r.fingerprint = w.fingerprint
    WHERE r.stage = 'running';

    BEGIN TRANSACTION;
    EXEC etlrelay.claim_source N'ssisdb', @version;
    DELETE r FROM etlrelay.catalog_runs AS r
    INNER JOIN (
        SELECT id, fingerprint FROM #executions WHERE was_stage <> 'unknown'
        UNION ALL
        SELECT id, fingerprint FROM #watched
    ) AS changed ON r.id = changed.id AND r.fingerprint = changed.fingerprint;
    INSERT INTO etlrelay.catalog_runs (
        id, fingerprint, execution_id, package, project, created_at, is_history, stage,
        run_status, changed_at, environment
    )
    SELECT
        id, fingerprint, execution_id, package, project, created_at, is_history,
        IIF(stage = 'unexplained' AND is_history = 1, 'ended', stage), run_status, @now,
        environment
    FROM #executions;
    DELETE FROM etlrelay.catalog_runs
    WHERE
        (stage IN ('ended', 'unexplained') AND changed_at < @day_ago)
        OR (stage = 'created' AND changed_at < @week_ago);
    EXEC etlrelay.save_batch N'ssisdb';
    COMMIT TRANSACTION;
END;
