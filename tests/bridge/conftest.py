"""The bridge against a scripted TDS peer, so that it is exercised without an engine."""

import pytest

from fakes.tds import Outbox, Peer


@pytest.fixture
def serve(relay, start, authority):
    """Starts a peer with a trusted certificate, and configures it as a server. Its calls do
    not time out, so that a test decides when a blocked call returns."""
    def make(name="dwh", **options):
        peer = start(Peer(**{"tls": authority.server(), **options}))
        relay.section(f"server {name}", host=peer.host, port=peer.port, database=peer.database,
                      user=peer.user, password=peer.password, ca_file=authority.ca_file,
                      timeout="1h")
        return Outbox(peer)
    return make
