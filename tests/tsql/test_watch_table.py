"""watch_table on home-grown log tables: what it reports, refuses and leaves undisturbed."""

import datetime

import pymssql
import pytest

from harness.log_tables import ERROR_COLUMNS, ERROR_LOG
from harness.relay import NULL_ERROR

TRIGGERS = "SELECT name FROM sys.triggers"
PROBLEMS = "SELECT problem FROM etlrelay.watched_tables"
MESSAGES = "SELECT message FROM etlrelay.outbox ORDER BY id"
INSERT = "INSERT INTO dbo.ErrorLog (PackageName, ErrorDescription) VALUES (N'P', N'It broke')"


@pytest.fixture
def watch(db):
    """Creates a table and watches it."""
    names = []

    def make(definition, table="dbo.Log", **options):
        db.run(f"CREATE TABLE {table} ({definition})")
        names.append(table)
        db.call("watch_table", table, **options)
    yield make
    for name in names:
        db.call("unwatch_table", name)
        db.run(f"DROP TABLE {name}")


@pytest.fixture
def error_log(db):
    db.run(ERROR_LOG.format(name="ErrorLog"))
    db.call("watch_table", "ErrorLog", **ERROR_COLUMNS)
    yield
    db.run("IF @@TRANCOUNT > 0 ROLLBACK; DROP TABLE dbo.ErrorLog")
    db.call("unwatch_table", "ErrorLog")


def log(db, *rows):
    """One INSERT of rows of package, message and time."""
    db.run("INSERT INTO dbo.ErrorLog (PackageName, ErrorDescription, CreatedDate, SourceName)"
           " VALUES " + ", ".join(["(%s, %s, %s, 'Load')"] * len(rows)), *sum(rows, ()))


def test_an_inserted_error_becomes_an_alert_and_reaches_the_views(db, error_log, relay, webhook):
    assert db.results("INSERT INTO dbo.ErrorLog (PackageName, SourceName, ErrorDescription)"
                      " VALUES (N'Ventes ✓', 'Load', %s)", NULL_ERROR) == []
    relay.once()
    [notice] = webhook.notices
    assert (notice["kind"], notice["package"], notice["task"], notice["category"]) == (
        "failed", "Ventes ✓", "Load", "null_violation")
    [row] = db.run("SELECT * FROM etlrelay.outbox_status")
    assert (row["status"], row["seen_by"]) == ("delivered", "table")
    assert abs(row["happened_at"] - row["created_at"]) < datetime.timedelta(seconds=30)
    assert db.run("SELECT status, error_count FROM etlrelay.audit") == [
        {"status": "failed", "error_count": 1}]
    assert db.column("SELECT message FROM etlrelay.errors") == [NULL_ERROR]


@pytest.mark.parametrize("at_once", [False, True])
def test_errors_close_in_time_are_one_failure(db, error_log, relay, webhook, at_once):
    first, second = (datetime.date.today() - datetime.timedelta(days=days) for days in (3, 2))
    rows = [("A", "a", f"{first}T23:59:59"), ("B", "b", f"{second}T00:00:00"),
            ("A", "a", f"{second}T00:00:01"), ("A", "a", f"{second}T00:01:50"),
            ("A", "a", f"{first}T23:59:58"), ("A", "rerun", f"{second}T00:04:30"),
            ("A", "next night", f"{second}T23:59:59")]
    for insert in [rows] if at_once else [[row] for row in rows]:
        log(db, *insert)
    relay.once()
    assert sorted(notice["error"] for notice in webhook.notices) == [
        "a", "b", "next night", "rerun"]
    assert sorted(db.column("SELECT error_count FROM etlrelay.audit")) == [1, 1, 1, 4]


def test_errors_that_never_pause_alert_again_after_an_hour(db, error_log):
    for minute in range(0, 70, 2):
        log(db, ("P", "x", f"2026-03-01T{minute // 60:02}:{minute % 60:02}:00"))
    assert sorted(db.column("SELECT error_count FROM etlrelay.audit")) == [3, 32]


def test_two_open_transactions_share_a_failure_and_do_not_wait(db, other, error_log):
    other.run("BEGIN TRANSACTION")
    log(other, ("P", "x", "2026-03-01T02:00:01"))
    log(db, ("P", "y", "2026-03-01T02:00:02"))
    other.run("COMMIT")
    assert db.column("SELECT error_count FROM etlrelay.audit") == [2]


def test_odd_values_fail_no_insert_and_lose_no_alert(db, error_log, relay, webhook):
    db.run("SET XACT_ABORT ON; BEGIN TRANSACTION")
    log(db, (None, None, None), (" ", "", "1753-01-01"), ("😀" * 5000, "x" * 100000, "9999-12-31"),
        ("Future", "'; DROP TABLE x --", "2999-01-01"))
    db.run("COMMIT; SET XACT_ABORT OFF")
    assert db.value("SELECT COUNT(*) AS n FROM dbo.ErrorLog") == 4
    assert db.column(MESSAGES) == ["(no message)"] * 2 + ["x" * 100000, "'; DROP TABLE x --"]
    relay.once()
    assert sorted(notice["package"][:12] for notice in webhook.notices) == [
        "Future", "dbo.ErrorLog", "😀" * 12]


def test_the_writer_keeps_its_row_count_identity_and_options(db, engine, error_log):
    [row] = db.run(f"""
        SET XACT_ABORT ON; {INSERT}, (N'Q', N'x');
        SELECT @@ROWCOUNT AS n, SCOPE_IDENTITY() AS scoped, @@IDENTITY AS id,
            @@OPTIONS & (16384 + 512) AS options, @@TRANCOUNT AS depth;
        SET XACT_ABORT OFF""")
    # Babelfish forgets the identity of a temporary table that is dropped.
    assert row == dict(n=2, scoped=701, id=None if engine.is_babelfish else 701, options=16384,
                       depth=0)
    db.run("""SET IDENTITY_INSERT dbo.ErrorLog ON;
        INSERT INTO dbo.ErrorLog (ID, ErrorDescription) VALUES (-5, N'own id');
        SET IDENTITY_INSERT dbo.ErrorLog OFF""")
    db.run(f"BEGIN TRANSACTION; {INSERT}; ROLLBACK")
    assert db.column(MESSAGES) == ["It broke", "x", "own id"]


def test_an_outbox_that_refuses_the_row_fails_no_insert(db, engine, error_log):
    db.run("ALTER TABLE etlrelay.outbox ADD CONSTRAINT refuses CHECK (package <> N'P')")
    try:
        # On Babelfish, any error in a trigger dooms an explicit transaction.
        insert = INSERT if engine.is_babelfish else f"BEGIN TRANSACTION; {INSERT}; COMMIT"
        db.run(f"SET XACT_ABORT ON; {insert}; SET XACT_ABORT OFF")
    finally:
        db.run("ALTER TABLE etlrelay.outbox DROP CONSTRAINT refuses")
    assert db.value("SELECT COUNT(*) AS n FROM dbo.ErrorLog") == 1


@pytest.mark.parametrize("role", ["etlrelay_writer", "etlrelay_reader"])
def test_a_writer_needs_no_right_but_on_its_table(db, engine, member_of, shared_database,
                                                  error_log, role):
    login = member_of(role)
    db.run(f"GRANT INSERT ON dbo.ErrorLog TO {login.user}")
    with login.connect(shared_database) as writer:
        writer.run(INSERT)
    db.run(f"REVOKE INSERT ON dbo.ErrorLog FROM {login.user}")
    assert db.value("SELECT COUNT(*) AS n FROM dbo.ErrorLog") == 1
    # Babelfish has no EXECUTE AS.
    assert db.column(MESSAGES) == (
        [] if engine.is_babelfish and role != "etlrelay_writer" else ["It broke"])


def test_a_column_that_goes_fails_no_insert_and_is_reported(db, error_log):
    db.run(INSERT)
    assert db.column(PROBLEMS) == [None]
    db.run("EXEC sp_rename 'dbo.ErrorLog.SourceName', 'Task', 'COLUMN'")
    db.run(INSERT)
    assert db.column(PROBLEMS) == ["The column SourceName is gone."]
    for column in ["ErrorDescription", "CreatedDate", "ID"]:
        db.run(f"EXEC sp_rename 'dbo.ErrorLog.{column}', 'Old{column}', 'COLUMN'")
    db.run(INSERT.replace("ErrorD", "OldErrorD"))
    _, second, third = db.run("SELECT * FROM etlrelay.outbox ORDER BY id")
    assert (second["message"], second["task"], third["package"]) == ("It broke", None, "P")
    assert "watch_table again" in second["note"] and "watch_table again" in third["message"]
    db.run("ALTER TABLE dbo.ErrorLog DROP COLUMN PackageName")
    db.run("INSERT INTO dbo.ErrorLog DEFAULT VALUES")
    assert db.value("SELECT COUNT(*) AS n FROM dbo.ErrorLog") == 4


def test_only_rows_of_the_named_kinds_are_errors(db, watch):
    watch("Level varchar(9), Msg varchar(9), Pkg varchar(9)", message_column="[Msg]",
          package_column="Pkg", kind_column="Level", error_values="Error,  FATAL, it's")
    db.run("INSERT INTO dbo.Log (Level, Msg) VALUES ('Info', 'a'), ('ERROR', 'b'), (NULL, 'c'),"
           " (' fatal ', 'd'), ('Err', 'e'), ('it''s', 'f')")
    assert sorted(db.column(MESSAGES)) == ["b", "d", "f"]
    db.call("watch_table", "dbo.Log", "Pkg", "Msg", kind_column="Msg", error_values="*")
    db.run("INSERT INTO dbo.Log (Msg) VALUES (NULL), (''), ('g')")
    assert db.column(MESSAGES)[3:] == ["g"]

    db.run("EXEC sp_rename 'dbo.Log.Msg', 'Words', 'COLUMN'")
    db.run("INSERT INTO dbo.Log (Pkg) VALUES ('Healthy'), ('Fine')")
    [row] = db.run("SELECT package, message FROM etlrelay.outbox ORDER BY id")[4:]
    assert row["package"] == "dbo.Log" and "watch_table again" in row["message"]


def test_an_execution_id_a_code_and_an_offset_are_read(db, watch, run):
    watch("id int IDENTITY, run varchar(200), msg xml, code varchar(30), logged datetimeoffset",
          message_column="msg", execution_id_column="run", code_column="code", time_column="logged")
    db.run("""INSERT INTO dbo.Log (run, msg, code, logged) VALUES
        (%s, 'x', '-1071636471', '2026-03-01 02:00:00.25 +05:30'), (%s, 'x', 'E42', NULL),
        ('', 'x', '99999999999999999999', NULL)""", f"{{{run}}}", "r" * 200)
    first, long, blank = db.run("SELECT * FROM etlrelay.outbox ORDER BY id")
    assert (first["execution_id"], first["code"], first["happened_at"]) == (
        run, -1071636471, datetime.datetime(2026, 2, 28, 20, 30, 0, 250000))
    assert (len(long["execution_id"]), long["code"], blank["code"]) == (64, None, None)
    assert blank["execution_id"].startswith("log-")


def test_times_are_local_unless_the_call_says_otherwise(db, watch):
    watch("msg varchar(9), logged datetime2", message_column="msg", time_column="logged")
    for times in ["local", "UTC", "ignore"]:
        db.call("watch_table", "Log", message_column="msg", time_column="logged", times=times)
        db.run("INSERT INTO dbo.Log VALUES ('x', '2026-03-01T02:00:00')")
    local, utc, ignored = db.run("SELECT * FROM etlrelay.outbox ORDER BY id")
    offset = db.value("SELECT DATEPART(TZOFFSET, SYSDATETIMEOFFSET()) AS minutes")
    assert utc["happened_at"] == datetime.datetime(2026, 3, 1, 2)
    assert local["happened_at"] == utc["happened_at"] - datetime.timedelta(minutes=offset)
    assert ignored["happened_at"] == ignored["created_at"]


def test_ntext_is_read_through_the_key_and_a_renamed_table_fails_no_insert(db, watch):
    watch("id int PRIMARY KEY, pkg text, message ntext, bytes image", package_column="pkg",
          message_column="message")
    db.run("INSERT INTO dbo.Log VALUES (2, 'P', %s, 0x00), (1, 'Q', NULL, NULL)", "é" * 9000)
    assert db.run("SELECT package, message FROM etlrelay.outbox ORDER BY id") == [
        {"package": "Q", "message": "(no message)"}, {"package": "P", "message": "é" * 9000}]
    db.run("EXEC sp_rename 'dbo.Log', 'Moved', 'OBJECT'")
    try:
        db.run("INSERT INTO dbo.Moved (id) VALUES (3)")
        assert db.column(PROBLEMS) == ["The table was renamed."]
    finally:
        db.run("EXEC sp_rename 'dbo.Moved', 'Log', 'OBJECT'")


def test_hostile_names_stay_names(db, watch):
    table, column = "dbo.[x'; DROP TABLE etlrelay.runs; --%s.]", "m' /* [é.\"); --"
    watch(f"id int PRIMARY KEY, [{column}] ntext, [select] varchar(9), gone int, logged int", table,
          message_column=column, package_column="select", task_column="select", code_column="gone")
    db.run(f"INSERT INTO {table} VALUES (1, N'x', 'P', 7, 8)")
    assert db.run("SELECT package, task, message, code FROM etlrelay.outbox") == [
        {"package": "P", "task": "P", "message": "x", "code": 7}]
    assert (db.column(PROBLEMS), db.run("SELECT * FROM etlrelay.runs")) == ([None], [])


def test_what_cannot_be_safe_is_refused_and_the_earlier_watch_stays(db, watch):
    watch("msg varchar(9), old ntext, bytes image, day date", message_column="msg")
    before = db.column(TRIGGERS)
    for table, options, reason in [
        ("Nowhere", {}, "no table of that name"), (None, {}, "no table of that name"),
        ("etlrelay.errors", {}, "name the table behind it"), ("etlrelay.outbox", {}, "belongs to"),
        ("msdb.dbo.sysssislog", {}, "Install etlrelay there"),
        ("Log", dict(message_column=None), "Give @message_column"),
        ("Log", dict(task_column="x], 1 --"), "no column x], 1 --"),
        ("Log", dict(task_column="old"), "only through a key"),
        ("Log", dict(task_column="bytes"), "holds no text"),
        ("Log", dict(time_column="day"), "Leave out @time_column"),
        ("Log", dict(kind_column="msg"), "Give both"), ("Log", dict(times="CET"), "local, utc"),
        ("Log", dict(quiet_minutes=0), "from 1 to 720"),
    ]:
        with pytest.raises(pymssql.Error, match=reason):
            db.call("watch_table", table, **{"message_column": "msg", **options})
    assert (db.column(TRIGGERS), db.column(PROBLEMS)) == (before, [None])


def test_a_procedure_that_a_trigger_would_break_is_found(db, watch):
    watch("id int IDENTITY, msg varchar(9)", message_column="msg")
    db.call("unwatch_table", "Log")
    db.run("CREATE PROCEDURE dbo.add_row AS INSERT INTO [dbo].[Log](msg)\nOUTPUT Inserted.id"
           " VALUES('x')")
    try:
        with pytest.raises(pymssql.Error, match="add_row inserts into it with OUTPUT"):
            db.call("watch_table", "Log", message_column="msg")
        db.call("watch_table", "Log", message_column="msg", ignore_output=1)
    finally:
        db.run("DROP PROCEDURE dbo.add_row")
    for harmless in ["INSERT Log (msg) OUTPUT inserted.id INTO @ids SELECT 'x'",
                     "INSERT BackLog OUTPUT inserted.id SELECT msg FROM Log",
                     "INSERT Log VALUES ('x'); UPDATE Log SET msg = 'y' OUTPUT inserted.id"]:
        assert not db.value("SELECT etlrelay.has_bare_output(%s, N'Log') AS found", harmless)


def test_watching_or_unwatching_twice_is_harmless(db, error_log):
    db.call("watch_table", "[dbo].[ErrorLog]", **ERROR_COLUMNS)
    db.run(INSERT)
    assert db.column("SELECT table_name FROM etlrelay.watched_tables") == ["[dbo].[ErrorLog]"]
    for _ in range(2):
        db.call("unwatch_table", "dbo.ErrorLog")
    db.run(INSERT)
    assert (db.column(MESSAGES), db.column(TRIGGERS), db.column(PROBLEMS)) == (["It broke"], [], [])
    with pytest.raises(pymssql.Error, match="no such table"):
        db.call("unwatch_table", "dbo.ErorLog")
    db.call("watch_table", "ErrorLog", **ERROR_COLUMNS)


def test_a_trigger_outlives_an_install_and_lost_objects_but_not_an_uninstall(empty_db, relay):
    db = empty_db
    relay.run("install")
    db.run("CREATE SCHEMA [it's]")
    db.run("CREATE TABLE [it's].Log (msg varchar(9))")
    db.call("watch_table", "[it's].Log", message_column="msg")
    insert = "INSERT INTO [it's].Log VALUES ('x')"
    for damage in ["VIEW etlrelay.health; DROP VIEW etlrelay.outbox_status;"
                   " DROP TABLE etlrelay.outbox", "TABLE etlrelay.log_starts",
                   "PROCEDURE etlrelay.record_log_rows"]:
        db.run(f"DROP {damage}")
        db.run(insert)
    relay.run("install")
    db.run(insert)
    db.run(relay.run("uninstall", "--print").stdout)
    db.run(insert)
    assert (db.column(TRIGGERS), db.column(MESSAGES)) == ([], ["x"])
    assert db.value("SELECT COUNT(*) AS n FROM [it's].Log") == 5
    assert db.run("SELECT * FROM etlrelay.watches") == []
