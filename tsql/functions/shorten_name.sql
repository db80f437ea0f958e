-- Internal. @name if it has at most @limit characters; else its two ends around a hash of the
-- whole, so that different names stay different. The hash ignores letter case.
CREATE FUNCTION etlrelay.shorten_name(@name nvarchar(MAX), @limit int)
RETURNS nvarchar(800)
AS
BEGIN
    IF @name IS NULL OR LEN(@name) <= @limit
        RETURN LEFT(@name, @limit);
    SET @name = RTRIM(@name);
    DECLARE @hash nvarchar(36) = N'', @offset bigint = 1, @length bigint = LEN(@name);
    -- Before SQL Server 2016, HASHBYTES takes at most 8,000 bytes.
    WHILE @offset <= @length
    BEGIN
        SET @hash = CAST(CAST(CAST(HASHBYTES('SHA2_256', CAST(
            @hash + UPPER(SUBSTRING(@name, @offset, 1900)) AS nvarchar(4000)
        )) AS binary(16)) AS uniqueidentifier) AS nvarchar(36));
        SET @offset += 1900;
    END;
    DECLARE @end_length int = (@limit - 18) / 2;
    RETURN CONCAT(
        LEFT(@name, @end_length), N'~', LEFT(REPLACE(@hash, N'-', N''), 16), N'~',
        RIGHT(@name, @end_length)
    );
END;
