#include "agent/operations/search_store.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/events/observation_store.h"
#include "agent/executions/execution_view_store.h"
#include "agent/incidents/incident_store.h"
#include "agent/store/db.h"

/* How far an execution's last event may lie outside the incident that it belongs to. */
constexpr gint64 INCIDENT_MARGIN_MS = 2 * DAY_MS;

typedef struct {
    Spool *spool;
    const char *text;
    gint64 limit;
    GArray *results;
} Search;

static void add_result(const Search *search, SearchResult result)
{
    g_array_append_val(search->results, result);
}

/* The query's columns are those of SearchResult. */
static void add_rows(const Search *search, sqlite3_stmt *row)
{
    while (db_next(search->spool, row))
        add_result(search,
                   (SearchResult){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                  sqlite3_column_int64(row, 2)});
}

static char *strip_braces(const char *text)
{
    const char *start = text + strspn(text, "{}");
    gsize length = strlen(start);
    while (length && strchr("{}", start[length - 1]))
        length--;
    return g_strndup(start, length);
}

static void find_by_observation(const Search *search)
{
    /* Each source may have an observation of one execution under the same id. */
    const gint64 limit = search->limit * (SEEN_BY_AGENT + 1);
    g_autofree char *external_id = strip_braces(search->text);
    g_autoptr(GPtrArray) observations =
        observation_store_list_by_external_id(search->spool, external_id, MIN(limit, G_MAXINT));
    for (guint i = 0; i < observations->len; i++) {
        const gint64 id = ((const Observation *)observations->pdata[i])->execution_id;
        add_result(search, (SearchResult){.execution_id = id, .rank = id});
    }
    static const char SQL[] =
        "SELECT execution_id, 0, execution_id FROM observations WHERE catalog_id = ?1 UNION"
        " SELECT execution_id, 0, execution_id FROM observations"
        " WHERE" DB_IN_EACH_BLOCK("observations") " AND public_key = ?1 ORDER BY 1 DESC LIMIT ?2";
    add_rows(search, db_query(search->spool, SQL, DB_TEXT(search->text), DB_INT(search->limit)));
}

#define SELECT_OF_OUTAGES(condition)                                                               \
    "SELECT 0, n.id, n.created_at FROM notifications AS n"                                         \
    " CROSS JOIN incidents AS i ON i.id = n.incident_id"                                           \
    " CROSS JOIN outages AS o ON o.id = i.outage_id"                                               \
    " WHERE n.execution_id IS NULL AND n.load_id IS NULL AND" condition                            \
    " ORDER BY n.id DESC LIMIT ?2"

static void find_uncorrelated_by_name(const Search *search, const char *name_key)
{
    g_autoptr(GArray) ids = execution_view_list_uncorrelated(search->spool);
    for (guint i = 0, match_count = 0; i < ids->len && match_count < search->limit; i++) {
        const gint64 id = g_array_index(ids, gint64, i);
        g_autoptr(ExecutionView) view = execution_view_get(search->spool, id);
        if (view && g_str_equal(view->load->name_key, name_key)) {
            add_result(search,
                       (SearchResult){.execution_id = id, .rank = view->execution->last_ms});
            match_count++;
        }
    }
}

static void find_by_name(const Search *search)
{
    static const char *const QUERIES[] = {
        "SELECT e.id, 0, e.last_at FROM loads AS l CROSS JOIN executions AS e ON e.id IN (SELECT id"
        " FROM executions WHERE load_id = l.id ORDER BY last_at DESC, id DESC LIMIT ?2)"
        " WHERE l.name_key = ?1",
        "SELECT 0, n.id, n.created_at FROM loads AS l CROSS JOIN notifications AS n ON n.id IN"
        " (SELECT id FROM notifications WHERE execution_id IS NULL AND load_id = l.id"
        "  ORDER BY id DESC LIMIT ?2) WHERE l.name_key = ?1",
        SELECT_OF_OUTAGES(" o.component_key = ?1"),
    };
    g_autofree char *name_key = text_fold(search->text);
    for (gsize i = 0; i < G_N_ELEMENTS(QUERIES); i++)
        add_rows(search,
                 db_query(search->spool, QUERIES[i], DB_TEXT(name_key), DB_INT(search->limit)));
    find_uncorrelated_by_name(search, name_key);
}

static void find_by_server(const Search *search)
{
    g_autofree char *server_key = text_fold(search->text);
    add_rows(search, db_query(search->spool, SELECT_OF_OUTAGES(" o.server_key = ?1"),
                              DB_TEXT(server_key), DB_INT(search->limit)));
}

/* Notifications have no index on incident_id, which would cost each alert a write. */
static void find_by_incident(const Search *search)
{
    g_autofree char *public_id = g_ascii_strdown(search->text, -1);
    g_autoptr(Incident) incident = incident_store_find_latest(search->spool, public_id);
    if (!incident)
        return;
    const gint64 until_ms = incident->closed_ms == NO_NUMBER
                                ? G_MAXINT64
                                : MAX(incident->closed_ms, incident->last_ms) + INCIDENT_MARGIN_MS;
    static const char SQL[] =
        "SELECT e.id, 0, max(n.id) FROM executions AS e"
        " CROSS JOIN notifications AS n ON n.execution_id = e.id AND n.incident_id = ?1"
        " WHERE e.load_id IN (?2, ?3, ?4) AND e.last_at BETWEEN ?5 AND ?6 GROUP BY e.id"
        " UNION ALL SELECT execution_id, id, id FROM notifications WHERE id = ?7"
        " UNION ALL SELECT 0, id, id FROM notifications WHERE execution_id IS NULL"
        " AND load_id IS ?2 AND incident_id = ?1 ORDER BY 3 DESC";
    add_rows(search, db_query(search->spool, SQL, DB_INT(incident->id), DB_ID(incident->load_id),
                              DB_ID(incident->root_load_id), DB_ID(incident->job_load_id),
                              DB_INT(incident->opened_ms - INCIDENT_MARGIN_MS), DB_INT(until_ms),
                              DB_ID(incident->notification_id)));
}

static void find_by_notification(const Search *search)
{
    static const char SQL[] =
        "SELECT execution_id, id, id FROM notifications"
        " WHERE" DB_IN_EACH_BLOCK("notifications") " AND public_id = lower(?)";
    add_rows(search, db_query(search->spool, SQL, DB_TEXT(search->text)));
}

static int compare_results(gconstpointer left, gconstpointer right)
{
    const SearchResult *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    return (a->execution_id < b->execution_id) - (a->execution_id > b->execution_id);
}

/* Sorts the results, and keeps the first `limit` distinct ones. */
static void finalize_results(GArray *results, guint limit)
{
    g_array_sort(results, compare_results);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    guint count = 0;
    for (guint i = 0; i < results->len && count < limit; i++) {
        const SearchResult result = g_array_index(results, SearchResult, i);
        const gint64 key = result.execution_id ? result.execution_id : -result.notification_id;
        if (g_hash_table_add(seen, g_memdup2(&key, sizeof key)))
            g_array_index(results, SearchResult, count++) = result;
    }
    g_array_set_size(results, count);
}

GArray *search_store_find(Spool *spool, const char *text, guint limit)
{
    static void (*const FINDERS[])(const Search *) = {
        find_by_observation, find_by_name, find_by_server, find_by_incident, find_by_notification};
    const Search search = {spool, text, limit, g_array_new(FALSE, FALSE, sizeof(SearchResult))};
    for (gsize i = 0; i < G_N_ELEMENTS(FINDERS) && !search.results->len; i++)
        FINDERS[i](&search);
    finalize_results(search.results, limit);
    return search.results;
}

static gpointer read_notification_row(sqlite3_stmt *row)
{
    NotificationRow *notification = g_new(NotificationRow, 1);
    *notification = (NotificationRow){.id = sqlite3_column_int64(row, 0),
                                      .load_id = sqlite3_column_int64(row, 1),
                                      .created_ms = sqlite3_column_int64(row, 2),
                                      .public_id = g_strdup(db_text(row, 3)),
                                      .summary = g_strdup(db_text(row, 4))};
    return notification;
}

static void free_notification_row(gpointer data)
{
    NotificationRow *notification = data;
    g_free(notification->public_id);
    g_free(notification->summary);
    g_free(notification);
}

GPtrArray *search_store_list_notifications(Spool *spool, const SearchResult *result)
{
    return db_all(spool,
                  db_query(spool,
                           "SELECT id, load_id, created_at, public_id, summary FROM notifications"
                           " WHERE execution_id = ? OR id = ? ORDER BY id",
                           DB_ID(result->execution_id), DB_ID(result->notification_id)),
                  read_notification_row, free_notification_row);
}
