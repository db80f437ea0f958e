-- The oldest waiting events. They stay waiting until the relay has them on disk and claims them
-- with relay_record_outcome, so a relay that dies in between loses nothing.
CREATE PROCEDURE etlrelay.relay_read_events
    @limit int,
    @schema_version int,
    -- While there is none, how long to wait for one, and how often to look.
    @wait_ms int = 0,
    @poll_ms int = 25
AS
BEGIN
    SET NOCOUNT ON;
    IF @wait_ms >= @poll_ms
        EXEC etlrelay.await_event @wait_ms, @poll_ms;
    -- A scan can pass over a row that is being written, then meet a later one of the same run.
    -- Ending at a row that was committed before the scan began rules that out. The bound is not
    -- kept: a row that commits late is still waiting at the next call.
    DECLARE @newest bigint = (
        SELECT MAX(o.id) FROM etlrelay.outbox AS o WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
        WHERE o.status = 'waiting'
    );
    IF @newest IS NULL
        RETURN;
    -- A relay that stayed connected through an upgrade would set aside rows with new columns.
    IF @schema_version <> (SELECT MAX(v.version) FROM etlrelay.schema_version AS v)
        THROW 50000, N'The schema has changed its version. Upgrade etlrelay.', 1;

    -- FreeTDS drops the connection when nvarchar(MAX) ends in half a surrogate pair, so a space
    -- follows. The relay cuts a message shorter than this, after masking it. Without the casts,
    -- Babelfish would send varchar.
    SELECT TOP (@limit)
        o.id AS outbox_id, o.created_at, o.kind, o.execution_id, o.package, o.task,
        o.run_status AS status, o.code, o.source_id, o.is_business, o.user_name, o.machine,
        o.version_build, o.server_execution_id, o.parent_execution_id,
        o.rows_read, o.rows_loaded, o.rows_rejected,
        o.source_table, o.loaded_table, o.rejected_table, o.note,
        o.seen_by, o.happened_at, o.is_history, o.project, o.child_package,
        o.settled_on, o.replay_of, o.is_interactive, o.environment, o.job_id, o.is_tolerated,
        o.is_retried, o.stopped_by,
        -- A relay that took over in mid-run has not seen the errors, and must not report success.
        -- An id may be reused, so the search stops at the previous start or end from this source.
        CASE WHEN o.kind = 'run_finished' AND COALESCE(o.seen_by, 'table') = 'table' THEN (
            SELECT TOP (1) IIF(j.kind = 'error', 1, NULL) AS is_error
            FROM etlrelay.journal AS j WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
            WHERE
                j.execution_id = o.execution_id AND j.package = o.package
                AND j.created_at <= COALESCE(o.happened_at, o.created_at)
                AND (j.kind = 'error' OR (
                    j.kind IN ('run_started', 'run_finished')
                    AND COALESCE(j.seen_by, '') = COALESCE(o.seen_by, '')
                    AND j.created_at < COALESCE(o.happened_at, o.created_at)
                ))
            ORDER BY j.execution_id DESC, j.package DESC, j.id DESC
        ) END AS had_errors,
        CAST(LEFT(o.message, 2000000) + N' ' AS nvarchar(MAX)) AS message,
        CAST(LEFT(o.reasons, 2000000) + N' ' AS nvarchar(MAX)) AS reasons,
        CAST(LEFT(o.next_steps, 2000000) + N' ' AS nvarchar(MAX)) AS next_steps
    FROM etlrelay.outbox AS o WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
    WHERE o.status = 'waiting' AND o.id <= @newest
    ORDER BY o.status, o.id;
END;
