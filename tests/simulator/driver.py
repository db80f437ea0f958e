"""Delivers the events of many workloads to one relay, and records its output."""

import collections
import dataclasses
import tempfile

import fakes
from harness.dashboard import serving
from harness.relay import Relay

from .delivery import CHECKPOINT_SECONDS
from .model import DAY_SECONDS, to_datetime


@dataclasses.dataclass
class Recording:
    notifications: list = dataclasses.field(default_factory=list)  # of (time, notification)
    incidents: dict = dataclasses.field(default_factory=dict)  # by checkpoint time
    cli_runs: list = None
    api_runs: list = None
    report: dict = None

    @property
    def end_time(self):
        return max(self.incidents)


def record_relay(workloads):
    batches = collections.defaultdict(list)
    runs = [run for workload in workloads for run in workload.runs]
    for run in runs:
        for delivery in run.deliveries:
            batches[delivery.time].append(delivery)
    checkpoints = {run.night * DAY_SECONDS + CHECKPOINT_SECONDS for run in runs}
    recording = Recording()
    with tempfile.TemporaryDirectory() as directory, fakes.Webhook() as webhook:
        relay = Relay(directory)
        relay.section("channel hook", type="webhook", url=webhook.url)
        # Delayed events must not look like a hung or slow run.
        relay.section("watch all", learn="no", max_duration="12h")
        for time in sorted({*batches, *checkpoints}):
            relay.set_clock(to_datetime(time))
            relay.once(*(each.event for each in sorted(batches[time], key=lambda d: d.order)))
            recording.notifications += [(time, each) for each in webhook.notices]
            webhook.notices.clear()
            if time in checkpoints:
                recording.incidents[time] = relay.json("status")["incidents"]
        record_views(relay, recording)
    return recording


def record_views(relay, recording):
    day_count = recording.end_time // DAY_SECONDS + 1
    recording.cli_runs = relay.json("runs", "--limit", "100000")
    recording.report = relay.json("report", "--days", str(day_count), "--limit", "10000")
    recording.api_runs, cursor = [], ""
    with serving(relay) as dashboard:
        while cursor is not None:
            page = dashboard.get("runs", limit=1000, before=cursor)
            recording.api_runs += page["runs"]
            cursor = page["next"]
