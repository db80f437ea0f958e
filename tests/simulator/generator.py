"""Creates the workloads of an estate and their true runs."""

import dataclasses
import random
import uuid

from .delivery import schedule_deliveries
from .model import (DAY_SECONDS, FATAL_MARKERS, HARMLESS_MARKERS, TOLERATED_MARKERS, Error,
                    Execution, Package, Run, Step, Workload)
from .sources import build_deliveries

SOURCES = ("package", "table", "catalog", "agent")


def generate_estate(seed, index, night_count):
    """Returns the workloads of one server. They depend only on `seed` and `index`."""
    return EstateGenerator(seed, index).generate_workloads(night_count)


class EstateGenerator:
    def __init__(self, seed, index):
        self.random = random.Random(f"{seed}/{index}")
        self.server = f"estate{index}"
        self.sources = frozenset(self.random.sample(SOURCES, self.random.randint(1, 4)))
        self.last_catalog_id = 0
        self.last_markers = {}

    def draw(self, probability):
        return self.random.random() < probability

    def generate_workloads(self, night_count):
        factories = [(self.create_job, self.add_job_night)]
        if self.sources != {"agent"}:
            factories += self.random.sample([
                (self.create_package, self.add_package_night),
                (self.create_overlapping_package, self.add_overlapping_night),
                (self.create_variants, self.add_variants_night)], 1)
        workloads = [(create(), add_night) for create, add_night in factories]
        for night in range(night_count):
            if self.draw(0.3):
                self.last_catalog_id = 0  # The catalog is rebuilt.
            for workload, add_night in self.random.sample(workloads, len(workloads)):
                add_night(workload, night * DAY_SECONDS + self.random.randint(10, 150))
        for workload, _ in workloads:
            for run in workload.runs:
                run.deliveries = build_deliveries(workload, run)
            schedule_deliveries(workload, self.random)
        return [workload for workload, _ in workloads]

    def create_workload(self, packages, **fields):
        has_children = any(package.child_names for package in packages)
        return Workload(**{
            "server": self.server, "package_server": self.server, "sources": self.sources,
            "packages": tuple(packages),
            "is_catalog_deployed": "catalog" in self.sources or self.draw(0.5),
            "has_errors_only_table": not has_children and self.draw(0.3),
            "has_constant_handler_id": not has_children and self.draw(0.2), **fields})

    def define_package(self, name, master_probability):
        child_count = self.random.randint(1, 3) if self.draw(master_probability) else 0
        return Package(name, child_names=tuple(f"{name}_child{n}" for n in range(child_count)))

    def create_job(self):
        step_count = self.random.randint(1, 4)
        tolerated_index = self.random.randrange(step_count) if self.draw(0.3) else None
        # A job may run a package on another server, so these names are unique among all estates.
        steps = tuple(Step(
            f"Step {index + 1}",
            self.define_package(f"{self.server}_load{index + 1}", 0.2) if self.draw(0.75) else None,
            0 if index == tolerated_index else self.random.choice((0, 0, 1, 2)),
            index == tolerated_index) for index in range(step_count))
        is_remote = "catalog" in self.sources and self.draw(0.1)
        return self.create_workload(
            [step.package for step in steps if step.package], job="Nightly", steps=steps,
            package_server=f"{self.server}-ssis" if is_remote else self.server)

    def create_package(self):
        return self.create_workload([self.define_package("Sales", 0.5)])

    def create_overlapping_package(self):
        return self.create_workload([Package("Import")], has_errors_only_table=False,
                                    has_constant_handler_id=False)

    def create_variants(self):
        """One name in two projects or environments, which only the catalog distinguishes."""
        packages = [Package("Package")]
        if "catalog" in self.sources:
            packages = self.random.choice([
                [Package("Package", project=project) for project in ("etl/sales", "etl/stock")],
                [Package("Package", environment=environment) for environment in ("EU", "US")]])
        return self.create_workload(packages, has_errors_only_table=False)

    def choose_marker(self, key, markers):
        """A load often fails as it did the last time."""
        if key not in self.last_markers or self.draw(0.5):
            self.last_markers[key] = self.random.choice(markers)
        return self.last_markers[key]

    def create_execution(self, workload, package, start, catalog_id=None):
        if package and workload.is_catalog_deployed and not catalog_id:
            catalog_id = self.last_catalog_id = self.last_catalog_id + 1
        guid = str(uuid.UUID(int=self.random.getrandbits(128))).upper()
        return Execution(package, start, start + self.random.randint(45, 80), guid,
                         "42" if workload.has_constant_handler_id else guid, catalog_id)

    def execute_package(self, workload, package, start, marker):
        """The execution fails with `marker`, or succeeds if that is None."""
        execution = self.create_execution(workload, package, start)
        if package and package.child_names:
            self.execute_children(workload, execution, marker)
        elif marker:
            execution.errors.append(Error(marker, "Load", execution.end - 2, True))
        # Without a stated status, an error means that the run failed.
        has_status = "catalog" in workload.sources or (
            "table" in workload.sources and not workload.has_errors_only_table)
        if package and (marker or has_status) and self.draw(0.15):
            harmless_marker = self.random.choice(HARMLESS_MARKERS)
            execution.errors.insert(0, Error(harmless_marker, "Optional", start + 4, False))
        return execution

    def execute_children(self, workload, master, marker):
        """The children run in parallel, and up to two of them fail."""
        names = master.package.child_names
        markers = dict.fromkeys(names)
        if marker:
            first_name, *other_names = self.random.sample(names, len(names))
            markers[first_name] = marker
            if other_names and marker in FATAL_MARKERS and self.draw(0.3):
                markers[other_names[0]] = self.choose_other_marker(marker)
        for name in names:
            child = self.create_execution(
                workload, dataclasses.replace(master.package, name=name, child_names=()),
                master.start + 10, master.catalog_id)
            if markers[name]:
                child.errors.append(Error(markers[name], f"Load {name}", child.end - 2, True))
            master.children.append(child)
            master.errors += child.errors
        master.errors.sort(key=lambda error: error.time)
        master.end = max(child.end for child in master.children) + 1

    def choose_other_marker(self, marker):
        return self.random.choice([other for other in FATAL_MARKERS if other != marker])

    def add_package_run(self, workload, package, start, marker):
        execution = self.execute_package(workload, package, start, marker)
        execution.run = Run(start, executions=[execution])
        workload.runs.append(execution.run)
        return execution.run

    def draw_failure(self, key, probability, markers=FATAL_MARKERS):
        return self.choose_marker(key, markers) if self.draw(probability) else None

    def add_package_night(self, workload, start):
        [package] = workload.packages
        for _ in range(3):
            run = self.add_package_run(workload, package, start, self.draw_failure(package, 0.4))
            if not run.is_failed or self.draw(0.4):
                break
            start = run.end + self.random.choice((0, self.random.randint(120, 600)))

    def add_overlapping_night(self, workload, start):
        [package] = workload.packages
        marker = self.draw_failure(package, 0.5)
        second_marker = self.choose_other_marker(marker) if self.draw(0.5) else None
        for run in (self.add_package_run(workload, package, start, marker),
                    self.add_package_run(workload, package, start + self.random.randint(10, 30),
                                         second_marker)):
            # The second start would follow an early error, and so count as its rerun.
            run.executions[0].errors = run.executions[0].fatal_errors

    def add_variants_night(self, workload, start):
        for package in self.random.sample(workload.packages, len(workload.packages)):
            run = self.add_package_run(workload, package, start, self.draw_failure(package, 0.4))
            start = run.end + self.random.randint(20, 300)

    def add_job_run(self, workload, start, first_index=0):
        run = Run(start, f"job-{start}", is_restart=first_index > 0)
        workload.runs.append(run)
        for index, step in list(enumerate(workload.steps))[first_index:]:
            for attempt in range(step.retry_count + 1):
                marker = (self.draw_failure(step, 0.6, TOLERATED_MARKERS) if step.is_tolerated
                          else self.draw_failure(step, 0.5 if attempt else 0.25))
                execution = self.execute_package(workload, step.package, start + 1, marker)
                execution.run, execution.step = run, step
                execution.is_retried = bool(marker) and attempt < step.retry_count
                run.executions.append(execution)
                start = execution.end + (self.random.choice((0, 60)) if execution.is_retried else 1)
                if not execution.is_retried:
                    break
            if run.is_failed:
                execution.next_steps = tuple(each.name for each in workload.steps[index + 1:])
                break
        return run

    def add_job_night(self, workload, start):
        run = self.add_job_run(workload, start)
        if not run.is_failed:
            return
        step = run.executions[-1].step
        start = run.end + self.random.randint(120, 600)
        action = self.random.choice(("none", "rerun package", "rerun job", "restart job"))
        if action == "rerun package" and step.package:
            self.add_package_run(workload, step.package, start, self.draw_failure(step, 0.2))
        elif action == "rerun job":
            self.add_job_run(workload, start)
        elif action == "restart job":
            self.add_job_run(workload, start, workload.steps.index(step))
