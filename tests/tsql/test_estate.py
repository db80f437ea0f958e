"""From Agent's and the catalog's tables to the channels, with no package edited."""

from harness.msdb import FAILED, ago, catalog_command, catalog_message
from harness.relay import NULL_ERROR
from harness.timeline import take_kinds


def nightly(msdb):
    return msdb.add_job("Nightly", {"Run Sales": catalog_command("Sales")})


def test_handlers_catalog_and_job_history_give_one_incident(db, relay, webhook, msdb, ssisdb, run):
    relay.section("channel hook", notify="problems")
    job = nightly(msdb)
    job.run(FAILED, catalog_message(ssisdb.run(error="Old", at=ago(days=1)).id), at=ago(days=1))
    relay.once()
    assert take_kinds(webhook) == []

    execution = ssisdb.run(error=NULL_ERROR, at=ago(seconds=5))
    db.run("EXEC etlrelay.run_started %s, 'Sales', @server_execution_id = %s", run, execution.id)
    db.run("EXEC etlrelay.log_error %s, 'Sales', %s", run, NULL_ERROR)
    job.run(FAILED, catalog_message(execution.id), at=ago(seconds=5))
    relay.once()
    assert take_kinds(webhook, "package", "job", "category") == [
        ("failed", "Sales", "Nightly", "null_violation")]
    reasons = db.run("""SELECT status, withheld_reason FROM etlrelay.outbox_status
        WHERE kind = 'error' ORDER BY id""")
    # The handler's row and the catalog's are one execution's, which the alert carries.
    assert sorted(row["status"] for row in reasons) == ["delivered"] * 2 + ["withheld"] * 3
    assert "first collection" in reasons[0]["withheld_reason"]
    assert "hook: another source has reported this" in reasons[-1]["withheld_reason"]

    job.run(message=catalog_message(ssisdb.run(at=ago(), seconds=2).id, False), at=ago(), seconds=2)
    relay.once()
    assert take_kinds(webhook, "package") == [("recovered", "Sales")]


def test_a_job_is_late_by_its_own_next_run_time(db, relay, webhook, msdb):
    relay.section("channel hook", notify="problems")
    jobs = {name: msdb.add_job(name) for name in ("Missed", "Ran", "Running", "Soon", "Off")}
    for name, job in jobs.items():
        job.schedule(ago(minutes=5 if name == "Soon" else 20), enabled=int(name != "Off"))
    jobs["Ran"].run(at=ago(minutes=20))
    jobs["Running"].start(ago(minutes=30))
    relay.once()
    relay.once()
    assert take_kinds(webhook, "package") == [("late", "Missed")]
    jobs["Missed"].run()
    relay.once()
    assert take_kinds(webhook, "package") == [("recovered", "Missed")]


def test_a_muted_failure_shows_its_reason_in_the_outbox(db, relay, webhook, run):
    relay.run("mute", "Sales", "--for", "1h", "--reason", "reload")
    db.run("EXEC etlrelay.log_error %s, 'Sales', 'x'", run)
    relay.once()
    [row] = db.run("SELECT status, last_error, withheld_reason FROM etlrelay.outbox_status")
    assert (row["status"], row["last_error"]) == ("withheld", None)
    assert row["withheld_reason"].startswith("hook: muted as Sales, until ")
