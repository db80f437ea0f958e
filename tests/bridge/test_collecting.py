"""The order of a pass, and faults that an engine cannot be made to show."""

import pytest

from fakes.tds import Cut, Hang, SqlError

COLLECT = "etlrelay.relay_collect"


@pytest.fixture
def outbox(serve):
    made = serve()
    made.sources.access = {"agent": "readable", "ssisdb": "readable"}
    return made


def test_the_job_history_waits_for_the_catalog_and_ends_where_it_did_before(relay, outbox):
    outbox.sources.left["ssisdb"] = ["news", "history"]
    outbox.sources.newest_id, outbox.sources.agent_state = 0, "stopped"

    def collect(call):
        outbox.sources.newest_id += call["source"] == "ssisdb"
        return outbox.sources.collect(call)
    outbox.peer.on(COLLECT, collect)
    relay.once()
    calls = outbox.peer.called(COLLECT)
    assert [call["database"] for call in calls] == ["SSISDB", "SSISDB", "msdb", "SSISDB", "msdb"]
    assert [(call["newest_id"], call["catalog_is_learning"], call["is_stopped"])
            for call in calls if call["source"] == "agent"] == [(1, 1, 1), (2, 0, 1)]


@pytest.mark.parametrize("fault, advice", [
    (Hang(), "did not answer in time"), (Cut(), "SSISDB: "),
    (SqlError(1222, "Lock request time out period exceeded."), "Lock request"),
    (SqlError(229, "Die SELECT-Berechtigung wurde verweigert."), "ssis_logreader"),
], ids=["hang", "cut", "lock", "denied"])
def test_a_failing_source_stops_neither_the_other_nor_the_outbox(
        relay, outbox, webhook, fault, advice):
    def collect(call):
        if call["source"] == "ssisdb":
            raise fault
        outbox.add_error("a")
        return outbox.sources.collect(call)
    outbox.peer.on(COLLECT, collect)
    if isinstance(fault, Hang):
        relay.section("server dwh", timeout="10s")
    assert advice in relay.once().stderr
    assert len(webhook.notices) == 1 and outbox.statuses == {1: "delivered"}


@pytest.mark.parametrize("state, finding", [
    ("running", "Agent is running"), ("stopped", "Agent is stopped"), (None, "VIEW SERVER STATE")])
def test_check_says_whether_agent_runs(relay, outbox, state, finding):
    outbox.sources.agent_state = state
    assert finding in relay.run("check").stdout


def test_a_truncated_job_list_is_an_error(relay, outbox):
    for index in range(16000):
        outbox.sources.add_job(f"{index} {'夜' * 200}")
    assert "the list of jobs exceeds the result size limit" in relay.once().stderr
