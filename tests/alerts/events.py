"""Builds the events that each source reports. Times are seconds since EPOCH."""

import datetime
import itertools

from harness.timeline import T0 as EPOCH

MINUTE, HOUR, DAY = 60, 3600, 86400

# Each of these is its own cause, word for word.
COLUMN_ERROR = "Invalid column name 'Region'."
TABLE_ERROR = "Invalid object name 'dbo.Staging'."
LOGIN_ERROR = "Login failed for user 'etl'."
DISK_ERROR = "There is not enough space on the disk."

CATALOG = {"seen_by": "catalog", "project": "etl/main"}
TABLE = {"seen_by": "table"}

_execution_numbers = itertools.count(1)


def to_datetime(time):
    return EPOCH + datetime.timedelta(seconds=time)


def build_event(kind, time, **fields):
    return {"kind": kind, "at": to_datetime(time).isoformat(),
            **{name: value for name, value in fields.items() if value is not None}}


def build_early_error(time):
    """The error of an optional task, after which the package continues."""
    return build_event("error", time, task="Optional", message=TABLE_ERROR)


def build_task(task, start, end, error=None, **fields):
    failure = [build_event("error", end, task=task, message=error, **fields),
               build_event("step_failed", end, task=task, **fields)] if error else []
    return [build_event("step_started", start, task=task, **fields), *failure,
            build_event("step_finished", end, task=task, **fields)]


def build_execution(start, error=None, duration=60, inner_events=(), status=None, **fields):
    """A package's execution, which ends with `error` if given. `fields` go into every event."""
    fields = {"package": "Sales", "execution_id": f"run-{next(_execution_numbers)}", **fields}
    end = start + duration
    # Handlers state no status.
    if "seen_by" in fields and not status:
        status = "failed" if error else "succeeded"
    errors = [build_event("error", end - 1, task="Load", message=error)] if error else []
    return [{**fields, **event} for event in (
        build_event("run_started", start), *inner_events, *errors,
        build_event("run_finished", end, status=status))]


def format_catalog_failure(catalog_id):
    return (f"Package execution on IS Server failed. Execution ID: {catalog_id}, "
            "Execution Status:4.")


def build_step(name, start, end, error=None, is_tolerated=None, next_steps=(), **fields):
    """The last attempt of a job's step. `fields` name its package and catalog execution."""
    events = build_task(name, start, end, error, **fields)
    for event in events:
        if is_tolerated and event["kind"] in ("error", "step_failed"):
            event["is_tolerated"] = True
        if next_steps and event["kind"] == "step_failed":
            event["next_steps"] = "\n".join(next_steps)
    return events


def build_retry(name, end, error, **fields):
    return [build_event("warning", end, task=name, message=error, is_retried=True, **fields)]


def build_job(start, *steps, status=None, job="Nightly", **fields):
    """A job's run, which ends with its last step and fails if a step is fatal."""
    events = [event for step in steps for event in step]
    is_failed = any(e["kind"] == "step_failed" and "is_tolerated" not in e for e in events)
    end = {**events[-1], "kind": "run_finished"}
    fields = {"seen_by": "agent", "package": job, "job_id": f"id-of-{job}",
              "execution_id": f"job-{next(_execution_numbers)}", **fields}
    return [{**fields, **event} for event in (
        build_event("run_started", start), *events,
        {"kind": "run_finished", "at": end["at"],
         "status": status or ("failed" if is_failed else "succeeded")})]


def build_simple_job(start, error=None, duration=20, **fields):
    return build_job(start, build_step("Run", start, start + duration, error), **fields)
