"""These tests need a real engine, and touch only the databases and logins that they create."""

import contextlib
import dataclasses
import secrets
import uuid

import pytest

from harness.engine import ADVICE, find_engine, new_password, retry
from harness.relay import Relay
from harness.source_fixtures import *  # noqa: F401, F403

# A busy machine can exceed the default of 30 s.
SERVER_TIMEOUT = "2min"


@pytest.fixture(scope="session")
def engine():
    with find_engine(is_tuned=True) as found:
        if not found:
            pytest.skip(ADVICE)
        yield found


@pytest.fixture(scope="session")
def shared_database(engine, tmp_path_factory):
    with engine.scratch_database() as name:
        installer = Relay(tmp_path_factory.mktemp("install"))
        installer.section("server dwh", **engine.settings(name), timeout=SERVER_TIMEOUT)
        installer.run("install")
        yield name


@pytest.fixture(scope="session")
def shared_connection(engine, shared_database):
    with engine.connect(shared_database) as connection:
        yield connection


@pytest.fixture
def db(engine, relay, shared_database, shared_connection):
    """The installed schema with no events in it, as the relay's server dwh."""
    relay.section("server dwh", **engine.settings(shared_database), timeout=SERVER_TIMEOUT)
    shared_connection.run("""
        IF @@TRANCOUNT > 0 ROLLBACK;
        DELETE FROM etlrelay.outbox; DELETE FROM etlrelay.journal; DELETE FROM etlrelay.runs;
        UPDATE etlrelay.relay_lease SET relay_id = NULL, relay_name = NULL, seen_at = NULL;
        UPDATE etlrelay.relay_handover SET state = NULL""")
    return shared_connection


@pytest.fixture
def other(engine, shared_database):
    """A second connection to the database of `db`."""
    with engine.connect(shared_database) as connection:
        yield connection


@pytest.fixture
def empty_db(engine, relay):
    """A database of the test's own, without the schema, as the relay's server dwh."""
    with engine.scratch_database() as name, engine.connect(name) as connection:
        relay.section("server dwh", **engine.settings(name), timeout=SERVER_TIMEOUT)
        yield connection


@pytest.fixture
def member_of(engine, db, shared_database):
    """Makes a login that has one role and nothing else, and gives the engine as it sees it."""
    with contextlib.ExitStack() as cleanup:
        def make(role):
            name, password = f"etlrelay_test_{secrets.token_hex(4)}", new_password()
            db.run(f"CREATE LOGIN {name} WITH PASSWORD = '{password}'")
            cleanup.callback(retry, lambda: db.run(f"DROP LOGIN {name}"))
            db.run(f"CREATE USER {name} FOR LOGIN {name}")
            cleanup.callback(db.run, f"DROP USER {name}")
            db.run(f"ALTER ROLE {role} ADD MEMBER {name}")
            return dataclasses.replace(engine, user=name, password=password)
        yield make


@pytest.fixture
def run():
    return str(uuid.uuid4()).upper()
