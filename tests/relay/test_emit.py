import concurrent.futures
import json
import subprocess

import pytest

from harness.relay import event, wait_for

GOOD = json.dumps(event("run_finished"))
ERROR_START = b'{"kind":"error","execution_id":"r","package":"P","message":"'


def line(kind="run_started", **fields):
    return json.dumps({**event(kind, "bad"), **fields})


@pytest.mark.parametrize("bad, complaint", [
    ("{not json", "not valid JSON"),
    (GOOD + GOOD, "not valid JSON"),
    ("[" * 100000, "not valid JSON"),
    ("[1]", "must be a JSON object"),
    (line("eror"), "did you mean 'error'"),
    (line(kind=None), "kind is missing"),
    (line(execution_id="{}"), "execution_id is missing"),
    (line(execution_id="x" * 1001), "over 1000 bytes"),
    (line(package=" "), "package is missing"),
    (line("error"), "message is missing"),
    (line("step_failed"), "task is missing"),
    (line("rows", rows_raed=1), "did you mean 'rows_read'"),
    (line("rows", rows_read=-1), "rows_read must be a whole number"),
    (line("rows", rows_read=1.5), "rows_read must be a whole number"),
    (line("rows", rows_read=2**63), "at most 15 digits"),
    (line("rows", reasons=["a"]), "reasons must be an object"),
    (line("rows", reasons={"a": "many"}), "count of a reason"),
    (line("run_finished", status="done"), "succeeded, failed, cancelled"),
    (line(at="2027-01-02T03:04:05"), "with its offset"),
    (line(task={}), "task must be text"),
    (line()[:-1] + ',"Package":"Q"}', "package is given twice"),
    ("x" * (17 << 20), "over 16 MiB"),
], ids=lambda value: value[:24])
def test_a_bad_line_is_reported_by_number_and_the_others_are_kept(relay, webhook, bad, complaint):
    text = f"{GOOD}\n\n{bad}\n{GOOD.replace('run-1', 'run-2')}"
    [report] = relay.run("emit", stdin=text, expect=2).stderr.splitlines()
    assert report.startswith("etlrelay: line 3: ") and complaint in report
    relay.once()
    assert sorted(notice["execution_id"] for notice in webhook.notices) == ["run-1", "run-2"]


def test_lines_as_windows_and_scripts_write_them(relay, webhook):
    relay.run("emit", stdin='\ufeff {"Kind":" ROWS","EXECUTION_ID":7,"package":"P","task":null,'
                            '"rows_read":"50","rows_loaded":35.0,"at":"2027-01-02 03:04:05z"}\r\n'
                            '\r\n{"kind":"run_finished","execution_id":"7","package":"P"}\r\n')
    relay.once()
    assert webhook.notices[0]["rows"] == {"read": 50, "loaded": 35, "rejected": None, "reasons": {}}


def test_utf16_is_named_as_the_cause(relay):
    assert "save it as UTF-8" in relay.run("emit", stdin=GOOD.encode("utf-16"), expect=2).stderr


@pytest.mark.parametrize("raw, text", [
    (b"a\xff\xfeb", "a\ufffd\ufffdb"), (b"a\0b", "a\ufffdb"), (rb"a\u0000b", "a\ufffdb"),
    (rb"a\ud83db", "a\ufffdb"), (rb"a\ud83d\ude00b", "a😀b"), (rb"a\\u0000b", "a\\u0000b"),
    (b"", "(no message)")])
def test_broken_text_never_stops_an_alert(relay, webhook, raw, text):
    relay.run("emit", stdin=ERROR_START + raw + b'"}')
    relay.once()
    assert webhook.notices[0]["error"] == text


def test_a_huge_message_is_masked_before_it_is_cut(relay, webhook):
    padding = "word " * ((1 << 20) // 5 - 7)
    relay.once(event("error", message=f"{padding}ftp://user:{'hunter2x' * 8}@host {padding}"))
    assert webhook.notices[0]["error"].endswith("[…]")
    assert b"hunter2x" not in relay.spool.read_bytes()


def test_an_id_drops_repeats_within_its_run_only(relay, webhook):
    for _ in range(2):
        relay.emit(event("error", id=1, message="x"), event("error", "run-2", id=1, message="x"))
    relay.once()
    assert [notice["error_count"] for notice in webhook.notices] == [1, 1]


def test_a_repeat_that_follows_at_once_adds_nothing_to_its_run(relay, webhook):
    relay.once(event("warning", id=1, message="x"), event("error", id=1, message="x"),
               event("error", "RUN-1", id=1, message="x"), event("run_finished"))
    assert [(each["kind"], each["warning_count"]) for each in webhook.notices] == [("succeeded", 1)]


def test_a_line_is_stored_while_the_pipe_stays_open(relay, webhook):
    with relay.service(), subprocess.Popen(relay.command("emit"), stdin=subprocess.PIPE,
                                           env=relay.environment) as emit:
        emit.stdin.write(GOOD.encode() + b"\n")
        emit.stdin.flush()
        assert wait_for(lambda: webhook.notices)[0]["kind"] == "succeeded"


def test_many_first_emits_share_a_new_spool(relay):
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: relay.emit(event("run_started", f"run-{n}")), range(16)))
    assert relay.json("status")["runs"] == 16


def test_emit_needs_none_of_the_services_secrets(relay):
    relay.section("channel hook", type="webhook", url_env="NOT_SET_HERE")
    relay.section("server dwh", host="127.0.0.1", database="d", user="u", password_file="absent")
    relay.emit(event("run_started"))
    assert relay.json("status")["runs"] == 1
