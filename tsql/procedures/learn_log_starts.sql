-- Internal. Reads the latest starts from an SSIS log, so that runs under way have their name.
CREATE PROCEDURE etlrelay.learn_log_starts
    @quoted nvarchar(600)
AS
BEGIN
    DECLARE @sql nvarchar(MAX) = N'
INSERT INTO etlrelay.log_starts (execution_id, package, started_at, is_echo)
SELECT latest.execution_id, MIN(latest.package), SYSUTCDATETIME(), 0
FROM (
    SELECT TOP (100000)
        event, CAST(executionid AS nvarchar(128)) COLLATE DATABASE_DEFAULT AS execution_id,
        CASE WHEN LEN(source) > 160 THEN RTRIM(etlrelay.shorten_name(LTRIM(source), 160))
            ELSE RTRIM(LTRIM(source)) COLLATE DATABASE_DEFAULT END AS package
    FROM ' + @quoted + N' WITH (NOLOCK) ORDER BY id DESC
) AS latest
WHERE latest.event = N''PackageStart'' AND LEN(latest.package) > 0
    AND LEN(latest.execution_id) > 0 AND NOT EXISTS (
        SELECT 1 FROM etlrelay.log_starts AS s WITH (NOLOCK)
        WHERE s.execution_id = latest.execution_id AND s.is_echo = 0
    )
GROUP BY latest.execution_id;';
    IF
        COL_LENGTH(@quoted, N'id') + COL_LENGTH(@quoted, N'event') + COL_LENGTH(@quoted, N'source')
        + COL_LENGTH(@quoted, N'executionid') IS NULL
        THROW 50000, N'The table lacks the columns of an SSIS log. Name its columns.', 1;
    EXEC sp_executesql @sql;
END;
