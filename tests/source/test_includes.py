"""Includes run one way, and a library stays inside the directory that wraps it."""

import functools
import graphlib
import re

import pytest

from harness.relay import ROOT

# A directory may include itself, and those in earlier rows.
LAYERS = [
    ["agent/base"],
    ["agent/masking", "agent/store"],
    ["agent/config", "agent/http", "agent/diagnosis", "agent/dtsx"],
    ["agent/events", "agent/schedule", "agent/baseline"],
    ["agent/executions", "bridge"],
    ["agent/notifications", "agent/policy"],
    ["agent/channels", "agent/summary"],
    ["agent/delivery"],
    ["agent/incidents"],
    ["agent/servers"],
    ["agent/report", "agent/operations"],
    ["agent/web"],
    ["agent/service"],
    ["agent/cli"],
]
ROWS = {directory: row for row, directories in enumerate(LAYERS) for directory in directories}
SOURCES = {str(path.relative_to(ROOT)): path.read_text()
           for top in ("agent", "bridge") for path in (ROOT / top).rglob("*.[ch]")}
INCLUDES = {path: re.findall(r'^#include ["<](.*)[">]', text, re.M)
            for path, text in SOURCES.items()}

C_TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", re.S)
SQL_CLAUSE = re.compile(
    r"\b(SELECT |(INSERT|REPLACE) (OR \w+ )?INTO |UPDATE (OR \w+ )?\w+ SET |DELETE FROM |WHERE "
    r"|ORDER BY |GROUP BY |JOIN |PRAGMA |(CREATE|DROP|ALTER) (TABLE|INDEX) )")
# Their SQL is SQL Server's: statements to run, or quotations from its error messages.
TSQL_DIRECTORIES = {"bridge", "agent/diagnosis", "agent/masking", "agent/dtsx"}


def get_directory(path):
    return re.match(r"bridge|agent/\w+", path)[0]


def may_use_sqlite(path):
    return get_directory(path) == "agent/store" or path.endswith("_store.c")


@functools.cache
def includes_sqlite(path):
    """Directly, or through other headers such as db.h."""
    return path == "sqlite3.h" or any(map(includes_sqlite, INCLUDES.get(path, [])))


def contains_sql(source):
    return any(token.startswith('"') and SQL_CLAUSE.search(token)
               for token in C_TOKEN.findall(source))


def test_every_directory_has_a_row():
    assert {get_directory(path) for path in SOURCES} == set(ROWS)


@pytest.mark.parametrize("directory", ROWS)
def test_a_directory_includes_only_earlier_rows(directory):
    allowed = {other for other in ROWS if ROWS[other] < ROWS[directory]} | {directory}
    assert [(path, header) for path in INCLUDES if get_directory(path) == directory
            for header in INCLUDES[path]
            if header in INCLUDES and get_directory(header) not in allowed] == []


def test_no_headers_include_each_other():
    assert set(graphlib.TopologicalSorter(INCLUDES).static_order()) >= set(INCLUDES)


@pytest.mark.parametrize("owner, headers", [
    ("bridge", r"syb\w+\.h"),
    ("agent/http", r"curl/.*|agent/http/easy\.h"),
    ("agent/dtsx", r"libxml/.*"),
    ("agent/base", r"(sys|systemd)/.*|(unistd|fcntl|signal)\.h"),
])
def test_a_library_is_included_in_one_directory_only(owner, headers):
    users = [path for path in INCLUDES
             if any(re.fullmatch(headers, each) for each in INCLUDES[path])]
    assert users and [path for path in users if get_directory(path) != owner] == []


def test_only_stores_include_sqlite():
    users = [path for path in INCLUDES if includes_sqlite(path)]
    assert users and [path for path in users if not may_use_sqlite(path)] == []


def test_only_stores_contain_sqlite_sql():
    users = [path for path, source in SOURCES.items()
             if get_directory(path) not in TSQL_DIRECTORIES and contains_sql(source)]
    # A store's header may have the SQL fragments that several stores share.
    assert users and [path for path in users if not may_use_sqlite(path)
                      and not path.endswith("_store.h")] == []


def test_no_header_exposes_freetds():
    assert [path for path in INCLUDES if path.endswith(".h") for header in INCLUDES[path]
            if header.startswith("syb")] == []
