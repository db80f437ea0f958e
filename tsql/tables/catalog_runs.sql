-- The executions to look at again, and for a day those that ended, which a job step may mean.
CREATE TABLE etlrelay.catalog_runs (
    id bigint NOT NULL,
    fingerprint nvarchar(250) NOT NULL,
    execution_id nvarchar(128) NOT NULL,
    package nvarchar(320) NOT NULL,
    project nvarchar(600) NOT NULL,
    created_at datetime2(3) NULL,
    is_history bit NOT NULL,
    -- created, running, ended, or unexplained: ended badly, and no error message has come yet
    stage varchar(12) NOT NULL,
    run_status varchar(10) NULL,
    changed_at datetime2(3) NOT NULL,
    environment nvarchar(600) NULL,
    CONSTRAINT catalog_runs_pk PRIMARY KEY (id, fingerprint)
);

CREATE INDEX catalog_runs_by_stage ON etlrelay.catalog_runs (stage, changed_at);
CREATE INDEX catalog_runs_by_package ON etlrelay.catalog_runs (package, created_at);
