-- Columns that end in _at hold milliseconds since 1970. Those that end in _due hold the relay's
-- steady clock, and are reset when it starts.

CREATE TABLE state (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

INSERT INTO state (name, value) VALUES ('spool_id', lower(hex(randomblob(16))));

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    run_key TEXT NOT NULL UNIQUE,
    facts INTEGER NOT NULL,
    told INTEGER NOT NULL DEFAULT 0,
    judge_due INTEGER,
    settle_due INTEGER,
    touched_at INTEGER NOT NULL
);

CREATE INDEX runs_to_judge ON runs (judge_due) WHERE judge_due IS NOT NULL;

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    repeat_key TEXT,
    happened_at INTEGER NOT NULL,
    is_start INTEGER NOT NULL,
    -- The notice that carries the event, or 0 and the reason why none does; NULL until known.
    notice_id INTEGER,
    set_aside INTEGER NOT NULL DEFAULT 0,
    reason TEXT,
    -- For an event from an outbox: where it lies, and how many changes that outbox has not heard.
    source TEXT,
    outbox_id INTEGER,
    unreported INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL
);

CREATE INDEX events_of_run ON events (run_id, notice_id, is_start);
CREATE UNIQUE INDEX events_by_outbox_id ON events (source, outbox_id) WHERE source IS NOT NULL;
CREATE UNIQUE INDEX events_by_repeat_key ON events (run_id, repeat_key)
WHERE repeat_key IS NOT NULL;
CREATE INDEX events_to_report ON events (source, outbox_id) WHERE unreported > 0;
CREATE INDEX events_set_aside ON events (set_aside) WHERE set_aside = 1;

CREATE TABLE notices (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    awaited_summary TEXT,
    summary TEXT,
    body TEXT NOT NULL
);

CREATE INDEX notices_of_run ON notices (run_id);
CREATE INDEX notices_awaiting ON notices (awaited_summary) WHERE awaited_summary IS NOT NULL;

-- For listings, which must show a damaged notice too.
CREATE VIEW readable_notices AS
SELECT id, iif(json_valid(body), body, '{}') AS body FROM notices;

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    notice_id INTEGER NOT NULL,
    channel TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending'
    CHECK (state IN ('pending', 'delivered', 'parked', 'dropped')),
    attempts INTEGER NOT NULL DEFAULT 0,
    send_due INTEGER NOT NULL DEFAULT 0,
    last_error TEXT,
    -- The channel's name for a message that went out without the summary, and can be edited.
    editable_as TEXT,
    -- Set on the delivery that makes that edit.
    edits TEXT
);

CREATE INDEX deliveries_of_run ON deliveries (run_id);
CREATE INDEX deliveries_to_send ON deliveries (channel, send_due) WHERE state = 'pending';
CREATE INDEX deliveries_parked ON deliveries (channel) WHERE state = 'parked';

CREATE TABLE summaries (
    summary_key TEXT PRIMARY KEY,
    state TEXT NOT NULL CHECK (state IN ('wanted', 'written', 'refused')),
    -- The notice that asked.
    notice TEXT NOT NULL,
    summary TEXT,
    attempts INTEGER NOT NULL DEFAULT 0,
    ask_due INTEGER NOT NULL DEFAULT 0,
    touched_at INTEGER NOT NULL
);

CREATE INDEX summaries_to_ask ON summaries (ask_due) WHERE state = 'wanted';

CREATE TABLE recurrences (
    failure_key TEXT NOT NULL,
    day_number INTEGER NOT NULL,
    times INTEGER NOT NULL,
    PRIMARY KEY (failure_key, day_number)
) WITHOUT ROWID;
