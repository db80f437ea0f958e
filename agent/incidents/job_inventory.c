#include "agent/incidents/job_inventory.h"

#include "agent/base/text.h"
#include "agent/executions/job_step_store.h"
#include "agent/executions/load_cache.h"
#include "agent/incidents/incident_store.h"

typedef struct {
    char *label, *key;
} MaskedName;

static void clear_masked_name(MaskedName *name)
{
    g_free(name->label);
    g_free(name->key);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MaskedName, clear_masked_name)

/* As an event with that name has it. */
static MaskedName mask_name(const char *text)
{
    g_autofree char *digest = NULL;
    MaskedName name = {.label = g_strdup(text ? text : "")};
    event_mask_name(&name.label, &digest);
    name.key = event_compute_name_key(name.label, digest);
    return name;
}

static void define_steps(Spool *spool, const Load *job, const cJSON *definition)
{
    job_step_store_reset_definition(spool, job->id);
    for (const cJSON *step = json_at(definition, "steps.0"); step; step = step->next) {
        g_auto(MaskedName) package = mask_name(json_text(step, "package"));
        g_auto(MaskedName) name = mask_name(json_text(step, "step"));
        job_step_store_define(
            spool, &(JobStep){.job_load_id = job->id,
                              .step = name.label,
                              .package_key = package.key,
                              .retry_attempts = MAX(json_integer(step, "retry_attempts"), 0),
                              .is_tolerated = cJSON_IsTrue(json_at(step, "is_tolerated"))});
    }
}

static void follow_next_run(Load *job, gint64 next_run_ms, gint64 now_ms)
{
    job->agent_next_run_ms = next_run_ms;
    /* Agent moves its plan on after a restart without running what it missed. A move by one hour is
     * the server's clock changing. */
    const bool is_awaited = job->expected_ms != NO_NUMBER && job->expected_ms <= now_ms &&
                            next_run_ms != NO_NUMBER && next_run_ms - job->expected_ms != HOUR_MS;
    if (!is_awaited && !(job->schedule && *job->schedule))
        job->expected_ms = next_run_ms;
}

static AgentJobState get_next_state(AgentJobState state, const cJSON *definition)
{
    if (cJSON_IsTrue(json_at(definition, "is_enabled")) &&
        !cJSON_IsTrue(json_at(definition, "has_disabled_schedule")))
        return AGENT_JOB_ENABLED;
    if (state == AGENT_JOB_ENABLED)
        return AGENT_JOB_NEWLY_DISABLED;
    return state == AGENT_JOB_UNKNOWN ? AGENT_JOB_DISABLED : state;
}

static void update_job(Spool *spool, Load *job, const cJSON *definition)
{
    const gint64 next_run_ms = json_integer(definition, "next_run_ms");
    const AgentJobState state = get_next_state(job->agent_state, definition);
    define_steps(spool, job, definition);
    if (state == job->agent_state && next_run_ms == job->agent_next_run_ms)
        return;
    /* It had been deleted, and is back. */
    if (job->agent_state == AGENT_JOB_UNKNOWN && job->job_id && job->retired_ms != NO_NUMBER &&
        job->last_run_ms != NO_NUMBER && state == AGENT_JOB_ENABLED)
        job->retired_ms = NO_NUMBER;
    if (next_run_ms != job->agent_next_run_ms)
        follow_next_run(job, next_run_ms, clock_wall_ms());
    job->agent_state = state;
    job->check_ms = 0;
    load_store_save(spool, job);
}

/* First, so that a new job does not take over the load of one that had its name before. */
static void apply_renames(Spool *spool, LoadCache *cache, const char *server, const cJSON *jobs)
{
    for (const cJSON *definition = jobs->child; definition; definition = definition->next) {
        Load *job = load_cache_intern(
            cache, load_store_find_job(spool, server, json_text(definition, "job_id")));
        g_auto(MaskedName) name = mask_name(json_text(definition, "job"));
        if (!job || g_str_equal(job->name, name.label))
            continue;
        load_store_rename_job_of_packages(spool, job, name.label);
        load_set_name(job, name.label, name.key);
        load_store_save(spool, job);
    }
}

/* For a job that the inventory lacks. Its last failure may be evaluated after its deletion. */
static bool must_retire(Spool *spool, const Load *job)
{
    if (job->agent_state != AGENT_JOB_UNKNOWN || job->agent_next_run_ms != NO_NUMBER)
        return true;
    if (!job->job_id || job->retired_ms == NO_NUMBER)
        return job->job_id != NULL;
    g_autoptr(GPtrArray) incidents = incident_store_list_open_of_load(spool, job->id);
    return incidents->len > 0;
}

bool job_inventory_has_deleted_jobs(Spool *spool, const char *server, const cJSON *jobs)
{
    g_autoptr(GHashTable) job_ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (const cJSON *definition = jobs->child; definition; definition = definition->next)
        if (json_text(definition, "job_id"))
            g_hash_table_add(job_ids, (gpointer)json_text(definition, "job_id"));
    g_autoptr(GPtrArray) known_jobs = load_store_list_jobs(spool, server);
    for (guint i = 0; i < known_jobs->len; i++) {
        const Load *job = known_jobs->pdata[i];
        if (job->job_id && !g_hash_table_contains(job_ids, job->job_id) && must_retire(spool, job))
            return true;
    }
    return false;
}

void job_inventory_apply(Spool *spool, const char *server, const cJSON *jobs)
{
    g_autoptr(LoadCache) cache = load_cache_new(spool);
    g_autoptr(GHashTable) existing_ids = g_hash_table_new(NULL, NULL);
    apply_renames(spool, cache, server, jobs);
    for (const cJSON *definition = jobs->child; definition; definition = definition->next) {
        g_auto(MaskedName) name = mask_name(json_text(definition, "job"));
        Load *job = load_cache_resolve_job(cache, server, name.label, name.key,
                                           json_text(definition, "job_id"));
        update_job(spool, job, definition);
        g_hash_table_add(existing_ids, GSIZE_TO_POINTER(job->id));
    }
    g_autoptr(GPtrArray) known_jobs = load_store_list_jobs(spool, server);
    for (guint i = 0; i < known_jobs->len; i++) {
        Load *job = known_jobs->pdata[i];
        if (g_hash_table_contains(existing_ids, GSIZE_TO_POINTER(job->id)) ||
            !must_retire(spool, job))
            continue;
        job->agent_state = AGENT_JOB_UNKNOWN;
        job->agent_next_run_ms = NO_NUMBER;
        job_step_store_reset_definition(spool, job->id);
        incident_store_retire_load(spool, job, "has been deleted");
    }
}
