import contextlib
import sqlite3
import threading

import pytest

from fakes.tds import Cut, Hang, SqlError
from harness.relay import TIMEOUT_S, wait_for

READ, RECORD = "etlrelay.relay_read_events", "etlrelay.relay_record_outcome"


def runs(webhook):
    return sorted((notice["server"], notice["execution_id"], notice["error_count"])
                  for notice in webhook.notices)


def first_time(peer, procedure, fault, afterwards):
    def handler(call):
        peer.on(procedure, afterwards)
        raise fault(call)
    peer.on(procedure, handler)


@pytest.mark.parametrize("sent, received", [
    ("Größe 数据 😀 " * 3000 + "end", "Größe 数据 😀 " * 3000 + "end"),
    ("half a pair \ud83d", "half a pair ?"), ("a\0b", "a\ufffdb"), ("\r\n", "(no message)"),
], ids=["long", "surrogate", "nul", "blank"])
def test_any_text_arrives(relay, serve, webhook, sent, received):
    outbox = serve()
    outbox.add_error("a", sent)
    relay.once()
    assert [notice["error"] for notice in webhook.notices] == [received]
    assert outbox.statuses == {1: "delivered"}


def test_the_outbox_is_told_only_what_the_spool_holds(relay, serve):
    outbox, stored = serve(), []
    outbox.add_error("a")
    outbox.peer.on(RECORD, lambda call: (stored.append(relay.json("status")["runs"]),
                                         outbox.record(call))[1])
    relay.once()
    assert stored[0] == 1


@pytest.mark.parametrize("procedure", [READ, RECORD])
@pytest.mark.parametrize("fault", ["cut", "cut mid-reply", "deadlock", "hang"])
def test_a_broken_call_loses_and_doubles_nothing(relay, serve, webhook, procedure, fault):
    outbox = serve()
    if fault == "hang":
        relay.section("server dwh", timeout="10s")
    relay.section("relay", settle="0")
    outbox.add_error("a", "x" * 9000)
    faults = {"cut": lambda _: Cut(), "cut mid-reply": lambda _: Cut(outbox.read({"limit": 9})),
              "deadlock": lambda _: SqlError(1205, "deadlock victim", 13), "hang": lambda _: Hang()}
    first_time(outbox.peer, procedure, faults[fault],
               outbox.read if procedure == READ else outbox.record)
    with relay.service():
        wait_for(lambda: outbox.statuses == {1: "delivered"})
    assert runs(webhook) == [("dwh", "a", 1)]
    assert len(outbox.peer.logins) == 2


def test_a_kill_before_the_claim_doubles_nothing(relay, serve, webhook):
    outbox = serve()
    outbox.add_error("a")
    first_time(outbox.peer, RECORD, lambda _: Hang(), outbox.record)
    with relay.service() as service:
        wait_for(lambda: outbox.peer.called(RECORD))
        service.kill()
    relay.once()
    assert (runs(webhook), outbox.statuses) == ([("dwh", "a", 1)], {1: "delivered"})


def test_a_server_that_comes_back_is_drained(relay, serve, webhook):
    outbox = serve()
    outbox.peer.stop()
    with relay.service():
        wait_for(lambda: "check host" in relay.json("status")["servers"][0]["state"])
        outbox.add_error("a")
        outbox.peer.start()
        wait_for(lambda: outbox.statuses == {1: "delivered"})
        assert [each["state"] for each in relay.json("status")["servers"]] == ["connected"]


def test_a_stuck_or_dead_server_delays_neither_another_nor_a_stop(relay, serve, webhook):
    stuck, dead, sound = serve("stuck"), serve("dead"), serve("sound")
    released = threading.Event()
    stuck.peer.on(READ, lambda _: released.wait(2 * TIMEOUT_S) and None)
    dead.peer.stop()
    with relay.service():
        wait_for(lambda: stuck.peer.called(READ))
        sound.add_error("a")
        wait_for(lambda: sound.statuses == {1: "delivered"})
    released.set()
    assert runs(webhook) == [("sound", "a", 1)]


def test_once_serves_the_other_servers_and_fails(relay, serve, webhook):
    serve("dead").peer.stop()
    serve("one").add_error("a")
    serve("two").add_error("a")
    assert "server dead: " in relay.once(expect=1).stderr
    assert runs(webhook) == [("one", "a", 1), ("two", "a", 1)]


def test_an_id_that_is_handed_out_again_is_no_repeat(relay, serve, webhook):
    outbox = serve()
    outbox.add_error("a", outbox_id=1)
    outbox.add_error("a", outbox_id=2**40)
    relay.once()
    outbox.add_error("b", outbox_id=1, at="2027-01-03T00:00:00.000Z")
    relay.once()
    assert runs(webhook) == [("dwh", "a", 2), ("dwh", "b", 1)]
    assert set(outbox.statuses.values()) == {"delivered"}


def test_huge_rows_are_taken_in_smaller_batches(relay, serve, webhook):
    outbox = serve()
    for n in range(12):
        outbox.add_error(f"run-{n}", "word " * 200000)
    relay.once()
    assert len(webhook.notices) == 12
    assert [call["limit"] for call in outbox.peer.called(READ)[:2]] == [1000, 9]


def test_install_sends_what_it_prints_less_the_guard_against_master(relay, serve):
    peer = serve().peer
    relay.run("install")
    printed = relay.run("install", "--print").stdout.splitlines()
    [guard] = [line for line in printed if "N'master'" in line]
    assert peer.batches[-1].splitlines() == [line for line in printed if line != guard]


def test_a_quiet_server_does_the_waiting_and_still_gives_its_events(relay, serve):
    outbox = serve()
    relay.section("server dwh", timeout="3600ms")
    relay.section("relay", settle=0)

    def waits():
        return [call["wait_ms"] for call in outbox.peer.called("etlrelay.relay_read_events")]

    with relay.service():
        wait_for(lambda: waits().count(900) > 1)
        outbox.add_error("run")
        wait_for(lambda: outbox.statuses[1] == "delivered")
    assert max(waits()) == 900 and len(outbox.peer.logins) == 1


@pytest.mark.parametrize("event_count", [100, 1000])
def test_a_retry_marks_a_fixed_number_of_receipts(relay, serve, webhook, event_count):
    def run_sql(script):
        with contextlib.closing(sqlite3.connect(relay.spool)) as spool, spool:
            return [spool.execute(statement).fetchall() for statement in script][-1]

    outbox = serve()
    for n in range(event_count):
        outbox.add_error("run", f"Error {n}")
    webhook.always(webhook.SERVER_ERROR)
    relay.once(expect=1)
    run_sql(["CREATE TABLE marked (receipt_id)",
             "CREATE TRIGGER count_marks AFTER UPDATE ON event_receipts"
             " WHEN new.unreported_count > old.unreported_count"
             " BEGIN INSERT INTO marked VALUES (new.id); END"])
    request_count = len(webhook.requests)
    relay.once(expect=1)
    assert len(webhook.requests) == request_count + 1
    assert run_sql(["SELECT count(*) FROM marked"]) == [(20,)]
    assert set(outbox.statuses.values()) == {"claimed"}
    webhook.always(None)
    relay.once()
    assert set(outbox.statuses.values()) == {"delivered"}
