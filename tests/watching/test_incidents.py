"""From a first failure to the next success."""

from fakes import Reply
from harness.relay import event, failed_run
from harness.timeline import T0, after, failure, load, play, stamp, take_kinds


def test_people_hear_once_and_programs_each_time_until_the_recovery(relay, hook, inbox):
    for hour in range(3):
        play(relay, after(hours=hour, minutes=2), *failure(after(hours=hour)))
    [incident] = relay.json("status")["incidents"]
    assert (incident["package"], incident["times"]) == ("SalesETL", 3)
    play(relay, after(hours=3, minutes=2), *load(after(hours=3)))
    play(relay, after(hours=4, minutes=2), *load(after(hours=4)))
    assert take_kinds(hook, "incident", "times", "is_repeat") == [
        ("failed", incident["id"], 1, False), ("failed", incident["id"], 2, True),
        ("failed", incident["id"], 3, True), ("recovered", incident["id"], 3, None)]
    assert inbox() == ["SalesETL failed on etl01 after 1 min 0 s", "SalesETL recovered on etl01"]
    assert relay.json("status")["incidents"] == []


def test_a_repeat_keeps_its_reason(relay, inbox):
    relay.once(*failed_run("first"), *failed_run("second"))
    [run] = relay.json("show", "second")
    [notice] = run["notices"]
    reason = f"a repeat, counted in the open incident {notice['incident']}"
    assert [(d["channel"], d["state"], d["withheld"]) for d in notice["deliveries"]] == [
        ("mail", "withheld", reason)]
    for name in ("salesetl.dtsx", notice["incident"], notice["id"]):
        assert f"-> mail: withheld: {reason}" in relay.run("show", name).stdout
    assert "known as 'nothing'" in relay.run("show", "nothing", expect=1).stderr


def test_a_new_cause_is_news_even_after_ack(relay, inbox):
    relay.once(*failed_run("first"))
    relay.run("ack", "Sales*")
    relay.once(*failed_run("second"))
    assert len(inbox()) == 1
    relay.once(*failed_run("third", "Login failed for user 'etl'."))
    assert len(inbox()) == 1
    assert relay.json("status")["incidents"][0]["acked_at"] is None


def test_reminders_come_until_ack(relay, hook, inbox):
    play(relay, T0, *failure(after(minutes=-2)))
    play(relay, after(hours=3))
    assert len(inbox()) == 1
    for hours in (4.1, 8.2):
        play(relay, after(hours=hours))
        assert inbox() == ["Reminder: SalesETL failed on etl01 after 1 min 0 s"]
    [incident] = relay.json("ack", relay.json("status")["incidents"][0]["id"])
    assert incident["acked_at"]
    play(relay, after(hours=20))
    assert (inbox(), take_kinds(hook)) == ([], ["failed"])
    assert "no open incident" in relay.run("ack", "Other", expect=1).stderr


def test_reminders_that_are_due_close_together_are_one_message(relay, inbox):
    play(relay, T0, *failure(T0, package="A", seconds=0))
    play(relay, after(minutes=20), *failure(after(minutes=19), package="B"))
    inbox()
    play(relay, after(hours=4.1))
    assert inbox() == ["Reminder: 2 open incidents on etl01"]


def test_alert_after_counts_failures_in_a_row(relay, hook):
    relay.section("watch flaky", packages="Sales*", alert_after=3)
    relay.once(*failed_run("1"), *failed_run("2"))
    assert "alert_after" in relay.run("show", "2").stdout
    relay.once(event("run_finished", "3"))
    relay.once(*failed_run("4"), *failed_run("5"))
    assert take_kinds(hook) == []
    relay.once(*failed_run("6"), *failed_run("7", package="Other"))
    assert sorted(take_kinds(hook, "package", "times", "is_repeat")) == [
        ("failed", "Other", 1, False), ("failed", "SalesETL", 3, False)]


def test_a_pager_is_resolved_whatever_notify_says(relay, pagerduty):
    relay.section("channel pager", notify="failed")
    relay.once(*failed_run("1"), *failed_run("2"))
    assert len(pagerduty.alerts) == 1
    relay.once(event("run_finished", "3"))
    assert pagerduty.alerts == {}


def test_a_recovery_never_overtakes_its_failure(relay, pagerduty):
    pagerduty.script(Reply(503))
    relay.once(*failed_run("1"), event("run_finished", "2"), expect=1)
    relay.once()
    assert [each["event_action"] for each in pagerduty.events] == ["trigger", "resolve"]
    pagerduty.script(Reply(400, {"message": "Event object is invalid"}))
    relay.once(*failed_run("3"), event("run_finished", "4"), expect=1)
    relay.run("retry")
    relay.once()
    assert pagerduty.alerts == {} and pagerduty.events[-2]["event_action"] == "trigger"


def test_a_retried_trigger_is_resolved_again_after_repeats(relay, pagerduty):
    pagerduty.script(Reply(400, "Invalid routing key"))
    relay.once(*failed_run("1"), expect=1)
    relay.once(*failed_run("2"), event("run_finished", "3"), expect=1)
    relay.run("retry")
    relay.once()
    assert pagerduty.alerts == {}


def test_an_open_incident_outlasts_keep_but_its_reminders_do_not(relay, pagerduty, inbox):
    play(relay, after(minutes=5), *failure(T0))
    play(relay, after(days=30, hours=12))
    play(relay, after(days=31, minutes=5), *load(after(days=31)))
    assert pagerduty.alerts == {} and len(inbox()) == 2


def test_a_failure_a_week_later_is_news(relay, inbox):
    play(relay, after(weeks=1, minutes=5), *failure(T0), *failure(after(weeks=1)))
    assert len(inbox()) == 2


def test_an_anomaly_does_not_count_towards_alert_after(relay, hook):
    relay.section("watch all", alert_after=2, min_rows=10)
    play(relay, after(hours=2), *load(T0, rows={"rows_loaded": 1}), *failure(after(hours=1)))
    assert take_kinds(hook) == ["anomaly"]
    play(relay, after(hours=3), *failure(after(hours=2)))
    assert take_kinds(hook) == ["failed"]


def test_a_success_from_before_the_failure_ends_nothing(relay, hook):
    play(relay, after(hours=2), *failure(after(hours=1)), *load(T0))
    assert take_kinds(hook) == ["failed"]


def test_a_failure_that_is_heard_after_the_next_success_is_closed_at_once(relay, hook):
    play(relay, after(hours=2), *load(after(hours=1)), *failure(T0))
    assert take_kinds(hook) == ["failed", "recovered"]


def test_packages_of_one_name_in_two_projects_are_apart(relay, hook):
    seen = {"package": "Master", "seen_by": "catalog"}
    play(relay, after(hours=2), *load(after(minutes=30), project="a/Stock", **seen),
         *failure(T0, project="a/Sales", **seen), *load(after(hours=1), project="a/Stock", **seen))
    assert take_kinds(hook) == ["failed"]
    assert "(project a/Sales)" in relay.run("status").stdout
    play(relay, after(hours=3), *load(after(hours=2), project="a/Sales", **seen))
    assert take_kinds(hook) == ["recovered"]


def test_a_source_that_logs_only_errors_alerts_again_the_next_night(relay, inbox):
    relay.section("watch all", remind=0)
    for n, moment in enumerate([T0, after(minutes=10), after(days=1)]):
        play(relay, moment, event("error", f"run-{n}", message="Disk full", at=stamp(moment)))
    assert len(inbox()) == 2


def test_people_get_the_recovery_in_place_of_the_success(relay, inbox):
    relay.section("channel mail", notify="all")
    relay.once(*failed_run("1"))
    relay.once(event("run_finished", "2"))
    assert inbox() == ["SalesETL failed on etl01", "SalesETL recovered on etl01"]


def test_routing_by_server_package_job_and_kind(relay, another_hook):
    hooks = [another_hook("server", servers="DWH*"),
             another_hook("package", packages="sales*.dtsx"),
             another_hook("job", jobs="Night*"), another_hook("both", servers="lab", jobs="*"),
             another_hook("good", notify="recovered")]
    play(relay, after(hours=2), *failure(T0, server="dwh1"), *failure(T0, package="Stock"),
         *failure(T0, package="Nightly", seen_by="agent"), *load(after(hours=1), package="Stock"))
    assert [take_kinds(each, "package") for each in hooks] == [
        [("failed", "SalesETL")], [("failed", "SalesETL")], [("failed", "Nightly")], [],
        [("recovered", "Stock")]]
