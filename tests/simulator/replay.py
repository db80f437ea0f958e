"""Shrinks the workload of a finding to the runs that cause it, and prints them."""

import dataclasses
import itertools
import json

from .driver import record_relay
from .model import format_time
from .simulation import check_recording

IMPLIED_FIELDS = {"kind", "at", "seen_by", "package", "execution_id", "server", "job_id"}


def reproduce_finding(category, workload):
    """Returns a finding of `category` and the recording, with `workload` alone in a relay."""
    recording = record_relay([workload])
    return next(((each, recording) for each in check_recording([workload], recording)
                 if each.category == category), None)


def shrink_finding(finding):
    """Removes runs for as long as the category recurs. Returns as reproduce_finding does."""
    def reproduce_with(runs):
        return runs and reproduce_finding(finding.category,
                                          dataclasses.replace(finding.workload, runs=runs))

    runs = [run for run in finding.workload.runs if run.start < finding.time]
    # Most findings need only one night, and a shorter history is quicker to replay.
    for night in sorted({run.night for run in runs}, reverse=True):
        if smallest := reproduce_with([run for run in runs if run.night == night]):
            runs = smallest[0].workload.runs
            break
    else:
        smallest = reproduce_with(runs)
    for run in list(runs) if smallest else ():
        if result := reproduce_with([each for each in runs if each is not run]):
            runs, smallest = result[0].workload.runs, result
    return smallest


def format_truth(workload):
    for execution in workload.executions:
        step = execution.step
        flags = [f"{workload.job}/{step.name}" if step else "no job",
                 *(["retried"] if execution.is_retried else []),
                 *(["tolerated"] if step and step.is_tolerated else []),
                 *(f"{'fatal' if e.is_fatal else 'harmless'} {e.marker}" for e in execution.errors)]
        yield (f"  truth: {format_time(execution.start)} to {format_time(execution.end)[-8:]} "
               f"{execution.name} {'failed' if execution.is_failed else 'succeeded'} "
               f"({', '.join(flags)})")


def format_event(event):
    details = " ".join(f"{name}={json.dumps(value)}" for name, value in event.items()
                       if name not in IMPLIED_FIELDS)
    return (f"    {event['at'][11:19]} {event.get('seen_by', 'package'):<7} {event['package']} "
            f"[{event['execution_id'][:10]}] {event['kind']} {details}").rstrip()


def format_notification(notification):
    return "    => " + " ".join(str(notification[name]) for name in (
        "kind", "severity", "package", "incident", "cause") if notification.get(name))


def list_deliveries(workload):
    return sorted((delivery for run in workload.runs for delivery in run.deliveries),
                  key=lambda delivery: (delivery.time, delivery.order))


def format_timeline(workload, recording):
    lines = [(each.time, format_event(each.event)) for each in list_deliveries(workload)
             if each.event["kind"] not in ("step_started", "step_finished")
             or each.event.get("seen_by") == "agent"]
    lines += [(time, format_notification(each)) for time, each in recording.notifications]
    lines += [(time, f"    open incidents: {[each['package'] for each in incidents]}")
              for time, incidents in recording.incidents.items()]
    lines.sort(key=lambda line: line[0])
    for time, group in itertools.groupby(lines, lambda line: line[0]):
        yield f"  run --once at {format_time(time)}"
        yield from (text for _, text in group)


def format_finding(finding):
    server = finding.workload.server if finding.workload else "all estates"
    return f"{finding.category}: {server}, {format_time(finding.time)}: {finding.detail}"


def format_replay(finding):
    if not finding.workload:
        return format_finding(finding)
    if not (result := shrink_finding(finding)):
        return "\n".join([format_finding(finding), "  occurs only beside other workloads",
                          *format_truth(finding.workload)])
    finding, recording = result
    return "\n".join([format_finding(finding), *format_truth(finding.workload),
                      *format_timeline(finding.workload, recording)])
