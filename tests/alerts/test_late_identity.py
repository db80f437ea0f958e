"""The catalog or Agent identifies an execution after its handlers have alerted."""

import pytest

from harness.relay import wait_for

from .events import (CATALOG, COLUMN_ERROR, DAY, LOGIN_ERROR, MINUTE, TABLE, build_early_error,
                     build_event, build_execution, build_job, build_retry, build_step, to_datetime)
from .monitor import get_mail_text

VARIANTS = {
    "environments": ({**CATALOG, "environment": "EU"}, {**CATALOG, "environment": "US"}),
    "projects": ({**CATALOG, "project": "etl/sales"}, {**CATALOG, "project": "etl/stock"})}


@pytest.mark.parametrize("variants", VARIANTS.values(), ids=VARIANTS)
def test_a_shared_incident_becomes_one_for_each_variant(monitor, variants):
    runs = [{"start": index * 5 * MINUTE, "error": error, "server_execution_id": index + 1}
            for index, error in enumerate([COLUMN_ERROR, LOGIN_ERROR])]
    for run in runs:
        monitor.run_at(run["start"] + 2 * MINUTE, build_execution(**run))
    for index, (run, variant) in enumerate(zip(runs, variants)):
        monitor.run_at((10 + index) * MINUTE, build_execution(**run, **variant))
    assert sorted(monitor.list_incidents("cause")) == [COLUMN_ERROR, LOGIN_ERROR]

    monitor.run_at(DAY + 2 * MINUTE, build_execution(DAY, server_execution_id=3, **variants[0]))
    assert monitor.list_incidents("cause") == [LOGIN_ERROR]


@pytest.mark.parametrize("error", [COLUMN_ERROR, LOGIN_ERROR], ids=["repeat", "other_cause"])
@pytest.mark.parametrize("alert_after", [1, 2])
@pytest.mark.parametrize("variants", VARIANTS.values(), ids=VARIANTS)
def test_a_failure_that_moves_to_another_incident_is_announced_there(
        monitor, relay, pagerduty, mailbox, variants, alert_after, error):
    relay.section("watch all", alert_after=alert_after)
    for index in range(alert_after):
        monitor.run_at(index * 100 + 70, build_execution(
            index * 100, COLUMN_ERROR, server_execution_id=index + 1, **variants[0]))
    run = {"start": 600, "error": error, "server_execution_id": 3}
    monitor.run_at(670, build_execution(**run))
    [old_incident] = set(monitor.take_fields("incident"))
    mailbox.clear()

    monitor.run_at(700, build_execution(**run, **variants[1]))
    [alert] = monitor.take_notifications()
    assert (alert["cause"], alert["project"], alert.get("environment")) == (
        error, variants[1]["project"], variants[1].get("environment"))
    assert alert["incident"] != old_incident and old_incident in alert["note"]
    assert len(mailbox) == 1 and old_incident in get_mail_text(mailbox[0])

    monitor.run_at(DAY + 70, build_execution(DAY, server_execution_id=4, **variants[0]))
    assert monitor.take_fields("kind", "incident") == [("recovered", old_incident)]
    assert monitor.list_incidents("id") == list(pagerduty.alerts) == [alert["incident"]]


@pytest.mark.parametrize("is_recovery_first", [False, True], ids=["moved", "reopened"])
def test_a_retried_send_keeps_its_order_when_a_failure_changes_incident(monitor, relay,
                                                                        is_recovery_first):
    europe, america = VARIANTS["environments"]
    failure = {"start": 100, "error": LOGIN_ERROR, "server_execution_id": 2}
    batches = [build_execution(**failure, **america),
               build_execution(300, server_execution_id=3, **europe)]
    expected_kinds = ["failed", "recovered"]
    if is_recovery_first:
        batches.reverse()
        expected_kinds.reverse()
    monitor.run_at(70, build_execution(0, COLUMN_ERROR, server_execution_id=1, **europe))
    monitor.run_at(170, build_execution(**failure))
    monitor.take_notifications()
    request_count = len(monitor.webhook.requests)
    monitor.webhook.script(monitor.webhook.SERVER_ERROR)
    relay.set_clock(to_datetime(370))
    with relay.service():
        relay.emit(*batches[0])
        wait_for(lambda: len(monitor.webhook.requests) > request_count)
        relay.emit(*batches[1])
        wait_for(lambda: len(monitor.webhook.notices) == 2)
    assert monitor.take_fields("kind") == expected_kinds


def test_a_job_that_succeeds_on_a_retry_ends_the_earlier_failure(monitor):
    def build_attempt(catalog_id, start, error=None):
        return build_execution(start, error, server_execution_id=catalog_id, **CATALOG)

    def build_link(catalog_id):
        return {"server_execution_id": catalog_id, "child_package": "Sales"}

    monitor.run_at(2 * MINUTE, build_attempt(1, 1, LOGIN_ERROR), build_job(
        0, build_step("Load", 0, 62, LOGIN_ERROR, next_steps=["Publish"], **build_link(1))))
    monitor.run_at(DAY + 2 * MINUTE, build_attempt(2, DAY + 1, LOGIN_ERROR))
    monitor.run_at(DAY + 4 * MINUTE, build_attempt(3, DAY + 121))
    assert monitor.list_incidents("kind") == ["failed"]

    monitor.run_at(DAY + 6 * MINUTE, build_job(
        DAY, build_retry("Load", DAY + 62, LOGIN_ERROR, **build_link(2)),
        build_step("Load", DAY + 120, DAY + 182, **build_link(3)),
        build_step("Publish", DAY + 183, DAY + 200)))
    assert monitor.list_incidents("kind") == []


def test_a_masters_early_error_stays_open_while_its_job_has_unrun_steps(monitor):
    def build_master(start, **fields):
        return build_execution(start, package="Master", **fields)

    early_error = build_event("error", 5, task="Optional", message=COLUMN_ERROR)
    master = build_master(1, error=LOGIN_ERROR, inner_events=[early_error], execution_id="master")
    child = build_execution(20, LOGIN_ERROR, duration=40, parent_execution_id="master")
    monitor.run_at(30, master[:2])
    monitor.run_at(2 * MINUTE, child, master[2:])
    monitor.run_at(3 * MINUTE, build_job(
        0, build_step("Load", 0, 62, LOGIN_ERROR, next_steps=["Publish"], child_package="Master")))
    monitor.take_notifications()
    monitor.run_at(10 * MINUTE, build_master(8 * MINUTE))
    assert "recovered" not in monitor.take_fields("kind")

    monitor.run_at(DAY + 2 * MINUTE, build_job(
        DAY, build_step("Load", DAY, DAY + 62), build_step("Publish", DAY + 63, DAY + 70)))
    assert monitor.list_incidents("kind") == []


def test_a_second_cause_stays_in_the_provisional_incident_of_its_execution(monitor):
    sales, stock = VARIANTS["projects"]
    monitor.run_at(5 * MINUTE, build_execution(0, server_execution_id=1, **sales),
                   build_execution(2 * MINUTE, server_execution_id=2, **stock))
    first = {"start": DAY, "error": COLUMN_ERROR, "server_execution_id": 3}
    second = {"start": DAY + 2 * MINUTE, "error": LOGIN_ERROR, "server_execution_id": 4,
              "inner_events": [build_early_error(DAY + 2 * MINUTE + 5)]}
    handler_events = build_execution(**second)
    monitor.run_at(DAY + 90, build_execution(**first))
    monitor.run_at(DAY + 150, handler_events[:2])
    monitor.run_at(DAY + 200, handler_events[2:])
    assert sorted(monitor.list_incidents("cause")) == [COLUMN_ERROR, LOGIN_ERROR]

    monitor.run_at(DAY + 10 * MINUTE, build_execution(**first, **sales),
                   build_execution(**second, **stock))
    assert sorted(monitor.list_incidents("cause")) == [COLUMN_ERROR, LOGIN_ERROR]


def test_a_jobs_success_ends_the_errors_of_its_retried_attempt(monitor):
    errors = [build_early_error(5), build_event("error", 60, task="Load", message=LOGIN_ERROR)]
    job = build_job(0, build_retry("Load", 62, LOGIN_ERROR, child_package="Sales"),
                    build_step("Load", 120, 180, child_package="Sales"))
    for time, error in zip((30, 70), errors):
        monitor.run_at(time, [{**error, **TABLE, "package": "Sales", "execution_id": "attempt"}])
    monitor.run_at(90, job[:2])
    monitor.run_at(200, job[2:])
    assert monitor.take_fields("kind") == ["failed", "failed", "recovered"]
    assert monitor.list_incidents("kind") == []


def test_a_jobs_success_ends_a_childs_failure_in_its_retried_attempt(monitor):
    def build_attempt(start, error=None):
        master_id = f"master-{start}"
        return [*build_execution(start, error, package="Master", execution_id=master_id),
                *build_execution(start + 10, error, 50, parent_execution_id=master_id)]

    link = {"child_package": "Master"}
    monitor.run_at(2 * MINUTE, build_attempt(1, LOGIN_ERROR), build_job(
        0, build_step("Load", 0, 62, LOGIN_ERROR, next_steps=["Publish"], **link)))
    monitor.run_at(DAY + 70, build_attempt(DAY + 1, LOGIN_ERROR))
    monitor.run_at(DAY + 5 * MINUTE, build_attempt(DAY + 121), build_job(
        DAY, build_retry("Load", DAY + 62, LOGIN_ERROR, **link),
        build_step("Load", DAY + 120, DAY + 182, **link),
        build_step("Publish", DAY + 183, DAY + 200)))
    assert monitor.list_incidents("kind") == []


def test_a_package_whose_incident_its_job_has_continued_opens_no_other(monitor):
    link = {"server_execution_id": 1}
    job = build_job(0, build_step("Load", 0, 62, child_package="Sales", **link),
                    build_step("Publish", 63, 90, LOGIN_ERROR))
    handler_events = build_execution(1, inner_events=[build_early_error(5)], **link)
    monitor.run_at(30, handler_events[:2])
    monitor.run_at(70, job[:3], handler_events[2:])
    monitor.run_at(100, job[3:])
    monitor.run_at(5 * MINUTE, [{**handler_events[1], **TABLE}])
    monitor.run_at(9 * MINUTE, build_execution(1, **link, **CATALOG))
    assert monitor.take_fields("kind", "package") == [("failed", "Sales"), ("failed", "Nightly")]
    assert monitor.list_incidents("cause") == [LOGIN_ERROR]


def test_a_harmless_error_joins_the_catalogs_success_with_the_same_start(monitor):
    sales, stock = VARIANTS["projects"]
    monitor.run_at(3 * MINUTE, build_execution(0, server_execution_id=1, **sales),
                   build_execution(2 * MINUTE, server_execution_id=2, **stock)[:1],
                   build_execution(0, inner_events=[build_early_error(5)], **TABLE)[:2])
    assert monitor.take_notifications() == []
    assert monitor.list_runs("project", "status") == [
        ("etl/stock", "running"), ("etl/sales", "succeeded")]


def test_an_ending_cause_alerts_when_it_arrives_with_another_project(monitor):
    sales, stock = VARIANTS["projects"]
    monitor.run_at(70, build_execution(0, LOGIN_ERROR, server_execution_id=1, **sales))
    run = {"start": 120, "error": COLUMN_ERROR, "server_execution_id": 2,
           "inner_events": [build_early_error(125)]}
    monitor.run_at(150, build_execution(**run)[:2])
    monitor.run_at(190, build_execution(**run, **stock))
    assert monitor.take_fields("cause", "project")[-1] == (COLUMN_ERROR, "etl/stock")


def build_master_run(catalog_id, start, error=None, **fields):
    """The handlers' events of a master and its child."""
    link = {"server_execution_id": catalog_id}
    master = build_execution(start, error, package="Master", **link, **fields)
    return [*master[:-2], *build_execution(start + 10, error, 50, **link), *master[-2:]]


def build_catalog_master(catalog_id, start, variant, error=None):
    return build_execution(start, error, package="Master", server_execution_id=catalog_id,
                           **variant)


@pytest.mark.parametrize("second_error", [None, LOGIN_ERROR], ids=["success", "failure"])
@pytest.mark.parametrize("variants", VARIANTS.values(), ids=VARIANTS)
def test_a_childs_incident_is_open_once_its_masters_are_identified(monitor, variants, second_error):
    monitor.run_at(70, build_master_run(1, 0, COLUMN_ERROR))
    monitor.run_at(370, build_master_run(2, 300, second_error))
    monitor.run_at(10 * MINUTE, build_catalog_master(1, 0, variants[0], COLUMN_ERROR))
    monitor.run_at(11 * MINUTE, build_catalog_master(2, 300, variants[1], second_error))
    other_causes = [second_error] if second_error else []
    assert sorted(monitor.list_incidents("cause")) == [COLUMN_ERROR, *other_causes]

    monitor.run_at(DAY + 70, build_catalog_master(3, DAY, variants[0]))
    assert monitor.list_incidents("cause") == other_causes


def test_the_page_for_a_masters_early_error_follows_it_to_its_project(monitor, pagerduty):
    sales, stock = VARIANTS["projects"]
    monitor.run_at(70, build_catalog_master(1, 0, sales))
    events = build_master_run(2, 300, LOGIN_ERROR, inner_events=[build_early_error(305)])
    monitor.run_at(330, events[:2])
    monitor.run_at(370, events[2:])
    monitor.run_at(400, build_catalog_master(2, 300, stock, LOGIN_ERROR))
    assert len(pagerduty.alerts) == 2
    monitor.run_at(DAY + 70, build_catalog_master(3, DAY, stock))
    assert not pagerduty.alerts


@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["first_run_first", "second_run_first"])
def test_a_shared_incident_recovers_once_both_projects_state_success(monitor, order):
    runs = [{"start": index * 5 * MINUTE, "server_execution_id": index + 1} for index in range(2)]
    for run in runs:
        monitor.run_at(run["start"] + 70,
                       build_execution(**run, inner_events=[build_early_error(run["start"] + 5)]))
    assert monitor.list_incidents("kind") == ["failed"]
    for index in order:
        monitor.run_at(10 * MINUTE, build_execution(**runs[index], **VARIANTS["projects"][index]))
    assert monitor.list_incidents("kind") == []


@pytest.mark.parametrize("environments, mail_counts", [
    ("AAAA", [0, 0, 1, 1]), ("ABBB", [0, 0, 0, 1])])
def test_failures_count_together_although_their_environment_arrives_late(
        monitor, relay, mailbox, environments, mail_counts):
    relay.section("watch all", alert_after=3)
    for index, environment in enumerate(environments):
        run = {"start": index * 10 * MINUTE, "error": COLUMN_ERROR,
               "server_execution_id": index + 1}
        monitor.run_batches(run["start"] + 70, [
            build_execution(**run), build_execution(**run, **CATALOG, environment=environment)],
            is_one_batch=False)
        assert len(mailbox) == mail_counts[index]
    assert len(monitor.list_incidents("id")) == len(set(environments))


@pytest.mark.parametrize("variants", VARIANTS.values(), ids=VARIANTS)
def test_a_success_ends_its_incident_once_another_variants_failure_has_left(monitor, variants):
    monitor.run_at(70, build_execution(0, COLUMN_ERROR, server_execution_id=1, **variants[0]))
    failure = {"start": 600, "error": LOGIN_ERROR, "server_execution_id": 3}
    monitor.run_at(670, build_execution(**failure))
    monitor.run_at(700, build_execution(300, server_execution_id=2, **variants[0]))
    monitor.run_at(730, build_execution(**failure, **variants[1]))
    assert monitor.list_incidents("cause") == [LOGIN_ERROR]


def test_a_success_with_an_early_error_ends_a_failure_that_was_reported_after_it(monitor):
    success = build_execution(100, status="succeeded", inner_events=[build_early_error(105)])
    monitor.run_at(110, success[:2])
    monitor.run_at(120, build_execution(10, LOGIN_ERROR, **CATALOG))
    monitor.run_at(170, success[2:])
    assert monitor.take_fields("kind") == ["failed", "failed", "recovered"]
