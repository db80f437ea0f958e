"""Generates estates, runs the relay on them and collects the findings."""

import collections

from .driver import record_relay
from .generator import generate_estate
from .knowledge import Knowledge
from .model import Finding
from .oracle import check_alerts
from .views import check_totals, check_views

NIGHTS_PER_ESTATE = 4
# Keeps the report's lists under its limit of 10,000 entries.
ESTATES_PER_RELAY = 500


def generate_workloads(seed, estate_indexes):
    return [workload for index in estate_indexes
            for workload in generate_estate(seed, index, NIGHTS_PER_ESTATE)]


def check_recording(workloads, recording):
    owners = {key: workload for workload in workloads for key in workload.load_keys}

    def group_by_workload(items, get_record=lambda item: item):
        groups = collections.defaultdict(list)
        for item in items:
            record = get_record(item)
            groups[owners.get((record["server"], record.get("package") or record["job"]))].append(
                item)
        findings.extend(Finding("unknown load", None, recording.end_time, str(item))
                        for item in groups[None])
        return groups

    findings = check_totals(workloads, recording)
    notifications = group_by_workload(recording.notifications, lambda item: item[1])
    incidents = {time: group_by_workload(each) for time, each in recording.incidents.items()}
    views = [group_by_workload(each) for each in (
        recording.cli_runs, recording.report["jobs"], recording.report["packages"])]
    for workload in workloads:
        knowledge = Knowledge(workload)
        findings += check_alerts(knowledge, notifications[workload],
                                 {time: groups[workload] for time, groups in incidents.items()})
        findings += check_views(knowledge, *(each[workload] for each in views), recording.end_time)
    return findings


def simulate_nights(seed, night_count):
    """Returns the findings and the notification count of `night_count` estate-nights."""
    indexes = range(-(-night_count // NIGHTS_PER_ESTATE))
    findings, notification_count = [], 0
    for first_index in indexes[::ESTATES_PER_RELAY]:
        workloads = generate_workloads(seed, indexes[first_index:first_index + ESTATES_PER_RELAY])
        recording = record_relay(workloads)
        findings += check_recording(workloads, recording)
        notification_count += len(recording.notifications)
    return findings, notification_count
