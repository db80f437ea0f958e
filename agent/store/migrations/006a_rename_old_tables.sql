-- Format 6 replaces every table. This frees the names that schema.sql, which runs next, creates.

DROP VIEW readable_notices;

DROP TRIGGER count_delivered;
DROP TRIGGER uncount_repeated;
DROP TRIGGER uncount_expired;
DROP TRIGGER note_source;
DROP TRIGGER note_warning;
DROP TRIGGER keep_notice_of_incident;

DROP INDEX deliveries_parked;
DROP INDEX deliveries_with_fallback;
DROP INDEX incidents_by_public_id;
DROP INDEX incidents_open;
DROP INDEX incidents_to_remind;

ALTER TABLE baselines RENAME TO old_baselines;
ALTER TABLE channel_totals RENAME TO old_channel_totals;
ALTER TABLE deliveries RENAME TO old_deliveries;
ALTER TABLE events RENAME TO old_events;
ALTER TABLE incidents RENAME TO old_incidents;
ALTER TABLE mutes RENAME TO old_mutes;
ALTER TABLE recurrences RENAME TO old_recurrences;
ALTER TABLE state RENAME TO old_state;
ALTER TABLE storms RENAME TO old_storms;
ALTER TABLE summaries RENAME TO old_summaries;
