"""Runs the statements of docs/ssis.md, bound as its mapping table says."""

import re

import pytest

from harness.relay import ROOT

PAGE = (ROOT / "docs/ssis.md").read_text()
STATEMENTS = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)
MAPPING = re.findall(r"\| `System::(\w+)` \| (\d+) \| \w+ \| `(@\w+)` \| (\w+) \|", PAGE)
SYSTEM = {"ExecutionInstanceGUID": "{RUN-1}", "PackageName": "SalesETL", "SourceName": "Load",
          "SourceID": "{TASK-1}", "PackageID": "{PACKAGE-1}", "UserName": "CORP\\etl",
          "MachineName": "ETL01", "VersionBuild": 42, "ServerExecutionID": 7, "ErrorCode": -5,
          "ErrorDescription": "It broke", "InteractiveMode": -1}
TYPES = {"String": "nvarchar(200)", "Int32": "int", "Int64": "bigint"}
OWN_VARIABLES = "@read int = 50, @loaded int = 35, @rejected int = 15, @id bigint"
EXPECTED = {
    "OnPreExecute": dict(kind="step_started", task="Load", user_name="CORP\\etl", machine="ETL01",
                         version_build=42, server_execution_id=7, source_id="{TASK-1}",
                         is_interactive=True),
    "OnError": dict(kind="error", task="Load", source_id="{TASK-1}", code=-5, message="It broke",
                    is_interactive=True),
    "count_rows": dict(source_table="[dbo].[sales_raw]", loaded_table="[dbo].[sales_clean]",
                       rejected_table="[dbo].[sales_rejected]"),
    "log_rows": dict(task="Load sales", rows_read=50, rows_loaded=35, rows_rejected=15),
    "run_started": dict(kind="run_started"),
    "log_error": dict(message="Totals differ from the ledger", task="Reconcile", is_business=True),
}


@pytest.mark.parametrize("call", EXPECTED)
@pytest.mark.parametrize("driver", ["OLE DB", "ADO.NET"])
def test_the_statement_records_what_it_should(db, call, driver):
    [statement] = [each for each in STATEMENTS
                   if call in each and ("?" in each) == (driver == "OLE DB")]
    by_position = [name for _, _, name, _ in sorted(MAPPING, key=lambda row: int(row[1]))]
    own = {"log_rows": ["@read", "@loaded", "@rejected"], "run_started": ["@id"],
           "OnPreExecute": by_position[2:9] + by_position[11:]}
    markers = iter(by_position[:2] + own.get(call, by_position[2:]))
    declared = ", ".join(f"{name} {TYPES[kind]} = %s" for _, _, name, kind in MAPPING)
    db.run(f"DECLARE {declared}, {OWN_VARIABLES}; "
           + re.sub(r"\?", lambda _: next(markers), statement),
           *(SYSTEM[variable] for variable, *_ in MAPPING))
    [row] = db.run("SELECT * FROM etlrelay.outbox")
    assert row == {**row, "execution_id": "RUN-1", "package": "SalesETL", **EXPECTED[call]}
