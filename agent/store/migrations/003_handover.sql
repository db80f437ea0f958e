-- A relay tells the next of the runs that it has given up, which the outbox shows as open.
CREATE INDEX runs_given_up ON runs (subject_id) WHERE facts & 1024;

-- The first job to have failed with it. Where several jobs run a package, subjects.job is empty.
ALTER TABLE incidents ADD COLUMN job TEXT;

-- The other subjects whose runs have joined an incident. Their success ends it too.
CREATE TABLE members (
    subject_id INTEGER NOT NULL,
    incident_id INTEGER NOT NULL,
    PRIMARY KEY (subject_id, incident_id)
) WITHOUT ROWID;
