#include "agent/http/queue.h"

#include "agent/base/clock.h"

/* After a longer wait, the reasons for sending may no longer hold. */
constexpr int MAX_QUEUED_MS = 250;
/* How long a success waits for others, to be recorded together with them. */
constexpr int MAX_RECORD_DELAY_MS = 5;

struct HttpQueue {
    guint max_active_count;
    HttpRecorder recorder;
    gint has_record_error;
    guint reported_failure_count; /* the owner's: failures whose callback has run */

    /* Only the transfer thread uses these. */
    GQueue pending;
    guint active_count, failure_count;
    GPtrArray *unrecorded; /* of successful Transfer */
    gint64 record_due_ms;
};

HttpQueue *http_queue_new(guint max_active_count)
{
    HttpQueue *queue = g_new(HttpQueue, 1);
    *queue = (HttpQueue){.max_active_count = max_active_count, .unrecorded = g_ptr_array_new()};
    return queue;
}

void http_queue_free(HttpQueue *queue)
{
    g_queue_clear(&queue->pending);
    g_ptr_array_unref(queue->unrecorded);
    g_free(queue);
}

void http_queue_set_recorder(HttpQueue *queue, HttpRecorder recorder)
{
    queue->recorder = recorder;
    g_atomic_int_set(&queue->has_record_error, 0);
}

bool http_queue_has_record_error(const HttpQueue *queue)
{
    return g_atomic_int_get(&queue->has_record_error);
}

void http_queue_note_request(const HttpQueue *queue, Transfer *transfer)
{
    transfer->known_failure_count = queue->reported_failure_count;
}

void http_queue_note_callback(HttpQueue *queue, const Transfer *transfer)
{
    queue->reported_failure_count += transfer_has_failed(transfer);
}

void http_queue_push(HttpQueue *queue, Transfer *transfer)
{
    g_queue_push_tail(&queue->pending, transfer);
}

static void record_if_due(HttpQueue *queue, gint64 now_ms, GPtrArray *ended)
{
    GPtrArray *unrecorded = queue->unrecorded;
    if (!unrecorded->len ||
        (unrecorded->len + queue->max_active_count <= queue->recorder.max_unrecorded_count &&
         (queue->active_count || queue->pending.length) && now_ms < queue->record_due_ms))
        return;
    g_autofree void **contexts = g_new(void *, unrecorded->len);
    for (guint i = 0; i < unrecorded->len; i++)
        contexts[i] = ((Transfer *)unrecorded->pdata[i])->context;
    if (!queue->recorder.record(queue->recorder.data, contexts, unrecorded->len))
        g_atomic_int_set(&queue->has_record_error, 1);
    g_ptr_array_extend(ended, unrecorded, nullptr, nullptr);
    g_ptr_array_set_size(unrecorded, 0);
}

static bool must_withdraw(const HttpQueue *queue, const Transfer *transfer, gint64 now_ms)
{
    return queue->failure_count != transfer->known_failure_count ||
           now_ms - transfer->queued_ms > MAX_QUEUED_MS || http_queue_has_record_error(queue);
}

Transfer *http_queue_poll(HttpQueue *queue, GPtrArray *ended)
{
    record_if_due(queue, clock_steady_ms(), ended);
    const gint64 now_ms = clock_steady_ms();
    while (queue->pending.head && must_withdraw(queue, queue->pending.head->data, now_ms)) {
        Transfer *transfer = g_queue_pop_head(&queue->pending);
        transfer->is_withdrawn = true;
        g_ptr_array_add(ended, transfer);
    }
    if (!queue->pending.head || queue->active_count == queue->max_active_count)
        return nullptr;
    queue->active_count++;
    return g_queue_pop_head(&queue->pending);
}

void http_queue_finish(HttpQueue *queue, Transfer *transfer, GPtrArray *ended)
{
    const bool has_failed = transfer_has_failed(transfer);
    queue->active_count--;
    queue->failure_count += has_failed;
    if (!queue->unrecorded->len)
        queue->record_due_ms = clock_steady_ms() + MAX_RECORD_DELAY_MS;
    g_ptr_array_add(has_failed || !queue->recorder.record ? ended : queue->unrecorded, transfer);
}

int http_queue_get_timeout_ms(const HttpQueue *queue)
{
    if (queue->unrecorded->len)
        return MAX_RECORD_DELAY_MS;
    return queue->pending.length ? MAX_QUEUED_MS : G_MAXINT;
}
