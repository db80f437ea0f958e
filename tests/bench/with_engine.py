"""What the parts that need a T-SQL engine share."""

import contextlib
import pathlib

from harness import msdb

from . import cpu_seconds, scratch_relay


@contextlib.contextmanager
def installed(engine):
    with engine.scratch_database() as name, engine.connect(name) as db, scratch_relay() as relay:
        relay.section("server dwh", **engine.settings(name), timeout="2min")
        relay.run("install")
        relay.section("server dwh", timeout=None)
        yield db, relay


def numbers(count):
    """A derived table whose column n runs from 1 to count."""
    return f"{msdb.numbers(count)} AS numbers"


def _cpu_unless_gone(pid):
    try:
        return cpu_seconds(pid)
    except OSError:
        return 0


def engine_cpu_seconds(db):
    """Of all processes of a Babelfish on this machine, where @@SPID is a process id; else 0."""
    with contextlib.suppress(FileNotFoundError):
        backend = pathlib.Path(f"/proc/{db.value('SELECT @@SPID AS id')}")
        if (backend / "comm").read_text() == "postgres\n":
            parent = (backend / "stat").read_text().split()[3]
            ended = sum(map(int, pathlib.Path(f"/proc/{parent}/stat").read_text().split()[15:17]))
            children = pathlib.Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
            return ended / 100 + sum(_cpu_unless_gone(int(child)) for child in children)
    return 0
