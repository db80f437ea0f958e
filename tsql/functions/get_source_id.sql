-- Internal. The source_id of a task in the catalog: its execution path without the iteration
-- numbers, as in Loop[3], so that it is the same in every iteration, like a handler's SourceID.
CREATE FUNCTION etlrelay.get_source_id(@path nvarchar(MAX))
RETURNS nvarchar(200)
AS
BEGIN
    DECLARE @close_index int, @open_index int = CHARINDEX(N'[', @path);
    WHILE @open_index > 0
    BEGIN
        SET @close_index = CHARINDEX(N']', @path, @open_index);
        IF @close_index = 0
            BREAK;
        -- Other brackets name an event handler.
        IF UNICODE(SUBSTRING(@path, @open_index + 1, 1)) BETWEEN 48 AND 57
            SET @path = LEFT(@path, @open_index - 1) + SUBSTRING(@path, @close_index + 1, 100000);
        SET @open_index = CHARINDEX(N'[', @path, @open_index + 1);
    END;
    RETURN etlrelay.shorten_name(@path, 100);
END;
