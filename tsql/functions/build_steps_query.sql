-- Internal. The SQL of a derived table of the job steps. A target is the step_id that Agent runs
-- next, 0 if the job quits with success, or -1 if it quits with failure.
CREATE FUNCTION etlrelay.build_steps_query(@database nvarchar(256))
RETURNS nvarchar(MAX)
AS
BEGIN
    RETURN N'(
SELECT job_id, step_id, step_name, subsystem, command, retry_attempts,
    CASE on_success_action WHEN 1 THEN 0 WHEN 3 THEN step_id + 1
        WHEN 4 THEN IIF(on_success_step_id > 0, on_success_step_id, -1) ELSE -1
    END AS success_target,
    CASE on_fail_action WHEN 1 THEN 0 WHEN 3 THEN step_id + 1
        WHEN 4 THEN IIF(on_fail_step_id > 0, on_fail_step_id, -1) ELSE -1
    END AS failure_target
FROM ' + etlrelay.quote_name(@database) + N'.dbo.sysjobsteps)';
END;
