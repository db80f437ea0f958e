-- For the logins that packages use: they can log, and read nothing.
GRANT EXECUTE ON etlrelay.run_started TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.run_finished TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.step_started TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.step_finished TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.step_failed TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.log_error TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.log_warning TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.log_rows TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.count_rows TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.on_event TO etlrelay_writer;
GRANT EXECUTE ON etlrelay.record_log_rows TO etlrelay_writer;

-- Babelfish has no ownership chaining, so there the caller needs what the procedures use.
IF SERVERPROPERTY('Babelfish') IS NOT NULL
BEGIN
    GRANT EXECUTE ON etlrelay.record_event TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.name_run TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.number_run TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.reread_number TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.read_status TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.count_table TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.reasons_query TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.to_id TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.shorten_name TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.excerpt TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.quote_name TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.read_ssis_log TO etlrelay_writer;
    GRANT EXECUTE ON etlrelay.group_log_errors TO etlrelay_writer;
    GRANT SELECT, INSERT ON etlrelay.log_starts TO etlrelay_writer;
    GRANT INSERT ON etlrelay.outbox TO etlrelay_writer;
    GRANT SELECT, INSERT ON etlrelay.runs TO etlrelay_writer;
    GRANT SELECT, INSERT ON etlrelay.journal TO etlrelay_writer;
END;
