-- The file does not shrink: new rows reuse the pages of these tables.

DROP TABLE event_totals;
DROP TABLE run_signatures;
DROP TABLE subject_projects;
DROP TABLE hearings;
DROP TABLE members;
DROP TABLE notices;
DROP TABLE runs;
DROP TABLE subjects;
DROP TABLE old_baselines;
DROP TABLE old_channel_totals;
DROP TABLE old_deliveries;
DROP TABLE old_events;
DROP TABLE old_incidents;
DROP TABLE old_mutes;
DROP TABLE old_recurrences;
DROP TABLE old_state;
DROP TABLE old_storms;
DROP TABLE old_summaries;
