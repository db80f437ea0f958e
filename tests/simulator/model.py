"""The true history of a workload. Times are seconds since EPOCH."""

import dataclasses
import datetime
import re

EPOCH = datetime.datetime(2031, 3, 3, 2, 0, tzinfo=datetime.timezone.utc)
DAY_SECONDS = 86400

# A marker is a name that occurs in exactly one error text, so a cause identifies its error.
FATAL_MARKERS = ("amber", "cobalt", "indigo", "maroon", "ochre", "violet")
TOLERATED_MARKERS = ("birch", "cedar")
HARMLESS_MARKERS = ("quartz", "topaz")
MARKERS = FATAL_MARKERS + TOLERATED_MARKERS + HARMLESS_MARKERS
ERROR_TEMPLATES = ("Invalid column name '{}'.", "Invalid object name 'dbo.{}'.",
                   "Login failed for user '{}'.", "Could not find stored procedure '{}'.")


def find_marker(text):
    match = re.search("|".join(MARKERS), text or "")
    return match and match[0]


def to_datetime(seconds):
    return EPOCH + datetime.timedelta(seconds=seconds)


def parse_time(timestamp):
    return (datetime.datetime.fromisoformat(timestamp) - EPOCH).total_seconds()


def format_time(seconds):
    return f"night {int(seconds // DAY_SECONDS)} {to_datetime(seconds):%H:%M:%S}"


@dataclasses.dataclass(frozen=True)
class Package:
    name: str
    project: str = "etl/main"
    environment: str | None = None
    child_names: tuple = ()


@dataclasses.dataclass(frozen=True)
class Step:
    name: str
    package: Package | None  # None for a T-SQL step
    retry_count: int = 0
    is_tolerated: bool = False


@dataclasses.dataclass(eq=False)
class Error:
    marker: str
    task: str
    time: int
    is_fatal: bool

    @property
    def message(self):
        template = ERROR_TEMPLATES[MARKERS.index(self.marker) % len(ERROR_TEMPLATES)]
        return template.format(self.marker)


@dataclasses.dataclass(eq=False)
class Execution:
    """One execution of a package, or one attempt of a T-SQL step."""
    package: Package | None
    start: int
    end: int
    guid: str
    handler_id: str
    catalog_id: int | None
    errors: list = dataclasses.field(default_factory=list)  # includes those of its children
    children: list = dataclasses.field(default_factory=list)
    run: "Run" = None
    step: Step | None = None
    is_retried: bool = False
    next_steps: tuple = ()

    @property
    def fatal_errors(self):
        return [error for error in self.errors if error.is_fatal]

    @property
    def is_failed(self):
        return bool(self.fatal_errors)

    @property
    def name(self):
        return self.package.name if self.package else self.step.name

    @property
    def own_ids(self):
        return {self.guid, self.handler_id, str(self.catalog_id)} if self.package else set()

    @property
    def tree_ids(self):
        return self.own_ids.union({self.run.job_run_id}, *(each.own_ids for each in self.children))


@dataclasses.dataclass(eq=False)
class Run:
    """One run of a job, or one execution of a package outside any job."""
    start: int
    job_run_id: str | None = None
    is_restart: bool = False
    executions: list = dataclasses.field(default_factory=list)
    deliveries: list = dataclasses.field(default_factory=list)

    @property
    def night(self):
        return self.start // DAY_SECONDS

    @property
    def end(self):
        return self.executions[-1].end + 1

    @property
    def is_failed(self):
        last = self.executions[-1]
        return last.is_failed and not (last.step and last.step.is_tolerated)


@dataclasses.dataclass(eq=False)
class Workload:
    """A job or a package with its runs. No two workloads of one server share a name."""
    server: str
    package_server: str
    sources: frozenset
    is_catalog_deployed: bool
    has_errors_only_table: bool
    has_constant_handler_id: bool
    job: str | None = None
    steps: tuple = ()
    packages: tuple = ()
    runs: list = dataclasses.field(default_factory=list)

    @property
    def load_keys(self):
        """The (server, name) of each of its loads."""
        names = [name for each in self.packages for name in (each.name, *each.child_names)]
        return {(self.server, self.job), *((self.package_server, name) for name in names)}

    @property
    def executions(self):
        return [execution for run in self.runs for execution in run.executions]


@dataclasses.dataclass(eq=False)
class Delivery:
    """An event, and the facts that it reveals, each an (object, name) pair."""
    event: dict
    available_time: int
    facts: list
    time: int = None
    order: float = None  # within one `emit`


@dataclasses.dataclass
class Finding:
    """One wrong alert or view. `workload` is None for a total over all estates."""
    category: str
    workload: Workload | None
    time: int
    detail: str
