"""A log table reports a run before its handlers say that it was interactive."""

import pytest

from .events import (COLUMN_ERROR, DAY, HOUR, LOGIN_ERROR, MINUTE, TABLE, build_execution,
                     build_job, build_step)
from .monitor import get_mail_text, parametrize_batching

INTERACTIVE = {"is_interactive": True}


def build_developer_run(start, error=COLUMN_ERROR, marker=INTERACTIVE, **fields):
    """Returns the log table's events, and those of the handlers, which also have `marker`."""
    fields = {"execution_id": f"developer-{start}", **fields}
    return (build_execution(start, error, **TABLE, **fields),
            build_execution(start, error, **marker, **fields))


@pytest.mark.parametrize("marker, expected_text", [
    (INTERACTIVE, "interactive run"), ({"machine": "DEV-1"}, "ignored run")],
    ids=["interactive", "ignored"])
def test_the_alert_is_withdrawn(monitor, relay, pagerduty, mailbox, marker, expected_text):
    relay.section("watch developers", machines="DEV-*", ignore="yes")
    table, handlers = build_developer_run(0, marker=marker)
    monitor.run_at(2 * MINUTE, table)
    monitor.run_at(3 * MINUTE, handlers)
    monitor.run_at(DAY)
    alert, withdrawal = monitor.take_notifications()
    assert (withdrawal["kind"], withdrawal["incident"]) == ("recovered", alert["incident"])
    assert expected_text in withdrawal["title"] and "status" not in withdrawal
    assert len(mailbox) == 2 and expected_text in mailbox[1]["Subject"]
    assert "recovered" not in get_mail_text(mailbox[1])
    assert monitor.list_incidents("id") == [] and pagerduty.alerts == {}


@pytest.mark.parametrize("production_error", [COLUMN_ERROR, LOGIN_ERROR], ids=["repeat", "other"])
@pytest.mark.parametrize("production_start", [0, 20 * MINUTE], ids=["before", "after"])
def test_a_production_failure_stays_open(monitor, pagerduty, production_start, production_error):
    table, handlers = build_developer_run(10 * MINUTE)
    runs = {10 * MINUTE: table,
            production_start: build_execution(production_start, production_error, **TABLE)}
    for start, events in sorted(runs.items()):
        monitor.run_at(start + 2 * MINUTE, events)
    monitor.run_at(25 * MINUTE, handlers)
    assert monitor.take_fields("kind") == ["failed", "failed"]
    assert monitor.list_incidents("cause") == [production_error] and len(pagerduty.alerts) == 1
    monitor.run_at(HOUR + 2 * MINUTE, build_execution(HOUR, **TABLE))
    assert monitor.take_fields("kind") == ["recovered"] and pagerduty.alerts == {}


def test_a_production_success_applies_once_the_later_failure_is_withdrawn(monitor):
    table, handlers = build_developer_run(10 * MINUTE)
    monitor.run_at(2 * MINUTE, build_execution(0, LOGIN_ERROR, **TABLE))
    monitor.run_at(12 * MINUTE, table)
    monitor.run_at(13 * MINUTE, build_execution(5 * MINUTE, **TABLE))
    monitor.run_at(14 * MINUTE, handlers)
    assert monitor.take_fields("kind") == ["failed", "failed", "recovered"]


@parametrize_batching
@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["first_run_first", "second_run_first"])
def test_an_incident_of_two_interactive_runs_closes(monitor, order, is_one_batch):
    runs = [build_developer_run(index * 5 * MINUTE) for index in range(2)]
    for index, (table, _) in enumerate(runs):
        monitor.run_at((index * 5 + 2) * MINUTE, table)
    monitor.run_batches(10 * MINUTE, [runs[index][1] for index in order], is_one_batch)
    assert monitor.take_fields("kind") == ["failed", "failed", "recovered"]
    assert monitor.list_incidents("id") == []


def test_the_child_of_an_interactive_master_is_interactive(monitor):
    table, handlers = build_developer_run(0, package="Master", execution_id="master")
    child = build_execution(10, COLUMN_ERROR, 50, parent_execution_id="master", **TABLE)
    monitor.run_at(2 * MINUTE, table, child)
    monitor.run_at(3 * MINUTE, handlers)
    assert monitor.take_fields("kind") == ["failed", "recovered"]
    assert monitor.list_runs("is_interactive") == [True, True]


def test_a_job_that_had_joined_the_alert_stays_broken(monitor):
    table, handlers = build_developer_run(1)
    monitor.run_at(2 * MINUTE, table,
                   build_job(0, build_step("Load", 0, 62, COLUMN_ERROR, child_package="Sales")))
    monitor.run_at(3 * MINUTE, handlers)
    assert "recovered" not in monitor.take_fields("kind")
    assert monitor.list_incidents("kind", "package") == [("failed", "Nightly")]
    monitor.run_at(DAY + 2 * MINUTE, build_job(DAY, build_step("Load", DAY, DAY + 62)))
    assert monitor.take_fields("kind") == ["recovered"]


@pytest.mark.parametrize("alert_after", [1, 2])
def test_a_late_load_is_late_again(monitor, relay, pagerduty, alert_after):
    relay.section("watch sales", packages="Sales", schedule="02:00", alert_after=alert_after)
    table, handlers = build_developer_run(30 * MINUTE)
    monitor.run_at(-HOUR)
    monitor.run_at(20 * MINUTE)
    monitor.run_at(32 * MINUTE, table)
    monitor.run_at(33 * MINUTE, handlers)
    assert "recovered" not in monitor.take_fields("kind") and len(pagerduty.alerts) == 1
    assert monitor.list_incidents("kind", "started_late_at") == [("late", None)]
    monitor.run_at(HOUR + 2 * MINUTE, build_execution(HOUR, **TABLE))
    assert monitor.take_fields("kind", "recovered_from") == [("recovered", "late")]


def test_an_anomaly_that_the_failure_had_continued_stays_open(monitor, relay):
    relay.section("watch sales", packages="Sales", max_duration="10min")
    table, handlers = build_developer_run(30 * MINUTE)
    monitor.run_at(21 * MINUTE, build_execution(0, duration=20 * MINUTE, **TABLE))
    monitor.run_at(32 * MINUTE, table)
    monitor.run_at(33 * MINUTE, handlers)
    assert monitor.take_fields("kind") == ["anomaly", "failed"]
    assert monitor.list_incidents("kind") == ["anomaly"]
    monitor.run_at(HOUR + 2 * MINUTE, build_execution(HOUR, **TABLE))
    assert monitor.take_fields("kind", "recovered_from") == [("recovered", "anomaly")]


def test_a_hung_alert_is_withdrawn(monitor, relay):
    relay.section("watch sales", packages="Sales", max_duration="10min")
    table, handlers = build_developer_run(0)
    monitor.run_at(20 * MINUTE, table[:1])
    monitor.run_at(21 * MINUTE, handlers[:1])
    assert monitor.take_fields("kind") == ["hung", "recovered"]


def test_a_withdrawn_failure_does_not_count_for_alert_after(monitor, relay):
    relay.section("watch all", alert_after=3)
    table, handlers = build_developer_run(10 * MINUTE)
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR, **TABLE))
    monitor.run_at(12 * MINUTE, table)
    monitor.run_at(13 * MINUTE, handlers)
    for start, expected_kinds in ((HOUR, []), (2 * HOUR, ["failed"])):
        monitor.run_at(start + 2 * MINUTE, build_execution(start, COLUMN_ERROR, **TABLE))
        assert monitor.take_fields("kind") == expected_kinds


@pytest.mark.parametrize("has_production_success", [False, True])
def test_a_failure_that_an_interactive_success_closed_alerts_again(
        monitor, pagerduty, has_production_success):
    table, handlers = build_developer_run(10 * MINUTE, error=None)
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR, **TABLE))
    monitor.run_at(12 * MINUTE, table)
    if has_production_success:
        monitor.run_at(17 * MINUTE, build_execution(15 * MINUTE, **TABLE))
    monitor.run_at(20 * MINUTE, handlers)
    open_kinds = [] if has_production_success else ["failed"]
    assert monitor.take_fields("kind") == ["failed", "recovered", *open_kinds]
    assert monitor.list_incidents("kind") == open_kinds and len(pagerduty.alerts) == len(open_kinds)
