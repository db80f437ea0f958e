-- Internal. Gives the number of a run, adding the run if it is new. Call it in a transaction.
CREATE PROCEDURE etlrelay.number_run
    @kind varchar(20),
    @execution_id nvarchar(128),
    @package nvarchar(320),
    @run_id bigint OUTPUT,
    @generation int OUTPUT
AS
BEGIN
    DECLARE @resource nvarchar(255), @granted int;
    WHILE 1 = 1
    BEGIN
        -- NOLOCK holds at any isolation level: it waits for no one, and keeps a serializable
        -- caller from locking a range that other runs need.
        SELECT @run_id = NULL, @generation = 0;
        SELECT TOP (1) @run_id = r.run_id, @generation = r.generation
        FROM etlrelay.runs AS r WITH (NOLOCK)
        WHERE r.execution_id = @execution_id AND r.package = @package
        ORDER BY r.generation DESC;
        IF @run_id IS NOT NULL
        BEGIN
            IF @kind <> 'run_started'
                RETURN;
            -- A start after the end begins the next generation, unless it is the first start of
            -- this @execution_id, which has only arrived late.
            IF NOT EXISTS (
                SELECT 1
                FROM (
                    SELECT TOP (1) j.kind, j.generation
                    FROM etlrelay.journal AS j WITH (NOLOCK)
                    WHERE
                        j.execution_id = @execution_id AND j.package = @package
                        AND j.kind IN ('run_started', 'run_finished')
                    ORDER BY j.execution_id DESC, j.package DESC, j.id DESC
                ) AS latest
                WHERE
                    latest.kind = 'run_finished' AND COALESCE(latest.generation, 0) = @generation
                    AND EXISTS (
                        SELECT 1 FROM etlrelay.journal AS started WITH (NOLOCK)
                        WHERE
                            started.execution_id = @execution_id AND started.package = @package
                            AND started.kind = 'run_started'
                    )
            )
                RETURN;
            SELECT @run_id = NULL, @generation = @generation + 1;
        END;
        IF @granted >= 0
            BREAK;
        -- Another call may be adding this run, even in a transaction that waits for this call.
        -- Unlike a clash on the key, a lock that is not granted raises no error. The event is
        -- then recorded without a number.
        SET @resource = N'etlrelay run ' + UPPER(@execution_id + N' ' + @package);
        EXEC @granted = sp_getapplock @resource, 'Exclusive', 'Transaction', 1000;
        IF @granted < 0
            RETURN;
    END;
    INSERT INTO etlrelay.runs (execution_id, package, generation)
    VALUES (@execution_id, @package, @generation);
    SET @run_id = SCOPE_IDENTITY();
END;
