-- Internal. An id without braces or spaces around it; NULL if nothing is left.
CREATE FUNCTION etlrelay.to_id(@text nvarchar(MAX))
RETURNS nvarchar(128)
AS
BEGIN
    SET @text = LTRIM(RTRIM(REPLACE(REPLACE(@text, N'{', N''), N'}', N'')));
    IF LEN(@text) > 64
        RETURN etlrelay.shorten_name(@text, 64);
    RETURN CASE WHEN LEN(@text) > 0 THEN @text END;
END;
