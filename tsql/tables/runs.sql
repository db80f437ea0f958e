-- Gives each run its number. Rows are only added, and never by the relay.
CREATE TABLE etlrelay.runs (
    run_id bigint IDENTITY (1, 1) NOT NULL CONSTRAINT runs_pk PRIMARY KEY,
    execution_id nvarchar(128) NOT NULL,
    package nvarchar(320) NOT NULL,
    -- Increases when an execution_id is reused: a start after the end begins a new run.
    generation int NOT NULL CONSTRAINT runs_generation DEFAULT 0,
    CONSTRAINT runs_by_generation UNIQUE (execution_id, package, generation)
);

ALTER TABLE etlrelay.runs SET (LOCK_ESCALATION = DISABLE); -- noqa: PRS
