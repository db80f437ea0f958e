-- Internal. The SQL of a derived table over a source's history. Its id and fingerprint tell a row
-- from any other, also after a restore. Its stamp is a time that rises with the id.
CREATE FUNCTION etlrelay.source_query(@source nvarchar(10), @database nvarchar(256))
RETURNS nvarchar(MAX)
AS
BEGIN
    DECLARE @quoted nvarchar(MAX) = etlrelay.quote_name(@database);
    IF @source = N'ssisdb'
        RETURN N'(
SELECT execution_id AS id, folder_name, project_name, package_name, caller_name, machine_name,
    status, created_time, start_time, end_time, environment_folder_name, environment_name,
    stopped_by_name,
    CAST(SWITCHOFFSET(created_time, ''+00:00'') AS datetime2(3)) AS stamp,
    CONCAT(CAST(created_time AS nvarchar(40)), N'' '', LEFT(package_name, 100))
        COLLATE database_default AS fingerprint
FROM ' + @quoted + N'.[catalog].executions)';

    -- The times are local. What is no date, time or duration becomes NULL. Hours have no limit.
    RETURN N'(
SELECT decoded.*, DATEADD(SECOND, COALESCE(seconds, 0), local_start) AS stamp
FROM (
    SELECT instance_id AS id, job_id, step_id, step_name, sql_message_id, message, run_status,
        run_date, run_time, run_duration,
        CONCAT(job_id, N'' '', step_id, N'' '', run_status, N'' '', run_date, N'' '', run_time,
            N'' '', run_duration) COLLATE database_default AS fingerprint,
        CASE WHEN run_date BETWEEN 19710101 AND 20991231 AND run_date / 100 % 100 BETWEEN 1 AND 12
            AND run_date % 100 BETWEEN 1 AND CASE
                WHEN run_date / 100 % 100 IN (4, 6, 9, 11) THEN 30
                WHEN run_date / 100 % 100 <> 2 THEN 31
                WHEN run_date / 10000 % 4 = 0 THEN 29 ELSE 28 END
            AND run_time BETWEEN 0 AND 235959 AND run_time / 100 % 100 < 60 AND run_time % 100 < 60
        THEN DATEADD(SECOND, (run_date % 100 - 1) * 86400
                + run_time / 10000 * 3600 + run_time / 100 % 100 * 60 + run_time % 100,
            DATEADD(MONTH, (run_date / 10000 - 2000) * 12 + run_date / 100 % 100 - 1,
                CAST(''2000-01-01'' AS datetime2(3))))
        END AS local_start,
        CASE WHEN run_duration >= 0 AND run_duration / 100 % 100 < 60 AND run_duration % 100 < 60
        THEN run_duration / 10000 * 3600 + run_duration / 100 % 100 * 60 + run_duration % 100
        END AS seconds
    FROM ' + @quoted + N'.dbo.sysjobhistory WITH (READPAST, READCOMMITTEDLOCK)
) AS decoded)';
END;
