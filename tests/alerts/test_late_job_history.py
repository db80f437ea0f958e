"""The job history arrives well before or after the events of the job's packages."""

import pytest

from .events import (CATALOG, COLUMN_ERROR, DISK_ERROR, LOGIN_ERROR, MINUTE, TABLE, TABLE_ERROR,
                     build_early_error, build_event, build_execution, build_job, build_retry,
                     build_step, format_catalog_failure)

SALES = {"child_package": "Sales"}
MASTER = {"child_package": "Master"}


def report_master_with_early_error(monitor):
    """Its child ends it, and each of the two has an alert."""
    master = build_execution(1, LOGIN_ERROR, package="Master", execution_id="master",
                             inner_events=[build_early_error(5)])
    monitor.run_at(30, master[:2])
    monitor.run_at(70, build_execution(10, LOGIN_ERROR, 50, parent_execution_id="master"),
                   master[2:])
    assert monitor.take_fields("cause") == [TABLE_ERROR, LOGIN_ERROR]


def test_a_child_alerts_if_its_job_has_reported_only_another_childs_error(monitor):
    monitor.run_at(70, build_job(0, build_step("Load", 0, 62, LOGIN_ERROR, **MASTER)))
    parent = {"parent_execution_id": "master"}
    monitor.run_at(2 * MINUTE, build_execution(10, COLUMN_ERROR, 30, package="Stock", **parent),
                   build_execution(10, LOGIN_ERROR, 50, **parent),
                   build_execution(1, LOGIN_ERROR, package="Master", execution_id="master",
                                   inner_events=[build_event("error", 39, message=COLUMN_ERROR)]))
    assert monitor.take_fields("cause") == [LOGIN_ERROR, COLUMN_ERROR]
    monitor.run_at(10 * MINUTE, build_execution(5 * MINUTE, package="Master"))
    assert monitor.list_incidents("cause") == []


def test_an_early_error_does_not_replace_the_cause_that_the_job_has_reported(monitor):
    package = build_execution(1, LOGIN_ERROR, inner_events=[build_early_error(5)])
    job = build_job(0, build_step("Load", 0, 62, LOGIN_ERROR, **SALES))
    monitor.run_batches(70, [job, package[:2], package[2:]], is_one_batch=False)
    assert monitor.take_fields("cause") == monitor.list_incidents("cause") == [LOGIN_ERROR]


def test_the_page_for_a_masters_early_error_is_resolved_if_its_step_is_tolerated(monitor,
                                                                                 pagerduty):
    report_master_with_early_error(monitor)
    monitor.run_at(3 * MINUTE, build_job(
        0, build_step("Load", 0, 62, LOGIN_ERROR, is_tolerated=True, **MASTER)))
    assert not pagerduty.alerts


def test_a_rerun_with_an_early_error_recovers_nothing_while_steps_are_unrun(monitor):
    report_master_with_early_error(monitor)
    monitor.run_at(3 * MINUTE, build_job(
        0, build_step("Load", 0, 62, LOGIN_ERROR, next_steps=["Publish"], **MASTER)))
    rerun = build_execution(300, package="Master", status="succeeded",
                            inner_events=[build_early_error(305)])
    monitor.run_at(330, rerun[:2])
    monitor.run_at(370, rerun[2:])
    assert "recovered" not in monitor.take_fields("kind")
    assert monitor.list_incidents("cause") == [LOGIN_ERROR]


def test_a_tolerated_steps_incident_does_not_wait_for_the_jobs_unrun_steps(monitor):
    monitor.run_at(70, build_execution(1, LOGIN_ERROR))
    monitor.run_at(140, build_execution(64, DISK_ERROR, package="Stock"))
    monitor.run_at(3 * MINUTE, build_job(
        0, build_step("Load", 0, 62, LOGIN_ERROR, is_tolerated=True, **SALES),
        build_step("Count", 63, 125, DISK_ERROR, next_steps=["Publish"], child_package="Stock")))
    monitor.run_at(10 * MINUTE, build_execution(5 * MINUTE))
    assert monitor.list_incidents("cause") == [DISK_ERROR]


def test_a_late_job_failure_does_not_take_the_incident_of_a_later_package(monitor):
    monitor.run_at(100, build_job(0, build_step("Load", 0, 62, **SALES)))
    failed_job = build_job(200, build_step("Prepare", 200, 220, DISK_ERROR, next_steps=["Load"]))
    monitor.run_at(9 * MINUTE, failed_job[:1], build_execution(400, LOGIN_ERROR))
    monitor.run_at(10 * MINUTE, failed_job[1:])
    assert sorted(monitor.list_incidents("id", "cause")) == sorted(
        monitor.take_fields("incident", "cause"))


def test_a_late_job_failure_does_not_alert_again_after_a_later_failed_run(monitor):
    monitor.run_at(70, build_execution(1, LOGIN_ERROR))
    monitor.run_at(7 * MINUTE, build_execution(301))
    monitor.run_at(
        20 * MINUTE,
        build_job(0, build_step("Load", 0, 62, LOGIN_ERROR, next_steps=["Publish"], **SALES)),
        build_job(300, build_step("Load", 300, 362, **SALES),
                  build_step("Publish", 363, 370, DISK_ERROR)))
    assert monitor.take_fields("kind", "cause") == [
        ("failed", LOGIN_ERROR), ("recovered", None), ("failed", DISK_ERROR)]


def test_a_job_recovers_after_a_retry_that_succeeded_with_an_early_error(monitor):
    monitor.run_at(70, build_job(
        0, build_step("Load", 0, 62, DISK_ERROR, next_steps=["Publish"], **SALES)),
        build_execution(1, DISK_ERROR))
    monitor.run_at(370, build_execution(301, LOGIN_ERROR))
    retry = build_execution(421, status="succeeded", inner_events=[build_early_error(425)])
    monitor.run_at(450, retry[:2])
    monitor.run_at(490, retry[2:])
    assert monitor.list_incidents("cause") == [LOGIN_ERROR]
    monitor.run_at(20 * MINUTE, build_job(
        300, build_retry("Load", 362, LOGIN_ERROR, **SALES), build_step("Load", 420, 482, **SALES),
        build_step("Publish", 483, 490)))
    assert monitor.list_incidents("kind") == []


def test_a_rerun_recovers_a_job_that_was_linked_to_its_remote_package_late(monitor):
    remote, link = {"server": "ssis01"}, {"server_execution_id": 5}
    error = build_event("error", 60, task="Load", message=LOGIN_ERROR, package="Sales",
                        execution_id="logged", **remote, **TABLE)
    monitor.run_at(70, [error], build_job(
        0, build_step("Load", 0, 62, format_catalog_failure(5), **SALES, **link)))
    monitor.run_at(3 * MINUTE, build_execution(1, LOGIN_ERROR, **remote, **link, **CATALOG))
    monitor.run_at(10 * MINUTE, build_execution(300, server_execution_id=6, **remote, **CATALOG))
    assert monitor.list_incidents("kind") == []


@pytest.mark.parametrize("order", ["job-handlers-catalog", "handlers-job-catalog"])
@pytest.mark.parametrize("has_early_error", [True, False], ids=["early_error", "no_error"])
def test_the_real_error_becomes_the_cause_when_it_arrives_last(monitor, order, has_early_error):
    link = {"server_execution_id": 5}
    sources = {
        "job": build_job(0, build_step("Load", 0, 62, format_catalog_failure(5), **SALES, **link)),
        "handlers": (build_execution(1, inner_events=[build_early_error(5)], **link)[:2]
                     if has_early_error else build_execution(1, status="failed", **link)),
        "catalog": build_execution(1, LOGIN_ERROR, **link, **CATALOG)}
    monitor.run_batches(70, [sources[name] for name in order.split("-")], is_one_batch=False)
    assert monitor.list_incidents("cause") == [LOGIN_ERROR]
    assert monitor.take_fields("cause").count(LOGIN_ERROR) == order.startswith("handlers")


def test_a_tolerated_steps_master_does_not_take_over_the_jobs_incident(monitor):
    link = {"server_execution_id": 5}
    monitor.run_at(100, build_job(
        0, build_step("Feed", 0, 62, format_catalog_failure(5), True, **MASTER, **link),
        build_step("Load", 63, 90, DISK_ERROR, **SALES)))
    monitor.run_at(105, build_execution(64, DISK_ERROR, 25))
    monitor.run_at(110, build_execution(1, COLUMN_ERROR, package="Master", **link),
                   build_execution(10, COLUMN_ERROR, 50, package="Stock", **link))
    monitor.run_at(10 * MINUTE, build_execution(5 * MINUTE))
    assert monitor.list_incidents("cause") == []


def test_a_tolerated_steps_package_does_not_replace_the_jobs_cause(monitor):
    link = {"server_execution_id": 5}
    monitor.run_at(100, build_job(
        0, build_step("Load", 0, 62, format_catalog_failure(5), is_tolerated=True, **SALES, **link),
        build_step("Backup", 63, 90, DISK_ERROR)))
    monitor.run_at(110, build_execution(1, COLUMN_ERROR, **link, **CATALOG))
    assert monitor.take_fields("cause") == monitor.list_incidents("cause") == [DISK_ERROR]


def test_a_childs_success_in_a_running_retry_does_not_recover_its_master(monitor):
    monitor.run_at(70, build_job(0, build_step("Load", 0, 62, **MASTER)))
    retry = build_execution(400, package="Master", execution_id="retry")
    monitor.run_at(
        8 * MINUTE, build_job(300, build_step("Load", 300, 500))[:1],
        build_execution(301, LOGIN_ERROR, package="Master", execution_id="first"),
        build_execution(310, LOGIN_ERROR, 50, parent_execution_id="first"),
        retry[:1], build_execution(410, parent_execution_id="retry"))
    assert monitor.take_fields("kind") == ["failed"]


def test_resolve_of_a_master_also_resolves_the_page_for_its_early_error(monitor, relay, pagerduty):
    report_master_with_early_error(monitor)
    relay.run("resolve", "Master")
    monitor.run_at(3 * MINUTE)
    assert not pagerduty.alerts


def test_a_childs_late_failure_waits_for_no_step_that_has_run_since(monitor):
    monitor.run_at(70, build_job(
        0, build_step("Load", 0, 62, LOGIN_ERROR, next_steps=["Publish"], **MASTER)))
    monitor.run_at(400, build_job(300, build_step("Load", 300, 362, **MASTER),
                                  build_step("Publish", 363, 370)))
    monitor.run_at(20 * MINUTE, build_execution(10, COLUMN_ERROR, 30, parent_execution_id="master"),
                   build_execution(1, LOGIN_ERROR, package="Master", execution_id="master",
                                   inner_events=[build_event("error", 39, message=COLUMN_ERROR)]),
                   build_execution(301, package="Master"))
    assert monitor.take_fields("kind") == ["failed", "recovered"] * 2


def test_a_harmless_error_that_was_recorded_late_does_not_block_its_jobs_recovery(monitor):
    link = {"server_execution_id": 2}
    monitor.run_at(70, build_execution(1, DISK_ERROR), build_job(
        0, build_step("Load", 0, 62, DISK_ERROR, next_steps=["Publish"], **SALES)))
    package = build_execution(301, inner_events=[build_early_error(305)], **link)
    monitor.run_at(330, package[:2])
    monitor.run_at(400, build_job(300, build_step("Load", 300, 362, **SALES, **link),
                                  build_step("Publish", 363, 370)))
    monitor.run_at(8 * MINUTE, package[2:])
    monitor.run_at(10 * MINUTE, build_execution(301, **link, **CATALOG))
    assert monitor.list_incidents("kind") == []
