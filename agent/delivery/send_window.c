#include "agent/delivery/send_window.h"

#include "agent/delivery/delivery_journal.h"

/* Sends started and recorded nowhere, all of which a crash repeats. */
constexpr guint MAX_UNRECORDED_SENDS = 64;

struct SendWindow {
    const Spool *spool;
    const Channel *channel;
    HttpQueue *queue;
    DeliveryJournal *journal; /* NULL outside a burst */
    guint size;
    bool has_journal_failed;
};

SendWindow *send_window_new(const Spool *spool, const Channel *channel)
{
    SendWindow *window = g_new(SendWindow, 1);
    *window = (SendWindow){.spool = spool,
                           .channel = channel,
                           .queue = http_queue_new(channel->type->at_once),
                           .size = MAX_UNRECORDED_SENDS};
    return window;
}

void send_window_free(SendWindow *window)
{
    g_clear_pointer(&window->journal, delivery_journal_close);
    http_queue_free(window->queue);
    g_free(window);
}

HttpQueue *send_window_get_queue(const SendWindow *window)
{
    return window->queue;
}

/* It grows if the HTTP thread has run out of requests, and shrinks by those that it had no time
 * for. So a journal is first needed when no request is in flight. */
static void adapt_size(SendWindow *window, RequestCounts counts)
{
    window->size -= MIN(counts.withdrawn_count, window->size - MAX_UNRECORDED_SENDS);
    if (!counts.in_flight_count && counts.delivered_count >= window->size &&
        window->channel->type->is_delivered_on_2xx && !window->has_journal_failed)
        window->size = MAX_JOURNALED_SENDS;
}

guint send_window_count_free_slots(SendWindow *window, RequestCounts counts)
{
    if (http_queue_has_record_error(window->queue))
        return 0;
    adapt_size(window, counts);
    const guint at_once = window->channel->type->at_once;
    /* Selection passes over the sends in flight, so a large window is refilled when half empty. */
    if (window->size > MAX_UNRECORDED_SENDS)
        return counts.in_flight_count > window->size / 2 ? 0
                                                         : window->size - counts.in_flight_count;
    /* A receiver that answers at once gets several rounds of sends for each commit. */
    const guint size = counts.delivered_count >= at_once / 2 ? window->size : at_once;
    return size - MIN(size, counts.in_flight_count);
}

static void end_burst(SendWindow *window)
{
    window->size = MAX_UNRECORDED_SENDS;
    window->has_journal_failed = false;
    if (!window->journal)
        return;
    http_queue_set_recorder(window->queue, (HttpRecorder){});
    g_clear_pointer(&window->journal, delivery_journal_close);
    delivery_journal_remove(window->spool, window->channel->name);
}

bool send_window_prepare(SendWindow *window, guint request_count)
{
    if (!request_count)
        end_burst(window);
    if (window->journal || window->size == MAX_UNRECORDED_SENDS)
        return true;
    if (request_count > MAX_UNRECORDED_SENDS) {
        window->journal = delivery_journal_create(window->spool, window->channel->name);
        window->has_journal_failed = !window->journal;
    }
    if (window->journal)
        http_queue_set_recorder(
            window->queue,
            (HttpRecorder){delivery_journal_append, window->journal, MAX_UNRECORDED_SENDS});
    else
        window->size = MAX_UNRECORDED_SENDS;
    return window->journal || request_count <= MAX_UNRECORDED_SENDS;
}
