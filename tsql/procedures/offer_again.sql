-- Internal. For a relay that takes over: makes all that is unsettled wait again, and with it the
-- settled events of the same runs and of runs still open, which say how far each run had come.
CREATE PROCEDURE etlrelay.offer_again
AS
BEGIN
    DECLARE @now datetime2(3) = SYSUTCDATETIME();
    UPDATE o
    SET status = 'waiting', status_changed_at = @now, settled_on = COALESCE(o.settled_on, N'{}')
    FROM etlrelay.outbox AS o WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
    WHERE o.status IN ('claimed', 'failed');

    -- An execution_id may be reused, and its earlier runs must not be offered with the latest. A
    -- start after an end begins a new generation. The grouping spares the sort most of the outbox.
    SELECT
        counted.id, counted.execution_id, counted.package, counted.is_waiting, counted.owes_alert,
        counted.opens_run, counted.ends_run,
        MAX(IIF(counted.kind = 'run_started', counted.end_count, 0)) OVER (
            PARTITION BY counted.execution_id, counted.package
            ORDER BY counted.id ROWS UNBOUNDED PRECEDING
        ) AS generation
    INTO #candidates
    FROM (
        SELECT
            e.id, e.execution_id, e.package, e.kind,
            IIF(e.status = 'waiting', 1, 0) AS is_waiting,
            IIF(
                e.status = 'waiting' AND e.settled_on IS NOT NULL AND e.replay_of IS NULL
                AND e.kind IN ('error', 'step_failed'), 1, 0
            ) AS owes_alert,
            IIF(e.kind = 'run_started' OR e.seen_by IS NULL, 1, 0) AS opens_run,
            IIF(e.kind = 'run_finished', 1, 0) AS ends_run,
            SUM(IIF(e.kind = 'run_finished', 1, 0)) OVER (
                PARTITION BY e.execution_id, e.package ORDER BY e.id ROWS UNBOUNDED PRECEDING
            ) AS end_count
        FROM etlrelay.outbox AS e WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
        INNER JOIN (
            SELECT g.execution_id, g.package
            FROM etlrelay.outbox AS g WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
            GROUP BY g.execution_id, g.package
            HAVING
                MAX(IIF(g.status = 'waiting', 1, 0)) = 1
                OR MAX(IIF(g.kind = 'run_started' OR g.seen_by IS NULL, g.id, 0))
                > MAX(IIF(g.kind = 'run_finished', g.id, 0))
        ) AS active ON e.execution_id = active.execution_id AND e.package = active.package
    ) AS counted;

    -- A settled error says that the alert is out, unless another of its run is still owed one.
    UPDATE o
    SET
        status = 'waiting',
        replay_of = IIF(o.kind = 'run_started' OR r.owes_alert = 0, o.status, NULL)
    FROM etlrelay.outbox AS o WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK)
    INNER JOIN #candidates AS c ON o.id = c.id
    INNER JOIN (
        SELECT execution_id, package, generation, MAX(owes_alert) AS owes_alert
        FROM #candidates
        GROUP BY execution_id, package, generation
        HAVING MAX(is_waiting) = 1 OR MAX(opens_run) > MAX(ends_run)
    ) AS r ON c.execution_id = r.execution_id AND c.package = r.package
        AND c.generation = r.generation
    WHERE o.status IN ('delivered', 'withheld');
END;
