"""Each refusal names its cause and the choices, and writes nothing."""

import os

import pytest

from harness.dtsx import (ADO_NET, DECLARATION, EVENTS, OTHER_ID, SQL, call_of, connection, element,
                          handler, logging_tasks, package, project_connection, task)

SIGNATURE = '<Signature xmlns="http://www.w3.org/2000/09/xmldsig#"><SignedInfo /></Signature>'
MANIFEST = """<Project xmlns:SSIS="www.microsoft.com/SqlServer/SSIS"><SSIS:Packages />
<SSIS:ConnectionManagers><SSIS:ConnectionManager SSIS:Name="Audit.conmgr" />
</SSIS:ConnectionManagers></Project>"""


def nested(depth):
    return package("<a>" * (depth - 1) + "</a>" * (depth - 1))


def with_on_error(*children, **attributes):
    return package(element("EventHandlers", handler("OnError", *children, **attributes)))


REFUSED = {
    "encrypted as a whole; in Visual Studio, set its ProtectionLevel to one that":
        '<EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#"><CipherData /></EncryptedData>',
    "or to DontSaveSensitive, or add": package(ProtectionLevel=4),
    "it is signed": package(SIGNATURE),
    "SSIS 2008 package (format 3); upgrade it to 2012 or later": package(format=3),
    "SSIS 2005": package(format=2),
    "its format is 9; only 6 (SSIS 2012) and 8": package(format=9),
    "not an SSIS package": project_connection(),
    "it is empty": "",
    "not well-formed XML: line 1": "order_id,amount",
    "not well-formed XML: line 6": package().replace('DTS:ObjectName="Load">', "oops>", 1)
                                            .replace("  oops", "\noops"),
    "not well-formed": package()[:-5],
    "Namespace prefix x": package("<x:y />"),
    "not UTF-8 text": package(tasks=[task("Café")]).encode("cp1252"),
    "not UTF-16LE text": package().encode("utf-16") + b"x",
    "not klingon text": package().replace("?>", ' encoding="klingon"?>', 1),
    "deeper than the limit of 256": nested(257),
    "names are over the limit of 100 KB":
        package("<a " + " ".join(f'name{n}=""' for n in range(50_000)) + "/>"),
    "its OnError handler is disabled, so a task in it would never log; enable":
        with_on_error(element("Executables", task("Mail")), Disabled="True"),
    "its DisableEventHandlers is True": package(DisableEventHandlers="True"),
    "another task named 'etlrelay OnError'":
        with_on_error(element("Executables", task("etlrelay OnError"))),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_package_that_cannot_be_done_is_refused(instrument, words):
    assert words in instrument(REFUSED[words], expect=2)


def test_what_is_within_the_limits_is_done(instrument):
    secret = '<DTS:Password Sensitive="1"><EncryptedData xmlns="x y">AAAA</EncryptedData>' \
             '</DTS:Password>'
    for data in nested(256), package(secret, ProtectionLevel=2), package(
            tasks=[f"<Binary>{'A' * 11_000_000}</Binary>"]):
        assert list(logging_tasks(instrument(data))) == EVENTS


def test_a_million_elements_are_allowed_only_in_the_control_flow(relay, instrument):
    many = "<a/>" * 10**6
    assert "limit of a million elements" in instrument(package(many), expect=2)
    assert b"etlrelay.on_event" in instrument(package(tasks=[many]))


def test_a_file_past_the_size_limit_is_not_read(relay):
    path = relay.folder / "big.dtsx"
    path.touch()
    os.truncate(path, (128 << 20) + 1)
    assert "over the limit of 128 MiB" in relay.run(
        "instrument", path, "--connection", "Logging", "--in-place", expect=2).stderr


@pytest.mark.parametrize("doctype", ['<!DOCTYPE a SYSTEM "PIPE">',
                                     '<!DOCTYPE a [<!ENTITY e SYSTEM "PIPE">]>',
                                     '<!DOCTYPE a [<!ENTITY % p SYSTEM "PIPE"> %p;]>',
                                     '<!DOCTYPE a [<!ENTITY e "text">]>'])
def test_no_entity_is_loaded(relay, instrument, doctype):
    """Opening the pipe would wait for ever."""
    os.mkfifo(relay.folder / "pipe")
    data = package("<a>&e;</a>").replace(
        DECLARATION, DECLARATION + doctype.replace("PIPE", str(relay.folder / "pipe")))
    (relay.folder / "Logging.conmgr").write_text(data)
    assert "it has a DOCTYPE" in instrument(data, expect=2)


@pytest.mark.parametrize("settings, words", [
    (dict(kind="FLATFILE"), "is neither OLE DB nor ADO.NET"),
    (dict(kind="ODBC"), "is neither OLE DB nor ADO.NET"),
    (dict(kind="ADO.NET:System.Data.Odbc.OdbcConnection"), "does not use a SQL Server provider"),
    (dict(ConnectionString="Provider=OraOLEDB.Oracle.1;"), "does not use a SQL Server provider"),
    (dict(Retain="True"), "has RetainSameConnection"),
    (dict(name="Other", kind="FILE"), "it has no connection 'Logging'")])
def test_a_connection_that_cannot_log_is_refused_with_the_choices(relay, instrument, settings,
                                                                  words):
    (relay.folder / "Audit.conmgr").write_text(project_connection("Audit"))
    said = instrument(package(connections=[connection(**settings), connection("Sales", ADO_NET)]),
                      expect=2)
    assert words in said and "; choose 'Sales', 'Audit' (project), or add" in said


def test_without_a_name_the_connections_are_listed(instrument):
    assert "needs --connection NAME; choose 'Logging'" in instrument(package(), "--warnings",
                                                                     expect=2)


def test_project_connections(relay, instrument):
    def used(*arguments):
        return call_of(logging_tasks(instrument(*arguments))["OnError"]).get(SQL + "Connection")
    project = relay.folder / "project"
    project.mkdir()
    bare, elsewhere = package(connections=[]), ("--project", project, "--connection")
    for name in "Audit", "Stale":
        (project / f"{name}.conmgr").write_text(project_connection(name, id=OTHER_ID))
    (project / "Locked.conmgr").write_text("<EncryptedData />")
    assert "name its folder with --project" in instrument(bare, "--connection", "Audit", expect=2)
    assert "'Locked' is encrypted or damaged" in instrument(bare, *elsewhere, "Locked", expect=2)
    assert used(bare, *elsewhere, "Stale") == OTHER_ID
    assert used(package(connections=[connection("Audit")]), *elsewhere, "Audit") != OTHER_ID

    (project / "Warehouse.dtproj").write_text(MANIFEST)
    assert "the project does not include" in instrument(bare, *elsewhere, "Stale", expect=2)
    copy = instrument(bare, *elsewhere, "Audit")
    assert instrument(copy, "--connection", "Audit") == copy
    assert "no connection 'Stale'" in instrument(copy, "--connection", "Stale", expect=2)
