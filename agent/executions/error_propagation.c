#include "agent/executions/error_propagation.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"

/* The master's handler runs as soon as the child's has returned. */
constexpr gint64 MAX_PROPAGATION_DELAY_MS = SECOND_MS;

static bool is_traceable_error(const Event *event)
{
    return event->kind == EVENT_ERROR && event->source_id;
}

static const Event *find_last_error(const GPtrArray *events)
{
    for (guint i = events->len; i-- > 0;)
        if (is_traceable_error(events->pdata[i]))
            return events->pdata[i];
    return NULL;
}

gint64 error_propagation_compute_hash(const char *server_key, const Event *event)
{
    return is_traceable_error(event) ? text_hash(server_key, event->source_id, event->message, NULL)
                                     : 0;
}

gint64 error_propagation_compute_last_hash(const char *server_key, const GPtrArray *events)
{
    const Event *error = find_last_error(events);
    return error ? error_propagation_compute_hash(server_key, error) : 0;
}

static bool has_copy(const GPtrArray *events, const Event *error)
{
    for (guint i = 0; i < events->len; i++) {
        const Event *event = events->pdata[i];
        if (is_traceable_error(event) &&
            ABS(event->at_ms - error->at_ms) <= MAX_PROPAGATION_DELAY_MS &&
            g_str_equal(event->source_id, error->source_id) &&
            g_str_equal(event->message, error->message) &&
            (!event->machine || !error->machine ||
             text_equal_folded(event->machine, error->machine)))
            return true;
    }
    return false;
}

/* Packages that were copied from one file share their source ids, and can fail together. So a
 * master that logs steps must have had one open, not the failed task, from `started_ms` to `error`.
 */
static bool has_calling_step(const GPtrArray *events, gint64 started_ms, const Event *error)
{
    g_autoptr(GHashTable) open_steps = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_steps = false;
    for (guint i = 0; i < events->len; i++) {
        const Event *event = events->pdata[i];
        char *step = event->source_id ? event->source_id : event->task;
        has_steps |= event->kind == EVENT_STEP_STARTED;
        if (step && event->kind == EVENT_STEP_STARTED && event->at_ms <= started_ms)
            g_hash_table_add(open_steps, step);
        else if (step && event->kind == EVENT_STEP_FINISHED && event->at_ms < error->at_ms)
            g_hash_table_remove(open_steps, step);
    }
    return !has_steps ||
           (g_hash_table_size(open_steps) && !g_hash_table_contains(open_steps, error->source_id));
}

bool error_propagation_shows_master(const GPtrArray *master_events, const GPtrArray *child_events)
{
    const Event *error = find_last_error(child_events);
    if (!error || !has_copy(master_events, error))
        return false;
    const Event *master_start = master_events->pdata[0], *child_start = child_events->pdata[0];
    return master_start->at_ms < child_start->at_ms &&
           has_calling_step(master_events, child_start->at_ms, error);
}
