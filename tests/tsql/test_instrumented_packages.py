"""Plays packages as SSIS is documented to: their own statements, with their own bindings."""

import re
import xml.etree.ElementTree as ET

import pymssql
import pytest

from harness.dtsx import (ADO_NET, DTS, EXAMPLE, SQL, call_of, connection, handlers_of, package,
                          tasks_of)

OLE_DB_TYPES = {"130": "nvarchar(max)", "3": "int", "20": "bigint"}
ADO_NET_TYPES = {"16": "nvarchar(max)", "11": "int", "12": "bigint"}
ON_COMPLETION = "2"


class Player:
    def __init__(self, db, data, execution, catalog_id=0, is_interactive=False, **user):
        self.db, self.root, self.handlers = db, ET.fromstring(data), handlers_of(data)
        self.variables = {f"User::{name}": value for name, value in user.items()} | {
            f"System::{name}": value for name, value in dict(
                ExecutionInstanceGUID=f"{{{execution}}}", UserName="CORP\\étl", MachineName="ETL01",
                PackageName=self.root.get(DTS + "ObjectName"), VersionBuild=42,
                InteractiveMode=int(is_interactive),
                PackageID=self.root.get(DTS + "DTSID"), ServerExecutionID=catalog_id).items()}

    def execute(self, task, **system):
        call = call_of(task)
        values = self.variables | {f"System::{name}": value for name, value in system.items()}
        statement = call.get(SQL + "SqlStatementSource")
        types = OLE_DB_TYPES if "?" in statement else ADO_NET_TYPES
        positions = iter(range(len(call)))
        statement = re.sub(r"\?", lambda _: f"@p{next(positions)}", statement)
        assert types is ADO_NET_TYPES or next(positions, None) is None
        before, after, bound = "", "", []
        for binding in call:
            name = re.sub(r"^(?=\d)", "@p", binding.get(SQL + "ParameterName"))
            variable = binding.get(SQL + "DtsVariableName")
            before += f"DECLARE {name} {types[binding.get(SQL + 'DataType')]} = %s; "
            bound.append(values[variable])
            if binding.get(SQL + "ParameterDirection") == "Output":
                after += f"; SELECT {name} AS [{variable}]"
        for outputs in self.db.run(before + statement + after, *bound):
            self.variables.update(outputs)

    def fire(self, event, source, **system):
        for task in tasks_of(self.handlers[event]):
            self.execute(task, SourceName=source.get(DTS + "ObjectName"),
                         SourceID=source.get(DTS + "DTSID"), **system)

    def play_task(self, task):
        self.fire("OnPreExecute", task)
        try:
            self.execute(task)
            return True
        except pymssql.Error as error:
            self.fire("OnError", task, ErrorCode=-1073548784, ErrorDescription=str(error))
            self.fire("OnTaskFailed", task)
            return False
        finally:
            self.fire("OnPostExecute", task)

    def play(self):
        """For tasks in one chain."""
        tasks = {each.get(DTS + "refId"): each for each in tasks_of(self.root)}
        links = {each.get(DTS + "From"): each for each in self.root.iter(
            DTS + "PrecedenceConstraint")}
        [path] = set(tasks) - {each.get(DTS + "To") for each in links.values()}
        self.fire("OnPreExecute", self.root)
        while path:
            succeeded, link = self.play_task(tasks[path]), links.get(path)
            goes_on = link is not None and (succeeded or link.get(DTS + "Value") == ON_COMPLETION)
            path = link.get(DTS + "To") if goes_on else None
        self.fire("OnPostExecute", self.root)


@pytest.mark.parametrize("kind", ["OLEDB", ADO_NET])
def test_every_handler_records_its_event(db, relay, run, kind):
    path = relay.folder / "Load.dtsx"
    path.write_text(package(connections=[connection(kind=kind)]))
    relay.run("instrument", path, "--connection", "Logging", "--warnings", "--in-place")
    player = Player(db, path.read_bytes(), run, catalog_id=2**40, is_interactive=True)
    task = ET.Element("task", {DTS + "ObjectName": "Copy 'all'", DTS + "DTSID": "{TASK-1}"})
    player.fire("OnPreExecute", player.root)
    player.fire("OnPreExecute", task)
    player.fire("OnWarning", task, ErrorCode=7, ErrorDescription="Careful")
    player.fire("OnError", task, ErrorCode=-5, ErrorDescription="Не вышло?")
    player.fire("OnTaskFailed", task)
    player.fire("OnPostExecute", task)
    player.fire("OnPostExecute", player.root)

    rows = db.run("SELECT * FROM etlrelay.outbox ORDER BY id")
    assert [(row["kind"], row["task"], row["code"], row["message"]) for row in rows] == [
        ("run_started", None, None, None), ("step_started", "Copy 'all'", None, None),
        ("warning", "Copy 'all'", 7, "Careful"), ("error", "Copy 'all'", -5, "Не вышло?"),
        ("step_failed", "Copy 'all'", None, None), ("step_finished", "Copy 'all'", None, None),
        ("run_finished", None, None, None)]
    for row in rows:
        assert row == {**row, "execution_id": run, "package": "Load", "user_name": "CORP\\étl",
                       "machine": "ETL01", "version_build": 42, "server_execution_id": 2**40,
                       "is_interactive": True}
    assert {row["source_id"] for row in rows if row["task"]} == {"{TASK-1}"}


def test_the_sales_package_loads_and_fails(empty_db, relay, webhook):
    db = empty_db
    relay.run("install")
    db.run(EXAMPLE.with_name("2_tables.sql").read_text())
    Player(db, EXAMPLE.read_bytes(), "good", RunId=0, LeaveUnmapped=0).play()
    assert db.column("SELECT DISTINCT run_id FROM dbo.sales_clean") == db.column(
        "SELECT run_id FROM etlrelay.audit")
    Player(db, EXAMPLE.read_bytes(), "bad", RunId=0, LeaveUnmapped=1).play()
    relay.once()

    ends = {notice["kind"]: notice for notice in webhook.notices}
    assert ends["succeeded"]["rows"] == {"read": 50, "loaded": 35, "rejected": 15, "reasons": {
        "Invalid amount": 4, "Invalid date": 4, "Missing customer name": 4, "Invalid status": 3}}
    failed = ends["failed"]
    assert (failed["package"], failed["task"], failed["category"], failed["rows"]["loaded"]) == (
        "SalesETL", "Load sales", "null_violation", 0)
