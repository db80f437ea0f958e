"""Writers. Each tells one short story after another, and enters in the ledger what it committed."""

import contextlib
import itertools
import json
import subprocess
import time

import pymssql

from harness.engine import Connection, retry
from harness.msdb import FAILED, SUCCEEDED
from harness.relay import event

ERRORS = ["The disk of table 'dbo.t{}' is full.", "Login timeout expired for host sql{}.",
          "Divide by zero in row {}."]
WAITING = """SELECT COUNT(*) AS n FROM etlrelay.outbox WITH (READPAST)
    WHERE status = 'waiting' AND execution_id = %s"""


class Session:
    """A connection that outlasts a restart. A call that is made twice tells the same story."""

    def __init__(self, rig):
        self.rig, self.connection = rig, None

    def close(self):
        if self.connection:
            self.connection.close()
        self.connection = None

    def do(self, action):
        def attempt():
            try:
                self.connection = self.connection or Connection(self.rig.engine, self.rig.database)
                return action(self.connection)
            except pymssql.Error:
                self.close()
                raise
        return retry(attempt, seconds=600)


class Writer:
    def __init__(self, rig, random):
        self.rig, self.random = rig, random
        self.first, self.second = Session(rig), Session(rig)
        self.turns = itertools.count()
        self.number = next(rig.writer_numbers)

    def close(self):
        self.first.close()
        self.second.close()

    def package(self, family="Load"):
        turn = next(self.turns)
        # A package that failed repeatedly would flap, and keep its page open for 30 minutes.
        if family != "Paged":
            turn %= self.rig.scenario.packages
        return f"{family}{self.number:02}{turn:04}"

    def new_run(self, package):
        return self.rig.ledger.add(f"run-{self.random.getrandbits(64):016x}", package)

    def error_of(self, run):
        run.error = self.random.choice(ERRORS).format(self.random.getrandbits(30))
        return run.error

    def script(self, run, fails):
        """The calls of a whole run. It is owed its notices once they have all committed."""
        run.rows = None if fails else self.random.randrange(10**6)
        run.owed = {"started", "failed" if fails else "succeeded"}
        middle = (("log_error", self.error_of(run), "Load") if fails
                  else ("log_rows", None, run.rows, run.rows))
        return [(name, run.key, run.package, *rest)
                for name, *rest in [("run_started",), middle, ("run_finished",)]]

    def call(self, *call):
        self.first.do(lambda db: db.call(*call))

    def plain_run(self, package, fails=False):
        run = self.new_run(package)
        for call in self.script(run, fails):
            self.call(*call)
            time.sleep(self.random.choice([0, 0, 0.002, 0.06]))
        return run

    def transaction(self, calls, ending="COMMIT", meanwhile=lambda: None):
        def attempt(db):
            db.run("BEGIN TRANSACTION")
            for call in calls:
                db.call(*call)
            meanwhile()
            db.run(ending)
        self.second.do(attempt)

    def succeed(self):
        self.plain_run(self.package())

    def fail_and_recover(self, family="Load"):
        package = self.package(family)
        self.plain_run(package, fails=True)
        self.plain_run(package)
        self.rig.ledger.recovered.add(package)

    def roll_back(self):
        """A whole run, then the error of a run that succeeds."""
        ghost, run = self.new_run(self.package()), self.new_run(self.package())
        calls = self.script(ghost, fails=True)
        ghost.owed = set()
        self.transaction(calls, "ROLLBACK")
        *opening, end = self.script(run, fails=False)
        for call in opening:
            self.call(*call)
        self.transaction([("log_error", run.key, run.package, "Never happened")], "ROLLBACK")
        self.call(*end)

    def commit_out_of_order(self):
        self.transaction(self.script(self.new_run(self.package()), fails=True),
                         meanwhile=self.succeed)

    def commit_an_error_after_the_end(self):
        run = self.new_run(self.package())
        start, error, end = self.script(run, fails=True)
        run.allowed = {"succeeded"}
        self.call(*start)
        self.transaction([error], meanwhile=lambda: (self.call(*end), time.sleep(0.1)))

    def log(self):
        stories = [self.succeed, self.fail_and_recover, self.roll_back, self.commit_out_of_order,
                   self.commit_an_error_after_the_end]
        self.random.choices(stories, [6, 6, 1, 2, 1])[0]()
        self.rig.over.wait(self.random.uniform(0, 0.3))

    def page(self):
        """Within the 120 events a minute that PagerDuty takes."""
        self.fail_and_recover("Paged")
        self.rig.over.wait(2)

    def hold_a_transaction(self):
        """It commits only after the relay has taken a later run."""
        def is_taken(run):
            return not self.first.do(lambda db: db.value(WAITING, run.key))

        def meanwhile():
            later = self.plain_run(self.package())
            self.rig.over.wait(self.rig.scenario.outage_s)
            if not self.rig.await_that(lambda: is_taken(later)):
                self.rig.ledger.complain("stalled", f"{later.key}, behind an open transaction")
        self.transaction(self.script(self.new_run(self.package()), fails=True), meanwhile=meanwhile)

    def emit(self):
        """Exit 0 is a commit. Any other must leave nothing behind."""
        run, node = self.new_run(self.package("Script")), self.rig.nodes[0]
        events = [event("run_started", run.key, run.package),
                  event("error", run.key, run.package, message=self.error_of(run))]
        with node.lock:
            process = node.spawn("emit", stdin=subprocess.PIPE)
            output, _ = process.communicate("".join(json.dumps(each) + "\n" for each in events))
            if process.returncode == 0:
                run.owed = {"started", "failed"}
            elif process.returncode == 1 and node.disk.is_full and "spool" in output:
                self.rig.counts["refused emits"] += 1
            else:
                self.rig.ledger.complain("crashed", f"emit: exit {process.returncode}: {output}")
        self.rig.over.wait(0.5)

    def run_job_or_execution(self):
        is_job, fails = self.random.random() < 0.5, self.random.random() < 0.5
        name = f"{'Job' if is_job else 'Catalog'}{next(self.turns):06}"
        run = self.rig.ledger.add(name, name)
        run.owed, error = {"started", "failed" if fails else "succeeded"}, self.error_of(run)
        # These writes cannot be made twice, so no restart may fall among them.
        with self.rig.engine_lock, contextlib.ExitStack() as stack:
            source = self.rig.msdb if is_job else self.rig.ssisdb
            source.connection = stack.enter_context(self.rig.engine.connect(source.name))
            if is_job:
                source.add_job(name).run(FAILED if fails else SUCCEEDED, error)
            else:
                source.run(name, error if fails else None)
        self.rig.over.wait(1)
