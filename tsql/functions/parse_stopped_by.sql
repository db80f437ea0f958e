-- Internal. The name in "The job was stopped prior to completion by User X.  The Job was ...";
-- NULL for any other @message, such as a translated one.
CREATE FUNCTION etlrelay.parse_stopped_by(@message nvarchar(4000))
RETURNS nvarchar(256)
AS
BEGIN
    DECLARE @prefix nvarchar(40) = N'stopped prior to completion by';
    DECLARE @prefix_index int = CHARINDEX(@prefix, @message);
    IF COALESCE(@prefix_index, 0) = 0
        RETURN NULL;
    -- A name can contain ". ", so only two spaces or the next sentence end it.
    DECLARE @name nvarchar(4000) = REPLACE(
        LTRIM(SUBSTRING(@message, @prefix_index + LEN(@prefix), 400)), N'. The ', N'.  The '
    ) + N'  .  ';
    SET @name = RTRIM(LEFT(@name, CHARINDEX(N'.  ', @name) - 1));
    IF LEFT(@name, 5) = N'User '
        SET @name = SUBSTRING(@name, 6, 400);
    RETURN CASE WHEN LEN(@name) > 0 AND @name <> N'(Unknown)' THEN LEFT(@name, 128) END;
END;
