/* Lists the errors of a job, its masters and their children together. */
#include "agent/executions/summary_loader.h"

#include "agent/events/observation_store.h"
#include "agent/executions/execution_store.h"

#include <string.h>

constexpr guint MAX_ERRORS = 10000;
constexpr guint MAX_EXECUTIONS = 10000;
constexpr gsize MAX_ERROR_BYTES = 4 << 20;

typedef struct {
    Event *event;
    gint64 observation_id;
    guint depth;
} TreeError;

typedef struct {
    Spool *spool;
    GHashTable *visited_ids;
    GArray *errors;
    gsize byte_count;
    gint64 omitted_count;
} Traversal;

static void clear_error(gpointer error)
{
    event_free(((TreeError *)error)->event);
}

static void collect_errors(Traversal *traversal, const Observation *observation, guint depth)
{
    g_autoptr(GPtrArray) events =
        observation_store_read_events(traversal->spool, observation, NULL);
    g_ptr_array_set_free_func(events, NULL);
    for (guint i = 0; i < events->len; i++) {
        Event *event = events->pdata[i];
        const bool fits =
            traversal->errors->len < MAX_ERRORS && traversal->byte_count < MAX_ERROR_BYTES;
        if (event->kind == EVENT_ERROR && fits) {
            traversal->byte_count += strlen(event->message);
            g_array_append_vals(traversal->errors, &(TreeError){event, observation->id, depth}, 1);
            continue;
        }
        traversal->omitted_count += event->kind == EVENT_ERROR;
        event_free(event);
    }
}

static void visit_tree(Traversal *traversal, const Execution *execution, guint depth)
{
    if (g_hash_table_size(traversal->visited_ids) >= MAX_EXECUTIONS ||
        !g_hash_table_add(traversal->visited_ids, GSIZE_TO_POINTER(execution->id)))
        return;
    g_autoptr(GPtrArray) observations =
        execution->flags & FLAGS_ANY_ERROR
            ? observation_store_list_of_execution(traversal->spool, execution->id)
            : NULL;
    for (guint i = 0; observations && i < observations->len; i++)
        collect_errors(traversal, observations->pdata[i], depth);
    g_autoptr(GPtrArray) children =
        execution_store_list_children(traversal->spool, execution, MAX_EXECUTIONS);
    for (guint i = 0; i < children->len; i++)
        visit_tree(traversal, children->pdata[i], depth + 1);
}

/* Linking makes no cycle, so the walk ends. */
static Execution *load_outermost(Spool *spool, gint64 id)
{
    Execution *execution = execution_store_get(spool, id);
    for (Execution *parent;
         execution && (parent = execution_store_get(spool, execution->parent_id));) {
        execution_free(execution);
        execution = parent;
    }
    return execution;
}

/* The innermost package comes first, so that an error is listed where it arose. */
static int compare_errors(gconstpointer left, gconstpointer right)
{
    const TreeError *a = left, *b = right;
    if (a->event->at_ms != b->event->at_ms)
        return a->event->at_ms < b->event->at_ms ? -1 : 1;
    return (a->depth < b->depth) - (a->depth > b->depth);
}

/* An error is raised again in each ancestor's handler, and each source records it. */
static bool is_duplicate(GHashTable *listed, const TreeError *error)
{
    const Event *event = error->event;
    const char *package = event->child_package ? event->child_package : event->package;
    const char *origins[] = {event->source_id, package};
    bool is_listed = false;
    for (gsize i = 0; i < G_N_ELEMENTS(origins); i++) {
        if (!origins[i])
            continue;
        char *key = g_strconcat(event->message, "\n", origins[i], "\n", event->task, NULL);
        const TreeError *first = g_hash_table_lookup(listed, key);
        is_listed |= first && first->observation_id != error->observation_id &&
                     event->at_ms - first->event->at_ms <= SOURCE_TIME_TOLERANCE_MS;
        if (is_listed)
            g_free(key);
        else
            g_hash_table_insert(listed, key, (gpointer)error);
    }
    return is_listed;
}

cJSON *summary_list_tree_errors(Spool *spool, const GArray *execution_ids, gint64 *omitted_count)
{
    g_autoptr(GHashTable) visited_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(TreeError));
    g_array_set_clear_func(errors, clear_error);
    Traversal traversal = {.spool = spool, .visited_ids = visited_ids, .errors = errors};
    for (guint i = 0; i < execution_ids->len; i++) {
        g_autoptr(Execution) root = load_outermost(spool, g_array_index(execution_ids, gint64, i));
        if (root)
            visit_tree(&traversal, root, 0);
    }
    g_array_sort(errors, compare_errors);
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cJSON *list = cJSON_CreateArray();
    for (guint i = 0; i < errors->len; i++) {
        const TreeError *error = &g_array_index(errors, TreeError, i);
        if (is_duplicate(listed, error))
            continue;
        cJSON *item = json_append_object(list);
        json_add_time(item, "at", error->event->at_ms);
        json_add_text(item, "package",
                      error->event->child_package ? error->event->child_package
                                                  : error->event->package);
        json_add_text(item, "source", error->event->task);
        json_add_text(item, "message", error->event->message);
    }
    *omitted_count = traversal.omitted_count;
    return list;
}
