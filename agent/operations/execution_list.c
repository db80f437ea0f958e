#include "agent/operations/execution_list.h"

#include "agent/base/clock.h"

/* The latest execution of one load that the listing has yet to take. */
typedef struct {
    gint64 load_id; /* 0 for an uncorrelated execution, which has no successor */
    ExecutionPosition position;
} Cursor;

static int compare_cursors(gconstpointer left, gconstpointer right, gpointer)
{
    return execution_position_compare(((const Cursor *)left)->position,
                                      ((const Cursor *)right)->position);
}

static void insert_cursor(GSequence *cursors, const ExecutionQuery *query, Cursor cursor)
{
    if (cursor.position.id && cursor.position.last_ms >= query->since_ms)
        g_sequence_insert_sorted(cursors, g_memdup2(&cursor, sizeof cursor), compare_cursors, NULL);
}

static void advance_cursor(Spool *spool, const ExecutionQuery *query, GSequence *cursors,
                           Cursor cursor)
{
    cursor.position =
        history_store_find_previous(spool, cursor.load_id, query->filter, cursor.position);
    insert_cursor(cursors, query, cursor);
}

static void insert_uncorrelated(Spool *spool, const ExecutionQuery *query, GSequence *cursors)
{
    g_autoptr(GArray) ids = execution_view_list_uncorrelated(spool);
    for (guint i = 0, match_count = 0; i < ids->len && match_count < query->limit; i++) {
        g_autoptr(ExecutionView) view = execution_view_get(spool, g_array_index(ids, gint64, i));
        if (!view)
            continue;
        const Target target = load_get_target(view->load);
        const ExecutionPosition position = {view->execution->last_ms, view->execution->id};
        if (execution_position_compare(position, query->before) > 0 &&
            scope_concerns(query->scope, &target) &&
            history_filter_matches(query->filter, view->execution)) {
            insert_cursor(cursors, query, (Cursor){.position = position});
            match_count++;
        }
    }
}

/* Merging the loads' own orders spares the spool an index that every event would change. */
GPtrArray *execution_list_find(Spool *spool, const ExecutionQuery *query)
{
    g_autoptr(GSequence) cursors = g_sequence_new(g_free);
    for (guint i = 0; i < query->loads->len; i++)
        advance_cursor(spool, query, cursors,
                       (Cursor){((const Load *)query->loads->pdata[i])->id, query->before});
    if (query->scope)
        insert_uncorrelated(spool, query, cursors);
    GPtrArray *views = g_ptr_array_new_with_free_func((GDestroyNotify)execution_view_free);
    while (views->len < query->limit && !g_sequence_is_empty(cursors)) {
        const Cursor cursor = *(Cursor *)g_sequence_get(g_sequence_get_begin_iter(cursors));
        g_sequence_remove(g_sequence_get_begin_iter(cursors));
        if (cursor.load_id)
            advance_cursor(spool, query, cursors, cursor);
        g_autoptr(ExecutionView) view = execution_view_get(spool, cursor.position.id);
        if (view && (query->includes_jobs_failed_by_child ||
                     !(view->execution->flags & FLAG_FAILED_BY_CHILD))) {
            execution_view_ensure_totals(spool, view);
            g_ptr_array_add(views, g_steal_pointer(&view));
        }
    }
    return views;
}

static void add_flag_if_set(cJSON *item, const char *key, bool is_set)
{
    if (is_set)
        cJSON_AddTrueToObject(item, key);
}

cJSON *execution_to_outline_json(const Execution *execution)
{
    cJSON *item = cJSON_CreateObject();
    json_add_text(item, "run", execution->public_key);
    json_add_text(item, "status", execution_get_status_name(execution));
    json_add_time(item, "started_at", execution->started_ms);
    json_add_time(item, "last_at", execution->last_ms);
    add_flag_if_set(item, "is_open", history_filter_matches(FILTER_RUNNING, execution));
    add_flag_if_set(item, "is_hung", history_filter_matches(FILTER_HUNG, execution));
    add_flag_if_set(item, "is_unusual", history_filter_matches(FILTER_UNUSUAL, execution));
    add_flag_if_set(item, "is_interactive", execution->flags & FLAG_INTERACTIVE);
    add_flag_if_set(item, "is_ignored", execution->flags & FLAG_IGNORED);
    add_flag_if_set(item, "has_failed_step", execution_has_tolerated_failure(execution));
    return item;
}

static gint64 get_duration_ms(const Execution *execution)
{
    return history_filter_matches(FILTER_RUNNING, execution)
               ? MAX(clock_wall_ms() - execution->first_ms, 0)
               : execution->duration_ms;
}

static cJSON *rows_to_json(const Execution *execution)
{
    static const char *const KEYS[ROWS_KINDS] = {"read", "loaded", "rejected"};
    g_autoptr(cJSON) rows = cJSON_CreateObject();
    bool has_count = false;
    for (RowsKind kind = 0; kind < ROWS_KINDS; kind++) {
        json_add_integer(rows, KEYS[kind], execution->rows[kind]);
        has_count |= execution->rows[kind] != NO_NUMBER;
    }
    cJSON *reasons = cJSON_Parse(execution->reject_reasons);
    cJSON_AddItemToObject(rows, "reasons", reasons ? reasons : cJSON_CreateObject());
    return has_count ? g_steal_pointer(&rows) : cJSON_CreateNull();
}

cJSON *execution_view_to_json(const ExecutionView *view)
{
    const Execution *execution = view->execution;
    const Load *load = view->load;
    cJSON *item = execution_to_outline_json(execution);
    json_add_integer(item, "load", load->id ? load->id : NO_NUMBER);
    json_add_text(item, "package", load->name);
    json_add_text(item, "server", load->server);
    json_add_text(item, "job", execution->job);
    json_add_text(item, "project", load->project);
    json_add_text(item, "environment", execution->environment);
    json_add_text(item, "seen_by", SEEN_BY_NAMES[execution->source]);
    json_add_text(item, "execution_id", execution->external_id);
    json_add_integer(item, "duration_ms", get_duration_ms(execution));
    json_add_text(item, "cause", execution->cause);
    cJSON_AddItemToObject(item, "rows", rows_to_json(execution));
    return item;
}

cJSON *execution_list_to_json(const GPtrArray *views)
{
    cJSON *list = cJSON_CreateArray();
    for (guint i = 0; i < views->len; i++)
        cJSON_AddItemToArray(list, execution_view_to_json(views->pdata[i]));
    return list;
}
