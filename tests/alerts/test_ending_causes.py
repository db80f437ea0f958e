"""The cause of a run is the error that ended it."""

import pytest

from harness.dashboard import serving

from .events import (CATALOG, COLUMN_ERROR, DAY, DISK_ERROR, LOGIN_ERROR, MINUTE, TABLE_ERROR,
                     build_event, build_execution, build_job, build_step, build_task)
from .monitor import get_mail_text, parametrize_batching, select_fields

WRAPPER_ERROR = ("SSIS Error Code DTS_E_PROCESSINPUTFAILED.  The ProcessInput method on component "
                 '"Destination" (2) failed with error code 0xC0209029 while processing input '
                 '"OLE DB Destination Input" (15).')


def build_early_and_fatal_errors(start):
    """Returns the events up to the optional task's error, and the rest."""
    optional_task = build_task("Optional", start + 1, start + 2, TABLE_ERROR)
    events = build_execution(start, duration=10, inner_events=[
        *optional_task, *build_task("Load", start + 3, start + 9, COLUMN_ERROR)])
    return events[:1 + len(optional_task)], events[1 + len(optional_task):]


@parametrize_batching
def test_the_fatal_error_replaces_an_early_one_in_every_view(monitor, relay, is_one_batch):
    monitor.run_batches(10, build_early_and_fatal_errors(0), is_one_batch)
    notifications = monitor.take_notifications()
    assert select_fields(notifications, "cause") == (
        [COLUMN_ERROR] if is_one_batch else [TABLE_ERROR, COLUMN_ERROR])
    assert set(select_fields(notifications, "incident")) == set(monitor.list_incidents("id"))
    assert monitor.list_incidents("cause") == monitor.list_runs("cause") == [COLUMN_ERROR]
    assert select_fields(relay.json("report")["packages"], "cause") == [COLUMN_ERROR]
    with serving(relay) as dashboard:
        page = dashboard.get(f"runs/{monitor.list_runs('run')[0]}")
    assert (page["cause"], page["task"]) == (COLUMN_ERROR, "Load")


def test_the_mail_for_the_fatal_error_attaches_every_error(monitor, mailbox):
    monitor.run_batches(10, build_early_and_fatal_errors(0), is_one_batch=False)
    assert len(mailbox) == 2 and COLUMN_ERROR in get_mail_text(mailbox[1])
    [attachment] = mailbox[1].iter_attachments()
    assert TABLE_ERROR in attachment.get_content() and COLUMN_ERROR in attachment.get_content()


def test_the_next_night_is_not_a_repeat_of_the_early_error(monitor):
    monitor.run_batches(10, build_early_and_fatal_errors(0), is_one_batch=False)
    monitor.take_notifications()
    monitor.run_at(DAY + 2 * MINUTE, build_execution(DAY, TABLE_ERROR))
    assert monitor.take_fields("cause", "is_repeat") == [(TABLE_ERROR, False)]


@parametrize_batching
def test_a_fatal_step_alerts_after_a_tolerated_one(monitor, pagerduty, is_one_batch):
    first_step = build_step("Check", 0, 10, TABLE_ERROR, is_tolerated=True)
    events = build_job(0, first_step, build_step("Backup", 10, 50, DISK_ERROR))
    split_index = 1 + len(first_step)
    monitor.run_batches(MINUTE, [events[:split_index], events[split_index:]], is_one_batch)
    *earlier, last = monitor.take_fields("cause", "task", "severity")
    assert last == (DISK_ERROR, "Backup", "critical")
    assert earlier in ([], [(TABLE_ERROR, "Check", "warning")])
    assert monitor.list_incidents("cause") == [DISK_ERROR] and len(pagerduty.alerts) == 1


@pytest.mark.parametrize("child_packages", [("Orders", "Customers"), (None, None)],
                         ids=["children", "tasks"])
def test_each_failed_child_or_task_has_a_cause(monitor, mailbox, child_packages):
    failures = list(zip(child_packages, ("Load orders", "Load customers"),
                        (COLUMN_ERROR, LOGIN_ERROR), ("schema_change", "login")))
    monitor.run_at(2 * MINUTE, build_execution(
        0, package="Master", status="failed", server_execution_id=1, **CATALOG, inner_events=[
            event for child, task, error, _ in failures
            for event in build_task(task, 1, 58, error, child_package=child)]))
    [mail], [notification] = mailbox, monitor.take_notifications()
    assert COLUMN_ERROR in get_mail_text(mail) and LOGIN_ERROR in get_mail_text(mail)
    causes = notification["causes"]
    assert set(select_fields(causes, "package", "task", "cause", "category")) == {
        (child or "Master", *rest) for child, *rest in failures}
    assert len(set(select_fields(causes, "fingerprint"))) == 2
    assert notification["cause"] in select_fields(causes, "cause")


@parametrize_batching
@pytest.mark.parametrize("first_events", [
    [build_event("error", 5, task="Load", message=WRAPPER_ERROR)],
    [build_event("run_finished", 5, status="failed")],
    [build_event("error", 5, task="Load", message=f"{WRAPPER_ERROR} Buffer {index}.")
     for index in range(500)]], ids=["wrapper_error", "failed_end", "500_errors"])
def test_a_real_error_that_arrives_last_becomes_the_cause(monitor, mailbox, first_events,
                                                          is_one_batch):
    identity = {"package": "Sales", "execution_id": "1"}
    batches = [[build_event("run_started", 0), *first_events],
               [build_event("error", 8, task="Load", message=COLUMN_ERROR)]]
    monitor.run_batches(10, [[{**event, **identity} for event in batch] for batch in batches],
                        is_one_batch)
    assert monitor.list_runs("cause") == monitor.list_incidents("cause") == [COLUMN_ERROR]
    assert COLUMN_ERROR in get_mail_text(mailbox[-1])
    assert len(mailbox) <= (1 if is_one_batch else 2)


@pytest.mark.parametrize("handler_error_time", [1, 59], ids=["before", "after"])
def test_a_denied_handler_task_is_a_relay_warning_and_not_the_cause(monitor, handler_error_time):
    denial = ("The EXECUTE permission was denied on the object 'on_event', database 'etl', "
              "schema 'etlrelay'.")
    errors = [build_event("error", 30, task="Load", message=COLUMN_ERROR),
              build_event("error", handler_error_time, task="etlrelay OnError", message=denial)]
    monitor.run_at(2 * MINUTE, build_execution(
        0, status="failed", inner_events=sorted(errors, key=lambda e: e["at"]), **CATALOG))
    notifications = sorted(monitor.take_notifications(), key=lambda each: each["kind"])
    assert notifications[0]["cause"] == COLUMN_ERROR
    assert select_fields(notifications, "kind", "severity") == [
        ("failed", "critical"), ("relay", "warning")]
