-- What keeps listings quick in a large spool. A run that goes well adds to none of the indexes of
-- runs or incidents.

-- The runs that may have a problem; DB_MAY_HAVE_PROBLEM repeats the condition.
CREATE INDEX runs_with_problem ON runs (subject_id, last_at, id, facts, told)
WHERE (facts & 1396) + (told & 96) > 0;

CREATE INDEX incidents_by_public_id ON incidents (public_id);
CREATE INDEX notices_of_incident ON notices (incident_id) WHERE incident_id IS NOT NULL;

-- The start of the notice's own id, found without parsing, as a body may be damaged.
CREATE INDEX notices_by_public_id ON notices (substr(body, instr(body, '"id":"') + 6, 8));

-- How many of the stored deliveries each channel has delivered, and when it last did.
CREATE TABLE channel_totals (
    channel TEXT PRIMARY KEY,
    delivered INTEGER NOT NULL,
    delivered_at INTEGER
) WITHOUT ROWID;

INSERT INTO channel_totals (channel, delivered)
SELECT channel, count(*) AS delivered FROM deliveries
WHERE state = 'delivered' AND edits IS NULL GROUP BY channel;

-- noqa: disable=L003
CREATE TRIGGER count_delivered AFTER UPDATE OF state ON deliveries
WHEN new.state = 'delivered' AND old.state <> 'delivered' AND new.edits IS NULL
BEGIN
    INSERT INTO channel_totals VALUES (new.channel, 1, strftime('%s') * 1000)
    ON CONFLICT (channel) DO UPDATE
    SET delivered = delivered + 1, delivered_at = excluded.delivered_at;
END;

CREATE TRIGGER uncount_repeated AFTER UPDATE OF state ON deliveries
WHEN old.state = 'delivered' AND new.state <> 'delivered' AND old.edits IS NULL
BEGIN
    UPDATE channel_totals SET delivered = delivered - 1 WHERE channel = old.channel;
END;

CREATE TRIGGER uncount_expired AFTER DELETE ON deliveries
WHEN old.state = 'delivered' AND old.edits IS NULL
BEGIN
    UPDATE channel_totals SET delivered = delivered - 1 WHERE channel = old.channel;
END;
