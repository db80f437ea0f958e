"""From events to notices: which are sent, and what they say."""

import datetime

import pytest

from harness.relay import NULL_ERROR, event, failed_run, wait_for


def at(seconds):
    return f"2027-01-02T03:04:{seconds:06.3f}Z"


def kinds(webhook):
    return [notice["kind"] for notice in webhook.notices]


def test_a_good_run_is_announced_then_reported_with_its_statistics(relay, webhook):
    relay.once(
        event("run_started", "{RUN-1}", at=at(0), user_name="CORP\\etl", machine="ETL01"),
        event("step_started", task="Load", at=at(1)),
        event("rows", at=at(2), rows_read=50, rows_loaded=33, rows_rejected=15,
              reasons={"Bad status": 3, "Bad date": 12}),
        event("warning", at=at(3), message="Slow"),
        event("step_finished", task="Load", at=at(7.5)),
        event("run_finished", at="2027-01-02T10:04:08.120+07:00"))
    started, succeeded = webhook.notices
    assert (started["kind"], started["at"], started["user_name"]) == ("started", at(0), "CORP\\etl")
    assert succeeded == {
        "id": succeeded["id"], "kind": "succeeded", "status": "succeeded", "at": at(8.12),
        "server": "etl01", "package": "SalesETL", "execution_id": "RUN-1",
        "project": None, "job": None, "seen_by": "package",
        "parent_execution_id": None, "server_execution_id": None, "user_name": "CORP\\etl",
        "machine": "ETL01", "version_build": None, "started_at": at(0), "finished_at": at(8.12),
        "duration_ms": 8120, "error_count": 0, "warning_count": 1, "notes": [],
        "rows": {"read": 50, "loaded": 33, "rejected": 15,
                 "reasons": {"Bad date": 12, "Bad status": 3}},
        "rows_unaccounted": 2, "reject_rate": 0.3,
        "steps": [{"task": "Load", "status": "succeeded", "duration_ms": 6500}]}


def test_a_cascade_of_errors_and_the_end_after_it_make_one_alert(relay, webhook):
    relay.once(
        event("error", task="Load", message=NULL_ERROR, code="0xC0202009"),
        event("error", task="SSIS.Pipeline", message="One or more component failed validation."),
        event("step_failed", task="Load"), event("step_finished", task="Load"),
        event("run_finished"))
    [notice] = webhook.notices
    assert (notice["kind"], notice["task"], notice["category"], notice["error_count"]) == (
        "failed", "Load", "null_violation", 2)
    assert notice["cause"].startswith("Cannot insert the value NULL into column 'customer_name'")
    assert (notice["summary"], notice["summary_source"]) == (notice["explanation"], "built-in")
    assert notice["duration_ms"] is None


def test_a_run_that_goes_on_after_an_error_is_reported_once_it_has_settled(relay, webhook):
    relay.section("relay", settle="100ms")
    # An error that is more than 900 ms later would be a new cause, with its own alert.
    error_time = datetime.datetime.now(datetime.timezone.utc).isoformat()
    with relay.service():
        relay.emit(event("error", message="first", at=error_time))
        wait_for(lambda: webhook.notices)
        relay.emit(event("error", message="second", at=error_time), event("run_started"),
                   event("run_finished"), event("run_finished", "next", "Other"))
        wait_for(lambda: len(webhook.notices) >= 2)
    assert [(n["kind"], n["execution_id"]) for n in webhook.notices] == [
        ("failed", "run-1"), ("succeeded", "next")]


def test_errors_wait_for_the_rest_of_their_run(relay, webhook):
    relay.section("relay", settle="1h")
    with relay.service():
        relay.emit(event("error", message="first"), event("run_started", "marker"))
        wait_for(lambda: webhook.notices)
        relay.emit(event("error", message="second"), event("run_finished"))
        wait_for(lambda: len(webhook.notices) == 2)
    assert webhook.notices[1]["error"] == "first\n\nsecond"


@pytest.mark.parametrize("batches, expected", [
    ([[event("run_started")] * 2 + [event("run_finished")] * 2], ["started", "succeeded"]),
    ([[event("run_started", at=at(0)), event("run_finished", at=at(1))]] * 2,
     ["started", "succeeded"]),
    ([[event("run_started"), event("run_finished")]] * 2, ["started", "succeeded"] * 2),
    ([[event("run_finished"), event("run_started")]], ["started", "succeeded"]),
    ([[event("run_finished")], [event("run_started")]], ["succeeded"]),
    ([[event("run_finished"), event("error", message="x")]], ["failed"]),
    ([[event("run_finished")], [event("error", message="x")]], ["succeeded", "failed"]),
    ([[event("error", message="x"), event("run_finished", status="succeeded")]], ["succeeded"]),
    ([[event("error", message="x")], [event("run_finished", status="succeeded")]],
     ["failed", "succeeded", "recovered"]),
    ([[event("step_failed", task="T"), event("run_finished")]], ["failed"]),
    ([[event("warning", message="x"), event("step_started", task="T")]], []),
])
def test_repeated_missing_and_late_events(relay, webhook, batches, expected):
    for batch in batches:
        relay.once(*batch)
    assert kinds(webhook) == expected


def test_runs_are_told_apart_by_execution_package_and_server(relay, webhook):
    relay.once(event("run_finished", "b", at="2020-01-01T00:00:00Z"),
               event("error", "a", message="x"),
               event("run_finished", "a", "Child"), event("run_finished", "a", server="other"),
               event("run_finished", "{A}", "salesetl"))
    assert sorted((n["execution_id"], n["package"], n["server"], n["kind"])
                  for n in webhook.notices) == [
        ("a", "Child", "etl01", "succeeded"), ("a", "SalesETL", "etl01", "failed"),
        ("a", "SalesETL", "other", "succeeded"), ("b", "SalesETL", "etl01", "succeeded")]


def test_a_cancelled_run_is_a_problem(relay, webhook):
    relay.section("channel hook", notify=None)
    relay.once(event("run_started"), event("run_finished", status="Cancelled"))
    [notice] = webhook.notices
    assert (notice["kind"], notice["status"], notice["category"]) == (
        "failed", "cancelled", "cancelled")


def test_a_business_error_is_the_cause_whatever_wraps_it(relay, webhook):
    relay.once(event("error", task="Reconcile", message="Totals differ from the ledger",
                     is_business=True), *failed_run())
    [notice] = webhook.notices
    assert (notice["cause"], notice["task"], notice["is_business"]) == (
        "Totals differ from the ledger", "Reconcile", True)


def test_the_same_failure_is_counted_over_seven_days(relay):
    def fail_on(day, message=NULL_ERROR):
        return relay.once(event("error", f"run-{day}", message=message,
                                at=f"2027-01-{day:02}T02:00:00Z")).stdout

    assert "time this week" not in fail_on(1) + fail_on(2, "Query timeout expired")
    assert "2nd time this week" in fail_on(3)
    assert "3rd time this week" in fail_on(7)
    assert "2nd time this week" in fail_on(10)


def test_channels_choose_by_kind_and_package(relay, webhook):
    relay.section("channel hook", notify="Started, failed", packages="sales*, HR?")
    relay.once(*(event(kind, package, package) for kind in ("run_started", "run_finished")
                 for package in ("SalesETL", "HR1", "HR12", "Presales")))
    assert sorted((n["kind"], n["package"]) for n in webhook.notices) == [
        ("started", "HR1"), ("started", "SalesETL")]


def test_the_console_shows_a_run_and_obeys_no_text_in_it(relay):
    assert relay.once(
        event("run_started", package="Sa\x1b[2Jles", at=at(0)),
        event("rows", package="Sa\x1b[2Jles", at=at(1), rows_read=1234567, rows_loaded=1234570,
              reasons={"Bad\ndate\u202e\u2028": 2}),
        event("run_finished", package="Sa\x1b[2Jles", at="2027-01-02T04:09:00Z"),
    ).stdout.split("\n\n")[1] == """\
Sa [2Jles succeeded on etl01 in 1 h 5 min
  Rows: 1,234,567 read, 1,234,570 loaded, 2 rejected (under 0.1%), 5 more than were read
    Bad date  : 2
  Time: 2027-01-02 04:09:00 UTC
  Execution: run-1"""


def test_secrets_stay_out_of_the_spool_and_values_out_of_channels(relay, webhook):
    relay.section("relay", mask=r"CUST-\d+")
    message = ("Violation of PRIMARY KEY constraint 'PK_c'. Cannot insert duplicate key in object "
               "'dbo.c'. The duplicate key value is (4711-x). CUST-99 Server=a;Password=hunter2-x;")
    relay.once(*failed_run("hidden", message))
    relay.section("channel hook", show_values="yes")
    relay.once(*failed_run("shown", message))
    hidden, shown = (request.body for request in webhook.requests)
    assert b"4711-x" not in hidden and b"(4711-x)" in shown
    for secret in (b"hunter2-x", b"CUST-99"):
        assert secret not in hidden + shown + relay.spool.read_bytes()


def test_a_note_is_masked_like_an_error(relay, webhook):
    relay.once(event("run_finished", note="v was not counted: Conversion failed when converting "
                                          "the nvarchar value 'Jo Doe' to data type int."))
    assert "value '***' to" in webhook.notices[0]["notes"][0]


def test_emit_masks_a_secret_that_the_configuration_keeps_in_a_file(relay, webhook):
    (relay.folder / "password").write_text("plain-looking-phrase\n")
    relay.section("server dwh", host="127.0.0.1", database="d", user="u", password_file="password")
    relay.emit(event("error", task="plain-looking-phrase", message="Tried plain-looking-phrase"))
    assert b"plain-looking-phrase" not in relay.spool.read_bytes()
