"""The CPU time of the commands that work on the spool, at two sizes."""

import contextlib
import shutil

import fakes
from harness.relay import failed_run

from .. import scratch_relay, sized
from ..embedded import lines
from .growth import FLAT, LINEAR, SCALES, command_cpu_seconds, compare

INCIDENTS, CHANNELS, MUTES = sized(300, 50), 5, 10


def _fill(relay, hook, scale):
    """Each package has failed, and its notice is parked."""
    relay.section("channel hook", type="webhook", url=hook.url)
    hook.script(fakes.Reply(410))
    relay.once(*failed_run("first"), expect=1)
    relay.run("emit", stdin=lines(each for n in range(INCIDENTS * scale)
                                  for each in failed_run(f"run-{n}", package=f"Load_{n}")))
    relay.once(expect=1)
    for n in range(MUTES * scale):
        relay.run("mute", f"Other_{n}", "--for", "1h")
    shutil.copy(relay.spool, relay.folder / "filled.db")


def _on_filled_spool(relays, most, *words, expect=0):
    def measure(relay):
        shutil.copy(relay.folder / "filled.db", relay.spool)
        return command_cpu_seconds(relay, *words, expect=expect)
    compare(f"etlrelay {' '.join(words)}", most, measure, relays, 3)


def _check(relays, hook):
    for relay, scale in zip(relays, SCALES):
        relay.spool.unlink()
        for n in range(1, CHANNELS * scale):
            relay.section(f"channel hook{n}", type="webhook", url=hook.url)
    print(f"{CHANNELS} and {10 * CHANNELS} channels, CPU")
    for words in (["check"], ["check", "--send"]):
        compare(f"etlrelay {' '.join(words)}", LINEAR,
                lambda relay: command_cpu_seconds(relay, *words), relays, 3)


def measure():
    with contextlib.ExitStack() as stack, fakes.Webhook() as hook:
        relays = [stack.enter_context(scratch_relay()) for _ in SCALES]
        for relay, scale in zip(relays, SCALES):
            _fill(relay, hook, scale)
        print(f"{INCIDENTS:,} and {10 * INCIDENTS:,} open incidents with parked notices, CPU")
        for words in (["help"], ["init", "--print"], ["install", "--print"], ["ack", "Load_7"],
                      ["mute", "Load_7", "--for", "1h"]):
            _on_filled_spool(relays, FLAT, *words)
        for words in (["status"], ["queue"], ["mute"], ["ack", "*"], ["retry"],
                      ["retry", "--drop"]):
            _on_filled_spool(relays, LINEAR, *words)
        _on_filled_spool(relays, LINEAR, "run", "--once", expect=1)
        _check(relays, hook)
