#include "agent/executions/error_linker.h"

#include "agent/events/observation_store.h"
#include "agent/executions/error_propagation.h"
#include "agent/executions/execution_store.h"

constexpr guint MAX_CANDIDATES = 16;
constexpr guint MAX_MASTER_ERRORS = 64;
/* Each update reads all events, so a larger execution is read only after an error or its end. */
constexpr gint64 MAX_EVENTS_ON_EACH_UPDATE = 2000;

/* NULL unless its handlers have logged a start and an error with a source_id, outside the catalog.
 */
static GPtrArray *read_handler_events(Spool *spool, const Execution *execution)
{
    constexpr StatusFlags REQUIRED_FLAGS = FLAG_STARTED | FLAG_HAS_ERROR_SOURCE;
    if (execution->catalog_id || (execution->flags & REQUIRED_FLAGS) != REQUIRED_FLAGS)
        return NULL;
    g_autoptr(GPtrArray) observations = observation_store_list_of_execution(spool, execution->id);
    for (guint i = 0; i < observations->len; i++) {
        const Observation *observation = observations->pdata[i];
        if ((observation->flags & REQUIRED_FLAGS) == REQUIRED_FLAGS &&
            (observation->event_count <= MAX_EVENTS_ON_EACH_UPDATE ||
             (observation->flags & FLAG_FINISHED) ||
             observation->last_ms - observation->last_error_ms <= SOURCE_TIME_TOLERANCE_MS))
            return observation_store_read_events(spool, observation, NULL);
    }
    return NULL;
}

gint64 error_linker_find_master(Spool *spool, Execution *child, const Load *load,
                                gint64 candidate_id)
{
    g_autoptr(GPtrArray) events = read_handler_events(spool, child);
    if (!events)
        return 0;
    child->awaited_parent_hash = error_propagation_compute_last_hash(load->server_key, events);
    g_autoptr(GArray) ids = execution_store_list_orphans(spool, child->awaited_parent_hash,
                                                         child->first_ms - 7 * DAY_MS,
                                                         child->first_ms - 1, MAX_CANDIDATES);
    g_array_append_val(ids, candidate_id);
    gint64 best_id = 0, best_first_ms = NO_NUMBER;
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Execution) master = execution_store_get(spool, g_array_index(ids, gint64, i));
        if (!master || master->load_id == child->load_id || master->last_ms < child->first_ms ||
            master->first_ms <= best_first_ms || master->first_ms >= child->first_ms)
            continue;
        g_autoptr(GPtrArray) master_events = read_handler_events(spool, master);
        if (master_events && error_propagation_shows_master(master_events, events)) {
            best_id = master->id;
            best_first_ms = master->first_ms;
        }
    }
    return best_id;
}

GArray *error_linker_list_child_candidates(Spool *spool, const Execution *master, const Load *load)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_autoptr(GPtrArray) events = read_handler_events(spool, master);
    g_autoptr(GHashTable) hashes = g_hash_table_new(NULL, NULL);
    for (guint i = events ? events->len : 0;
         i-- > 0 && g_hash_table_size(hashes) < MAX_MASTER_ERRORS;) {
        const Event *event = events->pdata[i];
        const gint64 hash = error_propagation_compute_hash(load->server_key, event);
        if (!hash || !g_hash_table_add(hashes, GSIZE_TO_POINTER(hash)))
            continue;
        g_autoptr(GArray) found = execution_store_list_orphans(spool, hash, master->first_ms + 1,
                                                               event->at_ms, MAX_CANDIDATES);
        g_array_append_vals(ids, found->data, found->len);
    }
    return ids;
}
