-- @run_id is the same for every call of one run. Stamp it on the rows that the run writes.
CREATE PROCEDURE etlrelay.run_started
    @execution_id nvarchar(MAX) = NULL,
    @package nvarchar(MAX) = NULL,
    @user_name nvarchar(MAX) = NULL,
    @machine nvarchar(MAX) = NULL,
    @version_build nvarchar(MAX) = NULL,
    @server_execution_id nvarchar(MAX) = NULL,
    @parent_execution_id nvarchar(MAX) = NULL,
    @run_id bigint = NULL OUTPUT,
    @is_interactive nvarchar(MAX) = NULL,
    @environment nvarchar(MAX) = NULL
AS
BEGIN
    -- Every argument, by position: Babelfish resolves names and defaults anew at each call.
    EXEC etlrelay.record_event
        'run_started', @execution_id, @package, NULL, NULL, NULL, NULL, NULL, NULL,
        @user_name, @machine, @version_build, @server_execution_id, @parent_execution_id,
        NULL, NULL, NULL, NULL, NULL, NULL, NULL, N'', @run_id OUTPUT,
        @is_interactive, @environment;
END;
