"""Finds a real T-SQL engine, and makes scratch databases on it."""

import contextlib
import dataclasses
import os
import pathlib
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
import warnings

import pymssql

from . import parser_preload
from .relay import TIMEOUT_S

IMAGE = "mcr.microsoft.com/mssql/server:2022-latest"
ADVICE = ("no T-SQL engine: set ETLRELAY_TEST_SERVER (host:port), ETLRELAY_TEST_USER and "
          "ETLRELAY_TEST_PASSWORD; or install Babelfish in BABELFISH_HOME; or start Docker")

BABELFISH_SETTINGS = """
listen_addresses = '127.0.0.1'
port = {postgres_port}
unix_socket_directories = '{data}'
shared_preload_libraries = 'babelfishpg_tds'
allow_system_table_mods = on
babelfishpg_tds.listen_addresses = '127.0.0.1'
babelfishpg_tds.port = {port}
babelfishpg_tsql.database_name = 'babelfish_db'
babelfishpg_tsql.migration_mode = 'multi-db'
ssl = on
"""
# For tests that never restart the engine, and do not measure it.
TUNED_SETTINGS = """
fsync = off
full_page_writes = off
"""
BABELFISH_SETUP = """
CREATE USER {user} WITH SUPERUSER CREATEDB CREATEROLE PASSWORD '{password}';
CREATE DATABASE babelfish_db OWNER {user};
\\c babelfish_db
CREATE EXTENSION babelfishpg_tds CASCADE;
GRANT ALL ON SCHEMA sys TO {user};
CALL sys.initialize_babelfish('{user}');
"""


def new_password():
    return f"Aa1-{secrets.token_hex(12)}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Connection:
    def __init__(self, engine, database):
        self._link = pymssql.connect(engine.host, engine.user, engine.password, database,
                                     port=engine.port, autocommit=True, tds_version="7.3",
                                     timeout=TIMEOUT_S, login_timeout=TIMEOUT_S)
        self._cursor = self._link.cursor()

    def close(self):
        self._link.close()

    def results(self, sql, *values):
        """Every result set, as lists of dicts."""
        self._cursor.execute(sql, values or None)
        found = []
        while self._cursor.description:
            names = [column[0] for column in self._cursor.description]
            found.append([dict(zip(names, row)) for row in self._cursor.fetchall()])
            if not self._cursor.nextset():
                break
        return found

    def run(self, sql, *values):
        """The rows of the last result set, if there is one."""
        return (self.results(sql, *values) or [[]])[-1]

    def value(self, sql, *values):
        [row] = self.run(sql, *values)
        return next(iter(row.values()))

    def column(self, sql, *values):
        return [next(iter(row.values())) for row in self.run(sql, *values)]

    def call(self, procedure, *values, **named):
        """Calls etlrelay.PROCEDURE, which must return no result set."""
        arguments = ["%s"] * len(values) + [f"@{name} = %s" for name in named]
        assert self.results(f"EXEC etlrelay.{procedure} {', '.join(arguments)}",
                            *values, *named.values()) == []


@dataclasses.dataclass(frozen=True)
class Engine:
    host: str
    port: int
    user: str
    password: str
    cluster: "Cluster" = None  # of the scratch Babelfish alone

    def connect(self, database="master"):
        return contextlib.closing(Connection(self, database))

    def settings(self, database):
        """For a [server] section. A test engine's certificate is self-signed."""
        return dict(host=self.host, port=self.port, database=database, user=self.user,
                    password=self.password, trust_server_certificate="yes")

    @property
    def is_babelfish(self):
        with self.connect() as master:
            return master.value("SELECT SERVERPROPERTY('Babelfish') AS b") is not None

    @contextlib.contextmanager
    def scratch_database(self):
        name = f"etlrelay_test_{secrets.token_hex(4)}"
        with self.connect() as master:
            master.run(f"CREATE DATABASE {name}")
        try:
            yield name
        finally:
            with self.connect() as master:
                # The server may not yet have noticed that a killed relay is gone.
                retry(lambda: master.run(f"DROP DATABASE {name}"))


def retry(action, seconds=TIMEOUT_S):
    deadline = time.monotonic() + seconds
    while True:
        try:
            return action()
        except pymssql.Error:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _quietly(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command[0]}: {result.stdout}{result.stderr}"
    return result.stdout


@dataclasses.dataclass(frozen=True, eq=False)
class Cluster:
    """The PostgreSQL under a scratch Babelfish."""

    home: pathlib.Path
    data: pathlib.Path
    options: dict

    def _control(self, *arguments):
        _quietly(self.home / "bin/pg_ctl", "-D", self.data, "-w", "-t", str(TIMEOUT_S), *arguments,
                 **self.options)

    def start(self, *arguments):
        try:
            self._control("-l", self.data / "log", *arguments, "start")
        except AssertionError as error:
            raise AssertionError(f"{error}{(self.data / 'log').read_text()[-2000:]}") from None

    def stop(self, crash=True):
        self._control("-m", "immediate" if crash else "fast", "stop")

    @contextlib.contextmanager
    def stopped(self, crash=False):
        self.stop(crash)
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def backup(self):
        """Copies every database, and gives a function that puts the copy back once."""
        copy = self.data.with_name("backup")

        def restore():
            with self.stopped():
                shutil.rmtree(self.data)
                copy.rename(self.data)

        with self.stopped():
            _quietly("cp", "-a", self.data, copy)
        try:
            yield restore
        finally:
            shutil.rmtree(copy, ignore_errors=True)


def _start_with_parser_preload(cluster, output_directory):
    module_path, variables = parser_preload.prepare_module(cluster.home, output_directory)
    cluster.options["env"].update(variables)
    try:
        cluster.start("-o", f"-c shared_preload_libraries=babelfishpg_tds,{module_path}")
    except AssertionError as error:
        # Another release of Babelfish may export other symbols.
        warnings.warn(f"Babelfish runs without parser_preload.c, so it is slower: {error}")
        cluster.start()


@contextlib.contextmanager
def _babelfish(home, is_tuned):
    with tempfile.TemporaryDirectory(prefix="etlrelay-babelfish-") as name:
        scratch = pathlib.Path(name)
        # Each new connection builds the T-SQL parser's tables, in a third less time with jemalloc.
        environment = {"PATH": os.defpath, "LD_PRELOAD": "libjemalloc.so.2"}
        data, options = scratch / "data", dict(cwd=scratch, env=environment)
        if os.geteuid() == 0:
            # PostgreSQL refuses root, and no one else may be able to read root's installation.
            nobody = pwd.getpwnam("nobody")
            home = shutil.copytree(home, scratch / "home", symlinks=True)
            os.chown(scratch, nobody.pw_uid, nobody.pw_gid)
            options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
        engine = Engine("127.0.0.1", free_port(), "etlrelay_admin", new_password(),
                        Cluster(home, data, options))
        # TDS logins do not work with SCRAM.
        _quietly(home / "bin/initdb", "-D", data, "-U", "postgres", "-E", "UTF8", "--no-sync",
                 "--locale=C.UTF-8", "--auth-local=trust", "--auth-host=md5", **options)
        _quietly("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                 "/CN=localhost", "-keyout", data / "server.key", "-out", data / "server.crt",
                 **options)
        postgres_port = free_port()
        with (data / "postgresql.conf").open("a") as settings:
            settings.write(BABELFISH_SETTINGS.format(postgres_port=postgres_port, data=data,
                                                     port=engine.port))
            settings.write(TUNED_SETTINGS if is_tuned else "")
        if is_tuned:
            _start_with_parser_preload(engine.cluster, scratch)
        else:
            engine.cluster.start()
        try:
            _quietly(home / "bin/psql", "-X", "-v", "ON_ERROR_STOP=1", "-h", data, "-p",
                     str(postgres_port), "-U", "postgres", **options,
                     input=BABELFISH_SETUP.format(user=engine.user, password=engine.password))
            yield engine
        finally:
            engine.cluster.stop()


@contextlib.contextmanager
def _container():
    engine = Engine("127.0.0.1", free_port(), "sa", new_password())
    container = _quietly("docker", "run", "--detach", "--rm", "--env", "ACCEPT_EULA=Y", "--env",
                         "MSSQL_SA_PASSWORD", "--publish", f"127.0.0.1:{engine.port}:1433", IMAGE,
                         env={**os.environ, "MSSQL_SA_PASSWORD": engine.password}).strip()
    try:
        retry(lambda: engine.is_babelfish)
        yield engine
    finally:
        _quietly("docker", "rm", "--force", container)


def _docker_runs():
    return shutil.which("docker") and subprocess.run(
        ["docker", "info"], capture_output=True).returncode == 0


def _find_babelfish_home():
    home = pathlib.Path(os.environ.get("BABELFISH_HOME", "~/.local/share/babelfish")).expanduser()
    return home.resolve() if (home / "bin/pg_ctl").exists() else None


def get_max_engine_workers():
    """Each worker starts its own Babelfish, which keeps a core busy. A container needs 2 GB."""
    if os.environ.get("ETLRELAY_TEST_SERVER") or not _find_babelfish_home():
        return 1
    return min(len(os.sched_getaffinity(0)), 6)


def find_engine(is_tuned=False):
    """A context manager that gives an Engine, or None. With `is_tuned`, a scratch Babelfish
    takes longer to start and connects faster, and its writes are not durable."""
    if address := os.environ.get("ETLRELAY_TEST_SERVER"):
        host, _, port = address.partition(":")
        return contextlib.nullcontext(Engine(
            host, int(port or 1433), os.environ.get("ETLRELAY_TEST_USER", "sa"),
            os.environ["ETLRELAY_TEST_PASSWORD"]))
    if home := _find_babelfish_home():
        return _babelfish(home, is_tuned)
    return _container() if _docker_runs() else contextlib.nullcontext()
