#include "agent/service/sync_tracker.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"

typedef struct {
    SyncedUntil *servers; /* in the order of the [server] sections */
    gint64 taken_ms;      /* stands for a server that has no section */
} Snapshot;

struct SyncTracker {
    const Workers *workers;
    GHashTable *server_numbers; /* folded name to index + 1 */
    Snapshot stored, processed;
    bool is_processing;
};

SyncTracker *sync_tracker_new(const Workers *workers)
{
    const guint server_count = workers->settings->servers->len;
    SyncTracker *tracker = g_new(SyncTracker, 1);
    *tracker = (SyncTracker){.workers = workers,
                             .server_numbers =
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                             .stored.servers = g_new0(SyncedUntil, server_count),
                             .processed.servers = g_new0(SyncedUntil, server_count)};
    for (guint i = 0; i < server_count; i++)
        g_hash_table_insert(tracker->server_numbers, text_fold(workers->settings->server_names[i]),
                            GUINT_TO_POINTER(i + 1));
    return tracker;
}

void sync_tracker_free(SyncTracker *tracker)
{
    g_hash_table_unref(tracker->server_numbers);
    g_free(tracker->stored.servers);
    g_free(tracker->processed.servers);
    g_free(tracker);
}

void sync_tracker_begin_processing(SyncTracker *tracker)
{
    const GPtrArray *server_workers = tracker->workers->server_workers;
    for (guint i = 0; i < server_workers->len; i++)
        tracker->stored.servers[i] = server_worker_get_synced_until(server_workers->pdata[i]);
    tracker->stored.taken_ms = clock_wall_ms();
    tracker->is_processing = true;
}

void sync_tracker_end_processing(SyncTracker *tracker, bool has_processed_all)
{
    tracker->is_processing = false;
    if (!has_processed_all)
        return;
    const Snapshot outdated = tracker->processed;
    tracker->processed = tracker->stored;
    tracker->stored = outdated;
}

gint64 sync_tracker_get_synced_until(const void *context, const char *server, SeenBy source)
{
    const SyncTracker *tracker = context;
    const Snapshot *snapshot = tracker->is_processing ? &tracker->stored : &tracker->processed;
    g_autofree char *server_key = text_fold(server);
    const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(tracker->server_numbers, server_key));
    if (!number)
        return tracker->is_processing ? clock_wall_ms() : snapshot->taken_ms;
    const SyncedUntil *synced_until = &snapshot->servers[number - 1];
    if (source < SEEN_BY_CATALOG)
        return synced_until->outbox_ms;
    return synced_until->sources_ms[source == SEEN_BY_AGENT ? SOURCE_AGENT : SOURCE_CATALOG];
}
