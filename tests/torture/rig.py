"""Plays one scenario: a database, relays, channels, writers and faults."""

import collections
import contextlib
import itertools
import random
import signal
import statistics
import threading
import time
import traceback

from harness.msdb import Msdb
from harness.relay import Relay
from harness.source_fixtures import stand_in
from harness.ssisdb import Ssisdb

from . import faults
from .channels import Chat, Hook, Pager
from .disk import Disk
from .ledger import Ledger
from .load import Session, Writer
from .node import Node
from .proxy import Proxy

UNSETTLED = """SELECT CONCAT('outbox row ', id, ' is ', status, ': ', kind, ' of ', execution_id)
    AS what FROM etlrelay.outbox WHERE status NOT IN ('delivered', 'withheld')"""
MOST_GROWTH = 1.15


class Rig:
    def __init__(self, engine, folder, scenario, seed):
        self.engine, self.folder, self.scenario, self.seed = engine, folder, scenario, seed
        self.lock, self.engine_lock = threading.Lock(), threading.Lock()
        self.over = threading.Event()
        self.lives, self.sizes = [], []
        self.counts = collections.Counter()
        self.writer_numbers = itertools.count()
        self.channels = dict(hook=Hook(self.lives), chat=Chat(self.lives), pager=Pager(self.lives))
        # A storm's digest holds its runs for five minutes, which would look like growth.
        self.channels["chat"].family = "Paged" if scenario.keep else ""
        self.ledger = Ledger(self.channels)

    def pause(self, chance, most_s):
        self.over.wait(chance.uniform(0, min(most_s, self.scenario.seconds / 3)))

    def await_that(self, condition, seconds=None):
        deadline = time.monotonic() + (seconds or self.scenario.patience_s)
        while not condition():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.005 if seconds else 0.2)
        return True

    def _await_none(self, missing):
        """Waits as long as there is progress."""
        while (count := len(missing())) and self.await_that(lambda: len(missing()) < count):
            pass

    def column(self, query):
        return self.session.do(lambda db: db.column(query))

    def settle(self):
        """Retries must come by themselves. Only a digest, which can be held for five minutes, is
        hurried by a restart."""
        self._await_none(lambda: self.ledger.missing_from_hook() + self.ledger.missing_from_pager())
        for each in self.ledger.missing_from_hook() + self.ledger.missing_from_pager():
            self.ledger.complain("stalled", each)
        self.nodes.sort(key=lambda node: not node.life.is_draining)
        while self.nodes[1:]:
            self.nodes.pop().end(signal.SIGTERM)
        self.nodes[0].restart()
        self._await_none(lambda: self.ledger.missing_from_chat() + self.column(UNSETTLED))
        for each in self.column(UNSETTLED):
            self.ledger.complain("unsettled", each)
        failure_counts = self.ledger.failures()
        for incident in self.nodes[0].relay.json("status")["incidents"]:
            is_flapping = incident["is_flapping"] and failure_counts[incident["package"]] >= 3
            if incident["package"] in self.ledger.recovered and not is_flapping:
                self.ledger.complain("left open", f"the incident of {incident['package']}")

    def _set_up(self, stack):
        self.database = stack.enter_context(self.engine.scratch_database())
        self.session = stack.enter_context(contextlib.closing(Session(self)))
        self.proxy = stack.enter_context(Proxy(self.engine))
        for channel in self.channels.values():
            stack.enter_context(channel)
        server = self.engine.settings(self.database)
        self.admin = Relay(self.folder)
        self.admin.section("server dwh", **server, timeout="2min")
        self.admin.run("install")
        server.update(host=self.proxy.host, port=self.proxy.port, collect="none")
        if Writer.run_job_or_execution in self.scenario.writers:
            self.msdb = stack.enter_context(stand_in(self.engine, Msdb))
            self.ssisdb = stack.enter_context(stand_in(self.engine, Ssisdb))
            server.update(collect="agent, ssisdb", collect_every="1s",
                          msdb_database=self.msdb.name, catalog_database=self.ssisdb.name)
        names = ["etl01", "etl02"] if faults.lose_active in self.scenario.faults else ["etl01"]
        self.nodes = [self._new_node(stack, name, server) for name in names]
        # What the sources hold at the first collection is history, and gives no notice.
        if server["collect"] != "none":
            self.nodes[0].relay.once()
        for node in self.nodes:
            node.start()
            stack.callback(lambda node=node: (node.process.kill(), node.process.wait()))

    def _new_node(self, stack, name, server):
        disk = Disk(self.folder / f"{name}-disk", mount=faults.fill_disk in self.scenario.faults)
        node = Node(self, name, stack.enter_context(disk))
        node.relay.section("relay", keep=self.scenario.keep)
        node.relay.section("server dwh", **server)
        # Memory that ASan holds back would look like growth.
        node.relay.environment["ASAN_OPTIONS"] += ":quarantine_size_mb=16"
        # The writers' figures are random, and would be anomalies. A reminder is no repeat.
        node.relay.section("watch all", learn="no", remind="0")
        if faults.jump_clock in self.scenario.faults:
            node.fake_the_clock()
        return node

    def _repeat(self, action, place):
        chance = random.Random(f"{self.seed} {place}")
        is_fault = action in self.scenario.faults
        try:
            with contextlib.closing(Writer(self, chance)) as writer:
                while True:
                    action(*((self, chance) if is_fault else (writer,)))
                    self.counts[action.__name__] += is_fault
                    if self.over.is_set():
                        return
        except Exception:
            self.ledger.complain("broke the rig", traceback.format_exc())
            self.over.set()

    def _watch(self, threads):
        end = time.monotonic() + self.scenario.seconds
        while any(thread.is_alive() for thread in threads):
            if time.monotonic() > end and self.counts["kill"] >= self.scenario.kills:
                self.over.set()
            for node in self.nodes:
                node.revive()
            if self.scenario.keep and not self.over.is_set():
                self.sizes.append((self.nodes[0].resident_bytes(), self.nodes[0].spool_bytes()))
            time.sleep(0.1)
        for node in self.nodes:
            node.revive()

    def _check_growth(self):
        """The first half is for warming up."""
        quarter = len(self.sizes) // 4
        for name, sizes in zip(("memory", "spool"), zip(*self.sizes)):
            third, last = (statistics.median(sizes[n * quarter:][:quarter]) for n in (2, 3))
            self.counts[f"{name} MB"] = f"{third / 1e6:.1f} then {last / 1e6:.1f}"
            if last > third * MOST_GROWTH:
                self.ledger.complain("grew", f"{name}: {self.counts[f'{name} MB']} MB")

    def play(self):
        """Returns the violations."""
        with contextlib.ExitStack() as stack:
            self._set_up(stack)
            stack.callback(self.over.set)
            actions = self.scenario.faults + self.scenario.writers
            threads = [threading.Thread(target=self._repeat, args=(action, place), daemon=True)
                       for place, action in enumerate(actions)]
            for thread in threads:
                thread.start()
            self._watch(threads)
            self.settle()
            self._check_growth()
            self.nodes[0].end(signal.SIGTERM)
        self.counts["processes that met a full disk"] = sum(
            life.has_said("disk is full") or life.has_said("disk I/O") for life in self.lives)
        return self.ledger.violations()

    def figures(self):
        return {**self.ledger.figures(), **{name: n for name, n in self.counts.items() if n}}
