"""What people and pagers get for warnings, further causes and manual resolutions."""

from harness.relay import NULL_ERROR, event, failed_run

LOGIN_ERROR = "Login failed for user 'etl'. Reason: The password of the account has expired."


def create_tolerated_failure(job="Nightly"):
    return [event(kind, f"run-{job}", job, seen_by="agent", **fields) for kind, fields in [
        ("run_started", {}),
        ("error", {"task": "Guard", "message": "Not the primary replica", "is_tolerated": True}),
        ("step_failed", {"task": "Guard", "is_tolerated": True}),
        ("run_finished", {"status": "succeeded"})]]


def test_a_job_that_succeeded_is_not_said_to_have_failed(relay, slack, pagerduty, webhook, gemini):
    relay.section("channel slack", notify="failed")
    relay.once(*create_tolerated_failure())
    [message] = slack.messages
    assert message.startswith("⚠️ Job Nightly had a failed step on etl01, but succeeded")
    assert "Cause: Not the primary replica" in message and "load failed" not in message
    [failure] = [each for each in webhook.notices if each["kind"] == "failed"]
    assert (failure["status"], failure["severity"]) == ("succeeded", "warning")
    assert pagerduty.events == [] and gemini.requests == []


def test_a_digest_keeps_tolerated_failures_apart_from_real_ones(relay, slack):
    relay.section("channel slack", notify="failed")
    relay.once(*(each for n in range(5) for each in create_tolerated_failure(f"Job{n}")),
               *(each for n in range(5) for each in failed_run(
                   f"run-{n}", "Not the primary replica", f"Package{n}")))
    digests = sorted(each.split("\n")[0] for each in slack.messages if " loads " in each)
    assert digests == ["⚠️ 2 loads had a failed step on etl01, but succeeded",
                       "❌ 2 loads failed on etl01"]


def test_a_cancelled_run_names_who_stopped_it_and_pages_nobody(relay, slack, pagerduty):
    relay.section("channel slack", notify="problems")
    relay.once(event("run_finished", status="cancelled", stopped_by="CORP\\ann"))
    relay.once(event("run_started", "rerun"), event("run_finished", "rerun"))
    assert "CORP\\ann" in slack.messages[0] and "Find out who" not in slack.messages[0]
    assert pagerduty.events == []


def test_a_warning_does_not_page_through_a_fallback(relay, webhook, pagerduty):
    relay.section("channel hook", notify="problems", fallback="pager")
    webhook.always(webhook.GONE)
    relay.once(event("run_finished", "stop", "Stopped", status="cancelled", stopped_by="ann"),
               *failed_run(), expect=1)
    assert [each["payload"].get("component") for each in pagerduty.events
            if "Stopped" in str(each) or "SalesETL" in str(each)] == ["SalesETL"]


def test_each_failed_child_has_a_line_and_the_environment_is_named(relay, slack, webhook):
    shared = {"package": "Master", "seen_by": "catalog", "environment": "DWH/Production"}
    relay.once(event("error", task="Fill", child_package="Sales", message=NULL_ERROR, **shared),
               event("error", task="Read", child_package="Stock", message=LOGIN_ERROR, **shared),
               event("run_finished", status="failed", **shared))
    [failure] = webhook.notices
    main, further = failure["causes"]
    assert {main["package"], further["package"]} == {"Sales", "Stock"}
    assert failure["cause"] == main["cause"] and failure["environment"] == "DWH/Production"
    lines = slack.messages[0].split("\n")
    assert "Environment: DWH/Production" in lines
    assert lines[lines.index(f"Cause: {main['cause']}") + 1] == (
        f"Also failed: {further['package']}, {further['task']}: {further['cause']}")


def test_a_manual_resolution_shows_its_note_and_is_not_called_a_recovery(relay, slack):
    relay.section("channel slack", notify="problems")
    relay.once(*(each for n in range(5) for each in failed_run(package=f"P{n}")))
    alert_count = len(slack.messages)
    relay.run("resolve", "P*", "--note", "Loaded from the backup")
    relay.once()
    resolutions = slack.messages[alert_count:]
    assert "Note: Loaded from the backup" in resolutions[0]
    assert [n for n in range(5) if f"P{n}" not in "".join(resolutions)] == []
    assert len(resolutions) == 4 and "recovered" not in "".join(resolutions)
