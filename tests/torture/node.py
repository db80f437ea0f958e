"""A relay's machine: its disk, its clock, and one process after another, as under systemd."""

import dataclasses
import datetime
import math
import pathlib
import re
import signal
import subprocess
import threading
import time

from harness.relay import TIMEOUT_S, SANITIZER_EXIT, Relay


@dataclasses.dataclass(eq=False)
class Life:
    """One process."""

    log: list = dataclasses.field(default_factory=list)
    ended: float = math.inf
    # Since when it may have had replies that it could not record; never, if it stopped cleanly.
    unrecorded_since: float = math.inf
    met_full_disk: bool = False
    lost_spool: bool = False

    @property
    def server_state(self):
        states = re.findall(r" server dwh: (?!source )(.*)| running;", "".join(self.log))
        return states[-1] if states else ""

    @property
    def is_draining(self):
        return self.server_state == "connected"

    def has_said(self, text):
        return any(text in line for line in self.log)


class Node:
    def __init__(self, rig, name, disk):
        self.rig, self.name, self.disk = rig, name, disk
        (rig.folder / name).mkdir()
        self.relay = Relay(rig.folder / name)
        self.relay.environment["TSAN_OPTIONS"] = f"exitcode={SANITIZER_EXIT}:halt_on_error=1"
        self.relay.spool = disk.folder / "spool.db"
        self.relay.section("relay", spool=self.relay.spool, name=name)
        self.lock = threading.RLock()
        self.process = self.life = None
        self.full_since = math.inf
        self._clock = self.relay.folder / "clock"

    def fake_the_clock(self):
        self.relay.set_clock(datetime.datetime.now())
        del self.relay.environment["FAKETIME"]
        self.relay.environment.update(FAKETIME_TIMESTAMP_FILE=str(self._clock),
                                      FAKETIME_NO_CACHE="1")
        self.set_clock(0)

    def set_clock(self, seconds_ahead):
        """It holds at once, also for a running process."""
        draft = self._clock.with_suffix(".new")
        draft.write_text(f"{seconds_ahead:+}\n")
        draft.replace(self._clock)

    def configure(self):
        self.life = Life()
        with self.rig.lock:
            self.rig.lives.append(self.life)
            number = len(self.rig.lives) - 1
        for name, channel in self.rig.channels.items():
            self.relay.section(f"channel {name}", **channel.settings(number))

    def spawn(self, *arguments, **options):
        # A pipe, as RLIMIT_FSIZE would stop a log file too. Python's SIGXFSZ stays ignored.
        process = subprocess.Popen(self.relay.command(*arguments), env=self.relay.environment,
                                   stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                   errors="replace", restore_signals=False, **options)
        self.disk.limit(process)
        return process

    def start(self):
        self.configure()
        self.life.met_full_disk = self.disk.is_full
        self.process = self.spawn("run")
        self._reader = threading.Thread(target=self._keep_log, args=(self.process, self.life))
        self._reader.start()

    def _keep_log(self, process, life):
        with process.stdout, self.relay.log.open("a", buffering=1) as log:
            for line in process.stdout:
                life.log.append(line)
                log.write(f"{time.monotonic():.3f} {process.pid} {line}")

    def end(self, how):
        """Sends the signal and waits. Any end but the one asked for is a violation."""
        life, asked = self.life, time.monotonic()
        self.process.send_signal(how)
        code = self.process.wait(TIMEOUT_S)
        self._reader.join()
        life.ended = time.monotonic()
        if code or life.met_full_disk:
            life.unrecorded_since = min(asked, self.full_since)
        # It then leaves it to the service manager to try again.
        gave_up = code == 1 and (
            life.lost_spool or (life.met_full_disk and not life.has_said("running;")))
        too_early = code == -how and (how == signal.SIGKILL or not life.has_said("running;"))
        if not (gave_up or too_early or (code == 0 and how == signal.SIGTERM)):
            self.rig.ledger.complain("crashed", f"exit {code}: {''.join(life.log[-60:])}")
        if not self.disk.is_full:
            self.full_since = math.inf

    def restart(self, how=signal.SIGTERM):
        with self.lock:
            self.end(how)
            self.start()

    def revive(self):
        """Unless a fault holds it down."""
        if self.lock.acquire(blocking=False):
            if self.process.poll() is not None:
                self.restart(signal.SIGKILL)
            self.lock.release()

    def set_full(self, is_full):
        with self.lock:
            if is_full:
                self.life.met_full_disk = True
                self.full_since = min(self.full_since, time.monotonic())
            (self.disk.fill if is_full else self.disk.clear)()
            self.disk.limit(self.process)

    def resident_bytes(self):
        """0 if it has just died, which the next revive reports."""
        status = pathlib.Path(f"/proc/{self.process.pid}/status").read_text()
        return sum(map(int, re.findall(r"VmRSS:\s+(\d+)", status))) * 1024

    def spool_bytes(self):
        return self.relay.spool.stat().st_size
