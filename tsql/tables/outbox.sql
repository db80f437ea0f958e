-- Every event, until the relay has dealt with it and its keeping time is over. Times are UTC.
-- A text column is twice as wide as record_event cuts its value, as a character can take two units.
CREATE TABLE etlrelay.outbox (
    id bigint IDENTITY (1, 1) NOT NULL CONSTRAINT outbox_pk PRIMARY KEY,
    created_at datetime2(3) NOT NULL CONSTRAINT outbox_created_at DEFAULT SYSUTCDATETIME(),
    kind varchar(20) NOT NULL,
    execution_id nvarchar(128) NOT NULL,
    package nvarchar(320) NOT NULL,
    task nvarchar(800) NULL,
    run_status varchar(10) NULL,
    message nvarchar(MAX) NULL,
    code bigint NULL,
    source_id nvarchar(200) NULL,
    is_business bit NULL,
    user_name nvarchar(256) NULL,
    machine nvarchar(256) NULL,
    version_build bigint NULL,
    server_execution_id bigint NULL,
    parent_execution_id nvarchar(128) NULL,
    rows_read bigint NULL,
    rows_loaded bigint NULL,
    rows_rejected bigint NULL,
    source_table nvarchar(800) NULL,
    loaded_table nvarchar(800) NULL,
    rejected_table nvarchar(800) NULL,
    -- A line for each reason: the count, a tab, the reason.
    reasons nvarchar(MAX) NULL,
    -- What had to be repaired to record the call.
    note nvarchar(2000) NULL,
    -- The relay writes these five. The remark is the last error.
    status varchar(10) NOT NULL CONSTRAINT outbox_status_default DEFAULT 'waiting',
    status_changed_at datetime2(3) NULL,
    attempts int NOT NULL CONSTRAINT outbox_attempts DEFAULT 0,
    remark nvarchar(2000) NULL,
    withheld_reason nvarchar(2000) NULL,
    -- table, catalog or agent; NULL for a procedure call, as are the rest.
    seen_by varchar(10) NULL,
    -- The time at the source; NULL means created_at.
    happened_at datetime2(3) NULL,
    -- From before the first collection: to learn from, not to alert on.
    is_history bit NULL,
    project nvarchar(600) NULL,
    child_package nvarchar(520) NULL,
    -- For a relay that takes over. The channels that need nothing more of an unsettled event, as
    -- JSON; and the status of a settled one that waits only to be read again.
    settled_on nvarchar(2000) NULL,
    replay_of varchar(10) NULL,
    -- These flags are 1 or NULL.
    is_interactive bit NULL,
    is_tolerated bit NULL,
    is_retried bit NULL,
    environment nvarchar(600) NULL,
    job_id nvarchar(36) NULL,
    -- One step name a line.
    next_steps nvarchar(MAX) NULL,
    stopped_by nvarchar(256) NULL
);

-- Not filtered: a filtered index fails callers whose SET options differ.
CREATE INDEX outbox_by_status ON etlrelay.outbox (status, id);

-- A table lock would make every package wait for the relay.
ALTER TABLE etlrelay.outbox SET (LOCK_ESCALATION = DISABLE); -- noqa: PRS
