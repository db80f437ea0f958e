-- The first step of install and uninstall, inside their transaction. They declare @version.
DECLARE @granted int, @found int;
EXEC @granted = sp_getapplock
    @Resource = N'etlrelay setup', @LockMode = N'Exclusive', @LockTimeout = 30000;
IF @granted < 0
    THROW 50000, N'Another install or uninstall of etlrelay is running. Try again.', 1;

IF OBJECT_ID(N'etlrelay.schema_version') IS NOT NULL
    EXEC sp_executesql
        N'SELECT @found = MAX(version) FROM etlrelay.schema_version', N'@found int OUTPUT',
        @found OUTPUT;
IF @found > @version
    THROW 50000, N'A newer etlrelay installed this schema. Use that one.', 1;

-- Versions 2 and 3 have this procedure. It would outlive an upgrade, and block DROP SCHEMA.
IF OBJECT_ID(N'etlrelay.relay_list_next_runs') IS NOT NULL
    EXEC sp_executesql N'DROP PROCEDURE etlrelay.relay_list_next_runs';
