"""The spool goes missing or bad under a relay that has no outbox to refill it from."""

import sqlite3

from harness.relay import failed_run, wait_for
from harness.spool import query
from harness.timeline import take_kinds


def test_a_spool_deleted_under_the_service_is_kept_aside_and_replaced(relay, webhook):
    with relay.service():
        relay.emit(*failed_run("before"))
        wait_for(lambda: relay.json("status")["channels"][0]["delivered"])
        relay.spool.unlink()
        wait_for(lambda: len(webhook.notices) == 2)
        relay.emit(*failed_run("after"))
        wait_for(lambda: len(webhook.notices) == 3)
    [copy] = relay.folder.glob("spool.db.lost-*")
    assert str(copy) in webhook.notices[1]["summary"]
    assert query(copy, "SELECT external_id FROM observations") == [("before",)]
    assert take_kinds(webhook) == ["failed", "relay", "failed"]


def test_damage_that_shows_only_in_use_is_met_the_same_way(relay, webhook):
    relay.once()
    relay.emit(*failed_run())
    with sqlite3.connect(relay.spool) as spool:
        [(page,)] = spool.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'events'")
        [(size,)] = spool.execute("PRAGMA page_size")
    spool.close()
    with relay.spool.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "damaged, and is kept as" in relay.once().stderr
    assert take_kinds(webhook, "part") == [("relay", "spool")]


def test_a_file_that_never_was_a_spool_is_left_alone(relay):
    relay.spool.write_text("Somebody's notes\n" * 100)
    relay.once(expect=1)
    assert relay.spool.read_text() == "Somebody's notes\n" * 100
