-- Internal. Supplies the package or the execution id that a call left out, from the run that the
-- call most likely belongs to.
CREATE PROCEDURE etlrelay.name_run
    @kind varchar(20),
    @execution_id nvarchar(128) OUTPUT,
    @package nvarchar(320) OUTPUT,
    @note nvarchar(4000) OUTPUT
AS
BEGIN
    IF COALESCE(LEN(@package), 0) = 0
    BEGIN
        SET @note += N'@package was missing. ';
        SET @package = COALESCE((
            SELECT TOP (1) r.package
            FROM etlrelay.runs AS r WITH (NOLOCK)
            WHERE r.execution_id = @execution_id
            ORDER BY r.run_id
        ), N'(unnamed package)');
    END;
    IF LEN(@execution_id) > 0
        RETURN;

    SET @note += N'@execution_id was missing. ';
    -- The id is made of the package and the journal's length, so one seek finds the latest.
    DECLARE @length bigint = (SELECT COALESCE(MAX(id), 0) FROM etlrelay.journal WITH (NOLOCK));
    DECLARE @prefix nvarchar(30) = CONCAT(
        N'unnamed-', CAST(CHECKSUM(UPPER(@package)) AS bigint) + 12147483648, N'-'
    );
    DECLARE @lowest nvarchar(128) = @prefix + N'1', @beyond nvarchar(128) = @prefix + N'9';
    DECLARE @last_kind varchar(20);
    SELECT TOP (1) @execution_id = j.execution_id, @last_kind = j.kind
    FROM etlrelay.journal AS j WITH (NOLOCK)
    WHERE j.execution_id >= @lowest AND j.execution_id < @beyond AND j.package = @package
    ORDER BY j.execution_id DESC, j.package DESC, j.id DESC;
    -- A run that began before an upgrade has an id of another form. A package pays for this once.
    -- The sum keeps the server from walking back through the whole journal by its key.
    IF @last_kind IS NULL AND @kind <> 'run_started'
        SELECT TOP (1) @execution_id = j.execution_id, @last_kind = j.kind
        FROM etlrelay.journal AS j WITH (NOLOCK)
        WHERE
            j.execution_id > N'unnamed' AND j.execution_id < N'unnamee'
            AND LEFT(j.execution_id, 8) = N'unnamed-' AND j.package = @package
        ORDER BY j.id + 0 DESC;
    IF
        @last_kind IS NULL OR @kind = 'run_started'
        OR (@last_kind = 'run_finished' AND @kind <> 'run_finished')
        SET @execution_id = CONCAT(
            @prefix, 1000000000000 + @length, N'-', LEFT(CAST(NEWID() AS nvarchar(36)), 8)
        );
END;
