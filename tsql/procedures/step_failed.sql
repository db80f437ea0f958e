-- Stops the clock of a task, and marks it as failed. Only an error fails the run.
CREATE PROCEDURE etlrelay.step_failed
    @execution_id nvarchar(MAX) = NULL,
    @package nvarchar(MAX) = NULL,
    @task nvarchar(MAX) = NULL
AS
BEGIN
    EXEC etlrelay.record_event 'step_failed', @execution_id, @package, @task;
END;
