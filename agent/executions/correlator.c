#include "agent/executions/correlator.h"

#include "agent/base/text.h"
#include "agent/events/observation_store.h"
#include "agent/executions/correlation.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/linker.h"
#include "agent/executions/reported_problems.h"

/* These bound the work for a package that runs very many times at once with no id in common. */
constexpr guint MAX_NEIGHBORS_BY_TIME = 24;
constexpr guint MAX_EXPANDED = 32;
constexpr guint MAX_DEPTH = 8;

/* The observations that may change executions together with one that has new events. */
typedef struct {
    const Correlator *correlator;
    guint server_sources;
    GPtrArray *observations;
    GHashTable *ids;
} Neighborhood;

static bool contains(const Neighborhood *neighborhood, const Observation *observation)
{
    return g_hash_table_contains(neighborhood->ids, GSIZE_TO_POINTER(observation->id));
}

/* Adds all of an execution, so that none is ever half in the neighborhood. */
static void add_execution(Neighborhood *neighborhood, gint64 execution_id)
{
    GPtrArray *members =
        observation_store_list_of_execution(neighborhood->correlator->spool, execution_id);
    for (guint i = 0; i < members->len; i++)
        g_hash_table_add(neighborhood->ids,
                         GSIZE_TO_POINTER(((Observation *)members->pdata[i])->id));
    g_ptr_array_extend_and_steal(neighborhood->observations, members);
}

/* Frees `candidates`. */
static void add_joinable(Neighborhood *neighborhood, const Observation *observation,
                         GPtrArray *candidates)
{
    for (guint i = 0; i < candidates->len; i++) {
        const Observation *candidate = candidates->pdata[i];
        if (!contains(neighborhood, candidate) && correlation_can_join(observation, candidate))
            add_execution(neighborhood, candidate->execution_id);
    }
    g_ptr_array_unref(candidates);
}

static void add_neighbors(Neighborhood *neighborhood, const Observation *observation)
{
    Spool *spool = neighborhood->correlator->spool;
    const guint other_sources = neighborhood->server_sources & ~SOURCE_BIT(observation->source) &
                                (SOURCE_BIT(SEEN_BY_AGENT) - 1);
    if (observation->source == SEEN_BY_AGENT || !other_sources)
        return;
    if (observation->catalog_id)
        add_joinable(neighborhood, observation,
                     observation_store_list_by_catalog_name(spool, observation->catalog_id,
                                                            observation->name_hash,
                                                            observation->last_ms + HOUR_MS));
    if (observation->source != SEEN_BY_CATALOG && (other_sources & ~SOURCE_BIT(SEEN_BY_CATALOG))) {
        const gint64 name_hashes[] = {observation->name_hash, 0};
        for (gsize i = 0; i < G_N_ELEMENTS(name_hashes); i++)
            add_joinable(neighborhood, observation,
                         observation_store_list_by_id_on_server(
                             spool, observation->server, observation->external_id, name_hashes[i]));
    }
    for (SeenBy source = SEEN_BY_PACKAGE; source < SEEN_BY_AGENT; source++)
        if (other_sources & SOURCE_BIT(source))
            add_joinable(
                neighborhood, observation,
                observation_store_list_by_time(spool, observation->name_hash, source,
                                               observation->first_ms - SOURCE_TIME_TOLERANCE_MS,
                                               MAX_NEIGHBORS_BY_TIME));
}

/* The nearest master that the catalog has reported, or NULL if it has reported `child` itself. */
static Execution *find_catalog_master(Spool *spool, const Execution *child)
{
    gint64 parent_id = execution_is_in_catalog(child) ? 0 : child->parent_id;
    for (guint depth = 0; parent_id && depth < MAX_DEPTH; depth++) {
        g_autoptr(Execution) master = execution_store_get(spool, parent_id);
        if (!master || execution_is_in_catalog(master))
            return g_steal_pointer(&master);
        parent_id = master->parent_id;
    }
    return NULL;
}

/* Only handlers report the flag, and a child may have none. The catalog runs nothing interactively.
 */
static bool has_interactive_master(Spool *spool, const Execution *child)
{
    gint64 parent_id = child->catalog_id ? 0 : child->parent_id;
    for (guint depth = 0; parent_id && depth < MAX_DEPTH; depth++) {
        g_autoptr(Execution) master = execution_store_get(spool, parent_id);
        if (master && (master->flags & FLAG_INTERACTIVE))
            return true;
        parent_id = master ? master->parent_id : 0;
    }
    return false;
}

Load *correlator_refresh_execution(const Correlator *correlator, Execution *execution,
                                   const GPtrArray *observations)
{
    execution_merge_observations(execution, observations);
    g_autoptr(Execution) master = find_catalog_master(correlator->spool, execution);
    if (master) {
        text_set_if_absent(&execution->environment, master->environment);
        text_set_if_absent(&execution->environment_key, master->environment_key);
    }
    execution->flags |= master || execution_is_in_catalog(execution) ? FLAG_IDENTIFIED : 0;
    execution->flags |= has_interactive_master(correlator->spool, execution) ? FLAG_INTERACTIVE : 0;
    Load *load =
        load_cache_resolve(correlator->loads, execution, observations,
                           master ? load_cache_get(correlator->loads, master->load_id) : NULL);
    if (execution->load_id && execution->load_id != load->id)
        load_cache_mark_vacated(correlator->loads, execution->load_id);
    execution->load_id = load->id;
    if (load->is_job && g_strcmp0(execution->job, load->name) != 0) {
        g_free(execution->job);
        execution->job = g_strdup(load->name);
    }
    return load;
}

/* The executions as they were, by id, while the neighborhood is regrouped. */
typedef struct {
    const Neighborhood *neighborhood;
    const gint64 *new_ids;
    GHashTable *old_executions;
} Regrouping;

/* An alert stays with the observation that caused it. What else was notified stays with the
 * observation that gave the execution its id. */
static void inherit_state(Execution *execution, const Execution *old, const GPtrArray *members)
{
    const bool has_alert = reported_problems_inherit(&execution->reported_problems,
                                                     old->reported_problems, old->id, members);
    bool has_first_observation = false;
    for (guint i = 0; i < members->len; i++)
        has_first_observation |= ((Observation *)members->pdata[i])->id == old->id;
    if (!has_alert && !has_first_observation)
        return;
    if (!execution->incident_id && (has_alert || !old->reported_problems))
        execution->incident_id = old->incident_id;
    execution->notified_kinds |= old->notified_kinds;
    execution->flags |= old->flags & FLAGS_OF_EVALUATION;
    execution->measured_sources |= old->measured_sources & old->source_mask;
    execution->abandoned_ms = MAX(execution->abandoned_ms, old->abandoned_ms);
    execution->waiting_since_ms = MAX(execution->waiting_since_ms, old->waiting_since_ms);
    execution->evaluation_due_ms = MAX(execution->evaluation_due_ms, old->evaluation_due_ms);
    /* Only the master's own update can find a link by an error other than its last. */
    if (old->parent_id && old->awaited_parent_hash) {
        execution->parent_id = old->parent_id;
        execution->awaited_parent_hash = old->awaited_parent_hash;
    }
    execution->load_id = execution->load_id ? execution->load_id : old->load_id;
}

static GPtrArray *list_members(const Regrouping *regrouping, gint64 id)
{
    const GPtrArray *observations = regrouping->neighborhood->observations;
    GPtrArray *members = g_ptr_array_new();
    for (guint i = 0; i < observations->len; i++)
        if (regrouping->new_ids[i] == id)
            g_ptr_array_add(members, observations->pdata[i]);
    return members;
}

static bool has_changed_members(const Regrouping *regrouping, gint64 id)
{
    const GPtrArray *observations = regrouping->neighborhood->observations;
    for (guint i = 0; i < observations->len; i++)
        if ((regrouping->new_ids[i] == id) !=
            (((Observation *)observations->pdata[i])->execution_id == id))
            return true;
    return false;
}

static Execution *rebuild_execution(const Regrouping *regrouping, gint64 id,
                                    const GPtrArray *members)
{
    Execution *execution = execution_new(id);
    execution->is_stored = g_hash_table_contains(regrouping->old_executions, GSIZE_TO_POINTER(id));
    for (guint i = 0; i < members->len; i++) {
        const Execution *old =
            g_hash_table_lookup(regrouping->old_executions,
                                GSIZE_TO_POINTER(((Observation *)members->pdata[i])->execution_id));
        if (!old)
            continue;
        inherit_state(execution, old, members);
        load_cache_mark_vacated(regrouping->neighborhood->correlator->loads, old->load_id);
    }
    return execution;
}

static void read_old_executions(const Regrouping *regrouping)
{
    const Neighborhood *neighborhood = regrouping->neighborhood;
    for (guint i = 0; i < neighborhood->observations->len; i++) {
        const Observation *observation = neighborhood->observations->pdata[i];
        if (observation->execution_id != observation->id ||
            !has_changed_members(regrouping, observation->id))
            continue;
        Execution *old = execution_store_get(neighborhood->correlator->spool, observation->id);
        if (old)
            g_hash_table_insert(regrouping->old_executions, GSIZE_TO_POINTER(old->id), old);
    }
}

static void move_observations(const Regrouping *regrouping)
{
    const Correlator *correlator = regrouping->neighborhood->correlator;
    const GPtrArray *observations = regrouping->neighborhood->observations;
    for (guint i = 0; i < observations->len; i++) {
        Observation *observation = observations->pdata[i];
        const gint64 new_id = regrouping->new_ids[i];
        if (observation->execution_id == new_id)
            continue;
        const Execution *old =
            g_hash_table_lookup(regrouping->old_executions, GSIZE_TO_POINTER(observation->id));
        if (old) {
            execution_store_merge(correlator->spool, old->id, new_id);
            correlator->on_merge(correlator->spool, old, new_id);
        }
        observation_store_set_execution(correlator->spool, observation, new_id);
    }
}

/* Stores the executions whose members have changed, and the one with `updated_id`. Returns their
 * ids. */
static GArray *regroup(const Neighborhood *neighborhood, gint64 updated_id)
{
    const Correlator *correlator = neighborhood->correlator;
    const GPtrArray *observations = neighborhood->observations;
    g_autofree gint64 *new_ids = g_new(gint64, observations->len);
    correlate_observations(observations, new_ids);
    g_autoptr(GHashTable) old_executions =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)execution_free);
    const Regrouping regrouping = {neighborhood, new_ids, old_executions};
    read_old_executions(&regrouping);
    gint64 updated_execution_id = 0;
    for (guint i = 0; i < observations->len; i++)
        if (((Observation *)observations->pdata[i])->id == updated_id)
            updated_execution_id = new_ids[i];
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < observations->len; i++) {
        const gint64 id = ((Observation *)observations->pdata[i])->id;
        const bool has_changed = new_ids[i] == id && has_changed_members(&regrouping, id);
        if (!has_changed && id != updated_execution_id)
            continue;
        g_autoptr(GPtrArray) members = list_members(&regrouping, id);
        g_autoptr(Execution) execution = has_changed ? rebuild_execution(&regrouping, id, members)
                                                     : execution_store_get(correlator->spool, id);
        if (!execution)
            execution = execution_new(id);
        const StatusFlags old_flags = execution->flags;
        correlator_refresh_execution(correlator, execution, members);
        if (!correlator->is_rebuild)
            execution_schedule_evaluation(execution, members,
                                          correlator->may_delay ? old_flags : 0);
        execution_store_save(correlator->spool, execution);
        g_array_append_val(ids, id);
    }
    move_observations(&regrouping);
    return ids;
}

static int compare_ids(gconstpointer left, gconstpointer right)
{
    const gint64 a = (*(Observation *const *)left)->id, b = (*(Observation *const *)right)->id;
    return (a > b) - (a < b);
}

void correlator_update(const Correlator *correlator, gint64 observation_id)
{
    g_autoptr(Observation) updated = observation_store_get(correlator->spool, observation_id);
    if (!updated)
        return;
    g_autoptr(GPtrArray) observations =
        g_ptr_array_new_with_free_func((GDestroyNotify)observation_free);
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    Neighborhood neighborhood = {
        correlator, observation_store_get_server_sources(correlator->spool, updated->server),
        observations, ids};
    add_execution(&neighborhood, updated->execution_id);
    for (guint i = 0; i < MIN(observations->len, MAX_EXPANDED); i++)
        add_neighbors(&neighborhood, observations->pdata[i]);
    g_ptr_array_sort(observations, compare_ids);
    g_autoptr(GArray) execution_ids = regroup(&neighborhood, observation_id);
    for (guint i = 0; i < execution_ids->len; i++)
        linker_update(correlator, g_array_index(execution_ids, gint64, i));
}
