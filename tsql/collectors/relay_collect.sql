-- One pass over one source: a batch of what is new, and of what the first start chose, into the
-- outbox. It returns what is left: news, history or nothing.
--
-- A source is only read outside a transaction, into temporary tables, so its locks last for a row
-- and not for the pass. Dynamic SQL has the caller's own rights, so it touches no table of ours.
CREATE PROCEDURE etlrelay.relay_collect -- noqa: PRS
    @source nvarchar(10),
    @database nvarchar(256),
    @limit int,
    -- For Agent: how far to read, whether it is known to have stopped, and whether the catalog's
    -- history, which goes first, is still being collected.
    @newest_id bigint = NULL,
    @is_stopped bit = 0,
    @catalog_is_learning bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    SET LOCK_TIMEOUT 500;
    CREATE TABLE #ranges (first_id bigint NOT NULL, last_id bigint NULL);
    CREATE TABLE #found (
        id bigint NOT NULL PRIMARY KEY,
        -- NULL for a row of the backlog
        fingerprint nvarchar(250) COLLATE database_default NULL,
        stamp datetime2(3) NULL,
        is_history bit NOT NULL,
        is_wanted bit NOT NULL
    );
    -- Its first three columns give the order.
    CREATE TABLE #events (
        place bigint NOT NULL, part int NOT NULL, turn bigint NULL,
        kind varchar(20) COLLATE database_default NOT NULL,
        execution_id nvarchar(128) COLLATE database_default NOT NULL,
        package nvarchar(320) COLLATE database_default NOT NULL,
        is_history bit NOT NULL, happened_at datetime2(3) NULL, project nvarchar(600) NULL,
        task nvarchar(800) NULL, run_status varchar(10) NULL, message nvarchar(MAX) NULL,
        code bigint NULL, server_execution_id bigint NULL, child_package nvarchar(520) NULL,
        user_name nvarchar(256) NULL, machine nvarchar(256) NULL, rows_read bigint NULL,
        rows_loaded bigint NULL, rows_rejected bigint NULL, note nvarchar(2000) NULL,
        environment nvarchar(600) NULL, stopped_by nvarchar(256) NULL, job_id uniqueidentifier NULL,
        is_tolerated bit NULL, is_retried bit NULL, next_steps nvarchar(MAX) NULL,
        execution_path nvarchar(MAX) COLLATE database_default NULL
    );
    DECLARE @version bigint, @first_start_at datetime2(3), @left nvarchar(10) = N'news';
    BEGIN TRY
        SELECT @version = version, @first_start_at = first_start_at
        FROM etlrelay.collector_sources WHERE source_name = @source;
        IF @source = N'agent'
            EXEC etlrelay.note_clock_offset;
        EXEC etlrelay.review_first_start @source, @database, @first_start_at OUTPUT;
        IF @first_start_at IS NULL
            EXEC etlrelay.start_source @source, @database, @version, @limit, @is_stopped;
        ELSE
        BEGIN
            EXEC etlrelay.regain_place @source, @database, @version OUTPUT;
            EXEC etlrelay.find_rows
                @source, @database, @limit, @newest_id, @catalog_is_learning, @left OUTPUT;
            IF @source = N'agent'
                EXEC etlrelay.collect_agent
                    @database, @version, @is_stopped, @catalog_is_learning, @left OUTPUT;
            ELSE
                EXEC etlrelay.collect_catalog @database, @version;
        END;
    END TRY
    BEGIN CATCH
        DECLARE @was_overtaken bit = IIF(ERROR_NUMBER() = 50001, 1, 0);
        IF @@TRANCOUNT > 0
            ROLLBACK TRANSACTION;
        IF @was_overtaken = 0
            THROW;
        SET @left = N'news';
    END CATCH;
    SELECT @left AS is_left;
END;
