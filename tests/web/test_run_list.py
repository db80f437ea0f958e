"""`runs`, and the indexes and counters behind the listings."""

import random

import pytest

from harness.relay import NULL_ERROR, event, failed_run
from harness.spool import restore_spool
from harness.timeline import failure, job_run, load, stamp


def listed(relay, *arguments, fields=("package", "status")):
    return [tuple(run[field] for field in fields) for run in relay.json("runs", *arguments)]


def seen_three_times(began, error=NULL_ERROR, **shared):
    link = {"server_execution_id": int(began.timestamp()), **shared}

    def job(kind, seconds, **fields):
        return event(kind, f"job {began}", "Nightly", seen_by="agent", at=stamp(began, seconds),
                     **{**shared, **fields})
    step = {"task": "Run it", "child_package": "SalesETL", **link}
    return [*load(began, 58, error=error, **link),
            *load(began, 59, error=error, seen_by="catalog", **link),
            job("run_started", 0), job("step_started", 0, **step),
            job("step_failed" if error else "step_finished", 60, **step),
            job("run_finished", 60)]


@pytest.mark.parametrize("shared", [{}, {"is_history": True}])
def test_a_failure_that_three_sources_saw_is_listed_once(relay, ago, shared):
    relay.once(*seen_three_times(ago(hours=2), None, **shared),
               *seen_three_times(ago(hours=1), **shared))
    assert listed(relay, fields=("package", "status", "seen_by")) == [
        ("SalesETL", "failed", "package"), ("Nightly", "succeeded", "agent"),
        ("SalesETL", "succeeded", "package")]
    assert "customer_name" in relay.json("runs")[0]["cause"]
    assert listed(relay, "nightly", "--status", "failed")[0] == ("Nightly", "failed")


def test_the_source_that_saw_a_failure_stands_for_the_execution(relay, ago):
    relay.once(*load(ago(hours=1)), *failure(ago(hours=1), seen_by="catalog"))
    assert listed(relay, fields=("status", "seen_by")) == [("failed", "catalog")]
    assert listed(relay, "--status", "succeeded") == []


def test_order_and_filters_agree_with_what_was_emitted(relay, ago):
    chance = random.Random(5)
    relay.section("watch slow", packages="Stock", max_duration="30s")
    runs, events = [], []
    for minute in chance.sample(range(5, 600), 60):
        name, server = chance.choice(["Sales A", "Sales B", "Stock"]), chance.choice(["x", "y"])
        status = chance.choice(["succeeded", "failed", "cancelled", "abandoned"])
        *begun, end = load(ago(minutes=minute), 40, name, server=server, run=str(minute))
        events += [*begun, {**end, "status": status}]
        runs.append((minute, name, server, status))
    relay.once(*events)

    def check(arguments, takes):
        assert listed(relay, "--limit", "999", *arguments, fields=["execution_id"]) == [
            (str(run[0]),) for run in sorted(runs) if takes(*run)]
    check([], lambda *_: True)
    check(["sales*", "--server", "Y"], lambda _, name, server, __: name < "St" and server == "y")
    check(["Stock.dtsx", "--since", "5h"],
          lambda minute, name, *_: name == "Stock" and minute <= 300)
    for wanted in ("succeeded", "failed", "cancelled", "abandoned"):
        check(["--status", wanted], lambda *run: run[3] == wanted)
    check(["--status", "unusual"], lambda *run: run[1] == "Stock" and run[3] == "succeeded")
    check(["--status", "problems"], lambda *run: run[1] == "Stock" or run[3] != "succeeded")


def test_rows_of_a_loop_add_up_and_values_stay_masked(relay):
    def one_pass():
        return [event("step_started", task="Copy"), event("rows", task="Copy", rows_loaded=600),
                event("step_finished", task="Copy")]
    relay.once(event("run_started"), *one_pass(), *one_pass(),
               *failed_run("b", "The duplicate key value is (secret-row).", "Stock"))
    assert listed(relay, "--status", "running") == [("SalesETL", "running")]
    table = relay.run("runs").stdout
    assert "1,200" in table and "duplicate key" in table and "secret-row" not in table


@pytest.mark.parametrize("arguments, advice", [
    (["--status", "broken"], "the choices: all, running"), (["--since", "monday"], "with the unit"),
    (["--limit", "0"], "at least 1, got 0")])
def test_wrong_options_are_explained(relay, arguments, advice):
    assert advice in relay.run("runs", *arguments, expect=2).stderr


def test_the_count_of_delivered_notices_follows_expiry(relay, hook, ago):
    relay.once(*failed_run("a"), *failed_run("b"))
    assert relay.json("status")["channels"][0]["delivered"] == 2
    relay.set_clock(ago(days=-40))
    relay.once()
    status = relay.json("status")
    # An open incident keeps its latest notification.
    assert (status["runs"], status["channels"][0]["delivered"]) == (0, 1)
    relay.run("resolve", "*")
    relay.once()
    relay.set_clock(ago(days=-80))
    relay.once()
    assert relay.json("status")["channels"][0]["delivered"] == 0


def test_a_format_2_spool_opens_whole(relay, hook):
    restore_spool(relay, 2)
    assert listed(relay, fields=("run", "execution_id", "status", "duration_ms")) == [
        ("5ddaed6152f3c75661c7fe2578cd0233", "b", "failed", None),
        ("b4488651b600322662467e94c5476bbd", "second", "failed", 60000),
        ("256c425a77c79a9c8a62f7818b674b5b", "first", "succeeded", 60000)]
    assert ["customer_name" in run["cause"]
            for run in relay.json("runs", "--status", "failed")] == [True, True]
    notification_id, incident_id = "e9d34452715fcee2be8a20734faa0fe0", "dca15f041113"
    for selector in (notification_id, incident_id):
        [entry] = relay.json("show", selector)
        [notification] = entry["notices"]
        assert (entry["execution_id"], notification["id"],
                notification["deliveries"][0]["state"]) == ("second", notification_id, "delivered")
    status = relay.json("status")
    assert (status["runs"], status["channels"][0]["delivered"]) == (3, 2)


def test_events_that_no_service_has_read_are_listed_beside_the_others(relay, ago):
    relay.once(*load(ago(hours=2), package="Stock"))
    relay.emit(*failure(ago(hours=1), rows={"rows_loaded": 7}), *load(ago(hours=3), package="Fees"))
    before = relay.json("runs")
    assert [run["package"] for run in before] == ["SalesETL", "Stock", "Fees"]
    assert listed(relay, "--status", "failed") == listed(relay, "sales*") == [
        ("SalesETL", "failed")]
    assert relay.json("status")["runs"] == 3
    assert [each["cause"] for each in relay.json("report")["packages"]] == [before[0]["cause"]]
    relay.once()
    assert [{**run, "load": 0} for run in relay.json("runs")] == [
        {**run, "load": 0} for run in before]


def test_interactive_and_ignored_runs_are_marked(relay, ago):
    relay.section("watch scratch", packages="Scratch", ignore="yes")
    relay.once(*failure(ago(hours=1), is_interactive=True),
               *failure(ago(hours=2), package="Scratch"), *failure(ago(hours=3), package="Stock"))
    assert [(run.get("is_interactive"), run.get("is_ignored")) for run in relay.json("runs")] == [
        (True, None), (None, True), (None, None)]
    table = relay.run("runs").stdout
    assert "failed (interactive)" in table and "failed (ignored)" in table


def test_project_and_environment_tell_namesakes_apart(relay, ago):
    relay.once(*load(ago(hours=1), seen_by="catalog", project="f/a", environment="f/EU"),
               *load(ago(hours=2), seen_by="catalog", project="f/b"))
    first, second = relay.json("runs")
    assert (first["environment"], second["environment"]) == ("f/EU", None)
    assert first["load"] != second["load"]
    table = relay.run("runs").stdout
    assert "(project f/a, environment f/EU)" in table and "(project f/b)" in table


def test_a_job_that_succeeded_with_a_failed_step_is_a_problem(relay, ago):
    *events, end = job_run("Nightly", ago(hours=1), error="Divide by zero error encountered.")
    relay.once(*events, {**end, "status": "succeeded"})
    assert listed(relay, "--status", "problems", fields=("status", "has_failed_step")) == [
        ("succeeded", True)]
    assert listed(relay, "--status", "failed") == []
