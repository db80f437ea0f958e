"""A webhook gets at most 16 requests at once, although a burst hands more to the HTTP thread."""

import fakes
import pytest
from harness.relay import event, wait_for

MAX_CONCURRENT_REQUESTS = 16
RUN_COUNT = 300


def emit_burst(relay):
    relay.emit(*(event("run_started", f"run-{index}") for index in range(RUN_COUNT)))


def count_pending(relay):
    return relay.json("status")["channels"][0]["pending"]


@pytest.mark.parametrize("fast_reply_count", [100, 110, 125])
def test_no_queued_request_follows_a_request_to_pause(relay, webhook, fast_reply_count):
    webhook.script(*[None] * fast_reply_count)
    webhook.always(webhook.too_many_requests(3600))
    emit_burst(relay)
    relay.once(expect=1)
    assert 0 < len(webhook.requests) - fast_reply_count <= MAX_CONCURRENT_REQUESTS
    assert count_pending(relay) == RUN_COUNT - fast_reply_count


def test_a_receiver_that_becomes_slow_gets_16_requests_at_once_and_each_once(relay, webhook):
    delay_seconds = 0.4
    webhook.script(*[None] * 200, *[fakes.Reply(delay=delay_seconds)] * 64)
    emit_burst(relay)
    with relay.service():
        wait_for(lambda: len(webhook.requests) >= RUN_COUNT and not count_pending(relay))
    assert len(webhook.requests) == len({each["id"] for each in webhook.notices}) == RUN_COUNT
    times = sorted(request.time for request in webhook.requests[200:264])
    assert min(later - earlier for earlier, later in
               zip(times, times[MAX_CONCURRENT_REQUESTS:])) >= delay_seconds
