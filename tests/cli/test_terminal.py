"""Tables, colour and progress."""

import contextlib
import json
import os
import subprocess
import unicodedata

import pytest

from harness.relay import BINARY, event, failed_run

RED = "\x1b[1;31m"


def on_terminal(relay, *arguments, stdin="", **environment):
    """All that a person would see."""
    master, slave = os.openpty()
    (relay.folder / "input").write_text(stdin)
    with (relay.folder / "input").open() as source, subprocess.Popen(
            relay.command(*arguments), stdin=source, stdout=slave, stderr=slave,
            env={**relay.environment, **environment}):
        os.close(slave)
        seen = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(master, 65536):
                seen += chunk
    os.close(master)
    return seen.decode()


def width(text):
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) == "W")
               for each in text)


def test_columns_line_up_whatever_the_script(relay):
    for name in ("Sales", "売上データ", "Cafe\u0301", "🚚 Stock"):
        relay.run("mute", name, "--for", "1h")
    heading, *lines = relay.run("mute").stdout.splitlines()
    assert [width(line.partition("any")[0]) for line in lines] == [heading.index("SERVER")] * 4
    assert not any(line.endswith(" ") for line in lines)


@pytest.mark.parametrize("command", [["status"], ["show", "SalesETL"], ["ack", "*"], ["queue"]])
def test_colour_is_only_for_a_terminal_that_wants_it(relay, webhook, command):
    webhook.always(webhook.GONE)
    relay.once(*failed_run(), expect=1)
    assert "\x1b[" in on_terminal(relay, *command, NO_COLOR="")
    assert "\x1b" not in relay.run(*command).stdout
    for refusal in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
        assert "\x1b" not in on_terminal(relay, *command, **refusal)
    assert "\x1b" not in on_terminal(relay, *command, "--json")


def test_users_text_cannot_drive_the_terminal(relay, webhook):
    name = "A\x1b]0;title\x07\x9b2J\r\u202eB"
    webhook.always(webhook.GONE)
    relay.once(*failed_run(package=name, message=name + " password=hunter2"), expect=1)
    relay.run("mute", name, "--for", "1h", "--reason", name)
    for command in (["status"], ["show", "run-1"], ["queue"], ["mute"], ["ack", "*"]):
        seen = on_terminal(relay, *command, NO_COLOR="1").replace("\r\n", "")
        assert "title" in seen and seen.isprintable() and "hunter2" not in seen


def test_progress_is_only_for_a_terminal_and_is_wiped(relay):
    lines = "".join(json.dumps(event("run_started", str(n))) + "\n" for n in range(1200))
    seen = on_terminal(relay, "emit", stdin=lines)
    assert "Events stored: 1,200" in seen and seen.endswith("\r\x1b[K")
    assert relay.run("emit", stdin=lines).stderr == ""


def test_check_says_what_it_is_waiting_for(relay, webhook):
    webhook.always(webhook.GONE)
    seen = on_terminal(relay, "check", "--send")
    assert f"Checking channel hook\x1b[?7h\r\x1b[K{RED}FAILED" in seen


def test_emit_tells_a_person_but_no_script_that_no_relay_runs(relay):
    lines = "".join(json.dumps(each) + "\n" for each in failed_run())
    [hint] = on_terminal(relay, "emit", stdin=lines).splitlines()
    assert "no relay is running" in hint and hint.endswith(f"{BINARY} -c {relay.config} run")
    assert on_terminal(relay, "emit") == ""
    result = relay.run("emit", stdin=lines)
    assert result.stdout + result.stderr == ""
    with relay.service():
        assert on_terminal(relay, "emit", stdin=lines) == ""


def test_show_says_when_a_run_waits_for_a_relay(relay):
    relay.emit(*failed_run())
    result = relay.run("show", "SalesETL")
    assert "no relay is running" in result.stderr and "no relay" not in result.stdout
    relay.once()
    assert relay.run("show", "SalesETL").stderr == ""


def test_a_person_is_told_how_to_get_the_dashboard(relay):
    advice = "add [web] to have it at http://127.0.0.1:8377/"
    assert advice in relay.run("init", relay.folder / "new.conf").stdout
    assert advice in on_terminal(relay, "check") and advice not in relay.run("check").stdout
    master, slave = os.openpty()
    with subprocess.Popen(relay.command("run"), stderr=slave, env=relay.environment) as process:
        os.close(slave)
        with open(master) as screen:
            first = screen.readline()
            process.kill()
    assert advice in first
    relay.section("web")
    assert advice not in on_terminal(relay, "check")
