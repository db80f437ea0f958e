import pytest

import fakes

from .monitor import Monitor


@pytest.fixture
def monitor(relay, start):
    return Monitor(relay, start(fakes.Webhook()))


@pytest.fixture
def mailbox(relay, start):
    """An email channel without TLS, since no certificate is valid at the faked dates."""
    server = start(fakes.MailServer(mechanisms=()))
    relay.section("channel mail", type="email", host=server.host, port=server.port,
                  security="none", to="ops@example.com", **{"from": server.user})
    return server.mails
