"""Decides in which `emit`, and where in it, each event reaches the relay."""

import bisect
import collections

from .model import DAY_SECONDS

# A delay plus a gap stays under an hour, which the relay could take for clock skew.
STEP_SECONDS = [60 * minute for minute in (1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 60, 80, 100)]
MAX_DELAY_SECONDS = 1500
# Every event has been delivered by then, and a flapping load has been stable for 30 minutes.
CHECKPOINT_SECONDS = 4 * 3600


def schedule_deliveries(workload, random):
    """Each source has its own delay each night, and keeps the order of its own events."""
    queues = collections.defaultdict(list)
    for run in workload.runs:
        for delivery in run.deliveries:
            queues[run.night, delivery.event.get("seen_by", "package")].append(delivery)
    for (night, _), queue in queues.items():
        delay = random.choice((0, 0, random.randint(1, 120), random.randint(1, MAX_DELAY_SECONDS)))
        # Ranges that overlap interleave two sources; others put one source before the other.
        offset = random.choice((0, 0, 1, 2))
        orders = sorted(offset + random.random() for _ in queue)
        queue.sort(key=lambda delivery: delivery.available_time)
        for delivery, order in zip(queue, orders):
            index = bisect.bisect(STEP_SECONDS, delivery.available_time % DAY_SECONDS + delay)
            delivery.time, delivery.order = night * DAY_SECONDS + STEP_SECONDS[index], order
