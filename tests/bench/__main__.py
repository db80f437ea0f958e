"""make bench. Name parts to run only those, and add the word quick for small sizes:
make bench BENCH_ARGS='logging latency quick'."""

import resource
import sys

from harness.engine import ADVICE, find_engine

from . import (bursts, collecting, drift, embedded, growth_rows, held, instrumenting, latency,
               listings, log_tables, memory, outbox, receiver, reports, tenfold)

EMBEDDED = {"authorities": memory.idle_with_system_authorities, "drift": drift.year,
            "idle_fleet": memory.idle_fleet, "receiver": receiver.headroom,
            "burst": bursts.burst, "burst_alike": bursts.burst_alike, "backlog": bursts.backlog,
            "commands": embedded.commands, "explain": embedded.explain,
            "instrument": instrumenting.packages,
            "report": reports.million, "listings": listings.million,
            "growth_rows": growth_rows.measure_rows, "tenfold": tenfold.embedded}
WITH_ENGINE = {"collect_idle": collecting.idle, "collect_history": collecting.learning,
               "collect_latency": collecting.latency,
               "logging": held.logging, "logging_loaded": held.logging_loaded,
               "latency": latency.latency, "latency_backlog": latency.latency_backlog,
               "idle": memory.idle, "drain": outbox.drain, "burst_outbox": outbox.burst,
               "triggers": log_tables.triggers, "tenfold": tenfold.with_engine}


def main(parts):
    if unknown := set(parts) - {*EMBEDDED, *WITH_ENGINE}:
        sys.exit(f"unknown part {unknown.pop()}; there are: {', '.join(WITH_ENGINE | EMBEDDED)}")
    if chosen := [part for name, part in WITH_ENGINE.items() if name in parts]:
        with find_engine() as engine:
            for part in chosen if engine else ():
                part(engine)
        if not engine:
            print(f"skipped, as there is {ADVICE}")
    for name, part in EMBEDDED.items():
        if name in parts:
            part()


# Alertmanager opens a connection for each group that it is sending.
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
main([part for part in sys.argv[1:] if part != "quick"] or [*WITH_ENGINE, *EMBEDDED])
