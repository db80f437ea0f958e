"""Compares `runs`, the report and the API with the true executions, and with each other."""

import collections

from .model import Finding, find_marker, format_time, parse_time
from .oracle import describe_execution

TIME_TOLERANCE_SECONDS = 5


def get_status(run_or_execution):
    return "failed" if run_or_execution.is_failed else "succeeded"


def is_cause_correct(knowledge, execution, cause, time):
    return not knowledge.has_fatal_text(execution, time) or find_marker(cause) in {
        error.marker for error in execution.fatal_errors}


def group_by_execution(executions, rows, time_field):
    """Assigns each row to the execution of its package with its id and the nearest end."""
    groups = collections.defaultdict(list)
    for row in rows:
        groups[min(
            (each for each in executions if each.name == row["package"]), default=None,
            key=lambda each: (row["execution_id"] not in each.own_ids,
                              abs(each.end - parse_time(row[time_field]))))].append(row)
    return groups


def list_package_executions(workload):
    return [each for root in workload.executions if root.package for each in (root, *root.children)]


def check_listed_packages(knowledge, rows, time):
    executions = list_package_executions(knowledge.workload)
    groups = group_by_execution(executions, rows, "last_at")
    for execution in executions:
        matches, is_observed = groups[execution], knowledge.is_known(execution, "observed", time)
        if len(matches) > 1 or (is_observed and not matches):
            yield "runs: wrong count", f"{describe_execution(execution)}: {len(matches)} rows"
        elif is_observed and (matches[0]["status"] != get_status(execution) or not is_cause_correct(
                knowledge, execution, matches[0]["cause"], time)):
            yield "runs: wrong status or cause", (
                f"{describe_execution(execution)}: {matches[0]['status']}, {matches[0]['cause']}")


def list_reported_job_runs(workload):
    return [run for run in workload.runs if run.job_run_id and "agent" in workload.sources]


def check_listed_jobs(knowledge, rows, time):
    for run in list_reported_job_runs(knowledge.workload):
        statuses = [row["status"] for row in rows if row["execution_id"] == run.job_run_id]
        # A job that failed only through its package is left out.
        is_optional = any(each.is_failed and knowledge.is_known(each, "observed", time)
                          for each in run.executions) and run.is_failed
        if statuses != [get_status(run)] and (statuses or not is_optional):
            yield "runs: wrong job", f"job run of {format_time(run.start)}: {statuses}"


def check_reported_jobs(knowledge, entries, time):
    for run in list_reported_job_runs(knowledge.workload):
        matches = [entry for entry in entries if entry["status"] == "failed"
                   and abs(parse_time(entry["at"]) - run.end) <= TIME_TOLERANCE_SECONDS]
        if len(matches) != run.is_failed or (matches and not any(
                is_cause_correct(knowledge, run.executions[-1], step["cause"], time)
                for step in matches[0]["steps"])):
            yield "report: wrong job", f"job run of {format_time(run.start)}: {matches}"


def check_reported_packages(knowledge, entries, time):
    executions = list_package_executions(knowledge.workload)
    groups = group_by_execution(executions, entries, "at")
    for execution in executions:
        matches = groups[execution]
        # A failed step stands for its package, and a master for its children.
        is_required = (execution.run and execution.is_failed
                       and knowledge.is_known(execution, "observed", time)
                       and not knowledge.is_known(execution, "step", time))
        if len(matches) > execution.is_failed or (is_required and not matches) or not all(
                is_cause_correct(knowledge, execution, each["cause"], time) for each in matches):
            yield "report: wrong package", (
                f"{describe_execution(execution)}: {[each['cause'] for each in matches]}")


def check_views(knowledge, rows, report_jobs, report_packages, time):
    return [Finding(category, knowledge.workload, time, detail) for category, detail in (
        *check_listed_packages(knowledge, [r for r in rows if r["seen_by"] != "agent"], time),
        *check_listed_jobs(knowledge, [r for r in rows if r["seen_by"] == "agent"], time),
        *check_reported_jobs(knowledge, report_jobs, time),
        *check_reported_packages(knowledge, report_packages, time))]


def check_totals(workloads, recording):
    """The comparisons that cover all estates at once."""
    def summarize_rows(rows):
        return collections.Counter((row["run"], row["status"], row["cause"]) for row in rows)

    findings, totals = [], recording.report["totals"]
    if summarize_rows(recording.cli_runs) != summarize_rows(recording.api_runs):
        findings.append(("API differs from runs",
                         f"{len(recording.api_runs)} and {len(recording.cli_runs)} rows"))
    job_count = sum(len(list_reported_job_runs(workload)) for workload in workloads)
    if totals["jobs"]["runs"] != job_count:
        findings.append(("report: wrong total",
                         f"expected {job_count} job runs, got {totals['jobs']['runs']}"))
    # The report counts a child with its catalog execution, while `runs` lists it.
    child_names = {name for workload in workloads for package in workload.packages
                   for name in package.child_names}
    names = [row["package"] for row in recording.cli_runs if row["seen_by"] != "agent"]
    root_count = sum(name not in child_names for name in names)
    if not root_count <= totals["packages"]["runs"] <= len(names):
        findings.append(("report: wrong total", f"`runs` lists {root_count} to {len(names)} "
                         f"package runs, got {totals['packages']['runs']}"))
    return [Finding(category, None, recording.end_time, detail) for category, detail in findings]
