-- Every logged error, with its whole text. Nothing here is masked.
CREATE VIEW etlrelay.errors
AS
SELECT
    e.error_id, e.run_id, e.execution_id, e.package, e.task, e.source_id, e.code, e.message,
    e.is_business, e.logged_at, e.note
FROM (
    SELECT
        j.id AS error_id, r.run_id, j.execution_id, j.package, j.task, j.source_id, j.code,
        j.message, j.is_business, j.created_at AS logged_at, j.note, j.seen_by,
        -- A join of the journal to itself can be planned to read the run again for each error.
        MAX(IIF(j.seen_by IS NULL, 1, 0)) OVER (
            PARTITION BY r.run_id, j.execution_id, j.package, LEFT(j.message, 1000)
        ) AS handler_has_it
    FROM etlrelay.journal AS j
    LEFT JOIN etlrelay.runs AS r
        ON j.execution_id = r.execution_id AND j.package = r.package
            AND COALESCE(j.generation, 0) = r.generation
    WHERE j.kind = 'error'
) AS e
-- Not the copy, in a watched log, of what a handler has logged. SSIS cuts that copy short.
WHERE e.seen_by IS NULL OR e.handler_has_it = 0;
