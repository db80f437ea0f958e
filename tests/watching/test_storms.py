"""Many loads that fail together."""

import contextlib
import sqlite3

import pytest

from fakes import Reply
from harness.relay import event, failed_run, wait_for
from harness.timeline import after, load

NAMES = [f"Load_Warehouse_Table_{n:03}" for n in range(300)]


def disk_full(names):
    return [each for name in names for each in failed_run(
        f"run-{name}", f"Could not allocate space for object 'dbo.{name}' in database 'dwh' "
        "because the 'PRIMARY' filegroup is full.", name, f"Fill {name}")]


def texts(fake):
    if hasattr(fake, "mails"):
        return [each.get_body(("plain",)).get_content() for each in fake.mails]
    return [getattr(each, "text", each) for each in fake.messages]


@pytest.mark.parametrize("channel", ["telegram", "slack", "mail"])
def test_a_handful_of_messages_name_all_while_the_webhook_gets_each(relay, hook, channel, request):
    fake = request.getfixturevalue(channel)
    relay.once(*disk_full(NAMES))
    assert len(texts(fake)) <= 7
    assert [name for name in NAMES if name not in "".join(texts(fake))] == []
    assert "filegroup is full" in texts(fake)[-1]
    assert sorted(notice["package"] for notice in hook.notices) == NAMES


def test_a_storm_holds_back_no_other_cause(relay, inbox):
    subjects = []
    # The digest is due 5 s after the service holds its first failure, and emits can take longer.
    for n in range(0, 30, 3):
        relay.emit(*disk_full(NAMES[n:n + 3]))
    relay.emit(*failed_run())
    with relay.service():
        wait_for(lambda: subjects.extend(inbox()) or len(subjects) >= 5)
    assert subjects[3:] == ["SalesETL failed on etl01", "27 loads failed on etl01"]


def test_recoveries_are_gathered_too(relay, inbox):
    relay.once(*disk_full(NAMES[:50]))
    inbox()
    relay.once(*(event("run_finished", "next", name) for name in NAMES[:50]))
    assert inbox()[3:] == ["47 loads recovered on etl01"]


def test_a_digest_is_retried_as_it_was(relay, slack):
    relay.once(*disk_full(NAMES[:3]))
    slack.script(Reply(503))
    relay.once(*disk_full(NAMES[3:6]), expect=1)
    relay.once(*disk_full(NAMES[6:8]))
    assert sorted(text.count("Load_Warehouse") for text in slack.messages[3:]) == [3, 4]
    assert slack.requests[3].json in [request.json for request in slack.requests[4:]]


def test_a_cause_that_holds_the_loads_own_name_is_one_cause(relay, mail):
    names = [f"Load {a}{b}" for a in "bcdfg" for b in "aeiou"]
    relay.once(*(each for name in names for each in failed_run(
        name, f"Unable to determine if the owner of job {name} has server access.", name)))
    assert len(mail.mails) == 4 and texts(mail)[-1].count("Unable to determine") == 1


def test_many_causes_are_gathered_in_the_end(relay, inbox):
    words = [a + b + c for a in "bcdfg" for b in "aeiou" for c in "kl"]
    relay.once(*(each for n, word in enumerate(words) for each in failed_run(
        word, f"The {word} is missing.", f"P{n}")))
    assert inbox()[15:] == ["35 loads failed on etl01"]


def test_a_load_that_flaps_does_not_flood_and_ends_on_its_last_state(relay, mail, inbox):
    relay.once(*(each for n in range(27) for each in load(
        after(days=-3000, minutes=n), 10, error=None if n % 2 else "Disk full")))
    assert ["Flapping: " in text for text in texts(mail)] == [False, False, True]
    assert inbox() == ["SalesETL failed on etl01 after 10.0 s"] * 3


def test_a_digest_of_anomalies_keeps_their_figures(relay, mail):
    relay.section("watch all", min_rows=100)
    relay.once(*(each for n in range(6) for each in load(
        after(days=-3000), package=f"P{n}", rows={"rows_loaded": n})))
    assert "P5 (It loaded 5 rows; the minimum is 100.)" in texts(mail)[-1]


def test_a_digest_is_retried_as_the_same_message_whichever_part_is_due_first(relay, slack):
    relay.section("channel slack", notify="failed")
    slack.script(None, None, None, Reply(500))
    relay.once(*(each for n in range(6) for each in failed_run(package=f"P{n}")), expect=1)
    with contextlib.closing(sqlite3.connect(relay.spool)) as spool, spool:
        spool.execute("UPDATE send_queue SET send_due = 0"
                      " WHERE notification_id = (SELECT max(notification_id) FROM send_queue)")
    relay.once()
    tried, retried = slack.requests[3:]
    assert retried.json == tried.json
