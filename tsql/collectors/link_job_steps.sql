-- Internal. Gives each step in #rows the package that it runs, and its execution in the catalog.
CREATE PROCEDURE etlrelay.link_job_steps
    @database nvarchar(256)
AS
BEGIN
    IF NOT EXISTS (SELECT 1 FROM #rows WHERE step_id > 0)
        RETURN;
    CREATE TABLE #steps (
        job_id uniqueidentifier NULL, step_id int NOT NULL,
        step_name nvarchar(256) COLLATE database_default NULL,
        subsystem nvarchar(80) NULL, command nvarchar(MAX) COLLATE database_default NULL,
        uses_catalog bit NULL, package_path nvarchar(4000) COLLATE database_default NULL,
        package nvarchar(320) COLLATE database_default NULL, current_step_id int NULL
    );
    -- Inserting a step renumbers the later ones, so the name counts first.
    DECLARE @sql nvarchar(MAX) = N'
        INSERT INTO #steps (job_id, step_id, step_name, subsystem, command, current_step_id)
        SELECT h.job_id, h.step_id, h.step_name, s.subsystem, s.command, s.step_id
        FROM (SELECT DISTINCT job_id, step_id, step_name FROM #rows WHERE step_id > 0) AS h
        CROSS APPLY (
            SELECT TOP (1) d.subsystem, d.command, d.step_id
            FROM ' + etlrelay.quote_name(@database) + N'.dbo.sysjobsteps AS d
            WHERE d.job_id = h.job_id
                AND (d.step_name COLLATE database_default = h.step_name OR d.step_id = h.step_id)
            ORDER BY CASE WHEN d.step_name COLLATE database_default = h.step_name THEN 0 ELSE 1 END
        ) AS s';
    EXEC sp_executesql @sql;
    UPDATE #steps
    SET
        package_path = etlrelay.package_path(subsystem, command),
        uses_catalog = IIF(CHARINDEX(N'/ISSERVER', UPPER(command)) > 0, 1, 0);
    UPDATE #steps SET package = etlrelay.package_name(package_path) WHERE package_path IS NOT NULL;

    -- Another program's "Execution ID" is not the catalog's.
    UPDATE h
    SET
        child_package = s.package,
        current_step_id = s.current_step_id,
        server_execution_id = CASE
            WHEN s.uses_catalog = 1 OR CHARINDEX(N'Execution ID:', h.message) > 0 AND (
                s.package IS NOT NULL OR CHARINDEX(N'IS Server', h.message) > 0
            ) THEN etlrelay.named_execution(h.message)
        END
    FROM #rows AS h
    LEFT JOIN #steps AS s
        ON h.job_id = s.job_id AND h.step_id = s.step_id AND h.step_name = s.step_name
    WHERE h.step_id > 0;

    -- Without an id: the execution of that package that was created as the step began. A step that
    -- failed is not joined to a success, which would be another caller's.
    UPDATE h SET server_execution_id = (
        SELECT TOP (1) r.id FROM etlrelay.catalog_runs AS r
        WHERE
            r.package = s.package -- noqa: L026
            AND r.created_at >= DATEADD(SECOND, -2, h.started_at)
            AND r.created_at <= DATEADD(
                SECOND, CASE WHEN h.seconds < 300 THEN h.seconds + 2 ELSE 300 END, h.started_at
            )
            AND CHARINDEX(
                LOWER(N'/' + r.project + N'/' + r.package), LOWER(s.package_path) -- noqa: L026
            ) > 0
            AND (h.status = 1 OR COALESCE(r.run_status, '') <> 'succeeded')
        ORDER BY ABS(DATEDIFF(SECOND, h.started_at, r.created_at)), r.id
    )
    FROM #rows AS h
    INNER JOIN #steps AS s
        ON h.job_id = s.job_id AND h.step_id = s.step_id AND h.step_name = s.step_name
    WHERE h.server_execution_id IS NULL AND s.uses_catalog = 1;
END;
