"""A second job runs a package for the first time, and Agent reports that after the package."""

import itertools

import pytest

from .events import (CATALOG, COLUMN_ERROR, DAY, HOUR, MINUTE, build_execution, build_job,
                     build_step, format_catalog_failure)


def build_job_run(job, start, error=None, next_steps=(), has_child=False):
    """Returns the events of the package Sales, which ends at `start` + 61, and those of `job`."""
    link = {"server_execution_id": start + 1}
    child = build_execution(start + 10, error, 50, package="Child", **link) if has_child else []
    step = build_step("Load", start, start + 62, error and format_catalog_failure(start + 1),
                      next_steps=next_steps, child_package="Sales", **link)
    return ([*child, *build_execution(start + 1, error, **link, **CATALOG)],
            build_job(start, step, job=job))


def report_other_jobs_step(monitor):
    """The relay learns that the job US runs Sales, as it would from the list of jobs."""
    _, job = build_job_run("US", -HOUR)
    monitor.run_at(0, job)


def test_a_success_waits_for_agent_to_name_its_job(monitor, pagerduty):
    report_other_jobs_step(monitor)
    monitor.run_at(2 * MINUTE, *build_job_run("EU", 0, COLUMN_ERROR))
    package, job = build_job_run("US", HOUR)
    monitor.run_at(HOUR + 65, package)
    monitor.run_at(HOUR + 90, job)
    monitor.run_at(2 * HOUR)
    assert monitor.take_fields("kind") == monitor.list_incidents("kind") == ["failed"]
    assert [each["event_action"] for each in pagerduty.events] == ["trigger"]


def test_a_rerun_recovers_at_once_if_no_other_job_runs_the_package(monitor):
    monitor.run_at(2 * MINUTE, *build_job_run("EU", 0, COLUMN_ERROR))
    monitor.run_at(HOUR + 65, build_execution(HOUR, **CATALOG))
    assert monitor.take_fields("kind") == ["failed", "recovered"]


def test_a_rerun_recovers_once_agent_has_had_time_to_name_a_job(monitor):
    report_other_jobs_step(monitor)
    monitor.run_at(2 * MINUTE, *build_job_run("EU", 0, COLUMN_ERROR))
    monitor.run_at(HOUR + 65, build_execution(HOUR, **CATALOG))
    assert monitor.take_fields("kind") == ["failed"]
    monitor.run_at(HOUR + 125)
    assert monitor.take_fields("kind") == ["recovered"]


PARTS = ("failure", "failed_job", "success", "other_job")
ORDERS = [order for order in itertools.permutations(PARTS)
          if order.index("success") < order.index("other_job")]


@pytest.mark.parametrize("has_child", [False, True], ids=["package", "master"])
@pytest.mark.parametrize("order", ORDERS, ids="-".join)
def test_a_failure_stays_open_after_another_jobs_success(monitor, pagerduty, order, has_child):
    events = dict(zip(PARTS, (*build_job_run("EU", 0, COLUMN_ERROR, has_child=has_child),
                              *build_job_run("US", 10 * MINUTE, has_child=has_child))))
    for index, part in enumerate(order):
        monitor.run_at((20 + index) * MINUTE, events[part])
    notifications = monitor.take_notifications()
    assert notifications[-1]["kind"] == "failed"
    assert len({each["id"] for each in notifications}) == len(notifications)
    assert monitor.list_incidents("id", "cause") == [(notifications[-1]["incident"], COLUMN_ERROR)]
    assert list(pagerduty.alerts) == [notifications[-1]["incident"]]

    monitor.run_at(HOUR + 5 * MINUTE, *build_job_run("US", HOUR, has_child=has_child))
    assert monitor.take_notifications() == []
    monitor.run_at(DAY + 5 * MINUTE, *build_job_run("EU", DAY, has_child=has_child))
    assert monitor.take_fields("kind") == ["recovered"] and pagerduty.alerts == {}


def test_a_failure_that_had_alerted_reopens_despite_alert_after(monitor, relay, mailbox):
    relay.section("watch all", alert_after=2)
    for start in (0, 10 * MINUTE):
        monitor.run_at(start + 2 * MINUTE, *build_job_run("EU", start, COLUMN_ERROR))
    package, job = build_job_run("US", HOUR)
    monitor.run_at(HOUR + 5 * MINUTE, package)
    monitor.run_at(HOUR + 6 * MINUTE, job)
    notifications = monitor.take_notifications()
    assert [each["kind"] for each in notifications] == ["failed", "recovered", "failed"]
    assert notifications[0]["incident"] in notifications[2]["note"] and len(mailbox) == 3


def test_a_job_that_has_succeeded_since_is_not_reopened(monitor):
    monitor.run_at(2 * MINUTE, *build_job_run("EU", 0, COLUMN_ERROR))
    package, job = build_job_run("US", 10 * MINUTE)
    monitor.run_at(15 * MINUTE, package)
    monitor.run_at(25 * MINUTE, *build_job_run("EU", 20 * MINUTE))
    monitor.run_at(26 * MINUTE, job)
    assert monitor.take_fields("kind") == ["failed", "recovered"]


def test_another_jobs_success_does_not_complete_the_failed_step(monitor):
    monitor.run_at(2 * MINUTE, *build_job_run("EU", 0, COLUMN_ERROR, next_steps=["Publish"]))
    package, job = build_job_run("US", 10 * MINUTE)
    monitor.run_at(15 * MINUTE, package)
    monitor.run_at(16 * MINUTE, job)
    monitor.run_at(HOUR + MINUTE, build_job(HOUR, build_step("Publish", HOUR, HOUR + 9), job="EU"))
    assert monitor.take_fields("kind") == monitor.list_incidents("kind") == ["failed"]
