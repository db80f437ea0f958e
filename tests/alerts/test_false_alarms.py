"""Retries, tolerated errors and cancellations must not page."""

import pytest

from .events import (CATALOG, COLUMN_ERROR, DAY, HOUR, LOGIN_ERROR, MINUTE, TABLE, build_event,
                     build_execution, build_job, build_retry, build_simple_job, build_step,
                     format_catalog_failure)
from .monitor import get_mail_text, parametrize_batching


def build_attempts(final_error):
    """Returns (job events, catalog events) for a retried attempt, and for the last attempt."""
    links = [{"child_package": "Sales", "server_execution_id": n} for n in (1, 2)]
    job = build_job(0, build_retry("Run", 61, format_catalog_failure(1), **links[0]), build_step(
        "Run", 120, 181, final_error and format_catalog_failure(2), **links[1]))
    return ((job[:2], build_execution(0, LOGIN_ERROR, server_execution_id=1, **CATALOG)),
            (job[2:], build_execution(120, final_error, server_execution_id=2, **CATALOG)))


@pytest.mark.parametrize("arrival", ["job_first", "catalog_first", "job_in_earlier_batch"])
@pytest.mark.parametrize("final_error", [None, COLUMN_ERROR], ids=["succeeds", "fails"])
def test_a_step_with_retries_left_alerts_only_for_its_last_attempt(monitor, final_error, arrival):
    first_attempt, last_attempt = build_attempts(final_error)
    monitor.run_batches(65, first_attempt[::-1] if arrival == "catalog_first" else first_attempt,
                        is_one_batch=arrival != "job_in_earlier_batch")
    assert monitor.take_fields("kind") == []
    monitor.run_at(185, *last_attempt)
    expected = [("failed", COLUMN_ERROR)] if final_error else []
    assert monitor.take_fields("kind", "cause") == expected
    assert monitor.list_incidents("kind", "cause") == expected


def test_an_attempt_that_alerted_before_its_retry_was_known_recovers(monitor, pagerduty):
    first_attempt, last_attempt = build_attempts(None)
    monitor.run_batches(65, first_attempt[::-1], is_one_batch=False)
    monitor.run_at(185, *last_attempt)
    assert monitor.take_fields("kind") == ["failed", "recovered"] and pagerduty.alerts == {}


def build_tolerant_job(start, error, has_later_step=True):
    later_steps = [build_step("Load", start + 10, start + 50)] if has_later_step else []
    return build_job(start, build_step("Guard", start, start + 10, error, is_tolerated=True),
                     *later_steps)


@pytest.mark.parametrize("has_later_step", [True, False], ids=["continue", "quit_with_success"])
def test_a_tolerated_step_is_a_warning(monitor, pagerduty, mailbox, has_later_step):
    monitor.run_at(MINUTE, build_tolerant_job(0, COLUMN_ERROR, has_later_step))
    monitor.run_at(9 * HOUR)
    assert pagerduty.events == []
    assert monitor.take_fields("kind", "severity", "task", "cause") == [
        ("failed", "warning", "Guard", COLUMN_ERROR)]
    [mail] = mailbox
    assert "Job Nightly failed" not in mail["Subject"] and "Guard" in get_mail_text(mail)
    assert monitor.list_runs("status") == ["succeeded"]


def test_a_tolerated_step_is_sent_again_only_when_its_cause_changes(monitor, mailbox):
    for night, error in enumerate([COLUMN_ERROR] * 3 + [LOGIN_ERROR] * 2):
        monitor.run_at(night * DAY + MINUTE, build_tolerant_job(night * DAY, error))
    assert monitor.take_fields("kind", "cause") == [
        ("failed", COLUMN_ERROR), ("failed", LOGIN_ERROR)]
    assert len(mailbox) == 2


@pytest.mark.parametrize("source", ["catalog", "stated_status"])
@parametrize_batching
def test_a_stated_success_overrides_a_handlers_error(monitor, pagerduty, source, is_one_batch):
    handlers = build_execution(0, COLUMN_ERROR, server_execution_id=1)
    if source == "catalog":
        batches = [handlers, build_execution(0, server_execution_id=1, **CATALOG)]
    else:
        batches = [handlers[:-1], [{**handlers[-1], "status": "succeeded"}]]
    monitor.run_batches(MINUTE, batches, is_one_batch)
    assert monitor.list_runs("status") == ["succeeded"]
    assert monitor.take_fields("kind") == ([] if is_one_batch else ["failed", "recovered"])
    assert monitor.list_incidents("id") == [] and pagerduty.alerts == {}


@parametrize_batching
def test_a_failed_task_without_an_error_does_not_fail_a_handlers_run(monitor, is_one_batch):
    events = build_execution(0, inner_events=[build_event("step_failed", 30, task="Optional")])
    monitor.run_batches(MINUTE, [events[:-1], events[-1:]], is_one_batch)
    assert monitor.take_fields("kind") == []
    assert monitor.list_runs("status") == ["succeeded"]


@pytest.mark.parametrize("source", ["agent", "catalog"])
def test_a_cancelled_run_is_a_warning_that_names_the_user(monitor, pagerduty, mailbox, source):
    events = (build_simple_job(0, status="cancelled") if source == "agent"
              else build_execution(0, status="cancelled", **CATALOG))
    events[-1]["stopped_by"] = "ann.lee"
    monitor.run_at(2 * MINUTE, events)
    monitor.run_at(9 * HOUR)
    assert pagerduty.events == []
    assert monitor.take_fields("kind", "status", "severity") == [("failed", "cancelled", "warning")]
    [mail] = mailbox
    assert "ann.lee" in get_mail_text(mail) and "Find out who" not in get_mail_text(mail)


def test_a_job_that_alternates_is_one_flapping_incident_until_it_is_stable(monitor, mailbox):
    for minute in range(12):
        monitor.run_at(minute * MINUTE + 30,
                       build_simple_job(minute * MINUTE, None if minute % 2 else COLUMN_ERROR))
    notifications = monitor.take_notifications()
    assert [each["kind"] for each in notifications].count("recovered") == 2
    assert len(mailbox) <= 5
    assert [bool(each.get("is_flapping")) for each in notifications[:5]] == [False] * 4 + [True]
    assert {each["incident"] for each in notifications[4:]} == set(monitor.list_incidents("id"))
    monitor.run_at(38 * MINUTE, build_simple_job(37 * MINUTE))
    assert monitor.take_fields("kind") == []
    monitor.run_at(42 * MINUTE)
    assert monitor.take_fields("kind", "incident") == [("recovered", notifications[4]["incident"])]


def test_a_flapping_incident_stays_open_if_the_last_run_failed(monitor):
    for minute in range(7):
        monitor.run_at(minute * MINUTE + 30,
                       build_simple_job(minute * MINUTE, None if minute % 2 else COLUMN_ERROR))
    assert monitor.take_fields("kind", "is_flapping")[-1] == ("failed", True)
    monitor.run_at(2 * HOUR)
    assert monitor.take_fields("kind") == [] and monitor.list_incidents("kind") == ["failed"]


def test_a_renamed_job_recovers_under_its_id(monitor, pagerduty):
    monitor.run_at(MINUTE, build_simple_job(0, COLUMN_ERROR, job="Old name", job_id="7"))
    monitor.run_at(DAY + MINUTE, build_simple_job(DAY, job="New name", job_id="7"))
    assert monitor.take_fields("kind", "package") == [
        ("failed", "Old name"), ("recovered", "New name")]
    assert monitor.list_incidents("id") == [] and pagerduty.alerts == {}


def test_year_old_rows_of_a_log_table_are_history(monitor):
    archived = [build_event("error", -365 * DAY + index * MINUTE, package=f"Load{index % 50}",
                            execution_id=str(index), message=COLUMN_ERROR, **TABLE)
                for index in range(1000)]
    monitor.run_at(2 * MINUTE, archived, build_execution(0, LOGIN_ERROR, **TABLE))
    assert monitor.take_fields("package") == monitor.list_incidents("package") == ["Sales"]
