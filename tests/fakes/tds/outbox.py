"""Scripted answers to the procedures that the relay calls."""

from .sources import Sources
import time

from .tokens import Rows

COLUMNS = ("outbox_id bigint, created_at nvarchar(30), kind nvarchar(20),"
           " execution_id nvarchar(128), package nvarchar(320), task nvarchar(800),"
           " message nvarchar(max)")


class Outbox:
    """Plays the relay's procedures on a peer, over rows that the test adds."""

    def __init__(self, peer):
        self.peer = peer
        self.rows, self.statuses = {}, {}
        peer.on("etlrelay.relay_describe",
                lambda _: Rows("schema_version int, backlog int", [(4, len(self.rows))]))
        peer.on("etlrelay.relay_hold_lease", lambda call: Rows(
            "relay_id nvarchar(200), relay_name nvarchar(400)",
            [(call["relay_id"], call["relay_name"])]))
        peer.on("etlrelay.relay_hand_over", lambda _: None)
        peer.on("etlrelay.relay_read_events", self.read)
        peer.on("etlrelay.relay_record_outcome", self.record)
        peer.on("etlrelay.relay_purge_outbox", lambda _: Rows("purged int", [(0,)]))
        self.sources = Sources(peer)

    def add_error(self, run, message="It broke", outbox_id=None, at="2027-01-02T03:04:05.678Z"):
        outbox_id = outbox_id or len(self.rows) + 1
        self.rows[outbox_id] = (outbox_id, at, "error", run, "P", "Load", message + " ")
        self.statuses[outbox_id] = "waiting"

    def read(self, call):
        for _ in range(call.get("wait_ms", 0) // call.get("poll_ms", 25)):
            if "waiting" in self.statuses.values():
                break
            time.sleep(call["poll_ms"] / 1000)
        waiting = [row for key, row in sorted(self.rows.items()) if self.statuses[key] == "waiting"]
        return Rows(COLUMNS, waiting[:call["limit"]])

    def record(self, call):
        assert len(call["chosen"]) <= 4000
        for key, mark in enumerate(call["chosen"], call["first_id"]):
            if mark == "1" and (call["attempts"] is None or self.statuses[key] != "waiting"):
                self.statuses[key] = call["status"]
