-- Events say how a run was started and what a job step's failure means. An id can be reused.
ALTER TABLE etlrelay.outbox ADD is_interactive bit NULL;
ALTER TABLE etlrelay.outbox ADD is_tolerated bit NULL;
ALTER TABLE etlrelay.outbox ADD is_retried bit NULL;
ALTER TABLE etlrelay.outbox ADD environment nvarchar(600) NULL;
ALTER TABLE etlrelay.outbox ADD job_id nvarchar(36) NULL;
ALTER TABLE etlrelay.outbox ADD next_steps nvarchar(MAX) NULL;
ALTER TABLE etlrelay.outbox ADD stopped_by nvarchar(256) NULL;

ALTER TABLE etlrelay.journal ADD is_interactive bit NULL;
ALTER TABLE etlrelay.journal ADD environment nvarchar(600) NULL;
ALTER TABLE etlrelay.journal ADD generation int NULL;

ALTER TABLE etlrelay.runs ADD generation int NOT NULL CONSTRAINT runs_generation DEFAULT 0;
-- A batch cannot name a column that it adds.
EXEC sp_executesql N'ALTER TABLE etlrelay.runs DROP CONSTRAINT runs_by_execution;
ALTER TABLE etlrelay.runs
ADD CONSTRAINT runs_by_generation UNIQUE (execution_id, package, generation);';

-- Version 1 lacks this table, which is created after the migrations.
IF OBJECT_ID(N'etlrelay.catalog_runs') IS NOT NULL
    EXEC sp_executesql N'ALTER TABLE etlrelay.catalog_runs ADD environment nvarchar(600) NULL';
