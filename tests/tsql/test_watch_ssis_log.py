"""watch_table on the tables of SSIS's own log provider."""

import datetime
import uuid

import pytest

from harness.log_tables import SSIS_INSERT, SSIS_LOG
from harness.relay import NULL_ERROR

EVENTS = "SELECT kind, package, task, run_status, code FROM etlrelay.outbox ORDER BY id"
# Recent, as rows over 7 days old are history.
LOGGED_AT = datetime.datetime.now() - datetime.timedelta(minutes=1)


def row(run, event, source, second=0, code=0, message=""):
    at = (LOGGED_AT + datetime.timedelta(seconds=second)).isoformat(timespec="seconds")
    return (event, "ETL01", "CORP\\etl", source, str(uuid.uuid5(uuid.NAMESPACE_OID, source)), run,
            at, at, code, message)


def failure(run, package="Sales"):
    return [row(run, "PackageStart", package), row(run, "OnPreExecute", "Load"),
            *(row(run, "OnError", source, 7, -1071636471, NULL_ERROR)
              for source in ["Load", "Sequence", package]),
            row(run, "OnTaskFailed", "Load", 7), row(run, "PackageEnd", package, 8, 1)]


def write(db, rows, at_once=False, name="sysssislog"):
    for insert in [rows] if at_once else [[each] for each in rows]:
        values = ", ".join(["(" + "%s, " * 9 + "0x, %s)"] * len(insert))
        assert db.results(SSIS_INSERT.format(name=name) + "VALUES " + values,
                          *sum(insert, ())) == []


@pytest.fixture
def name():
    return "sysssislog"


@pytest.fixture(autouse=True)
def ssis_log(db, name):
    db.run(SSIS_LOG.format(name=name))
    db.call("watch_table", f"dbo.{name}")
    yield
    db.call("unwatch_table", name)
    db.run(f"DROP TABLE dbo.{name}; DELETE FROM etlrelay.log_starts")


@pytest.mark.parametrize("name, at_once", [("sysssislog", False), ("sysdtslog90", True)])
def test_a_failure_is_one_run_with_one_error(db, relay, webhook, run, name, at_once):
    relay.section("channel hook", notify="failed")
    write(db, failure(run), at_once, name)
    assert [tuple(event.values()) for event in db.run(EVENTS)] == [
        ("run_started", "Sales", None, None, None), ("error", "Sales", "Load", None, -1071636471),
        ("step_failed", "Sales", "Load", None, None),
        ("run_finished", "Sales", None, "failed", None)]
    relay.once()
    [notice] = webhook.notices
    assert (notice["execution_id"], notice["task"], notice["duration_ms"], notice["category"]) == (
        run, "Load", 8000, "null_violation")
    assert db.run("SELECT status, duration_ms, user_name, machine FROM etlrelay.audit") == [
        dict(status="failed", duration_ms=8000, user_name="CORP\\etl", machine="ETL01")]


def test_the_end_states_the_status(db):
    for code in range(4):
        write(db, [row(str(uuid.uuid4()), "PackageEnd", "Sales", code=code)])
    assert [event["run_status"] for event in db.run(EVENTS)] == [
        "succeeded", "failed", None, "cancelled"]


@pytest.mark.parametrize("at_once", [False, True])
def test_a_task_that_fails_twice_has_two_errors(db, run, at_once):
    rows = failure(run)
    write(db, rows[:5] + rows[2:] + [row(run, "OnError", "Sales", message="Its own")], at_once)
    assert db.column("SELECT task FROM etlrelay.errors ORDER BY error_id") == ["Load", "Load", None]


def test_a_package_that_also_has_handlers_is_one_run(db, relay, webhook, run):
    db.call("run_started", f"{{{run}}}", "Sales")
    db.call("log_error", f"{{{run}}}", "Sales", NULL_ERROR, "Load")
    write(db, failure(run.lower()))
    db.call("run_finished", f"{{{run}}}", "Sales")
    relay.once()
    assert [notice["kind"] for notice in webhook.notices] == ["started", "failed"]
    assert db.column("SELECT error_count FROM etlrelay.audit") == [1]
    assert db.column("SELECT message FROM etlrelay.errors") == [NULL_ERROR]


def test_an_archived_run_gives_no_alert(db, relay, webhook, run):
    at = (LOGGED_AT - datetime.timedelta(days=365)).isoformat(timespec="seconds")
    write(db, [(*each[:6], at, at, *each[8:]) for each in failure(run)])
    relay.once()
    assert webhook.notices == []
    assert db.column("SELECT status FROM etlrelay.outbox_status WHERE kind = 'error'") == [
        "withheld"]


@pytest.mark.parametrize("echo_first", [False, True])
def test_a_child_names_its_parent_and_its_echoes_make_no_run(db, echo_first):
    top, parent, child = (str(uuid.uuid4()).upper() for _ in range(3))
    start, *rest = failure(child, "Child")
    echoes = [row(run, "User:PackageStart", "Child") for run in (top, parent)]
    early = [(*row(run, "PackageStart", package)[:6], at, at, 0, "") for run, package, at in [
        (top, "Top", "2026-03-01T01:00:00"), (parent, "Master", "2026-03-01T01:30:00")]]
    write(db, early + (echoes + [start] if echo_first else [start] + echoes) + rest + [
        row(parent, "User:OnError", "Load", message=NULL_ERROR),
        row(parent, "User:PackageEnd", "Child", code=1), row(parent, "PackageEnd", "Master")])
    assert [tuple(run.values()) for run in db.run(
        "SELECT package, status, parent_execution_id FROM etlrelay.audit ORDER BY started_at")] == [
        ("Top", "running", None), ("Master", "succeeded", None), ("Child", "failed", parent)]


def test_a_run_that_began_before_the_watch_has_its_name(db, run):
    db.call("unwatch_table", "sysssislog")
    write(db, failure(str(uuid.uuid4()), "Earlier") + failure(run)[:2])
    db.call("watch_table", "sysssislog")
    write(db, failure(run)[2:])
    assert [event["package"] for event in db.run(EVENTS)] == ["Sales"] * 3


@pytest.mark.parametrize("at_once, package", [(False, "Load"), (True, "Sales")])
def test_a_run_with_no_start_still_gives_one_alert(db, relay, webhook, run, at_once, package):
    write(db, failure(run)[2:5], at_once)
    relay.once()
    assert [(notice["kind"], notice["package"]) for notice in webhook.notices] == [
        ("failed", package)]
    assert db.value("SELECT COUNT(*) AS n FROM etlrelay.errors") == 1


def test_a_child_with_its_parents_package_id_names_its_parent(db):
    parent, child, package_id = (str(uuid.uuid4()).upper() for _ in range(3))
    write(db, [(*each[:4], package_id, *each[5:]) for each in [
        row(parent, "PackageStart", "Master"), row(parent, "User:PackageStart", "Child"),
        row(child, "PackageStart", "Child")]])
    assert db.column("SELECT parent_execution_id FROM etlrelay.outbox ORDER BY id") == [
        None, parent]


@pytest.mark.parametrize("is_watched_at_start", [True, False])
def test_an_overlong_package_is_shortened_as_in_its_handlers(db, run, is_watched_at_start):
    package = "Größe 夜 " * 60 + "end"
    db.call("run_started", run, package)
    if not is_watched_at_start:
        db.call("unwatch_table", "sysssislog")
    write(db, [row(run, "PackageStart", package)])
    db.call("watch_table", "sysssislog")
    write(db, [row(run, "PackageEnd", package)])
    assert db.column("SELECT status FROM etlrelay.audit") == ["succeeded"]
