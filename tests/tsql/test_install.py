"""install, uninstall and the roles."""

import pymssql
import pytest

from harness.relay import ROOT

OBJECTS = ("SELECT name FROM sys.objects WHERE schema_id = SCHEMA_ID('etlrelay')"
           " AND type IN ('U', 'V', 'P', 'FN') ORDER BY name")
ROLES = "SELECT name FROM sys.database_principals WHERE name LIKE 'etlrelay[_][rw]%' ORDER BY name"


def test_the_printed_script_installs_and_a_second_install_repairs_and_keeps_data(empty_db, relay):
    empty_db.run(relay.run("install", "--print").stdout)
    objects = empty_db.column(OBJECTS)
    empty_db.call("log_error", "run", "P", "kept")
    empty_db.run("DROP PROCEDURE etlrelay.log_rows")
    empty_db.run("ALTER PROCEDURE etlrelay.log_warning AS PRINT 'tampered'")
    relay.run("install")
    empty_db.call("log_warning", "run", "P", "logged again")
    assert empty_db.column(OBJECTS) == objects
    assert empty_db.column("SELECT message FROM etlrelay.outbox ORDER BY id") == [
        "kept", "logged again"]
    assert empty_db.column("SELECT version FROM etlrelay.schema_version") == [4]


def test_an_install_that_fails_leaves_nothing_behind(empty_db, relay):
    empty_db.run("CREATE SCHEMA etlrelay")
    empty_db.run("CREATE TABLE etlrelay.step_started (id int)")
    assert "server dwh" in relay.run("install", expect=1).stderr
    assert (empty_db.column(OBJECTS), empty_db.column(ROLES)) == (["step_started"], [])


def test_a_newer_schema_is_refused(db, relay):
    db.run("INSERT INTO etlrelay.schema_version VALUES (99, SYSUTCDATETIME())")
    try:
        assert "A newer etlrelay" in relay.run("install", expect=1).stderr
        assert "upgrade etlrelay" in relay.once(expect=1).stderr
    finally:
        db.run("DELETE FROM etlrelay.schema_version WHERE version = 99")


def test_uninstall_keeps_data_until_told_to_drop_it(empty_db, relay):
    assert "run etlrelay install" in relay.run("check", expect=1).stdout
    relay.run("install")
    empty_db.call("log_error", "run", "P", "kept")
    assert "--drop-data" in relay.run("uninstall").stdout
    assert empty_db.column(OBJECTS) == sorted(file.stem for file in ROOT.glob("tsql/tables/*.sql"))
    relay.run("install")
    assert empty_db.column("SELECT message FROM etlrelay.errors") == ["kept"]
    empty_db.run("CREATE ROLE loaders")
    empty_db.run("ALTER ROLE etlrelay_writer ADD MEMBER loaders")
    relay.run("uninstall", "--drop-data")
    assert (empty_db.value("SELECT SCHEMA_ID('etlrelay') AS id"), empty_db.column(ROLES)) == (
        None, [])
    relay.run("uninstall")


def refused(connection, sql):
    with pytest.raises(pymssql.Error, match="(?i)permission"):
        connection.run(sql)
    return True


def test_a_writer_logs_and_cannot_read_change_or_drain(db, member_of, shared_database):
    with member_of("etlrelay_writer").connect(shared_database) as writer:
        writer.call("run_started", "run", "P", version_build=1)
        writer.call("on_event", "run", "P", "OnError", message="x")
        writer.call("run_finished", "run", None, "failed")
        assert refused(writer, "SELECT * FROM etlrelay.errors")
        assert refused(writer, "DELETE FROM etlrelay.outbox")
        assert refused(writer, "UPDATE etlrelay.journal SET message = NULL")
        assert refused(writer, "EXEC etlrelay.relay_read_events 1, 2")
    assert db.run("SELECT status, error_count FROM etlrelay.audit") == [
        {"status": "failed", "error_count": 1}]


def test_a_reader_sees_the_views_and_nothing_else(db, member_of, shared_database):
    db.call("log_error", "run", "P", "x")
    with member_of("etlrelay_reader").connect(shared_database) as reader:
        for view in ["audit", "errors", "health", "outbox_status"]:
            assert len(reader.run(f"SELECT * FROM etlrelay.{view}")) == 1
        assert refused(reader, "SELECT * FROM etlrelay.outbox")
        assert refused(reader, "EXEC etlrelay.log_error N'run', N'P', N'x'")


def test_the_relay_role_is_enough_to_drain_and_no_more(db, member_of, shared_database, relay,
                                                       webhook):
    login = member_of("etlrelay_relay")
    relay.section("server dwh", **login.settings(shared_database))
    db.call("log_error", "run", "P", "x")
    relay.run("check")
    relay.once()
    assert db.column("SELECT status FROM etlrelay.outbox_status") == ["delivered"]
    with login.connect(shared_database) as connection:
        assert refused(connection, "DELETE FROM etlrelay.journal")
        assert refused(connection, "EXEC etlrelay.log_error N'run', N'P', N'x'")


def test_check_names_the_role_that_a_login_lacks(member_of, shared_database, relay):
    relay.section("server dwh", **member_of("etlrelay_reader").settings(shared_database))
    assert "etlrelay_relay" in relay.run("check", expect=1).stdout
