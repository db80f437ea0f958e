"""The events that each source reports for a run, and the facts that each event reveals.

A fact is (error, "text"), (run, "success"), or an execution with one of:

- "observed": a handler, a log table or the catalog has a record of it;
- "identity": the catalog has named its project and environment;
- "catalog_id": a handler or the catalog has named its id in the catalog;
- "step": Agent has reported it as a job step's attempt, with the outcome;
- "failure", "success"; "trusted_failure" from Agent or the catalog; "stated_success".
"""

from .model import Delivery, to_datetime

CATALOG_BOILERPLATE = ("Package execution on IS Server failed. Execution ID: {}, "
                       "Execution Status:4.")
DTEXEC_OUTPUT = ("Error: {time:%Y-%m-%d %H:%M:%S}.00 Code: 0xC002F210 Source: {task} "
                 "Description: {message} End Error "
                 "DTExec: The package execution returned DTSER_FAILURE (1).")


class Observation:
    """Collects one source's events for one execution."""

    def __init__(self, facts=(), **common_fields):
        self.common_facts, self.common_fields = list(facts), common_fields
        self.deliveries = []

    def add_event(self, kind, time, facts=(), **fields):
        event = {"kind": kind, "at": to_datetime(time).isoformat(), **self.common_fields, **fields}
        self.deliveries.append(Delivery(
            {name: value for name, value in event.items() if value is not None},
            time, [*self.common_facts, *facts]))


def build_deliveries(workload, run):
    observations = []
    for root in run.executions:
        if not root.package:
            continue
        for execution in (*root.children, root):
            if "package" in workload.sources:
                observations.append(observe_with_handlers(workload, root, execution))
            if "table" in workload.sources:
                observations.append(observe_with_table(workload, root, execution))
        if "catalog" in workload.sources:
            observations.append(observe_with_catalog(workload, root))
    if run.job_run_id and "agent" in workload.sources:
        observations.append(observe_with_agent(workload, run))
    return [delivery for each in observations for delivery in each.deliveries]


def get_error_facts(root, error):
    return [(error, "text"), *([(root, "failure")] if error.is_fatal else [])]


def add_tasks(observation, root, execution, has_steps=True, has_failed_steps=True):
    """An optional task, if that fails, and then the tasks that decide the outcome."""
    tasks = [(error.task, error) for error in execution.errors]
    if not execution.is_failed:
        tasks.append(("Load", None))
    for task, error in tasks:
        is_optional = error and not error.is_fatal
        end = error.time if error else execution.end - 2
        if has_steps:
            observation.add_event("step_started", execution.start + (1 if is_optional else 8),
                                  task=task)
        if error:
            observation.add_event("error", end, get_error_facts(root, error), task=task,
                                  message=error.message)
        if error and has_failed_steps:
            observation.add_event("step_failed", end, task=task)
        if has_steps:
            observation.add_event("step_finished", end, task=task)


def observe_with_handlers(workload, root, execution):
    has_parent_id = execution is not root and not workload.is_catalog_deployed
    observation = Observation(
        [(execution, "observed"), *([(root, "catalog_id")] if execution.catalog_id else [])],
        server=workload.package_server, package=execution.name,
        execution_id=execution.handler_id, server_execution_id=execution.catalog_id,
        parent_execution_id=root.handler_id if has_parent_id else None)
    observation.add_event("run_started", execution.start)
    add_tasks(observation, root, execution)
    observation.add_event("run_finished", execution.end,
                          [] if execution.errors else [(execution, "success")])
    return observation


def add_stated_end(observation, execution):
    facts = [] if execution.is_failed else [(execution, "success"), (execution, "stated_success")]
    observation.add_event("run_finished", execution.end, facts,
                          status="failed" if execution.is_failed else "succeeded")


def observe_with_table(workload, root, execution):
    observation = Observation(
        [(execution, "observed")], seen_by="table", server=workload.package_server,
        package=execution.name, execution_id=execution.guid,
        parent_execution_id=None if execution is root else root.guid)
    if workload.has_errors_only_table:
        add_tasks(observation, root, execution, has_steps=False, has_failed_steps=False)
    else:
        observation.add_event("run_started", execution.start)
        add_tasks(observation, root, execution, has_steps=False)
        add_stated_end(observation, execution)
    return observation


def observe_with_catalog(workload, root):
    observation = Observation(
        [(root, "observed"), (root, "identity"), (root, "catalog_id")],
        seen_by="catalog", package=root.name,
        server=workload.package_server, execution_id=str(root.catalog_id),
        server_execution_id=root.catalog_id, project=root.package.project,
        environment=root.package.environment)
    observation.add_event("run_started", root.start)
    child_names = {error: child.name for child in root.children for error in child.errors}
    for error in root.errors:
        observation.add_event("step_started", root.start + (8 if error.is_fatal else 1),
                              task=error.task)
        if root.is_failed:
            observation.add_event("step_failed", error.time, task=error.task)
        observation.add_event("step_finished", error.time, task=error.task)
    for error in root.errors:
        facts = [*get_error_facts(root, error), (root, "trusted_failure")]
        observation.add_event("error" if root.is_failed else "warning", error.time,
                              facts if root.is_failed else [], task=error.task,
                              message=error.message, child_package=child_names.get(error))
    add_stated_end(observation, root)
    # The collector reads everything but the start after the execution has ended.
    for delivery in observation.deliveries[1:]:
        delivery.available_time = root.end
    return observation


def describe_step_failure(execution):
    """Returns the message of the job history's row, and the facts that it reveals."""
    facts = [(execution, "failure"), (execution, "trusted_failure")]
    if execution.catalog_id:
        return CATALOG_BOILERPLATE.format(execution.catalog_id), facts
    error = execution.fatal_errors[-1]
    message = error.message if not execution.package else DTEXEC_OUTPUT.format(
        time=to_datetime(error.time), task=error.task, message=error.message)
    return message, [*facts, (error, "text")]


def observe_with_agent(workload, run):
    observation = Observation(seen_by="agent", server=workload.server, package=workload.job,
                              execution_id=run.job_run_id, job_id=f"{workload.server}-job")
    observation.add_event("run_started", run.start)
    for execution in run.executions:
        first_index, end = len(observation.deliveries), execution.end + 1
        step = {"task": execution.step.name, "server_execution_id": execution.catalog_id,
                "child_package": execution.package and execution.package.name}
        if execution.is_retried:
            message, facts = describe_step_failure(execution)
            observation.add_event("warning", end, facts, message=message, is_retried=True, **step)
        else:
            observation.add_event("step_started", execution.start - 1, **step)
            if execution.is_failed:
                message, facts = describe_step_failure(execution)
                flags = {"is_tolerated": execution.step.is_tolerated or None}
                observation.add_event("error", end, facts, message=message, **flags, **step)
                observation.add_event("step_failed", end, **flags, **step,
                                      next_steps="\n".join(execution.next_steps) or None)
            observation.add_event("step_finished", end, **step)
        # Agent writes a step's row when the step ends.
        for delivery in observation.deliveries[first_index:]:
            delivery.available_time = end
            delivery.facts.append((execution, "step"))
    observation.add_event("run_finished", run.end, [] if run.is_failed else [(run, "success")],
                          status="failed" if run.is_failed else "succeeded")
    return observation
