"""Exclusions in lists of patterns, through a channel, a window and a watch."""

import pytest

from harness.relay import failed_run
from harness.timeline import T0, after, failure, job_run, play


def list_failed_loads(webhook):
    return sorted(each["package"] for each in webhook.notices if each["kind"] == "failed")


@pytest.fixture
def unsigned_webhook(relay, webhook):
    """A signature would not verify while the relay's clock is set."""
    webhook.secret = None
    relay.section("channel hook", secret=None)
    return webhook


@pytest.mark.parametrize("selectors, expected", [
    ({"packages": "Sales*, !*Test"}, ["Sales"]),
    ({"packages": "! salestest.dtsx, Sales*, SalesTest"}, ["Sales"]),
    ({"packages": "!Sales*"}, ["Stock"]),
    ({"jobs": "!Dev*"}, ["Sales", "SalesTest", "Stock"]),
    ({"servers": "!ETL01"}, []),
    ({"servers": "!lab"}, ["Sales", "SalesTest", "Stock"]),
])
def test_a_channel_skips_excluded_loads(relay, webhook, selectors, expected):
    relay.section("channel hook", **selectors)
    relay.once(*(event for name in ("Sales", "SalesTest", "Stock")
                 for event in failed_run(name, package=name)))
    assert list_failed_loads(webhook) == expected


def test_an_excluded_job_excludes_its_packages(relay, unsigned_webhook):
    relay.section("channel hook", packages="*", jobs="*, !Dev*")
    play(relay, after(minutes=5), *(
        event for job, package in (("DevNightly", "Stock"), ("Nightly", "Sales"))
        for event in (*job_run(job, T0, error="Step failed.", child_package=package),
                      *failure(T0, package=package))))
    assert [each["job"] for each in unsigned_webhook.notices if each["kind"] == "failed"] == [
        "Nightly"]


def test_a_window_does_not_cover_an_excluded_load(relay, unsigned_webhook):
    relay.section("maintenance patching", schedule="daily 02:00", duration="1h", packages="!Sales")
    play(relay, after(minutes=5), *failure(T0, package="Sales"), *failure(T0, package="Stock"))
    assert list_failed_loads(unsigned_webhook) == ["Sales"]


def test_a_mute_takes_a_leading_exclamation_mark_literally(relay, webhook):
    relay.run("mute", "!Backup", "--for", "1h")
    relay.once(*failed_run("1", package="!Backup"), *failed_run("2", package="Sales"))
    assert list_failed_loads(webhook) == ["Sales"]


def test_a_watch_selects_by_machine(relay, unsigned_webhook):
    relay.section("watch developers", machines="DEV-*, !DEV-BUILD", ignore="yes")
    play(relay, after(minutes=5), *failure(T0, package="A", machine="dev-ann"),
         *failure(T0, package="B", machine="DEV-BUILD"), *failure(T0, package="C"))
    assert list_failed_loads(unsigned_webhook) == ["B", "C"]
