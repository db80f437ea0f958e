-- Internal. The one way into the outbox. Every value comes as text, so that none can fail the
-- call; what has to be repaired is said in the event's note.
CREATE PROCEDURE etlrelay.record_event
    @kind varchar(20),
    @execution_id nvarchar(MAX),
    @package nvarchar(MAX),
    @task nvarchar(MAX) = NULL,
    @status nvarchar(MAX) = NULL,
    @message nvarchar(MAX) = NULL,
    @code nvarchar(MAX) = NULL,
    @source_id nvarchar(MAX) = NULL,
    @is_business nvarchar(MAX) = NULL,
    @user_name nvarchar(MAX) = NULL,
    @machine nvarchar(MAX) = NULL,
    @version_build nvarchar(MAX) = NULL,
    @server_execution_id nvarchar(MAX) = NULL,
    @parent_execution_id nvarchar(MAX) = NULL,
    @rows_read nvarchar(MAX) = NULL,
    @rows_loaded nvarchar(MAX) = NULL,
    @rows_rejected nvarchar(MAX) = NULL,
    @source_table nvarchar(800) = NULL,
    @loaded_table nvarchar(800) = NULL,
    @rejected_table nvarchar(800) = NULL,
    @reasons nvarchar(MAX) = NULL,
    @note nvarchar(4000) = N'',
    @run_id bigint = NULL OUTPUT,
    @is_interactive nvarchar(MAX) = NULL,
    @environment nvarchar(MAX) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    -- With XACT_ABORT on, even an error that is caught would doom the caller's transaction.
    SET XACT_ABORT OFF;
    SET @run_id = NULL;
    IF XACT_STATE() = -1
    BEGIN
        PRINT N'etlrelay recorded nothing: the transaction is doomed. Roll back, then log.';
        RETURN;
    END;

    DECLARE @own_transaction bit = CASE WHEN @@TRANCOUNT = 0 THEN 1 ELSE 0 END;
    BEGIN TRY
        -- The GUID in braces that SSIS passes takes the short way.
        DECLARE @id nvarchar(128) = SUBSTRING(@execution_id, 2, 36);
        IF LEN(@execution_id) <> 38 OR @execution_id <> N'{' + @id + N'}'
            SET @id = etlrelay.to_id(@execution_id);
        DECLARE @name nvarchar(320) = RTRIM(LEFT(LTRIM(@package), 160));
        IF
            LEN(@execution_id) > 66 OR LEN(@package) > 160 OR LEN(@task) > 400
            OR LEN(@source_id) > 100 OR LEN(@user_name) > 128 OR LEN(@machine) > 128
            OR LEN(@environment) > 300
            SELECT
                @name = RTRIM(etlrelay.shorten_name(LTRIM(@package), 160)),
                @task = etlrelay.shorten_name(LTRIM(@task), 400),
                @source_id = etlrelay.shorten_name(@source_id, 100),
                @environment = etlrelay.shorten_name(LTRIM(@environment), 300),
                @note = @note + N'An overlong name or id was cut. ';
        -- LEN, as some collations take text in a script that they do not know for empty.
        IF COALESCE(LEN(@id), 0) = 0 OR COALESCE(LEN(@name), 0) = 0
            EXEC etlrelay.name_run @kind, @id OUTPUT, @name OUTPUT, @note OUTPUT;

        SET @task = CASE WHEN LEN(@task) > 0 THEN RTRIM(LEFT(LTRIM(@task), 400)) END;
        IF @task IS NULL AND @kind IN ('step_started', 'step_finished', 'step_failed')
            SELECT @task = N'(unnamed task)', @note = @note + N'@task was missing. ';
        IF @kind IN ('error', 'warning') AND COALESCE(LEN(@message), 0) = 0
            SELECT @message = N'(no message)', @note = @note + N'@message was missing. ';
        IF @status IS NOT NULL
            EXEC etlrelay.read_status @status OUTPUT, @note OUTPUT;

        -- A number has at most 15 digits, which is what JSON keeps exact. A nested call costs
        -- more than a cast, so only a number that does not cast back to its text makes one.
        DECLARE @code_number bigint, @build bigint, @server_execution bigint;
        DECLARE @read bigint, @loaded bigint, @rejected bigint;
        IF @code <> N''
            SET @code_number = TRY_CAST(LEFT(@code, 15) AS bigint);
        IF @code <> COALESCE(CAST(@code_number AS nvarchar(20)), N'')
            EXEC etlrelay.reread_number N'@code', @code, @code_number OUTPUT, @note OUTPUT;
        IF @version_build <> N''
            SET @build = TRY_CAST(LEFT(@version_build, 15) AS bigint);
        IF @version_build <> COALESCE(CAST(ABS(@build) AS nvarchar(20)), N'')
            EXEC etlrelay.reread_number
                N'@version_build', @version_build, @build OUTPUT, @note OUTPUT;
        IF @server_execution_id <> N''
            SET @server_execution = TRY_CAST(LEFT(@server_execution_id, 15) AS bigint);
        IF @server_execution_id <> COALESCE(CAST(ABS(@server_execution) AS nvarchar(20)), N'')
            EXEC etlrelay.reread_number
                N'@server_execution_id', @server_execution_id, @server_execution OUTPUT,
                @note OUTPUT;
        IF @rows_read <> N''
            SET @read = TRY_CAST(LEFT(@rows_read, 15) AS bigint);
        IF @rows_read <> COALESCE(CAST(ABS(@read) AS nvarchar(20)), N'')
            EXEC etlrelay.reread_number N'@rows_read', @rows_read, @read OUTPUT, @note OUTPUT;
        IF @rows_loaded <> N''
            SET @loaded = TRY_CAST(LEFT(@rows_loaded, 15) AS bigint);
        IF @rows_loaded <> COALESCE(CAST(ABS(@loaded) AS nvarchar(20)), N'')
            EXEC etlrelay.reread_number N'@rows_loaded', @rows_loaded, @loaded OUTPUT, @note OUTPUT;
        IF @rows_rejected <> N''
            SET @rejected = TRY_CAST(LEFT(@rows_rejected, 15) AS bigint);
        IF @rows_rejected <> COALESCE(CAST(ABS(@rejected) AS nvarchar(20)), N'')
            EXEC etlrelay.reread_number
                N'@rows_rejected', @rows_rejected, @rejected OUTPUT, @note OUTPUT;

        DECLARE @business bit = CASE
            WHEN LOWER(@is_business) IN (N'1', N'-1', N'true', N'yes') THEN 1 ELSE 0
        END;
        DECLARE @now datetime2(3) = SYSUTCDATETIME(), @interactive bit, @generation int;
        IF @parent_execution_id IS NOT NULL
            SET @parent_execution_id = etlrelay.to_id(@parent_execution_id);
        SELECT
            @interactive = IIF(LOWER(@is_interactive) IN (N'1', N'-1', N'true', N'yes'), 1, NULL),
            @environment = IIF(LEN(@environment) > 0, RTRIM(LTRIM(@environment)), NULL),
            @source_id = LEFT(@source_id, 100),
            @user_name = NULLIF(LEFT(@user_name, 128), N''),
            @machine = NULLIF(LEFT(@machine, 128), N''),
            -- SSIS passes 0 outside the catalog.
            @server_execution = NULLIF(@server_execution, 0),
            @note = NULLIF(RTRIM(@note), N'');
        IF LEN(@note) > 1000
            SET @note = etlrelay.excerpt(@note, 990);

        -- One commit, so one wait for the log, however many tables are written.
        IF @own_transaction = 1
        BEGIN
            -- A client's time-out skips CATCH, and would otherwise leave the transaction open.
            SET XACT_ABORT ON;
            BEGIN TRANSACTION;
        END;
        IF @kind IN ('run_started', 'run_finished', 'error', 'step_failed')
        BEGIN
            EXEC etlrelay.number_run @kind, @id, @name, @run_id OUTPUT, @generation OUTPUT;
            INSERT INTO etlrelay.journal (
                created_at, kind, execution_id, package, task, run_status, message, code,
                source_id, is_business, user_name, machine, version_build, server_execution_id,
                parent_execution_id, note, login_name, host_name, server_name,
                is_interactive, environment, generation
            ) VALUES (
                @now, @kind, @id, @name, @task, @status, @message, @code_number,
                @source_id, @business, @user_name, @machine, @build, @server_execution,
                @parent_execution_id, @note, IIF(@user_name IS NULL, ORIGINAL_LOGIN(), NULL),
                IIF(@machine IS NULL, HOST_NAME(), NULL), @@SERVERNAME,
                @interactive, @environment, @generation
            );
        END;
        INSERT INTO etlrelay.outbox (
            created_at, kind, execution_id, package, task, run_status, message, code,
            source_id, is_business, user_name, machine, version_build, server_execution_id,
            parent_execution_id, note, rows_read, rows_loaded, rows_rejected,
            source_table, loaded_table, rejected_table, reasons, is_interactive, environment
        ) VALUES (
            @now, @kind, @id, @name, @task, @status, @message, @code_number,
            @source_id, @business, @user_name, @machine, @build, @server_execution,
            @parent_execution_id, @note, @read, @loaded, @rejected,
            @source_table, @loaded_table, @rejected_table, @reasons, @interactive, @environment
        );
        IF @own_transaction = 1
            COMMIT TRANSACTION;
    END TRY
    BEGIN CATCH
        PRINT N'etlrelay recorded nothing: ' + ERROR_MESSAGE();
        SET @run_id = NULL;
        IF @own_transaction = 1 AND @@TRANCOUNT > 0
            ROLLBACK TRANSACTION;
    END CATCH;
END;
