"""The report command."""

import html.parser

import pytest

from harness.relay import NULL_ERROR, event
from harness.timeline import T0, after, failure, load, play, stamp

BOILERPLATE = "Package execution on IS Server failed. Execution ID: 69, Execution Status:4."
DUPLICATE = ("Violation of PRIMARY KEY constraint 'pk'. Cannot insert duplicate key in object "
             "'dbo.t'. The duplicate key value is (secret-row).")
MORNING = after(hours=5)


def job(*steps, name="Nightly", began=T0, status="failed", **shared):
    """Each step takes a minute, and is (name, error, further fields)."""
    def at(kind, seconds, **fields):
        return event(kind, f"{name} {began}", name, seen_by="agent", at=stamp(began, seconds),
                     **fields, **shared)
    events = [at("run_started", 0)]
    for n, (task, error, link) in enumerate(steps):
        events.append(at("step_started", 60 * n, task=task, **link))
        if error:
            events += [at("error", 60 * n + 60, task=task, message=error, **link),
                       at("step_failed", 60 * n + 60, task=task, **link)]
        events.append(at("step_finished", 60 * n + 60, task=task, **link))
    return [*events, at("run_finished", 60 * len(steps), **{"status": status} if status else {})]


def night(began=T0, execution=69, error=NULL_ERROR, name="Nightly", package="SalesETL", **shared):
    """One execution, as the job history, a log table, its handlers and the catalog see it."""
    link = {"server_execution_id": execution}
    run = {"began": began, "package": package, "error": error, **shared}
    step = ("Run it", error and BOILERPLATE, {"child_package": package, **link})
    return [*job(step, name=name, began=began, status="failed" if error else "succeeded", **shared),
            *load(seconds=57, seen_by="table", **run), *load(seconds=58, **run, **link),
            *load(seconds=59, seen_by="catalog", project="f/p", **run, **link)]


@pytest.fixture
def report(relay, hook):
    """The relay has been recording for ten days."""
    play(relay, after(days=-10))

    def make(*events, options=(), at=MORNING):
        play(relay, at, *events)
        return relay.json("report", *options)
    return make


def pick(items, *fields):
    return [tuple(item.get(field) for field in fields) for item in items]


def counts(made, kind):
    return {name: count for name, count in made["totals"][kind].items() if count}


@pytest.mark.parametrize("shared", [{}, {"is_history": True}])
def test_a_failed_step_has_its_package_execution_and_real_error(report, shared):
    made = report(*night(**shared), *night(after(hours=1), 70, None, "Stocks", "Stock", **shared))
    assert pick(made["jobs"], "job", "status", "recovered_at") == [("Nightly", "failed", None)]
    [step] = made["jobs"][0]["steps"]
    assert pick([step], "step", "package", "server_execution_id", "duration_ms", "at") == [
        ("Run it", "SalesETL", "69", 60000, "2031-03-03T02:01:00.000Z")]
    assert step["cause"].startswith("Cannot insert the value NULL into column 'customer_name'")
    assert made["packages"] == made["incidents"] == []
    for kind in ("jobs", "packages"):
        assert counts(made, kind) == {"runs": 2, "succeeded": 1, "failed": 1, "went_wrong": 1}


def test_each_way_for_a_job_to_go_wrong_is_listed(report):
    denied = event("error", f"Owner {T0}", "Owner", seen_by="agent", at=stamp(T0),
                   message="The owner does not have server access.")
    made = report(
        *job(("A", "Divide by zero error encountered.", {}), ("B", None, {}),
             ("C", "Invalid object name 'x'.", {}), name="Goes on", status=None),
        *job(("A", None, {}), ("B", None, {}), name="Stopped", status="cancelled"),
        *job(("A", None, {}), name="Lost", status="abandoned"), *job(name="Owner"), denied)
    assert {each["job"]: (each["status"], [(s.get("step"), s["cause"][:14]) for s in each["steps"]])
            for each in made["jobs"]} == {
        "Goes on": ("step_failed", [("A", "Divide by zero"), ("C", "Invalid object")]),
        "Stopped": ("cancelled", [("B", "The run was ca")]),
        "Lost": ("abandoned", [(None, "The run stoppe")]),
        "Owner": ("failed", [(None, "The owner does")])}


def test_a_package_outside_a_job_is_listed_once_and_its_runs_are_not_merged(report):
    alone = [each for each in night() if each.get("seen_by") != "agent"]
    child = failure(after(seconds=5), seconds=10, package="Child", server_execution_id=69)
    misnamed = [event("error", "g", name, at=stamp(T0, n), message="y", seen_by=source)
                for n, (name, source) in enumerate([("A task", "table"), ("Stock", "package")])]
    at_once = [e for _ in range(2) for source in ("package", "table")
               for e in load(T0, package="Parallel", seen_by=source)]
    made = report(*alone, *child, *misnamed, *at_once,
                  *failure(T0, server="other", server_execution_id=69, seen_by="catalog"))
    assert sorted(pick(made["packages"], "server", "package", "server_execution_id")) == [
        ("etl01", "SalesETL", "69"), ("etl01", "Stock", None), ("other", "SalesETL", "69")]
    assert counts(made, "packages") == {"runs": 5, "succeeded": 2, "failed": 3, "went_wrong": 3}


def test_only_a_later_success_of_the_same_load_is_a_recovery(report):
    catalog = {"package": "P", "seen_by": "catalog"}
    made = report(*night(), *night(after(hours=1), 70, None), *night(after(hours=2), 71),
                  *failure(T0, project="f/a", **catalog),
                  *load(after(hours=1), project="f/b", **catalog))
    assert pick(made["jobs"] + made["packages"], "recovered_at") == [
        (None,), ("2031-03-03T03:01:00.000Z",), (None,)]


@pytest.mark.parametrize("form", [[], ["--text"]])
def test_packages_are_called_other_only_after_a_failed_job(relay, report, form):
    report(*failure(T0, package="Lone"))
    said = relay.run("report", *form).stdout.lower()
    assert "failed packages" in said and "other failed" not in said
    report(*night())
    assert "other failed packages" in relay.run("report", *form).stdout.lower()


@pytest.mark.parametrize("form", [[], ["--text"]])
def test_an_open_incident_names_its_project(relay, report, form):
    made = report(*(each for project in ("f/a", "f/b") for each in failure(
        after(days=-3), seen_by="catalog", project=project)))
    assert sorted(pick(made["incidents"], "project")) == [("f/a",), ("f/b",)]
    said = relay.run("report", *form).stdout
    assert "(project f/a)" in said and "(project f/b)" in said


def test_days_and_names_narrow_the_report(relay, report):
    made = report(*night(after(days=-2), 60), *night(after(days=-2, hours=1), 61, None),
                  *night(T0, 70, name="Load the stock", package="Stock"),
                  *failure(T0, package="Lone", server="far"))
    assert pick(made["jobs"], "job") == [("Load the stock",)]

    def listed(*options):
        made = relay.json("report", "--days", "3", *options)
        return ([each["job"] for each in made["jobs"]], [p["package"] for p in made["packages"]],
                made["totals"]["packages"]["runs"])
    assert listed() == (["Load the stock", "Nightly"], ["Lone"], 4)
    assert listed("--jobs", "night*") == (["Nightly"], [], 2)
    assert listed("--jobs", "x, load the STOCK") == (["Load the stock"], [], 1)
    assert listed("--packages", "Stock.dtsx") == (["Load the stock"], [], 1)
    assert listed("--servers", "far") == ([], ["Lone"], 1)


def test_all_is_well_only_when_that_can_be_known(relay, report):
    made = report(*night(error=None), *job(name="Weekly", began=after(days=-3), status="succeeded"))
    assert made["verdict"] == "incomplete" and "not running" in made["warnings"][0]
    with relay.service():
        assert relay.json("report")["headline"] == "All is well"
        for options, words in [(["--jobs", "Nightly,Nihgtly"], "No known job matches 'Nihgtly'"),
                               (["--packages", "x"], "No known package"),
                               (["--servers", "x"], "No known server"),
                               (["--days", "11"], "recording only since 2031-02-21"),
                               (["--days", "31"], "raise keep")]:
            made = relay.json("report", *options)
            assert made["verdict"] == "incomplete" and words in " ".join(made["warnings"])
        made = relay.json("report", "--jobs", "Weekly")
        assert made["headline"] == "Nothing ran" and "'Weekly'" in made["notes"][0]


def test_what_is_still_open_is_shown_although_muted_or_old(relay, report):
    relay.section("watch late", packages="Missing", schedule="daily 03:00")
    play(relay, after(hours=-2), *failure(after(days=-3), package="Old"))
    relay.run("mute", "Missing", "--for", "3d")
    relay.section("watch slow", packages="Stuck", max_duration="1h")
    made = report(event("run_started", "s", "Stuck", at=stamp(T0)))
    assert sorted(pick(made["incidents"], "kind")) == [("failed",), ("hung",), ("late",)]
    assert made["verdict"] == "problems"
    assert counts(made, "packages") == {"runs": 1, "unfinished": 1}
    assert pick(relay.json("report", "--packages", "Old")["incidents"], "kind") == [("failed",)]


def test_a_killed_package_belongs_to_the_day_on_which_that_was_noticed(relay, report):
    play(relay, T0, event("run_started", "k", at=stamp(T0)))
    made = report(at=after(days=3))
    assert pick(made["packages"], "status") == [("abandoned",)]


def test_a_job_that_fails_all_the_time_hides_no_other(relay, report):
    noisy = [e for n in range(1, 8) for e in night(after(minutes=5 * n), 100 + n, name="Noisy",
                                                   package="Noise")]
    made = report(*night(), *noisy, options=["--limit", "3"])
    assert pick(made["jobs"], "job") == [("Noisy",), ("Noisy",), ("Nightly",)]
    assert (made["jobs_left_out"], made["packages"], made["totals"]["jobs"]["failed"]) == (5, [], 8)
    for form in ([], ["--text"]):
        assert "5 more are left out." in relay.run("report", "--limit", "3", *form).stdout


class Page(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_text_stays_text_and_values_are_masked(relay, report):
    odd = "<i>&amp;\x1b[2J"
    report(*night(error=DUPLICATE, name="J" + odd, package="P" + odd, server="S" + odd),
           *failure(T0, package="Q" + odd, error="Bad <i> Password=hunter22;"),
           *failure(after(days=-3), package="O" + odd, error=DUPLICATE))
    options = ["report", "--packages", f"*,X{odd}"]
    page = Page(relay.run(*options).stdout)
    assert "table" in page.tags and "i" not in page.tags
    for output in (page.text, relay.run(*options, "--text").stdout):
        assert all(f"{letter}<i>&amp;" in output for letter in "JPSQOX") and "\x1b" not in output
        assert "secret-row" not in output and "hunter22" not in output
    assert "secret-row" not in relay.run(*options, "--json").stdout
    shown = relay.run(*options, "--show-values").stdout
    assert shown.count("secret-row") == 2 and "hunter22" not in shown


def test_send_goes_at_once_to_mail_or_to_named_channels(relay, report, mail, hook):
    relay.section("channel mail", notify="report")
    report(*night(error=DUPLICATE))
    assert relay.run("report", "--send").stdout == "Sent to mail\n"
    [message] = mail.mails
    assert message["Subject"].startswith("ETL report: 1 job run and 1 package run failed")
    relay.section("channel hook", show_values="yes")
    relay.run("report", "--send", "--channels", "hook")
    assert "secret-row" in hook.notices[-1]["html"] and len(mail.mails) == 1
    relay.section("channel mail", security="starttls", auth="none")
    assert "was not sent" in relay.run("report", "--send", expect=1).stderr


@pytest.mark.parametrize("options, words", [
    (["--days", "0"], "from 1 to 3650"), (["--days", "1.5"], "whole number"),
    (["--jobs", " ,"], "at least one name"), (["--json", "--text"], "only one of"),
    (["--jobs", "Load", "stock"], "in quotes"), (["--send"], "no channel would get"),
    (["--send", "--channels", "x"], "no [channel x]"), (["--channels", "x"], "needs --send")])
def test_wrong_options_are_explained(relay, options, words):
    assert words in relay.run("report", *options, expect=2).stderr


def test_a_master_has_one_line_for_each_failed_child(relay, report):
    def create_child(name, error):
        return load(after(seconds=5), 10, name, error, server_execution_id=69)
    made = report(*load(T0, 60, "Master", "The task failed.", server_execution_id=69),
                  *create_child("Orders", "Invalid column name 'region'."),
                  *create_child("Stock", DUPLICATE), *create_child("Fees", None))
    [entry] = made["packages"]
    assert {"Orders", "Stock"} <= {cause["child_package"] for cause in entry["causes"]}
    assert "secret-row" not in str(made) and made["incidents"] == []
    for form in ([], ["--text"]):
        output = relay.run("report", "--show-values", *form).stdout
        assert "region" in output and "secret-row" in output
    assert pick(relay.json("report", "--packages", "Orders")["packages"], "package") == [
        ("Orders",)]


def test_interactive_and_ignored_runs_neither_fail_nor_recover(relay, report):
    relay.section("watch scratch", packages="Scratch", ignore="yes")
    made = report(*failure(T0), *load(after(hours=1), is_interactive=True),
                  *failure(T0, package="Draft", is_interactive=True),
                  *failure(T0, package="Scratch"))
    assert pick(made["packages"], "package", "recovered_at") == [("SalesETL", None)]
    assert counts(made, "packages") == {"runs": 4, "failed": 1, "ignored": 3, "went_wrong": 1}


def test_a_success_in_another_environment_or_begun_earlier_is_no_recovery(report):
    catalog = {"seen_by": "catalog", "project": "f/p"}
    made = report(*failure(T0, environment="f/EU", **catalog),
                  *load(after(hours=1), environment="f/US", **catalog),
                  *failure(after(minutes=5), package="Overlap"), *load(T0, 3600, "Overlap"))
    assert pick(made["packages"], "package", "environment", "recovered_at") == [
        ("Overlap", None, None), ("SalesETL", "f/EU", None)]


def test_a_job_that_skips_its_failed_step_has_not_recovered(report):
    made = report(*job(("Extract", "Invalid object name 'x'.", {"next_steps": "Publish"})),
                  *job(("Publish", None, {}), began=after(hours=1), status="succeeded"))
    assert pick(made["jobs"], "status", "recovered_at") == [("failed", None)]
    made = report(*job(("Extract", None, {}), ("Publish", None, {}), began=after(hours=2),
                       status="succeeded"))
    assert pick(made["jobs"], "recovered_at") == [("2031-03-03T04:02:00.000Z",)]


def test_a_pattern_with_an_exclamation_mark_excludes(relay, report):
    report(*night(), *night(after(hours=1), 70, name="Stocks", package="Stock"),
           *failure(T0, package="SalesTest"), *failure(T0, package="Lone", server="far"))

    def list_names(*options):
        made = relay.json("report", *options)
        assert not any("No known" in warning for warning in made["warnings"])
        return sorted([each["job"] for each in made["jobs"]]
                      + [each["package"] for each in made["packages"]])
    assert list_names("--packages", "Sales*,!SalesTest") == ["Nightly"]
    assert list_names("--jobs", "!night*,!unknown") == ["Lone", "SalesTest", "Stocks"]
    assert list_names("--servers", "!etl01") == ["Lone"]
