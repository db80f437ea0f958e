"""What Agent's tables become in the outbox."""

import pytest

from harness.msdb import (CANCELLED, FAILED, GO_TO_NEXT_STEP, IN_PROGRESS, QUIT_WITH_FAILURE,
                          QUIT_WITH_SUCCESS, RETRY, SUCCEEDED, ago, catalog_command,
                          catalog_message)
from harness.relay import ROOT
from harness.source_fixtures import later, only, pick


@pytest.fixture
def new(msdb, collect):
    """The new events, after a first start on no history."""
    assert collect(msdb) == []
    return lambda **options: collect(msdb, **options)


@pytest.fixture
def job(msdb):
    return msdb.add_job("Nächtlich 夜", {"Extract": "EXEC dbo.extract",
                                        "Load": catalog_command("Sales")})


@pytest.mark.parametrize("skew", [-1, 0, 1])
def test_a_run_is_told_as_it_goes_under_one_id(new, job, skew):
    start = ago(minutes=5)
    job.start(later(start, seconds=skew))
    started = new()
    assert pick(started, "kind", "package", "seen_by", "happened_at") == [
        ("run_started", job.name, "agent", job.started_at)]
    assert new() == []

    job.step("Extract", at=start, seconds=61)
    job.step("Load", FAILED, catalog_message(69), later(start, seconds=61), 9, sql_message_id=50)
    steps = new()
    assert pick(steps, "kind", "task", "happened_at", "server_execution_id", "child_package") == [
        ("step_started", "Extract", start, None, None),
        ("step_finished", "Extract", later(start, seconds=61), None, None),
        ("step_started", "Load", later(start, seconds=61), 69, "Sales"),
        *((kind, "Load", later(start, seconds=70), 69, "Sales")
          for kind in ("error", "step_failed", "step_finished"))]
    assert pick(only("error", steps), "message", "code") == [(catalog_message(69), 50)]

    job.finish(FAILED, at=start, seconds=70)
    ended = new()
    assert pick(ended, "kind", "run_status", "happened_at") == [
        ("run_finished", "failed", later(start, seconds=70 + skew))]
    assert len(set(pick(started + steps + ended, "execution_id", "is_history"))) == 1
    assert set(pick(started + steps + ended, "job_id")) == {job.id}
    assert not ended[0]["is_history"] and new() == []


@pytest.mark.parametrize("limit", [1, 500])
def test_runs_that_begin_in_one_second_stay_apart(new, msdb, job, limit):
    at, other = ago(minutes=1), msdb.add_job("Other")
    job.start(at)
    events = new()
    job.run(FAILED, at=at, seconds=0)
    other.run(at=at, seconds=0)
    job.run(at=at, seconds=0)
    runs = {}
    for event in events + new(limit=limit):
        runs.setdefault(event["execution_id"], []).append(event["run_status"] or event["kind"])
    good = ["run_started", "step_started", "step_finished", "succeeded"]
    assert list(runs.values()) == [
        ["run_started", "step_started", "error", "step_failed", "step_finished", "failed"],
        good, good]


def test_a_retried_attempt_is_a_warning_and_progress_is_nothing(new, job):
    job.start()
    job.step("Extract", RETRY, "Deadlock")
    job.step("Extract", IN_PROGRESS)
    job.step("Extract")
    job.finish()
    assert pick(new(), "kind", "message", "run_status") == [
        ("run_started", None, None), ("warning", "Deadlock", None), ("step_started", None, None),
        ("step_finished", None, None), ("run_finished", None, "succeeded")]


def test_a_job_that_succeeds_over_a_failed_step_has_succeeded_with_a_note(new, job):
    job.start()
    job.step("Extract", FAILED, "Divide by zero")
    assert pick(only("error", new()), "task", "message") == [("Extract", "Divide by zero")]
    job.step("Load")
    job.finish(SUCCEEDED)
    [end] = only("run_finished", new())
    assert end["run_status"] == "succeeded" and "succeeded although a step failed" in end["note"]


def test_a_failure_without_a_step_and_a_cancellation(new, job):
    job.finish(FAILED, "The owner has no server access.", at=ago(minutes=2))
    assert pick(new(), "kind", "message", "run_status") == [
        ("run_started", None, None), ("error", "The owner has no server access.", None),
        ("run_finished", None, "failed")]
    job.run(CANCELLED)
    assert pick(new(), "kind", "run_status")[1:] == [
        ("step_started", None), ("step_finished", None), ("run_finished", "cancelled")]


def test_a_duration_has_no_limit_of_hours(new, job):
    start = ago(hours=124)
    job.finish(at=start, run_duration=1231535)
    assert pick(new(), "happened_at") == [start, later(start, hours=123, minutes=15, seconds=35)]


@pytest.mark.parametrize("was_watched", [True, False])
def test_a_run_is_abandoned_when_agent_restarts_under_it(new, msdb, job, was_watched):
    job.start(ago(minutes=30))
    job.step("Extract")
    events = new() if was_watched else []
    msdb.restart_agent(ago(minutes=20))
    job.run(at=ago(minutes=10))
    events += new()
    statuses = dict(pick(only("run_finished", events), "execution_id", "run_status"))
    assert [statuses[run] for run in pick(only("step_finished", events), "execution_id")] == [
        "abandoned", "succeeded"]
    assert len(only("run_started", events)) == 2 and new() == []


def test_a_run_is_abandoned_once_while_agent_stays_stopped(new, job):
    job.start()
    new()
    assert pick(new(is_stopped=1), "kind", "run_status", "job_id") == [
        ("run_finished", "abandoned", job.id)]
    assert new(is_stopped=1) == [] and new() == []


def test_a_run_whose_outcome_was_purged_ends_after_a_minute(new, db, msdb, job):
    job.start()
    new()
    job.finish()
    msdb.connection.run("DELETE FROM dbo.sysjobhistory")
    assert new() == []
    db.run("UPDATE etlrelay.agent_runs SET missing_since = DATEADD(SECOND, -61, missing_since)")
    [end] = new()
    assert end["kind"] == "run_finished" and "not in the job history" in end["note"]


def test_a_continuous_job_never_starts_or_is_abandoned_but_can_fail(new, msdb):
    jobs = [msdb.add_job("cdc.Sales_capture"), msdb.add_job("Log reader", category_id=13),
            msdb.add_job("Push", {"Load": ("Distribution", "-Publisher [A] -Continuous")})]
    for job in [*jobs, msdb.add_job("Nightly push", {"Load": ("Distribution", "-Publisher [A]")})]:
        job.start(ago(days=3))
    assert pick(new(), "package") == ["Nightly push"]
    jobs[0].step("Load", FAILED, "The log scan failed.")
    jobs[0].finish(FAILED)
    assert pick(new(), "kind") == [
        "step_started", "error", "step_failed", "step_finished", "run_finished"]
    msdb.restart_agent()
    assert pick(new(), "package", "run_status") == [("Nightly push", "abandoned")]


def test_an_execution_id_is_found_in_any_language(new, job):
    start = "Gestartet: 03:00:01  Démarré : 03.00.01 "
    cases = {
        catalog_message(40, failed=False): 40,
        start + "Fehler. Ausführungs-ID: 1234567890123, Ausführungsstatus: 4.": 1234567890123,
        start + "a échoué. ID d'exécution\xa0:\xa070, état de l'exécution\xa0: 4.": 70,
        start + "Error. Id. de ejecución: 71, estado de ejecución:4.": 71,
        start + "失敗しました。実行 ID: 72、実行状態: 4。": 72,
        start + "执行 ID：73，执行状态：4。": 73,
        start + "Идентификатор выполнения: 74.": 74,
        start + "Verstrichen: 1,25 Sekunden. Beendet: 03:00:02.": None,
        "Failed to execute IS server package because of error 0x80131904. Server: SQL01, "
        "Environment reference Id: 5.  Description: Login timeout expired": None,
    }
    for message in cases:
        job.step("Load", FAILED, message)
    job.step("Extract", FAILED, own := "Our batch broke. Execution ID: 9.")
    assert dict(pick(only("error", new()), "message", "server_execution_id")) == {
        **cases, own: None}


def test_a_step_names_the_package_that_it_runs(new, msdb):
    cases = [
        (catalog_command("Load Sales v1.2"), "Load Sales v1.2"),
        (r'/FILE "\"C:\My ETL\Daily Load.DTSX\"" /CHECKPOINTING OFF', "Daily Load"),
        (r'/SQL "\"\Maintenance Plans\Back up\"" /SERVER SQL01', "Back up"),
        (r'/DTS \MSDB\Old /SERVER SQL01', "Old"),
        (("CmdExec", "dtexec /F Stage.dtsx /REP E"), "Stage"),
        ("EXEC catalog.create_execution @package_name = N'Dim Date.dtsx'", "Dim Date"),
        ("EXEC dbo.load", None),
    ]
    job = msdb.add_job("All", {f"Step {n}": command for n, (command, _) in enumerate(cases)})
    for step in job.steps:
        job.step(step)
    assert pick(only("step_finished", new()), "child_package") == [name for _, name in cases]


def test_a_step_without_an_id_finds_its_execution_by_path_and_time(new, ssisdb, collect, job):
    collect(ssisdb)
    start = ago(minutes=5)
    ssisdb.run("Sales", "Earlier", at=later(start, minutes=-1))
    ssisdb.run("Sales", "Elsewhere", at=start, project="Finance/Other")
    ssisdb.run("Sales", at=start)
    meant = ssisdb.run("Sales", "It broke", at=later(start, seconds=1))
    collect(ssisdb)
    job.step("Load", FAILED, "The message was cut", start, 30)
    assert pick(only("error", new()), "server_execution_id") == [meant.id]


@pytest.mark.parametrize("column, value", [
    ("run_duration", -954439), ("run_duration", 199), ("run_time", 250000), ("run_date", 0),
    ("run_date", 20270230)])
def test_a_failure_with_an_odd_time_is_still_told(new, job, column, value):
    job.step("Extract", FAILED, "It broke", **{column: value})
    job.finish(FAILED, **{column: value})
    events = new()
    assert pick(events, "kind") == ["error", "step_failed", "step_finished", "run_finished"]
    assert len(set(pick(events, "execution_id"))) == 1
    assert f"{column} {value}" in events[0]["note"] and events[0]["happened_at"] is None


def test_local_times_become_utc_across_a_change_of_the_clock(new, db, job):
    """The server's clock was an hour ahead until it was set back, half an hour ago or more."""
    change = ago(minutes=30)
    db.run("UPDATE etlrelay.clock_offsets SET offset_minutes = 60")
    job.finish(at=later(change, hours=-2), seconds=60)
    assert pick(new(), "happened_at") == [
        later(change, hours=-3), later(change, hours=-3, minutes=1)]
    assert db.column("SELECT offset_minutes FROM etlrelay.clock_offsets ORDER BY valid_from") == [
        60, 0]
    db.run("""UPDATE etlrelay.clock_offsets SET valid_until = %s WHERE offset_minutes = 60;
              UPDATE etlrelay.clock_offsets SET valid_from = %s WHERE offset_minutes = 0""",
           change, change)

    # Both starts are in the hour that comes twice. The first has not yet come again.
    job.start(later(change, minutes=50))
    job.step("Extract", seconds=900)
    job.step("Load", at=later(change, minutes=5), seconds=60)
    job.finish(seconds=960)
    events = new()
    assert pick(events, "happened_at") == [
        later(change, minutes=minutes) for minutes in (-10, -10, 5, 5, 6, 6)]
    assert len(set(pick(events, "execution_id"))) == 1


def test_local_times_become_utc_on_a_clock_that_is_always_ahead(new, db, job):
    """The test engine's clock is on UTC, so the collector is told otherwise."""
    noting = (ROOT / "tsql/collectors/note_clock_offset.sql").read_text().replace("CREATE", "ALTER")
    db.run("UPDATE etlrelay.clock_offsets SET offset_minutes = 120")
    start = ago(hours=5)
    job.finish(at=later(start, hours=2), seconds=60)
    db.run(noting.replace("DATEPART(tzoffset, SYSDATETIMEOFFSET())", "120"))
    try:
        assert pick(new(), "happened_at") == [start, later(start, minutes=1)]
    finally:
        db.run(noting)


def test_a_retried_attempt_names_its_execution_and_is_timed_at_its_end(new, job):
    start = ago(minutes=5)
    job.start(start)
    job.step("Load", RETRY, catalog_message(69), seconds=30)
    job.step("Load", FAILED, catalog_message(70), later(start, minutes=1))
    assert pick([event for event in new() if event["is_retried"]], "kind", "task", "happened_at",
                "server_execution_id", "child_package") == [
        ("warning", "Load", later(start, seconds=30), 69, "Sales")]


# Each case has the actions that differ from the default chain A to F, then the is_tolerated and
# next_steps that a failure of B must have.
FLOW_CASES = {
    "quit with failure": ({}, None, "C\nD\nE\nF"),
    "quit with success": ({"B": dict(on_fail=QUIT_WITH_SUCCESS)}, True, None),
    "continue": ({"B": dict(on_fail=GO_TO_NEXT_STEP)}, True, None),
    "start again": ({"B": dict(on_fail="A")}, True, None),
    "send mail, quit with failure": (
        {"B": dict(on_fail="E"), "D": dict(on_success=QUIT_WITH_SUCCESS),
         "F": dict(on_success=QUIT_WITH_FAILURE)}, None, "C\nD"),
    "jump over a step": ({"B": dict(on_success="E")}, None, "E\nF"),
    "last on its path": ({"B": dict(on_success=QUIT_WITH_SUCCESS)}, None, None),
    "cycle": ({"B": dict(on_fail="C"), "E": dict(on_success="C")}, None, "C\nD\nE"),
    "cycle through itself": ({"B": dict(on_fail="B"), "C": dict(on_success="A")}, None, "C\nA"),
    "past the last step": (
        {"B": dict(on_fail="F"), "F": dict(on_success=GO_TO_NEXT_STEP)}, None, "C\nD\nE\nF"),
}


def test_a_failed_step_says_whether_it_is_tolerated_and_which_steps_follow(new, msdb):
    expected = set()
    for name, (actions, is_tolerated, next_steps) in FLOW_CASES.items():
        job = msdb.add_job(name, dict.fromkeys("ABCDEF", "EXEC dbo.load"))
        for step, settings in actions.items():
            job.configure_step(step, **settings)
        job.step("B", FAILED)
        expected |= {(name, "error", is_tolerated, None), (name, "step_finished", None, None),
                     (name, "step_failed", is_tolerated, next_steps)}
    events = [event for event in new() if not event["kind"].endswith("started")]
    assert set(pick(events, "package", "kind", "is_tolerated", "next_steps")) == expected


def test_a_renumbered_step_keeps_its_actions(new, job):
    job.configure_step("Load", on_fail=QUIT_WITH_SUCCESS)
    job.step("Load", FAILED, step_id=1)
    assert pick(only("step_failed", new()), "is_tolerated") == [True]


def test_a_cancelled_job_says_who_stopped_it(new, job):
    names = ["CORP\\jane.doe", "NT SERVICE\\SQLSERVERAGENT", "CORP\\J. Müller 夜"]
    messages = {
        "The job was stopped prior to completion by User sa.": "sa",
        "The job was stopped prior to completion by User sa. The Job was invoked by User x.": "sa",
        "The job was stopped prior to completion by Shutdown Sequence 0.  The Job was invoked by "
        "Schedule 9 (Nightly).": "Shutdown Sequence 0",
        "Der Auftrag wurde beendet.": None, None: None}
    for name in names:
        job.cancel(name)
    for message in messages:
        job.finish(CANCELLED, message)
    assert pick(only("run_finished", new()), "stopped_by") == [*names, *messages.values()]


def list_jobs(db, msdb):
    return sorted(db.run("EXEC etlrelay.relay_list_jobs %s", msdb.name), key=lambda row: row["job"])


def test_every_job_is_listed_with_its_next_run_in_utc(new, db, msdb, job):
    due = ago(hours=-5)
    job.schedule(ago(days=1))
    msdb.restart_agent()
    job.schedule(due)
    job.rename("Renamed 夜")
    disabled, unscheduled, deleted = map(msdb.add_job, ["Disabled", "Schedule off", "Deleted"])
    for each in (disabled, unscheduled, deleted):
        each.schedule(due)
    disabled.set_enabled(False)
    unscheduled.set_schedules_enabled(False)
    deleted.delete()
    manual = msdb.add_job("Manual")
    db.run("UPDATE etlrelay.clock_offsets SET offset_minutes = 330")
    assert pick(list_jobs(db, msdb), "job_id", "job", "is_enabled", "has_disabled_schedule",
                "next_run_at", "step") == [
        (disabled.id, "Disabled", 0, 0, None, None), (manual.id, "Manual", 1, 0, None, None),
        (job.id, "Renamed 夜", 1, 0, later(due, minutes=-330), "Load"),
        (unscheduled.id, "Schedule off", 1, 1, None, None)]


def test_the_list_has_every_package_step(new, db, msdb):
    job = msdb.add_job("Nightly", {
        "Retried": catalog_command("Sales"), "Tolerated": catalog_command("Stock"),
        "Plain": catalog_command("Payroll"), "T-SQL": "EXEC dbo.load",
        "Mails on failure": catalog_command("Ledger"), "Mail": "EXEC dbo.mail"})
    job.configure_step("Retried", retry_attempts=2)
    job.configure_step("Tolerated", on_fail=GO_TO_NEXT_STEP)
    job.configure_step("T-SQL", on_fail=GO_TO_NEXT_STEP, retry_attempts=3)
    job.configure_step("Mails on failure", on_success=QUIT_WITH_SUCCESS, on_fail="Mail")
    job.configure_step("Mail", on_success=QUIT_WITH_FAILURE)
    assert pick(list_jobs(db, msdb), "step", "package", "retry_attempts", "is_tolerated") == [
        ("Retried", "Sales", 2, None), ("Tolerated", "Stock", 0, 1), ("Plain", "Payroll", 0, None),
        ("Mails on failure", "Ledger", 0, None)]
