#include "agent/events/observation_store.h"

#include "agent/base/text.h"
#include "agent/store/db_record.h"

#define UPDATED_COLUMNS(X)                                                                         \
    X(NUMBER, flags, flags)                                                                        \
    X(NUMBER, first_at, first_ms)                                                                  \
    X(NUMBER, last_at, last_ms)                                                                    \
    X(NUMBER, started_at, started_ms)                                                              \
    X(NUMBER, finished_at, finished_ms)                                                            \
    X(NUMBER, last_error_at, last_error_ms)                                                        \
    X(NUMBER, recorded_at, recorded_ms)                                                            \
    X(NUMBER, event_count, event_count)                                                            \
    X(NUMBER, last_event_id, last_event_id)                                                        \
    X(TEXT, catalog_id, catalog_id)                                                                \
    X(TEXT, parent_external_id, parent_external_id)                                                \
    X(TEXT, project, project)                                                                      \
    X(TEXT, project_key, project_key)                                                              \
    X(TEXT, environment, environment)                                                              \
    X(TEXT, environment_key, environment_key)                                                      \
    X(TEXT, job_id, job_id)
#define COLUMNS(X)                                                                                 \
    X(NUMBER, execution_id, execution_id)                                                          \
    X(TEXT, public_key, public_key)                                                                \
    X(NUMBER, source, source)                                                                      \
    X(TEXT, server, server)                                                                        \
    X(TEXT, package, package)                                                                      \
    X(TEXT, package_key, package_key)                                                              \
    X(NUMBER, name_hash, name_hash)                                                                \
    X(TEXT, external_id, external_id)                                                              \
    X(NUMBER, external_id_hash, external_id_hash)                                                  \
    X(NUMBER, stored_at, stored_ms)                                                                \
    UPDATED_COLUMNS(X)
#define SELECT DB_SELECT("observations", COLUMNS)

/* How many observations with one id a lookup considers. */
constexpr int MAX_GENERATIONS = 16;

DB_DEFINE_READER(read_observation, Observation, COLUMNS)

#define list_observations(spool, ...)                                                              \
    db_all(spool, db_query(spool, __VA_ARGS__), read_observation, (GDestroyNotify)observation_free)

Observation *observation_store_get(Spool *spool, gint64 id)
{
    return db_one(spool, db_query(spool, SELECT " WHERE id = ?", DB_INT(id)), read_observation);
}

GPtrArray *observation_store_list_of_execution(Spool *spool, gint64 execution_id)
{
    return list_observations(spool,
                             SELECT " WHERE id = ?1 AND +execution_id = ?1 UNION ALL " SELECT
                                    " WHERE execution_id = ?1 AND execution_id <> id ORDER BY 1",
                             DB_INT(execution_id));
}

GPtrArray *observation_store_list_by_external_id(Spool *spool, const char *external_id, guint limit)
{
    return list_observations(spool, SELECT " WHERE external_id_hash = ? ORDER BY +id DESC LIMIT ?",
                             DB_INT(compute_external_id_hash(external_id)), DB_INT(limit));
}

static GPtrArray *list_by_id_and_name(Spool *spool, const char *external_id, gint64 name_hash)
{
    return list_observations(
        spool, SELECT " WHERE external_id_hash = ? AND name_hash = ? ORDER BY id DESC LIMIT ?",
        DB_INT(compute_external_id_hash(external_id)), DB_INT(name_hash), DB_INT(MAX_GENERATIONS));
}

GPtrArray *observation_store_list_generations(Spool *spool, const Event *event)
{
    g_autofree char *key = event_compute_name_key(event->package, event->package_digest);
    return list_by_id_and_name(
        spool, event->execution_id,
        compute_name_hash(event->server, key, event->seen_by == SEEN_BY_AGENT));
}

GPtrArray *observation_store_list_by_id_on_server(Spool *spool, const char *server,
                                                  const char *external_id, gint64 name_hash)
{
    if (name_hash)
        return list_by_id_and_name(spool, external_id, name_hash);
    return list_observations(spool,
                             SELECT " WHERE external_id_hash = ? AND server = ? COLLATE NOCASE"
                                    " ORDER BY name_hash DESC, id DESC LIMIT ?",
                             DB_INT(compute_external_id_hash(external_id)), DB_TEXT(server),
                             DB_INT(MAX_GENERATIONS));
}

GPtrArray *observation_store_list_by_time(Spool *spool, gint64 name_hash, SeenBy source,
                                          gint64 since_ms, guint limit)
{
    return list_observations(
        spool,
        "SELECT * FROM (" SELECT " WHERE name_hash = ?1 AND source = ?2 AND last_at >= ?3"
        " ORDER BY last_at LIMIT ?4) UNION ALL SELECT * FROM (" SELECT
        " WHERE name_hash = ?1 AND source = ?2 AND last_at < ?3 ORDER BY last_at DESC LIMIT 2)",
        DB_INT(name_hash), DB_INT(source), DB_INT(since_ms), DB_INT(limit));
}

GPtrArray *observation_store_list_by_catalog_name(Spool *spool, const char *catalog_id,
                                                  gint64 name_hash, gint64 until_ms)
{
    return list_observations(spool,
                             SELECT " WHERE catalog_id = ? AND name_hash = ? AND first_at <= ?"
                                    " ORDER BY first_at DESC LIMIT ?",
                             DB_TEXT(catalog_id), DB_INT(name_hash), DB_INT(until_ms),
                             DB_INT(MAX_GENERATIONS));
}

#define BY_CATALOG_ID                                                                              \
    SELECT " WHERE catalog_id = ?1 AND source = ?2 AND first_at BETWEEN ?3 AND ?4"                 \
           " AND (?5 IS NULL OR server = ?5 COLLATE NOCASE) AND (?6 IS NULL OR package_key = ?6)"  \
           " ORDER BY first_at"

GPtrArray *observation_store_list_by_catalog_id(Spool *spool, const CatalogQuery *query)
{
    return list_observations(
        spool, query->is_descending ? BY_CATALOG_ID " DESC LIMIT ?7" : BY_CATALOG_ID " LIMIT ?7",
        DB_TEXT(query->catalog_id), DB_INT(query->source), DB_INT(query->from_ms),
        DB_INT(query->until_ms), DB_TEXT(query->server), DB_TEXT(query->package_key),
        DB_INT(query->limit));
}

bool observation_store_has_unread(Spool *spool, gint64 name_hash, gint64 since_ms)
{
    const gint64 cursor = observation_store_get_cursor(spool);
    for (SeenBy source = SEEN_BY_PACKAGE; source <= SEEN_BY_AGENT; source++)
        if (db_int(spool,
                   "SELECT 1 FROM observations WHERE name_hash = ? AND source = ? AND last_at >= ?"
                   " AND last_event_id > ?",
                   DB_INT(name_hash), DB_INT(source), DB_INT(since_ms), DB_INT(cursor)))
            return true;
    return false;
}

GPtrArray *observation_store_list_updated(Spool *spool, gint64 *cursor, guint limit)
{
    const gint64 after_id = *cursor;
    *cursor =
        MAX(after_id,
            db_int(spool,
                   "SELECT max(id) FROM (SELECT id FROM events WHERE id > ? ORDER BY id LIMIT ?)",
                   DB_INT(after_id), DB_INT(limit)));
    return list_observations(
        spool,
        DB_SELECT(
            "(SELECT id AS event_id, observation_id FROM events WHERE id > ? AND id <= ?)",
            COLUMNS) " CROSS JOIN observations ON id = observation_id AND last_event_id = event_id",
        DB_INT(after_id), DB_INT(*cursor));
}

gint64 observation_store_get_next_id(Spool *spool)
{
    return db_int(spool, "SELECT max(id) FROM observations") + 1;
}

gint64 observation_store_get_next_event_id(Spool *spool)
{
    const gint64 last_id = db_int(spool, "SELECT max(id) FROM events");
    const gint64 cursor = observation_store_get_cursor(spool);
    return MAX(last_id, cursor) + 1;
}

gint64 observation_store_get_cursor(Spool *spool)
{
    g_autofree char *text = spool_get_state(spool, STATE_EVENT_CURSOR);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

void observation_store_set_cursor(Spool *spool, gint64 cursor)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, cursor);
    spool_set_state(spool, STATE_EVENT_CURSOR, text);
}

void observation_store_save(Spool *spool, const Observation *record, bool is_new)
{
    if (is_new)
        db_insert_record(spool, "observations", COLUMNS);
    else
        db_update_record(spool, "observations", stored_at, stored_ms, UPDATED_COLUMNS);
}

void observation_store_set_execution(Spool *spool, Observation *observation, gint64 execution_id)
{
    observation->execution_id = execution_id;
    db_run(spool, "UPDATE OR FAIL observations SET execution_id = ? WHERE id = ?",
           DB_INT(execution_id), DB_INT(observation->id));
}

guint observation_store_get_server_sources(Spool *spool, const char *server)
{
    g_autofree char *key = text_fold(server);
    return db_int(spool, "SELECT source_mask FROM server_sources WHERE server_key = ?",
                  DB_TEXT(key));
}

void observation_store_add_server_sources(Spool *spool, const char *server, guint source_mask)
{
    g_autofree char *key = text_fold(server);
    db_run(spool,
           "INSERT OR FAIL INTO server_sources VALUES (?1, ?2) ON CONFLICT DO UPDATE"
           " SET source_mask = source_mask | ?2 WHERE source_mask | ?2 <> source_mask",
           DB_TEXT(key), DB_INT(source_mask));
}

void observation_store_append_events(Spool *spool, const Observation *observation,
                                     const char *bodies)
{
    db_run(spool, "INSERT OR FAIL INTO events (id, observation_id, bodies) VALUES (?, ?, ?)",
           DB_INT(observation->last_event_id), DB_INT(observation->id), DB_TEXT(bodies));
}

static int compare_event_times(gconstpointer left, gconstpointer right)
{
    const gint64 a = (*(Event *const *)left)->at_ms, b = (*(Event *const *)right)->at_ms;
    return (a > b) - (a < b);
}

GPtrArray *observation_store_read_events(Spool *spool, const Observation *observation,
                                         GPtrArray *errors)
{
    GPtrArray *events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    sqlite3_stmt *row = db_query(
        spool, "SELECT bodies FROM events WHERE observation_id = ? AND id <= ? ORDER BY id",
        DB_INT(observation->id), DB_INT(observation->last_event_id));
    while (db_next(spool, row)) {
        g_autofree char *bodies = g_strdup(db_text(row, 0));
        for (char *line = bodies, *next; line && *line; line = next) {
            next = strchr(line, '\n');
            if (next)
                *next++ = '\0';
            g_autoptr(GError) error = NULL;
            Event *event = event_load(line, &error);
            if (event)
                g_ptr_array_add(events, event);
            else if (errors)
                g_ptr_array_add(errors, g_strdup(error->message));
        }
    }
    /* The sort is stable, so simultaneous events keep their order of arrival. */
    g_ptr_array_sort(events, compare_event_times);
    return events;
}

GArray *observation_store_list_ids(Spool *spool, gint64 after_id, guint limit)
{
    return db_ids(spool,
                  db_query(spool, "SELECT id FROM observations WHERE id > ? ORDER BY id LIMIT ?",
                           DB_INT(after_id), DB_INT(limit)));
}

gint64 observation_store_get_first_id(Spool *spool)
{
    return db_int(spool, "SELECT min(id) FROM observations");
}
