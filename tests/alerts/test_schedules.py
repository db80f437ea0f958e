"""Late alerts must describe the present, and only for loads that are still expected."""

import json

from .events import DAY, HOUR, MINUTE, build_event, build_execution, to_datetime


def test_a_late_load_that_starts_is_shown_as_started_late(monitor, relay):
    relay.section("watch sales", packages="Sales", schedule="02:00")
    monitor.run_at(-HOUR)
    monitor.run_at(20 * MINUTE)
    assert monitor.take_fields("kind") == ["late"]
    monitor.run_at(45 * MINUTE, build_execution(40 * MINUTE)[:1])
    incidents = json.dumps(relay.json("status")["incidents"])
    assert "has not started" not in incidents
    assert "started late" in incidents.lower() and "02:40" in incidents


def test_a_pattern_match_that_ran_once_is_not_expected_again(monitor, relay):
    relay.section("watch imports", packages="Import_*", schedule="02:00")
    for night in range(30):
        monitor.run_at(night * DAY + 20 * MINUTE, build_execution(
            night * DAY, package=f"Import_{to_datetime(night * DAY):%Y%m%d}"))
    assert len(monitor.take_notifications()) == 0 and monitor.list_incidents("id") == []


def test_a_pattern_match_that_recurred_is_expected_until_it_has_missed_several_starts(monitor,
                                                                                      relay):
    relay.section("watch imports", packages="Import_*", schedule="02:00")
    late_nights = []
    for night in range(18):
        monitor.run_at(night * DAY + 20 * MINUTE,
                       build_execution(night * DAY, package="Import_EU") if night < 3 else [])
        if "late" in monitor.take_fields("kind"):
            late_nights.append(night)
    assert late_nights[0] == 3 and late_nights[-1] < 14
    assert monitor.list_incidents("id") == []


def test_a_maintenance_window_ends_with_one_warning_for_the_loads_that_did_not_run(monitor, relay):
    relay.section("watch files", packages="FileA, FileB", schedule="02:00")
    relay.section("watch rows", packages="Sales", min_rows=1)
    relay.section("maintenance patching", schedule="mon 01:30", duration="3h")
    monitor.run_at(-HOUR)
    monitor.run_at(20 * MINUTE,
                   build_execution(0, inner_events=[build_event("rows", 50, rows_loaded=0)]))
    assert monitor.take_notifications() == []
    monitor.run_at(3 * HOUR)
    monitor.run_at(9 * HOUR)
    assert monitor.list_incidents("package") == []
    [warning] = monitor.take_notifications()
    assert (warning["severity"], warning.get("follow_up")) == ("warning", None)
    assert all(text in json.dumps(warning) for text in ("FileA", "FileB", "2031-03-04"))
