"""Alerts for jobs and catalog executions, from the stand-ins through the collectors to channels.

Babelfish takes seconds to parse the collectors for each new connection, so the tests share one
running relay. Each test uses its own job and package names."""

import dataclasses
import itertools
import uuid

import pytest

import fakes
from harness.msdb import (FAILED, GO_TO_NEXT_STEP, QUIT_WITH_SUCCESS, RETRY, ago, catalog_command,
                          catalog_message)
from harness.relay import NULL_ERROR, Relay, wait_for
from harness.source_fixtures import FORGET, later, pick
from harness.ssisdb import FAILED as CATALOG_FAILED
from harness.timeline import take_kinds

DISK_ERROR = "There is not enough space on the disk."
SENTINEL_NAMES = (f"Sentinel {number}" for number in itertools.count(1))


@dataclasses.dataclass
class Service:
    relay: Relay
    process: object
    msdb: object
    webhook: fakes.Webhook
    pagerduty: fakes.PagerDuty
    sentinel_webhook: fakes.Webhook
    sentinel_job: object

    def synchronize(self):
        """Waits until all earlier changes have been collected, evaluated and sent: a sentinel job's
        failure shows that the histories were read, and its deletion that the job list was."""
        self.sentinel_webhook.notices.clear()
        self.sentinel_job.run(FAILED, self.sentinel_job.name)
        wait_for(lambda: "failed" in take_kinds(self.sentinel_webhook))
        self.sentinel_job.delete()
        self.sentinel_job = self.msdb.add_job(next(SENTINEL_NAMES))
        wait_for(lambda: "recovered" in take_kinds(self.sentinel_webhook))
        wait_for(lambda: not self.relay.json("queue"))

    def take_alerts(self, *fields):
        """Returns the kind and `fields` of each notification since the last call, sorted."""
        self.synchronize()
        return sorted(take_kinds(self.webhook, *fields))

    def list_incident_ids(self, *packages):
        return [incident["id"] for incident in self.relay.json("status")["incidents"]
                if incident["package"] in packages]

    def list_pager_actions(self):
        return pick(self.pagerduty.events, "event_action")


@pytest.fixture(scope="module")
def shared_service(engine, shared_database, shared_connection, shared_msdb, shared_ssisdb,
                   tmp_path_factory):
    shared_connection.run(f"""
        IF @@TRANCOUNT > 0 ROLLBACK;
        DELETE FROM etlrelay.outbox; DELETE FROM etlrelay.journal; DELETE FROM etlrelay.runs;
        UPDATE etlrelay.relay_lease SET relay_id = NULL, relay_name = NULL, seen_at = NULL;
        UPDATE etlrelay.relay_handover SET state = NULL; {FORGET}""")
    shared_msdb.reset()
    shared_ssisdb.reset()
    relay = Relay(tmp_path_factory.mktemp("job_alerts"))
    relay.section("server dwh", **engine.settings(shared_database), collect_every="100ms",
                  msdb_database=shared_msdb.name, catalog_database=shared_ssisdb.name)
    relay.section("watch due", jobs="Due *", grace="1h")
    with fakes.Webhook() as webhook, fakes.PagerDuty() as pagerduty, fakes.Webhook() as sentinel:
        relay.section("channel hook", type="webhook", url=webhook.url, notify="problems",
                      packages="!Sentinel*")
        relay.section("channel pager", type="pagerduty", url=pagerduty.url,
                      routing_key=pagerduty.routing_key, packages="!Sentinel*")
        relay.section("channel sentinel", type="webhook", url=sentinel.url, notify="problems",
                      packages="Sentinel*")
        with relay.service() as process:
            # Whatever precedes the first collection is history, and raises no alert.
            wait_for(lambda: not shared_connection.run("""
                SELECT source_name FROM etlrelay.collector_sources
                WHERE first_start_at IS NULL"""))
            yield Service(relay, process, shared_msdb, webhook, pagerduty, sentinel,
                          shared_msdb.add_job(next(SENTINEL_NAMES)))
    assert webhook.violations == pagerduty.violations == []


@pytest.fixture
def service(shared_service):
    shared_service.webhook.notices.clear()
    shared_service.pagerduty.events.clear()
    return shared_service


def test_a_step_that_succeeds_on_retry_sends_no_alert(service, shared_msdb, shared_ssisdb):
    job = shared_msdb.add_job("Retrying", {"Load": catalog_command("Orders")})
    job.configure_step("Load", retry_attempts=1)
    start = ago(seconds=20)
    job.start(start)
    service.synchronize()

    # The catalog has the failure before the job history has the attempt.
    first_attempt = shared_ssisdb.run("Orders", NULL_ERROR, at=start)
    assert service.take_alerts() == []
    job.step("Load", RETRY, catalog_message(first_attempt.id))
    assert service.take_alerts() == []

    retry = shared_ssisdb.run("Orders", at=later(start, seconds=10))
    job.step("Load", message=catalog_message(retry.id, failed=False), at=retry.started_at,
             retries_attempted=1)
    job.finish(seconds=15)
    assert service.take_alerts() == service.list_pager_actions() == []
    assert service.list_incident_ids("Retrying", "Orders") == []
    assert sorted(run for run in pick(service.relay.json("runs"), "package", "status")
                  if run[0] in ("Retrying", "Orders")) == [
        ("Orders", "failed"), ("Orders", "succeeded"), ("Retrying", "succeeded")]


def test_a_tolerated_step_is_one_warning(service, shared_msdb, shared_ssisdb):
    guarded = shared_msdb.add_job("Guarded", {"Guard": "EXEC dbo.guard", "Load": "EXEC dbo.load"})
    guarded.configure_step("Guard", on_fail=QUIT_WITH_SUCCESS)
    continued = shared_msdb.add_job(
        "Continued", {"Optional": catalog_command("Rates"), "Load": "EXEC dbo.load"})
    continued.configure_step("Optional", on_fail=GO_TO_NEXT_STEP)

    def run_jobs(start):
        guarded.start(start)
        continued.start(start)
        service.synchronize()
        guarded.step("Guard", FAILED, DISK_ERROR)
        guarded.finish()
        execution = shared_ssisdb.run("Rates", NULL_ERROR, at=start)
        continued.step("Optional", FAILED, catalog_message(execution.id))
        continued.step("Load", at=later(start, seconds=5))
        continued.finish(seconds=10)

    run_jobs(ago(seconds=40))
    assert service.take_alerts("severity", "job", "category") == [
        ("failed", "warning", "Continued", "null_violation"),
        ("failed", "warning", "Guarded", "resource")]
    run_jobs(ago(seconds=15))
    assert service.take_alerts() == service.list_pager_actions() == []


def test_a_disabled_job_is_one_warning_and_is_not_late(service, shared_msdb):
    jobs = [shared_msdb.add_job(f"Due {name}") for name in ("disabled", "unscheduled", "enabled")]
    for job in jobs:
        job.run(at=ago(hours=1))
        job.schedule(ago(minutes=20))
    assert service.take_alerts() == []

    jobs[0].set_enabled(False)
    jobs[1].set_schedules_enabled(False)
    wait_for(lambda: len(service.webhook.notices) >= 2)
    assert service.take_alerts("package", "severity") == [
        ("late", "Due disabled", "warning"), ("late", "Due unscheduled", "warning")]
    assert service.list_pager_actions() == []

    # The due time was within the fixture's grace period, and now is not.
    service.relay.section("watch due", grace="1min")
    assert service.relay.reload(service.process)
    wait_for(lambda: service.webhook.notices)
    assert service.take_alerts("package", "severity") == [("late", "Due enabled", "critical")]


def test_a_renamed_job_keeps_its_incident(service, shared_msdb):
    job = shared_msdb.add_job("Old name")
    job.run(FAILED, NULL_ERROR, at=ago(seconds=30))
    [(kind, package, incident_id)] = service.take_alerts("package", "incident")
    assert (kind, package) == ("failed", "Old name")

    job.rename("New name")
    assert service.take_alerts() == []
    assert service.list_incident_ids("Old name", "New name") == [incident_id]

    job.run()
    assert service.take_alerts("package", "incident") == [("recovered", "New name", incident_id)]
    assert service.list_incident_ids("Old name", "New name") == []
    assert service.list_pager_actions() == ["trigger", "resolve"]


def test_a_cancellation_is_a_warning_that_names_the_user(service, shared_msdb, shared_ssisdb):
    job = shared_msdb.add_job("Stopped job")
    job.start()
    job.cancel("CORP\\ann")
    shared_ssisdb.start("Stopped package").cancel("CORP\\bob")
    service.synchronize()
    causes = dict(pick(service.webhook.notices, "package", "cause"))
    assert service.take_alerts("package", "status", "severity") == [
        ("failed", "Stopped job", "cancelled", "warning"),
        ("failed", "Stopped package", "cancelled", "warning")]
    assert "CORP\\ann" in causes["Stopped job"] and "CORP\\bob" in causes["Stopped package"]
    assert service.list_pager_actions() == []


def test_each_environment_has_its_own_incident(service, shared_ssisdb):
    shared_ssisdb.run("Stock", NULL_ERROR, at=ago(seconds=50), environment="Finance/Europe")
    shared_ssisdb.run("Stock", at=ago(seconds=40), environment="Finance/Asia")
    shared_ssisdb.run("Stock", NULL_ERROR, at=ago(seconds=30), environment="Finance/Asia")
    asia, europe = service.take_alerts("environment", "incident")
    assert (asia[:2], europe[:2]) == (("failed", "Finance/Asia"), ("failed", "Finance/Europe"))
    assert sorted(service.list_incident_ids("Stock")) == sorted([asia[2], europe[2]])

    shared_ssisdb.run("Stock", environment="Finance/Europe")
    assert service.take_alerts("incident") == [("recovered", europe[2])]
    assert service.list_incident_ids("Stock") == [asia[2]]
    assert service.list_pager_actions() == ["trigger", "trigger", "resolve"]


def test_a_master_with_a_failing_child_is_one_alert(
        service, shared_connection, shared_msdb, shared_ssisdb):
    job = shared_msdb.add_job("Nightly", {"Load": catalog_command("Master")})
    start = ago()
    job.start(start)
    execution = shared_ssisdb.start("Master", at=start)
    guids = {package: str(uuid.uuid4()).upper() for package in ("Master", "Child")}
    for package, guid in guids.items():
        shared_connection.run("EXEC etlrelay.run_started %s, %s, @server_execution_id = %s",
                              guid, package, execution.id)
    service.synchronize()

    for package, guid in reversed(guids.items()):
        shared_connection.call("log_error", guid, package, NULL_ERROR, "Insert rows")
        shared_connection.call("run_finished", guid, package)
    seconds = (ago() - start).seconds + 1
    execution.error(NULL_ERROR, "Insert rows", package="Child", after=seconds,
                    path="Run Child\\Child\\Insert rows")
    execution.finish(CATALOG_FAILED, seconds)
    job.step("Load", FAILED, catalog_message(execution.id), seconds=seconds)
    job.finish(FAILED, seconds=seconds)
    assert service.take_alerts("job", "master_package", "package", "category") == [
        ("failed", "Nightly", "Master", "Child", "null_violation")]
    assert len(service.list_incident_ids("Nightly", "Master", "Child")) == 1
    assert service.list_pager_actions() == ["trigger"]
