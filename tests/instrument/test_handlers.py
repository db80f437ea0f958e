"""What is added, and that nothing else changes."""

import re
import xml.etree.ElementTree as ET

import pytest

from harness.dtsx import (ADO_NET, DTS, EVENTS, EXAMPLE, LOGGING_ID, OTHER_ID, SQL, call_of,
                          connection, element, handler, handlers_of, logging_tasks, package, task,
                          tasks_of)
from harness.relay import ROOT

PAGE = (ROOT / "docs/ssis.md").read_text()
TYPE_NUMBERS = {"NVARCHAR": "130", "LONG": "3", "LARGE_INTEGER": "20",
                "String": "16", "Int32": "11", "Int64": "12"}
ODD_TASK = task("Café", "SELECT '&#xA;&#10;&quot;&gt;>&amp;'")
THEIRS = element("Executables", task("Mail"), task("Old", Disabled="True"), task("Audit"))
CONSTRAINTS = element("PrecedenceConstraints", element("PrecedenceConstraint", From="a", To="b"))


def with_handlers(*handlers, **options):
    return package(element("EventHandlers", *handlers), **options)


def one_line(text):
    return re.sub(r"\n *", " ", re.sub(r">\s+<", "><", text))


PLAIN = package(tasks=[ODD_TASK])
MIXED = with_handlers(handler("OnError", THEIRS, CONSTRAINTS), handler("OnProgress", THEIRS),
                      tasks=[ODD_TASK])
SHAPES = {
    "no handlers": PLAIN,
    "handlers of their own": MIXED,
    "a task's handler": package(tasks=[element(
        "Executable", element("EventHandlers", handler("OnError", THEIRS)))]),
    "a disabled handler of another event": with_handlers(handler("OnProgress", Disabled="True")),
    "no list of tasks": with_handlers(handler("OnError", element("Variables"))),
    "no layout": re.sub(r"\n.*DesignTime.*", "", PLAIN),
    "tabs": MIXED.replace("  ", "\t"),
    "no indentation": re.sub(r"\n +", "\n", MIXED),
    "an element a line": re.sub(r"\n +DTS", " DTS", MIXED),
    "blank lines and trailing spaces": MIXED.replace(">\n", "> \n\n") + "\n",
    "comments": MIXED.replace("</DTS:Executables>", "<!-- <b> --></DTS:Executables>")
                     .replace("<!-- <b> -->", "<!-- <b> -->\n"),
    "single quotes": PLAIN.replace("'", "").replace('"', "'"),
    "another prefix": MIXED.replace("DTS:", "ns0:").replace("xmlns:DTS", "xmlns:ns0"),
}
# These have no line of their own to add after.
TIGHT_SHAPES = {
    "one line": one_line(MIXED),
    "an empty list of handlers": with_handlers(),
    "an empty handler": with_handlers(handler("OnError", element("Executables"))),
    "a bare handler": with_handlers(handler("OnError")),
    "a list without a space": package("<DTS:EventHandlers/>"),
    "a list with an end tag": package("<DTS:EventHandlers></DTS:EventHandlers >"),
    "empty on one line": one_line(with_handlers(handler("OnError"))),
}


def check_round_trip(instrument, before):
    after = instrument(before)
    assert instrument(after) == after and "unchanged" in instrument.said
    assert instrument(after, "--remove") == before
    return after


def only_adds_lines(before, after):
    lines = iter(after.splitlines(keepends=True))
    return all(line in lines for line in before.splitlines(keepends=True))


@pytest.mark.parametrize("shape", [*SHAPES, *TIGHT_SHAPES])
def test_any_shape_gains_the_handlers_and_comes_back_whole(instrument, shape):
    before = {**SHAPES, **TIGHT_SHAPES}[shape].encode()
    after = check_round_trip(instrument, before)
    assert sorted(logging_tasks(after)) == EVENTS
    assert shape in TIGHT_SHAPES or only_adds_lines(before, after)


@pytest.mark.parametrize("mark, encoding, declared, line_break", [
    ("\ufeff", "utf-8", "", "\r\n"), ("", "utf-8", "utf-8", "\r"), ("", "utf-8", "utf-16", "\n"),
    ("\ufeff", "utf-16-le", "utf-16", "\r\n"), ("\ufeff", "utf-16-be", "", "\n"),
    ("", "cp1252", "Windows-1252", "\r\n")])
def test_encoding_and_line_breaks_are_kept(instrument, mark, encoding, declared, line_break):
    def saved(text):
        text = text.replace("?>", f' encoding="{declared}"?>' if declared else "?>", 1)
        return (mark + text.replace("\n", line_break)).encode(encoding)
    assert check_round_trip(instrument, saved(MIXED)) == saved(instrument(MIXED).decode())


@pytest.mark.parametrize("shape", ["tabs", "an element a line", "another prefix"])
def test_the_added_lines_are_laid_out_like_the_others(instrument, shape):
    usual = instrument(MIXED).decode()
    assert instrument(SHAPES[shape]).decode() == {
        "tabs": usual.replace("  ", "\t"),
        "an element a line": re.sub(r"\n +(DTS|SQLTask)", r" \1", usual),
        "another prefix": usual.replace("DTS:", "ns0:").replace("xmlns:DTS", "xmlns:ns0")}[shape]


@pytest.mark.parametrize("kind, column", [("OLEDB", 1), (ADO_NET, 3)])
def test_the_calls_are_the_documented_ones(instrument, kind, column):
    statements = [" ".join(each.split()) for each in re.findall(r"```sql\n(.*?)```", PAGE, re.S)]
    rows = re.findall(r"\| `(System::\w+)` \| (\d+) \| (\w+) \| `(@\w+)` \| (\w+) \|", PAGE)
    mapping = [(row[0], row[column], TYPE_NUMBERS[row[column + 1]], "Input", "-1") for row in rows]
    variable, name, *rest = mapping[-1]
    mapping_without_error = [*mapping[:-3], (variable, "9" if kind == "OLEDB" else name, *rest)]
    added = logging_tasks(instrument(package(connections=[connection(kind=kind)]),
                                     "--connection", "Logging", "--warnings"))
    assert list(added) == [*EVENTS, "OnWarning"]
    for event, each in added.items():
        like = "OnError" if event in ("OnError", "OnWarning") else "OnPreExecute"
        call = call_of(each)
        assert call.get(SQL + "SqlStatementSource").replace(event, like) in statements
        assert f"N'{event}'" in call.get(SQL + "SqlStatementSource")
        assert (call.get(SQL + "Connection"), call.get(SQL + "TimeOut")) == (LOGGING_ID, "30")
        assert [tuple(binding.get(SQL + name) for name in (
            "DtsVariableName", "ParameterName", "DataType", "ParameterDirection", "ParameterSize"))
            for binding in call] == (mapping if like == "OnError" else mapping_without_error)


def test_logging_can_neither_fail_the_package_nor_hide_its_failure(instrument):
    def propagates(owner):
        return owner.find(f"{DTS}Variables/{DTS}Variable/{DTS}VariableValue").text == "-1"
    after = instrument(package(TransactionOption=2))
    for event, each in logging_tasks(after).items():
        assert [each.get(DTS + name) for name in (
            "TransactionOption", "ForceExecutionResult", "MaxErrorCount", "DelayValidation")] == [
            "0", "0", "0", "True"]
        assert not propagates(handlers_of(ET.tostring(each))["OnError"])
        assert propagates(handlers_of(after)[event])
    assert after.count(b"ForceExecutionResult") == after.count(b"MaxErrorCount") == len(EVENTS)


@pytest.mark.parametrize("format, task_type", [
    (6, r"Microsoft\.SqlServer\..*Version=11\.0\.0\.0.*"), (8, r"Microsoft\.ExecuteSQLTask")])
def test_the_structure_is_that_of_the_format(instrument, format, task_type):
    after = instrument(package(format=format))
    root = ET.fromstring(after)
    assert [child.tag for child in root][-2:] == [DTS + "EventHandlers",
                                                  DTS + "DesignTimeProperties"]
    for event, each in logging_tasks(after).items():
        assert re.fullmatch(task_type, each.get(DTS + "ExecutableType"))
        assert each.get(DTS + "refId") == f"Package.EventHandlers[{event}]\\etlrelay {event}"
    ids = [each.get(DTS + "DTSID") for each in root.iter() if each.get(DTS + "DTSID")]
    assert len(set(ids)) == len(ids) == 2 + 5 * len(EVENTS)
    assert all(re.fullmatch(r"\{[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}\}", id) for id in ids)


def test_an_existing_handler_only_gains_an_unjoined_task(instrument):
    after = handlers_of(instrument(MIXED))["OnError"]
    assert [each.get(DTS + "ObjectName") for each in tasks_of(after)] == [
        "Mail", "Old", "Audit", "etlrelay OnError"]
    assert after.attrib == handlers_of(MIXED)["OnError"].attrib
    assert len(after.find(DTS + "PrecedenceConstraints")) == 1


@pytest.mark.parametrize("disabled", ["False", "True"])
def test_a_call_made_by_hand_is_neither_doubled_nor_removed(instrument, disabled):
    call = task("Log", "exec [etlrelay].[on_event] ?, ?")
    sequence = element("Executable", element("Executables", call), Disabled=disabled)
    before = with_handlers(handler("OnError", element("Executables", sequence))).encode()
    assert ("OnError" in logging_tasks(check_round_trip(instrument, before))) == (
        disabled == "True")


def test_a_handler_that_an_expression_controls_is_pointed_out(instrument):
    instrument(with_handlers(handler("OnError", element("PropertyExpression", Name="Disable"))))
    assert "instrumented; an expression can turn off OnError" in instrument.said


def test_another_connection_replaces_the_first_and_keeps_warnings(instrument):
    before = with_handlers(handler("OnError", element("Executables")), connections=[
        connection(), connection("R&amp;D &lt;ü&gt;", ADO_NET, OTHER_ID)]).encode()
    first = instrument(instrument(before), "--connection", "logging", "--warnings")
    second = instrument(first, "--connection", "R&D <ü>")
    assert second == instrument(before, "--connection", "R&D <ü>", "--warnings")
    assert [call_of(each).get(SQL + "Connection") for each in logging_tasks(second).values()] == [
        OTHER_ID] * 5
    assert instrument(first, "--remove") == instrument(second, "--remove") == before


def test_what_was_added_later_survives_removal(instrument):
    ours = '<DTS:Executable\n          DTS:refId="Package.EventHandlers[OnError]'
    after = instrument(PLAIN).decode().replace(ours, task("Mail") + ours)
    [kept] = handlers_of(instrument(after, "--remove")).values()
    assert [each.get(DTS + "ObjectName") for each in tasks_of(kept)] == ["Mail"]


def test_a_package_that_was_saved_again_is_still_recognised(instrument):
    def saved(data):
        return ET.canonicalize(data, strip_text=True, rewrite_prefixes=True).encode()
    again = ET.tostring(ET.fromstring(instrument(MIXED)))
    assert instrument(again) == again
    assert saved(instrument(again, "--remove")) == saved(MIXED)


def test_a_task_that_was_joined_to_others_is_not_removed(instrument):
    joined = instrument(MIXED).replace(b'From="a"',
                                       rb'From="Package.EventHandlers[OnError]\etlrelay OnError"')
    assert "delete the constraint first" in instrument(joined, "--remove", expect=2)


def downgrade_handlers(data):
    """Returns the package as 0.3.0 instrumented it, without System::InteractiveMode."""
    data = re.sub(rb'(\r?\n[ \t]*)?<\w+:ParameterBinding[^<>]*InteractiveMode[^<>]*>', b"", data)
    return re.sub(rb'(, NULL, NULL)?, (\?|@is_interactive)"', b'"', data)


@pytest.mark.parametrize("shape", ["handlers of their own", "tabs", "one line", "ADO.NET"])
def test_handlers_of_0_3_0_are_upgraded_in_place(instrument, shape):
    before = {**SHAPES, **TIGHT_SHAPES}.get(shape, package(connections=[connection(kind=ADO_NET)]))
    expected = instrument(before, "--connection", "Logging", "--warnings")
    old = downgrade_handlers(expected)
    assert old != expected and b"InteractiveMode" not in old and b"NULL" not in old
    assert instrument(old) == expected
    assert instrument(old, "--remove") == before.encode()


@pytest.mark.parametrize("original, edited", [
    (b"System::ErrorDescription", b"User::ShortDescription"),
    (b'TimeOut="30"', b"TimeOut = '5' Note=' SQLTask:SqlStatementSource=\"/>'"),
    (b'From="a"', rb'From="Package.EventHandlers[OnError]\etlrelay OnError"'),
    (b"SQLTask", b"ns1"),
    (b'ObjectName="Logging"', b'ObjectName="Not in this project"')])
def test_an_upgrade_keeps_other_edits(instrument, original, edited):
    expected = instrument(MIXED).replace(original, edited)
    assert edited in expected and instrument(downgrade_handlers(expected)) == expected


def test_an_edited_statement_is_reported_and_not_upgraded(instrument):
    old = downgrade_handlers(instrument(PLAIN)).replace(b"N'OnError'", b"N'OnWarning'")
    statement = call_of(logging_tasks(old)["OnError"]).get(SQL + "SqlStatementSource")
    upgraded = instrument(old)
    assert "the call in OnError was edited" in instrument.said
    assert call_of(logging_tasks(upgraded)["OnError"]).get(SQL + "SqlStatementSource") == statement
    assert upgraded.count(b"InteractiveMode") == len(EVENTS) - 1


def test_the_example_has_the_handlers_of_today(instrument):
    bare = instrument(EXAMPLE.read_bytes(), "--remove")
    assert handlers_of(bare) == {} and instrument(bare) == EXAMPLE.read_bytes()
    assert instrument(bare, "--remove") == bare and "unchanged" in instrument.said
