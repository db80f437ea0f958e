#include "agent/executions/linker.h"

#include "agent/base/text.h"
#include "agent/events/observation_store.h"
#include "agent/executions/correlation.h"
#include "agent/executions/error_linker.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/job_step_store.h"
#include "agent/executions/step_attempts.h"

#include <string.h>

constexpr gint64 MAX_MASTER_CANDIDATES = 4;
constexpr gint64 MAX_STEP_CANDIDATES = 16;
constexpr gint64 MAX_CHILDREN = 100000;
/* From this many executions with one catalog id, provisional links are worth avoiding. */
constexpr guint LARGE_TREE_SIZE = 16;
constexpr guint MAX_DEPTH = 32;

static bool is_descendant(Spool *spool, const Execution *execution, gint64 ancestor_id)
{
    gint64 parent_id = execution->parent_id;
    for (guint depth = 0; parent_id && parent_id != ancestor_id && depth < MAX_DEPTH; depth++) {
        g_autoptr(Execution) parent = execution_store_get(spool, parent_id);
        parent_id = parent ? parent->parent_id : 0;
    }
    return execution->id == ancestor_id || parent_id != 0;
}

static void add_candidate(Spool *spool, GPtrArray *candidates, gint64 id, const Execution *child)
{
    for (guint i = 0; i < candidates->len; i++)
        if (((Execution *)candidates->pdata[i])->id == id)
            return;
    g_autoptr(Execution) candidate = id == child->id ? NULL : execution_store_get(spool, id);
    if (candidate && candidate->source != SEEN_BY_AGENT &&
        !is_descendant(spool, candidate, child->id))
        g_ptr_array_add(candidates, g_steal_pointer(&candidate));
}

static gint64 find_named_parent(Spool *spool, const Execution *child, const Observation *naming)
{
    g_autoptr(GPtrArray) observations = observation_store_list_by_id_on_server(
        spool, naming->server, naming->parent_external_id, 0);
    g_autoptr(GPtrArray) candidates =
        g_ptr_array_new_with_free_func((GDestroyNotify)execution_free);
    for (guint i = 0; i < observations->len; i++) {
        const Observation *observation = observations->pdata[i];
        /* Where a whole batch shares one id, those that name it as their parent are siblings. */
        if (!observation->parent_external_id ||
            !text_equal_folded(observation->parent_external_id, naming->parent_external_id))
            add_candidate(spool, candidates, observation->execution_id, child);
    }
    const Execution *parent = correlation_select_named_parent(candidates, child);
    return parent ? parent->id : 0;
}

static void add_master_candidates(Spool *spool, GPtrArray *candidates, const CatalogQuery *query,
                                  const Execution *child)
{
    g_autoptr(GPtrArray) observations = observation_store_list_by_catalog_id(spool, query);
    for (guint i = 0; i < observations->len; i++)
        add_candidate(spool, candidates, ((Observation *)observations->pdata[i])->execution_id,
                      child);
}

/* A master is among the first with its catalog id that day, or the master of a recent sibling. */
static gint64 find_master(Spool *spool, const Execution *child, const Load *load)
{
    g_autoptr(GPtrArray) candidates =
        g_ptr_array_new_with_free_func((GDestroyNotify)execution_free);
    CatalogQuery query = {.catalog_id = child->catalog_id,
                          .source = SEEN_BY_CATALOG,
                          .server = load->server,
                          .from_ms = child->first_ms - 7 * DAY_MS,
                          .until_ms = child->last_ms + MAX_GAP_WITH_ID_MS,
                          .limit = MAX_MASTER_CANDIDATES,
                          .is_descending = true};
    add_master_candidates(spool, candidates, &query, child);
    for (SeenBy source = SEEN_BY_PACKAGE;
         source <= SEEN_BY_TABLE && !correlation_select_master(candidates, child); source++) {
        CatalogQuery latest = query;
        latest.source = source;
        latest.until_ms = child->first_ms;
        CatalogQuery earliest = latest;
        earliest.from_ms = child->first_ms - 12 * HOUR_MS;
        earliest.is_descending = false;
        add_master_candidates(spool, candidates, &latest, child);
        add_master_candidates(spool, candidates, &earliest, child);
        for (guint i = candidates->len; i-- > 0;)
            add_candidate(spool, candidates, ((Execution *)candidates->pdata[i])->parent_id, child);
    }
    const Execution *master = correlation_select_master(candidates, child);
    return master ? master->id : 0;
}

static void link_to_master(Spool *spool, Execution *execution, const Load *load)
{
    g_autoptr(GPtrArray) observations = observation_store_list_of_execution(spool, execution->id);
    execution->parent_id = execution->awaited_parent_hash = 0;
    for (guint i = 0; i < observations->len && !execution->parent_id; i++) {
        const Observation *observation = observations->pdata[i];
        if (!observation->parent_external_id)
            continue;
        execution->parent_id = find_named_parent(spool, execution, observation);
        execution->awaited_parent_hash =
            execution->parent_id ? 0 : compute_external_id_hash(observation->parent_external_id);
    }
    if (!execution->parent_id && execution->catalog_id &&
        !(execution->source_mask & SOURCE_BIT(SEEN_BY_CATALOG)))
        execution->parent_id = find_master(spool, execution, load);
}

/* Ids repeat across servers, so another server's job counts only if its own has no such execution.
 */
static bool has_own_execution(Spool *spool, const Load *job, const StepAttempt *attempt)
{
    if (!attempt->catalog_id || !attempt->package_key)
        return false;
    g_autoptr(GPtrArray) observations = observation_store_list_by_catalog_name(
        spool, attempt->catalog_id, compute_name_hash(job->server, attempt->package_key, false),
        attempt->until_ms + MAX_GAP_WITH_ID_MS);
    return observations->len && ((Observation *)observations->pdata[0])->last_ms >=
                                    attempt->from_ms - MAX_GAP_WITH_ID_MS;
}

static StepAttempt *find_step_attempt(const Correlator *correlator, const Execution *execution,
                                      const Load *load)
{
    g_autoptr(GPtrArray) attempts =
        job_step_store_list_candidates(correlator->spool, execution, load);
    guint best_index = attempts->len;
    gint64 best_distance_ms = G_MAXINT64;
    for (guint i = 0; i < attempts->len; i++) {
        const StepAttempt *attempt = attempts->pdata[i];
        g_autoptr(Execution) job = execution_store_get(correlator->spool, attempt->execution_id);
        const Load *job_load = job ? load_cache_get(correlator->loads, job->load_id) : NULL;
        const bool is_same_server = job_load && strcmp(job_load->server_key, load->server_key) == 0;
        gint64 distance_ms =
            correlation_compute_step_distance(attempt, execution, load->name_key, is_same_server);
        if (!job_load || distance_ms == NO_NUMBER ||
            (!is_same_server && has_own_execution(correlator->spool, job_load, attempt)))
            continue;
        distance_ms += is_same_server ? 0 : 2 * DAY_MS;
        if (distance_ms < best_distance_ms) {
            best_distance_ms = distance_ms;
            best_index = i;
        }
    }
    if (best_index < attempts->len)
        return g_ptr_array_steal_index(attempts, best_index);
    return execution->flags & FLAG_INTERACTIVE
               ? NULL
               : job_step_store_infer_attempt(correlator->spool, execution, load);
}

/* A package that a job's step names has no master. An earlier link stays unless `candidate_id` is
 * nearer. */
static void link_by_error(const Correlator *correlator, Execution *execution, const Load *load,
                          const Execution *old, gint64 candidate_id)
{
    if (execution->parent_id || execution->awaited_parent_hash || execution->catalog_id ||
        !(execution->flags & FLAG_HAS_ERROR_SOURCE))
        return;
    g_autoptr(Execution) known =
        old->awaited_parent_hash ? execution_store_get(correlator->spool, old->parent_id) : NULL;
    execution->awaited_parent_hash = old->awaited_parent_hash;
    g_autoptr(Execution) found = execution_store_get(
        correlator->spool,
        error_linker_find_master(correlator->spool, execution, load, candidate_id));
    const Execution *master =
        found && (!known || found->first_ms > known->first_ms) ? found : known;
    if (!master || is_descendant(correlator->spool, master, execution->id))
        return;
    StepAttempt *attempt = find_step_attempt(correlator, execution, load);
    execution->parent_id = attempt && attempt->package_key ? 0 : master->id;
    g_clear_pointer(&attempt, step_attempt_free);
}

static void note_job_of_load(const Correlator *correlator, Load *load, const char *job)
{
    if (load->has_several_jobs || g_strcmp0(load->job, job) == 0)
        return;
    load->has_several_jobs = load->job != NULL;
    text_replace(&load->job, load->has_several_jobs ? NULL : g_strdup(job));
    load_cache_mark_changed(correlator->loads, load);
}

static void link_to_job(const Correlator *correlator, Execution *execution, Load *load)
{
    StepAttempt *attempt =
        execution->parent_id ? NULL : find_step_attempt(correlator, execution, load);
    g_autoptr(Execution) runner = execution_store_get(
        correlator->spool, attempt ? attempt->execution_id : execution->parent_id);
    execution->job_execution_id = attempt ? attempt->execution_id : 0;
    execution->job_attempt = attempt ? attempt->attempt : 0;
    execution->link_flags = attempt ? attempt->link_flags : 0;
    text_replace(&execution->job_step, attempt ? g_strdup(attempt->step) : NULL);
    text_replace(&execution->job, runner ? g_strdup(runner->job) : NULL);
    if (!attempt)
        return;
    if (attempt->package_key && strcmp(attempt->package_key, load->name_key) != 0) {
        execution->link_flags |= LINK_INDIRECT;
    } else if (runner && !(attempt->link_flags & LINK_INFERRED)) {
        note_job_of_load(correlator, load, runner->job);
        if (!attempt->package_key)
            job_step_store_learn(correlator->spool, &(JobStep){.job_load_id = runner->load_id,
                                                               .step = attempt->step,
                                                               .package_key = load->name_key});
    }
    step_attempt_free(attempt);
}

static void mark_due(const Correlator *correlator, gint64 id)
{
    if (id && !correlator->is_rebuild)
        execution_store_mark_due(correlator->spool, id);
}

static bool find_runner(const Correlator *correlator, Execution *execution, gint64 candidate_id)
{
    Load *load = load_cache_get(correlator->loads, execution->load_id);
    if (!load || load->is_job)
        return false;
    const Execution old = *execution;
    g_autofree char *old_job = g_strdup(execution->job);
    link_to_master(correlator->spool, execution, load);
    link_by_error(correlator, execution, load, &old, candidate_id);
    link_to_job(correlator, execution, load);
    const bool has_other_job = g_strcmp0(old_job, execution->job) != 0;
    if (!has_other_job && old.parent_id == execution->parent_id &&
        old.awaited_parent_hash == execution->awaited_parent_hash &&
        old.job_execution_id == execution->job_execution_id &&
        old.link_flags == execution->link_flags)
        return false;
    if (!correlator->is_rebuild && execution->evaluation_due_ms == NO_NUMBER &&
        (execution->has_problem || execution->watch_ms != NO_NUMBER || load->has_several_jobs ||
         execution->incident_id))
        execution->evaluation_due_ms = 0;
    execution_store_save(correlator->spool, execution);
    if (has_other_job)
        execution_store_set_job_of_descendants(correlator->spool, execution);
    if (execution->has_problem)
        mark_due(correlator,
                 execution->parent_id ? execution->parent_id : execution->job_execution_id);
    return true;
}

bool linker_find_runner(const Correlator *correlator, Execution *execution)
{
    return find_runner(correlator, execution, 0);
}

/* Frees `ids`, the executions that may be children of `master`. */
static void relink_children(const Correlator *correlator, GArray *ids, const Execution *master)
{
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Execution) execution =
            execution_store_get(correlator->spool, g_array_index(ids, gint64, i));
        if (execution && execution->parent_id != master->id)
            find_runner(correlator, execution, master->id);
    }
    g_array_unref(ids);
}

/* Frees `observations`. It skips the executions that are children of `master_id` already. */
static void relink_observed(const Correlator *correlator, GPtrArray *observations, gint64 master_id)
{
    for (guint i = 0; i < observations->len; i++) {
        const gint64 id = ((Observation *)observations->pdata[i])->execution_id;
        g_autoptr(Execution) execution =
            id == master_id ? NULL : execution_store_get(correlator->spool, id);
        if (execution && (!master_id || execution->parent_id != master_id))
            linker_find_runner(correlator, execution);
    }
    g_ptr_array_unref(observations);
}

static void relink_packages_of_attempt(const Correlator *correlator, const Load *job,
                                       const StepAttempt *attempt)
{
    Spool *spool = correlator->spool;
    for (SeenBy source = SEEN_BY_PACKAGE; source < SEEN_BY_AGENT; source++) {
        CatalogQuery query = {.catalog_id = attempt->catalog_id,
                              .source = source,
                              .server = job->server,
                              .from_ms = attempt->from_ms - MAX_GAP_WITH_ID_MS,
                              .until_ms = attempt->until_ms + MAX_GAP_WITH_ID_MS,
                              .limit = MAX_CHILDREN};
        GPtrArray *observations = attempt->catalog_id
                                      ? observation_store_list_by_catalog_id(spool, &query)
                                      : g_ptr_array_new();
        if (attempt->catalog_id && attempt->package_key && !observations->len) {
            query.server = NULL;
            query.package_key = attempt->package_key;
            query.limit = MAX_STEP_CANDIDATES;
            g_ptr_array_extend_and_steal(observations,
                                         observation_store_list_by_catalog_id(spool, &query));
        }
        g_ptr_array_set_free_func(observations, (GDestroyNotify)observation_free);
        g_autoptr(GPtrArray) by_time =
            !attempt->package_key
                ? NULL
                : observation_store_list_by_time(
                      spool, compute_name_hash(job->server, attempt->package_key, false), source,
                      attempt->from_ms - SOURCE_TIME_TOLERANCE_MS, MAX_STEP_CANDIDATES);
        while (by_time && by_time->len) {
            g_autoptr(Observation) observation = g_ptr_array_steal_index_fast(by_time, 0);
            if (observation->first_ms <= attempt->until_ms + SOURCE_TIME_TOLERANCE_MS &&
                observation->last_ms >= attempt->from_ms - SOURCE_TIME_TOLERANCE_MS)
                g_ptr_array_add(observations, g_steal_pointer(&observation));
        }
        relink_observed(correlator, observations, 0);
    }
}

static GPtrArray *read_step_attempts(Spool *spool, const Execution *job)
{
    GPtrArray *attempts = g_ptr_array_new_with_free_func((GDestroyNotify)step_attempt_free);
    g_autoptr(Observation) observation = observation_store_get(spool, job->id);
    g_autoptr(GPtrArray) events =
        observation ? observation_store_read_events(spool, observation, NULL) : NULL;
    for (guint i = 0; events && i < events->len; i++)
        step_attempts_add_event(attempts, events->pdata[i],
                                i ? ((Event *)events->pdata[i - 1])->at_ms : NO_NUMBER);
    for (guint i = 0; i < attempts->len; i++) {
        StepAttempt *attempt = attempts->pdata[i];
        if (job->status == STATUS_SUCCEEDED && (attempt->link_flags & LINK_STEP_FAILED))
            attempt->link_flags |= LINK_TOLERATED;
        if ((job->flags & FLAG_FINISHED) && !(attempt->link_flags & LINK_STEP_ENDED)) {
            attempt->link_flags |= LINK_STEP_ENDED;
            attempt->until_ms = job->last_ms;
        }
    }
    return attempts;
}

static bool is_equal_attempt(const StepAttempt *a, const StepAttempt *b)
{
    return a->from_ms == b->from_ms && a->until_ms == b->until_ms &&
           a->link_flags == b->link_flags && g_strcmp0(a->catalog_id, b->catalog_id) == 0 &&
           g_strcmp0(a->package_key, b->package_key) == 0;
}

static void link_job(const Correlator *correlator, const Execution *job)
{
    const Load *load = load_cache_get(correlator->loads, job->load_id);
    g_autoptr(GPtrArray) old_attempts = job_step_store_list_attempts(correlator->spool, job->id);
    g_autoptr(GPtrArray) attempts = read_step_attempts(correlator->spool, job);
    job_step_store_save_attempts(correlator->spool, job, attempts);
    for (guint i = 0; load && i < attempts->len; i++) {
        const StepAttempt *attempt = attempts->pdata[i];
        if (i < old_attempts->len && is_equal_attempt(attempt, old_attempts->pdata[i]))
            continue;
        if (attempt->package_key)
            job_step_store_learn(correlator->spool,
                                 &(JobStep){.job_load_id = load->id,
                                            .step = attempt->step,
                                            .package_key = attempt->package_key});
        relink_packages_of_attempt(correlator, load, attempt);
    }
    g_autoptr(GPtrArray) packages =
        execution_store_list_children(correlator->spool, job, MAX_CHILDREN);
    for (guint i = 0; i < packages->len; i++)
        if (((Execution *)packages->pdata[i])->link_flags & LINK_INFERRED)
            linker_find_runner(correlator, packages->pdata[i]);
}

/* Whether the master of `execution` is stored but not yet correlated, as in a backlog. */
static bool has_uncorrelated_master(Spool *spool, const Execution *execution, const Load *load)
{
    g_autoptr(GPtrArray) candidates =
        g_ptr_array_new_with_free_func((GDestroyNotify)execution_free);
    CatalogQuery query = {.catalog_id = execution->catalog_id,
                          .server = load->server,
                          .from_ms = execution->first_ms - 12 * HOUR_MS,
                          .until_ms = execution->first_ms,
                          .limit = MAX_MASTER_CANDIDATES};
    for (; query.source <= SEEN_BY_CATALOG; query.source++) {
        g_autoptr(GPtrArray) observations = observation_store_list_by_catalog_id(spool, &query);
        for (guint i = 0; i < observations->len; i++) {
            const Observation *observation = observations->pdata[i];
            g_autoptr(Execution) stored = execution_store_get(spool, observation->execution_id);
            if (!stored && observation->name_hash != load->name_hash)
                g_ptr_array_add(candidates, execution_from_observation(observation));
        }
    }
    return correlation_select_master(candidates, execution) != NULL;
}

static void link_children(const Correlator *correlator, const Execution *master)
{
    Spool *spool = correlator->spool;
    g_autoptr(GPtrArray) observations = observation_store_list_of_execution(spool, master->id);
    const bool is_open = master->watch_ms != NO_NUMBER;
    for (guint i = 0; i < observations->len; i++) {
        const Observation *observation = observations->pdata[i];
        if (observation->parent_external_id &&
            text_equal_folded(observation->parent_external_id, observation->external_id))
            continue;
        GArray *ids = execution_store_list_orphans(
            spool, observation->external_id_hash, master->first_ms - DAY_MS,
            master->last_ms + (is_open ? 7 : 1) * DAY_MS, MAX_CHILDREN);
        relink_children(correlator, ids, master);
    }
    const Load *load = load_cache_get(correlator->loads, master->load_id);
    if (load)
        relink_children(correlator, error_linker_list_child_candidates(spool, master, load),
                        master);
    if (!master->catalog_id || master->parent_id || !observations->len)
        return;
    const gint64 margin_ms =
        master->source_mask & SOURCE_BIT(SEEN_BY_CATALOG) ? MAX_GAP_WITH_ID_MS : 0;
    CatalogQuery query = {.catalog_id = master->catalog_id,
                          .server = ((Observation *)observations->pdata[0])->server,
                          .from_ms = master->first_ms - margin_ms,
                          .until_ms =
                              master->last_ms +
                              (is_open ? 7 * DAY_MS : margin_ms + SOURCE_TIME_TOLERANCE_MS)};
    for (; query.source <= SEEN_BY_TABLE; query.source++) {
        query.limit = LARGE_TREE_SIZE;
        GPtrArray *children = observation_store_list_by_catalog_id(spool, &query);
        if (children->len == LARGE_TREE_SIZE) {
            g_ptr_array_unref(children);
            /* Otherwise each sibling would adopt all the others until their master does. */
            if (load && has_uncorrelated_master(spool, master, load))
                return;
            query.limit = MAX_CHILDREN;
            children = observation_store_list_by_catalog_id(spool, &query);
        }
        relink_observed(correlator, children, master->id);
    }
}

void linker_update(const Correlator *correlator, gint64 execution_id)
{
    g_autoptr(Execution) execution = execution_store_get(correlator->spool, execution_id);
    if (!execution)
        return;
    if (execution->source == SEEN_BY_AGENT) {
        link_job(correlator, execution);
        return;
    }
    linker_find_runner(correlator, execution);
    link_children(correlator, execution);
    if (execution_is_in_catalog(execution) && !correlator->is_rebuild)
        execution_store_mark_descendants_due(correlator->spool, execution->id, FLAG_IDENTIFIED);
    if ((execution->flags & FLAG_INTERACTIVE) && !correlator->is_rebuild)
        execution_store_mark_descendants_due(correlator->spool, execution->id, FLAG_INTERACTIVE);
}
