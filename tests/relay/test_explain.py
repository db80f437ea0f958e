import json
import subprocess

import pytest

from harness.relay import BINARY, ENVIRONMENT, NULL_ERROR, ROOT, event, failed_run


def test_error_text_needs_no_configuration():
    result = subprocess.run([BINARY, "explain"], input=NULL_ERROR, env=ENVIRONMENT,
                            capture_output=True, text=True, check=True)
    cause, category = result.stdout.splitlines()[:2]
    assert cause.startswith("Cause: Cannot insert the value NULL into column 'customer_name'")
    assert category == "Category: null_violation"


def test_the_prompt_is_all_that_the_model_gets(relay, gemini):
    events = failed_run(message="Login failed for user 'etl'. Server=a;Password=hunter2-x;")
    explained = relay.json("explain", "--events", stdin="\n".join(map(json.dumps, events)))
    relay.once(*events)
    assert explained["category"] == "login" and "hunter2-x" not in json.dumps(explained)
    assert [explained["prompt"].replace("\n\n", "\n")] == gemini.prompts


def test_the_explanation_follows_the_configured_language(relay):
    english = relay.json("explain", stdin=NULL_ERROR)["explanation"]
    relay.section("summary", provider="none", language="Bahasa Indonesia")
    indonesian = relay.json("explain", stdin=NULL_ERROR)["explanation"]
    assert "column" in english and "kolom" in indonesian.lower()


@pytest.mark.parametrize("last", [event("run_finished", status="failed"),
                                  event("error", message=" ")], ids=["no error", "blank error"])
@pytest.mark.parametrize("language, advice, dead_end", [
    ("English", "own log", "read the error"), ("Bahasa Indonesia", "log proses", "baca pesan")])
def test_a_failure_with_no_message_is_sent_to_the_log(relay, last, language, advice, dead_end):
    relay.section("summary", provider="none", language=language)
    explanation = relay.json("explain", "--events", stdin=json.dumps(last))["explanation"]
    assert advice in explanation and dead_end not in explanation.lower()


def test_a_bom_and_broken_bytes_are_no_obstacle(relay):
    text = b"\xef\xbb\xbfInvalid object name 'dbo.T\xff\0'.\r\n"
    assert relay.json("explain", stdin=text)["cause"] == "Invalid object name 'dbo.T\ufffd\ufffd'."


def test_text_from_a_terminal_or_a_web_page_reads_as_the_plain_text(relay):
    dressed = "\x1b[31;1m" + NULL_ERROR.replace(" ", "\u00a0") + "\x1b[0m"
    assert relay.json("explain", stdin=dressed) == relay.json("explain", stdin=NULL_ERROR)


@pytest.mark.parametrize("options, text, advice", [
    ([], " \n", "no error to explain"),
    ([], "x".encode("utf-16"), "must be UTF-8"),
    ([], "x" * (17 << 20), "at most 16 MiB"),
    (["--events"], json.dumps(event("run_finished")), "no error to explain"),
    (["--events"], "plain text", "line 1"),
], ids=range(5))
def test_input_without_an_error_is_refused(relay, options, text, advice):
    assert advice in relay.run("explain", *options, stdin=text, expect=2).stderr


def test_the_demo_plays_its_runs_through_the_relay():
    output = subprocess.run([ROOT / "install/demo/play.sh", BINARY], env=ENVIRONMENT,
                            capture_output=True, text=True, check=True).stdout
    assert "Rows: 50 read, 35 loaded, 15 rejected (30.0%)" in output
    assert output.count(" failed on dwh") == 3
    assert "demo-password" not in output and "C-10442" not in output
