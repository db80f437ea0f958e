"""Work that once grew faster than its input, at a usual size and at ten times that."""

import contextlib
import resource
import shutil

import fakes
from alerts.events import (COLUMN_ERROR, DAY, HOUR, MINUTE, build_event, build_execution,
                           to_datetime)
from harness.dashboard import serving

from . import report, scratch_relay, seconds_of, sized
from .tenfold.growth import FLAT, LINEAR, SCALES, command_cpu_seconds, compare

ROUND_COUNT = 3


@contextlib.contextmanager
def prepare_relays(base_count, prepare_relay):
    """Yields a relay for each scale, after prepare_relay(relay, count)."""
    with contextlib.ExitStack() as stack:
        relays = [stack.enter_context(scratch_relay()) for _ in SCALES]
        for relay, scale in zip(relays, SCALES):
            relay.set_clock(to_datetime(2 * HOUR))
            prepare_relay(relay, scale * sized(base_count, base_count // 10))
        yield relays


def compare_evaluation(name, base_count, prepare_relay):
    """The CPU time of `run --once`, on a fresh copy of the prepared spool in each round."""
    def measure_cpu_seconds(relay):
        shutil.copy(relay.folder / "prepared.db", relay.spool)
        return command_cpu_seconds(relay, "run", "--once")

    with prepare_relays(base_count, prepare_relay) as relays:
        for relay in relays:
            shutil.copy(relay.spool, relay.folder / "prepared.db")
        compare(name, LINEAR, measure_cpu_seconds, relays, ROUND_COUNT)


def compare_requests(name, max_ratio, base_count, prepare_relay, *path_templates):
    """The time of each API call. A template takes the fields of the latest run of Sales."""
    with prepare_relays(base_count, prepare_relay) as relays, contextlib.ExitStack() as stack:
        subjects = []
        for relay in relays:
            relay.once()
            run = relay.json("runs", "Sales", "--limit", "1")[0]
            subjects.append((stack.enter_context(serving(relay)), run))
        for template in path_templates:
            compare(f"{name}: /api/{template}", max_ratio,
                    lambda subject: seconds_of(subject[0].get, template.format(**subject[1])),
                    subjects, ROUND_COUNT)


def emit_hung_jobs(relay, count):
    relay.section("watch all", max_duration="10min")
    relay.emit(*(build_event("run_started", 0, seen_by="agent", package=f"Job {index}",
                             execution_id=f"job-{index}") for index in range(count)))


def emit_children(relay, count):
    """Each child has its own error, and the catalog id of its master."""
    relay.emit(*build_execution(0, COLUMN_ERROR, execution_id="master", server_execution_id=1), *(
        event for index in range(count) for event in build_execution(
            1, f"Invalid object name 'dbo.Table{index}'.", 50, package=f"Child {index}",
            parent_execution_id="master", server_execution_id=1)))


def emit_self_parents(relay, count):
    names = ["Sales", *(f"Load {index}" for index in range(count))]
    relay.emit(*(event for name in names for event in build_execution(
        0, COLUMN_ERROR, package=name, execution_id="batch", parent_execution_id="batch")))


def emit_projects(relay, count):
    relay.emit(*(event for index in range(count) for event in build_execution(
        0, COLUMN_ERROR, seen_by="catalog", project=f"etl/{index}", server_execution_id=index + 1)))


def emit_watched_loads(relay, count):
    # Relay.section rewrites the file for each call.
    relay.sections.update({f"watch {index}": {"packages": f"Load {index}", "min_rows": 1}
                           for index in range(count)})
    relay.section("relay")
    relay.emit(*(event for index in range(count)
                 for event in build_execution(0, package=f"Load {index}")))


def emit_loop_nights(relay, pass_count):
    for start in range(-29 * DAY, DAY, DAY):
        relay.emit(*build_execution(start, duration=HOUR, inner_events=[
            build_event(kind, start + index * HOUR / pass_count, task="Load", **fields)
            for index in range(pass_count) for kind, fields in (
                ("step_started", {}), ("rows", {"rows_loaded": 10}), ("step_finished", {}))]))


def measure_child_mail():
    def prepare_relay(relay, count):
        relay.section("channel mail", type="email", host=server.host, port=server.port,
                      security="none", to="ops@example.com", packages="Sales",
                      **{"from": server.user})
        emit_children(relay, count)

    with fakes.MailServer(mechanisms=()) as server:
        compare_evaluation("mail for 1,000 children", 1000, prepare_relay)


def measure_retry():
    """The spool's share only: an outbox's rows need the engine."""
    def retry_delivery(relay):
        webhook.script(webhook.SERVER_ERROR)
        return command_cpu_seconds(relay, "run", "--once", expect=1)

    def count_written_bytes(relay):
        block_count = resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock
        retry_delivery(relay)
        return 512 * (resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock - block_count)

    def prepare_relay(relay, count):
        relay.section("channel hook", type="webhook", url=webhook.url)
        relay.emit(*build_execution(0, COLUMN_ERROR, inner_events=[
            build_event("warning", 1, message=f"Row {index} is late.") for index in range(count)]))
        retry_delivery(relay)

    with fakes.Webhook() as webhook, prepare_relays(10_000, prepare_relay) as relays:
        compare("a retry, 10,000 events", FLAT, retry_delivery, relays, ROUND_COUNT)
        small, large = map(count_written_bytes, relays)
        report("  a retry, bytes written", f"{small:,}, {large:,}", "flat", large <= FLAT * small)


def measure_reasons():
    def prepare_relay(relay, count):
        relay.section("channel hook", type="webhook", url=webhook.url)
        relay.once(*build_execution(0, COLUMN_ERROR, MINUTE, inner_events=[
            build_event("rows", 1, task=f"Load {first}", rows_rejected=1000,
                        reasons={f"Unknown key {first + index}": 1 for index in range(1000)})
            for first in range(0, count, 1000)]))

    with fakes.Webhook() as webhook, prepare_relays(20_000, prepare_relay):
        small, large = (len(request.body) for request in webhook.requests)
    report("  notification bytes, 20,000 reasons", f"{small:,}, {large:,}", "flat",
           large <= FLAT * small)


def measure_rows():
    print(f"Each at {sized('the', 'a tenth of the')} named size, and at ten times that")
    measure_retry()
    compare_evaluation("1,000 hung jobs", 1000, emit_hung_jobs)
    measure_child_mail()
    compare_requests("1,000 children", LINEAR, 1000, emit_children, "runs/{run}")
    compare_evaluation("300 runs that are their own parent", 300, emit_self_parents)
    compare_requests("300 such runs", LINEAR, 300, emit_self_parents, "runs/{run}")
    compare_evaluation("one name in 500 projects", 500, emit_projects)
    compare_evaluation("500 [watch] sections", 500, emit_watched_loads)
    compare_requests("1,000 passes", FLAT, 1000, emit_loop_nights, "runs", "loads/{load}")
    measure_reasons()
