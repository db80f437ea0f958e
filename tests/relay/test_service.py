"""Reloads, and what the service manager hears."""

import pathlib
import signal
import socket
import threading
import urllib.request

import pytest

import fakes
from fakes.service import Reply
from harness.engine import free_port
from harness.relay import TIMEOUT_S, failed_run, wait_for


@pytest.fixture(autouse=True)
def no_settling(relay):
    relay.section("relay", settle=0)


def runs(webhook):
    return sorted(notice["execution_id"] for notice in webhook.notices)


def test_a_reload_adds_and_changes_channels(relay, webhook, start):
    with relay.service() as process:
        relay.emit(*failed_run("before", package="A"))
        wait_for(lambda: webhook.notices)
        added = start(fakes.Webhook())
        relay.section("channel added", type="webhook", url=added.url)
        relay.section("channel hook", packages="Other")
        assert relay.reload(process)
        relay.emit(*failed_run("after", package="B"))
        wait_for(lambda: added.notices)
    assert (runs(webhook), runs(added)) == (["before"], ["after"])


@pytest.mark.parametrize("header, settings, reason", [
    ("channel hook", {"notfy": "all"}, "did you mean 'notify'"),
    ("channel hook", {"secret": None, "secret_file": "absent"}, "No such file"),
    ("relay", {"spool": "other.db"}, "takes a restart")])
def test_a_bad_file_keeps_the_old_settings_and_says_why(relay, webhook, header, settings, reason):
    relay.section("relay", mask="OLD-\\d+")
    old = relay.config.read_text()
    with relay.service() as process:
        relay.section("relay", mask="NEW-\\d+")
        relay.section(header, **settings)
        assert not relay.reload(process)
        relay.config.write_text(old.replace("mask", "# mask"))
        relay.emit(*failed_run(message="OLD-1 and NEW-2 clash"))
        wait_for(lambda: webhook.notices)
    assert reason in relay.log.read_text()
    assert webhook.notices[0]["error"] == "*** and NEW-2 clash"


def test_a_reload_replaces_the_masks(relay, webhook):
    relay.section("relay", mask="OLD-\\d+")
    with relay.service() as process:
        relay.section("relay", mask="NEW-\\d+")
        assert relay.reload(process)
        relay.section("relay", mask=None)
        relay.emit(*failed_run(message="OLD-1 and NEW-2 clash"))
        wait_for(lambda: webhook.notices)
    assert webhook.notices[0]["error"] == "OLD-1 and *** clash"


def test_a_slow_send_is_not_repeated_and_delays_no_other_channel(relay, webhook, start):
    slow, released = start(fakes.Webhook()), threading.Event()
    slow.script(Reply(until=released))
    relay.section("channel slow", type="webhook", url=slow.url)
    with relay.service() as process:
        relay.emit(*failed_run("first", package="A"))
        wait_for(lambda: slow.notices)
        assert relay.reload(process) and relay.reload(process)
        relay.emit(*failed_run("second", package="B"))
        wait_for(lambda: len(webhook.notices) == 2)
        assert slow.requests[0].status is None
        released.set()
        wait_for(lambda: len(slow.notices) == 2 and not relay.json("queue"))
    assert runs(slow) == runs(webhook) == ["first", "second"]


def test_a_stop_after_a_reload_still_records_the_reply(relay, webhook):
    webhook.script(Reply(delay=1))
    with relay.service() as process:
        relay.emit(*failed_run())
        wait_for(lambda: webhook.notices)
        assert relay.reload(process)
    assert relay.json("queue") == []


@pytest.mark.parametrize("status, left", [(None, []), (503, ["parked"])])
def test_a_removed_channels_last_send_is_parked_only_if_it_fails(relay, webhook, status, left):
    released = threading.Event()
    webhook.always(Reply(status, until=released))
    with relay.service() as process:
        relay.emit(*failed_run())
        wait_for(lambda: webhook.requests)
        del relay.sections["channel hook"]
        relay.section("relay")
        assert relay.reload(process)
        released.set()
        wait_for(lambda: [item["state"] for item in relay.json("queue")] == left)


def test_a_summary_in_flight_survives_a_reload(relay, webhook, gemini):
    released = threading.Event()
    gemini.script(Reply(until=released))
    with relay.service() as process:
        relay.emit(*failed_run())
        wait_for(lambda: gemini.requests)
        assert relay.reload(process)
        released.set()
        wait_for(lambda: webhook.notices)
    assert [notice["summary_source"] for notice in webhook.notices] == ["model"]


def test_the_dashboard_keeps_its_port(relay):
    port = free_port()
    relay.section("web", listen=f"127.0.0.1:{port}")
    with relay.service() as process:
        for _ in range(2):
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/healthz") as reply:
                assert reply.read() == b"ok\n"
            assert relay.reload(process)
    assert "no dashboard" not in relay.log.read_text()


def test_reloads_amid_a_burst_lose_and_double_nothing(relay, webhook):
    names = [f"run-{number:03}" for number in range(120)]
    webhook.always(Reply(delay=0.05))
    with relay.service() as process:
        relay.emit(*(each for name in names for each in failed_run(name)))
        while len(webhook.notices) < len(names):
            assert relay.reload(process)
        wait_for(lambda: not relay.json("queue"))
        descriptors = len(list(pathlib.Path(f"/proc/{process.pid}/fd").iterdir()))
    assert runs(webhook) == names and descriptors < 40


@pytest.mark.parametrize("abstract", ["", "@"])
def test_the_service_manager_hears_of_each_state(relay, abstract):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        relay.environment["NOTIFY_SOCKET"] = address = f"{abstract}{relay.folder}/notify"
        manager.bind(address.replace("@", "\0"))
        manager.settimeout(TIMEOUT_S)

        def next_state():
            while (message := manager.recv(4096).decode()) == "WATCHDOG=1":
                continue
            return message

        with relay.service() as process:
            assert next_state().startswith("READY=1\nSTATUS=Running\n")
            assert [manager.recv(4096) for _ in range(2)] == [b"WATCHDOG=1"] * 2
            relay.section("relay", settle="soon")
            process.send_signal(signal.SIGHUP)
            assert next_state().startswith("RELOADING=1\n")
            assert next_state().startswith("READY=1\nSTATUS=Running on the old settings")
            relay.section("relay", settle="2s")
            process.send_signal(signal.SIGHUP)
            assert next_state().startswith("RELOADING=1\n")
            assert next_state().startswith("READY=1\nSTATUS=Running\n")
        assert next_state().startswith("STOPPING=1\n")
