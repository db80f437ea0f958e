"""An error in a background task is logged once, and stops no alert."""

import contextlib
import sqlite3
import time

import pytest

from harness.relay import TIMEOUT_S, failed_run, wait_for
from harness.timeline import T0, after, load, play


def execute_sql(relay, script):
    with contextlib.closing(sqlite3.connect(relay.spool, timeout=TIMEOUT_S)) as spool:
        spool.executescript(script)


def inject_error(relay, operation):
    execute_sql(relay, f"""CREATE TRIGGER injected BEFORE {operation}
                           BEGIN SELECT RAISE(ABORT, 'injected error'); END""")


@pytest.fixture
def failing_timers(relay, webhook):
    """The timers cannot open the incident of a channel's outage."""
    relay.section("relay", settle=0, outage_after="0s")
    relay.once()
    execute_sql(relay, """
        INSERT INTO outages (server, server_key, component, component_key, error, started_at)
        VALUES ('dwh', 'dwh', 'SQL Server Agent', 'sql server agent', 'stopped', 1)""")
    relay.section("server dwh", host="127.0.0.1,1", database="etl", user="u", password="a-secret")
    inject_error(relay, "INSERT ON incidents WHEN new.outage_id IS NOT NULL")


@pytest.fixture
def failing_retention(relay, webhook):
    webhook.secret = None
    relay.section("channel hook", secret=None, notify="problems")
    play(relay, after(minutes=5), *load(T0, package="Expired"))
    inject_error(relay, "DELETE ON executions")
    relay.set_clock(after(days=40))


def test_a_timer_error_stops_no_alert_and_ends_with_its_cause(relay, webhook, failing_timers):
    with relay.service():
        wait_for(lambda: "injected error" in relay.log.read_text())
        time.sleep(1.5)  # The timers run every second.
        relay.emit(*failed_run())
        wait_for(lambda: webhook.notices)
        assert [each["kind"] for each in webhook.notices] == ["failed"]
        execute_sql(relay, "DROP TRIGGER injected")
        wait_for(lambda: any(each["kind"] == "relay" for each in webhook.notices))
    assert relay.log.read_text().count("injected error") == 1


def test_a_retention_error_stops_no_alert(relay, webhook, failing_retention):
    relay.section("relay", keep="1s")
    with relay.service():
        wait_for(lambda: "injected error" in relay.log.read_text())
        time.sleep(1.5)  # With this `keep`, retention runs every second.
        relay.emit(*failed_run())
        wait_for(lambda: webhook.notices)
    assert relay.log.read_text().count("injected error") == 1


def test_run_once_delivers_despite_an_error_and_exits_with_1(relay, webhook, failing_retention):
    stderr = relay.once(*failed_run(), expect=1).stderr
    assert [each["kind"] for each in webhook.notices] == ["failed"]
    assert stderr.count("injected error") == 1
