"""Mutes and maintenance windows."""

import pytest

from harness.relay import failed_run, wait_for
from harness.timeline import T0, after, failure, load, play, take_kinds


def test_a_mute_withholds_with_its_reason_and_ends_with_what_is_still_broken(relay, hook, inbox):
    relay.set_clock(T0)
    relay.run("mute", "sales*", "--for", "2h", "--reason", "source is being moved")
    play(relay, after(hours=1), *(e for name in ("SalesA", "SalesB", "SalesC", "Stock")
                                  for e in failure(T0, package=name)),
         *load(after(minutes=30), package="SalesC"))
    assert take_kinds(hook, "package") == [("failed", "Stock")] and len(inbox()) == 1
    assert "withheld: muted as sales*, until 2031-03-03 04:00:00 UTC: source is being moved" in (
        relay.run("show", "SalesA").stdout)
    play(relay, after(hours=2.1))
    play(relay, after(hours=2.2))
    assert sorted(take_kinds(hook, "package", "follow_up")) == [
        ("failed", "SalesA", "still_broken"), ("failed", "SalesB", "still_broken")]
    assert inbox() == ["Still broken after the mute: 2 open incidents on etl01"]
    assert relay.json("mute") == []


def test_a_mute_stops_reminders_but_not_the_recovery(relay, inbox, pagerduty):
    play(relay, T0, *failure(after(minutes=-2)))
    relay.run("mute", "etl01", "--until", "tue 02:00")
    play(relay, after(hours=5))
    play(relay, after(hours=7), *load(after(hours=6)))
    assert [subject.split()[1] for subject in inbox()] == ["failed", "recovered"]
    assert pagerduty.alerts == {}


def test_the_service_follows_mute_and_clear(relay, hook):
    with relay.service():
        relay.run("mute", "*", "--for", "1h")
        relay.emit(*failed_run())
        wait_for(lambda: relay.json("status")["incidents"])
        assert hook.notices == []
        relay.run("mute", "*", "--clear")
        wait_for(lambda: hook.notices)
    assert take_kinds(hook, "follow_up") == [("failed", "still_broken")]


def test_a_mute_can_be_for_one_server(relay, hook):
    relay.set_clock(T0)
    relay.run("mute", "SalesETL", "--server", "lab", "--for", "1h")
    play(relay, after(minutes=5), *failure(T0, server="LAB"), *failure(T0, server="dwh"))
    assert take_kinds(hook, "server") == [("failed", "dwh")]


def test_a_window_recurs_in_its_own_zone(relay, hook):
    relay.section("maintenance patching", schedule="mon 09:00", time_zone="Asia/Jakarta",
                  duration="1h", servers="etl01")
    for week in (0, 1):
        play(relay, after(weeks=week, minutes=30), *failure(after(weeks=week), package=f"P{week}"))
        assert take_kinds(hook) == []
        assert "maintenance window patching" in relay.json("status")["muted"][0]
        play(relay, after(weeks=week, minutes=61))
        assert take_kinds(hook, "package") == [("failed", f"P{week}")]


@pytest.mark.parametrize("arguments, code, words", [
    (["A"], 2, "for how long"), (["--for", "1h"], 2, "name a package"),
    (["A", "--for", "soon"], 2, "--for must be"), (["A", "--for", "400d"], 2, "--for must be"),
    (["A", "--until", "2020-01-01T00:00:00Z"], 2, "coming year"), (["A", "--clear"], 1, "no mute"),
])
def test_a_wrong_mute_is_refused(relay, arguments, code, words):
    assert words in relay.run("mute", *arguments, expect=code).stderr
    assert relay.json("mute") == []


@pytest.mark.parametrize("arguments, nearest", [
    (["SlaesETL"], "SalesETL on dwh"), (["stok*"], "Stock on dwh"),
    (["Customer"], "LoadAllCustomersNightly on dwh"),
    (["Stock", "--server", "dhw"], "Stock on dwh"),
    (["sales*"], None), (["Stock.dtsx"], None), (["DWH"], None), (["etl01"], None)])
def test_a_mute_that_matches_nothing_holds_and_names_the_nearest(relay, arguments, nearest):
    relay.emit(*(each for name in ("SalesETL", "Stock", "LoadAllCustomersNightly", "Costs")
                 for each in load(T0, package=name, server="dwh")))
    said = relay.run("mute", *arguments, "--for", "1h").stderr
    assert f"no known package, job or server; the nearest: {nearest}, " in said if nearest else (
        said == "")
    assert [mute["pattern"] for mute in relay.json("mute")] == arguments[:1]
