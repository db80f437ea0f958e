#include "agent/http/transfer_thread.h"

#include "agent/base/clock.h"
#include "agent/http/queue.h"

struct TransferThread {
    GThread *thread;
    GAsyncQueue *submitted, *ended;
    gint must_stop;

    /* Only the thread uses these, apart from curl_multi_wakeup. */
    CURLM *multi;
    GHashTable *active; /* a set of Transfer */
    GPtrArray *queues;  /* each HttpQueue that a transfer has named */
};

static void activate_transfer(TransferThread *thread, Transfer *transfer)
{
    transfer_begin(transfer);
    g_hash_table_add(thread->active, transfer);
    curl_multi_add_handle(thread->multi, transfer->easy);
}

static void start_transfers(TransferThread *thread, GPtrArray *ended)
{
    for (Transfer *transfer; (transfer = g_async_queue_try_pop(thread->submitted));) {
        HttpQueue *queue = transfer->request.queue;
        if (!queue) {
            activate_transfer(thread, transfer);
            continue;
        }
        if (!g_ptr_array_find(thread->queues, queue, nullptr))
            g_ptr_array_add(thread->queues, queue);
        http_queue_push(queue, transfer);
    }
    for (guint i = 0; i < thread->queues->len; i++)
        for (Transfer *transfer; (transfer = http_queue_poll(thread->queues->pdata[i], ended));)
            activate_transfer(thread, transfer);
}

/* Returns whether a transfer has finished. */
static bool advance_transfers(TransferThread *thread, GPtrArray *ended)
{
    const guint old_active_count = g_hash_table_size(thread->active);
    int count = 0;
    curl_multi_perform(thread->multi, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(thread->multi, &count));) {
        const CURLcode result = message->data.result;
        Transfer *transfer = nullptr;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        curl_multi_remove_handle(thread->multi, transfer->easy);
        g_hash_table_remove(thread->active, transfer);
        transfer_end(transfer, result);
        if (transfer->request.queue)
            http_queue_finish(transfer->request.queue, transfer, ended);
        else
            g_ptr_array_add(ended, transfer);
    }
    return g_hash_table_size(thread->active) < old_active_count;
}

/* Under one lock, so that the receiving thread wakes once. */
static void push_ended(TransferThread *thread, GPtrArray *ended)
{
    g_async_queue_lock(thread->ended);
    for (guint i = 0; i < ended->len; i++)
        g_async_queue_push_unlocked(thread->ended, ended->pdata[i]);
    g_async_queue_unlock(thread->ended);
    g_ptr_array_set_size(ended, 0);
}

static void wait_for_activity(const TransferThread *thread)
{
    int timeout_ms = MINUTE_MS;
    for (guint i = 0; i < thread->queues->len; i++)
        timeout_ms = MIN(timeout_ms, http_queue_get_timeout_ms(thread->queues->pdata[i]));
    curl_multi_poll(thread->multi, nullptr, 0, timeout_ms, nullptr);
}

static gpointer run_transfers(gpointer data)
{
    TransferThread *thread = data;
    g_autoptr(GPtrArray) ended = g_ptr_array_new();
    while (!g_atomic_int_get(&thread->must_stop)) {
        start_transfers(thread, ended);
        const bool has_any_finished = advance_transfers(thread, ended);
        push_ended(thread, ended);
        if (!has_any_finished)
            wait_for_activity(thread);
    }
    return nullptr;
}

TransferThread *transfer_thread_new(GAsyncQueue *ended)
{
    TransferThread *thread = g_new(TransferThread, 1);
    *thread = (TransferThread){.submitted = g_async_queue_new(),
                               .ended = ended,
                               .multi = curl_multi_init(),
                               .active = g_hash_table_new(nullptr, nullptr),
                               .queues = g_ptr_array_new()};
    /* By default the pool shrinks with the number of transfers, and bursts would reconnect. */
    curl_multi_setopt(thread->multi, CURLMOPT_MAXCONNECTS, 64L);
    thread->thread = g_thread_new("http", run_transfers, thread);
    return thread;
}

static void remove_handle(gpointer transfer, gpointer, gpointer multi)
{
    curl_multi_remove_handle(multi, ((Transfer *)transfer)->easy);
}

void transfer_thread_free(TransferThread *thread)
{
    g_atomic_int_set(&thread->must_stop, 1);
    curl_multi_wakeup(thread->multi);
    g_thread_join(thread->thread);
    g_hash_table_foreach(thread->active, remove_handle, thread->multi);
    curl_multi_cleanup(thread->multi);
    g_hash_table_unref(thread->active);
    g_ptr_array_unref(thread->queues);
    g_async_queue_unref(thread->submitted);
    g_free(thread);
}

void transfer_thread_start(TransferThread *thread, Transfer *transfer)
{
    g_async_queue_lock(thread->submitted);
    g_async_queue_push_unlocked(thread->submitted, transfer);
    /* A wake-up is a system call, and the one for an earlier transfer covers this one. */
    const bool is_first = g_async_queue_length_unlocked(thread->submitted) == 1;
    g_async_queue_unlock(thread->submitted);
    if (is_first)
        curl_multi_wakeup(thread->multi);
}
