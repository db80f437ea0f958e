"""`resolve`, `retire`, and how `status` lists incidents."""

import pytest

import fakes
from harness.relay import event, failed_run
from harness.timeline import T0, after, failure, load, play, stamp, take_kinds


@pytest.fixture
def hook(relay, start):
    fake = start(fakes.Webhook())
    relay.section("channel hook", type="webhook", url=fake.url)
    return fake


def list_open(relay):
    return [(each["package"], each["kind"]) for each in relay.json("status")["incidents"]]


def test_resolve_closes_only_what_matches_and_the_service_sends_the_recovery(relay, hook):
    relay.once(*failed_run("a"), *failed_run("b", package="Stock"))
    take_kinds(hook)
    result = relay.run("resolve", "sales*", "--note", "loaded manually; password=hunter22")
    assert "resolved" in result.stdout and "SalesETL failed" in result.stdout
    assert "the recovery has not been sent" in result.stderr
    assert list_open(relay) == [("Stock", "failed")]
    relay.once()
    relay.once()
    assert take_kinds(hook, "package", "title", "note") == [
        ("recovered", "SalesETL", "SalesETL on etl01 was resolved manually",
         "loaded manually; password=***")]


@pytest.mark.parametrize("field", ["incident", "id"])
def test_resolve_takes_an_incident_or_notification_id_once(relay, hook, field):
    relay.once(*failed_run())
    [alert] = hook.notices
    [incident] = relay.json("resolve", alert[field])
    assert (incident["id"], incident["note"]) == (alert["incident"], None) and incident["closed_at"]
    assert "no open incident matches" in relay.run("resolve", alert[field], expect=1).stderr


def test_the_name_of_a_master_selects_the_incident_of_its_child(relay, hook):
    play(relay, after(minutes=5), *failure(T0, package="Master", server_execution_id=7),
         *failure(after(seconds=5), seconds=10, package="Child", server_execution_id=7))
    assert [each["package"] for each in relay.json("resolve", "Master")] == ["Child"]
    assert list_open(relay) == []


@pytest.mark.parametrize("command", ["resolve", "retire"])
def test_wrong_arguments_change_nothing(relay, hook, command):
    relay.once(*failed_run())
    assert "name a" in relay.run(command, expect=2).stderr
    assert "name a" in relay.run(command, b"\xff", expect=2).stderr
    assert "matches 'Stock'" in relay.run(command, "Stock", expect=1).stderr
    assert relay.run(command, "*", "--server", "other", "--json", expect=1).stdout == ""
    assert list_open(relay) == [("SalesETL", "failed")]


def test_retire_lists_the_loads_closes_their_incidents_and_stops_expecting_them(relay, hook):
    relay.section("watch nightly", packages="SalesETL, Stock", schedule="daily 02:00")
    play(relay, after(minutes=5), *failure(T0), *load(T0, package="Stock"))
    take_kinds(hook)
    [retired] = relay.json("retire", "SalesETL.dtsx")
    assert (retired["package"], retired["problem"], retired["expected_at"]) == (
        "SalesETL", None, None)
    assert retired["retired_at"] and list_open(relay) == []
    play(relay, after(days=1, hours=2))
    assert sorted(take_kinds(hook, "package")) == [("late", "Stock"), ("recovered", "SalesETL")]
    heading, row = relay.run("retire", "st*").stdout.splitlines()
    assert heading.startswith("RETIRED") and row.split()[:2] == ["Stock", "etl01"]


def test_status_shows_the_latest_cause_with_its_time(relay, hook):
    for day in range(2):
        play(relay, after(days=day, minutes=5),
             *failure(after(days=day), error=f'Cannot open the datafile "D:\\in\\{day}.csv".'))
    [line] = [line for line in relay.run("status").stdout.splitlines() if ".csv" in line]
    assert "Latest, at 2031-03-04 02:01" in line and "1.csv" in line


def test_status_names_the_steps_that_have_not_run(relay, hook):
    def create_event(kind, seconds, **fields):
        return event(kind, "job-1", "Nightly", seen_by="agent", at=stamp(T0, seconds), **fields)
    play(relay, after(minutes=5), create_event("run_started", 0),
         create_event("step_started", 0, task="Extract"),
         create_event("error", 9, task="Extract", message="Invalid object name 'x'."),
         create_event("step_failed", 9, task="Extract", next_steps="Transform\nPublish"),
         create_event("run_finished", 9, status="failed"))
    assert relay.json("status")["incidents"][0]["skipped_steps"] == ["Transform", "Publish"]
    assert "Steps that have not run: Transform, Publish" in relay.run("status").stdout
