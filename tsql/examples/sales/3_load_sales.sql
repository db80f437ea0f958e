-- Stands in for the SSIS package SalesETL: its two tasks, with the calls that its handlers make.
--   EXEC dbo.load_sales;                      -- 50 read, 35 loaded, 15 rejected
--   EXEC dbo.load_sales @leave_unmapped = 1;  -- fails: nothing is mapped to customer_name
CREATE PROCEDURE dbo.load_sales
    @leave_unmapped bit = 0,
    -- 1 stands for a run in the designer.
    @is_interactive int = 0
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @execution nvarchar(38) = N'{' + CAST(NEWID() AS nvarchar(36)) + N'}';
    DECLARE @package nvarchar(20) = N'SalesETL', @task nvarchar(40) = N'Truncate targets';
    DECLARE @run_id bigint;

    EXEC etlrelay.on_event
        @execution, @package, N'OnPreExecute', @task = @package,
        @user_name = N'CORP\svc_etl', @machine = N'ETL01', @version_build = 42,
        @is_interactive = @is_interactive;
    EXEC etlrelay.run_started @execution, @package, @run_id = @run_id OUTPUT;

    EXEC etlrelay.on_event @execution, @package, N'OnPreExecute', @task;
    TRUNCATE TABLE dbo.sales_clean;
    TRUNCATE TABLE dbo.sales_rejected;
    EXEC etlrelay.on_event @execution, @package, N'OnPostExecute', @task;

    SET @task = N'Load sales';
    EXEC etlrelay.on_event @execution, @package, N'OnPreExecute', @task;
    BEGIN TRY
        DECLARE @checked TABLE (order_id int PRIMARY KEY, reject_reason nvarchar(100) NULL);
        INSERT INTO @checked (order_id, reject_reason)
        SELECT
            order_id,
            CASE
                WHEN COALESCE(LTRIM(customer_name), N'') = N'' THEN N'Missing customer name'
                WHEN amount IS NULL OR amount < 0 THEN N'Invalid amount'
                WHEN TRY_CAST(NULLIF(order_date, N'') AS date) IS NULL THEN N'Invalid date'
                WHEN COALESCE(status, N'') NOT IN (N'completed', N'pending', N'cancelled')
                    THEN N'Invalid status'
            END AS reject_reason
        FROM dbo.sales_raw;

        -- SSIS sends NULL to a destination column that nothing is mapped to.
        INSERT INTO dbo.sales_clean (order_id, customer_name, amount, order_date, status, run_id)
        SELECT
            s.order_id,
            CASE WHEN @leave_unmapped = 0 THEN s.customer_name END AS customer_name,
            s.amount,
            TRY_CAST(s.order_date AS date) AS order_date,
            s.status,
            @run_id AS run_id
        FROM dbo.sales_raw AS s
        INNER JOIN @checked AS c ON s.order_id = c.order_id
        WHERE c.reject_reason IS NULL;

        INSERT INTO dbo.sales_rejected (
            order_id, customer_name, amount, order_date, status, reject_reason, run_id
        )
        SELECT
            s.order_id, s.customer_name, s.amount, s.order_date, s.status, c.reject_reason,
            @run_id AS run_id
        FROM dbo.sales_raw AS s
        INNER JOIN @checked AS c ON s.order_id = c.order_id
        WHERE c.reject_reason IS NOT NULL;
    END TRY
    BEGIN CATCH
        -- SSIS raises the server's error inside an OLE DB record, then errors of its own.
        DECLARE @message nvarchar(MAX) = N'SSIS Error Code DTS_E_OLEDBERROR.  An OLE DB error has '
        + N'occurred. Error code: 0x80040E2F.' + NCHAR(10) + N'An OLE DB record is available.  '
        + N'Source: "Microsoft OLE DB Driver for SQL Server"  Hresult: 0x80040E2F  Description: "'
        + ERROR_MESSAGE() + N'".';
        EXEC etlrelay.on_event
            @execution, @package, N'OnError', @task, @code = -1071636471, @message = @message;
        SET @message = N'SSIS Error Code DTS_E_PROCESSINPUTFAILED.  The ProcessInput method on '
        + N'component "Write sales_clean" (41) failed with error code 0xC0209029 while '
        + N'processing input "OLE DB Destination Input" (54).';
        EXEC etlrelay.on_event
            @execution, @package, N'OnError', @task, @code = -1073450974, @message = @message;
        EXEC etlrelay.on_event @execution, @package, N'OnTaskFailed', @task;
    END CATCH;
    EXEC etlrelay.on_event @execution, @package, N'OnPostExecute', @task;

    EXEC etlrelay.count_rows
        @execution, @package, @source_table = N'dbo.sales_raw', @loaded_table = N'dbo.sales_clean',
        @rejected_table = N'dbo.sales_rejected', @reason_column = N'reject_reason';
    EXEC etlrelay.on_event @execution, @package, N'OnPostExecute', @task = @package;
END;
