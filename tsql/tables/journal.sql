-- The lasting copy of starts, ends and failures, behind the audit and errors views.
-- Rows are only added, so the parallel tasks of one run never wait for each other.
CREATE TABLE etlrelay.journal (
    id bigint IDENTITY (1, 1) NOT NULL CONSTRAINT journal_pk PRIMARY KEY,
    created_at datetime2(3) NOT NULL,
    kind varchar(20) NOT NULL,
    execution_id nvarchar(128) NOT NULL,
    package nvarchar(320) NOT NULL,
    task nvarchar(800) NULL,
    run_status varchar(10) NULL,
    message nvarchar(MAX) NULL,
    code bigint NULL,
    source_id nvarchar(200) NULL,
    is_business bit NOT NULL,
    user_name nvarchar(256) NULL,
    machine nvarchar(256) NULL,
    version_build bigint NULL,
    server_execution_id bigint NULL,
    parent_execution_id nvarchar(128) NULL,
    note nvarchar(2000) NULL,
    -- Of the connection that called; the first two only if it stated no user or machine.
    login_name nvarchar(128) NULL,
    host_name nvarchar(128) NULL,
    server_name nvarchar(128) NULL,
    -- As in the outbox.
    seen_by varchar(10) NULL,
    is_interactive bit NULL,
    environment nvarchar(600) NULL,
    -- As in runs. NULL means 0.
    generation int NULL
);

CREATE INDEX journal_by_run ON etlrelay.journal (execution_id, package);

ALTER TABLE etlrelay.journal SET (LOCK_ESCALATION = DISABLE); -- noqa: PRS
