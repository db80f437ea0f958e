"""A stand-in for the SSIS catalog: its documented views, over tables with the real keys and
indexes."""

import dataclasses
import datetime

from .msdb import ago, numbers

CREATED, RUNNING, CANCELLED, FAILED, PENDING, CRASHED, SUCCEEDED, STOPPING, COMPLETED = range(1, 10)

TABLES = {
    "operations": """operation_id bigint IDENTITY (1, 1) NOT NULL PRIMARY KEY,
        operation_type smallint NOT NULL, created_time datetimeoffset, status int NOT NULL,
        start_time datetimeoffset, end_time datetimeoffset,
        caller_name sysname NOT NULL DEFAULT 'CORP\\svc_agent', process_id int,
        stopped_by_name nvarchar(128), server_name nvarchar(128) DEFAULT 'SQL01',
        machine_name nvarchar(128) DEFAULT 'ETL01'""",
    "executions": """execution_id bigint NOT NULL PRIMARY KEY, folder_name sysname NOT NULL,
        project_name sysname NOT NULL, package_name nvarchar(260) NOT NULL,
        environment_folder_name nvarchar(128), environment_name nvarchar(128),
        executed_as_name nvarchar(128), use32bitruntime bit""",
    "operation_messages": """operation_message_id bigint IDENTITY (1, 1) NOT NULL PRIMARY KEY,
        operation_id bigint NOT NULL, message_time datetimeoffset NOT NULL,
        message_type smallint NOT NULL, message_source_type smallint, message nvarchar(max)""",
    "event_messages": """event_message_id bigint NOT NULL PRIMARY KEY, operation_id bigint NOT NULL,
        execution_path nvarchar(max), package_name nvarchar(260), event_name nvarchar(1024),
        message_source_name nvarchar(4000), message_source_id nvarchar(38),
        subcomponent_name nvarchar(4000), package_path nvarchar(max), message_code int""",
    "executable_statistics": """statistics_id bigint IDENTITY (1, 1) NOT NULL PRIMARY KEY,
        execution_id bigint NOT NULL, executable_id bigint NOT NULL DEFAULT 1,
        execution_path nvarchar(max), start_time datetimeoffset, end_time datetimeoffset,
        execution_duration int, execution_result smallint""",
    "execution_data_statistics": """data_stats_id bigint IDENTITY (1, 1) NOT NULL PRIMARY KEY,
        execution_id bigint NOT NULL, package_name nvarchar(260) NOT NULL, task_name nvarchar(4000),
        dataflow_path_id_string nvarchar(4000), dataflow_path_name nvarchar(4000),
        source_component_name nvarchar(4000), destination_component_name nvarchar(4000),
        rows_sent bigint, created_time datetimeoffset, execution_path nvarchar(max)""",
}
INDEXES = {"operation_messages": "operation_id", "event_messages": "operation_id",
           "executable_statistics": "execution_id"}
VIEWS = {
    "executions": """SELECT e.*, o.operation_type, o.created_time, o.status, o.start_time,
            o.end_time, o.caller_name, o.process_id, o.stopped_by_name, o.server_name,
            o.machine_name
        FROM internal.executions AS e
        INNER JOIN internal.operations AS o ON e.execution_id = o.operation_id""",
    "event_messages": """SELECT m.operation_message_id AS event_message_id, m.operation_id,
            m.message_time, m.message_type, m.message_source_type, m.message, e.package_name,
            e.event_name, e.message_source_name, e.message_source_id, e.subcomponent_name,
            e.package_path, e.execution_path, e.message_code
        FROM internal.operation_messages AS m
        INNER JOIN internal.event_messages AS e ON m.operation_message_id = e.event_message_id""",
    **{name: f"SELECT * FROM internal.{name}"
       for name in ("operation_messages", "executable_statistics", "execution_data_statistics")},
}


def zoned(utc):
    """As SQL, two hours ahead, so that a reader who drops the offset is found out."""
    return f"'{utc + datetime.timedelta(hours=2):%Y-%m-%d %H:%M:%S.%f} +02:00'"


class Ssisdb:
    """Times are UTC. The roles exist, but unlike the real views these hide no rows."""

    def __init__(self, connection, name):
        self.connection, self.name = connection, name

    def create(self):
        for statement in (
                "CREATE SCHEMA internal", "CREATE SCHEMA [catalog]", "CREATE ROLE ssis_admin",
                "CREATE ROLE ssis_logreader",
                *(f"CREATE TABLE internal.{name} ({columns})" for name, columns in TABLES.items()),
                *(f"CREATE INDEX by_run ON internal.{name} ({key})"
                  for name, key in INDEXES.items()),
                *(f"CREATE VIEW [catalog].{name} AS {query}" for name, query in VIEWS.items())):
            self.connection.run(statement)

    def reset(self):
        """As a catalog that was just created: empty, and its ids begin at 1."""
        self.connection.run("".join(
            f"{'TRUNCATE TABLE' if name == 'operations' else 'DELETE FROM'} internal.{name};"
            for name in TABLES))

    def grant(self, login, role="ssis_logreader"):
        """What docs/sources.md asks of a DBA, and the SELECT that a real catalog gives everyone."""
        self.connection.run(f"CREATE USER {login} FOR LOGIN {login}")
        for view in VIEWS:
            self.connection.run(f"GRANT SELECT ON [catalog].{view} TO {login}")
        if role:
            self.connection.run(f"ALTER ROLE {role} ADD MEMBER {login}")

    def _add_operation(self, operation_type, status, at):
        return int(self.connection.value(f"""
            INSERT INTO internal.operations (operation_type, status, created_time, start_time)
            VALUES (%s, %s, {zoned(at)}, {"NULL" if status == CREATED else zoned(at)});
            SELECT SCOPE_IDENTITY() AS id""", operation_type, status))

    def validate(self, message):
        """A validation that fails. It takes an id, but is no execution."""
        operation = self._add_operation(301, FAILED, ago())
        Execution(self.connection, operation, "Validated", ago()).error(message)

    def start(self, package="Sales", at=None, project="Finance/Loads", status=RUNNING,
              environment=None):
        """`environment` is "folder/name", or "name" for a relative reference."""
        environment_folder, _, environment_name = (environment or "").rpartition("/")
        at = at or ago(seconds=10)
        execution = Execution(self.connection, self._add_operation(200, status, at), package, at)
        self.connection.run("""
            INSERT INTO internal.executions (execution_id, folder_name, project_name, package_name,
                environment_folder_name, environment_name)
            VALUES (%s, %s, %s, %s, %s, %s)""", execution.id, *project.split("/"),
                            f"{package}.dtsx", environment_folder or None, environment_name or None)
        return execution

    def run(self, package="Sales", error=None, seconds=5, **start):
        """A whole execution, which fails if it has an error."""
        execution = self.start(package, **start)
        if error:
            execution.error(error)
        execution.finish(FAILED if error else SUCCEEDED, seconds)
        return execution

    def fill(self, packages, runs, minutes_apart=1440):
        """Fills an empty catalog with the executions that Msdb.fill names."""
        self.connection.run(f"""
            SELECT n, CAST(t AS datetimeoffset) AS began,
                CAST(DATEADD(SECOND, 30, t) AS datetimeoffset) AS ended
            INTO #starts
            FROM (SELECT n, DATEADD(MINUTE, (n - {runs} - 1) * {minutes_apart},
                    CAST(%s AS datetime2)) AS t FROM {numbers(runs)} AS numbers) AS starts;
            INSERT INTO internal.operations
                (operation_type, status, created_time, start_time, end_time, process_id)
            SELECT 200, CASE WHEN s.n - s.n / 10 * 10 = 0 THEN 4 ELSE 7 END,
                began, began, ended, p.n
            FROM #starts AS s, {numbers(packages)} AS p ORDER BY s.n, p.n;
            INSERT INTO internal.executions (execution_id, folder_name, project_name, package_name)
            SELECT operation_id, 'Finance', 'Loads', CONCAT('Package ', process_id, '.dtsx')
            FROM internal.operations;
            INSERT INTO internal.operation_messages
                (operation_id, message_time, message_type, message)
            SELECT operation_id, end_time, 120, 'It broke'
            FROM internal.operations WHERE status = 4;
            DROP TABLE #starts""", ago().replace(second=0))


@dataclasses.dataclass
class Execution:
    """`after` and `seconds` count from its start."""

    connection: object
    id: int
    package: str
    started_at: datetime.datetime

    def _at(self, seconds):
        return zoned(self.started_at + datetime.timedelta(seconds=seconds))

    def error(self, message, task="Load", code=-1071636471, package=None, after=1, kind=120,
              path=None):
        """With no task, the message is the server's own and has no event. `path` is as for `step`,
        and defaults to the task."""
        self.connection.run(f"""
            INSERT INTO internal.operation_messages
                (operation_id, message_time, message_type, message)
            VALUES (%s, {self._at(after)}, %s, %s);
            INSERT INTO internal.event_messages (event_message_id, operation_id, package_name,
                message_source_name, message_code, execution_path)
            SELECT SCOPE_IDENTITY(), %s, %s, %s, %s, %s WHERE 1 = %s""",
                            self.id, kind, message, self.id,
                            f"{package or self.package}.dtsx", task, code,
                            f"\\{self.package}\\{path or task}", int(bool(task)))

    def step(self, path, after=0, seconds=1, failed=False):
        """`path` is below the package, such as Sequence\\Load; empty for the package itself."""
        self.connection.run(f"""
            INSERT INTO internal.executable_statistics (execution_id, execution_path, start_time,
                end_time, execution_duration, execution_result)
            VALUES (%s, %s, {self._at(after)}, {self._at(after + seconds)}, %s, %s)""",
                            self.id, f"\\{self.package}\\{path}".rstrip("\\"),
                            seconds * 1000, int(failed))

    def rows(self, count, source="Source", destination="Destination", path="Output", task="Load"):
        """One buffer on one path of a data flow."""
        self.connection.run("""
            INSERT INTO internal.execution_data_statistics (execution_id, package_name, task_name,
                dataflow_path_name, source_component_name, destination_component_name, rows_sent)
            VALUES (%s, %s, %s, %s, %s, %s, %s)""",
                            self.id, f"{self.package}.dtsx", task, path, source, destination, count)

    def finish(self, status=SUCCEEDED, seconds=5):
        """With None for `seconds`, it only changes its status."""
        end = "NULL" if seconds is None else self._at(seconds)
        self.connection.run(f"""
            UPDATE internal.operations SET status = %s, start_time = {self._at(0)}, end_time = {end}
            WHERE operation_id = %s""", status, self.id)

    def cancel(self, stopped_by="CORP\\dba", seconds=5):
        self.connection.run(
            "UPDATE internal.operations SET stopped_by_name = %s WHERE operation_id = %s",
            stopped_by, self.id)
        self.finish(CANCELLED, seconds)
