-- Internal. Completes the events in #etlrelay_events that come from an SSIS log. There a row has
-- only its source, here in `task`, which may be the package or any task in it.
CREATE PROCEDURE etlrelay.read_ssis_log
AS
BEGIN
    -- An execution keeps the first name that it gets, so that it stays one run. One that fails
    -- validation has no start: its handlers may know the name, or else the outermost source serves.
    INSERT INTO etlrelay.log_starts (execution_id, package, source_id, started_at, is_echo)
    SELECT
        e.execution_id,
        COALESCE(CASE WHEN e.kind NOT IN ('run_started', 'echo') THEN (
            SELECT TOP (1) j.package FROM etlrelay.journal AS j WITH (NOLOCK)
            WHERE j.execution_id = e.execution_id
            ORDER BY j.package
        ) END, e.package) AS package,
        IIF(e.kind IN ('run_started', 'echo'), e.source_id, NULL) AS source_id,
        e.happened_at,
        IIF(e.kind = 'echo', 1, 0) AS is_echo
    FROM (
        SELECT
            kind, execution_id, package, task, source_id, happened_at,
            ROW_NUMBER() OVER (PARTITION BY execution_id ORDER BY CASE kind
                WHEN 'run_started' THEN 1 WHEN 'run_finished' THEN 2 WHEN 'error' THEN 3
                WHEN 'step_failed' THEN 4 ELSE 5
            END ASC, place DESC) AS choice
        FROM #etlrelay_events
        WHERE execution_id IS NOT NULL
    ) AS e
    WHERE e.kind = 'echo' OR (e.choice = 1 AND (
        SELECT TOP (1) s.package FROM etlrelay.log_starts AS s WITH (NOLOCK)
        WHERE s.execution_id = e.execution_id AND s.is_echo = 0
        ORDER BY s.started_at
    ) IS NULL);
    DELETE FROM #etlrelay_events WHERE kind = 'echo' OR (execution_id IS NULL AND kind <> 'error');

    -- The linter does not see CROSS APPLY in an UPDATE.
    -- noqa: disable=L026
    UPDATE e
    SET
        package = run.package,
        task = CASE
            WHEN e.kind = 'step_failed' THEN COALESCE(e.task, N'(unnamed task)')
            WHEN e.kind = 'error' AND (e.source_id <> run.source_id OR e.task <> run.package)
                THEN e.task
        END,
        message = IIF(e.kind = 'error', e.message, NULL),
        code = IIF(e.kind = 'error', NULLIF(e.code, 0), NULL),
        run_status = CASE IIF(e.kind = 'run_finished', e.code, NULL)
            WHEN 0 THEN 'succeeded' WHEN 1 THEN 'failed' WHEN 3 THEN 'cancelled'
        END,
        -- Every ancestor repeats a child's start, and the parent is the last of them to have
        -- started. Two runs of the child that start together cannot be told apart. Packages
        -- that were copied from one file share a source_id, so the name must match too.
        parent_execution_id = (
            SELECT TOP (1) echo.execution_id
            FROM etlrelay.log_starts AS echo WITH (NOLOCK)
            WHERE
                echo.source_id = run.source_id AND echo.package = run.package AND echo.is_echo = 1
                AND echo.execution_id <> e.execution_id
                AND echo.started_at BETWEEN run.earliest AND run.latest
                AND NOT EXISTS (
                    SELECT 1 FROM etlrelay.log_starts AS twin WITH (NOLOCK)
                    WHERE
                        twin.source_id = run.source_id AND twin.is_echo = 0
                        AND twin.package = run.package AND twin.execution_id <> e.execution_id
                        AND twin.started_at BETWEEN run.earliest AND run.latest
                )
            ORDER BY (
                SELECT MIN(parent.started_at) FROM etlrelay.log_starts AS parent WITH (NOLOCK)
                WHERE parent.execution_id = echo.execution_id
            ) DESC
        )
    FROM #etlrelay_events AS e
    CROSS APPLY (
        SELECT TOP (1)
            s.package, s.source_id,
            DATEADD(SECOND, -2, s.started_at) AS earliest,
            DATEADD(SECOND, 2, s.started_at) AS latest
        FROM etlrelay.log_starts AS s WITH (NOLOCK)
        WHERE s.execution_id = e.execution_id AND s.is_echo = 0
        ORDER BY s.started_at, s.package
    ) AS run;
    -- noqa: enable=L026

    IF NOT EXISTS (SELECT 1 FROM #etlrelay_events WHERE kind = 'error')
        RETURN;
    -- Each container around a task repeats its error at once, with itself as the source.
    DELETE FROM #etlrelay_events WHERE place IN (
        SELECT e.place
        FROM (
            SELECT
                place, execution_id, package, message, CONCAT(source_id, task) AS origin,
                FIRST_VALUE(CONCAT(source_id, task)) OVER (
                    PARTITION BY execution_id, message ORDER BY place ROWS UNBOUNDED PRECEDING
                ) AS first_origin
            FROM #etlrelay_events
            WHERE kind = 'error'
        ) AS e
        WHERE e.origin <> e.first_origin OR EXISTS (
            SELECT 1
            FROM (
                SELECT TOP (20) j.seen_by, j.message, j.source_id, j.task
                FROM etlrelay.journal AS j WITH (NOLOCK)
                WHERE j.execution_id = e.execution_id AND j.package = e.package
                ORDER BY j.id DESC
            ) AS recent
            WHERE
                recent.seen_by = 'table' AND recent.message = e.message
                AND CONCAT(recent.source_id, recent.task) <> e.origin
        )
    );
END;
