"""Spools that earlier versions wrote, kept as dumps.

Version 0.3.0 wrote format_5.dump over eleven nights, the last of which began at T0.
format_5.json has what its `status`, `queue` and `runs` then printed.
"""

import datetime
import json
import pathlib
import socket
import subprocess

import pytest

import fakes
from harness.relay import Relay, event
from harness.spool import query, restore_spool
from harness.timeline import T0, after, failure, job_run, load, play, stamp, take_kinds

EXPECTED = json.loads((pathlib.Path(__file__).parent / "spools/format_5.json").read_text())
INCIDENT_IDS = {each["package"]: each["id"] for each in EXPECTED["incidents"]}
PENDING_IDS = sorted(each["id"] for each in EXPECTED["queue"]
                     if (each["state"], each["channel"]) == ("pending", "hook"))
SCHEMA = "SELECT type, name, sql FROM sqlite_schema ORDER BY name"


@pytest.fixture
def hook(relay, start, pagerduty):
    """The webhook of a relay that has the spool of format 5, and has not yet opened it."""
    restore_spool(relay, 5)
    fake = start(fakes.Webhook())
    relay.section("channel hook", type="webhook", url=fake.url)
    relay.section("channel slack", type="webhook", url=start(fakes.Webhook()).url)
    relay.section("watch flaky", packages="Flaky", alert_after=3)
    relay.section("watch long", packages="Long", max_duration="10min")
    relay.section("watch payroll", packages="Payroll", schedule="daily 02:00", grace="10min")
    relay.set_clock(after(minutes=61))
    return fake


@pytest.fixture
def drained_hook(relay, hook, pagerduty):
    """The same after the relay has sent what was pending."""
    relay.run("retry", "--drop", "hook")
    relay.run("retry", "--drop", "dwh")
    relay.once()
    hook.notices.clear()
    pagerduty.events.clear()
    return hook


def select_fields(items, names):
    return sorted((tuple(each[name] for name in names) for each in items), key=repr)


def create_catalog_run(package, project, began, seconds=60, **fields):
    return load(began, seconds, package, seen_by="catalog", project=project, **fields)


def test_a_spool_of_format_1_opens_whole(relay, webhook):
    restore_spool(relay, 1)
    relay.once()
    assert sorted(take_kinds(webhook, "execution_id")) == [
        ("failed", "undelivered"), ("failed", "unjudged"), ("started", "open")]
    assert [run["execution_id"] for run in relay.json("show", "entrepôt")] == [
        "unjudged", "undelivered"]
    relay.once(event("run_finished", "open", "Stock"), event("run_finished", "next", "Entrepôt"))
    assert sorted(take_kinds(webhook, "package")) == [
        ("recovered", "Entrepôt"), ("succeeded", "Entrepôt"), ("succeeded", "Stock")]


def test_a_spool_of_format_4_opens_whole(relay, start):
    def runs(*arguments):
        return [run["execution_id"] for run in relay.json(*arguments)]

    restore_spool(relay, 4)
    hook = start(fakes.Webhook())
    relay.section("channel hook", type="webhook", url=hook.url)
    began = datetime.datetime(2026, 12, 1, 2, 7, tzinfo=datetime.timezone.utc)
    relay.set_clock(began + datetime.timedelta(hours=13))
    assert runs("runs", "--status", "hung") == ["hung"]
    assert runs("runs", "--status", "failed") == ["cat", "logged", "delivered"]
    assert runs("show", "476e89d67e5bddbe67818d88c68c8e4c") == ["delivered"]
    assert runs("show", "be27a2271317") == ["cat"]
    # The handlers' view of what the catalog and a log table have reported is no news.
    relay.once(*failure(began, package="Fees", server="dwh"),
               *failure(began, package="Named", server="dwh", run="logged",
                        error="Timeout expired"))
    assert "failed" not in take_kinds(hook)
    assert {each["package"]: each["cause"] for each in relay.json("status")["incidents"]} == {
        "Sales": "Disk full", "Table": "Timeout expired", "Fees": "Login failed", "Stock": None}


@pytest.mark.parametrize("spool_format", [1, 4, 5])
def test_a_migrated_spool_has_the_schema_of_a_new_one(relay, webhook, tmp_path_factory,
                                                      spool_format):
    new = Relay(tmp_path_factory.mktemp("new"))
    new.section("channel hook", type="webhook", url=webhook.url)
    new.run("runs")
    restore_spool(relay, spool_format)
    relay.run("runs")
    assert query(relay.spool, SCHEMA) == query(new.spool, SCHEMA)
    assert query(relay.spool, "PRAGMA integrity_check") == [("ok",)]


def test_a_run_that_format_1_left_open_is_abandoned_without_an_alert(relay, webhook):
    restore_spool(relay, 1)
    relay.once()
    assert "Stock" not in [package for kind, package in take_kinds(webhook, "package")
                           if kind != "started"]
    assert [run["status"] for run in relay.json("runs", "Stock")] == ["abandoned"]
    assert relay.json("status")["open_runs"] == 0


def test_a_spool_of_a_newer_format_is_refused(relay, webhook):
    relay.once()
    query(relay.spool, "PRAGMA user_version = 7")
    assert "a newer etlrelay wrote it" in relay.run("runs", expect=1).stderr


def test_format_5_keeps_its_incidents(relay, hook):
    names = ["id", "kind", "server", "package", "job", "project", "cause", "title", "times",
             "since", "last_at", "acked_at", "muted"]
    assert select_fields(relay.json("status")["incidents"], names) == select_fields(
        EXPECTED["incidents"], names)


def test_format_5_keeps_its_queue(relay, hook):
    names = list(EXPECTED["queue"][0])
    assert select_fields(relay.json("queue"), names) == select_fields(EXPECTED["queue"], names)


def test_format_5_keeps_its_history_with_one_execution_for_all_sources(relay, hook):
    names = ["run", "package", "status", "started_at", "cause", "rows", "job"]
    runs = relay.json("runs", "--limit", "1000")
    assert set(map(repr, select_fields(EXPECTED["runs"], names))) <= set(
        map(repr, select_fields(runs, names)))
    packages = [run["package"] for run in runs]
    assert [packages.count(name) for name in ("Fees", "Stock", "Sales")] == [11, 11, 22]
    assert {run["job"] for run in runs if run["package"] == "Fees"} == {"Billing"}


def test_format_5_sends_what_was_pending_under_its_old_ids_and_nothing_twice(relay, hook,
                                                                             pagerduty):
    relay.once(expect=1)
    assert sorted(each["id"] for each in hook.notices if "Owed" in str(each.get("package"))) == (
        PENDING_IDS)
    # The configuration no longer has the server whose outage was open.
    assert sorted((each for each in take_kinds(hook, "package") if "Owed" not in str(each)),
                  key=repr) == [("failed", "Fresh"), ("recovered", None)]
    assert [each["payload"]["summary"].split()[0] for each in pagerduty.events
            if each["event_action"] == "trigger"] == ["Fresh"]
    relay.run("retry")
    relay.once()
    assert take_kinds(hook, "id") == [("failed", EXPECTED["queue"][0]["id"])]


def test_format_5_sends_its_pending_digest(relay, hook, slack):
    relay.section("channel slack", notify="problems")
    relay.once(expect=1)
    texts = [str(each) for each in slack.messages]
    assert [sum(f"Owed{n}" in text for text in texts) for n in range(5)] == [1] * 5
    assert any("Owed3" in text and "Owed4" in text for text in texts)


def test_each_open_incident_of_format_5_resolves_its_page(relay, drained_hook, pagerduty):
    began = after(minutes=70)
    play(relay, after(minutes=90),
         event("run_finished", "long", "Long", at=stamp(began)),
         *(each for name in ("Rates", "Lost", "Payroll") for each in load(began, package=name)),
         *load(began, package="Stock", rows={"rows_loaded": 5000}),
         *create_catalog_run("Sales", "fin/South", began, 600, environment="fin/Production"),
         *create_catalog_run("Fees", "fin/Billing", began, server_execution_id="600"),
         *job_run("Billing", began, 61, child_package="Fees", server_execution_id="600"))
    names = ["Fees", "Long", "Lost", "Payroll", "Rates", "Sales", "Stock"]
    assert sorted((each["event_action"], each["dedup_key"]) for each in pagerduty.events) == (
        sorted(("resolve", INCIDENT_IDS[name]) for name in names))
    assert sorted(take_kinds(drained_hook, "incident")) == sorted(
        ("recovered", INCIDENT_IDS[name]) for name in names)


def test_a_package_that_format_5_knew_by_its_masked_name_recovers(relay, hook):
    query(relay.spool, "UPDATE subjects SET name = ?1, name_key = lower(?1) WHERE name = 'Rates'",
          "Refresh Token: ***")
    relay.run("retry", "--drop", "hook")
    relay.run("retry", "--drop", "dwh")
    play(relay, after(minutes=90), *load(after(minutes=70), package="Refresh Token: EU_1"))
    assert ("recovered", INCIDENT_IDS["Rates"]) in take_kinds(hook, "incident")

    # Only the first unmasked name takes over the load.
    play(relay, after(minutes=100), *failure(after(minutes=95), package="Refresh Token: EU_1"))
    play(relay, after(minutes=110), *load(after(minutes=105), package="Refresh Token: US_1"))
    assert "recovered" not in take_kinds(hook)


def test_a_success_in_another_project_does_not_end_an_incident_of_format_5(relay, drained_hook):
    play(relay, after(minutes=90), *create_catalog_run("Sales", "fin/North", after(minutes=70)))
    assert take_kinds(drained_hook) == []


def test_a_run_that_alerted_under_format_5_does_not_alert_again_at_its_end(relay, drained_hook):
    play(relay, after(minutes=70),
         event("error", "going", "Going", at=stamp(T0, 30), id="first", task="Load",
               message="Access is denied."),
         event("run_finished", "going", "Going", at=stamp(after(minutes=65))))
    assert take_kinds(drained_hook) == []
    assert query(relay.spool, "SELECT event_count FROM observations WHERE package = 'Going'") == [
        (3,)]


def test_a_job_adds_no_alert_to_what_its_package_reported_under_format_5(relay, drained_hook):
    play(relay, after(minutes=70), *job_run("South", T0, 601, "The step failed.",
                                            child_package="Sales", server_execution_id="1600"))
    assert take_kinds(drained_hook) == []


def test_format_5_keeps_acknowledgements_mutes_and_failure_counts(relay, drained_hook):
    def fail(package, error, minutes):
        play(relay, after(minutes=minutes + 2),
             *failure(after(minutes=minutes), package=package, error=error))
        return take_kinds(drained_hook, "package", "times")

    assert fail("Quiet", "Another error", 70) == []
    assert fail("Flaky", "Deadlock victim", 80) == []
    assert fail("Flaky", "Deadlock victim", 90) == [("failed", "Flaky", 3)]
    acknowledged = [each["package"] for each in relay.json("status")["incidents"]
                    if each["acked_at"]]
    assert acknowledged == ["Rates"]


@pytest.mark.parametrize("environment", [None, "fin/Production"])
def test_format_5_keeps_a_baseline_for_each_project(relay, drained_hook, environment):
    play(relay, after(minutes=120), *(
        each for project in ("fin/North", "fin/South") for each in create_catalog_run(
            "Sales", project, after(minutes=70), 620, environment=environment)))
    assert sorted(take_kinds(drained_hook, "project")) == [
        ("anomaly", "fin/North"), ("recovered", "fin/South")]


def add_old_runs(spool, count):
    """Adds earlier copies of Payroll's first run, an hour apart, to a spool of format 5."""
    copies = f"""WITH RECURSIVE copies (n) AS (
        SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {count})"""
    [(run_id,)] = query(spool, "SELECT id FROM runs WHERE execution_id = 'payroll-10'")
    query(spool, f"""{copies} INSERT INTO runs (id, run_key, facts, told, touched_at, seen_by,
            subject_id, execution_id, first_at, last_at)
        SELECT 1000 + n, 'copy ' || n, facts, told, touched_at, seen_by, subject_id, 'copy ' || n,
            first_at - n * 3600000, last_at - n * 3600000
        FROM copies, runs WHERE id = ?""", run_id)
    query(spool, f"""{copies} INSERT INTO events (run_id, happened_at, is_start, notice_id, body)
        SELECT 1000 + n, happened_at - n * 3600000, is_start, 0, json_set(body,
            '$.execution_id', 'copy ' || n,
            '$.at', strftime('%Y-%m-%dT%H:%M:%SZ', happened_at / 1000 - n * 3600, 'unixepoch'))
        FROM copies CROSS JOIN events WHERE run_id = ?""", run_id)


@pytest.mark.parametrize("stage, format_after_kill", [("converting", 5), ("executions", 6)])
def test_a_long_migration_shows_progress_and_survives_sigkill(relay, hook, stage,
                                                              format_after_kill):
    add_old_runs(relay.spool, 5000)
    # On a clock that runs fast, a short migration counts as long.
    environment = {**relay.environment, "FAKETIME": "+0 x1000", "FAKETIME_DONT_FAKE_MONOTONIC": "0"}
    # The smallest buffer holds a few lines, so the migration cannot run far ahead of the test.
    reader, writer = socket.socketpair()
    writer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
    with subprocess.Popen(relay.command("queue"), env=environment, stderr=writer,
                          stdout=subprocess.DEVNULL) as process, reader, reader.makefile() as lines:
        writer.close()
        assert any(f"upgrading the spool: {stage}" in line and not line.endswith(" 0%\n")
                   for line in lines)
        process.kill()
    assert query(relay.spool, "PRAGMA user_version") == [(format_after_kill,)]
    relay.once(expect=1)
    assert set(PENDING_IDS) <= {each["id"] for each in hook.notices}
    assert len(hook.notices) == len(PENDING_IDS) + 2
    runs = relay.json("runs", "Payroll", "--limit", "10000")
    assert [(run["status"], run["duration_ms"]) for run in runs] == [("succeeded", 60000)] * 5010
