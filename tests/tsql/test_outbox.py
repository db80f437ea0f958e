"""The relay on a real outbox."""

import concurrent.futures

import pytest

import fakes
from harness.relay import wait_for

STATUSES = "SELECT status FROM etlrelay.outbox_status ORDER BY id"


def packages(webhook):
    return [notice["package"] for notice in webhook.notices]


def test_an_event_goes_from_waiting_through_claimed_to_delivered(db, relay, webhook, run):
    db.call("log_error", run, "P", "x")
    [health] = db.run("SELECT * FROM etlrelay.health")
    assert (health["backlog"], health["waiting"], health["relay_last_seen_at"]) == (1, 1, None)

    webhook.script(webhook.SERVER_ERROR)
    relay.once(expect=1)
    [row] = db.run("SELECT * FROM etlrelay.outbox_status")
    assert (row["status"], row["attempts"]) == ("claimed", 1)
    assert row["last_error"].startswith("hook: HTTP 500")
    assert 0 <= row["age_seconds"] < 600

    relay.once()
    assert db.run("SELECT status, attempts FROM etlrelay.outbox_status") == [
        {"status": "delivered", "attempts": 2}]
    [health] = db.run("SELECT * FROM etlrelay.health")
    assert (health["backlog"], health["relay_name"]) == (0, "etl01")
    assert 0 <= health["relay_silent_seconds"] < 600


def test_a_parked_notice_shows_as_failed_until_it_is_retried(db, relay, webhook, run):
    db.call("log_error", run, "P", "x")
    webhook.script(fakes.Reply(410, "Nicht mehr da ✗"))
    relay.once(expect=1)
    [row] = db.run("SELECT * FROM etlrelay.outbox_status")
    assert row["status"] == "failed" and "Nicht mehr da ✗" in row["last_error"]
    relay.run("retry")
    relay.once()
    assert db.column(STATUSES) == ["delivered"]


def test_what_no_channel_takes_is_withheld_with_its_reason(db, relay, webhook, run):
    relay.section("channel hook", notify="problems")
    db.call("run_started", run, "P")
    db.call("run_finished", run, "P")
    relay.once()
    db.call("run_finished", run, "P")
    relay.once()
    assert db.column(STATUSES) == ["withheld"] * 3
    assert db.column("SELECT withheld_reason FROM etlrelay.outbox_status ORDER BY id") == [
        "no channel takes this package's 'started' notices",
        "no channel takes this package's 'succeeded' notices",
        "the run's outcome had already been reported"]


def test_a_row_that_is_no_event_is_set_aside_and_blocks_nothing(db, relay, webhook, run):
    db.run("INSERT INTO etlrelay.outbox (kind, execution_id, package) VALUES ('eror', 'a', 'P')")
    db.call("log_error", run, "Next", "x")
    relay.once()
    assert packages(webhook) == ["Next"]
    bad, good = db.run("SELECT * FROM etlrelay.outbox_status ORDER BY id")
    assert (bad["status"], good["status"]) == ("failed", "delivered")
    assert "unknown kind 'eror'" in bad["last_error"]
    assert [(item["state"], item["last_error"]) for item in relay.json("queue")] == [
        ("set_aside", bad["last_error"])]
    relay.run("retry", "--drop", "dwh")
    relay.once()
    assert (db.column(STATUSES), relay.json("queue")) == (["withheld", "delivered"], [])


def test_an_old_outcome_does_not_land_on_a_new_row_with_the_same_id(db, relay, webhook):
    for call in [("log_error", "old", "P", "x"), ("step_started", "new", "P", "Load")]:
        db.run("TRUNCATE TABLE etlrelay.outbox")
        db.call(*call)
        webhook.script(webhook.SERVER_ERROR)
        relay.once(expect=1)
    relay.once()
    assert db.run("SELECT status, last_error FROM etlrelay.outbox_status") == [
        {"status": "claimed", "last_error": None}]


def test_a_row_that_commits_late_is_not_passed_over(db, other, relay, webhook):
    other.run("BEGIN TRANSACTION")
    other.call("run_finished", "slow", "Slow")
    db.call("run_finished", "quick", "Quick")
    with relay.service():
        wait_for(lambda: packages(webhook) == ["Quick"])
        other.run("COMMIT")
        wait_for(lambda: db.column(STATUSES) == ["delivered"] * 2)
    assert packages(webhook) == ["Quick", "Slow"]


def test_long_unicode_text_arrives_whole_and_its_password_does_not(db, relay, webhook, run):
    text = "Größe 数据 😀 " * 2000 + "Password=hunter2-x;"
    db.call("log_error", run, "売上ETL😀", text, "Tâche")
    relay.once()
    [notice] = webhook.notices
    assert (notice["package"], notice["task"]) == ("売上ETL😀", "Tâche")
    assert notice["error"] == text.replace("hunter2-x", "***")
    assert b"hunter2-x" not in relay.spool.read_bytes()


def test_an_events_time_is_the_servers_to_the_millisecond(db, relay, webhook, run):
    db.call("run_started", run, "P")
    db.run("UPDATE etlrelay.outbox SET created_at = '2026-12-31T23:59:58.071'")
    relay.once()
    assert webhook.notices[0]["at"] == "2026-12-31T23:59:58.071Z"


def test_a_backlog_of_interleaved_runs_gets_each_its_outcome(db, relay, webhook):
    relay.section("channel hook", packages="Odd")
    db.run("""
        INSERT INTO etlrelay.outbox (kind, execution_id, package)
        SELECT 'run_finished', CAST(n AS nvarchar(10)), CASE n % 2 WHEN 1 THEN 'Odd' ELSE 'Even' END
        FROM (SELECT TOP (4500) ROW_NUMBER() OVER (ORDER BY a.name) AS n
              FROM sys.columns a, sys.columns b) AS numbers""")
    relay.once()
    assert len({notice["id"] for notice in webhook.notices}) == len(webhook.notices) == 2250
    assert db.run("SELECT package, status, COUNT(*) AS n FROM etlrelay.outbox_status"
                  " GROUP BY package, status ORDER BY package") == [
        {"package": "Even", "status": "withheld", "n": 2250},
        {"package": "Odd", "status": "delivered", "n": 2250}]


def test_clean_up_takes_only_old_settled_events(db, relay, webhook):
    db.run("""
        INSERT INTO etlrelay.outbox (kind, execution_id, package, status, created_at) VALUES
        ('rows', 'a', 'old delivered', 'delivered', '2020-01-01'),
        ('rows', 'b', 'old withheld', 'withheld', '2020-01-01'),
        ('rows', 'c', 'old open', 'claimed', '2020-01-01'),
        ('eror', 'd', 'old failed', 'failed', '2020-01-01'),
        ('rows', 'e', 'new delivered', 'delivered', SYSUTCDATETIME())""")
    relay.once()
    assert db.column("SELECT package FROM etlrelay.outbox ORDER BY id") == [
        "old open", "old failed", "new delivered"]


def test_a_collected_event_keeps_its_source_and_the_time_there(db, relay, webhook):
    package = "P" * 255 + ".dtsx"
    db.run("""
        INSERT INTO etlrelay.outbox (kind, execution_id, package, message, seen_by, happened_at,
            is_history, project, child_package)
        VALUES ('error', 'a', %s, 'x', 'catalog', '2027-01-02T03:04:05.678', 0,
            N'Ventes/Entrepôt', N'Child.dtsx')""", package)
    relay.once()
    [notice] = webhook.notices
    assert (notice["package"], notice["at"]) == (package, "2027-01-02T03:04:05.678Z")


def test_a_delivered_event_can_show_an_error_and_a_withheld_reason(db, relay, webhook, run):
    db.call("log_error", run, "P", "x")
    relay.once()
    db.call("relay_record_outcome", db.value("SELECT relay_id FROM etlrelay.relay_lease"),
            db.value("SELECT id FROM etlrelay.outbox"), "1", "delivered", 2, "HTTP 500", "muted")
    assert db.run("SELECT status, last_error, withheld_reason FROM etlrelay.outbox_status") == [
        {"status": "delivered", "last_error": "HTTP 500", "withheld_reason": "muted"}]


def test_abandoned_outranks_errors_and_yields_to_any_other_stated_status(db, run):
    db.call("log_error", run, "P", "x")
    db.call("run_finished", run, "P", "Abandoned")
    assert db.column("SELECT status FROM etlrelay.audit") == ["abandoned"]
    db.call("run_finished", run, "P", "succeeded")
    assert db.column("SELECT status FROM etlrelay.audit") == ["succeeded"]


def test_a_waiting_read_holds_up_no_package_and_returns_its_event(db, engine):
    read = "EXEC etlrelay.relay_read_events 10, NULL, %s, 20"
    with engine.connect(db.value("SELECT DB_NAME() AS name")) as reader:
        assert reader.run(read, 60) == []
        with concurrent.futures.ThreadPoolExecutor() as pool:
            rows = pool.submit(reader.run, read, 100000)
            assert not concurrent.futures.wait([rows], 0.3).done
            db.call("log_warning", "run", "SalesETL", "Late")
            assert [row["kind"] for row in rows.result(20)] == ["warning"]


@pytest.mark.parametrize("last_status, expected", [
    ("delivered", [("run_started", "delivered"), ("error", "delivered")]),
    ("claimed", [("run_started", "delivered"), ("error", None)])])
def test_a_takeover_offers_only_the_open_run_of_a_reused_id(db, last_status, expected):
    for procedure in ("run_started", "log_error", "run_finished", "run_started", "log_error"):
        db.call(procedure, "nightly", "P")
    db.run("""
        UPDATE etlrelay.outbox
        SET status = IIF(id = (SELECT MAX(id) FROM etlrelay.outbox), %s, 'delivered')""",
           last_status)
    db.call("offer_again")
    assert [(row["kind"], row["replay_of"]) for row in db.run(
        "SELECT * FROM etlrelay.outbox WHERE status = 'waiting' ORDER BY id")] == expected
