"""Results whose size must not follow the input's. bench/growth_rows.py measures the times."""

import json

import pytest

from harness.dashboard import serving

from .events import CATALOG, COLUMN_ERROR, MINUTE, build_event, build_execution

MAX_NOTIFICATION_BYTES = 100_000


def test_200000_reject_reasons_give_the_commonest_and_a_sum(monitor):
    counts = [build_event("rows", 10, task=f"Load {batch}", rows_rejected=1000,
                          reasons={f"Unknown key {batch}-{index}": 1 for index in range(1000)})
              for batch in range(200)]
    counts.append(build_event("rows", 20, task="Validate", rows_rejected=5000,
                              reasons={"Invalid status": 5000}))
    monitor.run_at(2 * MINUTE, build_execution(0, COLUMN_ERROR, inner_events=counts))
    [notification] = monitor.take_notifications()
    byte_count = len(json.dumps(notification))
    assert byte_count < MAX_NOTIFICATION_BYTES
    reasons = notification["rows"]["reasons"]
    assert reasons["Invalid status"] == 5000
    assert sum(reasons.values()) == notification["rows"]["rejected"] == 205_000


@pytest.mark.parametrize("source", [{}, CATALOG], ids=["handlers", "catalog"])
def test_a_backlog_of_parallel_children_gives_one_tree_and_a_bounded_page(monitor, relay, source):
    child_count, link = 1500, {"server_execution_id": 1}
    children = [build_execution(1, duration=50, package=f"Child {index}", **link)
                for index in range(child_count)]
    monitor.run_at(2 * MINUTE, *children, build_execution(0, **link, **source))
    [master] = relay.json("runs", "Sales")
    with serving(relay) as dashboard:
        page = dashboard.get(f"runs/{master['run']}")
    assert len(page["related"]) == 50 and page["related_left_out"] == child_count - 50
