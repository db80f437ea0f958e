"""`!pattern` excludes in every list of patterns."""

import pytest

from .events import (COLUMN_ERROR, HOUR, MINUTE, build_execution, build_job, build_simple_job,
                     build_step)
from .monitor import select_fields

NAMES = ("AlphaLive", "AlphaTest", "Beta")
SELECTORS = ["servers", "packages", "jobs"]

parametrize_patterns = pytest.mark.parametrize("patterns, expected_names", [
    ("Alpha*, !*test", {"AlphaLive"}), ("!*test", {"AlphaLive", "Beta"})],
    ids=["with_inclusion", "exclusion_only"])


def build_failures(selector):
    """A failed load for each of NAMES, which is also its server's and its machine's name."""
    if selector == "jobs":
        return [build_simple_job(0, COLUMN_ERROR, job=name, server=name) for name in NAMES]
    return [build_execution(0, COLUMN_ERROR, package=name, server=name, machine=name)
            for name in NAMES]


@parametrize_patterns
@pytest.mark.parametrize("selector", SELECTORS)
def test_a_channel_excludes(monitor, relay, selector, patterns, expected_names):
    relay.section("channel hook", **{selector: patterns})
    monitor.run_at(2 * MINUTE, *build_failures(selector))
    assert set(monitor.take_fields("package")) == expected_names


@parametrize_patterns
@pytest.mark.parametrize("selector", [*SELECTORS, "machines"])
def test_a_watch_excludes(monitor, relay, selector, patterns, expected_names):
    relay.section("watch flaky", alert_after=2, **{selector: patterns})
    monitor.run_at(2 * MINUTE, *build_failures(selector))
    assert set(monitor.take_fields("package")) == set(NAMES) - expected_names


@parametrize_patterns
@pytest.mark.parametrize("selector", SELECTORS)
def test_a_maintenance_window_excludes(monitor, relay, selector, patterns, expected_names):
    relay.section("maintenance patching", schedule="01:30", duration="2h", **{selector: patterns})
    monitor.run_at(2 * MINUTE, *build_failures(selector))
    assert set(monitor.take_fields("package")) == set(NAMES) - expected_names


@parametrize_patterns
@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize("is_option", [True, False], ids=["option", "section"])
def test_a_report_excludes(monitor, relay, is_option, selector, patterns, expected_names):
    if not is_option:
        relay.section("report daily", channels="hook", **{selector: patterns})
    monitor.run_at(2 * MINUTE, *build_failures(selector))
    report = relay.json("report", *([f"--{selector}", patterns] if is_option else ["daily"]))
    assert set(select_fields(report["jobs"] + report["packages"], "server")) == expected_names
    assert not any("!" in warning for warning in report["warnings"])


@parametrize_patterns
def test_allowed_failures_excludes(monitor, relay, patterns, expected_names):
    relay.section("watch jobs", jobs="*", allowed_failures=patterns)
    monitor.run_at(MINUTE, *(
        build_job(0, build_step(name, 0, 10, COLUMN_ERROR, is_tolerated=True), job=f"Job {name}")
        for name in NAMES))
    assert set(monitor.take_fields("task")) == set(NAMES) - expected_names


def test_an_excluded_name_is_not_a_scheduled_load(monitor, relay):
    relay.section("watch nightly", packages="Sales, !Stock", schedule="02:00")
    monitor.run_at(-HOUR)
    monitor.run_at(20 * MINUTE)
    assert monitor.take_fields("kind", "package") == [("late", "Sales")]
