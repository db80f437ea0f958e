"""Procedures, views and the commands that need a server, at two sizes, by the clock."""

import contextlib
import dataclasses
import re
import uuid

from harness.log_tables import ERROR_COLUMNS, ERROR_LOG, SSIS_INSERT, SSIS_LOG
from harness.msdb import FAILED
from harness.relay import NULL_ERROR, ROOT
from harness.source_fixtures import FORGET, collect_batch

from .. import seconds_of, sized
from ..collecting import collect_history, idle_pass, with_sources
from ..held import CALLS
from ..with_engine import numbers
from .growth import FLAT, LINEAR, SCALES, compare

RUNS, LOADS, DAY_S = sized(10000, 2000), sized(30, 5), 86400
MESSAGE = "N'%s'" % NULL_ERROR.replace("'", "''")

# 300 runs a day, the newest last. One in 30 fails, and one in 100 gave no execution id.
HISTORY = """
SELECT n, CONCAT(IIF(n % 100 = 1, N'unnamed-', N''), CAST(NEWID() AS nvarchar(36))) AS id,
    CONCAT(N'Load_', n % 300) AS package,
    DATEADD(SECOND, (n - {runs} - 1) * 288, SYSUTCDATETIME()) AS began
INTO #runs FROM {numbers};
INSERT INTO etlrelay.runs (execution_id, package) SELECT id, package FROM #runs ORDER BY n;
INSERT INTO etlrelay.journal (created_at, kind, is_business, execution_id, package, message)
SELECT DATEADD(SECOND, k.turn, began), k.kind, 0, id, package, k.message
FROM #runs, (VALUES (0, 'run_started', NULL), (30, 'error', {message}), (60, 'run_finished', NULL))
    AS k (turn, kind, message)
WHERE k.kind <> 'error' OR n % 30 = 0 ORDER BY n, k.turn;
INSERT INTO etlrelay.outbox (created_at, kind, status, execution_id, package, message)
SELECT created_at, kind, 'delivered', execution_id, package, message
FROM etlrelay.journal ORDER BY id;
INSERT INTO etlrelay.log_starts (execution_id, package, source_id, started_at, is_echo)
SELECT id, package, package, began, 0 FROM #runs;
INSERT INTO dbo.sysssislog (event, computer, operator, source, sourceid, executionid, starttime,
    endtime, datacode, message)
SELECT 'PackageStart', 'ETL01', 'etl', package, NEWID(), NEWID(), began, began, 0, '' FROM #runs;
SELECT n, CONCAT(N'Reason ', n % 20) AS reason INTO dbo.orders FROM #runs;
DROP TABLE #runs"""
# One run whose errors are in a watched log, and every tenth also came from a handler.
NOISY_RUN = """
INSERT INTO etlrelay.journal
    (created_at, kind, is_business, execution_id, package, message, seen_by)
SELECT SYSUTCDATETIME(), 'error', 0, N'noisy', N'Noisy', CONCAT(N'Bad row ', n), s.seen_by
FROM {numbers}, (VALUES ('table'), (NULL)) AS s (seen_by)
WHERE s.seen_by IS NOT NULL OR n % 10 = 0"""
# An engine does so by itself, but only some time after the rows come.
UPDATE_STATISTICS = "EXEC sp_updatestats"

MORE_CALLS = {
    "step_finished": "EXEC etlrelay.step_finished N'{run}', N'SalesETL', N'Load'",
    "step_failed": "EXEC etlrelay.step_failed N'{run}', N'SalesETL', N'Load'",
    "log_warning": "EXEC etlrelay.log_warning N'{run}', N'SalesETL', {message}",
    "log_error without a package": "EXEC etlrelay.log_error N'{run}', NULL, {message}",
    "log_error without an id": "EXEC etlrelay.log_error NULL, N'{run}', {message}",
}
WATCHED_INSERTS = {
    "an error in a watched table": "INSERT INTO dbo.ErrorLog (PackageName, ErrorDescription)"
                                   " VALUES (N'{run}', {message})",
    "an error in sysssislog": SSIS_INSERT.format(name="sysssislog") + (
        "VALUES ('OnError', 'ETL01', 'etl', 'Load', '{run}', '{run}', GETDATE(), GETDATE(), 0, 0x,"
        " {message})"),
}
LOOKUPS = {
    "health": "SELECT * FROM etlrelay.health",
    "watched_tables": "SELECT * FROM etlrelay.watched_tables",
    "outbox_status, the newest 50":
        "SELECT TOP (50) * FROM etlrelay.outbox_status ORDER BY id DESC",
    "audit, one run by number": "SELECT * FROM etlrelay.audit WHERE run_id = 30",
    "audit, one run by id": "SELECT * FROM etlrelay.audit WHERE execution_id = N'{known}'",
    "errors, of one run": "SELECT * FROM etlrelay.errors WHERE execution_id = N'{known}'",
}
QUERIES = re.findall(r"^## ([^\n]+)\n.*?```sql\n(.*?)```", (ROOT / "docs/queries.md").read_text(),
                     re.DOTALL | re.MULTILINE)
# The others ask about the present or the last weeks.
ABOUT_ALL_HISTORY = ("When did each package last succeed?", "Why did a failure give no alert?")


@dataclasses.dataclass
class Server:
    scale: int
    db: object
    relay: object
    msdb: object
    ssisdb: object
    known: str = ""  # the execution id of a failed run

    def seconds(self, sql):
        return seconds_of(self.db.run, sql.format(run=uuid.uuid4(), message=MESSAGE,
                                                  known=self.known))


def fill(server):
    runs = RUNS * server.scale
    server.relay.section("relay", keep="400d")
    server.db.run(SSIS_LOG.format(name="sysssislog"))
    server.db.run(ERROR_LOG.format(name="ErrorLog"))
    server.db.run(HISTORY.format(runs=runs, numbers=numbers(runs), message=MESSAGE))
    server.known = server.db.value("SELECT execution_id FROM etlrelay.runs WHERE run_id = 30")
    server.db.run(UPDATE_STATISTICS)


def statements(servers, most, named, rounds=5):
    for name, sql in named.items():
        compare(name, most, lambda server: server.seconds(sql), servers, rounds)


def views(servers):
    statements(servers, FLAT, LOOKUPS)
    for question, sql in QUERIES:
        statements(servers, LINEAR if question in ABOUT_ALL_HISTORY else FLAT, {question: sql}, 3)
    statements(servers, LINEAR, {f"{view}, all rows": f"SELECT TOP (1) * FROM etlrelay.{view}"
                                                      " ORDER BY package"
                                 for view in ("audit", "errors", "outbox_status")}, 2)


def procedures(servers):
    statements(servers, FLAT, {name: sql for name, (sql, _) in CALLS.items()} | MORE_CALLS, 15)
    statements(servers, LINEAR, {
        "count_rows, a row for each run": "EXEC etlrelay.count_rows N'{run}', N'SalesETL',"
                                          " N'dbo.orders', N'dbo.orders', N'dbo.orders', N'reason'",
        "watch_table, sysssislog with a row for each": "EXEC etlrelay.watch_table N'sysssislog'"},
        2)

    def watch(server):
        return seconds_of(server.db.call, "watch_table", "ErrorLog", **ERROR_COLUMNS)

    def unwatch(server):
        watch(server)
        return seconds_of(server.db.call, "unwatch_table", "ErrorLog")

    compare("unwatch_table", FLAT, unwatch, servers, 3)
    compare("watch_table", FLAT, watch, servers, 3)
    statements(servers, FLAT, WATCHED_INSERTS, 15)


def purging(servers):
    for name, seconds in (("nothing due", 1000 * DAY_S), ("a batch", DAY_S)):
        statements(servers, FLAT, {
            f"purging the outbox, {name}": f"EXEC etlrelay.relay_purge_outbox {seconds}",
            f"purging the audit, {name}": f"EXEC etlrelay.relay_purge_audit {seconds}, 0"}, 3)


def noisy_run(servers):
    for server in servers:
        server.db.run(NOISY_RUN.format(numbers=numbers(300 * server.scale)))
        server.db.run(UPDATE_STATISTICS)
    statements(servers, LINEAR, {
        "errors, a run with 300 and 3,000 of them":
            "SELECT COUNT(*) AS n FROM etlrelay.errors WHERE execution_id = N'noisy'"}, 2)


def command(servers, *words):
    compare(f"etlrelay {' '.join(words)}", FLAT,
            lambda server: seconds_of(server.relay.run, *words), servers, 1)


def first_start(servers):
    for name, kind in (("packages", "ssisdb"), ("jobs", "msdb")):
        for server in servers:
            source = getattr(server, kind)
            # Babelfish compiles a procedure at its first call on a connection.
            source.fill(1, 1)
            collect_history(server.db, source)
            source.reset()
            server.db.run(FORGET)
            source.fill(LOADS * server.scale, 63)
        compare(f"first start, {LOADS} and {10 * LOADS} {name}", LINEAR, lambda server: seconds_of(
            collect_history, server.db, getattr(server, kind)), servers, 1)
        compare(f"idle pass, {name}", LINEAR if kind == "msdb" else FLAT,
                lambda server: seconds_of(idle_pass, server.db, getattr(server, kind)), servers)
        compare(f"collecting one failure, {name}", FLAT,
                lambda server: one_failure(server.db, getattr(server, kind)), servers)


def one_failure(db, source):
    if hasattr(source, "add_job"):
        source.add_job(str(uuid.uuid4())).run(FAILED, NULL_ERROR)
    else:
        execution = source.start("SalesETL")
        execution.error(NULL_ERROR)
        execution.finish(4)
    return seconds_of(collect_batch, db, source)


def measure(engine):
    with contextlib.ExitStack() as stack:
        servers = [Server(scale, *stack.enter_context(with_sources(engine))) for scale in SCALES]
        print(f"{RUNS:,} and {10 * RUNS:,} runs kept, 300 a day")
        for server in servers:
            fill(server)
        command(servers, "run", "--once")
        for part in (views, procedures, purging, noisy_run):
            part(servers)
        command(servers, "check")
        print("nine weeks of history in the sources")
        first_start(servers)
        print("with all of that kept")
        command(servers, "install")
        command(servers, "uninstall")
