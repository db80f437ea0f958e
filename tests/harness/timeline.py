"""Events at chosen times."""

import datetime
import itertools

from .relay import NULL_ERROR, event

# A Monday.
T0 = datetime.datetime(2031, 3, 3, 2, 0, tzinfo=datetime.timezone.utc)
_numbers = itertools.count(1)


def after(**span):
    return T0 + datetime.timedelta(**span)


def stamp(moment, seconds=0):
    return (moment + datetime.timedelta(seconds=seconds)).isoformat()


def load(began, seconds=60, package="SalesETL", error=None, rows=None, **shared):
    """A whole run, which fails if it has an error. `shared` goes into each of its events."""
    run = shared.pop("run", f"load-{next(_numbers)}")
    end = stamp(began, seconds)
    events = [event("run_started", run, package, at=stamp(began), **shared)]
    if error:
        events.append(event("error", run, package, at=end, task="Load", message=error, **shared))
    if rows:
        events.append(event("rows", run, package, at=end, **rows, **shared))
    return [*events, event("run_finished", run, package, at=end, **shared)]


def failure(began, **details):
    return load(began, **{"error": NULL_ERROR, **details})


def play(relay, moment, *events, expect=0):
    relay.set_clock(moment)
    return relay.once(*events, expect=expect)


def take_kinds(hook, *fields):
    """Removes the received notifications. Returns each one's kind, or its kind and `fields`."""
    notices, hook.notices[:] = list(hook.notices), []
    return [(n["kind"], *(n.get(field) for field in fields)) if fields else n["kind"]
            for n in notices]


def job_run(name, began, seconds=60, error=None, **link):
    """A job of one step. `link` names the step's package or execution."""
    def at(kind, offset, **fields):
        return event(kind, f"{name} {began}", name, seen_by="agent", at=stamp(began, offset),
                     **fields)
    step = {"task": "Run", **link}
    faults = [at("error", seconds, message=error, **step), at("step_failed", seconds, **step)]
    return [at("run_started", 0), at("step_started", 0, **step), *(faults if error else []),
            at("step_finished", seconds, **step),
            at("run_finished", seconds, status="failed" if error else "succeeded")]
