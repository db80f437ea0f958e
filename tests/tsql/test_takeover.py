"""Two relays on one server, and one that has lost its spool."""

import contextlib
import copy
import json
import pathlib
import signal
import threading

import pytest

import fakes
from fakes import Reply
from harness.relay import Relay, event, wait_for
from harness.spool import restore_spool
from harness.timeline import after, job_run, load, play, take_kinds

STATUSES = "SELECT status FROM etlrelay.outbox ORDER BY id"


@pytest.fixture
def twin(relay, tmp_path_factory):
    """Makes a second relay with the first one's settings as they are then."""
    def make():
        standby = Relay(tmp_path_factory.mktemp("standby"))
        standby.sections = copy.deepcopy(relay.sections)
        standby.section("relay", spool=standby.spool, name="etl02")
        return standby
    return make


def test_a_standby_waits_and_then_sends_only_what_each_channel_lacks(db, relay, webhook, start,
                                                                     twin, run):
    working = start(fakes.Webhook())
    relay.section("channel working", type="webhook", url=working.url)
    standby = twin()
    webhook.always(webhook.SERVER_ERROR)
    db.call("run_finished", run, "P", "failed")
    with relay.service():
        wait_for(lambda: working.notices and webhook.requests)
        assert "the relay on etl01 is draining" in standby.once(expect=1).stderr
    webhook.always(None)
    standby.once()
    assert db.column(STATUSES) == ["delivered"]
    assert len({request.headers["webhook-id"] for request in webhook.requests}) == 1
    relay.once()
    assert (take_kinds(webhook), take_kinds(working)) == (["failed"], ["failed"])


def test_open_runs_incidents_and_mutes_pass_to_the_standby_and_back(db, relay, webhook, pagerduty,
                                                                    twin):
    standby = twin()
    db.call("run_started", "going", "Long")
    db.call("log_error", "alerted", "Broken", "x")
    relay.run("mute", "Quiet", "--for", "1h")
    relay.once()
    [incident] = relay.json("status")["incidents"]
    assert sorted(take_kinds(webhook)) == ["failed", "started"]
    standby.once()
    assert db.column(STATUSES) == ["delivered"] * 2
    db.call("run_finished", "going", "Long")
    db.call("run_finished", "alerted", "Broken")
    db.call("run_finished", "muted", "Quiet", "failed")
    standby.once()
    assert webhook.notices[0]["duration_ms"] > 0 and take_kinds(webhook) == ["succeeded"]

    db.call("run_finished", "next", "Broken")
    relay.once()
    assert take_kinds(webhook, "incident") == [("succeeded", None), ("recovered", incident["id"])]
    assert pagerduty.alerts == {}
    assert [each["package"] for each in relay.json("status")["incidents"]] == ["Quiet"]


@contextlib.contextmanager
def sample_thread_names(process):
    """Yields a set to which the names of the process's threads are added every millisecond."""
    names, stopped = set(), threading.Event()

    def sample_until_stopped():
        while not stopped.wait(0.001):
            with contextlib.suppress(OSError):  # a thread has exited
                for path in pathlib.Path(f"/proc/{process.pid}/task").glob("*/comm"):
                    names.add(path.read_text().strip())

    sampler = threading.Thread(target=sample_until_stopped)
    sampler.start()
    try:
        yield names
    finally:
        stopped.set()
        sampler.join()


def test_a_slow_handover_export_runs_on_its_own_thread_and_is_written(db, relay):
    def is_in_handover(text):
        return db.column("SELECT COUNT(*) FROM etlrelay.relay_handover WHERE state LIKE %s",
                         f"%{text}%") == [1]

    relay.emit(*(event("run_finished", package=f"Load{n}", server="dwh", status="failed")
                 for n in range(400)))
    relay.once()
    with relay.service() as process, sample_thread_names(process) as thread_names:
        # The first export runs inline and is timed, and sampling can miss a later one.
        for index in range(6):
            relay.run("mute", f"Muted{index}", "--for", "1h")
            wait_for(lambda: is_in_handover(f"Muted{index}"))
            if index and "export" in thread_names:
                break
    assert "export" in thread_names


def test_an_undelivered_hung_alert_passes_on_once(db, relay, webhook, twin):
    relay.section("channel hook", notify="problems")
    relay.section("watch all", max_duration="1min")
    standby = twin()
    db.run("""INSERT INTO etlrelay.outbox (kind, execution_id, package, created_at)
        VALUES ('run_started', 'a', 'P', DATEADD(HOUR, -1, SYSUTCDATETIME()))""")
    webhook.always(webhook.SERVER_ERROR)
    relay.once(expect=1)
    webhook.always(None)
    for each in (standby, relay, standby):
        each.once()
    assert take_kinds(webhook) == ["hung"]


def test_a_relay_paused_past_its_lease_sends_nothing_more(db, relay, webhook, twin, run):
    standby = twin()
    webhook.always(Reply(429, headers={"Retry-After": 2}))
    db.call("run_finished", run, "P", "failed")
    with relay.service() as process:
        wait_for(lambda: db.column("SELECT attempts FROM etlrelay.outbox") == [1])
        process.send_signal(signal.SIGSTOP)
        webhook.always(None)
        with standby.service():
            wait_for(lambda: webhook.notices)
            process.send_signal(signal.SIGCONT)
            wait_for(lambda: "etl02 is draining" in relay.log.read_text())
            assert relay.json("status")["pending"] == 0
    assert take_kinds(webhook) == ["failed"]


@pytest.mark.parametrize("harm, words", [
    (lambda spool: spool.unlink(), "deleted"),
    (lambda spool: spool.write_bytes(b"not a database" * 1000), "damaged"),
    (lambda spool: spool.write_bytes(spool.read_bytes()[:20000]), "damaged"),
], ids=["deleted", "overwritten", "cut"])
def test_a_lost_spool_is_reported_and_refilled(db, relay, webhook, harm, words):
    db.call("run_finished", "sent", "A", "failed")
    relay.once()
    webhook.script(webhook.SERVER_ERROR)
    db.call("run_finished", "unsent", "B", "failed")
    relay.once(expect=1)
    harm(relay.spool)
    assert f"The spool was {words}" in relay.once().stderr
    relay.once()
    assert take_kinds(webhook, "package") == [("failed", "A"), ("relay", None), ("failed", "B")]
    assert bool(list(relay.folder.glob("spool.db.lost-*"))) == (words == "damaged")


def test_a_restore_gets_its_outcomes_again_and_no_second_alert(db, relay, webhook, run):
    db.call("run_finished", run, "P", "failed")
    relay.once()
    relay.once()
    db.run("""UPDATE etlrelay.outbox SET status = 'claimed';
        UPDATE etlrelay.relay_lease SET renewals = 0""")
    relay.once()
    assert (db.column(STATUSES), take_kinds(webhook)) == (["delivered"], ["failed"])


def test_a_new_install_under_another_relay_drops_nothing(db, relay, webhook, twin, run):
    webhook.script(webhook.SERVER_ERROR)
    db.call("run_finished", run, "P", "failed")
    relay.once(expect=1)
    db.run("DELETE FROM etlrelay.outbox; UPDATE etlrelay.relay_lease SET relay_id = NULL")
    with twin().service():
        wait_for(lambda: db.value("SELECT relay_id FROM etlrelay.relay_lease"))
        relay.once(expect=1)
    assert take_kinds(webhook) == ["failed"]


def test_a_mute_that_the_standby_cleared_stays_cleared(db, relay, webhook, twin, run):
    standby = twin()
    relay.run("mute", "P", "--for", "1h")
    relay.once()
    standby.once()
    standby.run("mute", "P", "--clear")
    standby.once()
    db.call("run_finished", run, "P", "failed")
    relay.once()
    assert take_kinds(webhook) == ["failed"]


def test_what_is_owed_of_a_closed_incident_passes_on_and_it_stays_closed(db, relay, webhook, start,
                                                                         twin):
    relay.section("channel hook", notify="problems")
    only_failures, behind = start(fakes.Webhook()), start(fakes.Webhook())
    relay.section("channel log", type="webhook", url=only_failures.url, notify="failed")
    relay.section("channel behind", type="webhook", url=behind.url, packages="B")
    standby = twin()
    only_failures.always(webhook.SERVER_ERROR)
    behind.script(Reply(200), webhook.SERVER_ERROR)
    for package in "AB":
        db.call("run_finished", "first", package, "failed")
        db.call("run_finished", "second", package)
    relay.once(expect=1)
    only_failures.always(None)
    standby.once()
    assert sorted(take_kinds(webhook)) == ["failed"] * 2 + ["recovered"] * 2
    assert (take_kinds(only_failures), take_kinds(behind)) == (["failed"] * 2, ["recovered"])
    assert standby.json("status")["incidents"] == []


def test_a_run_whose_end_only_another_source_saw_is_not_abandoned_by_the_standby(db, relay,
                                                                                 webhook, twin):
    relay.section("channel hook", notify="problems")
    relay.section("watch all", max_duration="10min", abandon_after="20min")
    standby = twin()
    db.run("""INSERT INTO etlrelay.outbox
            (kind, execution_id, package, server_execution_id, seen_by, run_status, created_at)
        SELECT kind, id, 'P', 7, seen_by, run_status, DATEADD(MINUTE, minutes, SYSUTCDATETIME())
        FROM (VALUES ('run_started', 'handler', NULL, NULL, -60),
            ('run_started', 'catalog 7', 'catalog', NULL, -60),
            ('run_finished', 'catalog 7', 'catalog', 'succeeded', -59)
        ) AS events (kind, id, seen_by, run_status, minutes)""")
    relay.once()
    standby.once()
    assert standby.json("status")["runs"] == 1
    assert take_kinds(webhook) == []


def test_the_standby_expects_a_load_that_only_a_pattern_names(db, relay, start, twin):
    hook = start(fakes.Webhook())
    relay.section("channel hook", type="webhook", url=hook.url)
    relay.section("watch imports", packages="Import_*", schedule="daily 02:00", grace="10min")
    standby = twin()
    play(relay, after(days=1, minutes=5),
         *load(after(days=0), package="Import_20310303", server="dwh"),
         *(each for days in (0, 1)
           for each in load(after(days=days), package="Import_Daily", server="dwh")))
    play(standby, after(days=1, hours=1))
    play(standby, after(days=2, hours=1))
    assert take_kinds(hook, "package") == [("late", "Import_Daily")]


def restore_version_0_3_0(db):
    """The outbox and the handover record as a relay of that version left them, 30 minutes after
    T0. Its channel `behind` had been failing."""
    directory = pathlib.Path(__file__).with_name("handover_0.3.0")
    for row in json.loads((directory / "outbox.json").read_text()):
        del row["id"]
        db.run(f"INSERT INTO etlrelay.outbox ({', '.join(row)})"
               f" VALUES ({', '.join(['%s'] * len(row))})", *row.values())
    db.run("UPDATE etlrelay.relay_handover SET state = %s", (directory / "record.json").read_text())
    db.run("""UPDATE etlrelay.relay_lease SET relay_id = 'old dwh', relay_name = 'etl00',
        seen_at = SYSUTCDATETIME(), expires_at = DATEADD(SECOND, -1, SYSUTCDATETIME())""")


def test_a_standby_takes_over_from_version_0_3_0(db, relay, pagerduty, start):
    hook, behind = start(fakes.Webhook()), start(fakes.Webhook())
    relay.section("channel hook", type="webhook", url=hook.url)
    relay.section("channel behind", type="webhook", url=behind.url, packages="Closed, Stuck")
    relay.section("watch long", packages="Long, Stuck", max_duration="10min")
    relay.section("watch lost", packages="Lost", abandon_after="20min")
    restore_version_0_3_0(db)
    relay.set_clock(after(minutes=31))
    relay.once()
    assert (take_kinds(hook), pagerduty.events) == ([], [])
    assert sorted(take_kinds(behind, "package", "id")) == [
        ("failed", "Closed", "e17f3848d0d4f35d688fb39fd28422c6"),
        ("hung", "Stuck", "7366cfbfdf407d324aac298523df8ec3"),
        ("recovered", "Closed", "14e730c1916801315d4c0825beac8679")]
    incidents = {each["package"]: each for each in relay.json("status")["incidents"]}
    assert sorted(incidents) == ["Acked", "Broken", "Fees", "Long", "Lost", "Stuck"]
    assert [name for name, each in incidents.items() if each["acked_at"]] == ["Acked"]
    assert json.loads(db.value("SELECT state FROM etlrelay.relay_handover"))["version"] == 2

    began, fields = after(minutes=32), {"server": "dwh", "server_execution_id": "8"}
    relay.set_clock(after(minutes=35))
    relay.once(event("run_finished", "long", "Long", server="dwh"),
               event("run_finished", "stuck", "Stuck", server="dwh"),
               event("run_finished", "muted", "Quiet", server="dwh", status="failed"),
               *(each for name in ("Acked", "Broken", "Lost")
                 for each in load(began, package=name, server="dwh")),
               *load(began, package="Fees", seen_by="catalog", project="fin/Billing", **fields),
               *({**each, "server": "dwh"} for each in job_run(
                   "Billing", began, 61, child_package="Fees", server_execution_id="8")))
    assert sorted((each["event_action"], each["dedup_key"]) for each in pagerduty.events) == (
        sorted(("resolve", each["id"]) for each in incidents.values()))
    assert incidents["Broken"]["id"] == "631b4153d7de"


def test_an_upgraded_spool_writes_back_what_was_unreported(db, relay, start, pagerduty):
    restore_spool(relay, 5)
    hook = start(fakes.Webhook())
    for name, url in (("hook", hook.url), ("slack", start(fakes.Webhook()).url)):
        relay.section(f"channel {name}", type="webhook", url=url)
    db.run("""TRUNCATE TABLE etlrelay.outbox;
        INSERT INTO etlrelay.outbox (kind, execution_id, package, run_status, created_at, status)
        VALUES ('eror', 'bad', 'P', NULL, '2031-03-03T02:45:00', 'failed'),
            ('run_finished', 'unreported', 'Orders', 'failed', '2031-03-03T02:45:00', 'claimed')""")
    relay.set_clock(after(minutes=61))
    relay.once(expect=1)
    assert db.column(STATUSES) == ["failed", "delivered"]
    assert ("failed", "Orders") not in take_kinds(hook, "package")
    assert relay.json("status")["set_aside"] == 1
