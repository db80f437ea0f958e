"""What the relay holds when it has nothing to do."""

import contextlib
import pathlib
import time

import fakes
from fakes.tds import Outbox, Peer, Rows
from harness.relay import NULL_ERROR, wait_for

from . import cpu_seconds, memory_mb, report, scratch_relay, sized
from .with_engine import installed

WATCHED_S = sized(30, 10)


def watch(service):
    """Its resident MB, and its share of a core."""
    time.sleep(5)
    before = cpu_seconds(service.pid)
    time.sleep(WATCHED_S)
    busy = (cpu_seconds(service.pid) - before) / WATCHED_S
    return memory_mb(service, "VmRSS"), busy


def report_idle(name, relay, log_an_error, max_mb=None):
    """After a failure has gone through the model and three channels, all over TLS."""
    with contextlib.ExitStack() as stack:
        authority = stack.enter_context(fakes.Authority())
        hook, chat, sheet, model = (
            stack.enter_context(fake(tls=authority.server()))
            for fake in (fakes.Webhook, fakes.Telegram, fakes.Sheets, fakes.Gemini))
        sheet.write_key(relay.folder / "key.json")
        for header, fake, settings in [
                ("channel hook", hook, dict(type="webhook")),
                ("channel chat", chat, dict(type="telegram", token=chat.token,
                                            chat_id=chat.chat_id)),
                ("channel sheet", sheet, dict(type="sheets", key_file="key.json",
                                              spreadsheet_id=sheet.spreadsheet_id)),
                ("summary", model, dict(api_key=model.api_key))]:
            relay.section(header, url=fake.url, ca_file=authority.ca_file, **settings)
        service = stack.enter_context(relay.service())
        log_an_error()
        wait_for(lambda: hook.notices and chat.messages and sheet.rows())
        resident, busy = watch(service)
        report(name, f"{resident:.1f} MB resident, {busy:.2%} of a core",
               f"at most {max_mb} MB and 2%" if max_mb else "at most 2%",
               busy < 0.02 and (not max_mb or resident <= max_mb))


def idle(engine):
    with installed(engine) as (db, relay):
        report_idle("idle, one server", relay,
                    lambda: db.call("log_error", "run", "SalesETL", NULL_ERROR))


def add_idle_sources(peer):
    """Agent with 20 scheduled jobs, and a catalog."""
    peer.on("etlrelay.relay_survey_source", lambda _: Rows(
        "access nvarchar(10), newest_id bigint, agent_state nvarchar(10)",
        [("readable", 1000, "running")]))
    peer.on("etlrelay.relay_collect", lambda _: Rows("is_left nvarchar(10)", [("nothing",)]))
    peer.on("etlrelay.relay_list_jobs", lambda _: Rows(
        "job_id nvarchar(36), job nvarchar(128), is_enabled int, next_run_at nvarchar(30)",
        [(str(number), f"Job {number}", 1, "2099-01-01T02:00:00.000Z") for number in range(20)]))


def with_scripted_servers(name, count, max_mb=None):
    """No test certificate chains to the system's authorities, so they are copied beside ours."""
    with scratch_relay() as relay, fakes.Authority() as ours, contextlib.ExitStack() as stack:
        bundle = pathlib.Path("/etc/ssl/certs/ca-certificates.crt").read_text()
        (relay.folder / "all.pem").write_text(bundle + ours.ca_file.read_text())
        outboxes = []
        for number in range(count):
            peer = stack.enter_context(Peer(tls=ours.server()))
            relay.section(f"server sql{number}", host=peer.host, port=peer.port, user=peer.user,
                          password=peer.password, database=peer.database, ca_file="all.pem")
            outboxes.append(Outbox(peer))
            add_idle_sources(peer)

        def log_an_error():
            wait_for(lambda: all(each.peer.called("etlrelay.relay_collect") for each in outboxes))
            outboxes[0].add_error("run", NULL_ERROR)

        report_idle(name, relay, log_an_error, max_mb)


def idle_with_system_authorities():
    with_scripted_servers("idle, one server, the system's authorities", 1)


def idle_fleet():
    with_scripted_servers("idle, 50 servers, the system's authorities", 50, 40)
