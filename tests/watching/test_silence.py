"""Loads that are late, hang, die or drift."""

import datetime
import zoneinfo

import pytest

from harness.relay import event, wait_for
from harness.timeline import T0, after, job_run, load, play, stamp, take_kinds


def test_a_load_that_does_not_come_is_late_after_its_grace_and_recovers(relay, hook):
    relay.section("watch nightly", packages="SalesETL", schedule="mon-fri 02:00", grace="30min")
    play(relay, after(hours=-1))
    play(relay, after(minutes=29))
    assert take_kinds(hook) == []
    play(relay, after(minutes=31))
    play(relay, after(minutes=50))
    assert take_kinds(hook, "package", "due_at") == (
        [("late", "SalesETL", "2031-03-03T02:00:00.000Z")])
    play(relay, after(hours=2), *load(after(hours=1)))
    assert take_kinds(hook, "recovered_from") == [("recovered", "late")]


@pytest.mark.parametrize("minutes, expected", [(-60, ["late"]), (-5, []), (10, [])])
def test_which_start_counts_for_a_time(relay, hook, minutes, expected):
    relay.section("watch nightly", packages="Sales*", schedule="02:00")
    play(relay, after(hours=-2), *load(after(days=-1)))
    play(relay, after(minutes=20), *load(after(minutes=minutes)))
    assert take_kinds(hook) == expected


def test_a_schedule_keeps_local_time_when_the_clocks_change(relay, hook):
    berlin = zoneinfo.ZoneInfo("Europe/Berlin")
    relay.section("watch nightly", packages="SalesETL", schedule="06:00", time_zone=berlin.key)
    days = [datetime.datetime(2031, 3, day, 6, tzinfo=berlin) for day in (29, 30, 31)]
    play(relay, days[0] - datetime.timedelta(hours=1))
    for day in days:
        play(relay, day + datetime.timedelta(minutes=20), *(load(day) if day.day < 31 else ()))
    assert take_kinds(hook, "due_at") == [("late", "2031-03-31T04:00:00.000Z")]


def test_a_relay_that_was_down_for_days_reports_one_missed_time(relay, hook):
    relay.section("watch hourly", packages="SalesETL", schedule="hourly")
    play(relay, after(minutes=-1))
    play(relay, after(days=3, minutes=20))
    assert take_kinds(hook, "due_at") == [("late", "2031-03-06T02:00:00.000Z")]


def test_a_load_that_first_runs_on_another_server_is_not_late_here(relay, hook):
    relay.section("watch nightly", packages="SalesETL", schedule="02:00")
    play(relay, after(hours=-1))
    play(relay, after(minutes=20), *load(T0, server="far"))
    play(relay, after(days=1, minutes=20))
    assert take_kinds(hook, "server") == [("late", "far")]


def test_nothing_is_late_or_hung_while_its_server_is_unheard(relay, hook):
    relay.section("server dwh", host="127.0.0.1,1", database="etl", user="u", password="a-secret")
    relay.section("watch nightly", packages="SalesETL", schedule="02:00", max_duration="1min")
    play(relay, after(hours=-1), event("run_started", server="dwh", at=stamp(after(hours=-1))),
         expect=1)
    play(relay, after(hours=1), expect=1)
    assert take_kinds(hook, "title") == [("relay", "Server dwh cannot be watched")]


def test_the_service_alerts_during_a_run_that_hangs(relay, hook):
    relay.section("watch sales", packages="SalesETL", max_duration="1s")
    with relay.service():
        relay.emit(event("run_started"))
        wait_for(lambda: hook.notices)
        relay.emit(event("run_finished"))
        wait_for(lambda: len(hook.notices) == 2)
    assert hook.notices[0]["summary"].endswith("the limit is 1.0 s.")
    assert take_kinds(hook) == ["hung", "recovered"]


def nights(count, **details):
    return [each for n in range(count, 0, -1) for each in load(
        after(days=-n), 600 + n, rows={"rows_loaded": 10000 + n, "rows_rejected": 20}, **details)]


def test_a_run_hangs_by_its_own_history(relay, hook):
    play(relay, after(minutes=12), *nights(20), event("run_started", at=stamp(T0)))
    assert take_kinds(hook) == []
    play(relay, after(hours=3))
    play(relay, after(hours=4))
    [notice] = hook.notices
    assert notice["kind"] == "hung" and "the usual is 10 min" in notice["summary"]


def test_a_killed_package_ends_as_abandoned_and_may_still_turn_up(relay, hook):
    play(relay, after(hours=11), event("run_started", at=stamp(T0)))
    assert take_kinds(hook) == []
    for hours in (13, 25, 50):
        play(relay, after(hours=hours))
    assert take_kinds(hook, "status") == [("hung", None), ("failed", "abandoned")]
    assert relay.json("status")["open_runs"] == 0
    play(relay, after(hours=51), event("run_finished"))
    assert take_kinds(hook) == ["recovered"]


def test_another_runs_success_does_not_end_a_hang(relay, hook):
    relay.section("watch all", max_duration="10min")
    play(relay, after(minutes=20), event("run_started", at=stamp(T0)))
    play(relay, after(minutes=40), *load(after(minutes=30)))
    assert take_kinds(hook) == ["hung"]


def test_a_job_that_hangs_on_after_its_package_is_told(relay, hook):
    relay.section("watch jobs", jobs="*", max_duration="30min")
    relay.section("watch packages", max_duration="10min")
    start, end = load(T0, 3600, seen_by="catalog")
    play(relay, after(minutes=15), *job_run("Nightly", after(days=-1), child_package="SalesETL"),
         job_run("Nightly", T0)[0], start)
    play(relay, after(minutes=35))
    play(relay, after(minutes=61), end)
    play(relay, after(hours=2))
    assert take_kinds(hook, "package") == [
        ("hung", "SalesETL"), ("recovered", "SalesETL"), ("hung", "Nightly")]


def test_an_execution_stuck_since_long_neither_alerts_nor_hides_lateness(relay, hook):
    relay.section("watch nightly", packages="SalesETL", schedule="02:00")
    old = {"seen_by": "catalog", "is_history": True}
    play(relay, after(hours=-1), event("run_started", at=stamp(after(days=-40)), **old),
         *load(after(days=-1), **old))
    play(relay, after(minutes=20))
    assert take_kinds(hook) == ["late"]


def test_a_late_load_gives_no_reminder_once_it_runs_and_closes_with_its_schedule(relay, inbox):
    relay.section("watch nightly", packages="Started, Removed", schedule="02:00")
    play(relay, after(hours=-1))
    play(relay, after(minutes=20))
    inbox()
    play(relay, after(hours=5), event("run_started", package="Started", at=stamp(after(hours=1))))
    relay.section("watch nightly", schedule=None)
    play(relay, after(hours=6))
    assert inbox() == ["Reminder: Removed is late on etl01",
                       "Removed is no longer expected on etl01"]


def test_a_job_and_its_package_hang_as_one(relay, hook):
    job = {"package": "Nightly", "seen_by": "agent"}
    play(relay, after(hours=13), event("step_finished", "old", task="Run", child_package="SalesETL",
                                       at=stamp(after(days=-1)), **job),
         event("run_started", "job", at=stamp(T0), **job),
         event("run_started", at=stamp(T0, 1), seen_by="catalog"))
    play(relay, after(days=5))
    assert take_kinds(hook) == ["hung"]


@pytest.mark.parametrize("seconds, loaded, rejected, words", [
    (3600, 10000, 20, "It took 1 h 0 min; the usual is 10 min"),
    (600, 0, 20, "It loaded 0 rows; the usual is 10,0"),
    (600, 900, 20, "It loaded 900 rows; the usual is 10,0"),
    (600, 10000, 2500, "It rejected 2,500 rows; the usual is 20."),
])
def test_drift_names_the_usual_beside_today(relay, hook, seconds, loaded, rejected, words):
    play(relay, after(hours=2), *nights(20, is_history=True),
         *load(T0, seconds, rows={"rows_loaded": loaded, "rows_rejected": rejected}))
    assert words in hook.notices[0]["summary"]
    play(relay, after(days=2), *load(after(days=1), 600, rows={"rows_loaded": 10000}))
    assert take_kinds(hook, "is_new_usual") == [("anomaly", None), ("recovered", None)]


def test_a_lasting_change_is_not_called_a_recovery(relay, inbox):
    relay.emit(*nights(20))
    play(relay, after(days=9),
         *(e for n in range(8) for e in load(after(days=n), 600, rows={"rows_loaded": 500})))
    assert inbox() == ["SalesETL is unusual on etl01", "SalesETL changed for good on etl01"]


def test_fixed_limits_override_history_and_the_first_section_wins(relay, hook):
    relay.section("watch sales", packages="SalesETL", min_rows=0)
    relay.section("watch all", min_rows=100, max_reject_percent=1)
    play(relay, after(hours=1), *nights(20), *load(T0, 600, rows={"rows_loaded": 0}),
         *load(T0, package="New", rows={"rows_read": 100, "rows_rejected": 2}))
    assert take_kinds(hook, "package", "summary") == [(
        "anomaly", "New",
        "It loaded 98 rows; the minimum is 100. It rejected 2 rows; the limit is 1.")]


@pytest.mark.parametrize("header, settings, words", [
    ("watch a", {"schedule": "02:00"}, "add packages"),
    ("watch a", {"packages": "A", "schedule": "at dawn"}, ":6: "),
    ("watch a", {"packages": "A", "schedule": "02:00", "time_zone": "Mars/Base"}, ":7: "),
    ("watch a", {"time_zone": "UTC"}, "needs a schedule"),
    ("maintenance a", {"schedule": "sun 02:00"}, "has no duration"),
    ("channel a", {"type": "console", "fallback": "b"}, "name of another"),
])
def test_a_wrong_section_names_its_fault(relay, header, settings, words):
    relay.section(header, **settings)
    assert words in relay.run("check", expect=2).stderr
