"""A stand-in for SQL Server Agent's tables, with their documented columns, keys and indexes."""

import dataclasses
import datetime
import uuid

FAILED, SUCCEEDED, RETRY, CANCELLED, IN_PROGRESS, UNKNOWN = range(6)
# The values of on_success_action and on_fail_action.
QUIT_WITH_SUCCESS, QUIT_WITH_FAILURE, GO_TO_NEXT_STEP, GO_TO_STEP = range(1, 5)

TABLES = {
    "sysjobs": """job_id uniqueidentifier NOT NULL PRIMARY KEY, originating_server_id int,
        name sysname NOT NULL, enabled tinyint NOT NULL, description nvarchar(512),
        start_step_id int, category_id int NOT NULL, owner_sid varbinary(85), delete_level int,
        date_created datetime, date_modified datetime, version_number int""",
    "sysjobsteps": """job_id uniqueidentifier NOT NULL, step_id int NOT NULL,
        step_name sysname NOT NULL, subsystem nvarchar(40) NOT NULL, command nvarchar(max),
        flags int, on_success_action tinyint NOT NULL DEFAULT 1,
        on_success_step_id int NOT NULL DEFAULT 0, on_fail_action tinyint NOT NULL DEFAULT 2,
        on_fail_step_id int NOT NULL DEFAULT 0, database_name sysname NULL,
        retry_attempts int NOT NULL DEFAULT 0, retry_interval int NOT NULL DEFAULT 0,
        PRIMARY KEY (job_id, step_id), UNIQUE (job_id, step_name)""",
    "sysjobhistory": """instance_id int IDENTITY (1, 1) NOT NULL PRIMARY KEY,
        job_id uniqueidentifier NOT NULL, step_id int NOT NULL, step_name sysname NOT NULL,
        sql_message_id int NOT NULL DEFAULT 0, sql_severity int NOT NULL DEFAULT 0,
        message nvarchar(4000), run_status int NOT NULL, run_date int NOT NULL,
        run_time int NOT NULL, run_duration int NOT NULL,
        operator_id_emailed int NOT NULL DEFAULT 0, operator_id_netsent int NOT NULL DEFAULT 0,
        operator_id_paged int NOT NULL DEFAULT 0, retries_attempted int NOT NULL DEFAULT 0,
        server sysname NOT NULL DEFAULT 'SQL01'""",
    "syssessions": """session_id int IDENTITY (1, 1) NOT NULL PRIMARY KEY,
        agent_start_date datetime NOT NULL""",
    "sysjobactivity": """session_id int NOT NULL, job_id uniqueidentifier NOT NULL,
        run_requested_date datetime, run_requested_source sysname NULL, queued_date datetime,
        start_execution_date datetime, last_executed_step_id int, last_executed_step_date datetime,
        stop_execution_date datetime, job_history_id int, next_scheduled_run_date datetime,
        PRIMARY KEY (session_id, job_id)""",
    "sysschedules": """schedule_id int IDENTITY (1, 1) NOT NULL PRIMARY KEY, name sysname NOT NULL,
        enabled int NOT NULL, freq_type int NOT NULL, freq_interval int, freq_subday_type int,
        freq_subday_interval int, active_start_date int, active_start_time int""",
    "sysjobschedules": """schedule_id int NOT NULL, job_id uniqueidentifier NOT NULL,
        next_run_date int NOT NULL DEFAULT 0, next_run_time int NOT NULL DEFAULT 0,
        PRIMARY KEY (job_id, schedule_id)""",
}
THIS_SESSION = "session_id = (SELECT MAX(session_id) FROM dbo.syssessions)"


def ago(**span):
    """A whole second in UTC, without a zone. It is also the test engine's local time."""
    now = datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None, microsecond=0)
    return now - datetime.timedelta(**span)


def catalog_command(package, project="Finance/Loads"):
    path = "\\".join(["", "SSISDB", *project.split("/"), f"{package}.dtsx"])
    return f'/ISSERVER "\\"{path}\\"" /SERVER SQL01 /CALLERINFO SQLAGENT /REPORTING E'


def catalog_message(execution, failed=True):
    outcome = (f"failed. Execution ID: {execution}, Execution Status:4." if failed
               else f"succeeded. Execution ID: {execution}.")
    return ("Executed as user: CORP\\svc_agent. Microsoft (R) SQL Server Execute Package Utility  "
            "Version 15.0.2000.5 for 64-bit  Started:  3:00:01 AM  Package execution on IS Server "
            f"{outcome}  Started:  3:00:01 AM  Finished: 3:00:09 AM  Elapsed:  8.125 seconds.")


class Msdb:
    def __init__(self, connection, name):
        self.connection, self.name = connection, name

    def create(self):
        for table, columns in TABLES.items():
            self.connection.run(f"CREATE TABLE dbo.{table} ({columns})")
        # The real index names only job_id, and SQL Server adds the clustered key by itself.
        self.connection.run("CREATE INDEX nc1 ON dbo.sysjobhistory (job_id, instance_id)")
        self.reset()

    def reset(self):
        """Empty, with an Agent that started 100 days ago."""
        self.connection.run("".join(f"DELETE FROM dbo.{table};" for table in TABLES))
        self.reseed()
        self.restart_agent(ago(days=100))

    def reseed(self):
        """Empties the job history, whose ids begin again at 1."""
        self.connection.run("TRUNCATE TABLE dbo.sysjobhistory")

    def grant(self, login):
        """What docs/sources.md asks of a DBA."""
        self.connection.run(f"CREATE USER {login} FOR LOGIN {login}")
        for table in TABLES:
            self.connection.run(f"GRANT SELECT ON dbo.{table} TO {login}")

    def restart_agent(self, at=None):
        self.connection.run("""
            INSERT INTO dbo.syssessions (agent_start_date) VALUES (%s);
            INSERT INTO dbo.sysjobactivity (session_id, job_id)
            SELECT (SELECT MAX(session_id) FROM dbo.syssessions), job_id FROM dbo.sysjobs""",
                            at or ago())

    def add_job(self, name, steps=None, category_id=0, enabled=1):
        """`steps` maps a name to its command, or to (subsystem, command). As in a job made in
        SSMS, a step's success goes to the next step and its failure quits with failure."""
        steps = steps or {"Load": "EXEC dbo.load"}
        job = Job(self.connection, str(uuid.uuid4()).upper(), name, list(steps))
        self.connection.run("""
            INSERT INTO dbo.sysjobs (job_id, name, enabled, category_id) VALUES (%s, %s, %s, %s);
            INSERT INTO dbo.sysjobactivity (session_id, job_id)
            SELECT MAX(session_id), %s FROM dbo.syssessions""",
                            job.id, name, enabled, category_id, job.id)
        for step_id, (step, command) in enumerate(steps.items(), 1):
            if isinstance(command, str):
                command = ("SSIS" if command.startswith("/") else "TSQL", command)
            self.connection.run("""
                INSERT INTO dbo.sysjobsteps (job_id, step_id, step_name, subsystem, command,
                    on_success_action)
                VALUES (%s, %s, %s, %s, %s, %s)""", job.id, step_id, step, *command,
                                GO_TO_NEXT_STEP if step_id < len(steps) else QUIT_WITH_SUCCESS)
        return job

    def fill(self, jobs, runs, minutes_apart=1440):
        """Jobs "Job 1" and up, each with runs of one step, of which every tenth failed."""
        self.connection.run(f"""
            INSERT INTO dbo.sysjobs (job_id, name, enabled, category_id, version_number)
            SELECT NEWID(), CONCAT('Job ', n), 1, 0, n FROM {numbers(jobs)} AS numbers;
            INSERT INTO dbo.sysjobsteps (job_id, step_id, step_name, subsystem, command)
            SELECT job_id, 1, 'Load', 'SSIS', REPLACE(%s, '#', CAST(version_number AS nvarchar(9)))
            FROM dbo.sysjobs WHERE version_number IS NOT NULL;
            INSERT INTO dbo.sysjobactivity (session_id, job_id, next_scheduled_run_date)
            SELECT (SELECT MAX(session_id) FROM dbo.syssessions), job_id, %s
            FROM dbo.sysjobs WHERE version_number IS NOT NULL;
            INSERT INTO dbo.sysschedules (name, enabled, freq_type) VALUES ('Nightly', 1, 4);
            INSERT INTO dbo.sysjobschedules (schedule_id, job_id)
            SELECT (SELECT MAX(schedule_id) FROM dbo.sysschedules), job_id
            FROM dbo.sysjobs WHERE version_number IS NOT NULL;
            SELECT n, YEAR(t) * 10000 + MONTH(t) * 100 + DAY(t) AS run_date,
                DATEPART(HOUR, t) * 10000 + DATEPART(MINUTE, t) * 100 AS run_time
            INTO #starts
            FROM (SELECT n, DATEADD(MINUTE, (n - {runs} - 1) * {minutes_apart},
                    CAST(%s AS datetime2)) AS t FROM {numbers(runs)} AS numbers) AS starts;
            INSERT INTO dbo.sysjobhistory
                (job_id, step_id, step_name, message, run_status, run_date, run_time, run_duration)
            SELECT j.job_id, k.step_id, k.step_name,
                CONCAT('Package execution on IS Server ended. Execution ID: ',
                    (s.n - 1) * {jobs} + j.version_number, '.'),
                CASE WHEN s.n - s.n / 10 * 10 = 0 THEN 0 ELSE 1 END, s.run_date, s.run_time, 30
            FROM #starts AS s, dbo.sysjobs AS j,
                (VALUES (1, 'Load'), (0, '(Job outcome)')) AS k (step_id, step_name)
            WHERE j.version_number IS NOT NULL ORDER BY s.n, j.version_number, k.step_id DESC;
            DROP TABLE #starts""", catalog_command("Package #"), ago(days=-1), ago())


def numbers(count):
    """The SQL of a derived table with n from 1 to `count`."""
    places = range(len(str(count - 1)))
    digits = ", ".join(f"(VALUES {', '.join(f'({d})' for d in range(10))}) AS d{place} (d)"
                       for place in places)
    n = " + ".join(f"d{place}.d * {10 ** place}" for place in places)
    return f"(SELECT 1 + {n} AS n FROM {digits} WHERE {n} < {count})"


@dataclasses.dataclass
class Job:
    """Times are the server's local ones."""

    connection: object
    id: str
    name: str
    steps: list
    started_at: datetime.datetime = None

    def on(self, connection):
        """The same job, written through another connection."""
        return dataclasses.replace(self, connection=connection)

    def _activity(self, changes, *values):
        self.connection.run(
            f"UPDATE dbo.sysjobactivity SET {changes} WHERE job_id = %s AND {THIS_SESSION}",
            *values, self.id)

    def schedule(self, next_run, enabled=1):
        self.connection.run("""
            DELETE FROM dbo.sysjobschedules WHERE job_id = %s;
            INSERT INTO dbo.sysschedules (name, enabled, freq_type) VALUES (%s, %s, 4);
            INSERT INTO dbo.sysjobschedules (schedule_id, job_id)
            SELECT MAX(schedule_id), %s FROM dbo.sysschedules""",
                            self.id, self.name, enabled, self.id)
        self._activity("next_scheduled_run_date = %s", next_run)

    def configure_step(self, name, on_success=None, on_fail=None, retry_attempts=None):
        """An action is one of the constants, or the name of the step to go to."""
        columns = {} if retry_attempts is None else {"retry_attempts": retry_attempts}
        for prefix, action in (("on_success", on_success), ("on_fail", on_fail)):
            if isinstance(action, str):
                columns |= {f"{prefix}_action": GO_TO_STEP,
                            f"{prefix}_step_id": self.steps.index(action) + 1}
            elif action:
                columns[f"{prefix}_action"] = action
        self.connection.run(f"""
            UPDATE dbo.sysjobsteps SET {', '.join(f'{column} = %s' for column in columns)}
            WHERE job_id = %s AND step_name = %s""", *columns.values(), self.id, name)

    def set_enabled(self, is_enabled):
        self.connection.run("UPDATE dbo.sysjobs SET enabled = %s WHERE job_id = %s",
                            int(is_enabled), self.id)

    def set_schedules_enabled(self, is_enabled):
        self.connection.run("""
            UPDATE dbo.sysschedules SET enabled = %s
            WHERE schedule_id IN (SELECT schedule_id FROM dbo.sysjobschedules WHERE job_id = %s)""",
                            int(is_enabled), self.id)

    def rename(self, name):
        self.name = name
        self.connection.run("UPDATE dbo.sysjobs SET name = %s WHERE job_id = %s", name, self.id)

    def delete(self):
        """Deletes the job with its history, as sp_delete_job does."""
        tables = [table for table in TABLES if table.startswith("sysjob")]
        self.connection.run("".join(f"DELETE FROM dbo.{table} WHERE job_id = %s;"
                                    for table in tables), *[self.id] * len(tables))

    def start(self, at=None):
        self.started_at = at or ago(seconds=10)
        self._activity("start_execution_date = %s, stop_execution_date = NULL", self.started_at)

    def step(self, name, status=SUCCEEDED, message="The step ran.", at=None, seconds=5, **columns):
        """Writes a history row and returns its id. `columns` replace what would be written."""
        at = at or self.started_at or ago(seconds=10)
        row = dict(job_id=self.id, step_id=self.steps.index(name) + 1 if name else 0,
                   step_name=name or "(Job outcome)", message=message, run_status=status,
                   run_date=int(f"{at:%Y%m%d}"), run_time=int(f"{at:%H%M%S}"),
                   run_duration=seconds // 3600 * 10000 + seconds // 60 % 60 * 100 + seconds % 60)
        row.update(columns)
        return int(self.connection.value(f"""
            INSERT INTO dbo.sysjobhistory ({', '.join(row)})
            VALUES ({', '.join(['%s'] * len(row))});
            SELECT SCOPE_IDENTITY() AS id""", *row.values()))

    def finish(self, status=SUCCEEDED, message="The job ended.", **row):
        outcome = self.step(None, status, message, **row)
        self._activity("stop_execution_date = %s, job_history_id = %s", ago(), outcome)
        self.started_at = None
        return outcome

    def cancel(self, stopped_by="CORP\\dba", **row):
        """Writes the outcome of a job that a user stopped."""
        return self.finish(CANCELLED, (
            f"The job was stopped prior to completion by User {stopped_by}.  The Job was invoked "
            f"by Schedule 9 (Nightly).  The last step to run was step 1 ({self.steps[0]})."), **row)

    def run(self, status=SUCCEEDED, message="The step ran.", at=None, seconds=5):
        """A whole run of the first step."""
        self.start(at)
        self.step(self.steps[0], status, message, seconds=seconds)
        return self.finish(status, seconds=seconds)
