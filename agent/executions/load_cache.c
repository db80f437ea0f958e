#include "agent/executions/load_cache.h"

#include "agent/base/text.h"

#include <string.h>

struct LoadCache {
    Spool *spool;
    GHashTable *by_id;
    GHashTable *by_name_hash; /* the load for an observation that names no project */
    GHashTable *changed, *vacated_ids;
};

LoadCache *load_cache_new(Spool *spool)
{
    LoadCache *cache = g_new(LoadCache, 1);
    *cache =
        (LoadCache){.spool = spool,
                    .by_id = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)load_free),
                    .by_name_hash = g_hash_table_new(NULL, NULL),
                    .changed = g_hash_table_new(NULL, NULL),
                    .vacated_ids = g_hash_table_new(NULL, NULL)};
    return cache;
}

void load_cache_free(LoadCache *cache)
{
    GHashTableIter iterator;
    gpointer key;
    for (g_hash_table_iter_init(&iterator, cache->changed);
         g_hash_table_iter_next(&iterator, &key, NULL);)
        load_store_save_history(cache->spool, key);
    for (g_hash_table_iter_init(&iterator, cache->vacated_ids);
         g_hash_table_iter_next(&iterator, &key, NULL);)
        load_store_delete_if_unused(cache->spool, (gint64)GPOINTER_TO_SIZE(key));
    g_hash_table_unref(cache->changed);
    g_hash_table_unref(cache->vacated_ids);
    g_hash_table_unref(cache->by_name_hash);
    g_hash_table_unref(cache->by_id);
    g_free(cache);
}

Load *load_cache_intern(LoadCache *cache, Load *load)
{
    if (!load)
        return NULL;
    Load *cached = g_hash_table_lookup(cache->by_id, GSIZE_TO_POINTER(load->id));
    if (cached)
        load_free(load);
    else
        g_hash_table_insert(cache->by_id, GSIZE_TO_POINTER(load->id), load);
    return cached ? cached : load;
}

Load *load_cache_get(LoadCache *cache, gint64 id)
{
    Load *cached = g_hash_table_lookup(cache->by_id, GSIZE_TO_POINTER(id));
    return cached || !id ? cached : load_cache_intern(cache, load_store_get(cache->spool, id));
}

void load_cache_mark_changed(LoadCache *cache, Load *load)
{
    load->updated_ms = clock_wall_ms();
    g_hash_table_add(cache->changed, load);
}

void load_cache_mark_vacated(LoadCache *cache, gint64 id)
{
    g_hash_table_add(cache->vacated_ids, GSIZE_TO_POINTER(id));
}

/* Lookups by name read the spool, so a change of identity is written at once. */
static Load *save_identity(LoadCache *cache, Load *load)
{
    const bool is_new = !load->id;
    load_store_save(cache->spool, load);
    g_hash_table_remove(cache->by_name_hash, GSIZE_TO_POINTER(load->name_hash));
    return is_new ? load_cache_intern(cache, load) : load;
}

/* Version 0.3.0 identified a load by its masked name. The first execution with that label gives
 * such loads the key of the unmasked name. */
static void upgrade_masked_keys(LoadCache *cache, const char *server, const char *name,
                                const char *name_key, bool is_job)
{
    g_autofree char *masked_key = text_fold(name);
    if (strcmp(masked_key, name_key) == 0)
        return;
    const gint64 masked_hash = compute_name_hash(server, masked_key, is_job);
    g_autoptr(GPtrArray) loads = load_store_list_by_name_hash(cache->spool, masked_hash, G_MAXINT);
    g_autoptr(GPtrArray) successors =
        loads->len ? load_store_list_by_name_hash(cache->spool,
                                                  compute_name_hash(server, name_key, is_job), 1)
                   : NULL;
    while (loads->len && !successors->len) {
        Load *load = load_cache_intern(cache, g_ptr_array_steal_index_fast(loads, 0));
        g_hash_table_remove(cache->by_name_hash, GSIZE_TO_POINTER(masked_hash));
        load_set_name(load, name, name_key);
        save_identity(cache, load);
    }
}

/* The one with no project if there is one, or else the only one of that name. */
static Load *find_by_name(LoadCache *cache, gint64 name_hash, guint *count)
{
    g_autoptr(GPtrArray) loads = load_store_list_by_name_hash(cache->spool, name_hash, 2);
    *count = loads->len;
    if (!loads->len || (loads->len > 1 && ((Load *)loads->pdata[0])->project))
        return NULL;
    return load_cache_intern(cache, g_ptr_array_steal_index(loads, 0));
}

static Load *resolve_without_project(LoadCache *cache, const Observation *named)
{
    Load *load = g_hash_table_lookup(cache->by_name_hash, GSIZE_TO_POINTER(named->name_hash));
    guint count = 0;
    if (!load)
        load = find_by_name(cache, named->name_hash, &count);
    if (!load)
        load = save_identity(cache,
                             load_new(named->server, named->package, named->package_key, false));
    g_hash_table_insert(cache->by_name_hash, GSIZE_TO_POINTER(named->name_hash), load);
    return load;
}

/* The first project that a package is seen in takes over what was known of it without one. */
static Load *resolve_in_project(LoadCache *cache, const Observation *named, const char *project,
                                const char *project_key)
{
    Load *load = load_cache_intern(
        cache, load_store_find_in_project(cache->spool, named->name_hash, project_key));
    if (load)
        return load;
    guint count = 0;
    load = find_by_name(cache, named->name_hash, &count);
    if (!load || load->project || count > 1)
        load = load_new(named->server, named->package, named->package_key, false);
    load->project = g_strdup(project);
    text_replace(&load->project_key, g_strdup(project_key));
    return save_identity(cache, load);
}

Load *load_cache_resolve_job(LoadCache *cache, const char *server, const char *name,
                             const char *name_key, const char *job_id)
{
    Load *load =
        job_id ? load_cache_intern(cache, load_store_find_job(cache->spool, server, job_id)) : NULL;
    if (load)
        return load;
    upgrade_masked_keys(cache, server, name, name_key, true);
    /* A deployment script drops a job and creates it again, with a new id. */
    guint count = 0;
    load = find_by_name(cache, compute_name_hash(server, name_key, true), &count);
    if (load && !job_id)
        return load;
    if (!load)
        load = load_new(server, name, name_key, true);
    text_replace(&load->job_id, g_strdup(job_id));
    return save_identity(cache, load);
}

static Load *resolve_job_execution(LoadCache *cache, const Observation *job)
{
    Load *load =
        load_cache_resolve_job(cache, job->server, job->package, job->package_key, job->job_id);
    /* The inventory has the current name; without it, the latest execution does. */
    if (load->agent_state != AGENT_JOB_UNKNOWN || job->first_ms <= load->last_run_ms ||
        strcmp(load->name_key, job->package_key) == 0)
        return load;
    load_set_name(load, job->package, job->package_key);
    return save_identity(cache, load);
}

Load *load_cache_resolve(LoadCache *cache, const Execution *execution,
                         const GPtrArray *observations, const Load *master)
{
    const Observation *named = observations->pdata[0], *placed = NULL;
    for (guint i = 0; i < observations->len; i++) {
        const Observation *observation = observations->pdata[i];
        /* A log table may know only a task's name. */
        named = named->source == SEEN_BY_TABLE ? observation : named;
        placed = observation->project ? observation : placed;
    }
    if (named->source == SEEN_BY_AGENT)
        return resolve_job_execution(cache, named);
    Load *current = load_cache_get(cache, execution->load_id);
    /* An observation from version 0.3.0 keeps the masked key after its load has lost it. */
    g_autofree char *masked_key =
        current && current->name_hash != named->name_hash ? text_fold(current->name) : NULL;
    if (g_strcmp0(masked_key, named->package_key) == 0)
        return current;
    upgrade_masked_keys(cache, named->server, named->package, named->package_key, false);
    if (placed)
        return resolve_in_project(cache, named, placed->project, placed->project_key);
    if (master && master->project)
        return resolve_in_project(cache, named, master->project, master->project_key);
    return current && current->name_hash == named->name_hash
               ? current
               : resolve_without_project(cache, named);
}

bool load_cache_is_ambiguous(LoadCache *cache, const Load *load)
{
    guint count = 0;
    return !load->project && !load->is_job && find_by_name(cache, load->name_hash, &count) &&
           count > 1;
}
