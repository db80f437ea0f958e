"""Slack and Teams."""

import pytest
from outcomes import PROXY_PAGE, undelivered

from fakes import DROP, Reply, Slack, Teams
from harness.relay import event, failed_run

MARKUP = "<!channel> <@U1> @here <http://a.invalid|b> [c](http://a.invalid) *d* &amp; <at>e</at>"


@pytest.fixture(params=["slack", "teams"])
def chat(request):
    return request.getfixturevalue(request.param)


def test_a_failure_shows_its_title_task_and_cause(relay, chat):
    relay.once(*failed_run())
    [message] = chat.messages
    assert message.startswith("❌ SalesETL failed on etl01")
    assert "\nTask: Load\nCause: Cannot insert the value NULL" in message


def test_markup_in_names_stays_text(relay, chat):
    relay.once(*failed_run(package=MARKUP, task=MARKUP))
    assert chat.messages[0].count(MARKUP) >= 2


@pytest.mark.parametrize("character", ["&", '"', "語", "🚚"])
def test_the_longest_notice_fits(relay, chat, character):
    long = character * 3000
    reasons = {f"{n}{long[:300]}": 1 for n in range(12)}
    relay.once(event("rows", package=long[:200], rows_rejected=12, reasons=reasons),
               *failed_run(package=long[:200], task=long[:200], message=long))
    assert character * 500 in chat.messages[0]


@pytest.mark.parametrize("reply", [Reply(500, "oops"), DROP, Reply(200, PROXY_PAGE), Reply(302)],
                         ids=["500", "dropped", "a proxy's page", "redirect"])
def test_what_may_pass_is_retried(relay, chat, reply):
    chat.script(reply)
    assert undelivered(relay)["state"] == "pending"
    relay.once()
    assert len(chat.messages) == 1


@pytest.mark.parametrize("lead", ["", "\r\n"])
def test_a_proxys_refusal_is_not_taken_for_the_services(relay, chat, lead):
    chat.script(Reply(403, lead + PROXY_PAGE))
    assert "any proxy" in str(undelivered(relay))


def test_retry_after_is_obeyed(relay, chat):
    chat.script(Slack.too_many_requests(2))
    relay.once(*failed_run())
    assert chat.requests[1].time - chat.requests[0].time >= 2


@pytest.mark.parametrize("chat, reply, advice", [
    ("slack", Slack.NO_SERVICE, "make a new one"), ("slack", Slack.ARCHIVED, "unarchive"),
    ("slack", Slack.PROHIBITED, "administrator"), ("slack", Slack.INVALID, "incoming webhook"),
    ("teams", Teams.TURNED_OFF, "workflow is on"), ("teams", Teams.UNAUTHORIZED, "check url"),
], indirect=["chat"])
def test_a_refusal_parks_with_advice(relay, chat, reply, advice):
    chat.script(reply)
    item = undelivered(relay)
    assert item["state"] == "parked" and advice in item["last_error"]


def test_the_address_is_never_printed(relay, chat):
    key = chat.hook[-24:]
    piece = chat.hook.replace("=", "/").rpartition("/")[2]
    chat.always(Reply(404, f"No {chat.hook.removeprefix(chat.url)} and no {piece} here"))
    results = [relay.once(*failed_run(), expect=1), relay.run("queue"),
               relay.run("check", "--send", expect=1)]
    printed = "".join(result.stdout + result.stderr for result in results)
    assert "HTTP 404: No" in printed and key not in printed


def test_check_posts_nothing_unless_told_to(relay, chat):
    relay.run("check")
    assert chat.requests == []
    relay.run("check", "--send")
    assert "The channel works" in chat.messages[0]
    chat.stop()
    assert "check url" in relay.run("check", expect=1).stdout


def test_slack_gets_one_post_a_second(relay, slack):
    relay.once(event("run_started"), event("run_finished"))
    assert slack.requests[1].time - slack.requests[0].time >= 1


def test_a_retired_teams_connector_is_refused_with_the_fix(relay):
    relay.section("channel teams", type="teams", url="https://a.webhook.office.com/webhookb2/x")
    assert "Workflows app" in relay.once(expect=2).stderr
