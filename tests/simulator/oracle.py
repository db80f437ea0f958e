"""Compares the notifications and open incidents of one workload with its true history."""

import collections

from .model import DAY_SECONDS, Finding, find_marker, format_time


def describe_execution(execution):
    return f"{execution.name} of {format_time(execution.start)}"


def get_identity(alert):
    return alert["project"], alert.get("environment")


class Oracle:
    """Takes the notifications and checkpoints in the order of their times."""

    def __init__(self, knowledge):
        self.knowledge = knowledge
        self.findings = []
        self.alerted_errors = set()
        self.listing_alerts = {}  # by an error that was only among `causes`: (time, alert)
        self.alerted_without_cause = set()
        self.recovered_executions = set()
        self.incident_executions = collections.defaultdict(list)
        self.paged_incidents = set()
        self.flapping_nights = set()
        self.unlinked_executions = set()
        self.latest_alerts = {}  # by execution

    def add_finding(self, category, time, detail):
        self.findings.append(Finding(category, self.knowledge.workload, time, detail))

    def list_executions(self, time):
        return [each for each in self.knowledge.executions if each.run.night == time // DAY_SECONDS]

    def check_notification(self, time, notification):
        kind = notification["kind"]
        if notification.get("is_flapping"):
            self.flapping_nights.add(time // DAY_SECONDS)
        if kind == "failed":
            self.check_alert(time, notification)
        elif kind == "recovered":
            self.check_recovery(time, notification)
        elif kind != "anomaly" or not any(e.run.is_restart for e in self.list_executions(time)):
            self.add_finding("false alarm", time, f"{kind} for {notification['package']}")

    def check_alert(self, time, alert):
        candidates = [each for each in self.list_executions(time)
                      if alert["execution_id"] in each.tree_ids]
        is_warning = alert.get("severity") == "warning"
        match = self.match_cause if find_marker(alert["cause"]) else self.match_boilerplate
        result = match(time, alert, candidates, is_warning)
        # A wrong alert still opens its incident, so that its recovery is not counted as well.
        executions = self.incident_executions[alert["incident"]]
        if isinstance(result, str):
            self.add_finding(result, time, f"{alert['package']} ({alert['execution_id']}): "
                                           f"{alert['cause']}")
        else:
            if self.is_moved(result, alert):
                old_executions = self.incident_executions.get(
                    self.latest_alerts[result]["incident"], [])
                old_executions[:] = [each for each in old_executions if each is not result]
            self.latest_alerts[result] = alert
            executions.append(result)
            if not self.knowledge.is_linkable(result, time):
                self.unlinked_executions.add(result)
        if not is_warning:
            self.paged_incidents.add(alert["incident"])

    def is_severity_allowed(self, execution, time, is_warning):
        return (not self.knowledge.is_retried(execution, time)
                and is_warning == self.knowledge.is_tolerated(execution, time))

    def is_alert_allowed(self, execution, error, time, is_warning):
        if error.is_fatal:
            return (self.is_severity_allowed(execution, time, is_warning)
                    or not (is_warning or self.knowledge.is_linkable(execution, time)))
        return not (self.knowledge.has_fatal_text(execution, time)
                    or self.knowledge.is_known(execution, "stated_success", time))

    def is_overtaken(self, error, time, alert):
        """Whether a later execution's alert, sent concurrently, has listed `error` first."""
        listing_time, listing = self.listing_alerts.get(error, (None, None))
        return (listing_time == time and alert["at"] <= listing["at"]
                and alert["package"] != listing["package"])

    def is_moved(self, execution, alert):
        """Whether `alert` is the first with the true project and environment of `execution`, and
        announces it in another incident than its last alert did."""
        earlier, package = self.latest_alerts.get(execution), execution.package
        workload = self.knowledge.workload
        has_variants = not workload.job and len(workload.packages) > 1
        if not earlier or not has_variants or earlier["incident"] == alert["incident"]:
            return False
        return get_identity(earlier) != get_identity(alert) == (package.project,
                                                                package.environment)

    def match_cause(self, time, alert, candidates, is_warning):
        """Returns the execution that `alert` reports, or the category of the finding."""
        matches = [(execution, error) for execution in candidates for error in execution.errors
                   if error.marker == find_marker(alert["cause"])
                   and self.knowledge.is_known(error, "text", time)]
        if not matches:
            return "cause of another execution"
        matches = [pair for pair in matches if self.is_alert_allowed(*pair, time, is_warning)]
        if not matches:
            return "false alarm or wrong severity"
        matches = [(execution, error) for execution, error in matches
                   if error not in self.alerted_errors or self.is_overtaken(error, time, alert)
                   or self.is_moved(execution, alert)
                   or (execution in self.recovered_executions
                       and self.knowledge.must_be_open(execution, time))]
        if not matches:
            return "duplicate alert"
        # With a reused id, the alert is for an execution that has had none.
        execution, error = min(matches, key=lambda pair: pair[0] in self.alerted_without_cause)
        markers = {find_marker(each["cause"]) for each in alert.get("causes") or ()}
        listed = {e for e in execution.fatal_errors if e.marker in markers} - self.alerted_errors
        self.listing_alerts |= dict.fromkeys(listed, (time, alert))
        self.listing_alerts.pop(error, None)
        self.alerted_errors |= {error, *listed}
        self.recovered_executions.discard(execution)
        return execution

    def match_boilerplate(self, time, alert, candidates, is_warning):
        """As match_cause, for an alert whose cause is no package's error."""
        matches = [each for each in candidates if self.knowledge.is_known(each, "failure", time)
                   and self.is_severity_allowed(each, time, is_warning)]
        if not matches:
            return "false alarm or wrong severity"
        for execution in matches:
            is_linkable = self.knowledge.is_linkable(execution, time)
            if execution in self.alerted_without_cause or (
                    is_linkable and self.alerted_errors & set(execution.fatal_errors)):
                continue
            self.alerted_without_cause.add(execution)
            is_cause_known = is_linkable and self.knowledge.has_fatal_text(execution, time)
            return "alert without the delivered cause" if is_cause_known else execution
        return "duplicate alert"

    def check_recovery(self, time, recovery):
        self.paged_incidents.discard(recovery["incident"])
        executions = self.incident_executions.pop(recovery["incident"], None)
        if executions is None and recovery["recovered_from"] != "anomaly":
            self.add_finding("recovery without an alert", time, recovery["package"])
        self.recovered_executions.update(executions or ())
        for execution in executions or ():
            is_job_known = (self.knowledge.is_linkable(execution, time)
                            or recovery["package"] == self.knowledge.workload.job)
            if not self.knowledge.may_be_closed(execution, time, is_job_known):
                self.add_finding("false recovery", time, describe_execution(execution))
                break

    def is_alert_required(self, execution, time):
        if self.knowledge.is_tolerated(execution, time):
            first = next(each for each in self.knowledge.executions
                         if each.step is execution.step and each.is_failed)
            return execution is first and not execution.run.is_failed
        return (self.knowledge.is_fatal(execution, time)
                and execution.run.night not in self.flapping_nights)

    def check_missed_alerts(self, time):
        for execution in self.list_executions(time):
            if (not execution.is_failed or execution in self.alerted_without_cause
                    or not self.is_alert_required(execution, time)):
                continue
            is_in_job = self.knowledge.is_known(execution, "step", time)
            alerted_markers = {
                error.marker for each in (execution.run.executions if is_in_job else [execution])
                for error in each.errors if error in self.alerted_errors}
            missed = [error.marker for error in execution.fatal_errors
                      if self.knowledge.is_known(error, "text", time)
                      and error.marker not in alerted_markers]
            if missed or not self.knowledge.has_fatal_text(execution, time):
                self.add_finding("missed alert", time,
                                 f"{describe_execution(execution)} {' '.join(missed)}")

    def check_incidents(self, time, incidents):
        knowledge = self.knowledge
        incidents = [each for each in incidents if each["kind"] != "anomaly"]
        executions = [each for each in knowledge.executions if each.errors and each.start < time]
        broken = [each for each in executions if knowledge.must_be_open(each, time)]
        # The steps of a job may share one incident.
        min_count = len({knowledge.workload.job or each.package for each in broken})
        # Each failed child is a load, and can have an incident beside its master's.
        max_count = len({
            name for each in executions if not knowledge.must_be_closed(each, time)
            for name in (each.package or each.step,
                         *([each.step] if each in self.unlinked_executions else []),
                         *(child.name for child in each.children if child.is_failed))})
        if len(incidents) < min_count:
            self.add_finding("incident not open", time, ", ".join(map(describe_execution, broken)))
        if len(incidents) > max_count:
            self.add_finding("incident not closed", time, f"at most {max_count} expected, got "
                             f"{[each['package'] for each in incidents]}")
        if not incidents and self.paged_incidents:
            self.add_finding("missed recovery", time, ", ".join(sorted(self.paged_incidents)))
            self.paged_incidents.clear()


def check_alerts(knowledge, notifications, incidents_by_time):
    oracle, pending = Oracle(knowledge), collections.deque(notifications)
    for time, incidents in sorted(incidents_by_time.items()):
        while pending and pending[0][0] <= time:
            oracle.check_notification(*pending.popleft())
        oracle.check_missed_alerts(time)
        oracle.check_incidents(time, incidents)
    return oracle.findings
