"""Channels and servers that do not work."""

from fakes import Reply
from harness.relay import event, failed_run, wait_for
from harness.timeline import take_kinds


def test_a_broken_channel_and_its_recovery_are_told_on_the_others(relay, hook, another_hook):
    relay.section("relay", outage_after="0s")
    broken = another_hook("tickets")
    broken.always(Reply(503))
    with relay.service():
        relay.emit(*failed_run())
        wait_for(lambda: len(hook.notices) == 2)
        broken.always(None)
        wait_for(lambda: len(hook.notices) == 3)
    assert "503" in hook.notices[1]["summary"]
    assert take_kinds(hook, "title")[1:] == [("relay", "The channel tickets is not delivering"),
                                             ("recovered", "The channel tickets delivers again")]
    assert take_kinds(broken) == ["failed"]


def test_a_hiccup_is_told_to_nobody(relay, hook, another_hook):
    another_hook("tickets").script(Reply(503))
    relay.once(*failed_run(), expect=1)
    relay.once()
    assert take_kinds(hook) == ["failed"]


def test_an_unreachable_server_is_told_once_until_it_is_removed(relay, hook):
    relay.section("relay", outage_after="0s")
    relay.section("server dwh", host="127.0.0.1,1", database="etl", user="u", password="a-secret")
    relay.section("channel hook", packages="Sales*")
    relay.once(expect=1)
    relay.once(expect=1)
    assert take_kinds(hook, "server", "part") == [("relay", "dwh", "connection")]
    del relay.sections["server dwh"]
    relay.section("relay")
    relay.once()
    assert take_kinds(hook) == ["recovered"]


def test_a_fallback_gets_only_what_its_channel_cannot_deliver(relay, telegram, inbox):
    relay.section("channel chat", fallback="mail", notify=None)
    relay.once(*failed_run("1", package="Fine"))
    assert inbox() == []
    telegram.always(Reply(502))
    relay.once(*failed_run("2"), expect=1)
    relay.once(expect=1)
    assert inbox() == ["SalesETL failed on etl01"]
    telegram.always(None)
    relay.once(event("run_finished", "3"))
    assert inbox() == ["SalesETL recovered on etl01"]
    assert [message.text.split()[1:3] for message in telegram.messages] == [
        ["Fine", "failed"], ["SalesETL", "failed"], ["SalesETL", "recovered"]]


def test_the_service_falls_back_down_a_chain(relay, hook, another_hook):
    second, third = another_hook("second", fallback="third"), another_hook("third")
    relay.section("channel hook", fallback="second")
    hook.always(hook.GONE)
    second.always(second.GONE)
    with relay.service():
        relay.emit(*failed_run())
        wait_for(lambda: third.notices)
    assert take_kinds(third) == ["failed"]


def test_a_fallback_with_its_own_routing_gets_nothing_twice(relay, hook, another_hook):
    second = another_hook("second", notify="failed")
    relay.section("channel hook", fallback="second")
    hook.always(Reply(500))
    relay.once(*failed_run(), expect=1)
    assert take_kinds(second) == ["failed"]


def test_people_behind_a_program_are_spared_its_repeats(relay, hook, inbox):
    relay.section("channel hook", fallback="mail")
    hook.always(Reply(500))
    relay.once(*(each for n in range(20) for each in failed_run(f"run-{n}")), expect=1)
    assert len(inbox()) == 1


def test_a_fallback_hears_the_recovery_that_its_channel_delivered(relay, slack, pagerduty):
    relay.section("channel slack", fallback="pager", notify=None)
    relay.section("channel pager", notify=None)
    slack.script(Reply(400, "invalid_payload"))
    relay.once(*failed_run("1"), event("run_finished", "2"), expect=1)
    assert [each["event_action"] for each in pagerduty.events] == ["trigger", "resolve"]
