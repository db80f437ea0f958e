"""Retries, order, parking, and what survives a crash."""

import contextlib
import os
import resource
import sqlite3
import stat
import subprocess
import threading

import fakes
from harness.relay import event, failed_run, wait_for


def whole_run(name):
    return [event("run_started", name), event("run_finished", name)]


def kinds_of(webhook, run):
    return [notice["kind"] for notice in webhook.notices if notice["execution_id"] == run]


def in_spool(relay, sql):
    with contextlib.closing(sqlite3.connect(relay.spool)) as spool, spool:
        return spool.execute(sql).fetchall()


def test_a_runs_notices_keep_their_order_through_a_retry(relay, webhook):
    webhook.script(webhook.SERVER_ERROR)
    with relay.service():
        relay.emit(*whole_run("a"))
        wait_for(lambda: webhook.requests)
        relay.emit(*whole_run("b"))
        wait_for(lambda: len(webhook.notices) == 4)
    assert kinds_of(webhook, "a") == kinds_of(webhook, "b") == ["started", "succeeded"]
    assert "channel hook: HTTP 500" in relay.log.read_text()


def test_a_silent_or_dead_channel_delays_no_other(relay, webhook, start):
    silent, dead = start(fakes.Webhook()), start(fakes.Webhook())
    silent.always(fakes.Reply(delay=600))
    dead.stop()
    relay.section("channel silent", type="webhook", url=silent.url)
    relay.section("channel dead", type="webhook", url=dead.url)
    with relay.service() as service:
        relay.emit(*(each for n in range(40) for each in failed_run(f"run-{n}")))
        wait_for(lambda: len(webhook.notices) == 40)
        assert {request.status for request in silent.requests} <= {None}
        assert "channel silent" not in relay.log.read_text()  # No request has timed out.
        service.kill()
    assert [(c["name"], c["pending"]) for c in relay.json("status")["channels"]][1:] == [
        ("silent", 40), ("dead", 40)]


def test_a_dead_channel_is_not_tried_for_every_notice(relay, webhook):
    webhook.always(webhook.SERVER_ERROR)
    relay.once(*(event("run_started", f"run-{n}") for n in range(200)), expect=1)
    assert len(webhook.requests) < 20
    webhook.always(None)
    relay.once()
    assert len(webhook.notices) == 200


def test_a_notice_that_always_fails_does_not_pause_its_channel(relay, webhook):
    webhook.always(webhook.SERVER_ERROR)
    with relay.service():
        relay.emit(event("run_started", "poison"))
        wait_for(lambda: len(webhook.requests) == 4)
        released = threading.Event()
        webhook.always(fakes.Reply(until=released))
        relay.emit(event("run_started", "a"), event("run_started", "b"))
        wait_for(lambda: len(webhook.notices) == 2)
        # A channel that counts as down is sent one notice at a time.
        assert [request.status for request in webhook.requests[4:]] == [None, None]
        released.set()


def test_a_kill_between_send_and_reply_repeats_the_notice_under_its_id(relay, webhook):
    webhook.script(fakes.Reply(delay=600))
    with relay.service() as service:
        relay.emit(*failed_run())
        wait_for(lambda: webhook.notices)
        service.kill()
    relay.once()
    relay.once()
    first, second = webhook.notices
    assert first == second


def test_a_stop_waits_for_the_reply_in_flight(relay, webhook):
    webhook.script(fakes.Reply(delay=0.5))
    with relay.service():
        relay.emit(*failed_run())
        wait_for(lambda: webhook.notices)
    relay.once()
    assert len(webhook.notices) == 1


def test_a_refusal_is_parked_in_sight_and_can_be_retried_or_dropped(relay, webhook):
    webhook.always(webhook.GONE)
    relay.once(*failed_run("a"), *failed_run("b"), expect=1)
    webhook.always(None)
    relay.once(expect=1)
    first, second = relay.json("queue")
    assert (first["state"], first["channel"], first["attempts"]) == ("parked", "hook", 1)
    assert "HTTP 410" in relay.run("queue").stdout
    assert "hook 0 0 2 HTTP 410" in " ".join(relay.run("status").stdout.split())

    relay.run("retry", "no-such-channel", expect=1)
    relay.run("retry", first["id"])
    relay.run("retry", "--drop", "hook")
    relay.once()
    assert [notice["id"] for notice in webhook.notices] == [first["id"]]
    assert relay.json("queue") == []


def test_notices_of_a_removed_channel_are_parked_until_it_returns(relay, webhook):
    webhook.script(webhook.SERVER_ERROR)
    relay.once(*failed_run(), expect=1)
    settings = relay.sections.pop("channel hook")
    relay.section("relay")
    relay.once(expect=1)
    assert "no longer has this channel" in relay.json("queue")[0]["last_error"]
    relay.section("channel hook", **settings)
    relay.run("retry")
    relay.once()
    assert len(webhook.notices) == 1


def test_a_damaged_event_or_notice_blocks_nothing(relay, webhook):
    webhook.script(webhook.SERVER_ERROR)
    relay.once(*failed_run("notice"), expect=1)
    relay.emit(event("run_started", "event"), *failed_run("event"), event("run_started", "only"))
    in_spool(relay, "UPDATE notifications SET body = 'x'")
    in_spool(relay, "UPDATE events SET bodies = replace(bodies, '\"run_started\"', 'x')")
    relay.once(expect=1)
    # An observation holds its start, so that needs no readable event.
    assert sorted((n["execution_id"], n["kind"]) for n in webhook.notices) == [
        ("event", "failed"), ("event", "started"), ("only", "started")]
    assert [item["state"] for item in relay.json("queue")] == ["parked", "set_aside", "set_aside"]


def test_old_runs_go_but_never_an_undelivered_one(relay, webhook):
    webhook.script(webhook.GONE)
    relay.once(*failed_run("parked"), expect=1)
    relay.section("channel hook", url=f"{webhook.url}/new")
    relay.once(*(event("run_started", f"run-{n}") for n in range(250)), expect=1)
    in_spool(relay, "UPDATE executions SET stored_at = 0")
    in_spool(relay, "UPDATE observations SET stored_at = 0")
    in_spool(relay, "UPDATE notifications SET created_at = 0")
    relay.once(*failed_run("new"), expect=1)
    assert in_spool(relay, "SELECT (SELECT count(*) FROM executions),"
                           " (SELECT sum(event_count) FROM observations),"
                           " (SELECT count(DISTINCT observation_id) FROM events),"
                           " (SELECT count(*) FROM notifications), count(*) FROM deliveries") == [
        (2, 4, 2, 2, 2)]
    assert relay.json("status")["channels"][0]["delivered"] == 1


def test_one_relay_runs_on_a_spool(relay):
    assert relay.json("status")["running"] is False
    with relay.service():
        assert "another relay is running" in relay.once(expect=1).stderr
        assert relay.json("status")["running"] is True


def test_the_spool_is_private_and_refuses_what_it_does_not_know(relay):
    relay.emit(event("run_started"))
    assert stat.S_IMODE(relay.spool.stat().st_mode) == 0o600
    in_spool(relay, "PRAGMA user_version = 99")
    assert "upgrade etlrelay" in relay.once(expect=1).stderr
    in_spool(relay, "PRAGMA application_id = 1")
    assert "not an etlrelay spool" in relay.once(expect=1).stderr
    relay.spool.write_text("someone's notes " * 100)
    assert "not a database" in relay.once(expect=1).stderr
    assert relay.spool.read_text() == "someone's notes " * 100


def test_emit_fails_aloud_when_the_disk_is_full(relay):
    relay.emit(event("run_started"))
    result = subprocess.run(
        relay.command("emit"), env=relay.environment, capture_output=True, text=True,
        input='{"kind":"error","execution_id":"r","package":"P","message":"%s"}' % ("x " * 400000),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000)),
        restore_signals=False)
    assert (result.returncode, relay.json("status")["runs"]) == (1, 1)
    assert "nothing from line 1 on is stored" in result.stderr


def test_a_console_that_nobody_reads_delays_no_other_channel(relay, webhook):
    relay.section("channel screen", type="console", notify="all")
    relay.emit(*(event("run_started", f"run-{n}", "P" * 200) for n in range(1000)))
    unread, output = os.pipe()
    with subprocess.Popen(relay.command("run"), env=relay.environment, stdout=output) as service:
        try:
            wait_for(lambda: len(webhook.notices) == 1000)
        finally:
            service.terminate()
    os.close(unread)
    os.close(output)
    assert relay.json("status")["channels"][1]["pending"] > 0


def test_each_run_of_a_burst_goes_out_once_with_its_own_cause_and_can_be_found(relay, webhook):
    count = 1100
    with relay.service():
        relay.emit(*(each for n in range(count)
                     for each in failed_run(f"run-{n}", f"Step {n} broke", f"Load{n % 7}")))
        wait_for(lambda: len(webhook.notices) >= count)
    assert sorted((each["execution_id"], each["cause"]) for each in webhook.notices) == sorted(
        (f"run-{n}", f"Step {n} broke") for n in range(count))
    for notice in (webhook.notices[0], webhook.notices[-1]):
        [run] = relay.json("show", notice["id"])
        assert run["execution_id"] == notice["execution_id"]
        assert relay.json("show", notice["incident"])[0]["package"] == notice["package"]


def test_a_body_that_is_damaged_in_its_middle_is_parked_at_its_retry(relay, webhook):
    webhook.script(webhook.SERVER_ERROR)
    relay.once(*failed_run(), expect=1)
    in_spool(relay, "UPDATE notifications SET body = replace(body, '\"cause\":', '')")
    relay.once(expect=1)
    [item] = relay.json("queue")
    assert (item["state"], len(webhook.requests)) == ("parked", 1)
    assert "damaged" in item["last_error"]


def test_a_retry_posts_the_same_bytes_as_the_stored_body(relay, webhook):
    webhook.script(webhook.SERVER_ERROR)
    relay.once(event("rows", rows_read=3, rows_rejected=1, reasons={"Bad date": 1}),
               *failed_run(message='Tab\t, "quote", back\\slash, \x01 and 語'), expect=1)
    relay.once()
    first, retry = webhook.requests
    assert first.body == retry.body


def test_a_parked_digest_is_retried_as_one_message(relay, slack):
    relay.section("channel slack", notify="failed")
    slack.script(None, None, None, fakes.Reply(410, "channel_is_archived"))
    relay.once(*(each for n in range(8) for each in failed_run(package=f"P{n}")), expect=1)
    assert relay.run("retry").stdout == "Queued again: 5\n"
    relay.once()
    refused, retried = slack.requests[3:]
    assert retried.json == refused.json
    assert relay.json("status")["channels"][0]["delivered"] == 8
