"""`runs`, the report, the API and notifications must describe the same executions."""

import pytest

from harness.dashboard import serving

from .events import (CATALOG, COLUMN_ERROR, DAY, HOUR, LOGIN_ERROR, MINUTE, TABLE, build_event,
                     build_execution, build_task)
from .monitor import parametrize_batching, select_fields


def get_only_run_page(monitor):
    [run] = monitor.list_runs("run")
    with serving(monitor.relay) as dashboard:
        return dashboard.get(f"runs/{run}")


def test_three_packages_with_one_execution_id_are_three_runs(monitor, relay):
    causes = {"Orders": COLUMN_ERROR, "Stock": None, "Users": LOGIN_ERROR}
    monitor.run_at(2 * MINUTE, *(build_execution(0, cause, package=name, execution_id="batch-42")
                                 for name, cause in causes.items()))
    report = relay.json("report")
    assert dict(monitor.list_runs("package", "cause")) == causes
    assert report["totals"]["packages"]["runs"] == 3
    assert sorted(select_fields(report["packages"], "package", "cause")) == [
        ("Orders", COLUMN_ERROR), ("Users", LOGIN_ERROR)]


@parametrize_batching
@pytest.mark.parametrize("error", [None, COLUMN_ERROR], ids=["succeeded", "failed"])
@pytest.mark.parametrize("duration", [3, 60], ids=["disjoint", "overlapping"])
def test_one_catalog_id_seen_10_seconds_apart_is_one_run(monitor, relay, duration, error,
                                                         is_one_batch):
    monitor.run_batches(2 * MINUTE, [
        build_execution(10, error, duration, server_execution_id=7),
        build_execution(0, error, duration, server_execution_id=7, **CATALOG)], is_one_batch)
    assert len(monitor.list_runs("run")) == 1
    assert relay.json("report")["totals"]["packages"]["runs"] == 1


@parametrize_batching
@pytest.mark.parametrize("direction", [1, -1], ids=["rows_first", "failure_first"])
def test_rows_and_steps_from_one_source_join_the_failure_from_another(monitor, relay, direction,
                                                                      is_one_batch):
    handlers = build_execution(0, server_execution_id=7, inner_events=[
        *build_task("Extract", 1, 21), build_event("rows", 21, rows_read=50, rows_loaded=35)])
    catalog = build_execution(0, COLUMN_ERROR, server_execution_id=7, **CATALOG)
    monitor.run_batches(2 * MINUTE, [handlers, catalog][::direction], is_one_batch)
    [run] = relay.json("runs")
    assert (run["status"], run["cause"], (run["rows"] or {}).get("loaded")) == (
        "failed", COLUMN_ERROR, 35)
    with serving(relay) as dashboard:
        page, load = dashboard.get(f"runs/{run['run']}"), dashboard.get(f"loads/{run['load']}")
    assert ("Extract", 20000) in select_fields(page["steps"], "task", "duration_ms")
    assert [each["measures"]["rows"]["value"] for each in load["runs"]] == [35]


@pytest.mark.parametrize("other_source", [None, {}, TABLE], ids=["catalog", "handlers", "table"])
def test_one_name_in_two_projects_is_two_loads(monitor, relay, other_source):
    for index, project in enumerate(["etl/sales", "etl/stock"] * 2):
        fields = {"package": "Package", "duration": 60 if project == "etl/sales" else 600}
        link = {"server_execution_id": index + 1}
        observations = [build_execution(index * HOUR, seen_by="catalog", project=project, **link,
                                        **fields)]
        if other_source is not None:
            source_fields = other_source or link
            observations.insert(0, build_execution(index * HOUR, **source_fields, **fields))
        monitor.run_batches(index * HOUR + 11 * MINUTE, observations, is_one_batch=False)
    with serving(relay) as dashboard:
        durations = [select_fields(dashboard.get(f"loads/{load['load']}")["runs"], "duration_ms")
                     for load in dashboard.get("loads")["loads"]]
    assert sorted(durations) == [[60000, 60000], [600000, 600000]]


def test_parallel_tasks_with_one_name_are_two_steps(monitor):
    events = build_task("Load", 0, 20, source_id="A") + build_task("Load", 10, 100, source_id="B")
    monitor.run_at(2 * MINUTE, build_execution(
        0, duration=100, inner_events=sorted(events, key=lambda event: event["at"])))
    assert sorted(select_fields(get_only_run_page(monitor)["steps"], "task", "duration_ms")) == [
        ("Load", 20000), ("Load", 90000)]


def test_a_loop_with_an_open_second_pass_is_running(monitor):
    events = [*build_task("Load", 0, 20), build_event("step_started", 30, task="Load"),
              build_event("warning", 90, message="The source is slow.")]
    monitor.run_at(90, build_execution(0, inner_events=events)[:-1])
    [step] = get_only_run_page(monitor)["steps"]
    assert step["status"] == "running"
    # The clock runs on while the service starts.
    assert 80000 <= step["duration_ms"] < 110000


def test_an_incident_shows_its_latest_cause_and_time(monitor, relay):
    for night in range(3):
        monitor.run_at(night * DAY + 2 * MINUTE, build_execution(
            night * DAY, f'Cannot open the datafile "sales_2031030{3 + night}.csv".'))
    [(cause, last_at)] = monitor.list_incidents("cause", "last_at")
    assert "sales_20310305.csv" in cause and last_at.startswith("2031-03-05")
    with serving(relay) as dashboard:
        assert select_fields(dashboard.get("status")["incidents"], "cause") == [cause]
