-- Deletes the old runs among the 500 journal rows after @after_id. Says after which id to go on,
-- or NULL at the end. A run stays whole while any of it is recent or undelivered.
CREATE PROCEDURE etlrelay.relay_purge_audit
    @keep_seconds int,
    @after_id bigint
AS
BEGIN
    SET NOCOUNT ON;
    SET XACT_ABORT ON;
    DECLARE @now datetime2(3) = SYSUTCDATETIME();
    DECLARE @before datetime2(3) = DATEADD(SECOND, -@keep_seconds, @now);
    DECLARE @last_id bigint, @oldest datetime2(3);
    SELECT @last_id = MAX(batch.id), @oldest = MIN(batch.created_at)
    FROM (
        SELECT TOP (500) j.id, j.created_at
        FROM etlrelay.journal AS j WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
        WHERE j.id > @after_id ORDER BY j.id
    ) AS batch;

    -- No index has the time, but ids follow it. Times from a clock that was ahead say nothing.
    IF @last_id IS NULL OR @oldest BETWEEN @before AND @now
    BEGIN
        DELETE TOP (500) s
        FROM etlrelay.log_starts AS s WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
        WHERE s.started_at < @before AND NOT EXISTS (
            SELECT 1 FROM etlrelay.journal AS j WITH (NOLOCK) WHERE j.execution_id = s.execution_id
        );
        SELECT IIF(@@ROWCOUNT = 500, @after_id, NULL) AS after_id;
        RETURN;
    END;

    DECLARE @old TABLE (
        execution_id nvarchar(128) NOT NULL, package nvarchar(320) NOT NULL, generation int NOT NULL
    );
    -- With NOLOCK, an event that is not yet committed keeps its run too.
    INSERT INTO @old (execution_id, package, generation)
    SELECT batch.execution_id, batch.package, batch.generation
    FROM (
        SELECT DISTINCT j.execution_id, j.package, COALESCE(j.generation, 0) AS generation
        FROM etlrelay.journal AS j WITH (NOLOCK)
        WHERE j.id > @after_id AND j.id <= @last_id
    ) AS batch
    INNER JOIN (
        SELECT j.execution_id, j.package FROM etlrelay.journal AS j WITH (NOLOCK)
        WHERE j.id > @after_id AND j.id <= @last_id
        EXCEPT
        SELECT o.execution_id, o.package FROM etlrelay.outbox AS o WITH (NOLOCK)
        WHERE o.status IN ('waiting', 'claimed', 'failed')
    ) AS delivered ON batch.execution_id = delivered.execution_id
        AND batch.package = delivered.package
    -- The search for a recent row ends at the next generation, however often the id was reused.
    WHERE batch.generation < COALESCE((
        SELECT TOP (1) COALESCE(later.generation, 0)
        FROM etlrelay.journal AS later WITH (NOLOCK)
        WHERE
            later.execution_id = batch.execution_id AND later.package = batch.package
            AND COALESCE(later.generation, 0) >= batch.generation
            AND (later.created_at >= @before OR later.generation > batch.generation)
        ORDER BY later.execution_id, later.package, later.id
    ), 2147483647);

    BEGIN TRANSACTION;
    DELETE j FROM etlrelay.journal AS j WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
    WHERE j.id > @after_id AND j.id <= @last_id AND j.created_at < @before AND EXISTS (
        SELECT 1 FROM @old AS o
        WHERE
            o.execution_id = j.execution_id AND o.package = j.package
            AND o.generation = COALESCE(j.generation, 0)
    );
    DELETE r FROM etlrelay.runs AS r WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
    WHERE EXISTS (
        SELECT 1 FROM @old AS o WHERE o.execution_id = r.execution_id AND o.package = r.package
    ) AND r.generation < COALESCE((
        SELECT TOP (1) COALESCE(j.generation, 0) FROM etlrelay.journal AS j WITH (NOLOCK)
        WHERE j.execution_id = r.execution_id AND j.package = r.package
        ORDER BY j.execution_id, j.package, j.id
    ), 2147483647);
    COMMIT TRANSACTION;
    SELECT @last_id AS after_id;
END;
