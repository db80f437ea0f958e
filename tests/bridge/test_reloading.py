import pathlib
import threading

from harness.relay import TIMEOUT_S, wait_for

READ, LEASE = "etlrelay.relay_read_events", "etlrelay.relay_hold_lease"


def gave_up_lease(outbox):
    return any(call["seconds"] == 0 for call in outbox.peer.called(LEASE))


def test_a_reload_keeps_the_lease_of_all_but_a_removed_server(relay, serve, webhook):
    kept, removed = serve("kept"), serve("removed")
    with relay.service() as process:
        wait_for(lambda: kept.peer.called(READ) and removed.peer.called(READ))
        del relay.sections["server removed"]
        added = serve("added")
        assert relay.reload(process)
        added.add_error("a")
        wait_for(lambda: gave_up_lease(removed) and len(kept.peer.logins) == 2 and webhook.notices)
        assert not gave_up_lease(kept)
    assert len({call["relay_id"] for call in kept.peer.called(LEASE)}) == 1
    assert gave_up_lease(kept) and len(removed.peer.logins) == 1


def stick(outbox):
    """Its next read returns only once the event that this gives is set."""
    stuck, freed = threading.Event(), threading.Event()
    outbox.peer.on(
        READ, lambda call: (stuck.set(), freed.wait(2 * TIMEOUT_S), outbox.read(call))[2])
    assert stuck.wait(TIMEOUT_S)
    return freed


def test_a_server_stuck_in_a_call_holds_up_neither_the_reload_nor_others(relay, serve, webhook):
    slow, quick = serve("slow"), serve("quick")
    relay.section("relay", settle=0)
    with relay.service() as process:
        freed = stick(slow)
        slow.add_error("a")
        assert relay.reload(process) and relay.reload(process)
        quick.add_error("b")
        wait_for(lambda: quick.statuses == {1: "delivered"})
        assert len(slow.peer.logins) == 1
        freed.set()
        wait_for(lambda: slow.statuses == {1: "delivered"})
    assert [notice["execution_id"] for notice in webhook.notices] == ["b", "a"]


def test_a_stop_does_not_wait_for_a_call_from_before_the_reload(relay, serve):
    outbox = serve()
    with relay.service() as process:
        freed = stick(outbox)
        assert relay.reload(process)
    freed.set()
    assert process.returncode == 0


def test_reloads_keep_no_files_open(relay, serve):
    outbox = serve()

    def memory_files_after_reload():
        logins = len(outbox.peer.logins)
        assert relay.reload(process)
        wait_for(lambda: len(outbox.peer.logins) > logins)
        return {path.name for path in pathlib.Path(f"/proc/{process.pid}/fd").iterdir()
                if "memfd:" in str(path.resolve())}

    with relay.service() as process:
        wait_for(lambda: outbox.peer.logins)
        first = memory_files_after_reload()
        assert wait_for(lambda: memory_files_after_reload() <= first)
