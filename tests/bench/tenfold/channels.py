"""The CPU time of a whole `run --once` that sends to one channel. By the clock, it would show only
the pace that the service allows."""

import contextlib

import fakes
from harness.relay import NULL_ERROR, event, failed_run

from .. import scratch_relay
from .growth import FLAT, LINEAR, command_cpu_seconds, compare

ERRORS, STORM, SINGLY, SHEET_ROWS = 10, 30, 5, 5000
WITH_DIGESTS = ("email", "slack", "teams", "telegram")


def _email(relay, stack):
    authority = stack.enter_context(fakes.Authority())
    fake = stack.enter_context(fakes.MailServer(authority.server()))
    return {"host": fake.host, "port": fake.port, "user": fake.user, "password": fake.password,
            "ca_file": authority.ca_file, "to": "ops@example.com", "from": fake.user}


def _sheets(relay, stack, rows=0):
    fake = stack.enter_context(fakes.Sheets())
    fake.write_key(relay.folder / "key.json")
    fake.tabs["Sheet1"] += [[f"{n:032}"] * 8 for n in range(rows)]
    return dict(url=fake.url, key_file="key.json", spreadsheet_id=fake.spreadsheet_id)


def _served(kind, **attributes):
    """Each setting is the fake's attribute of the name given."""
    def settings(relay, stack):
        fake = stack.enter_context(kind())
        return {key: getattr(fake, name) for key, name in attributes.items()}
    return settings


TYPES = {"console": lambda relay, stack: {}, "email": _email,
         "pagerduty": _served(fakes.PagerDuty, url="url", routing_key="routing_key"),
         "sheets": _sheets, "slack": _served(fakes.Slack, url="hook"),
         "teams": _served(fakes.Teams, url="hook"),
         "telegram": _served(fakes.Telegram, url="url", token="token", chat_id="chat_id"),
         "webhook": _served(fakes.Webhook, url="url")}


def _sending(name, events, **options):
    with scratch_relay() as relay, contextlib.ExitStack() as stack:
        relay.section("channel out", type=name, **TYPES[name](relay, stack, **options))
        relay.emit(*events)
        return command_cpu_seconds(relay, "run", "--once")


def _errors(count):
    return [event("error", task=f"Load {n}", message=f"{n}: {NULL_ERROR}") for n in range(count)]


def _failures(count):
    return [each for n in range(count) for each in failed_run(f"run-{n}", package=f"Load_{n}")]


def measure():
    print("channels, CPU of run --once")
    for name in TYPES:
        compare(f"{name}, {ERRORS} and {10 * ERRORS} errors in a notice", LINEAR,
                lambda scale: _sending(name, _errors(ERRORS * scale)), rounds=2)
        count, form = (STORM, "in a digest") if name in WITH_DIGESTS else (SINGLY, "one by one")
        compare(f"{name}, {count} and {10 * count} failures {form}", LINEAR,
                lambda scale: _sending(name, _failures(count * scale)), rounds=1)
    compare(f"sheets, a tab of {SHEET_ROWS:,} and {10 * SHEET_ROWS:,} rows", FLAT,
            lambda scale: _sending("sheets", failed_run(), rows=SHEET_ROWS * scale), rounds=2)
