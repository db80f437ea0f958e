"""A job, its master and the children give one alert and one incident for one cause."""

import itertools

import pytest

from harness.dashboard import serving

from .events import (CATALOG, COLUMN_ERROR, DAY, LOGIN_ERROR, MINUTE, TABLE_ERROR,
                     build_early_error, build_event, build_execution, build_job, build_step,
                     format_catalog_failure)
from .monitor import parametrize_batching, select_fields


def build_tree(start=0, error=COLUMN_ERROR, catalog_id=69):
    """Handlers send the shared catalog id, and no parent_execution_id."""
    link = {"server_execution_id": catalog_id}
    catalog = build_execution(start, error, package="Master", **link, **CATALOG)
    for event in catalog:
        if event["kind"] == "error":
            event["child_package"] = "Child"
    master = build_execution(start, error, package="Master", **link)
    return {
        "handlers": [master[0], *build_execution(start + 10, error, 50, package="Child", **link),
                     *master[1:]],
        "catalog": catalog,
        "job": build_job(start, build_step(
            "Run", start, start + 61, error and format_catalog_failure(catalog_id),
            child_package="Master", **link))}


@pytest.mark.parametrize("order", map("-".join, itertools.permutations(build_tree())))
def test_a_tree_in_one_batch_gives_one_alert_that_names_job_master_and_child(monitor, order):
    tree = build_tree()
    monitor.run_at(2 * MINUTE, *(tree[source] for source in order.split("-")))
    notifications = monitor.take_notifications()
    assert select_fields(notifications, "job", "cause") == [("Nightly", COLUMN_ERROR)]
    assert select_fields(notifications, "master_package", "package") == [("Master", "Child")]
    assert len(monitor.list_incidents("id")) == 1


@pytest.mark.parametrize("order", [
    "handlers", "handlers-job", "handlers-catalog-job", "handlers-job-catalog",
    "catalog-handlers-job", "catalog-job-handlers"])
def test_a_tree_in_separate_batches_gives_one_alert_and_one_recovery(monitor, pagerduty, order):
    for night, error in enumerate([COLUMN_ERROR, None]):
        tree = build_tree(night * DAY, error, 69 + night)
        monitor.run_batches(night * DAY + 2 * MINUTE, [tree[source] for source in order.split("-")],
                            is_one_batch=False)
        assert monitor.take_fields("kind") == ["failed" if error else "recovered"]
        assert len(monitor.list_incidents("id")) == len(pagerduty.alerts) == (1 if error else 0)


def test_a_different_cause_that_ends_the_master_has_an_alert_of_its_own(monitor):
    master = build_execution(0, LOGIN_ERROR, 120, package="Master", server_execution_id=1)
    monitor.run_at(70, master[:1], build_execution(5, COLUMN_ERROR, package="Child",
                                                   server_execution_id=1))
    monitor.run_at(125, master[1:])
    expected = [("Child", COLUMN_ERROR), ("Master", LOGIN_ERROR)]
    assert monitor.take_fields("package", "cause") == expected
    assert monitor.list_incidents("package", "cause") == expected


@parametrize_batching
@pytest.mark.parametrize("has_real_error", [True, False], ids=["real_error", "boilerplate"])
def test_a_job_reported_before_a_catalog_on_another_server_alerts_once(monitor, pagerduty,
                                                                       has_real_error,
                                                                       is_one_batch):
    job = build_job(0, build_step(
        "Run", 0, 61, COLUMN_ERROR if has_real_error else format_catalog_failure(5),
        child_package="Sales", server_execution_id=5), server="jobs01")
    catalog = build_execution(0, COLUMN_ERROR, server="ssis01", server_execution_id=5, **CATALOG)
    monitor.run_batches(2 * MINUTE, [job, catalog], is_one_batch)
    assert monitor.take_fields("kind") == ["failed"]
    assert monitor.list_incidents("cause") == [COLUMN_ERROR] and len(pagerduty.alerts) == 1


@pytest.mark.parametrize("sources", ["handlers-job", "job-catalog-handlers"])
def test_the_api_links_job_master_and_child_both_ways(monitor, relay, sources):
    tree = build_tree(error=None)
    monitor.run_batches(2 * MINUTE, [tree[source] for source in sources.split("-")], False)
    runs = monitor.list_runs("package", "run")
    assert sorted(name for name, _ in runs) == ["Child", "Master", "Nightly"]
    with serving(relay) as dashboard:
        related = {name: set(select_fields(dashboard.get(f"runs/{run}")["related"],
                                           "relation", "package")) for name, run in runs}
    assert ("parent", "Master") in related["Child"]
    assert related["Master"] == {("job", "Nightly"), ("child", "Child")}
    assert ("step", "Master") in related["Nightly"]


def test_a_masters_early_error_is_not_listed_once_a_child_has_ended_it(monitor, pagerduty, mailbox):
    for index in range(2):
        start, link = index * 10 * MINUTE, {"server_execution_id": index + 1}
        master = build_execution(start, LOGIN_ERROR, package="Master",
                                 inner_events=[build_early_error(start + 5)], **link)
        monitor.run_at(start + 30, master[:2])
        monitor.run_at(start + 70, build_execution(start + 10, LOGIN_ERROR, 50, **link), master[2:])
        assert monitor.list_incidents("package", "cause") == [("Sales", LOGIN_ERROR)]
        assert len(mailbox) == 2

    monitor.run_at(DAY + 70, build_execution(DAY, package="Master", server_execution_id=3))
    assert not pagerduty.alerts


@pytest.mark.parametrize("is_early_error_first", [False, True])
def test_a_steps_error_alerts_while_its_package_has_reported_only_an_early_one(
        monitor, is_early_error_first):
    package = build_execution(1, LOGIN_ERROR, inner_events=[build_early_error(5)])
    job = build_job(0, build_step("Load", 0, 62, LOGIN_ERROR, child_package="Sales"))
    monitor.run_batches(70, [package[:2], job], is_one_batch=not is_early_error_first)
    assert monitor.take_fields("cause") == [TABLE_ERROR] * is_early_error_first + [LOGIN_ERROR]
    monitor.run_at(3 * MINUTE, package[2:])
    assert monitor.take_notifications() == []
    assert monitor.list_incidents("cause") == [LOGIN_ERROR]

    monitor.run_at(10 * MINUTE, build_execution(8 * MINUTE))
    assert monitor.take_fields("kind") == ["recovered"]


def build_uncatalogued_package(package, start, task_id="{TASK}", steps=(), error_time=50):
    """Handlers outside the catalog send no id that a master and its child share."""
    error = build_event("error", error_time, task="Insert", source_id=task_id, message=COLUMN_ERROR)
    step_events = [build_event("step_started", time, task=name, source_id=name)
                   for name, time in steps]
    return build_execution(start, duration=70 - 2 * start, inner_events=[*step_events, error],
                           package=package)


@parametrize_batching
@pytest.mark.parametrize("order", [
    "child-master", "master-child", "child-master-job", "child-middle-master",
    "child-master-middle"])
def test_a_propagated_error_links_a_child_outside_the_catalog(monitor, pagerduty, order,
                                                              is_one_batch):
    tree = {"child": build_uncatalogued_package("Child", 10),
            "middle": build_uncatalogued_package("Middle", 5),
            "master": build_uncatalogued_package("Master", 1, steps=[("Run child", 2)]),
            "job": build_job(0, build_step("Run", 0, 70, COLUMN_ERROR, child_package="Master"))}
    monitor.run_batches(2 * MINUTE, [tree[name] for name in order.split("-")], is_one_batch)
    [alert] = monitor.take_notifications()
    if is_one_batch:
        assert select_fields([alert], "master_package", "package", "job") == [
            ("Master", "Child", "Nightly" if "job" in order else None)]
    assert len(monitor.list_incidents("id")) == len(pagerduty.alerts) == 1

    monitor.run_at(10 * MINUTE, build_execution(5 * MINUTE, package="Child"))
    assert monitor.take_notifications() == []
    monitor.run_at(20 * MINUTE, build_execution(15 * MINUTE, package="Master"))
    assert monitor.take_fields("kind") == ["recovered"]


@pytest.mark.parametrize("difference", [
    {"task_id": "{OTHER}"}, {"task_id": None}, {"error_time": 55}, {"steps": [("{TASK}", 2)]},
    {"steps": [("{TASK}", 20)]}], ids=str)
def test_unrelated_packages_with_the_same_error_alert_separately(monitor, difference):
    monitor.run_at(2 * MINUTE, build_uncatalogued_package("Stock", 1, **difference),
                   build_uncatalogued_package("Sales", 10))
    assert sorted(monitor.take_fields("package", "master_package")) == [
        ("Sales", None), ("Stock", None)]


@parametrize_batching
@pytest.mark.parametrize("field", ["project", "environment"])
def test_a_child_has_the_project_and_environment_of_its_master(monitor, field, is_one_batch):
    def run_tree(index, variant, error):
        tree = build_tree(index * 10 * MINUTE, error, catalog_id=index + 1)
        catalog = [{**event, field: variant} for event in tree["catalog"]]
        monitor.run_batches((index * 10 + 2) * MINUTE, [tree["handlers"], catalog], is_one_batch)

    run_tree(0, "etl/EU", None)
    run_tree(1, "etl/US", None)
    run_tree(2, "etl/EU", COLUMN_ERROR)
    run_tree(3, "etl/US", LOGIN_ERROR)
    assert [variant for package, variant in monitor.list_runs("package", field)
            if package == "Child"] == ["etl/US", "etl/EU"] * 2
    alerts = monitor.take_fields("incident", "cause")
    # The second failure first counts in the other environment's incident.
    is_moved = field == "environment" and not is_one_batch
    assert [cause for _, cause in alerts] == [COLUMN_ERROR, *[LOGIN_ERROR] * (1 + is_moved)]
    assert monitor.list_incidents("id", "cause") == [alerts[0], alerts[-1]]

    run_tree(4, "etl/US", None)
    assert monitor.list_incidents("cause") == [COLUMN_ERROR]
    run_tree(5, "etl/EU", None)
    assert monitor.take_fields("kind") == ["recovered"] * 2


def test_children_that_alerted_before_their_master_was_known_recover_with_it(monitor):
    link = {"server_execution_id": 1}
    errors = [build_event("error", time, task=name, message=message, child_package=name)
              for time, name, message in ((30, "Stock", COLUMN_ERROR), (58, "Sales", LOGIN_ERROR))]
    monitor.run_at(70, build_execution(5, COLUMN_ERROR, 26, package="Stock", **link),
                   build_execution(5, LOGIN_ERROR, 54, package="Sales", **link))
    monitor.run_at(80, build_execution(1, inner_events=errors, status="failed", package="Master",
                                       **link, **CATALOG))
    assert len(monitor.list_incidents("id")) == 2
    monitor.run_at(DAY + 70, build_execution(DAY, package="Master", **CATALOG))
    assert monitor.list_incidents("id") == []


def test_a_child_that_alternates_with_its_master_is_one_flapping_incident(monitor, mailbox):
    for index in range(12):
        tree = build_tree(index * 2 * MINUTE, None if index % 2 else COLUMN_ERROR, index + 1)
        monitor.run_at(index * 2 * MINUTE + 70, tree["handlers"])
    assert len(mailbox) == 5
    assert len(monitor.list_incidents("id")) == 1
