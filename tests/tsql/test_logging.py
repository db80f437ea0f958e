"""The procedures that packages call, and the audit and errors views."""

import concurrent.futures
import threading
import time

import pytest

from harness.msdb import numbers

PROCEDURES = {
    "run_started": ["user_name", "machine", "version_build", "server_execution_id",
                    "parent_execution_id", "is_interactive", "environment"],
    "run_finished": ["status"],
    "step_started": ["task"], "step_finished": ["task"], "step_failed": ["task"],
    "log_error": ["message", "task", "code", "source_id", "is_business"],
    "log_warning": ["message", "task", "code", "source_id"],
    "log_rows": ["task", "rows_read", "rows_loaded", "rows_rejected"],
    "count_rows": ["source_table", "loaded_table", "rejected_table", "reason_column"],
    "on_event": ["event", "task", "source_id", "package_id", "user_name", "machine",
                 "version_build", "server_execution_id", "code", "message", "is_interactive"],
}
ODD_VALUES = {"null": None, "empty": "", "blank": " \t\r\n", "quotes": "'; DROP TABLE x; --]",
              "long": "x" * 9000, "emoji": "😀" * 700, "huge": 10**30, "negative": -1,
              "fraction": 1.5, "braces": "{}", "dots": "a.b.c.d.e"}

START = ("DECLARE @id bigint; EXEC etlrelay.run_started %s, %s, @run_id = @id OUTPUT;"
         " SELECT @id AS id")


def pick(row, *names):
    return tuple(row[name] for name in names)


def test_the_audit_says_who_ran_what_when_and_how_it_went(db, run):
    db.call("run_started", "{" + run + "}", "SalesETL", user_name="CORP\\田中", machine="倉庫01",
            version_build=42, server_execution_id=9000000000, parent_execution_id="{P-1}")
    db.call("log_error", run, "SalesETL", "It broke")
    db.call("log_warning", run, "SalesETL", "It creaked")
    db.call("run_finished", run, "SalesETL")
    [row] = db.run("SELECT * FROM etlrelay.audit")
    assert pick(row, "execution_id", "package", "status", "user_name", "machine", "version_build",
                "server_execution_id", "parent_execution_id", "error_count") == (
        run, "SalesETL", "failed", "CORP\\田中", "倉庫01", 42, 9000000000, "P-1", 1)
    assert row["server_name"] == db.value("SELECT @@SERVERNAME AS name")
    assert row["started_at"] <= row["finished_at"] and row["duration_ms"] >= 0


def test_the_audit_falls_back_on_the_callers_login(db, engine, run):
    db.call("run_started", run, "SalesETL")
    assert pick(db.run("SELECT * FROM etlrelay.audit")[0], "user_name", "status") == (
        engine.user, "running")


def test_the_duration_of_a_run_of_months_does_not_overflow(db, run):
    db.call("run_started", run, "P")
    db.call("run_finished", run, "P")
    for kind, at in [("run_started", "2026-01-01T00:00:00.900"),
                     ("run_finished", "2026-04-11T00:00:01.100")]:
        db.run(f"UPDATE etlrelay.journal SET created_at = '{at}' WHERE kind = '{kind}'")
    assert db.value("SELECT duration_ms FROM etlrelay.audit") == 100 * 86400_000 + 200


def test_errors_keep_their_whole_text_and_tell_business_from_technical(db, run):
    text = "Größe 数据 😀 " * 20000 + "end"
    db.call("log_error", run, "SalesETL", text, "Load", -1071636471, "{S-1}")
    db.call("log_error", run, "SalesETL", "Totals differ", is_business=True)
    technical, business = db.run("SELECT * FROM etlrelay.errors ORDER BY error_id")
    assert pick(technical, "message", "task", "code", "source_id", "is_business") == (
        text, "Load", -1071636471, "{S-1}", False)
    assert pick(business, "message", "is_business") == ("Totals differ", True)
    [audit] = db.run("SELECT * FROM etlrelay.audit")
    assert pick(audit, "run_id", "error_count", "business_error_count", "started_at") == (
        technical["run_id"], 2, 1, None)


def test_audit_and_errors_outlive_the_outbox_and_logging_goes_on(db, run):
    db.call("log_error", run, "P", "first")
    db.run("TRUNCATE TABLE etlrelay.outbox")
    db.call("log_error", run, "P", "second")
    assert db.column("SELECT message FROM etlrelay.errors ORDER BY error_id") == ["first", "second"]
    assert db.value("SELECT error_count FROM etlrelay.audit") == 2


def test_a_run_keeps_its_number_through_repeated_and_late_starts(db, run):
    db.call("log_error", run, "P", "before the start")
    first, again = db.value(START, run, "P"), db.value(START, "{" + run + "}", "P")
    another = db.value(START, "other", "P")
    assert first == again != another
    assert db.column("SELECT run_id FROM etlrelay.audit ORDER BY run_id") == [first, another]


def test_simultaneous_starts_of_one_run_get_one_number(db, engine, shared_database):
    together = threading.Barrier(4)

    def start_all(_):
        with engine.connect(shared_database) as connection:
            return [(together.wait(), connection.value(START, f"run-{n}", "P"))[1]
                    for n in range(25)]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(start_all, range(4)))
    assert numbers == [db.column("SELECT run_id FROM etlrelay.audit ORDER BY run_id")] * 4
    assert db.value("SELECT COUNT(*) AS n FROM etlrelay.outbox") == 100


@pytest.mark.parametrize("calls, status", [
    (["start", "finish"], "succeeded"),
    (["finish", "start"], "succeeded"),
    (["start", "error"], "failed"),
    (["finish", "error"], "failed"),
    (["step_failed", "error", "finish"], "failed"),
    (["error", " Success ", "finish"], "succeeded"),
    (["CANCELED", "finish"], "cancelled"),
    (["succeeded", "failed"], "failed"),
    (["aborted"], "failed"),
])
def test_the_audit_and_the_relay_agree_on_the_status(db, relay, webhook, run, calls, status):
    named = {"start": ("run_started",), "finish": ("run_finished",), "error": ("log_error", "x"),
             "step_failed": ("step_failed", "Load")}
    for call in calls:
        procedure, *rest = named.get(call, ("run_finished", call))
        db.call(procedure, run, "P", *rest)
    relay.once()
    assert db.value("SELECT status FROM etlrelay.audit") == status
    assert [n["status"] for n in webhook.notices if n["kind"] != "started"] == [status]


def test_on_event_tells_the_package_from_a_task_of_the_same_name(db, run):
    package, task = "{AAAA-1}", "{BBBB-2}"
    for name, source in [("OnPreExecute", package.lower()), ("OnPreExecute", task),
                         ("OnWarning", task), ("OnError", task), ("OnTaskFailed", task),
                         ("onpostexecute", task), ("OnPostExecute", package[1:-1])]:
        db.call("on_event", run, "Sales", name, "Sales", source, package, "CORP\\etl", "ETL01", 7,
                0, -5, "text")
    assert db.column("SELECT kind FROM etlrelay.outbox ORDER BY id") == [
        "run_started", "step_started", "warning", "error", "step_failed", "step_finished",
        "run_finished"]
    assert pick(db.run("SELECT * FROM etlrelay.audit")[0], "status", "version_build",
                "server_execution_id", "error_count") == ("failed", 7, None, 1)


@pytest.mark.parametrize("odd", ODD_VALUES.values(), ids=ODD_VALUES)
def test_no_value_fails_a_caller_or_stops_the_relay(db, relay, webhook, odd):
    db.run("SET XACT_ABORT ON; BEGIN TRANSACTION")
    for procedure, names in PROCEDURES.items():
        db.call(procedure, odd, odd, **dict.fromkeys(names, odd))
        db.call(procedure, "run", "P", **dict.fromkeys(names, odd))
    assert db.run("SELECT XACT_STATE() AS state, @@TRANCOUNT AS depth") == [
        {"state": 1, "depth": 1}]
    db.run("COMMIT; SET XACT_ABORT OFF")
    relay.once()
    statuses = db.column("SELECT status FROM etlrelay.outbox_status")
    assert len(statuses) == 2 * len(PROCEDURES)
    assert not {"waiting", "failed"} & set(statuses)


def test_a_repair_is_recorded_and_reaches_the_notice(db, relay, webhook, run):
    db.call("log_rows", run, "P", "t" * 500, "many", "35.0", -3)
    db.call("log_error", run, "P", None)
    relay.once()
    [notice] = webhook.notices
    assert notice["notes"] == db.column("SELECT note FROM etlrelay.outbox_status ORDER BY id") == [
        "An overlong name or id was cut. @rows_read was left out, as it cannot be many. "
        "@rows_rejected was left out, as it cannot be -3.", "@message was missing."]
    assert notice["rows"] == {"read": None, "loaded": 35, "rejected": None, "reasons": {}}


def test_calls_without_an_id_or_a_package_still_make_whole_runs(db, run):
    for _ in range(2):
        db.call("run_started", None, "NoId")
        db.call("log_error", "", "NoId", "x")
        db.call("run_finished", None, "NoId", "failed")
        db.call("run_finished", None, "NoId")
    db.call("run_started", run, "Named")
    db.call("run_finished", run, None)
    assert [pick(row, "package", "status", "error_count")
            for row in db.run("SELECT * FROM etlrelay.audit ORDER BY run_id")] == [
        ("NoId", "failed", 1), ("NoId", "failed", 1), ("Named", "succeeded", 0)]


def log_much_else(db):
    db.run(f"""INSERT INTO etlrelay.journal (created_at, kind, is_business, execution_id, package)
               SELECT SYSUTCDATETIME(), 'error', 0, 'busy', 'C' FROM {numbers(1001)} AS numbers""")


def test_calls_without_an_id_find_their_own_packages_latest_run(db):
    for package in ("A", "B", "A"):
        db.call("run_started", None, package)
    log_much_else(db)
    db.call("log_error", None, "A", "x")
    db.call("run_finished", None, "B")
    assert [pick(row, "package", "status") for row in db.run(
        "SELECT * FROM etlrelay.audit WHERE package <> 'C' ORDER BY run_id")] == [
        ("A", "running"), ("B", "succeeded"), ("A", "failed")]


def test_a_run_without_an_id_goes_on_across_an_upgrade(db, run):
    db.call("run_started", f"unnamed-{run}", "NoId")
    log_much_else(db)
    db.call("run_finished", None, "NoId")
    assert db.run("SELECT execution_id, status FROM etlrelay.audit WHERE package = 'NoId'") == [
        {"execution_id": f"unnamed-{run}", "status": "succeeded"}]


@pytest.mark.parametrize("head_length, tail_length", [(300, 0), (46, 47), (5000, 5000)])
def test_overlong_ids_that_differ_anywhere_stay_apart(db, head_length, tail_length):
    for character in "1夜朝":
        execution_id = "x" * head_length + character + "x" * tail_length
        db.call("run_started", execution_id, "P")
        db.call("run_finished", "{" + execution_id + "}", "P")
    assert db.column("SELECT status FROM etlrelay.audit") == ["succeeded"] * 3


def test_overlong_names_stay_apart_and_names_that_fit_are_unchanged(db):
    limits = {"execution_id": 64, "package": 160, "task": 400, "source_id": 100}
    fitting = {column: "x" * limit for column, limit in limits.items()}
    db.call("log_error", **fitting)
    for character in "aAb":
        db.call("log_error", **dict.fromkeys(limits, "x" * 500 + character + "x" * 500))
    unchanged, lower, upper, other = db.run(
        f"SELECT {', '.join(limits)} FROM etlrelay.outbox ORDER BY id")
    assert unchanged == fitting and lower == upper
    for column, limit in limits.items():
        assert lower[column] != other[column] and len(lower[column]) <= limit


def test_a_child_with_its_parents_package_id_is_a_step(db, run):
    for event, source in [("OnPreExecute", "Master"), ("OnPreExecute", "Child"),
                          ("OnPostExecute", "Child")]:
        db.call("on_event", run, "Master", event, source, "{AAAA-1}", "{AAAA-1}")
    assert db.column("SELECT kind FROM etlrelay.outbox ORDER BY id") == [
        "run_started", "step_started", "step_finished"]


def test_a_start_says_whether_it_is_interactive_and_names_its_environment(db):
    db.call("run_started", "1", "P", is_interactive="True", environment=" Finance/Test 夜 ")
    db.call("run_started", "2", "P", is_interactive=False, environment="")
    assert [pick(row, "is_interactive", "environment")
            for row in db.run("SELECT * FROM etlrelay.audit ORDER BY run_id")] == [
        (True, "Finance/Test 夜"), (False, None)]


def log_calls(db, calls):
    """Logs the space-separated `calls` under one id, in distinct milliseconds."""
    procedures = {"start": ("run_started",), "error": ("log_error", "x"),
                  "step_failed": ("step_failed", "Load"), "finish": ("run_finished",),
                  "succeed": ("run_finished", "succeeded")}
    for call in calls.split():
        procedure, *arguments = procedures[call]
        db.call(procedure, "nightly", "P", *arguments)
        time.sleep(0.02)


@pytest.mark.parametrize("calls, expected", [
    ("start step_failed finish", [None]),
    ("start error step_failed finish", [1]),
    ("start finish start error finish start finish", [None, 1, None]),
    ("error finish finish error finish", [1, None, 1]),
    ("start error start finish", [None]),
])
def test_had_errors_counts_only_the_errors_of_that_execution(db, calls, expected):
    log_calls(db, calls)
    events = db.run("EXEC etlrelay.relay_read_events 100, %s",
                    db.value("SELECT schema_version FROM etlrelay.health"))
    assert [event["had_errors"] for event in events if event["kind"] == "run_finished"] == expected


@pytest.mark.parametrize("calls, expected", [
    ("start step_failed finish", [("succeeded", 0)]),
    ("start error succeed", [("succeeded", 1)]),
    ("start finish start start error finish finish start finish start",
     [("succeeded", 0), ("failed", 1), ("succeeded", 0), ("running", 0)]),
])
def test_the_audit_has_a_run_for_each_start_after_an_end(db, calls, expected):
    log_calls(db, calls)
    runs = db.run("SELECT * FROM etlrelay.audit ORDER BY run_id")
    assert [pick(row, "status", "error_count") for row in runs] == expected
    assert db.column("SELECT run_id FROM etlrelay.errors") == [
        row["run_id"] for row in runs if row["error_count"]]


def test_a_guid_and_a_number_are_taken_as_they_are(db):
    guid = db.value("""DECLARE @id uniqueidentifier = NEWID(), @yes int = 1;
                       EXEC etlrelay.log_error @id, N'P', N'x', @is_business = @yes;
                       SELECT CAST(@id AS nvarchar(36)) AS id""")
    assert db.run("SELECT execution_id, is_business FROM etlrelay.errors") == [
        {"execution_id": guid, "is_business": True}]


def test_a_call_in_a_doomed_transaction_adds_no_error_of_its_own(db, run):
    assert db.value("""
        SET XACT_ABORT ON;
        BEGIN TRY
            BEGIN TRANSACTION;
            INSERT INTO etlrelay.relay_lease (id) VALUES (1);
        END TRY
        BEGIN CATCH
            DECLARE @state int = XACT_STATE();
            EXEC etlrelay.log_error %s, N'P', N'before the rollback';
            ROLLBACK;
            EXEC etlrelay.log_error %s, N'P', N'after the rollback';
        END CATCH;
        SET XACT_ABORT OFF;
        SELECT @state AS state""", run, run) == -1
    assert db.column("SELECT message FROM etlrelay.errors") == ["after the rollback"]


def test_a_call_leaves_the_callers_settings_and_transaction_alone(db, run):
    settings = "SELECT @@OPTIONS AS options, @@LOCK_TIMEOUT AS timeout, @@TRANCOUNT AS depth"
    db.run("SET XACT_ABORT ON; BEGIN TRANSACTION")
    before = db.run(settings)
    db.call("run_started", run, "P")
    db.call("count_rows", run, "P", "etlrelay.runs")
    assert db.run(settings) == before
    db.run("ROLLBACK; SET XACT_ABORT OFF")
    assert db.value("SELECT COUNT(*) AS n FROM etlrelay.outbox") == 0


def test_an_error_is_kept_while_another_transaction_holds_the_runs_start(db, other, run):
    other.run("BEGIN TRANSACTION")
    other.call("run_started", run, "P")
    db.call("log_error", run, "P", "from a handler outside the transaction")
    db.call("log_error", run, "Child", "under the same id")
    other.run("ROLLBACK")
    assert [(row["package"], row["status"], row["run_id"] is None)
            for row in db.run("SELECT * FROM etlrelay.audit ORDER BY package")] == [
        ("Child", "failed", False), ("P", "failed", True)]


@pytest.mark.parametrize("level", ["READ UNCOMMITTED", "REPEATABLE READ", "SERIALIZABLE"])
def test_a_caller_may_be_at_any_isolation_level(db, other, engine, run, level):
    if engine.is_babelfish:
        for name in ("repeatable_read", "serializable"):
            other.run(f"SELECT set_config('babelfishpg_tsql.isolation_level_{name}',"
                      " 'pg_isolation', false)")
    other.run(f"SET TRANSACTION ISOLATION LEVEL {level}; BEGIN TRANSACTION")
    other.call("run_started", run, "P")
    other.call("log_error", run, None, "x")
    other.run("COMMIT")
    assert db.run("SELECT package, error_count FROM etlrelay.audit") == [
        {"package": "P", "error_count": 1}]


def test_a_note_never_quotes_half_a_secret(db, run):
    db.call("log_rows", run, "P", "t", "see ftp://user:" + "hunter2x" * 9 + "@host")
    assert db.value("SELECT note FROM etlrelay.outbox") == (
        "@rows_read was left out, as it cannot be see ….")
