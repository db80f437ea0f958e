-- Internal. The events of the job history's rows in #found, and of jobs that began or vanished.
-- Agent's tables can differ by a second about a start, so starts within two seconds are the same.
CREATE PROCEDURE etlrelay.collect_agent
    @database nvarchar(256),
    @version bigint,
    @is_stopped bit,
    @catalog_is_learning bit,
    @left nvarchar(10) OUTPUT
AS
BEGIN
    CREATE TABLE #running (
        job_id uniqueidentifier NOT NULL, local_start datetime2(3) NOT NULL, run_id bigint NULL
    );
    DECLARE @agent_local_start datetime2(3);
    DECLARE @sql nvarchar(MAX) = N'
        INSERT INTO #running (job_id, local_start)
        SELECT job_id, local_start FROM ' + etlrelay.running_jobs_query(@database) + N' AS r
        WHERE @is_stopped = 0;
        SELECT TOP (1) @agent_local_start = agent_start_date
        FROM ' + etlrelay.quote_name(@database) + N'.dbo.syssessions
        ORDER BY session_id DESC'; -- noqa: L016
    EXEC sp_executesql @sql, N'@is_stopped bit, @agent_local_start datetime2(3) OUTPUT',
        @is_stopped, @agent_local_start OUTPUT;
    -- A later run makes the row stale, as in a restored msdb. An ended one is not begun again.
    UPDATE a SET run_id = (
        SELECT TOP (1) r.run_id FROM etlrelay.agent_runs AS r
        WHERE
            r.job_id = a.job_id AND r.local_start >= DATEADD(SECOND, -2, a.local_start)
            AND (
                r.local_start <= DATEADD(SECOND, 2, a.local_start) OR r.local_start <= SYSDATETIME()
            )
        ORDER BY IIF(r.closed_at IS NULL, 0, 1), r.local_start
    )
    FROM #running AS a;
    IF NOT EXISTS (
        SELECT 1 FROM #found
        UNION ALL
        SELECT 1 FROM #running WHERE run_id IS NULL
        UNION ALL
        SELECT 1 FROM etlrelay.agent_runs AS r
        WHERE r.closed_at IS NULL AND NOT EXISTS (
            SELECT 1 FROM #running AS a WHERE a.run_id = r.run_id
        )
    )
        RETURN;

    CREATE TABLE #jobs (
        job_id uniqueidentifier NOT NULL PRIMARY KEY,
        name nvarchar(256) COLLATE database_default NULL,
        is_continuous bit NOT NULL
    );
    CREATE TABLE #rows (
        id bigint NOT NULL PRIMARY KEY, is_history bit NOT NULL, job_id uniqueidentifier NULL,
        step_id int NULL, step_name nvarchar(256) COLLATE database_default NULL, status int NULL,
        code int NULL, message nvarchar(4000) COLLATE database_default NULL,
        local_start datetime2(3) NULL, seconds int NULL, started_at datetime2(3) NULL,
        -- Of the Agent that ran it.
        agent_local_start datetime2(3) NULL,
        -- The row that ended its run, if Agent has written it.
        outcome nvarchar(250) COLLATE database_default NULL, outcome_id bigint NULL,
        outcome_local_start datetime2(3) NULL, outcome_seconds int NULL,
        oddity nvarchar(400) COLLATE database_default NULL, is_malformed bit NULL,
        server_execution_id bigint NULL, child_package nvarchar(520) COLLATE database_default NULL,
        run_id bigint NULL,
        -- The step_id that the step has now, and what its failure means there.
        current_step_id int NULL, is_tolerated bit NULL, next_steps nvarchar(MAX) NULL
    );
    EXEC etlrelay.read_job_history @database;
    EXEC etlrelay.link_job_steps @database;
    IF EXISTS (SELECT 1 FROM #rows WHERE status = 0 AND current_step_id IS NOT NULL)
        EXEC etlrelay.trace_failed_steps @database;
    IF @catalog_is_learning = 1
    BEGIN
        -- An execution goes before the step that names it, so the step waits one pass.
        UPDATE etlrelay.collector_backlog SET priority = 1
        WHERE source_name = N'ssisdb' AND priority = 2 AND id IN (
            SELECT h.server_execution_id FROM #rows AS h
        );
        IF @@ROWCOUNT > 0
        BEGIN
            SET @left = N'news';
            RETURN;
        END;
    END;

    BEGIN TRANSACTION;
    EXEC etlrelay.claim_source N'agent', @version;
    EXEC etlrelay.match_job_runs @agent_local_start;
    EXEC etlrelay.add_job_events;
    IF @left <> N'news'
        EXEC etlrelay.close_job_runs @agent_local_start, @is_stopped, @left;
    EXEC etlrelay.save_batch N'agent';
    COMMIT TRANSACTION;
END;
