"""Upgrades from older schemas. version_1/ has the tables of version 1, and version_3.sql.gz is the
output of `etlrelay install --print` in 0.3.0."""

import gzip
import pathlib

import pymssql
import pytest

VERSION_1 = pathlib.Path(__file__).parent / "version_1"
COLUMNS = """
    SELECT t.name AS table_name, c.name, TYPE_NAME(c.user_type_id) AS type, c.max_length, c.scale,
        c.is_nullable, c.is_identity
    FROM sys.tables AS t JOIN sys.columns AS c ON c.object_id = t.object_id
    WHERE t.schema_id = SCHEMA_ID('etlrelay') ORDER BY t.name, c.column_id"""
OBJECTS = """
    SELECT name FROM sys.objects
    WHERE schema_id = SCHEMA_ID('etlrelay') AND type IN ('U', 'V', 'P', 'FN') ORDER BY name"""
VERSIONS = "SELECT version FROM etlrelay.schema_version ORDER BY version"


@pytest.fixture
def old_db(empty_db):
    empty_db.run("CREATE SCHEMA etlrelay")
    for file in sorted(VERSION_1.glob("*.sql")):
        empty_db.run(file.read_text())
    empty_db.run("""
        INSERT INTO etlrelay.schema_version VALUES (1, SYSUTCDATETIME());
        INSERT INTO etlrelay.runs (execution_id, package) VALUES ('c', 'P');
        INSERT INTO etlrelay.journal (created_at, kind, execution_id, package, message, is_business)
        VALUES (SYSUTCDATETIME(), 'error', 'c', 'P', 'It broke', 0);
        INSERT INTO etlrelay.outbox (kind, execution_id, package, message, status, remark) VALUES
        ('run_started', 'a', 'P', NULL, 'withheld', 'no channel takes it'),
        ('error', 'b', 'P', 'x', 'delivered', 'hook: HTTP 500'),
        ('error', 'c', 'P', 'It broke', 'waiting', NULL)""")
    return empty_db


@pytest.mark.parametrize("printed", [False, True])
def test_version_1_is_upgraded_with_its_rows(db, old_db, relay, webhook, printed):
    if printed:
        old_db.run(relay.run("install", "--print").stdout)
    else:
        assert "server dwh" in relay.once(expect=1).stderr
        relay.run("install")
    relay.run("install")
    assert old_db.run(COLUMNS) == db.run(COLUMNS)
    assert old_db.column(VERSIONS) == [1, 4]
    relay.once()
    assert [notice["error"] for notice in webhook.notices] == ["It broke"]
    assert [tuple(row.values()) for row in old_db.run(
        "SELECT status, last_error, withheld_reason FROM etlrelay.outbox_status ORDER BY id")] == [
        ("withheld", None, "no channel takes it"), ("delivered", "hook: HTTP 500", None),
        ("delivered", None, None)]
    assert old_db.run("SELECT run_id, status FROM etlrelay.audit") == [
        {"run_id": 1, "status": "failed"}]


@pytest.fixture
def version_3_db(empty_db):
    empty_db.run(gzip.decompress(VERSION_1.with_name("version_3.sql.gz").read_bytes()).decode())
    return empty_db


@pytest.mark.parametrize("version", [2, 3])
def test_versions_2_and_3_are_upgraded_with_their_rows(db, version_3_db, relay, webhook, version):
    old_db = version_3_db
    old_db.call("run_started", "nightly", "P")
    old_db.call("log_error", "nightly", "P", "It broke")
    old_db.call("run_finished", "nightly", "P")
    old_db.call("run_started", "open", "Q")
    old_db.run("""
        INSERT INTO etlrelay.catalog_runs
            (id, fingerprint, execution_id, package, project, is_history, stage, changed_at)
        VALUES (7, 'f', '7', 'Sales', 'Finance/Loads', 0, 'running', SYSUTCDATETIME())""")
    if version == 2:
        # Reverts migration 003.
        old_db.run("""
            ALTER TABLE etlrelay.outbox DROP COLUMN settled_on;
            ALTER TABLE etlrelay.outbox DROP COLUMN replay_of;
            ALTER TABLE etlrelay.relay_lease DROP COLUMN taken_at;
            ALTER TABLE etlrelay.relay_lease DROP COLUMN renewals;
            DROP TABLE etlrelay.relay_handover; DROP TABLE etlrelay.relay_losses;
            UPDATE etlrelay.schema_version SET version = 2""")
    tables = ("outbox", "journal", "runs", "catalog_runs")
    before = [old_db.run(f"SELECT * FROM etlrelay.{table} ORDER BY 1") for table in tables]
    relay.run("install")

    assert old_db.run(COLUMNS) == db.run(COLUMNS) and old_db.column(VERSIONS) == [version, 4]
    assert old_db.column(OBJECTS) == db.column(OBJECTS)
    for table, rows in zip(tables, before):
        assert old_db.run(f"SELECT {', '.join(rows[0])} FROM etlrelay.{table} ORDER BY 1") == rows
    relay.once()
    assert [notice["error"] for notice in webhook.notices if notice["kind"] == "failed"] == [
        "It broke"]
    old_db.call("run_finished", "open", "Q")
    old_db.call("run_started", "nightly", "P")
    assert [tuple(row.values()) for row in old_db.run(
        "SELECT run_id, package, status FROM etlrelay.audit ORDER BY run_id")] == [
        (1, "P", "failed"), (2, "Q", "succeeded"), (3, "P", "running")]


def test_version_3_can_be_uninstalled(version_3_db, relay):
    relay.run("uninstall")
    assert version_3_db.value("SELECT SCHEMA_ID('etlrelay') AS id") is None


def test_an_upgrade_that_fails_leaves_version_1_whole(old_db, relay):
    old_db.run("CREATE TABLE etlrelay.step_started (id int)")
    before = old_db.run(COLUMNS), old_db.run("SELECT * FROM etlrelay.outbox ORDER BY id")
    relay.run("install", expect=1)
    assert (old_db.run(COLUMNS), old_db.run("SELECT * FROM etlrelay.outbox ORDER BY id")) == before
    assert old_db.column(VERSIONS) == [1]


def test_a_relay_of_another_version_is_given_no_events(db):
    db.call("log_error", "run", "P", "x")
    with pytest.raises(pymssql.Error, match="Upgrade etlrelay"):
        db.run("EXEC etlrelay.relay_read_events @limit = 1, @schema_version = 1")
