"""A report from a spool of a million observations."""

import contextlib
import datetime
import sqlite3

from harness.relay import NULL_ERROR
from harness.timeline import job_run, load

from . import report, scratch_relay, seconds_of, sized

LOAD_COUNT, OBSERVATION_COUNT, DAY_MS = 300, sized(1_000_000, 50_000), 86_400_000
COPY_COUNT = OBSERVATION_COUNT // (3 * LOAD_COUNT)
ID_COLUMNS = ("id", "observation_id", "execution_id", "job_execution_id")
TIME_COLUMNS = ("first_at", "last_at", "started_at", "finished_at", "stored_at", "from_at",
                "until_at")


def _create_events():
    """Each execution is seen by its job, the catalog and its handlers. One in 47 fails."""
    began = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(minutes=2)
    for n in range(LOAD_COUNT):
        error, link = None if n % 47 else NULL_ERROR, {"server_execution_id": n + 1}
        yield from job_run(f"Job {n}", began, error=error, child_package=f"Package {n}", **link)
        for source in ("catalog", "package"):
            yield from load(began, 59, f"Package {n}", error, seen_by=source, **link)


def _copy_over_29_days(spool):
    id_step = spool.execute("SELECT max(id) FROM events").fetchone()[0]
    changes = {**{name: f"{name} + n * {id_step}" for name in ID_COLUMNS},
               **{name: f"{name} - n * {29 * DAY_MS // COPY_COUNT}" for name in TIME_COLUMNS}}
    for table in ("observations", "events", "executions", "step_attempts"):
        columns = [row[1] for row in spool.execute(f"PRAGMA table_info({table})")]
        for copy in range(1, COPY_COUNT):
            spool.execute(
                f"INSERT INTO {table} SELECT {', '.join(changes.get(c, c) for c in columns)}"
                f" FROM {table}, (SELECT {copy} AS n) WHERE {columns[0]} <= {id_step}")
    spool.execute("UPDATE state SET value = (SELECT max(id) FROM events)"
                  " WHERE name = 'event cursor of relay'")


def million():
    with scratch_relay() as relay:
        relay.once(*_create_events())
        with contextlib.closing(sqlite3.connect(relay.spool)) as spool, spool:
            spool.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -400000")
            _copy_over_29_days(spool)
        for days in (1, 30):
            seconds = min(seconds_of(relay.run, "report", "--days", str(days)) for _ in range(3))
            totals = relay.json("report", "--days", str(days))["totals"]
            report(f"report --days {days}, {OBSERVATION_COUNT:,} observations",
                   f"{seconds:.2f} s for {totals['packages']['runs']:,} executions")
