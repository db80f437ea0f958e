#include "agent/delivery/incident_channel_store.h"

#include "agent/store/db.h"

typedef struct {
    const char *channel; /* interned */
    IncidentChannel state;
    bool is_dirty;
} CachedRow;

typedef struct {
    gint64 incident_id;
    GArray *rows; /* of CachedRow */
} CachedIncident;

struct IncidentChannelCache {
    Spool *spool;
    GHashTable *incidents; /* of CachedIncident, by incident_id */
};

static void free_incident(gpointer incident)
{
    g_array_unref(((CachedIncident *)incident)->rows);
    g_free(incident);
}

IncidentChannelCache *incident_channel_cache_new(Spool *spool)
{
    IncidentChannelCache *cache = g_new(IncidentChannelCache, 1);
    *cache = (IncidentChannelCache){
        .spool = spool,
        .incidents = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_incident)};
    return cache;
}

static void write_dirty_rows(gpointer, gpointer value, gpointer spool)
{
    const CachedIncident *incident = value;
    for (guint i = 0; i < incident->rows->len; i++) {
        const CachedRow *row = &g_array_index(incident->rows, CachedRow, i);
        if (row->is_dirty)
            db_run(spool,
                   "INSERT OR FAIL INTO incident_channels (incident_id, channel, problem_count,"
                   " notification_id, is_recovered) VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT"
                   " DO UPDATE SET problem_count = ?3, notification_id = ?4, is_recovered = ?5",
                   DB_INT(incident->incident_id), DB_TEXT(row->channel),
                   DB_INT(row->state.problem_count), DB_INT(row->state.notification_id),
                   DB_INT(row->state.is_recovered));
    }
}

void incident_channel_cache_free(IncidentChannelCache *cache)
{
    g_hash_table_foreach(cache->incidents, write_dirty_rows, cache->spool);
    g_hash_table_unref(cache->incidents);
    g_free(cache);
}

static GArray *load_rows(IncidentChannelCache *cache, gint64 incident_id)
{
    CachedIncident *incident = g_hash_table_lookup(cache->incidents, &incident_id);
    if (incident)
        return incident->rows;
    incident = g_new(CachedIncident, 1);
    *incident = (CachedIncident){incident_id, g_array_new(FALSE, FALSE, sizeof(CachedRow))};
    g_hash_table_insert(cache->incidents, &incident->incident_id, incident);
    sqlite3_stmt *query = db_query(cache->spool,
                                   "SELECT channel, problem_count, notification_id, is_recovered"
                                   " FROM incident_channels WHERE incident_id = ?",
                                   DB_INT(incident_id));
    while (db_next(cache->spool, query)) {
        const CachedRow row = {.channel = g_intern_string(db_text(query, 0)),
                               .state = {.problem_count = sqlite3_column_int64(query, 1),
                                         .notification_id = sqlite3_column_int64(query, 2),
                                         .is_recovered = sqlite3_column_int(query, 3)}};
        g_array_append_val(incident->rows, row);
    }
    return incident->rows;
}

static CachedRow *find_or_add_row(IncidentChannelCache *cache, gint64 incident_id,
                                  const char *channel)
{
    GArray *rows = load_rows(cache, incident_id);
    for (guint i = 0; i < rows->len; i++)
        if (g_str_equal(g_array_index(rows, CachedRow, i).channel, channel))
            return &g_array_index(rows, CachedRow, i);
    const CachedRow row = {.channel = g_intern_string(channel)};
    g_array_append_val(rows, row);
    return &g_array_index(rows, CachedRow, rows->len - 1);
}

IncidentChannel incident_channel_get(IncidentChannelCache *cache, gint64 incident_id,
                                     const char *channel)
{
    return incident_id ? find_or_add_row(cache, incident_id, channel)->state : (IncidentChannel){0};
}

void incident_channel_set(IncidentChannelCache *cache, gint64 incident_id, const char *channel,
                          IncidentChannel state)
{
    CachedRow *row = find_or_add_row(cache, incident_id, channel);
    row->state = state;
    row->is_dirty = true;
}
