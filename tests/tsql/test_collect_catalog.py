"""What the SSIS catalog becomes in the outbox."""

import pytest

from harness.msdb import ago
from harness.ssisdb import (CANCELLED, COMPLETED, CRASHED, CREATED, FAILED, PENDING, RUNNING,
                            STOPPING, SUCCEEDED)
from harness.source_fixtures import later, only, pick


@pytest.fixture
def new(ssisdb, collect):
    """The new events, after a first start on no history."""
    assert collect(ssisdb) == []
    return lambda: collect(ssisdb)


def test_an_execution_is_told_at_its_start_and_whole_at_its_end(new, ssisdb):
    ssisdb.validate("Not a run")
    start = ago(minutes=5)
    run = ssisdb.start("Ventes é 夜", start, status=CREATED)
    assert new() == []
    run.finish(PENDING, None)
    assert new() == []
    run.finish(RUNNING, None)
    started = new()
    assert pick(started, "kind", "happened_at", "user_name", "machine") == [
        ("run_started", start, "CORP\\svc_agent", "ETL01")]

    run.step("Stage\\Extract", seconds=2)
    run.error("Cannot insert NULL 夜", "Child load", -1071636471, package="Child", after=3)
    run.error("Only a warning", kind=110)
    run.error("The child failed", "Run child", 7, after=4)
    run.error("The server gave up", task=None, after=5)
    run.step("Run child", after=2, seconds=2, failed=True)
    run.step("", seconds=6, failed=True)
    run.rows(50)
    run.finish(STOPPING, None)
    assert new() == []
    run.finish(FAILED, 6)
    ended = new()
    assert pick(ended, "kind", "task", "happened_at") == [
        (kind, task, later(start, seconds=seconds)) for kind, task, seconds in [
            ("step_started", "Extract", 0), ("step_finished", "Extract", 2),
            ("step_started", "Run child", 2), ("step_failed", "Run child", 4),
            ("step_finished", "Run child", 4), ("error", "Child load", 3),
            ("error", "Run child", 4), ("error", None, 5), ("rows", "Load", 6),
            ("run_finished", None, 6)]]
    assert pick(only("error", ended), "message", "code", "child_package") == [
        ("Cannot insert NULL 夜", -1071636471, "Child"), ("The child failed", 7, None),
        ("The server gave up", None, None)]
    assert set(pick(started + ended, "seen_by", "package", "project", "execution_id",
                    "server_execution_id", "is_history")) == {
        ("catalog", "Ventes é 夜", "Finance/Loads", str(run.id), run.id, False)}
    assert new() == []


def test_each_end_states_its_status(new, ssisdb):
    for status in (SUCCEEDED, FAILED, CANCELLED, CRASHED, COMPLETED):
        ssisdb.start().finish(status)
    ssisdb.run(error="It broke").finish(COMPLETED)
    assert pick(only("run_finished", new()), "run_status") == [
        "succeeded", "failed", "cancelled", "abandoned", "succeeded", "failed"]


def test_the_errors_of_a_success_are_warnings(new, ssisdb):
    run = ssisdb.start()
    run.error("Tolerated")
    run.step("Load", failed=True)
    run.finish()
    assert pick(new(), "kind") == [
        "run_started", "step_started", "step_finished", "warning", "run_finished"]


def test_errors_and_steps_are_bounded_and_keep_what_matters(new, ssisdb):
    run = ssisdb.start()
    for number in range(1002):
        run.error(f"Error {number}")
    for number in range(110):
        run.step(f"Loop[{number}]\\Copy", seconds=2)
    run.step("Last", after=3, failed=True)
    run.finish(FAILED)
    events = new()
    assert pick(only("error", events), "message") == [f"Error {n}" for n in range(1000)]
    assert "more than these 1,000" in only("error", events)[-1]["note"]
    assert len(only("step_finished", events)) == 100
    assert pick(only("step_failed", events), "task") == ["Last"]


def test_an_error_that_commits_after_the_status_still_comes(new, ssisdb):
    run = ssisdb.start()
    run.step("Load")
    run.finish(FAILED)
    assert "no error message" in new()[-1]["note"]
    assert new() == []
    run.error("Late")
    assert pick(new(), "kind", "message") == [("error", "Late")]
    assert new() == []


def test_rows_are_counted_once_however_many_paths_they_take(new, ssisdb):
    run = ssisdb.start()
    for buffer in (30, 20):
        run.rows(buffer, "Source", "Convert")
    run.rows(35, "Convert", "Derive")
    run.rows(35, "Derive", "Destination")
    run.rows(15, "Convert", "Describe", path="Data Conversion Error Output")
    run.rows(15, "Describe", "Rejects")
    run.rows(0, task="Empty")
    run.finish()
    counts = only("rows", new())
    assert sorted(pick(counts, "task", "rows_read", "rows_loaded", "rows_rejected")) == [
        ("Empty", 0, 0, None), ("Load", 50, 35, 15)]


def test_an_id_that_a_handler_or_an_earlier_catalog_used_is_not_used_again(new, db, ssisdb):
    db.call("run_started", "1", "Sales")
    ssisdb.run("Sales", at=ago(minutes=3))
    ssisdb.start("Sales", at=ago(minutes=2))
    before = only("run_started", new())
    ssisdb.reset()
    ssisdb.run("Sales", "After the catalog was made again")
    ssisdb.run("Sales")
    ssisdb.run("Sales")
    after = new()
    assert pick(only("run_finished", after), "server_execution_id", "run_status") == [
        (1, "failed"), (2, "abandoned"), (2, "succeeded"), (3, "succeeded")]
    ids = pick(before + only("run_started", after), "execution_id")
    assert len({"1", *ids}) == 6 and ids[1] == "2" and ids[4] == "3"


@pytest.mark.parametrize("reference, expected", [
    ("Shared/Test 夜", "Shared/Test 夜"), ("Production", "Finance/Production"), (None, None)])
def test_every_event_of_an_execution_names_its_environment(new, ssisdb, reference, expected):
    run = ssisdb.start(environment=reference)
    ssisdb.start("Vanishes", environment=reference)
    events = new()
    run.step("Load", failed=True)
    run.error("It broke")
    run.rows(5)
    run.finish(FAILED)
    events += new()
    ssisdb.reset()
    events += new()
    assert len(set(pick(events, "kind"))) == 7 and events[-1]["run_status"] == "abandoned"
    assert set(pick(events, "environment")) == {expected}


def test_a_cancelled_execution_says_who_stopped_it(new, ssisdb):
    ssisdb.start().cancel("CORP\\田中")
    assert pick(new(), "run_status", "stopped_by") == [(None, None), ("cancelled", "CORP\\田中")]


def test_tasks_of_one_name_have_their_own_source_ids_in_every_iteration(new, ssisdb):
    run = ssisdb.start()
    long_paths = [f"{'x' * 200}{digit}{'x' * 200}\\Copy" for digit in "12"]
    paths = ["EU\\Copy", "US\\Copy", "Loop[1]\\Inner[10]\\Copy", "Loop[2]\\Inner[1]\\Copy",
             "EU.EventHandlers[OnError]\\Copy", *long_paths]
    for index, path in enumerate(paths):
        run.step(path, after=index, failed=True)
        run.error("It broke", "Copy", after=index, path=path)
    run.finish(FAILED)
    events = new()
    source_ids = pick(only("error", events), "source_id")
    assert source_ids[:5] == [f"\\Sales\\{path}\\Copy" for path in (
        "EU", "US", "Loop\\Inner", "Loop\\Inner", "EU.EventHandlers[OnError]")]
    assert source_ids[5] != source_ids[6]
    for kind in ("step_started", "step_failed", "step_finished"):
        assert pick(only(kind, events), "source_id") == source_ids
