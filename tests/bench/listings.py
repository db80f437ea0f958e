"""Pages and listings with a million observations stored."""

import contextlib
import datetime
import multiprocessing
import pathlib
import random
import resource
import sqlite3
import statistics
import time

import fakes
from harness.dashboard import serving
from harness.relay import NULL_ERROR, failed_run
from harness.timeline import load

from . import memory_mb, report, scratch_relay, seconds_of, sized
from .embedded import lines

PACKAGES, COPIES, HOURS_EACH = 500, sized(100, 5), 7


def _executions(count):
    """One in five is of one package, one in four is in the catalog too, and one in 30 fails."""
    chance = random.Random(5)
    now = datetime.datetime.now(datetime.timezone.utc)
    for n in range(count):
        began = now - datetime.timedelta(hours=HOURS_EACH * (1 - n / count), minutes=1)
        number = 0 if n % 5 == 0 else chance.randrange(PACKAGES)
        shared = dict(package=f"Package{number}", server="dwh", server_execution_id=n + 1,
                      error=NULL_ERROR if chance.random() < 1 / 30 else None)
        yield load(began, 2, rows={"rows_loaded": chance.randrange(900, 1100)}, **shared)
        if n % 4 == 0:
            yield load(began, 2, seen_by="catalog", **shared)


def _copy_into_the_past(path):
    """Emitting and delivering a million runs would take many minutes."""
    with contextlib.closing(sqlite3.connect(path)) as spool, spool:
        spool.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
        tables = ("observations", "executions", "events", "notifications", "deliveries",
                  "incidents")
        step = spool.execute("SELECT max((SELECT max(id) FROM events),"
                             " (SELECT max(id) FROM notifications))").fetchone()[0]
        changes = {
            "public_key": "lower(hex(randomblob(16)))", "external_id": "external_id || '-' || n",
            "external_id_hash": "random()", "catalog_id": "catalog_id + n * 100000",
            "closed_at": "last_at", "remind_at": "NULL", "stable_at": "NULL",
            **{name: f"{name} - n * {HOURS_EACH * 3600000}" for name in (
                "first_at", "last_at", "started_at", "finished_at", "created_at", "opened_at")},
            **{name: f"{name} + n * {step}" for name in (
                "id", "observation_id", "execution_id", "last_event_id", "notification_id",
                "incident_id")}}
        for table in tables:
            changes["public_id"] = f"lower(hex(randomblob({6 if table == 'incidents' else 16})))"
            columns = [row[1] for row in spool.execute(f"PRAGMA table_info({table})")]
            for copy in range(1, COPIES):
                spool.execute(
                    f"INSERT INTO {table} SELECT {', '.join(changes.get(c, c) for c in columns)}"
                    f" FROM {table}, (SELECT {copy} AS n) WHERE {columns[0]} <= {step}")
        spool.execute("UPDATE state SET value = (SELECT max(id) FROM events)"
                      " WHERE name = 'event cursor of relay'")


def fill(relay, hook):
    relay.section("channel hook", type="webhook", url=hook.url)
    relay.section("channel screen", type="console", notify="succeeded")
    relay.run("emit", stdin=lines(each for run in _executions(8000) for each in run))
    relay.once()
    _copy_into_the_past(relay.spool)


def _time(name, processor_seconds, action, *arguments, rounds=11):
    """The processor's time tells a slow query from a busy machine."""
    before = processor_seconds()
    ms = statistics.median(seconds_of(action, *arguments) for _ in range(rounds)) * 1e3
    busy_ms = (processor_seconds() - before) / rounds * 1e3
    report(f"  {name}", f"{ms:.0f} ms, {busy_ms:.0f} ms on a processor", "under 100 ms", ms < 100)


def _of_commands():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _of_threads(process):
    return sum(int(path.read_text().split()[0])
               for path in pathlib.Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def _time_commands(relay, notice):
    for words in (["status"], ["queue"], ["runs"], ["runs", "--status", "failed"],
                  ["runs", "--status", "cancelled"], ["runs", "Package0"], ["show", "Package0"],
                  ["show", notice["incident"]], ["show", notice["id"]]):
        _time(f"etlrelay {' '.join(words)[:30]}", _of_commands, relay.run, *words)


def _pages(site):
    """The calls that each page makes."""
    [failed] = site.get("runs", status="failed", limit=1)["runs"]
    [busiest] = site.get("loads", pattern="Package0")["loads"]

    def ago(days):
        return datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=days)
    pages = {"overview": ["runs?status=running&limit=20", "due?limit=6", "timeline"],
             "overview, a week": [f"timeline?from={ago(7):%Y-%m-%dT%H:%M:%SZ}"],
             "runs": ["runs"], "runs, problems": ["runs?status=problems"],
             "runs, 20 days back": [f"runs?before={int(ago(20).timestamp() * 1000)}-0"],
             "runs, searched": ["runs?pattern=*age1*"], "a run": [f"runs/{failed['run']}"],
             "packages": ["loads"], "the busiest package": [f"loads/{busiest['load']}"],
             "health": ["queue"]}
    return {"/metrics": ["/metrics"], "/api/timeline?limit=1000": ["/api/timeline?limit=1000"], **{
        name: [f"/api/{call}" for call in ("status", *calls)] for name, calls in pages.items()}}


def _fetch(site, paths):
    assert all(site.request(path).status == 200 for path in paths)


def _alert_ms(relay, hook, name):
    times = []
    for n in range(40):
        count, start = len(hook.notices), time.perf_counter()
        relay.emit(*failed_run(f"{name}-{n}"))
        while len(hook.notices) == count:
            time.sleep(0.001)
        times.append((time.perf_counter() - start) * 1e3)
        time.sleep(random.random() / 40)
    return statistics.median(times)


def _time_alerts(relay, hook, site, pages):
    """The reader is a process, as a thread would hold up the receiver in this one."""
    forking = multiprocessing.get_context("fork")
    alone, done = _alert_ms(relay, hook, "alone"), forking.Event()

    def browse():
        while not done.is_set():
            _fetch(site, sum(pages.values(), []))
    browser = forking.Process(target=browse)
    browser.start()
    try:
        beside = _alert_ms(relay, hook, "beside")
    finally:
        done.set()
        browser.join()
    assert browser.exitcode == 0
    report("  emit to webhook", f"{alone:.0f} ms; {beside:.0f} ms while pages load",
           "within a tick of 25 ms", beside < alone + 25)


def measure(relay, hook):
    report("executions stored", f"{relay.json('status')['runs']:,}, of {PACKAGES} packages")
    _time_commands(relay, hook.notices[0])
    with serving(relay) as site:
        pages = _pages(site)
        for name, paths in pages.items():
            _time(f"page: {name}", lambda: _of_threads(site.process), _fetch, site, paths)
        _time_alerts(relay, hook, site, pages)
        time.sleep(6)
        report("  resident afterwards", f"{memory_mb(site.process, 'VmRSS'):.1f} MB")


def million():
    with scratch_relay() as relay, fakes.Webhook() as hook:
        fill(relay, hook)
        measure(relay, hook)
