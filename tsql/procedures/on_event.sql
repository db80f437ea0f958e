-- Serves every SSIS event handler. A handler on the package also fires for each of its tasks;
-- the event is the package's own when SourceID is PackageID and SourceName is PackageName.
CREATE PROCEDURE etlrelay.on_event
    @execution_id nvarchar(MAX) = NULL,
    @package nvarchar(MAX) = NULL,
    -- OnPreExecute, OnPostExecute, OnError, OnWarning or OnTaskFailed
    @event nvarchar(MAX) = NULL,
    @task nvarchar(MAX) = NULL,
    @source_id nvarchar(MAX) = NULL,
    @package_id nvarchar(MAX) = NULL,
    @user_name nvarchar(MAX) = NULL,
    @machine nvarchar(MAX) = NULL,
    @version_build nvarchar(MAX) = NULL,
    @server_execution_id nvarchar(MAX) = NULL,
    @code nvarchar(MAX) = NULL,
    @message nvarchar(MAX) = NULL,
    @is_interactive nvarchar(MAX) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @of_package bit = CASE
        WHEN COALESCE(@source_id, N'') = N'' OR COALESCE(@package_id, N'') = N''
            THEN IIF(@task IS NULL OR @task = @package, 1, 0)
        WHEN @source_id = @package_id COLLATE Latin1_General_CI_AS THEN 1
        ELSE 0
    END;
    -- One has braces, and the other has none.
    IF DATALENGTH(@source_id) <> DATALENGTH(@package_id)
        IF LOWER(etlrelay.to_id(@source_id)) = LOWER(etlrelay.to_id(@package_id))
            SET @of_package = 1;
    -- A child package that was copied from its parent's file has the same PackageID.
    IF LEN(@task) > 0 AND LEN(@package) > 0 AND @task <> @package COLLATE Latin1_General_CI_AS
        SET @of_package = 0;
    DECLARE @kind varchar(20) = CASE LTRIM(@event) COLLATE Latin1_General_CI_AS
        WHEN N'OnPreExecute' THEN IIF(@of_package = 1, 'run_started', 'step_started')
        WHEN N'OnPostExecute' THEN IIF(@of_package = 1, 'run_finished', 'step_finished')
        WHEN N'OnTaskFailed' THEN 'step_failed'
        WHEN N'OnError' THEN 'error'
        WHEN N'OnWarning' THEN 'warning'
    END;
    DECLARE @note nvarchar(4000) = N'';
    IF @kind IS NULL
        SELECT
            @kind = 'warning',
            @note = N'@event ' + COALESCE(etlrelay.excerpt(@event, 30), N'NULL')
            + N' is unknown, so it counts as a warning. ';
    IF @kind IN ('run_started', 'run_finished')
        SET @task = NULL;

    -- Every argument, by position: Babelfish resolves names and defaults anew at each call.
    EXEC etlrelay.record_event
        @kind, @execution_id, @package, @task, NULL, @message, @code, @source_id, NULL,
        @user_name, @machine, @version_build, @server_execution_id, NULL,
        NULL, NULL, NULL, NULL, NULL, NULL, NULL, @note, NULL, @is_interactive, NULL;
END;
