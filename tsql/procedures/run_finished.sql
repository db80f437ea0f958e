-- Without @status, the run has failed if it logged an error.
CREATE PROCEDURE etlrelay.run_finished
    @execution_id nvarchar(MAX) = NULL,
    @package nvarchar(MAX) = NULL,
    @status nvarchar(MAX) = NULL
AS
BEGIN
    EXEC etlrelay.record_event
        @kind = 'run_finished', @execution_id = @execution_id, @package = @package,
        @status = @status;
END;
