-- One row for each run. The status follows the same rule as the relay's notices.
CREATE VIEW etlrelay.audit
AS
SELECT
    f.run_id,
    f.execution_id,
    f.package,
    CASE
        WHEN f.said_failed > 0 THEN 'failed'
        WHEN f.said_cancelled > 0 THEN 'cancelled'
        WHEN f.said_succeeded > 0 THEN 'succeeded'
        WHEN f.said_abandoned > 0 THEN 'abandoned'
        WHEN f.error_count > 0 THEN 'failed'
        WHEN f.finished_at IS NOT NULL THEN 'succeeded'
        ELSE 'running'
    END AS status,
    f.started_at,
    f.finished_at,
    -- DATEDIFF in milliseconds overflows after 24 days.
    CASE WHEN f.finished_at >= f.started_at THEN
        CAST(DATEDIFF(SECOND, f.started_at, f.finished_at) AS bigint) * 1000
        + DATEPART(MILLISECOND, f.finished_at) - DATEPART(MILLISECOND, f.started_at)
    END AS duration_ms,
    f.user_name,
    f.machine,
    f.server_name,
    f.version_build,
    f.server_execution_id,
    f.parent_execution_id,
    -- A package with handlers and a watched log has each error in both.
    IIF(f.logged_errors * 2 > f.error_count, f.logged_errors, f.error_count - f.logged_errors)
    AS error_count,
    f.business_error_count,
    f.is_interactive,
    f.environment
FROM (
    SELECT
        r.run_id,
        j.execution_id,
        j.package,
        MIN(CASE WHEN j.kind = 'run_started' THEN j.created_at END) AS started_at,
        MIN(CASE WHEN j.kind = 'run_finished' THEN j.created_at END) AS finished_at,
        CAST(COALESCE(MIN(j.user_name), MIN(j.login_name)) AS nvarchar(256)) AS user_name,
        CAST(COALESCE(MIN(j.machine), MIN(j.host_name)) AS nvarchar(256)) AS machine,
        CAST(MIN(j.server_name) AS nvarchar(128)) AS server_name,
        MIN(j.version_build) AS version_build,
        MIN(j.server_execution_id) AS server_execution_id,
        CAST(MIN(j.parent_execution_id) AS nvarchar(128)) AS parent_execution_id,
        CAST(MAX(IIF(j.is_interactive = 1, 1, 0)) AS bit) AS is_interactive,
        CAST(MIN(j.environment) AS nvarchar(600)) AS environment,
        COUNT(CASE WHEN j.kind = 'error' THEN 1 END) AS error_count,
        COUNT(CASE WHEN j.kind = 'error' AND j.seen_by = 'table' THEN 1 END) AS logged_errors,
        COUNT(CASE WHEN j.is_business = 1 THEN 1 END) AS business_error_count,
        COUNT(CASE WHEN j.run_status = 'failed' THEN 1 END) AS said_failed,
        COUNT(CASE WHEN j.run_status = 'cancelled' THEN 1 END) AS said_cancelled,
        COUNT(CASE WHEN j.run_status = 'succeeded' THEN 1 END) AS said_succeeded,
        COUNT(CASE WHEN j.run_status = 'abandoned' THEN 1 END) AS said_abandoned
    FROM etlrelay.journal AS j
    LEFT JOIN etlrelay.runs AS r
        ON j.execution_id = r.execution_id AND j.package = r.package
            AND COALESCE(j.generation, 0) = r.generation
    GROUP BY r.run_id, j.execution_id, j.package, COALESCE(j.generation, 0)
) AS f;
