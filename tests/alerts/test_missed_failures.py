"""A real failure must alert, whichever execution or id it resembles."""

import itertools

import pytest

from .events import (CATALOG, COLUMN_ERROR, DAY, HOUR, LOGIN_ERROR, MINUTE, TABLE, TABLE_ERROR,
                     build_execution, build_job, build_simple_job, build_step,
                     format_catalog_failure)
from .monitor import parametrize_batching

NIGHTLY_ERRORS = (None, COLUMN_ERROR, None, COLUMN_ERROR, COLUMN_ERROR)


@pytest.mark.parametrize("has_start", [True, False])
def test_an_id_reused_each_night_is_a_new_execution(monitor, has_start):
    for night, error in enumerate(NIGHTLY_ERRORS):
        events = build_execution(night * DAY, error, execution_id="42")
        monitor.run_at(night * DAY + 2 * MINUTE, events if has_start else events[1:])
    assert monitor.take_fields("kind") == ["failed", "recovered", "failed", "failed"]
    assert monitor.list_runs("status") == ["failed", "failed", "succeeded", "failed", "succeeded"]


@parametrize_batching
def test_a_start_after_the_end_is_a_new_execution(monitor, is_one_batch):
    executions = [build_execution(index * 62, error, execution_id="42")
                  for index, error in enumerate([None, COLUMN_ERROR, None])]
    monitor.run_batches(4 * MINUTE, executions, is_one_batch)
    assert monitor.take_fields("kind") == ["failed", "recovered"]
    assert monitor.list_runs("status") == ["succeeded", "failed", "succeeded"]


@parametrize_batching
@pytest.mark.parametrize("order", ["0123", "2301", "0312", "2130", "3012"])
@pytest.mark.parametrize("second_start", [10, 61], ids=["overlap", "immediate_retry"])
def test_two_executions_seen_by_two_sources_give_two_alerts(monitor, second_start, order,
                                                            is_one_batch):
    observations = [
        build_execution(start, error, **source)
        for sources in ([{**CATALOG, "server_execution_id": n} for n in (1, 2)], [TABLE, TABLE])
        for source, start, error in zip(sources, (0, second_start), (COLUMN_ERROR, LOGIN_ERROR))]
    monitor.run_batches(3 * MINUTE, [observations[int(index)] for index in order], is_one_batch)
    assert sorted(monitor.take_fields("cause")) == [COLUMN_ERROR, LOGIN_ERROR]
    assert sorted(monitor.list_runs("cause")) == [COLUMN_ERROR, LOGIN_ERROR]


@pytest.mark.parametrize("job_start, job_package", [
    (3 * HOUR, "Stock"), (0, "Stock"), (3 * HOUR, "Payroll")])
def test_a_catalog_id_alone_does_not_join_a_job(monitor, relay, job_start, job_package):
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR, package="Payroll",
                                               server_execution_id=2, **CATALOG))
    monitor.run_at(job_start + 3 * MINUTE, build_job(job_start, build_step(
        "Run", job_start, job_start + 61, format_catalog_failure(2), child_package=job_package,
        server_execution_id=2)))
    notifications = monitor.take_notifications()
    assert [each["package"] for each in notifications] == ["Payroll", "Nightly"]
    assert "Region" not in notifications[1]["cause"]
    assert "Region" not in relay.json("report")["jobs"][0]["steps"][0]["cause"]


def test_an_acknowledged_failure_alerts_again_on_each_later_night(monitor, relay, mailbox):
    relay.section("watch all", remind=0)
    for night in range(4):
        monitor.run_at(night * DAY + 2 * MINUTE, build_execution(night * DAY, COLUMN_ERROR))
        assert len(mailbox) == night + 1
        relay.run("ack", "Sales")


def test_a_repeat_is_mailed_only_12_hours_after_the_last_message(monitor, relay, mailbox):
    relay.section("watch all", remind=0)
    mail_counts = []
    for hours in (0, 6, 11.5, 12.5, 20, 25):
        monitor.run_at(hours * HOUR + 2 * MINUTE, build_execution(hours * HOUR, COLUMN_ERROR))
        mail_counts.append(len(mailbox))
    assert mail_counts == [1, 1, 1, 2, 2, 3]
    assert monitor.take_fields("is_repeat") == [False] + [True] * 5


def test_ack_covers_only_the_cause_that_was_shown(monitor, relay, mailbox):
    events = build_execution(0, TABLE_ERROR, execution_id="1")
    early_error = {**events[1], "at": events[0]["at"], "task": "Optional", "message": COLUMN_ERROR}
    monitor.run_at(10, [events[0], early_error])
    relay.run("ack", "Sales")
    monitor.run_at(2 * MINUTE, events[1:])
    assert len(mailbox) == 2
    assert monitor.list_incidents("cause", "acked_at") == [(TABLE_ERROR, None)]


@pytest.mark.parametrize("outcomes, is_flapping", [("FFS" * 4, True), ("FSS" * 4, False)])
def test_alert_after_alerts_if_half_of_the_last_runs_failed(monitor, relay, outcomes, is_flapping):
    relay.section("watch feeds", jobs="Nightly", alert_after=3)
    for start, outcome in zip(itertools.count(0, HOUR), outcomes):
        monitor.run_at(start + MINUTE,
                       build_simple_job(start, COLUMN_ERROR if outcome == "F" else None))
    assert monitor.take_fields("kind", "is_flapping")[:1] == [("failed", True)] * is_flapping
