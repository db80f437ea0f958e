"""Masters, their children, and packages that several jobs run."""

import pytest

from harness.relay import NULL_ERROR, event
from harness.timeline import T0, after, failure, job_run, load, play, stamp, take_kinds

BOILERPLATE = "Package execution on IS Server failed."
LINK = {"server_execution_id": 69}
CATALOG = {"seen_by": "catalog", "project": "f/p"}


@pytest.mark.parametrize("has_catalog", [True, False])
@pytest.mark.parametrize("child", ["stays broken", "recovers", "is muted"])
def test_a_child_that_was_tolerated_does_not_hide_its_masters_failure(relay, hook, child,
                                                                      has_catalog):
    relay.set_clock(T0)
    if child == "is muted":
        relay.run("mute", "Feed", "--for", "1d")
    play(relay, after(minutes=5), *failure(T0, package="Feed", error="No file 'x.csv'.", **LINK),
         *(load(after(minutes=2), package="Feed", **LINK) if child == "recovers" else ()))
    take_kinds(hook)
    play(relay, after(hours=3),
         *(failure(T0, seconds=7200, package="Master", **CATALOG, **LINK) if has_catalog else ()),
         *job_run("Nightly", T0, 7201, BOILERPLATE, child_package="Master", **LINK))
    assert take_kinds(hook, "package") == [("failed", "Master" if has_catalog else "Nightly")]


def test_a_child_that_logs_only_errors_recovers_with_its_master(relay, hook):
    play(relay, after(minutes=5),
         event("error", "c", "Child", at=stamp(T0, 30), task="Load", message=NULL_ERROR, **LINK),
         *failure(T0, package="Master", **CATALOG, **LINK))
    play(relay, after(days=2), *load(after(days=1), package="Master", **CATALOG))
    assert take_kinds(hook, "package") == [("failed", "Child"), ("recovered", "Master")]


def test_a_log_table_of_errors_recovers_with_its_job(relay, hook):
    play(relay, after(minutes=5),
         event("error", at=stamp(T0, 30), message=NULL_ERROR, seen_by="table"),
         *job_run("Nightly", T0, 60, "DTSER_FAILURE", child_package="SalesETL"))
    play(relay, after(days=2), *job_run("Nightly", after(days=1), child_package="SalesETL"))
    assert take_kinds(hook) == ["failed", "recovered"]


def test_jobs_that_share_a_package_fail_and_recover_apart(relay, inbox):
    for n, (job, error) in enumerate(
            [("EU", NULL_ERROR), ("APAC", NULL_ERROR), ("US", None), ("EU", None)]):
        began, link = after(minutes=20 * n), {"server_execution_id": n + 1}
        play(relay, after(minutes=20 * n + 5),
             *load(began, package="Generic", error=error, **CATALOG, **link),
             *job_run(job, began, 61, error and BOILERPLATE, child_package="Generic", **link))
        assert [subject.split(" on ")[0] for subject in inbox()] == [
            ["Generic failed"], ["Job APAC failed"], [], ["Generic recovered"]][n]
    assert [each["package"] for each in relay.json("status")["incidents"]] == ["APAC"]
