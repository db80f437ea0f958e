"""A few hundred simulated nights, and proof that the oracle detects wrong output."""

import dataclasses

import pytest

from .driver import record_relay
from .replay import format_finding, format_replay
from .simulation import check_recording, generate_workloads

SEED, ESTATE_COUNT = 1, 80


@pytest.fixture(scope="module")
def workloads():
    return generate_workloads(SEED, range(ESTATE_COUNT))


@pytest.fixture(scope="module")
def recording(workloads):
    return record_relay(workloads)


def drop_alerts(recording):
    return {"notifications": [each for each in recording.notifications
                              if each[1]["kind"] != "failed"]}


def drop_recoveries(recording):
    return {"notifications": [each for each in recording.notifications
                              if each[1]["kind"] != "recovered"]}


def repeat_notifications(recording):
    return {"notifications": [each for each in recording.notifications for _ in range(2)]}


def recover_immediately(recording):
    return {"notifications": [
        (time, each) for time, alert in recording.notifications if alert["kind"] == "failed"
        for each in (alert, {**alert, "kind": "recovered", "recovered_from": "failed"})]}


def drop_incidents(recording):
    return {"incidents": dict.fromkeys(recording.incidents, [])}


def repeat_incidents(recording):
    return {"incidents": {time: incidents * 2 for time, incidents in recording.incidents.items()}}


def repeat_runs(recording):
    return {"cli_runs": recording.cli_runs * 2}


def drop_reported_jobs(recording):
    return {"report": {**recording.report, "jobs": []}}


@pytest.mark.parametrize("mutate_recording, category", [
    (drop_alerts, "missed alert"), (drop_recoveries, "missed recovery"),
    (repeat_notifications, "duplicate alert"), (recover_immediately, "false recovery"),
    (drop_incidents, "incident not open"), (repeat_incidents, "incident not closed"),
    (repeat_runs, "runs: wrong count"), (repeat_runs, "API differs from runs"),
    (drop_reported_jobs, "report: wrong job")])
def test_the_oracle_detects_wrong_output(workloads, recording, mutate_recording, category):
    def count_findings(output):
        return sum(each.category == category for each in check_recording(workloads, output))

    mutated = dataclasses.replace(recording, **mutate_recording(recording))
    assert count_findings(mutated) > count_findings(recording)


def test_no_alert_is_wrong(workloads, recording):
    findings = check_recording(workloads, recording)
    assert len(findings) == 0, "\n".join(
        [format_replay(findings[0]), *map(format_finding, findings[:30])])
