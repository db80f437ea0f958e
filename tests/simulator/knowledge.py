"""What follows from the events of one workload that have been delivered by a given time."""

import math


class Knowledge:
    def __init__(self, workload):
        self.workload = workload
        self.executions = workload.executions
        self.delivery_times = {}
        for run in workload.runs:
            for delivery in run.deliveries:
                for fact in delivery.facts:
                    self.delivery_times[fact] = min(delivery.time, self.get_time(*fact))

    def get_time(self, subject, name):
        return self.delivery_times.get((subject, name), math.inf)

    def is_known(self, subject, name, time):
        return self.get_time(subject, name) <= time

    def is_linkable(self, execution, time):
        """Whether a package's events can be matched to its job step. Across servers that takes
        the catalog's id: a test server runs packages of the same names at the same times."""
        return (self.workload.package_server == self.workload.server or not execution.package
                or self.is_known(execution, "catalog_id", time))

    def is_retried(self, execution, time):
        return execution.is_retried and self.is_known(execution, "step", time)

    def is_tolerated(self, execution, time):
        return self.is_known(execution, "step", time) and execution.step.is_tolerated

    def is_fatal(self, execution, time):
        """Whether `execution` is known to have failed, with no known retry or tolerance."""
        return (self.is_known(execution, "failure", time) and not self.is_retried(execution, time)
                and not self.is_tolerated(execution, time))

    def has_fatal_text(self, execution, time):
        return any(self.is_known(error, "text", time) for error in execution.fatal_errors)

    def has_unrun_steps(self, execution, time):
        return bool(execution.next_steps) and self.is_known(execution, "step", time)

    def list_later_executions(self, execution):
        return [other for other in self.executions
                if other.name == execution.name and other.start > execution.errors[0].time]

    def list_later_job_runs(self, execution):
        return [run for run in self.workload.runs if run.job_run_id and run.end > execution.end]

    def may_be_same_load(self, first, second, time):
        return first.package == second.package or not (
            self.is_known(first, "identity", time) and self.is_known(second, "identity", time))

    def may_have_succeeded(self, execution, time):
        return not execution.is_failed and (
            self.is_known(execution, "success", time) or self.is_known(execution, "step", time))

    def may_be_closed(self, execution, time, is_job_known=True):
        """Whether a recovery from the errors of `execution` is justified at `time`. Without
        `is_job_known`, the recovery is of a package that cannot yet be linked to its job."""
        if self.may_have_succeeded(execution, time) or self.is_tolerated(execution, time):
            return True
        job_runs = self.list_later_job_runs(execution)
        if any(self.is_known(run, "success", time) for run in job_runs):
            return True
        # A later failure of the job decides anew which steps are unrun.
        if is_job_known and self.has_unrun_steps(execution, time) and not any(
                run.is_failed and self.is_known(run.executions[-1], "step", time)
                for run in job_runs if run is not execution.run):
            return False
        later_executions = [other for other in self.list_later_executions(execution)
                            if self.may_be_same_load(execution, other, time)]
        failed_names = {child.name for child in execution.children if child.is_failed}
        succeeded_names = {child.name for other in later_executions for child in other.children
                           if self.is_known(child, "success", time)}
        return (any(self.may_have_succeeded(other, time) for other in later_executions)
                or bool(failed_names) and failed_names <= succeeded_names)

    def must_be_closed(self, execution, time):
        if self.is_known(execution, "stated_success", time):
            return True
        failure_time = self.get_time(execution, "failure")
        is_trusted = self.is_known(execution, "trusted_failure", failure_time)
        for other in self.list_later_executions(execution):
            if other.is_failed or other.package != execution.package:
                continue
            if self.is_known(execution, "step", time) and self.is_known(other.run, "success", time):
                return True
            if (self.is_known(other, "success", time) and not self.has_unrun_steps(execution, time)
                    and (is_trusted or self.get_time(other, "success") >= failure_time)):
                return True
        return False

    def must_be_open(self, execution, time):
        return self.is_fatal(execution, time) and not self.may_be_closed(execution, time)
