"""Each fake is wired into the relay's configuration by the fixture of its name."""

import collections
import contextlib

import pytest

import fakes

pytest.register_assert_rewrite("harness")

from harness.engine import get_max_engine_workers  # noqa: E402
from harness.relay import Relay  # noqa: E402

LONG_MODULES = ("test_short", "test_packages", "test_simulator")


@pytest.fixture
def relay(tmp_path):
    return Relay(tmp_path)


@pytest.fixture
def start():
    """Starts a fake, which must have seen nothing that the real service refuses."""
    started = []
    with contextlib.ExitStack() as stack:
        yield lambda fake: started.append(stack.enter_context(fake)) or fake
    assert [violation for fake in started for violation in fake.violations] == []


@pytest.fixture(scope="session")
def authority():
    with fakes.Authority() as made:
        yield made


@pytest.fixture
def webhook(relay, start):
    fake = start(fakes.Webhook(fakes.Webhook.SECRET))
    relay.section("channel hook", type="webhook", url=fake.url, secret=fake.secret, notify="all")
    return fake


@pytest.fixture
def telegram(relay, start):
    fake = start(fakes.Telegram())
    relay.section("channel chat", type="telegram", url=fake.url, token=fake.token,
                  chat_id=fake.chat_id, notify="all")
    return fake


@pytest.fixture
def sheets(relay, start):
    fake = start(fakes.Sheets())
    fake.write_key(relay.folder / "key.json")
    relay.section("channel sheet", type="sheets", url=fake.url, key_file="key.json",
                  spreadsheet_id=fake.spreadsheet_id)
    return fake


@pytest.fixture
def slack(relay, start):
    fake = start(fakes.Slack())
    relay.section("channel slack", type="slack", url=fake.hook, notify="all")
    return fake


@pytest.fixture
def teams(relay, start):
    fake = start(fakes.Teams())
    relay.section("channel teams", type="teams", url=fake.hook, notify="all")
    return fake


@pytest.fixture
def pagerduty(relay, start):
    fake = start(fakes.PagerDuty())
    relay.section("channel pager", type="pagerduty", url=fake.url, routing_key=fake.routing_key)
    return fake


@pytest.fixture
def mail(relay, start, authority):
    fake = start(fakes.MailServer(authority.server()))
    relay.section("channel mail", type="email", host=fake.host, port=fake.port, user=fake.user,
                  password=fake.password, ca_file=authority.ca_file, to="ops@example.com",
                  notify="all", **{"from": fake.user})
    return fake


@pytest.fixture
def gemini(relay, start):
    fake = start(fakes.Gemini())
    relay.section("summary", provider="gemini", url=fake.url, api_key=fake.api_key, wait="60s")
    return fake


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Assigns each test to an xdist group, which runs on one worker and shares its fixtures."""
    engine_worker_count = get_max_engine_workers()
    # The longest groups start first, so that none runs alone at the end.
    items.sort(key=lambda item: ("engine" not in item.fixturenames,
                                 item.path.stem not in LONG_MODULES))
    for index, item in enumerate(items):
        uses_engine = "engine" in item.fixturenames
        group = f"engine{index % engine_worker_count}" if uses_engine else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_terminal_summary(terminalreporter):
    """Each reason for skipping once, where -rs would repeat it for every test."""
    reasons = collections.Counter(
        report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.items():
        terminalreporter.write_line(f"{count} {reason}")
