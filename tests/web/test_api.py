"""The JSON API, /metrics, and the link in notices."""

import json
import random
import shutil
import subprocess

import pytest

from harness.dashboard import serving
from harness.relay import event, failed_run, wait_for
from harness.timeline import T0, after, failure, load, play, stamp

from test_run_list import seen_three_times

DUPLICATE = "Violation of PRIMARY KEY constraint 'pk'. The duplicate key value is (secret-row)."


def test_a_notice_links_to_a_page_with_the_whole_story(relay, hook, ago):
    relay.section("channel hook", show_values="yes")
    relay.section("channel screen", type="console")
    with serving(relay, public_url="http://localhost:9/etl") as site:
        relay.emit(*seen_three_times(ago(hours=1), DUPLICATE))
        [notice] = wait_for(lambda: hook.notices)
        start, key = notice["url"].split("#/runs/")
        assert start == "http://localhost:9/etl/" and "secret-row" in notice["cause"]
        wait_for(lambda: site.get("status")["pending"] == 0)
        page = site.get(f"runs/{key}")
        assert f"Details: {notice['url']}" in relay.log.read_text()
        assert (page["status"], page["category"]) == ("failed", "duplicate_key")
        assert [(each["relation"], each["package"]) for each in page["related"]] == [
            ("job", "Nightly")]
        assert [(each["seen_by"], [sent["deliveries"][0]["state"] for sent in each["notices"]])
                for each in page["sightings"]] == [("package", ["delivered"]), ("catalog", [])]
        assert {site.get(f"runs/{each['run']}")["run"] for each in page["sightings"]} == {key}
        job = site.get(f"runs/{page['related'][0]['run']}")
        assert [each["run"] for each in job["related"]] == [key]
        assert job["steps"][0]["started_at"] == job["started_at"]
        everything = [page, job, site.get("status"), site.get("runs"), site.get("timeline"),
                      site.get(f"loads/{page['load']}")]
        assert page["errors"] and "secret-row" not in json.dumps(everything)


def test_a_run_is_charted_against_what_was_usual_before_it(relay, ago):
    relay.once(*(each for day in range(20, 0, -1) for each in load(
        ago(days=day), 600 if day == 1 else 60, rows={"rows_loaded": 1000})))
    with serving(relay) as site:
        [described] = site.get("loads", pattern="sales*")["loads"]
        last, *_, first = site.get(f"loads/{described['load']}")["runs"]
    slow = last["measures"]["duration_ms"]
    assert (slow["value"], slow["usual"], last["is_unusual"]) == (600000, 60000, True)
    assert 60000 < slow["limit"] < 600000 and 0 < last["measures"]["rows"]["limit"] < 1000
    assert first["measures"]["rows"] == {"value": 1000, "usual": None, "limit": None}
    assert described["problem"] == "anomaly"


def test_the_timeline_has_each_execution_once_and_no_sample_hides_a_failure(relay, ago):
    often = [each for minute in range(1, 120) for each in load(
        ago(minutes=minute), 5, "Often", error="x" if minute == 77 else None)]
    relay.once(*often, *seen_three_times(ago(hours=3)), *load(ago(days=2), package="Earlier"),
               *load(ago(hours=26), 4 * 3600, "Long"),
               event("run_started", package="Going", at=stamp(ago(hours=1))))
    with serving(relay) as site:
        lanes = {lane["package"]: lane for lane in site.get("timeline")["lanes"]}
        before = site.get("timeline", to=stamp(ago(hours=25)))["lanes"]
    assert list(lanes) == ["SalesETL", "Nightly", "Often", "Long", "Going"]
    assert [len(lanes[name]["runs"]) for name in ("SalesETL", "Long", "Going")] == [1, 1, 1]
    assert lanes["Nightly"]["runs"][0]["is_echo"] and lanes["Going"]["runs"][0]["is_open"]
    statuses = [run["status"] for run in lanes["Often"]["runs"]]
    assert lanes["Often"]["is_sampled"] and statuses.count("failed") == 1 and len(statuses) < 50
    assert [lane["package"] for lane in before] == ["Earlier", "Long"]


@pytest.mark.parametrize("sources", [["package", "catalog"], ["package", "table", "catalog"]])
def test_the_timeline_and_the_listing_agree_on_the_executions(relay, ago, sources):
    chance, events = random.Random(3), []
    for n in range(60):
        link = chance.choice([{}, {"server_execution_id": n + 1}])
        for source in chance.sample(sources, chance.randint(1, len(sources))):
            began = ago(minutes=10 * n + 10, seconds=chance.choice([0, 1, 100]))
            name = "Task" if source == "table" and chance.random() < 0.5 else f"P{n % 3}"
            events += load(began, 60, name, chance.choice([None, None, "x"]), seen_by=source,
                           run=f"c{n}" if source == "catalog" else f"e{n}", **link)
    relay.once(*events)
    with serving(relay) as site:
        drawn = [run["run"] for lane in site.get("timeline")["lanes"] for run in lane["runs"]]
        listed = [run["run"] for run in site.get("runs", limit=1000)["runs"]]
        observation_count = sum(each["kind"] == "run_started" for each in events)
        assert len(listed) == site.get("status")["runs"] < observation_count
    assert sorted(drawn) == sorted(listed)


def test_pages_of_runs_join_up_although_their_times_are_equal(relay, ago):
    relay.once(*(each for n in range(10) for each in load(ago(hours=1), package=f"P{n % 3}")))
    with serving(relay) as site:
        page, keys = {"next": ""}, []
        while page["next"] is not None:
            page = site.get("runs", limit=3, before=page["next"])
            keys += [run["run"] for run in page["runs"]]
    assert keys == [run["run"] for run in relay.json("runs")] and len(set(keys)) == 10


def test_acknowledge_and_mute_act_as_the_commands_do(relay, hook):
    relay.once(*failed_run())
    with serving(relay) as site:
        [incident] = site.post("ack", {"incident": hook.notices[0]["incident"]})
        assert incident["acked_at"] and relay.json("status")["incidents"] == [incident]
        mutes = site.post("mute", {"pattern": "Stock", "for": "2h", "reason": "moving"})
        assert mutes[0].pop("warning").endswith("the nearest: SalesETL on etl01")
        assert mutes == relay.json("mute") == site.get("status")["mutes"]
        relay.emit(*failed_run("b", package="Stock"))
        page = wait_for(lambda: site.get("runs/b")["sightings"][0]["notices"])
        assert "moving" in page[0]["deliveries"][0]["withheld"]
        assert site.post("unmute", {"pattern": "stock"}) == []
        wait_for(lambda: len(hook.notices) == 2)


def test_wrong_requests_are_explained_and_change_nothing(relay):
    with serving(relay) as site:
        for path, query, advice in [
                ("runs", {"status": "x"}, "the choices"), ("runs", {"limit": 5000}, "0 to 1000"),
                ("runs", {"before": "x"}, "next"), ("runs", {"pattern": b"\xff"}, "UTF-8"),
                ("runs/%ff", {}, "UTF-8"), ("timeline", {"to": "noon"}, "a time such as"),
                ("timeline", {"from": "2001-01-01T00:00:00Z"}, "31 days"), ("mute", {}, "POST")]:
            assert advice in site.get(path, 400, **query)["error"]
        for path in ("runs/nothing", "loads/7", "loads/x", "nothing", "../../etc/passwd"):
            site.get(path, 404)
        for body, advice in [([], "JSON object"), ({"for": "1h"}, "pattern is missing"),
                             ({"pattern": "*"}, "for how long"),
                             ({"pattern": "*", "for": 2}, "text"),
                             ({"pattern": "*", "for": "1h", "server": 1}, "server must be")]:
            assert advice in site.post("mute", body, 400)["error"]
        site.post("mute", {"pattern": "*", "for": "1h", "reason": "x" * 99999}, 413)
        site.post("ack", {"incident": "*"}, 404)
        assert site.request("/api/mute", "DELETE").status == 501
    assert relay.json("mute") == []


@pytest.mark.parametrize("headers, status", [
    ({"Host": "other.example:8377"}, 403), ({"Host": "127.0.0.1.other.example"}, 403),
    ({"X-Forwarded-For": "127.0.0.1"}, 403), ({"Origin": "http://localhost:1"}, 403),
    ({"Origin": "null"}, 403), ({"Sec-Fetch-Site": "same-site"}, 403),
    ({"Content-Type": "text/plain"}, 415), ({"X-Real-IP": "127.0.0.1"}, 403),
    ({"Host": "[::1]:9", "Origin": "http://[::1]:9"}, 200)])
def test_only_the_dashboard_itself_may_act(relay, headers, status):
    with serving(relay) as site:
        reply = site.request("/api/mute", "POST", '{"pattern": "*", "for": "1h"}',
                             {"Content-Type": "application/json", **headers})
    assert (reply.status, len(relay.json("mute"))) == (status, status == 200)


def test_metrics_pass_promtool_whatever_the_names(relay, hook, ago):
    relay.section("server dwh", host="127.0.0.1", port=1, database="d", user="u", password="secret")
    relay.once(*failure(ago(hours=1), package='A "b" \\ {c}'), *load(ago(hours=1)), expect=1)
    with serving(relay) as site:
        text = site.request("/metrics").text
    labels = '{server="etl01",sort="package",name='
    assert {"etlrelay_runs_stored 2", 'etlrelay_incidents_open{kind="failed"} 1',
            'etlrelay_server_up{server="dwh"} 0', 'etlrelay_notices_delivered{channel="hook"} 1',
            f'etlrelay_load_incident{labels}"A \\"b\\" \\\\ {{c}}"}} 1',
            f'etlrelay_load_last_success_timestamp_seconds{labels}"SalesETL"}} '
            f"{int(ago(minutes=59).timestamp())}"} <= set(text.splitlines())
    if not shutil.which("promtool"):
        pytest.skip("no promtool; run install/packages.sh promtool")
    subprocess.run(["promtool", "check", "metrics"], input=text.encode(), check=True)


def test_each_load_has_a_distinct_set_of_metric_labels(relay, ago):
    relay.once(*load(ago(hours=1), seen_by="catalog", project="f/a"),
               *load(ago(hours=2), seen_by="catalog", project="f/b"),
               *load(ago(hours=1), package="Refresh Token: EU_1"),
               *load(ago(hours=1), package="Refresh Token: US_1"))
    with serving(relay) as site:
        series = [line for line in site.request("/metrics").text.splitlines()
                  if line.startswith("etlrelay_load_incident")]
    assert len(set(series)) == len(series) == 4
    assert ('etlrelay_load_incident{server="etl01",sort="package",name="SalesETL",project="f/a"} 0'
            in series)


def test_resolve_acts_as_the_command_does(relay, hook):
    relay.once(*failed_run())
    with serving(relay) as site:
        assert "incident is missing" in site.post("resolve", {"note": "x"}, 400)["error"]
        assert "note must be" in site.post("resolve", {"incident": "*", "note": 1}, 400)["error"]
        site.post("resolve", {"incident": "*", "server": "other"}, 404)
        [incident] = site.post("resolve", {"incident": "sales*", "note": "loaded manually"})
        assert incident["closed_at"] and site.get("status")["incidents"] == []
        wait_for(lambda: len(hook.notices) == 2)
    assert (hook.notices[1]["kind"], hook.notices[1]["note"]) == ("recovered", "loaded manually")


def test_a_master_and_its_children_link_both_ways(relay, ago):
    began, link = ago(hours=1), {"server_execution_id": 7}
    children = [each for n in range(60) for each in load(
        ago(minutes=59), 5, f"Child{n}", "Invalid object name 'x'." if n == 55 else None, **link)]
    relay.once(*load(began, 300, "Master", "Invalid object name 'x'.", **link), *children)
    with serving(relay) as site:
        master, child = site.get("runs/Master"), site.get("runs/Child55")
    assert [(each["relation"], each["run"]) for each in child["related"]] == [
        ("parent", master["run"])]
    assert (master["related"][0]["run"], master["related"][0]["relation"]) == (
        child["run"], "child")
    assert (len(master["related"]), master["related_left_out"]) == (50, 10)


def test_an_open_step_is_running_with_its_time_so_far(relay, ago):
    relay.once(event("run_started", at=stamp(ago(minutes=5))),
               event("step_started", task="Copy", at=stamp(ago(minutes=4))))
    with serving(relay) as site:
        page = site.get("runs/run-1")
    [step] = page["steps"]
    assert (page["status"], step["status"]) == ("running", "running")
    assert 240000 <= step["duration_ms"] < page["duration_ms"]


def test_a_failed_load_that_is_also_late_has_both_incidents(relay, hook):
    relay.section("watch nightly", packages="SalesETL", schedule="daily 02:00")
    play(relay, after(minutes=5), *failure(T0))
    play(relay, after(days=1, hours=2))
    with serving(relay) as site:
        failed, late = site.get("status")["incidents"]
        assert (failed["kind"], late["kind"]) == ("failed", "late")
        assert "customer_name" in failed["cause"] and failed["load"] == late["load"]
        assert site.get(f"loads/{late['load']}")["problem"] == "failed"
        assert site.get(f"runs/{late['run']}")["sightings"][0]["notices"][0]["kind"] == "late"
