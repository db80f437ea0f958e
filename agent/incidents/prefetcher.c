#include "agent/incidents/prefetcher.h"

#include "agent/events/observation_store.h"

/* A larger run is read when it is evaluated, which bounds the memory of a chunk. */
constexpr gint64 MAX_EVENTS = 32;
constexpr gsize MAX_CHUNK_BYTES = 256 << 10;
constexpr guint CHUNK_SIZE = 128;

struct Prefetcher {
    Spool *spool;
    Spool *reader;     /* NULL until needed */
    GThreadPool *pool; /* of one thread; likewise */
    bool keeps_values;
    gint64 batch_size;

    GMutex mutex;          /* for the rest */
    GHashTable *summaries; /* by last_event_id */
    gint64 requested_cursor, done_cursor;
    bool is_running;
};

typedef struct {
    gint64 observation_id, last_event_id;
    GPtrArray *events;
} ChunkItem;

static gsize count_message_bytes(const GPtrArray *events)
{
    gsize byte_count = 0;
    for (guint i = 0; i < events->len; i++) {
        const Event *event = events->pdata[i];
        byte_count += event->message ? strlen(event->message) : 0;
    }
    return byte_count;
}

static void clear_item(gpointer item)
{
    g_clear_pointer(&((ChunkItem *)item)->events, g_ptr_array_unref);
}

/* Returns an array of ChunkItem, which is empty after an error, and advances `cursor`. */
static GArray *read_chunk(const Prefetcher *prefetcher, gint64 *cursor)
{
    GArray *items = g_array_new(FALSE, FALSE, sizeof(ChunkItem));
    g_array_set_clear_func(items, clear_item);
    spool_begin(prefetcher->reader, SPOOL_READ);
    g_autoptr(GPtrArray) observations =
        observation_store_list_updated(prefetcher->reader, cursor, CHUNK_SIZE);
    gsize byte_count = 0;
    for (guint i = 0; i < observations->len && byte_count < MAX_CHUNK_BYTES; i++) {
        const Observation *observation = observations->pdata[i];
        if (observation->event_count > MAX_EVENTS)
            continue;
        g_autoptr(GPtrArray) read_errors = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GPtrArray) events =
            observation_store_read_events(prefetcher->reader, observation, read_errors);
        byte_count += count_message_bytes(events);
        if (!read_errors->len)
            g_array_append_vals(
                items,
                &(ChunkItem){observation->id, observation->last_event_id, g_steal_pointer(&events)},
                1);
    }
    if (!spool_commit(prefetcher->reader, nullptr))
        g_array_set_size(items, 0);
    return items;
}

/* Diagnosis follows the transaction, as an open one keeps the write-ahead log from restarting. */
static void summarize_chunk(Prefetcher *prefetcher, gint64 *cursor)
{
    g_autoptr(GArray) items = read_chunk(prefetcher, cursor);
    for (guint i = 0; i < items->len; i++) {
        ChunkItem *item = &g_array_index(items, ChunkItem, i);
        RunSummary *summary =
            run_summary_from_events(g_steal_pointer(&item->events), item->observation_id,
                                    &(SummaryOptions){.keeps_values = prefetcher->keeps_values});
        g_mutex_lock(&prefetcher->mutex);
        g_hash_table_insert(prefetcher->summaries, GSIZE_TO_POINTER(item->last_event_id), summary);
        g_mutex_unlock(&prefetcher->mutex);
    }
}

static void run_prefetch(gpointer data, gpointer)
{
    Prefetcher *prefetcher = data;
    g_mutex_lock(&prefetcher->mutex);
    for (bool has_rows = true;
         has_rows &&
         prefetcher->done_cursor < prefetcher->requested_cursor + (2 * prefetcher->batch_size);) {
        const gint64 old_cursor = MAX(prefetcher->done_cursor, prefetcher->requested_cursor);
        gint64 cursor = old_cursor;
        g_mutex_unlock(&prefetcher->mutex);
        summarize_chunk(prefetcher, &cursor);
        g_mutex_lock(&prefetcher->mutex);
        prefetcher->done_cursor = cursor;
        has_rows = cursor > old_cursor;
    }
    prefetcher->is_running = false;
    g_mutex_unlock(&prefetcher->mutex);
}

Prefetcher *prefetcher_new(Spool *spool, bool keeps_values, guint batch_size)
{
    Prefetcher *prefetcher = g_new(Prefetcher, 1);
    *prefetcher = (Prefetcher){.spool = spool,
                               .keeps_values = keeps_values,
                               .batch_size = batch_size,
                               .summaries = g_hash_table_new_full(nullptr, nullptr, nullptr,
                                                                  (GDestroyNotify)run_summary_free),
                               .requested_cursor = -1};
    g_mutex_init(&prefetcher->mutex);
    return prefetcher;
}

void prefetcher_free(Prefetcher *prefetcher)
{
    if (prefetcher->pool)
        g_thread_pool_free(prefetcher->pool, FALSE, TRUE);
    g_clear_pointer(&prefetcher->reader, spool_close);
    g_hash_table_unref(prefetcher->summaries);
    g_mutex_clear(&prefetcher->mutex);
    g_free(prefetcher);
}

bool prefetcher_request(Prefetcher *prefetcher, gint64 cursor)
{
    if (!prefetcher->reader)
        prefetcher->reader = spool_open_reader(prefetcher->spool);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&prefetcher->mutex);
    if (!prefetcher->reader || cursor <= prefetcher->requested_cursor)
        return false;
    if (!prefetcher->pool)
        prefetcher->pool = g_thread_pool_new(run_prefetch, nullptr, 1, TRUE, nullptr);
    prefetcher->requested_cursor = cursor;
    if (!prefetcher->is_running)
        g_thread_pool_push(prefetcher->pool, prefetcher, nullptr);
    prefetcher->is_running = true;
    return true;
}

bool prefetcher_is_behind(Prefetcher *prefetcher)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&prefetcher->mutex);
    return prefetcher->is_running &&
           prefetcher->done_cursor < prefetcher->requested_cursor + prefetcher->batch_size;
}

RunSummary *prefetcher_take_summary(Prefetcher *prefetcher, gint64 last_event_id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&prefetcher->mutex);
    gpointer summary = nullptr;
    g_hash_table_steal_extended(prefetcher->summaries, GSIZE_TO_POINTER(last_event_id), nullptr,
                                &summary);
    return summary;
}

static gboolean is_up_to_cursor(gpointer last_event_id, gpointer, gpointer cursor)
{
    return GPOINTER_TO_SIZE(last_event_id) <= GPOINTER_TO_SIZE(cursor);
}

void prefetcher_discard(Prefetcher *prefetcher, gint64 cursor)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&prefetcher->mutex);
    g_hash_table_foreach_remove(prefetcher->summaries, is_up_to_cursor, GSIZE_TO_POINTER(cursor));
}
