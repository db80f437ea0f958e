"""A relay with a faked clock and a webhook channel."""

import pytest

from .events import to_datetime

parametrize_batching = pytest.mark.parametrize(
    "is_one_batch", [True, False], ids=["one_batch", "separate_batches"])


class Monitor:
    def __init__(self, relay, webhook):
        self.relay, self.webhook = relay, webhook
        # The channel is unsigned, as the receiver would refuse a signature's faked timestamp.
        relay.section("channel hook", type="webhook", url=webhook.url)
        relay.set_clock(to_datetime(0))

    def run_at(self, time, *event_lists):
        """Emits the events in one batch and runs the relay once, with its clock at `time`."""
        self.relay.set_clock(to_datetime(time))
        self.relay.once(*(event for events in event_lists for event in events))

    def run_batches(self, time, event_lists, is_one_batch):
        """Separate batches are 3 s apart."""
        if is_one_batch:
            self.run_at(time, *event_lists)
            return
        for index, events in enumerate(event_lists):
            self.run_at(time + 3 * index, events)

    def take_notifications(self):
        """Returns those received since the last call."""
        notifications, self.webhook.notices[:] = list(self.webhook.notices), []
        return notifications

    def take_fields(self, *names):
        return select_fields(self.take_notifications(), *names)

    def list_incidents(self, *names):
        return select_fields(self.relay.json("status")["incidents"], *names)

    def list_runs(self, *names):
        return select_fields(self.relay.json("runs"), *names)


def select_fields(records, *names):
    """Returns a value for each record if there is one name, and otherwise a tuple."""
    rows = [tuple(record.get(name) for name in names) for record in records]
    return [row[0] for row in rows] if len(names) == 1 else rows


def get_mail_text(mail):
    return f"{mail['Subject']}\n{mail.get_body(('plain',)).get_content()}"
