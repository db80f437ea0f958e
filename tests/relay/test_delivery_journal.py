"""During a burst, deliveries are journaled while a transaction has the spool."""

import contextlib
import sqlite3
import threading
import time

import fakes
import pytest
from harness.relay import event, wait_for

RUN_COUNT = 3000
MAX_REPEATS = 64


def list_journals(relay):
    return list(relay.spool.parent.glob(f"{relay.spool.name}-sent-*"))


def wait_until_idle(webhook):
    request_count = None
    while request_count != len(webhook.requests):
        request_count = len(webhook.requests)
        time.sleep(0.3)


def count_unrecorded(webhook, spool):
    return len(webhook.requests) - spool.execute("SELECT count(*) FROM deliveries").fetchone()[0]


@contextlib.contextmanager
def answer_while_locked(relay, webhook, gate):
    """Lets the service start sends, and answers them while it cannot write to the spool. Yields
    the number of requests that the spool has not recorded."""
    wait_for(lambda: any(request.status is None for request in webhook.requests[:]))
    with contextlib.closing(sqlite3.connect(relay.spool, timeout=180)) as spool:
        spool.execute("BEGIN IMMEDIATE")
        gate.set()
        wait_until_idle(webhook)
        yield count_unrecorded(webhook, spool)
        gate.clear()


@pytest.fixture
def gate(relay, webhook):
    """The receiver answers only while this event is set."""
    gate = threading.Event()
    webhook.always(fakes.Reply(until=gate))
    relay.emit(*(event("run_started", f"run-{index}") for index in range(RUN_COUNT)))
    return gate


def kill_with_journaled_sends(relay, webhook, gate):
    with relay.service() as service:
        while service.poll() is None:
            with answer_while_locked(relay, webhook, gate) as unrecorded_count:
                if unrecorded_count > MAX_REPEATS:
                    service.kill()
                    service.wait()
                    wait_until_idle(webhook)
    webhook.always(None)


def count_distinct_ids(webhook):
    return len({request.json["id"] for request in webhook.requests})


def test_sigkill_repeats_at_most_64_sends(relay, webhook, gate):
    kill_with_journaled_sends(relay, webhook, gate)
    relay.once()
    assert count_distinct_ids(webhook) == RUN_COUNT
    assert len(webhook.requests) - RUN_COUNT <= MAX_REPEATS
    assert relay.json("status")["channels"][0]["delivered"] == RUN_COUNT
    assert not list_journals(relay)


def test_a_damaged_journal_loses_no_send(relay, webhook, gate):
    kill_with_journaled_sends(relay, webhook, gate)
    [journal] = list_journals(relay)
    journal.write_bytes(b"".join(notification_id.to_bytes(8, "little") + b"no match"
                                 for notification_id in range(RUN_COUNT))[:-3])
    relay.once()
    assert count_distinct_ids(webhook) == RUN_COUNT


def test_without_a_writable_journal_at_most_64_sends_are_unrecorded(relay, webhook, gate):
    kill_with_journaled_sends(relay, webhook, gate)
    [journal] = list_journals(relay)
    journal.unlink()
    (journal / "file").mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(relay.spool)) as spool:
        repeat_count = count_unrecorded(webhook, spool)
    webhook.always(fakes.Reply(until=gate))
    with relay.service():
        for _ in range(5):
            with answer_while_locked(relay, webhook, gate) as unrecorded_count:
                assert unrecorded_count - repeat_count <= MAX_REPEATS
        gate.set()
        wait_for(lambda: count_distinct_ids(webhook) == RUN_COUNT)
