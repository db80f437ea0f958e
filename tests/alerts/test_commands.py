"""The commands `resolve` and `retire`."""

import json

import pytest

from .events import COLUMN_ERROR, DAY, HOUR, MINUTE, build_execution
from .monitor import get_mail_text


@pytest.fixture
def incident_ids(monitor, pagerduty, mailbox):
    """Opens an incident for each of two packages, and returns their ids by package."""
    monitor.run_at(2 * MINUTE, *(build_execution(0, COLUMN_ERROR, package=name)
                                 for name in ("Sales", "Stock")))
    mailbox.clear()
    return dict(monitor.take_fields("package", "incident"))


@pytest.mark.parametrize("selector", ["Sales", "sal*", "incident id"])
def test_resolve_closes_only_the_selected_incident_and_its_page(monitor, relay, pagerduty,
                                                                incident_ids, selector):
    relay.run("resolve", incident_ids["Sales"] if selector == "incident id" else selector)
    monitor.run_at(5 * MINUTE)
    assert monitor.list_incidents("package") == ["Stock"]
    assert monitor.take_fields("kind", "incident") == [("recovered", incident_ids["Sales"])]
    assert ["Stock" in alert["summary"] for alert in pagerduty.alerts.values()] == [True]


def test_resolve_passes_its_note_on_and_ends_the_reminders(monitor, relay, mailbox, incident_ids):
    relay.run("resolve", "*", "--note", "loaded manually")
    monitor.run_at(5 * MINUTE)
    notifications = monitor.take_notifications()
    assert ["loaded manually" in json.dumps(each) for each in notifications] == [True, True]
    assert "loaded manually" in get_mail_text(mailbox[0])
    mailbox.clear()
    monitor.run_at(9 * HOUR)
    assert mailbox == []


def test_a_failure_after_resolve_opens_a_new_incident(monitor, relay, incident_ids):
    relay.run("resolve", "Sales")
    monitor.run_at(HOUR + 2 * MINUTE, build_execution(HOUR, COLUMN_ERROR))
    # The old incident's recovery is sent in parallel.
    [alert] = [each for each in monitor.take_notifications() if each["kind"] == "failed"]
    assert not alert["is_repeat"] and alert["incident"] != incident_ids["Sales"]
    assert sorted(monitor.list_incidents("package")) == ["Sales", "Stock"]


@pytest.mark.parametrize("command", ["resolve", "retire"])
def test_a_missing_or_unmatched_argument_changes_nothing(monitor, relay, incident_ids, command):
    assert "Payroll" in relay.run(command, "Payroll", expect=1).stderr
    assert relay.run(command, expect=2).stderr
    assert len(monitor.list_incidents("id")) == 2


@pytest.fixture
def scheduled_imports(monitor, relay):
    """Two packages have run on three nights, and are due on the fourth, at time 0."""
    relay.section("watch imports", packages="Import_*", schedule="02:00")
    for start in (-3 * DAY, -2 * DAY, -DAY):
        monitor.run_at(start + 20 * MINUTE, *(build_execution(start, package=name)
                                              for name in ("Import_EU", "Import_US")))


def test_a_retired_load_is_not_late_and_keeps_its_runs(monitor, relay, scheduled_imports):
    relay.run("retire", "*_eu")
    monitor.run_at(20 * MINUTE)
    assert monitor.take_fields("kind", "package") == [("late", "Import_US")]
    assert monitor.list_runs("package").count("Import_EU") == 3


def test_retire_closes_a_late_incident_and_its_page(monitor, relay, pagerduty, scheduled_imports):
    monitor.run_at(20 * MINUTE)
    assert len(pagerduty.alerts) == 2
    relay.run("retire", "Import_EU")
    monitor.run_at(30 * MINUTE)
    assert monitor.list_incidents("package") == ["Import_US"] and len(pagerduty.alerts) == 1


def test_a_retired_load_that_fails_alerts(monitor, relay, scheduled_imports):
    relay.run("retire", "Import_*")
    monitor.run_at(20 * MINUTE, build_execution(0, COLUMN_ERROR, package="Import_EU"))
    assert monitor.take_fields("kind", "package") == [("failed", "Import_EU")]
