"""The collectors, on stand-ins for msdb and SSISDB."""

import contextlib
import random
import statistics
import time

import fakes
from harness.msdb import FAILED, Msdb
from harness.relay import NULL_ERROR, wait_for
from harness.source_fixtures import collect_batch, stand_in
from harness.ssisdb import Ssisdb

from . import report, seconds_of
from .with_engine import installed


@contextlib.contextmanager
def with_sources(engine):
    with stand_in(engine, Msdb) as msdb, stand_in(engine, Ssisdb) as ssisdb:
        with installed(engine) as (db, relay):
            relay.section("server dwh", msdb_database=msdb.name, catalog_database=ssisdb.name)
            yield db, relay, msdb, ssisdb


def idle_pass(db, source):
    """The relay's calls for one source."""
    is_agent = isinstance(source, Msdb)
    db.run("EXEC etlrelay.relay_survey_source %s, %s", "agent" if is_agent else "ssisdb",
           source.name)
    assert collect_batch(db, source) == "nothing"
    if is_agent:
        db.run("EXEC etlrelay.relay_list_jobs %s", source.name)


def idle(engine, rounds=100):
    """Two servers' worth of 20 jobs and packages, timed in turns so that both see the same load."""
    with with_sources(engine) as small, with_sources(engine) as large:
        for (_, relay, msdb, ssisdb), rows in ((small, 1000), (large, 1000000)):
            msdb.fill(20, rows // 40, minutes_apart=1)
            ssisdb.fill(20, rows // 20, minutes_apart=1)
            report(f"first start on {rows:,} rows of each source",
                   f"{seconds_of(relay.once):.1f} s")
        for name, index in (("Agent", 2), ("catalog", 3)):
            few, many = map(statistics.median, zip(*(
                [seconds_of(idle_pass, server[0], server[index]) for server in (small, large)]
                for _ in range(rounds))))
            report(f"idle pass, {name}, 1,000 and 1,000,000 rows",
                   f"{few * 1e3:.1f} ms, {many * 1e3:.1f} ms, {many / few:.2f}x", "at most 2x",
                   many <= 2 * few)


def collect_history(db, source):
    """Holds each batch's events back, as the next waits for the outbox to drain."""
    while collect_batch(db, source) != "nothing":
        db.run("UPDATE etlrelay.outbox SET status = 'claimed' WHERE status = 'waiting'")


def learning(engine):
    """The server's part, and then the relay's, which takes over the events held back."""
    with with_sources(engine) as (db, relay, msdb, ssisdb):
        for name, source in (("packages", ssisdb), ("jobs", msdb)):
            source.fill(300, 63)
            report(f"9 weeks of 300 {name}, into the outbox",
                   f"{seconds_of(collect_history, db, source):.1f} s")
        events = db.value("SELECT COUNT(*) AS n FROM etlrelay.outbox")
        report(f"their {events:,} events, through the relay", f"{seconds_of(relay.once):.1f} s")


def latency(engine, runs=10):
    """From just before the row that ends a failed run is sent until the receiver has a request.
    The first includes connecting, and the engine's compiling of the procedures."""
    pauses = random.Random(1)
    with with_sources(engine) as (db, relay, msdb, ssisdb), fakes.Webhook() as hook:
        relay.section("channel hook", type="webhook", url=hook.url, notify="failed")
        relay.once()

        def failing_job(name):
            job = msdb.add_job(name)
            return lambda: job.finish(FAILED, f"{name}: {NULL_ERROR}")

        def failing_execution(name):
            execution = ssisdb.start(name)
            execution.error(f"{name}: {NULL_ERROR}")
            return lambda: execution.finish(4)

        with relay.service():
            for source, prepare in (("job", failing_job), ("execution", failing_execution)):
                delays = []
                for number in range(runs):
                    fail, told = prepare(f"{source} {number}"), len(hook.notices)
                    time.sleep(pauses.uniform(0, 2))
                    start = time.monotonic()
                    fail()
                    wait_for(lambda: len(hook.notices) > told)
                    delays.append(hook.requests[-1].time - start)
                report(f"failed {source}, commit to webhook",
                       f"first {delays[0]:.1f} s, then median "
                       f"{statistics.median(delays[1:]):.1f} s, most {max(delays[1:]):.1f} s",
                       "within 10 s", max(delays) < 10)
