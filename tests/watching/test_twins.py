"""One failure, seen by a package's handlers, the catalog and the job history."""

import itertools

import pytest

from harness.relay import NULL_ERROR, event
from harness.timeline import T0, after, failure, load, play, stamp, take_kinds

BOILERPLATE = "Package execution on IS Server failed. Execution ID: 69, Execution Status:4."
LATER = after(minutes=10)


def job(kind, seconds, began=T0, **fields):
    return event(kind, f"job {began}", "Nightly", seen_by="agent", at=stamp(began, seconds),
                 **fields)


def step(task, start, end, error=None, **fields):
    failed = [job("error", end, task=task, message=error, **fields),
              job("step_failed", end, task=task, **fields)] if error else []
    return [job("step_started", start, task=task, **fields), *failed,
            job("step_finished", end, task=task, **fields)]


def views(began=T0, execution=69, error=NULL_ERROR):
    link = {"server_execution_id": execution}
    return {
        "handler": load(began, 58, error=error, **link),
        "catalog": load(began, 59, error=error, seen_by="catalog", project="f/p", **link),
        "job": [job("run_started", 0, began),
                *step("Run it", 0, 60, error and BOILERPLATE, child_package="SalesETL", began=began,
                      **link),
                job("run_finished", 60, began, status="failed" if error else "succeeded")]}


@pytest.mark.parametrize("order", itertools.permutations(["handler", "catalog", "job"]))
def test_three_views_in_one_batch_give_one_alert(relay, hook, order):
    play(relay, LATER, *(each for name in order for each in views()[name]))
    assert take_kinds(hook, "package", "job", "category") == [
        ("failed", "SalesETL", "Nightly", "null_violation")]
    assert len(relay.json("status")["incidents"]) == 1


def test_views_that_come_one_by_one_give_one_alert_each_night_and_one_recovery(relay, hook):
    for night, error in enumerate([NULL_ERROR, NULL_ERROR, None]):
        for events in views(after(days=night), 69 + night, error).values():
            play(relay, after(days=night, minutes=10), *events)
    assert take_kinds(hook, "times") == [("failed", 1), ("failed", 2), ("recovered", 2)]
    assert "another source has reported this" in relay.run("show", "Nightly").stdout


def test_a_start_and_a_success_are_told_once_for_the_package(relay, webhook):
    seen = views(after(days=-3000), error=None)
    relay.once(*seen["handler"], *seen["catalog"])
    assert take_kinds(webhook) == ["started", "succeeded"]


def test_a_channel_for_the_job_gets_the_real_error_and_the_recovery(relay, hook, another_hook):
    for_job = another_hook("night", jobs="Nightly")
    for name in ("catalog", "job"):
        play(relay, LATER, *views()[name])
    assert take_kinds(for_job, "package", "child_package", "category") == [
        ("failed", "Nightly", "SalesETL", "null_violation")]
    play(relay, after(days=2), *views(after(days=1), 70, None)["catalog"])
    assert (take_kinds(for_job), take_kinds(hook)) == (["recovered"], ["failed", "recovered"])


def test_a_later_step_that_fails_by_itself_is_not_swallowed(relay, hook):
    play(relay, LATER, *views()["catalog"], *views()["job"][:-1])
    play(relay, LATER, *step("Tidy up", 60, 70, "Divide by zero error encountered."))
    play(relay, LATER, job("run_finished", 70, status="failed"))
    assert take_kinds(hook, "package", "task") == [
        ("failed", "SalesETL", "Load"), ("failed", "Nightly", "Tidy up")]


def test_a_package_from_a_file_is_joined_by_name_and_time(relay, hook):
    play(relay, after(hours=2), *failure(T0),
         *step("Run it", 0, 61, "DTSER_FAILURE", child_package="salesetl"))
    assert take_kinds(hook) == ["failed"]
    play(relay, after(hours=2), *step("Run it", 0, 61, "No such file", child_package="SalesETL",
                                      began=after(hours=1)))
    assert take_kinds(hook, "package") == [("failed", "Nightly")]


def test_the_same_id_on_another_server_or_from_another_day_is_no_twin(relay, hook):
    link = {"server_execution_id": 69, "seen_by": "catalog"}
    play(relay, LATER, *failure(T0, package="Far", server="other", **link),
         *failure(after(days=-3), package="Old", **link), *views()["job"])
    assert sorted(take_kinds(hook, "package")) == (
        [("failed", name) for name in ("Far", "Nightly", "Old")])


def test_a_mute_of_the_job_covers_the_package_that_it_is_running(relay, hook):
    play(relay, LATER, *(e for events in views(error=None).values() for e in events))
    relay.run("mute", "Nightly", "--for", "3d")
    night = views(after(days=1), 70)
    play(relay, after(days=1, minutes=1), night["job"][0], *night["catalog"])
    assert take_kinds(hook) == []


def test_history_alerts_on_nothing_but_what_outlasts_it_does(relay, webhook):
    old = {"is_history": True, "seen_by": "catalog"}
    past = after(days=-3000)
    relay.section("watch all", max_duration="366d")
    relay.once(*failure(past, **old), *load(past, package="Fine", **old),
               event("run_started", "going", "Long", **old),
               event("error", "going", "Long", message="old", **old))
    assert take_kinds(webhook) == [] and relay.json("status")["incidents"] == []
    assert "before the first collection" in relay.run("show", "SalesETL").stdout
    relay.once(event("run_finished", "going", "Long", seen_by="catalog"))
    assert take_kinds(webhook, "cause") == [("failed", "old")]


def test_the_catalog_ends_the_run_of_a_killed_package(relay, hook):
    link = {"server_execution_id": 69}
    *begun, end = load(T0, seen_by="catalog", **link)
    play(relay, LATER, event("run_started", "handler", at=stamp(T0, 1), **link), *begun,
         {**end, "status": "abandoned"})
    play(relay, after(days=2))
    assert take_kinds(hook, "status", "seen_by") == [("failed", "abandoned", "catalog")]
    assert relay.json("show", "handler")[0]["status"] == "abandoned"


def test_a_failure_mail_lists_the_errors_of_the_master_and_its_children(relay, mail):
    relay.section("channel mail", packages="Master", notify="failed")

    def error(run, package, seconds, message, **fields):
        return event("error", run, package, at=stamp(T0, seconds), task="Load", message=message,
                     source_id=message[:5], **fields)
    play(relay, LATER, error("m", "Master", 1, "First"),
         error("c", "Child", 2, "Dupe: The duplicate key value is (secret-row).",
               parent_execution_id="M"),
         error("g", "Grandchild", 3, "Third", parent_execution_id="c"),
         error("m", "Master", 3, "Third"), error("x", "Stranger", 4, "Unrelated"))
    [file] = mail.mails[0].iter_attachments()
    text = file.get_content()
    assert [line[9:] for line in text.splitlines() if line.startswith("Package: ")] == [
        "Master", "Child", "Grandchild"]
    assert "secret-row" not in text and list(relay.folder.glob("*.txt")) == []


def test_handlers_and_a_log_table_report_one_execution_once(relay, hook):
    relay.once(event("error", "a", message="x"), event("error", "a", message="x", seen_by="table"),
               event("error", "b", "Stock", message="y"),
               event("error", "B", "Its first task", message="y", seen_by="table"))
    assert sorted(take_kinds(hook, "package", "error_count")) == [
        ("failed", "SalesETL", 1), ("failed", "Stock", 1)]
