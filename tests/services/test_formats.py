"""How channels show notices that take long to come by. Each is put in the spool ready-made."""

import contextlib
import html
import json
import sqlite3

import pytest

from fakes import Reply
from harness.relay import failed_run

AT = "2027-01-02T03:04:05.000Z"


def deliver(relay, fake, *notices):
    """Holds back a failure for each notice, and swaps the two."""
    if hasattr(fake, "mails"):
        fake.script("MAIL", *["451 Later"] * len(notices))
    else:
        fake.script(*[Reply(503)] * len(notices))
    for n in range(len(notices)):
        relay.emit(*failed_run(f"run-{n}", f"Error {'x' * n}y", f"Feed{n}"))
    relay.once(expect=1)
    with contextlib.closing(sqlite3.connect(relay.spool)) as spool, spool:
        rows = spool.execute("SELECT id FROM notifications ORDER BY id").fetchall()
        for (row,), notice in zip(rows, notices, strict=True):
            whole = {"id": f"n{row}", "kind": "failed", "at": AT, "server": "dwh",
                     "package": "Master", **notice}
            spool.execute("UPDATE notifications SET body = ? WHERE id = ?",
                          (json.dumps(whole), row))
    relay.once()


def test_a_failure_mail_attaches_its_errors_numbered(relay, mail):
    deliver(relay, mail, {"errors_left_out": 7, "errors": [
        {"at": AT, "package": "Child", "source": "Load", "message": "Один\ntwo\r\n.\rfour\x1b\n"},
        {"at": AT, "package": "Master", "source": None, "message": "The child failed."}]})
    [file] = mail.mails[0].iter_attachments()
    assert file.get_filename() == "Master-errors.txt"
    assert mail.mails[0].get_body(("html",)) and mail.mails[0].get_body(("plain",)) is not file
    assert file.get_payload(decode=True).decode().split("\r\n") == [
        "\ufeffMaster failed on dwh", "",
        "1.", "Package: Child", "Source:  Load", "Time:    2027-01-02 03:04:05 UTC", "Message:",
        "    Один", "    two", "    .", "    four", "",
        "2.", "Package: Master", "Source:  Master", "Time:    2027-01-02 03:04:05 UTC", "Message:",
        "    The child failed.", "",
        "Errors not listed here: 7", ""]


def test_too_many_errors_for_a_mail_are_counted(relay, mail):
    error = {"at": AT, "package": "Child", "message": "e" * 1_000_000}
    deliver(relay, mail, {"package": 'a"/b', "errors": [error] * 9})
    [file] = mail.mails[0].iter_attachments()
    assert file.get_filename() == "errors.txt"
    assert file.get_content().endswith("Errors not listed here: 4\r\n")


def test_the_mails_of_an_incident_share_a_thread(relay, mail):
    deliver(relay, mail, {"incident": "a"}, {"incident": "a", "kind": "recovered"})
    first, second = mail.mails
    assert first["References"] == second["References"] == second["In-Reply-To"] is not None
    assert first["Message-ID"] != second["Message-ID"]


def test_a_report_brings_its_own_subject_and_bodies(relay, mail):
    page = "<!DOCTYPE html>\n<p>" + "All is well &amp; done. " * 100
    deliver(relay, mail, {"kind": "report", "title": "Daily report\r\nBcc: x", "html": page,
                          "text": "Jobs  Failed\n  12       0\n"})
    [message] = mail.mails
    assert message["Subject"] == "Daily report  Bcc: x"
    assert message.get_body(("html",)).get_content() == page
    assert message.get_body(("plain",)).get_content() == "Jobs  Failed\r\n  12       0\r\n"


@pytest.mark.parametrize("channel, room, character", [
    ("slack", 6000, "&"), ("teams", 5000, "語"), ("mail", 12000, '"')])
def test_a_digests_room_survives_the_worst_escaping(relay, request, channel, room, character):
    fake = request.getfixturevalue(channel)
    deliver(relay, fake, {"notes": [character * 500] * ((room + 1500) // 500)})
    shown = fake.mails[0].get_body().get_content() if channel == "mail" else fake.messages[0]
    assert len(shown.encode()) < 102_000
    assert html.unescape(shown).count(character * 500) == (room + 1500) // 500


@pytest.mark.parametrize("channel", ["slack", "teams"])
def test_a_chat_message_that_is_too_long_ends_in_a_mark(relay, request, channel):
    fake = request.getfixturevalue(channel)
    deliver(relay, fake, {"notes": ["n" * 1000] * 50})
    assert fake.messages[0].endswith("[…]")


@pytest.mark.parametrize("incident", ["dwh/Master", "語" * 100])
def test_a_recovery_resolves_the_incidents_alert(relay, pagerduty, incident):
    deliver(relay, pagerduty, {"incident": incident}, {"incident": incident, "kind": "recovered"})
    assert [each["event_action"] for each in pagerduty.events] == ["trigger", "resolve"]
    assert pagerduty.alerts == {}


@pytest.mark.parametrize("kind, severity", [
    ("late", "error"), ("anomaly", "warning"), ("relay", "critical")])
def test_an_alerts_severity_follows_its_kind(relay, pagerduty, kind, severity):
    deliver(relay, pagerduty, {"incident": "a", "kind": kind, "notes": ["語" * 1200] * 200})
    assert pagerduty.alerts["a"]["severity"] == severity


def test_the_dashboards_address_is_a_link(relay, telegram, slack, teams, mail):
    relay.section("web", public_url="http://localhost:9")
    relay.once(*failed_run())
    url = slack.requests[0].json["attachments"][0]["title_link"]
    assert url.startswith("http://localhost:9/#/runs/")
    assert f"Details: {url}" in telegram.requests[0].json["text"]
    assert json.dumps({"type": "Action.OpenUrl", "url": url}) in json.dumps(teams.requests[0].json)
    assert f'<a href="{url}">' in mail.mails[0].get_body(("html",)).get_content()
