/* The loads that one write transaction works on. Each is read once, and its history written once.
 */
#pragma once

#include "agent/executions/load_store.h"

typedef struct LoadCache LoadCache;

LoadCache *load_cache_new(Spool *spool);

/* Writes back what has changed, so it comes before the commit. */
void load_cache_free(LoadCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoadCache, load_cache_free)

/* The cache owns every load that it returns. NULL if there is none. */
Load *load_cache_get(LoadCache *cache, gint64 id);

/* Takes a load that was read from the spool, and returns the cached one with its id. */
Load *load_cache_intern(LoadCache *cache, Load *load);

/* After a change that load_store_save_history stores. */
void load_cache_mark_changed(LoadCache *cache, Load *load);

/* It has lost an execution to another load, and is deleted if nothing is left of it. */
void load_cache_mark_vacated(LoadCache *cache, gint64 id);

/* Finds or creates the load of an execution, from its array of Observation. If none of them names a
 * project, it takes that of `master`, which may be NULL. */
Load *load_cache_resolve(LoadCache *cache, const Execution *execution,
                         const GPtrArray *observations, const Load *master);

/* Finds or creates a job by its id, which may be NULL, or else by its name. */
Load *load_cache_resolve_job(LoadCache *cache, const char *server, const char *name,
                             const char *name_key, const char *job_id);

/* Whether it has no project while packages of its name have several. */
bool load_cache_is_ambiguous(LoadCache *cache, const Load *load);
