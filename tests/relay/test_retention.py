"""What the spool forgets."""

import datetime

import pytest

import fakes
from harness.relay import event, failed_run
from harness.spool import query, restore_spool
from harness.timeline import T0, after, failure, job_run, load, play, take_kinds


@pytest.fixture
def hook(relay, start):
    """A webhook that does not check timestamps, as these tests move the relay's clock."""
    fake = start(fakes.Webhook())
    relay.section("channel hook", type="webhook", url=fake.url)
    return fake


def count_rows(relay):
    """The row count of each table that has any."""
    tables = query(relay.spool, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    counts = {name: query(relay.spool, f"SELECT count(*) FROM {name}")[0][0] for name, in tables}
    return {name: count for name, count in counts.items() if count}


def test_the_spools_file_stops_growing(relay):
    relay.section("relay", keep="1d")
    sizes = []
    for wave in range(5):
        relay.set_clock(datetime.datetime.now() + datetime.timedelta(days=2 * wave))
        relay.once(*(each for n in range(120) for each in failed_run(f"run-{wave}-{n}")))
        sizes.append(relay.spool.stat().st_size)
    assert relay.json("status")["runs"] == 120
    assert sizes[-1] - sizes[2] < sizes[0] / 4


def test_an_open_incident_keeps_its_cause_when_its_run_expires(relay):
    relay.section("relay", keep="1d")
    relay.once(*failed_run(message="Disk full"))
    relay.set_clock(datetime.datetime.now() + datetime.timedelta(days=2))
    relay.once()
    relay.once(*failed_run("later", "No such table", "Other"))
    assert {each["package"]: each["cause"] for each in relay.json("status")["incidents"]} == {
        "SalesETL": "Disk full", "Other": "No such table"}


def test_every_table_of_history_is_emptied_in_the_end(relay, start, pagerduty):
    restore_spool(relay, 5)
    for name in ("hook", "slack"):
        relay.section(f"channel {name}", type="webhook", url=start(fakes.Webhook()).url)
    relay.set_clock(after(minutes=61))
    relay.run("retry")
    # No outbox is left to write back to.
    query(relay.spool, "UPDATE event_receipts SET unreported_count = 0, server = NULL")
    relay.once()
    assert {"step_attempts", "job_steps", "event_receipts", "summaries"} <= set(count_rows(relay))
    relay.section("relay", keep="1d")
    for days in (2, 4, 500):
        play(relay, after(days=days))
    assert set(count_rows(relay)) == {
        "state", "server_sources", "channel_totals", "outages", "mutes", "sqlite_sequence"}
    assert query(relay.spool, "SELECT DISTINCT delivered FROM channel_totals") == [(0,)]


def test_an_undelivered_notification_of_no_execution_is_kept(relay, hook):
    relay.section("channel hook", notify="late")
    relay.section("watch daily", packages="SalesETL", schedule="mon 03:00", grace="10min")
    relay.section("relay", keep="1d", outage_after="1d")
    play(relay, after(minutes=2), *load(T0))
    hook.always(hook.SERVER_ERROR)
    play(relay, after(hours=2), expect=1)
    play(relay, after(hours=3), *load(after(hours=2)), expect=1)
    play(relay, after(days=3), expect=1)
    assert relay.json("runs") == []
    hook.always(None)
    relay.once()
    assert take_kinds(hook) == ["late"]


def test_events_that_are_not_yet_evaluated_are_kept(relay, hook):
    relay.section("relay", keep="1d")
    play(relay, T0, event("error", message="Disk full"))
    relay.emit(*failed_run("second", "No such table", "Other"))
    play(relay, after(days=3))
    assert ("failed", "Other") in take_kinds(hook, "package")


def test_an_incident_does_not_point_to_a_later_run_that_reuses_the_row_id(relay, hook):
    relay.section("relay", keep="1d")
    play(relay, after(minutes=2), *failure(T0))
    play(relay, after(days=3))
    play(relay, after(days=3, minutes=2), *job_run("Other", after(days=3)))
    [incident] = relay.json("status")["incidents"]
    assert [each["package"] for each in relay.json("show", incident["run"])] == ["SalesETL"]
