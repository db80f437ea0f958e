"""Where a collector begins, and how it keeps its place. Most tests run on both sources."""

import concurrent.futures

import pytest

from harness import msdb as agent, ssisdb as catalog
from harness.engine import retry
from harness.msdb import ago, catalog_command, catalog_message
from harness.source_fixtures import collect_batch, only, pick


class AgentHistory:
    table, key, rows_per_run = "dbo.sysjobhistory", "instance_id", 2

    def __init__(self, msdb):
        self.source, self.job, self.empty = msdb, msdb.add_job("Sales"), msdb.reseed

    def fail(self, message, at=None, connection=None):
        self.job.on(connection or self.source.connection).finish(agent.FAILED, message, at=at)


class CatalogHistory:
    table, key, rows_per_run = "internal.executions", "execution_id", 1

    def __init__(self, ssisdb):
        self.source, self.empty = ssisdb, ssisdb.reset

    def fail(self, message, at=None, connection=None):
        catalog.Ssisdb(connection or self.source.connection, None).run(error=message, at=at)


@pytest.fixture(params=["agent", "catalog"])
def history(request):
    if request.param == "agent":
        return AgentHistory(request.getfixturevalue("msdb"))
    return CatalogHistory(request.getfixturevalue("ssisdb"))


@pytest.fixture
def alerts(history, collect):
    """The messages of new errors that are not history."""
    return lambda: [row["message"] for row in only("error", collect(history.source))
                    if not row["is_history"]]


def purge(history, condition="> 0"):
    history.source.connection.run(f"DELETE FROM {history.table} WHERE {history.key} {condition}")


def test_a_first_start_learns_a_bounded_history_oldest_first(history, collect):
    history.source.fill(2, 200, minutes_apart=600)
    events = collect(history.source, limit=125)
    assert set(pick(events, "is_history")) == {True}
    ends = only("run_finished", events)
    assert pick(ends, "happened_at") == sorted(pick(ends, "happened_at"))
    assert min(pick(ends, "happened_at")) > ago(days=65)
    # Each has its newest 70 runs, of which 7 failed, and 9 older failures.
    assert sorted(pick(ends, "run_status")) == ["failed"] * 32 + ["succeeded"] * 126
    assert len(only("error", events)) == 32
    assert sorted(pick(only("run_started", events), "execution_id")) == sorted(
        set(pick(ends, "execution_id")))
    assert collect(history.source) == []


def test_a_first_start_on_over_a_thousand_rows_takes_none_for_news(history, collect):
    history.source.fill(21, 50)
    events = collect(history.source)
    assert set(pick(events, "is_history")) == {True}
    assert len(only("run_finished", events)) == 21 * 50


def test_news_does_not_wait_for_history_nor_history_pile_up(history, db):
    history.source.fill(30, 60)
    collect_batch(db, history.source)
    for _ in range(4):
        assert collect_batch(db, history.source) == "history"
    history.fail("Now")
    assert collect_batch(db, history.source) == "history"
    assert db.value("SELECT is_history FROM etlrelay.outbox WHERE message = 'Now'") is False
    assert db.value("SELECT COUNT(*) AS n FROM etlrelay.outbox") < 2000


def test_what_runs_at_a_first_start_is_not_history(db, msdb, ssisdb):
    job = msdb.add_job("Nightly", {"One": catalog_command("A"), "Two": catalog_command("B")})
    job.run(at=ago(days=1))
    job.start(ago(minutes=9))
    ssisdb.run("Old", at=ago(days=1))
    first = ssisdb.run("A", "It broke", at=ago(minutes=9))
    job.step("One", agent.FAILED, catalog_message(first.id))
    second = ssisdb.start("B", ago(minutes=8))

    def passes():
        for _ in range(8):
            left = collect_batch(db, ssisdb, limit=1)
            collect_batch(db, msdb, catalog_is_learning=int(left != "nothing"))
    passes()
    second.finish()
    job.step("Two", at=ago(minutes=8))
    job.finish()
    passes()
    events = db.run("SELECT * FROM etlrelay.outbox ORDER BY id")
    assert pick(only("error", events), "seen_by", "server_execution_id", "is_history") == [
        ("catalog", first.id, True), ("agent", first.id, False)]
    for kind in ("run_started", "run_finished"):
        assert sorted(pick(only(kind, events), "package", "is_history")) == [
            ("A", True), ("B", False), ("Nightly", False), ("Nightly", True), ("Old", True)]


@pytest.mark.parametrize("during_first_start", [False, True])
def test_a_row_that_commits_late_is_found(history, alerts, engine, during_first_start):
    if not engine.is_babelfish and isinstance(history, CatalogHistory):
        pytest.skip("SQL Server makes a reader of the catalog wait for the commit")
    if not during_first_start:
        alerts()
    with engine.connect(history.source.name) as slow:
        slow.run("BEGIN TRANSACTION")
        if isinstance(history, AgentHistory):
            history.job.on(slow).step(None, agent.FAILED, "Late")
        else:
            history.fail("Late", connection=slow)
        history.fail("Early")
        assert alerts() == ([] if during_first_start else ["Early"])
        slow.run("COMMIT")
    assert alerts() == ["Late"]
    assert alerts() == []


def test_a_purge_loses_nothing_that_is_left(history, alerts):
    alerts()
    for number in range(3):
        history.fail(f"Read {number}", ago(minutes=9 - number))
    assert len(alerts()) == 3
    purge(history, "= 3")
    assert alerts() == []
    history.fail("Purged unread")
    history.fail("Kept", ago(hours=1))
    purge(history, "< 5")
    assert alerts() == ["Kept"]
    purge(history)
    assert alerts() == []
    history.fail("After all was purged")
    assert alerts() == ["After all was purged"]


@pytest.mark.parametrize("new_rows", [1, 5])
@pytest.mark.parametrize("kept_rows", [0, 2])
def test_a_restore_or_reseed_neither_blinds_nor_repeats(history, alerts, kept_rows, new_rows):
    alerts()
    old = [(f"Old {number}", ago(minutes=30 - number)) for number in range(4)]
    for run in old:
        history.fail(*run)
    assert len(alerts()) == 4
    history.empty()
    new = [(f"New {number}", ago(minutes=9 - number)) for number in range(new_rows)]
    for run in old[:kept_rows] + new:
        history.fail(*run)
    assert alerts() == [message for message, _ in new]
    history.fail("Next")
    assert alerts() == ["Next"]


@pytest.mark.parametrize("is_seen_empty", [False, True])
def test_a_backup_from_before_all_that_is_remembered_alerts_on_nothing(
        history, alerts, is_seen_empty):
    alerts()
    history.fail("Recent")
    assert alerts() == ["Recent"]
    history.empty()
    if is_seen_empty:
        alerts()
    for days in (30, 20, 10):
        history.fail("From the backup", ago(days=days))
    assert alerts() == []
    history.fail("New")
    assert alerts() == ["New"]


def test_a_backup_that_is_restored_over_an_empty_source_is_history(history, collect):
    collect(history.source)
    history.source.fill(2, 30)
    assert pick(only("run_finished", collect(history.source)), "is_history") == [True] * 60


def test_state_stays_bounded_and_a_restore_of_forgotten_rows_repeats_none(history, alerts, db):
    alerts()
    runs = 3000 // history.rows_per_run
    history.source.fill(runs // 100, 100, minutes_apart=2)
    purge(history, f"BETWEEN 1000 AND 2000 AND {history.key} / 4 * 4 = {history.key}")
    assert len(alerts()) > 100
    assert db.value("SELECT COUNT(*) AS n FROM etlrelay.collector_seen") == 1000
    assert db.value("SELECT COUNT(*) AS n FROM etlrelay.collector_unread") == 201

    db.run("""UPDATE etlrelay.agent_runs SET closed_at = DATEADD(DAY, -2, closed_at);
              UPDATE etlrelay.catalog_runs SET changed_at = DATEADD(DAY, -2, changed_at)""")
    purge(history, "> 900")
    history.fail("New")
    assert alerts() == ["New"]
    assert db.value("""SELECT (SELECT COUNT(*) FROM etlrelay.agent_runs WHERE closed_at IS NOT NULL)
        + (SELECT COUNT(*) FROM etlrelay.catalog_runs WHERE stage = 'ended') AS n""") <= 16


def test_a_reseed_below_rows_that_stay_is_followed(msdb, collect):
    job = msdb.add_job("Sales")
    with_ids = "SET IDENTITY_INSERT dbo.sysjobhistory {}".format
    msdb.connection.run(with_ids("ON"))
    try:
        job.finish(agent.FAILED, "Old", at=ago(hours=1), instance_id=5000)
        collect(msdb)
        for number in (1, 2):
            job.finish(agent.FAILED, f"New {number}", instance_id=number)
            assert pick(only("error", collect(msdb)), "message") == [f"New {number}"]
    finally:
        msdb.connection.run(with_ids("OFF"))


def test_two_collectors_at_once_double_nothing(history, alerts, db, other):
    alerts()
    history.source.fill(10, 30, minutes_apart=1)

    def work(connection):
        left = None
        while left != "nothing":
            left = retry(lambda: collect_batch(connection, history.source, limit=25))
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(work, [db, other]))
    assert db.column("""
        SELECT COUNT(*) AS n FROM etlrelay.outbox WHERE kind IN ('run_started', 'run_finished')
        GROUP BY execution_id""") == [2] * 300
