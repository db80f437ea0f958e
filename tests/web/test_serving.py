"""The [web] section, the server's life, and /healthz."""

import base64
import contextlib
import http.client
import select
import socket
import sqlite3
import ssl
import time

import pytest

from harness.dashboard import Dashboard, serving
from harness.relay import failed_run, wait_for

PASSWORD = "correct horse bättery"


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


@pytest.mark.parametrize("settings, advice", [
    (dict(listen="8377"), "an IP address and a port"),
    (dict(listen="etl.example.com:8377"), "an IP address and a port"),
    (dict(listen="127.0.0.1:70000"), "an IP address and a port"),
    (dict(listen="0.0.0.0:8377", behind_proxy="yes"), "add password"),
    (dict(listen="[::]:8377", password=PASSWORD), "add certificate_file"),
    (dict(public_url="https://etl.example.com"), "add password"),
    (dict(public_url="http://me:secret@localhost"), "take out its user name"),
    (dict(password="short"), "at least 12 characters"),
    (dict(key_file="etlrelay.conf"), "both certificate_file and key_file"),
    (dict(certificate_file="etlrelay.conf", key_file="etlrelay.conf"), "PEM"),
])
def test_an_unsafe_or_wrong_section_is_refused(relay, settings, advice):
    relay.section("web", **settings)
    [fault] = relay.run("check", expect=2).stderr.splitlines()
    assert advice in fault


def test_nothing_listens_without_the_section_or_with_once(relay):
    with relay.service():
        assert "dashboard" not in relay.log.read_text()
    relay.section("web", listen="127.0.0.1:0")
    assert "dashboard" not in relay.once().stderr


def test_a_taken_port_stops_no_alert_and_is_tried_again(relay, webhook):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        relay.section("web", listen=f"localhost:{taken.getsockname()[1]}")
        with relay.service() as process:
            relay.emit(*failed_run())
            wait_for(lambda: webhook.notices)
            taken.close()
            wait_for(lambda: "dashboard at" in relay.log.read_text())
            assert Dashboard(relay, process).request("/healthz").text == "ok\n"
    assert relay.log.read_text().count("Address already in use") == 1


def test_tls_and_a_password_guard_all_but_healthz(relay, authority):
    (relay.folder / "site.pem").write_bytes(authority.server_pem())
    with serving(relay, ssl.create_default_context(cafile=authority.ca_file), password=PASSWORD,
                 certificate_file="site.pem", key_file="site.pem") as site:
        assert site.url.startswith("https://") and site.request("/healthz").status == 200
        for path in ("/", "/api/status", "/metrics"):
            for headers in ({}, basic("admin", PASSWORD + "!"), basic("root", PASSWORD),
                            {"Authorization": "Basic ???"}):
                assert site.request(path, headers=headers).status == 401
            assert site.request(path, headers=basic("admin", PASSWORD)).status == 200


@contextlib.contextmanager
def mistyping(site, times):
    """Connections that have each sent a wrong password."""
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", site.port))) for _ in range(times)]
        for connection in connections:
            connection.request("GET", "/api/status", headers=basic("admin", "mistyped"))
        yield connections


def test_each_wrong_password_delays_the_next_try_but_refuses_no_right_one(relay):
    with serving(relay, password=PASSWORD) as site:
        began = time.monotonic()
        with mistyping(site, 5) as connections:
            assert [each.getresponse().status for each in connections] == [401] * 5
        site.headers = basic("admin", PASSWORD)
        assert site.post("mute", {"pattern": "Stock", "for": "1h"})
        assert time.monotonic() - began > 0.99


def test_passwords_that_wait_hold_up_no_other_request_and_no_stop(relay):
    with serving(relay, password=PASSWORD) as site, mistyping(site, 100) as connections:
        assert (site.request("/healthz").status, site.request("/").status) == (200, 401)
        answered, _, _ = select.select([each.sock for each in connections], [], [], 0)
        assert len(answered) < 100
        site.process.terminate()
        assert site.process.wait(15) == 0


def test_a_reload_serves_the_new_settings_on_the_same_port(relay):
    with serving(relay) as site, socket.create_connection(("127.0.0.1", site.port)):
        site.get("status")
        relay.section("web", listen=f"127.0.0.1:{site.port}", password=PASSWORD)
        assert relay.reload(site.process)
        wait_for(lambda: relay.log.read_text().count("dashboard at") == 2)
        site.get("status", 401)
    assert "no dashboard" not in relay.log.read_text()


def test_healthz_fails_while_the_relay_cannot_commit_or_is_stuck(relay):
    with serving(relay) as site, sqlite3.connect(relay.spool, isolation_level=None) as spool:
        def wait_until(status, words):
            wait_for(lambda: (got := site.request("/healthz")).status == status
                     and words in got.text)
        spool.execute("CREATE TRIGGER full BEFORE INSERT ON notifications"
                      " BEGIN SELECT raise(ABORT, 'disk full'); END")
        relay.emit(*failed_run())
        wait_until(503, "cannot write")
        spool.execute("DROP TRIGGER full")
        wait_until(200, "ok")
        spool.execute("BEGIN IMMEDIATE")
        wait_until(503, "stuck")
        spool.execute("COMMIT")
        wait_until(200, "ok")
