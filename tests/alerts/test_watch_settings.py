"""The [watch] keys `allowed_failures`, `ignore`, `machines` and `severity`."""

import pytest

from .events import (COLUMN_ERROR, DISK_ERROR, HOUR, MINUTE, TABLE_ERROR, build_execution,
                     build_job, build_step, build_task)
from .monitor import parametrize_batching


def test_allowed_failures_silences_only_the_matching_steps(monitor, relay):
    relay.section("watch jobs", jobs="*", allowed_failures="guard*")
    monitor.run_at(MINUTE, *(
        build_job(0, build_step(step, 0, 10, COLUMN_ERROR, is_tolerated=True), job=job)
        for job, step in [("Replica", "Guard primary"), ("Nightly", "Cleanup")]))
    assert monitor.take_fields("package", "task") == [("Nightly", "Cleanup")]
    assert "Replica" not in monitor.list_incidents("package")


def test_allowed_failures_does_not_hide_a_later_fatal_step(monitor, relay):
    relay.section("watch jobs", jobs="*", allowed_failures="Guard")
    monitor.run_at(MINUTE, build_job(0, build_step("Guard", 0, 10, COLUMN_ERROR, is_tolerated=True),
                                     build_step("Backup", 10, 50, DISK_ERROR)))
    assert monitor.take_fields("cause", "severity") == [(DISK_ERROR, "critical")]


@parametrize_batching
@pytest.mark.parametrize("fatal_error", [None, COLUMN_ERROR], ids=["alone", "before_fatal_error"])
def test_the_error_of_an_allowed_task_never_alerts(monitor, relay, fatal_error, is_one_batch):
    relay.section("watch sales", packages="Sales", allowed_failures="Optional")
    task = build_task("Optional", 1, 5, TABLE_ERROR)
    events = build_execution(0, fatal_error, inner_events=task)
    monitor.run_batches(MINUTE, [events[:1 + len(task)], events[1 + len(task):]], is_one_batch)
    expected_causes = [fatal_error] if fatal_error else []
    assert monitor.take_fields("cause") == monitor.list_incidents("cause") == expected_causes


def test_an_ignored_load_is_listed_and_never_alerts(monitor, relay):
    relay.section("watch scratch", packages="Scratch*", ignore="yes")
    relay.section("watch all", max_duration="10min")
    monitor.run_at(HOUR, build_execution(0, COLUMN_ERROR, package="ScratchFailed"),
                   build_execution(0, package="ScratchHung")[:1], build_execution(0, COLUMN_ERROR))
    assert monitor.take_fields("package") == monitor.list_incidents("package") == ["Sales"]
    assert ("ScratchFailed", "failed") in monitor.list_runs("package", "status")


def test_runs_on_an_ignored_machine_neither_alert_nor_recover(monitor, relay):
    relay.section("watch developers", machines="dev-*", ignore="yes")
    kinds = []
    for index, (machine, error) in enumerate([("DEV-ANN", TABLE_ERROR), ("ETL01", COLUMN_ERROR),
                                              ("DEV-ANN", None), ("ETL01", None)]):
        monitor.run_at(index * HOUR + 2 * MINUTE,
                       build_execution(index * HOUR, error, machine=machine))
        kinds.append(monitor.take_fields("kind"))
    assert kinds == [[], ["failed"], [], ["recovered"]]


def test_a_run_on_an_ignored_machine_meets_no_schedule(monitor, relay):
    relay.section("watch developers", machines="dev-*", ignore="yes")
    relay.section("watch sales", packages="Sales", schedule="02:00")
    monitor.run_at(-HOUR)
    monitor.run_at(20 * MINUTE, build_execution(0, machine="DEV-ANN"))
    assert monitor.take_fields("kind") == ["late"]


@pytest.mark.parametrize("selector", [{"packages": "Sales"}, {"machines": "TEST*"}],
                         ids=["packages", "machines"])
def test_severity_warning_neither_pages_nor_reminds(monitor, relay, pagerduty, mailbox, selector):
    relay.section("watch minor", severity="warning", **selector)
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR, machine="TEST01"),
                   build_execution(0, TABLE_ERROR, package="Stock", machine="ETL01"))
    assert sorted(monitor.take_fields("package", "severity")) == [
        ("Sales", "warning"), ("Stock", "critical")]
    assert ["Stock" in alert["summary"] for alert in pagerduty.alerts.values()] == [True]
    monitor.run_at(5 * HOUR)
    assert [mail["Subject"].split()[:2] for mail in mailbox[2:]] == [["Reminder:", "Stock"]]


@pytest.mark.parametrize("key, value, valid_value", [
    ("severity", "urgent", "warning"), ("ignore", "sometimes", "yes")])
def test_an_invalid_value_is_refused_with_the_valid_ones(relay, key, value, valid_value):
    relay.section("watch sales", packages="Sales", **{key: value})
    assert valid_value in relay.run("check", "--offline", expect=2).stderr
