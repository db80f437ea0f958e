"""The sources through the real relay: settings, rights, check and faults."""

import dataclasses

import pytest

from harness.msdb import FAILED, RETRY, ago, catalog_command, catalog_message
from harness.relay import NULL_ERROR, wait_for
from harness.source_fixtures import only, pick


def outbox(db):
    return db.run("SELECT * FROM etlrelay.outbox ORDER BY id")


def failures(webhook):
    return [notice["package"] for notice in webhook.notices if notice["kind"] == "failed"]


def lines_of_check(relay, expect=0):
    """By source."""
    lines = relay.run("check", expect=expect).stdout.splitlines()
    return {line.split()[2]: line for line in lines if line.split()[1] == "source"}


@pytest.fixture
def login(member_of, relay, msdb, ssisdb):
    """The relay's own login, with no right in either source."""
    user = member_of("etlrelay_relay")
    relay.section("server dwh", user=user.user, password=user.password)
    return user.user


def test_once_collects_all_with_each_execution_before_its_step(db, relay, msdb, ssisdb):
    relay.once()
    ssisdb.fill(60, 10, minutes_apart=1)
    msdb.fill(60, 10, minutes_apart=1)
    relay.once()
    events = outbox(db)
    assert len(only("run_finished", events)) == 1200
    assert "waiting" not in pick(events, "status")
    ends = dict(pick([row for row in events if row["seen_by"] == "catalog"],
                     "server_execution_id", "id"))
    steps = only("step_started", events)
    assert len(steps) == 600 and all(ends[row["server_execution_id"]] < row["id"] for row in steps)


def test_a_source_starts_when_it_becomes_readable(db, relay, webhook, msdb, ssisdb, login, run):
    job = msdb.add_job("Nightly", {"Load": catalog_command("Sales")})
    job.run(FAILED, at=ago(hours=2))
    ssisdb.run("Old", "It broke", at=ago(hours=2))
    lines = lines_of_check(relay, expect=1)
    assert "may not read" in lines["agent"] and "SELECT on sysjobs" in lines["agent"]
    assert "may not read" in lines["ssisdb"] and "ssis_logreader" in lines["ssisdb"]

    ssisdb.grant(login, role=None)
    assert "permissions hide the catalog's rows" in lines_of_check(relay, expect=1)["ssisdb"]
    db.call("log_error", run, "Handled", "It broke")
    assert "permissions hide" in relay.once().stderr
    assert failures(webhook) == ["Handled"] and len(outbox(db)) == 1

    msdb.grant(login)
    ssisdb.connection.run(f"ALTER ROLE ssis_logreader ADD MEMBER {login}")
    lines = lines_of_check(relay)
    assert "jobs: 1, running: 0, history rows: 2" in lines["agent"]
    assert "executions: 1" in lines["ssisdb"] and "stopped" not in lines["agent"]
    assert "source" not in relay.once().stderr
    assert pick(only("error", outbox(db)[1:]), "package", "is_history") == [
        ("Old", True), ("Nightly", True)]

    # A right that is taken away for a while costs neither the other source nor the place.
    msdb.connection.run(f"REVOKE SELECT ON dbo.sysjobsteps FROM {login}")
    execution = ssisdb.start("Sales")
    execution.error(NULL_ERROR)
    execution.step("Load", failed=True)
    execution.rows(5)
    execution.finish(4)
    job.run(FAILED, catalog_message(execution.id))
    assert "sysjobsteps" in lines_of_check(relay, expect=1)["agent"]
    assert "SELECT on sysjobs" in relay.once().stderr
    assert only("error", outbox(db))[-1]["message"] == NULL_ERROR
    msdb.connection.run(f"GRANT SELECT ON dbo.sysjobsteps TO {login}")
    relay.once()
    assert pick(only("error", outbox(db))[3:], "package", "is_history") == [
        ("Sales", False), ("Nightly", False)]


def test_a_locked_source_holds_up_nothing_else(db, relay, webhook, engine, msdb, ssisdb, run):
    job = msdb.add_job("Nightly")
    relay.section("server dwh", collect_every="100ms")
    relay.once()
    job.run(FAILED)
    with engine.connect(msdb.name) as locker:
        # A change of the table's definition stops readers on every engine.
        locker.run("BEGIN TRANSACTION; ALTER TABLE dbo.sysjobactivity ADD unused int")
        with relay.service():
            wait_for(lambda: "source agent:" in relay.log.read_text())
            ssisdb.run("Sales", "It broke")
            db.call("log_error", run, "Handled", "It broke")
            wait_for(lambda: sorted(failures(webhook)) == ["Handled", "Sales"])
            locker.run("ROLLBACK")
            # The source backs off for 4 times the duration of its failed call, up to 60 s.
            wait_for(lambda: "Nightly" in failures(webhook))
            wait_for(lambda: "source agent: readable again" in relay.log.read_text())
    # The collector's lock timeout ended each call, not the connection's timeout.
    assert "did not answer in time" not in relay.log.read_text()


def test_a_malformed_row_is_set_aside_and_stops_nothing(db, relay, webhook, msdb, ssisdb):
    job = msdb.add_job("Nightly")
    relay.once()
    job.step("Load", run_date=20271345, run_time=0)
    job.step("Load", run_status=17)
    ssisdb.start("Odd").finish(42)
    job.run(FAILED)
    ssisdb.run("Sales", "It broke")
    relay.once()
    assert sorted(failures(webhook)) == ["Nightly", "Sales"]
    assert db.column("""
        SELECT note FROM etlrelay.outbox_status WHERE status = 'failed' ORDER BY id""") == [
        "Execution 1 has the unknown status 42",
        "Job history row 1 of Nightly: run_date 20271345 with run_time 0 is no time",
        "Job history row 2 of Nightly: run_status 17 is unknown"]
    assert pick(relay.json("queue"), "state") == ["set_aside"] * 3
    assert "run_status 17 is unknown" in relay.run("queue").stdout


def test_a_server_without_the_sources_is_quiet_unless_they_are_named(engine, db, relay):
    if not engine.is_babelfish:
        pytest.skip("SQL Server's msdb has Agent's tables")
    assert relay.once().stderr == ""
    assert all("ok" in line and "has no" in line for line in lines_of_check(relay).values())
    relay.section("server dwh", collect="SSISDB")
    assert list(lines_of_check(relay, expect=1)) == ["ssisdb"]
    assert relay.once().stderr == ""
    relay.section("server dwh", collect=None, msdb_database="no]such'db")
    assert "no]such'db (check msdb_database" in lines_of_check(relay, expect=1)["agent"]
    assert "no]such'db" in relay.once().stderr


def test_collect_chooses_the_sources(db, relay, msdb, ssisdb):
    msdb.add_job("Nightly").run()
    ssisdb.run()
    relay.section("server dwh", collect="none")
    relay.once()
    assert outbox(db) == [] and lines_of_check(relay) == {}
    relay.section("server dwh", collect="agent")
    relay.once()
    assert set(pick(outbox(db), "seen_by")) == {"agent"}
    relay.section("server dwh", collect="agent, catalog")
    assert "collect must be agent, ssisdb" in relay.run("check", expect=2).stderr


def test_the_relays_login_reads_job_flow_and_environments_into_valid_events(
        db, relay, engine, shared_database, msdb, ssisdb, login):
    msdb.grant(login)
    ssisdb.grant(login)
    for table in ("sysjobschedules", "sysschedules"):
        msdb.connection.run(f"REVOKE SELECT ON dbo.{table} FROM {login}")
    job = msdb.add_job("Nightly", {"Load": catalog_command("Sales"), "Back up 夜": "BACKUP"})
    job.configure_step("Load", retry_attempts=1)
    job.schedule(ago(hours=-1), enabled=0)
    assert "source" not in relay.once().stderr
    execution = ssisdb.start(environment="Production")
    execution.step(f"Loop[1]\\{'x' * 200}")
    execution.cancel("dba")
    job.start()
    job.step("Load", RETRY)
    job.step("Load", FAILED)
    job.cancel("sa")
    assert "source" not in relay.once().stderr
    assert not {"waiting", "failed"} & set(pick(outbox(db), "status"))

    db.run("UPDATE etlrelay.outbox SET status = 'waiting'")
    events = db.run("EXEC etlrelay.relay_read_events 100, %s",
                    db.value("SELECT schema_version FROM etlrelay.health"))
    assert pick(only("run_finished", events), "environment", "job_id", "stopped_by") == [
        ("Finance/Production", None, "dba"), (None, job.id, "sa")]
    assert pick(only("warning", events), "is_retried") == [True]
    assert pick(only("step_failed", events), "next_steps", "is_tolerated") == [
        ("Back up 夜 ", None)]

    password = relay.sections["server dwh"]["password"]
    with dataclasses.replace(engine, user=login, password=password).connect(shared_database) as own:
        [listed] = own.run("EXEC etlrelay.relay_list_jobs %s", msdb.name)
    assert not listed["has_disabled_schedule"] and listed["next_run_at"]
