-- Internal. Turns the rows that a trigger has put in #etlrelay_rows into events. Triggers outlive
-- upgrades, so the parameters and that table's columns must stay.
CREATE PROCEDURE etlrelay.record_log_rows
    @table nvarchar(600),
    @is_ssis_log bit,
    @times varchar(6),
    @quiet_minutes int,
    -- The writer's @@IDENTITY
    @identity numeric(38, 0),
    -- The value of a column that the table no longer has
    @gone nvarchar(200)
AS
BEGIN
    -- Looking first matters: a missing name can doom the writer's transaction even if it is caught.
    IF
        OBJECT_ID(N'etlrelay.journal') IS NULL
        OR OBJECT_ID(N'etlrelay.log_starts') IS NULL OR OBJECT_ID(N'etlrelay.to_id') IS NULL
        OR OBJECT_ID(N'etlrelay.read_ssis_log') IS NULL
        OR OBJECT_ID(N'etlrelay.group_log_errors') IS NULL
        OR OBJECT_ID(N'etlrelay.shorten_name') IS NULL OR OBJECT_ID(N'etlrelay.runs') IS NULL
        RETURN;
    -- Babelfish hides a table that the writer may only insert into.
    IF OBJECT_ID(N'etlrelay.outbox') IS NULL
        IF COALESCE(HAS_PERMS_BY_NAME(N'etlrelay.outbox', N'OBJECT', N'INSERT'), 0) = 0
            RETURN;

    CREATE TABLE #etlrelay_events (
        place bigint NOT NULL,
        kind varchar(20) COLLATE database_default NOT NULL,
        happened_at datetime2(3) NOT NULL,
        execution_id nvarchar(128) COLLATE database_default NULL,
        package nvarchar(320) COLLATE database_default NOT NULL,
        task nvarchar(800) COLLATE database_default NULL,
        message nvarchar(MAX) COLLATE database_default NULL,
        code bigint NULL,
        source_id nvarchar(200) COLLATE database_default NULL,
        user_name nvarchar(256) COLLATE database_default NULL,
        machine nvarchar(256) COLLATE database_default NULL,
        note nvarchar(2000) COLLATE database_default NULL,
        run_status varchar(10) COLLATE database_default NULL,
        parent_execution_id nvarchar(128) COLLATE database_default NULL
    );
    DECLARE @now datetime2(3) = SYSUTCDATETIME();
    DECLARE @offset int = IIF(@times = 'local', DATEPART(tzoffset, SYSDATETIMEOFFSET()), 0);
    DECLARE @unnamed nvarchar(320) = PARSENAME(@table, 2) + N'.' + PARSENAME(@table, 1);
    IF LEN(@unnamed) > 160
        SET @unnamed = etlrelay.shorten_name(@unnamed, 160);

    -- Without its kind, no row can be told to be an error: the alert is about the table instead.
    IF EXISTS (SELECT 1 FROM #etlrelay_rows AS r WHERE r.log_kind = @gone)
    BEGIN
        DELETE FROM #etlrelay_rows;
        INSERT INTO #etlrelay_rows (place, log_message) VALUES (1, @gone);
        SET @is_ssis_log = 0;
    END;

    -- Texts are cut as record_event cuts them, so that both name the same run.
    INSERT INTO #etlrelay_events (
        place, kind, happened_at, execution_id, package, task, message, code, source_id,
        user_name, machine, note
    )
    SELECT
        r.place,
        CASE IIF(@is_ssis_log = 1, LOWER(LTRIM(RTRIM(r.log_kind))), N'')
            WHEN N'packagestart' THEN 'run_started'
            WHEN N'user:packagestart' THEN 'echo'
            WHEN N'packageend' THEN 'run_finished'
            WHEN N'ontaskfailed' THEN 'step_failed'
            ELSE 'error'
        END AS kind,
        COALESCE(CASE
            WHEN @times = 'ignore' THEN NULL
            WHEN LEFT(r.log_time, 4) BETWEEN N'1971' AND N'8999' THEN DATEADD(
                MINUTE,
                IIF(LEFT(RIGHT(r.log_time, 6), 1) IN (N'+', N'-'), 0, -@offset),
                CAST(SWITCHOFFSET(TRY_CAST(r.log_time AS datetimeoffset), 0) AS datetime2(3))
            )
        END, @now) AS happened_at,
        CASE
            WHEN r.log_execution_id = @gone THEN NULL
            WHEN r.id IN (N'0', N'00000000-0000-0000-0000-000000000000') THEN NULL
            WHEN LEN(r.id) > 64 THEN etlrelay.to_id(r.id)
            WHEN LEN(r.id) > 0 THEN r.id
        END AS execution_id,
        CASE
            WHEN r.package = @gone THEN @unnamed
            WHEN LEN(r.package) > 160 THEN etlrelay.shorten_name(r.package, 160)
            WHEN LEN(r.package) > 0 THEN RTRIM(r.package)
            ELSE @unnamed
        END AS package,
        CASE
            WHEN LEN(r.log_task) > 400 THEN RTRIM(etlrelay.shorten_name(LTRIM(r.log_task), 400))
            WHEN LEN(r.log_task) > 0 THEN NULLIF(RTRIM(LTRIM(r.log_task)), @gone)
        END AS task,
        IIF(LEN(r.log_message) > 0, r.log_message, N'(no message)') AS message,
        CASE
            WHEN LEN(r.log_code) BETWEEN 1 AND 15 THEN TRY_CAST(LEFT(r.log_code, 15) AS bigint)
        END AS code,
        CASE
            WHEN r.log_source_id = @gone THEN NULL
            WHEN LEN(r.log_source_id) > 100 THEN etlrelay.shorten_name(r.log_source_id, 100)
            ELSE LEFT(r.log_source_id, 100)
        END AS source_id,
        NULLIF(LEFT(r.log_user_name, 128), @gone) AS user_name,
        NULLIF(LEFT(r.log_machine, 128), @gone) AS machine,
        IIF(@gone IN (r.log_execution_id, r.log_package, r.log_task), @gone, NULL) AS note
    FROM (
        SELECT
            place, log_kind, log_execution_id, log_package, log_task, log_message, log_code,
            log_source_id, log_user_name, log_machine, log_time,
            LTRIM(RTRIM(REPLACE(REPLACE(log_execution_id, N'{', N''), N'}', N''))) AS id,
            -- In an SSIS log, any row's source may be the package: see read_ssis_log.
            LTRIM(IIF(@is_ssis_log = 1, log_task, log_package)) AS package
        FROM #etlrelay_rows
    ) AS r;

    IF @is_ssis_log = 1
        EXEC etlrelay.read_ssis_log;
    IF EXISTS (SELECT 1 FROM #etlrelay_events WHERE execution_id IS NULL)
        EXEC etlrelay.group_log_errors @quiet_minutes;

    BEGIN TRY
        INSERT INTO etlrelay.outbox (
            created_at, seen_by, happened_at, kind, execution_id, package, task, run_status,
            message, code, source_id, user_name, machine, parent_execution_id, note
        )
        SELECT
            @now AS created_at, 'table' AS seen_by, happened_at, kind, execution_id, package, task,
            run_status, message, code, source_id, user_name, machine, parent_execution_id, note
        FROM #etlrelay_events
        ORDER BY place;
        -- The run gets no number: its key could make this writer wait for another.
        INSERT INTO etlrelay.journal (
            created_at, seen_by, is_business, server_name, kind, execution_id, package, task,
            run_status, message, code, source_id, user_name, machine, parent_execution_id, note,
            generation
        )
        SELECT
            e.happened_at, 'table' AS seen_by, 0 AS is_business, @@SERVERNAME AS server_name,
            e.kind, e.execution_id, e.package, e.task, e.run_status, e.message, e.code, e.source_id,
            e.user_name, e.machine, e.parent_execution_id, e.note,
            (
                SELECT MAX(r.generation) FROM etlrelay.runs AS r WITH (NOLOCK)
                WHERE r.execution_id = e.execution_id AND r.package = e.package
            ) AS generation
        FROM #etlrelay_events AS e
        ORDER BY e.place;
    END TRY
    BEGIN CATCH
        PRINT N'etlrelay could not record a row: ' + ERROR_MESSAGE();
    END CATCH;

    -- Those inserts have changed @@IDENTITY, and only another insert can change it back.
    DECLARE @sql nvarchar(200) = CONCAT(
        N'CREATE TABLE #etlrelay_identity (filler bit, id ',
        IIF(TRY_CAST(@identity AS bigint) IS NULL, N'bigint NULL', CONCAT(
            N'bigint IDENTITY (', @identity, N', 1)'
        )),
        N'); INSERT INTO #etlrelay_identity (filler) VALUES (0);'
    );
    EXEC sp_executesql @sql;
END;
