import pytest
from outcomes import PROXY_PAGE, storm, undelivered

from fakes import DROP, Reply, Telegram
from harness.relay import event, failed_run, wait_for

SUPERGROUP = -1009876543210123
REASONS = {"No customer name": 4, "Amount < 0": 4, "Bad date": 4, "Bad status": 3}


def named(reply):
    if isinstance(reply, Reply):
        return reply.body["description"][:45] if isinstance(reply.body, dict) else str(reply.status)
    return ""


def test_a_good_run_is_told_as_started_then_succeeded_with_its_rejects(relay, telegram):
    relay.once(event("run_started"),
               event("rows", rows_read=50, rows_loaded=35, rows_rejected=15, reasons=REASONS),
               event("run_finished"))
    started, succeeded = (message.text for message in telegram.messages)
    assert "SalesETL started" in started and "SalesETL succeeded" in succeeded
    assert "50 read, 35 loaded, 15 rejected" in succeeded
    assert all(f"{reason}: {count}" in succeeded for reason, count in REASONS.items())


def test_a_failure_is_a_new_message_and_its_summary_is_edited_in(relay, telegram, gemini):
    summary = "A required column was empty."
    gemini.answer = lambda _: wait_for(lambda: len(telegram.messages) == 2) and summary
    relay.once(event("run_started"), *failed_run())
    started, failed = telegram.messages
    [before] = failed.history
    assert not started.history and not failed.silent
    assert "SalesETL failed" in before and "customer_name" in before
    assert summary not in before and summary in failed.text


def test_a_cached_summary_needs_no_edit(relay, telegram, gemini):
    relay.once(*failed_run("run-1"))
    relay.once(*failed_run("run-2", package="Other"))
    assert gemini.answer in telegram.messages[1].text and not telegram.messages[1].history


def test_a_model_that_hangs_does_not_hold_the_message(relay, telegram, gemini):
    relay.section("summary", wait="60s")
    gemini.always(Reply(delay=600))
    with relay.service():
        relay.emit(*failed_run())
        # Shorter than the 30 s after which the model's request times out.
        wait_for(lambda: telegram.messages, seconds=28)


def test_a_deleted_message_is_sent_again_with_its_summary(relay, telegram, gemini):
    telegram.script(Telegram.EDIT_NOT_FOUND, on="editMessageText")
    telegram.rate_limits = False
    relay.once(*failed_run())
    assert [gemini.answer in message.text for message in telegram.messages] == [False, True]


def test_an_edit_that_changes_nothing_is_a_success(relay, telegram, gemini):
    telegram.script(Telegram.NOT_MODIFIED, on="editMessageText")
    relay.once(*failed_run())
    assert (len(telegram.requests), len(telegram.messages)) == (2, 1)


def test_markup_in_an_error_is_shown_as_text(relay, telegram):
    hostile = "<b>R&amp;D</i> <a href='x'>y</a><br>"
    relay.once(*failed_run(package=hostile, task=hostile, message=hostile))
    assert telegram.messages[0].text.count(hostile) == 3


def test_a_name_cannot_mention_anyone(relay, telegram):
    relay.once(*failed_run(task="@everyone"))
    assert "<code>@everyone</code>" in telegram.messages[0].raw


@pytest.mark.parametrize("unit", ["&", "🔥", "<b>x \x1b\r\n"], ids=["&", "emoji", "mixed"])
def test_a_megabyte_of_error_and_long_names_fit_one_message(relay, telegram, unit):
    name = "n" + unit * 300
    relay.once(event("rows", package=name, rows_rejected=40,
                     reasons={f"{n}{name}": 1 for n in range(40)}),
               *failed_run(package=name, task=name, message="Broken " + unit * (10**6 // 8)))
    [request] = telegram.requests
    assert request.json["parse_mode"] == "HTML" and "Broken" in telegram.messages[0].text


def test_a_burst_keeps_to_the_rate_limit_even_across_restarts(relay, telegram):
    relay.once(*storm(2))
    relay.once(*failed_run("later"))
    assert len(telegram.messages) == 3


def test_a_429_is_waited_out(relay, telegram):
    telegram.script(Telegram.too_many_requests(2))
    relay.once(*failed_run())
    assert len(telegram.messages) == 1


def test_a_long_429_outlasts_the_process(relay, telegram):
    telegram.script(Telegram.too_many_requests(3600))
    assert undelivered(relay)["state"] == "pending"
    relay.once(expect=1)
    assert len(telegram.requests) == 1


@pytest.mark.parametrize("reply", [Telegram.BAD_MARKUP, Telegram.TOO_LONG, Telegram.EMPTY,
                                   Telegram.ENTITIES_TOO_LONG, Telegram.NOT_UTF8], ids=named)
def test_a_refused_text_is_sent_again_plain(relay, telegram, reply):
    telegram.script(reply)
    relay.once(*failed_run())
    [message] = telegram.messages
    assert "SalesETL failed" in message.text and "<b>" not in message.raw


def test_a_text_that_is_always_refused_is_parked(relay, telegram):
    telegram.always(Telegram.TOO_LONG)
    assert undelivered(relay)["state"] == "parked"


@pytest.mark.parametrize("reply", [Telegram.BAD_GATEWAY, Telegram.CONFLICT, DROP,
                                   Reply(200, PROXY_PAGE), Reply(302, PROXY_PAGE)], ids=named)
def test_a_passing_fault_is_retried(relay, telegram, reply):
    telegram.script(reply)
    assert undelivered(relay)["state"] == "pending"


@pytest.mark.parametrize("reply, advice", [
    (Telegram.UNAUTHORIZED, "check token"), (Telegram.NOT_FOUND, "check token"),
    (Telegram.CHAT_NOT_FOUND, "check chat_id"), (Telegram.THREAD_NOT_FOUND, "check thread_id"),
    (Telegram.BLOCKED, "unblock"), (Telegram.KICKED, "add the bot"),
    (Reply(403, PROXY_PAGE), "any proxy")], ids=named)
def test_a_refusal_is_parked_with_its_fix(relay, telegram, reply, advice):
    telegram.script(reply)
    item = undelivered(relay)
    assert item["state"] == "parked" and advice in item["last_error"]


def test_a_parked_message_goes_out_after_retry(relay, telegram):
    telegram.script(Telegram.KICKED)
    relay.run("retry", undelivered(relay)["id"])
    relay.once()
    assert len(telegram.messages) == 1


@pytest.mark.parametrize("thread, sent", [(77, 77), (1, None)])
def test_a_topic_is_named_unless_it_is_general(relay, telegram, thread, sent):
    telegram.threads = {77}
    relay.section("channel chat", thread_id=thread)
    relay.once(*failed_run())
    assert telegram.messages[0].thread_id == sent


def test_a_move_to_a_supergroup_is_remembered_until_chat_id_changes(relay, telegram):
    telegram.migrate(telegram.chat_id, SUPERGROUP)
    assert str(SUPERGROUP) in relay.once(*failed_run("run-1")).stderr
    relay.once(*failed_run("run-2", package="Second"))
    telegram.chats.add(4242)
    relay.section("channel chat", chat_id=4242)
    relay.once(*failed_run("run-3", package="Third"))
    assert [request.json["chat_id"] for request in telegram.requests] == [
        telegram.chat_id, SUPERGROUP, SUPERGROUP, 4242]


@pytest.mark.parametrize("chat_id", ["ops team", "007"])
def test_a_chat_id_that_cannot_be_one_is_a_configuration_error(relay, telegram, chat_id):
    relay.section("channel chat", chat_id=chat_id)
    assert "chat_id must be" in relay.once(expect=2).stderr


def test_check_sends_nothing_unless_told_to(relay, telegram):
    relay.run("check")
    assert telegram.messages == []
    relay.run("check", "--send")
    assert "test" in telegram.messages[0].text


@pytest.mark.parametrize("method, reply, advice", [
    ("getMe", Telegram.UNAUTHORIZED, "check token"),
    ("getChat", Telegram.CHAT_NOT_FOUND, "check chat_id")], ids=["token", "chat"])
def test_check_finds_a_wrong_setting(relay, telegram, method, reply, advice):
    telegram.script(reply, on=method)
    assert advice in relay.run("check", expect=1).stdout


def test_a_refused_edit_is_no_lost_alert(relay, telegram, gemini):
    gemini.answer = lambda _: wait_for(lambda: telegram.messages) and "A column was empty."
    telegram.script(Telegram.KICKED, on="editMessageText")
    assert "stays without its summary" in relay.once(*failed_run()).stderr
    assert relay.json("queue") == []


def test_a_new_alert_goes_before_a_waiting_edit(relay, telegram, gemini):
    gemini.answer = lambda _: wait_for(lambda: telegram.messages) and "A column was empty."
    with relay.service():
        telegram.script(None, Telegram.too_many_requests(2))
        relay.emit(*failed_run())
        wait_for(lambda: len(telegram.requests) == 2)
        relay.emit(event("run_started", "next"))
        wait_for(lambda: telegram.messages[0].history)
    assert [each.path.rpartition("/")[2] for each in telegram.requests[2:]] == [
        "sendMessage", "editMessageText"]
