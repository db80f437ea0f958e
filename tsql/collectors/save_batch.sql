-- Internal. In the transaction of claim_source: #events go into the outbox, and #found is read.
CREATE PROCEDURE etlrelay.save_batch
    @source nvarchar(10)
AS
BEGIN
    DECLARE @now datetime2(3) = SYSUTCDATETIME();
    INSERT INTO etlrelay.outbox (
        created_at, seen_by, kind, execution_id, package, is_history, happened_at, project, task,
        run_status, message, code, server_execution_id, child_package, user_name, machine,
        rows_read, rows_loaded, rows_rejected, note, environment, stopped_by, job_id, is_tolerated,
        is_retried, next_steps, source_id
    )
    SELECT
        @now, IIF(@source = N'agent', 'agent', 'catalog'), kind, execution_id, package, is_history,
        happened_at, project, task, run_status, message, code, server_execution_id, child_package,
        user_name, machine, rows_read, rows_loaded, rows_rejected, note, environment, stopped_by,
        UPPER(CAST(job_id AS nvarchar(36))), is_tolerated, is_retried, next_steps,
        -- Most paths need no function call, which is slow.
        CASE
            WHEN LEN(execution_path) > 100 OR CHARINDEX(N'[', execution_path) > 0
                THEN etlrelay.get_source_id(execution_path)
            WHEN LEN(execution_path) > 0 THEN LEFT(execution_path, 100)
        END
    FROM #events
    ORDER BY is_history, place, part, turn;

    DELETE b FROM etlrelay.collector_backlog AS b
    WHERE b.source_name = @source AND b.id IN (SELECT f.id FROM #found AS f);
    DELETE FROM #found WHERE fingerprint IS NULL;
    IF NOT EXISTS (SELECT 1 FROM #found)
        RETURN;

    -- A range in which rows were found gives way to the pieces before, between and after them.
    DELETE r FROM #ranges AS r
    WHERE NOT EXISTS (
        SELECT 1 FROM #found AS f WHERE f.id >= r.first_id AND f.id <= COALESCE(r.last_id, f.id)
    );
    DELETE u FROM etlrelay.collector_unread AS u
    WHERE u.source_name = @source AND u.first_id IN (SELECT r.first_id FROM #ranges AS r);
    INSERT INTO etlrelay.collector_unread (source_name, first_id, last_id, changed_at)
    SELECT @source, pieces.first_id, pieces.last_id, @now
    FROM (
        SELECT
            cuts.id + 1 AS first_id,
            COALESCE(
                LEAD(cuts.id) OVER (PARTITION BY cuts.first_id ORDER BY cuts.id) - 1, cuts.last_id
            ) AS last_id
        FROM (
            SELECT r.first_id, r.last_id, r.first_id - 1 AS id FROM #ranges AS r
            UNION ALL
            SELECT r.first_id, r.last_id, f.id FROM #ranges AS r
            INNER JOIN #found AS f ON f.id >= r.first_id AND f.id <= COALESCE(r.last_id, f.id)
        ) AS cuts
    ) AS pieces
    WHERE pieces.last_id IS NULL OR pieces.last_id >= pieces.first_id;
    DELETE FROM etlrelay.collector_unread
    WHERE source_name = @source AND last_id IS NOT NULL AND first_id NOT IN (
        SELECT TOP (200) u.first_id FROM etlrelay.collector_unread AS u
        WHERE
            u.source_name = @source AND u.last_id IS NOT NULL
            AND u.changed_at > DATEADD(DAY, -7, @now)
        ORDER BY u.changed_at DESC, u.first_id DESC
    );

    DELETE s FROM etlrelay.collector_seen AS s
    INNER JOIN #found AS f ON s.id = f.id AND s.fingerprint = f.fingerprint
    WHERE s.source_name = @source;
    INSERT INTO etlrelay.collector_seen (source_name, id, fingerprint, stamp, is_gone)
    SELECT @source, id, fingerprint, stamp, 0 FROM #found ORDER BY id;
    DECLARE @oldest_turn bigint = (
        SELECT MIN(newest.turn) FROM (
            SELECT TOP (1000) turn FROM etlrelay.collector_seen WHERE source_name = @source
            ORDER BY turn DESC
        ) AS newest
    );
    DELETE FROM etlrelay.collector_seen WHERE source_name = @source AND turn < @oldest_turn;
END;
