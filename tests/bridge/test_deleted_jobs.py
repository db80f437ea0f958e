"""Jobs that the inventory no longer lists."""

import datetime

import pytest

from fakes.tds import Rows
from fakes.tds.sources import JOB_COLUMNS
from harness.relay import NULL_ERROR, wait_for
from harness.timeline import job_run


@pytest.mark.parametrize("is_listed_first", [False, True])
def test_a_failure_that_arrives_after_its_jobs_deletion_is_closed(relay, serve, webhook,
                                                                  is_listed_first):
    outbox = serve()
    sources, inventory_calls = outbox.sources, []

    def list_jobs(call):
        inventory_calls.append(call)
        return Rows(JOB_COLUMNS, sources.job_rows)

    outbox.peer.on("etlrelay.relay_list_jobs", list_jobs)
    sources.access["agent"] = "readable"
    relay.section("server dwh", collect_every="100ms")
    relay.section("channel hook", notify="problems")
    job_ids = {name: sources.add_job(name) for name in ("Kept", "Temporary")}
    if is_listed_first:
        relay.once()
    sources.job_rows.pop()
    start = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(minutes=5)
    with relay.service():
        wait_for(lambda: len(inventory_calls) >= 3)
        relay.emit(*({**event, "server": "dwh", "job_id": job_id}
                     for name, job_id in job_ids.items()
                     for event in job_run(name, start, error=NULL_ERROR)))
        wait_for(lambda: len(webhook.notices) == 3)
        list_count = len(inventory_calls)
        wait_for(lambda: len(inventory_calls) >= list_count + 2)
    assert [each["title"] for each in webhook.notices if each["kind"] == "recovered"] == [
        "Job Temporary on dwh has been deleted"]
    assert [each["package"] for each in relay.json("status")["incidents"]] == ["Kept"]
