"""A recovery must be true, and a true one must not be lost."""

import json

import pytest

from harness.relay import wait_for

from .events import (CATALOG, COLUMN_ERROR, DAY, HOUR, LOGIN_ERROR, MINUTE, TABLE, build_event,
                     build_execution, build_job, build_simple_job, build_step,
                     format_catalog_failure, to_datetime)
from .monitor import get_mail_text, parametrize_batching

STEP_NAMES = ("Extract", "Transform", "Publish", "Archive")


def build_night(start, first_index=0, failed_index=None, has_next_steps=True):
    """Returns the events of a job whose steps each run a catalog package of the step's name."""
    steps, executions = [], []
    for index, name in list(enumerate(STEP_NAMES))[first_index:]:
        step_start, is_failed = start + index * 62, index == failed_index
        catalog_id = step_start + DAY * 100
        executions += build_execution(step_start, COLUMN_ERROR if is_failed else None, package=name,
                                      server_execution_id=catalog_id, **CATALOG)
        steps.append(build_step(
            name, step_start, step_start + 61, is_failed and format_catalog_failure(catalog_id),
            next_steps=STEP_NAMES[index + 1:] if has_next_steps else (), child_package=name,
            server_execution_id=catalog_id))
        if is_failed:
            break
    return executions, build_job(start + first_index * 62, *steps)


@parametrize_batching
@pytest.mark.parametrize("has_next_steps", [True, False], ids=["next_steps", "earlier_runs"])
def test_a_package_rerun_leaves_a_job_with_unrun_steps_broken(monitor, relay, pagerduty,
                                                              has_next_steps, is_one_batch):
    if not has_next_steps:
        monitor.run_at(-DAY + HOUR, *(each for n in (3, 2, 1) for each in build_night(-n * DAY)))
    monitor.run_batches(5 * MINUTE, build_night(0, 0, 1, has_next_steps), is_one_batch)
    monitor.run_at(HOUR + 2 * MINUTE, build_execution(HOUR, package="Transform", **CATALOG))
    assert monitor.take_fields("kind") == ["failed"] and len(pagerduty.alerts) == 1
    [incident] = relay.json("status")["incidents"]
    assert "Publish" in json.dumps(incident) and "Archive" in json.dumps(incident)
    monitor.run_at(DAY + 5 * MINUTE, *build_night(DAY))
    assert monitor.take_fields("kind") == ["recovered"] and pagerduty.alerts == {}


def test_a_package_rerun_recovers_a_job_that_failed_in_its_last_step(monitor):
    monitor.run_at(5 * MINUTE, *build_night(0, failed_index=3))
    monitor.run_at(HOUR + 2 * MINUTE, build_execution(HOUR, package="Archive", **CATALOG))
    assert monitor.take_fields("kind") == ["failed", "recovered"]
    assert monitor.list_incidents("id") == []


def test_a_job_that_skips_its_usual_first_steps_gives_a_warning(monitor, relay, pagerduty, mailbox):
    monitor.run_at(-DAY + HOUR, *(build_night(-n * DAY)[1] for n in range(10, 0, -1)))
    monitor.run_at(5 * MINUTE, build_night(0, first_index=3)[1])
    assert monitor.take_fields("kind", "severity", "skipped_steps") == [
        ("anomaly", "warning", list(STEP_NAMES[:3]))]
    assert all(name in get_mail_text(mailbox[0]) for name in STEP_NAMES[:3])
    assert pagerduty.events == [] and relay.json("report")["verdict"] == "problems"


def test_an_interactive_failure_is_listed_and_does_not_alert(monitor, pagerduty):
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR, is_interactive=True))
    assert monitor.take_fields("kind") == pagerduty.events == monitor.list_incidents("id") == []
    assert monitor.list_runs("status", "is_interactive") == [("failed", True)]


def test_an_interactive_success_closes_no_incident(monitor):
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR))
    monitor.run_at(12 * MINUTE, build_execution(10 * MINUTE, is_interactive=True))
    assert monitor.take_fields("kind") == monitor.list_incidents("kind") == ["failed"]


def test_an_interactive_success_meets_no_schedule(monitor, relay):
    relay.section("watch sales", packages="Sales", schedule="02:00")
    monitor.run_at(-HOUR)
    monitor.run_at(20 * MINUTE, build_execution(0, is_interactive=True))
    assert monitor.take_fields("kind") == ["late"]


def test_names_that_mask_to_the_same_text_are_two_loads(monitor):
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR, package="Refresh Token: EU_1"))
    monitor.run_at(12 * MINUTE, build_execution(10 * MINUTE, package="Refresh Token: US_1"))
    assert monitor.take_fields("kind") == ["failed"]
    monitor.run_at(22 * MINUTE, build_execution(20 * MINUTE, package="Refresh Token: EU_1"))
    assert monitor.take_fields("kind") == ["recovered"]


def test_each_environment_has_its_own_incident(monitor, mailbox):
    for index, (environment, error) in enumerate([
            ("Europe", COLUMN_ERROR), ("Asia", None), ("Asia", COLUMN_ERROR), ("Europe", None)]):
        monitor.run_at(index * HOUR + 2 * MINUTE,
                       build_execution(index * HOUR, error, environment=environment, **CATALOG))
    notifications = monitor.take_notifications()
    assert [(each["kind"], each.get("environment")) for each in notifications] == [
        ("failed", "Europe"), ("failed", "Asia"), ("recovered", "Europe")]
    assert monitor.list_incidents("id") == [notifications[1]["incident"]]
    assert "Europe" in get_mail_text(mailbox[0])


@pytest.mark.parametrize("source", [{}, TABLE], ids=["handlers", "table"])
def test_a_failure_from_a_clock_7_hours_behind_stays_open(monitor, source):
    monitor.run_at(2 * MINUTE, build_execution(0, **source))
    monitor.run_at(HOUR + 2 * MINUTE, build_execution(-6 * HOUR, COLUMN_ERROR, **source))
    assert monitor.take_fields("kind") == monitor.list_incidents("kind") == ["failed"]
    monitor.run_at(2 * HOUR + 2 * MINUTE, build_execution(2 * HOUR, **source))
    assert monitor.take_fields("kind") == ["recovered"]


@pytest.mark.parametrize("build_run", [
    lambda start, error=None: build_execution(start, error, **CATALOG), build_simple_job],
    ids=["catalog", "agent"])
def test_a_delayed_failure_with_a_trusted_time_is_closed_by_the_newer_success(monitor, build_run):
    monitor.run_at(2 * MINUTE, build_run(0))
    monitor.run_at(5 * MINUTE, build_run(-30 * MINUTE, COLUMN_ERROR))
    assert monitor.take_fields("kind") == ["failed", "recovered"]


@pytest.mark.parametrize("lag, expected_kinds", [
    (HOUR, ["failed", "recovered"]), (7 * HOUR, ["failed", "recovered"]),
    (30 * MINUTE, ["failed"])])
def test_a_success_that_lags_by_whole_hours_is_clock_skew(monitor, lag, expected_kinds):
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR))
    monitor.run_at(12 * MINUTE, build_execution(10 * MINUTE - lag))
    assert monitor.take_fields("kind") == expected_kinds


@parametrize_batching
def test_a_success_that_started_before_the_failure_closes_nothing(monitor, is_one_batch):
    monitor.run_batches(3 * MINUTE, [build_execution(0, COLUMN_ERROR),
                                     build_execution(20, duration=120)], is_one_batch)
    assert monitor.take_fields("kind") == monitor.list_incidents("kind") == ["failed"]


@pytest.mark.parametrize("second_kind", ["late", "hung"])
def test_a_failed_load_keeps_its_cause_while_it_is_late_or_hung(monitor, relay, second_kind):
    relay.section("watch sales", packages="Sales", schedule="02:00", max_duration="10min")
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR))
    identity = {"package": "Sales", "execution_id": "second"}
    start = [build_event("run_started", DAY, **identity)]
    monitor.run_at(DAY + 20 * MINUTE, start if second_kind == "hung" else [])
    assert monitor.take_fields("kind") == ["failed", second_kind]
    assert ("failed", COLUMN_ERROR) in monitor.list_incidents("kind", "cause")
    monitor.run_at(DAY + HOUR, [build_event("run_finished", DAY + 30 * MINUTE, **identity)]
                   if second_kind == "hung" else build_execution(DAY + 30 * MINUTE))
    assert "failed" not in monitor.list_incidents("kind")
    assert "late" not in monitor.list_incidents("kind")


def test_a_recovery_follows_every_alert_of_its_incident(monitor, relay):
    monitor.webhook.script(monitor.webhook.SERVER_ERROR)
    relay.set_clock(to_datetime(10 * MINUTE))
    with relay.service():
        relay.emit(*build_execution(0, COLUMN_ERROR))
        wait_for(lambda: monitor.webhook.requests)
        relay.emit(*build_execution(2 * MINUTE, LOGIN_ERROR), *build_execution(4 * MINUTE))
        wait_for(lambda: len(monitor.webhook.notices) == 3)
    assert monitor.take_fields("kind") == ["failed", "failed", "recovered"]
