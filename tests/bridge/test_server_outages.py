"""Servers that go away and come back, and an Agent that stops. Babelfish has no Agent."""

from fakes.tds import Rows, SqlError
from harness.relay import wait_for
from harness.timeline import take_kinds


def test_a_stopped_agent_and_its_return_are_told(relay, serve, webhook):
    relay.section("relay", outage_after="0s")
    peer = serve().peer
    for state in ("running", "stopped", "stopped", None, "running"):
        peer.on("etlrelay.relay_survey_source", lambda _, state=state: Rows(
            "access nvarchar(10), agent_state nvarchar(10)", [("absent", state)]))
        relay.once()
    assert take_kinds(webhook, "title") == [
        ("relay", "SQL Server Agent on dwh has stopped"),
        ("recovered", "SQL Server Agent on dwh is running again")]


def test_a_server_that_fails_and_returns_is_told(relay, serve, webhook):
    relay.section("relay", outage_after="0s")
    outbox = serve()

    def refuse(_):
        raise SqlError(945, "Database cannot be opened due to inaccessible files.")
    with relay.service():
        outbox.peer.on("etlrelay.relay_read_events", refuse)
        wait_for(lambda: webhook.notices)
        outbox.peer.on("etlrelay.relay_read_events", outbox.read)
        wait_for(lambda: len(webhook.notices) == 2)
    assert "inaccessible files" in webhook.notices[0]["summary"]
    assert take_kinds(webhook, "server") == [("relay", "dwh"), ("recovered", "dwh")]


def test_waiting_behind_another_relay_is_no_outage(relay, serve, webhook):
    relay.section("relay", outage_after="0s")
    serve().peer.on("etlrelay.relay_hold_lease", lambda _: Rows(
        "relay_id nvarchar(200), relay_name nvarchar(400)", [("other", "etl02")]))
    assert "etl02" in relay.once(expect=1).stderr
    assert webhook.notices == []
