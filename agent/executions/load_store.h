/* Stored loads and their baselines. Every array is of Load. */
#pragma once

#include "agent/baseline/baseline.h"
#include "agent/executions/execution.h"
#include "agent/executions/load.h"
#include "agent/store/spool.h"

/* NULL if there is none. */
Load *load_store_get(Spool *spool, gint64 id);
Load *load_store_find_job(Spool *spool, const char *server, const char *job_id);
Load *load_store_find_in_project(Spool *spool, gint64 name_hash, const char *project_key);

GPtrArray *load_store_list_all(Spool *spool);
GPtrArray *load_store_list_jobs(Spool *spool, const char *server);

/* The first `limit` with one server and name, in the order of their project_key. */
GPtrArray *load_store_list_by_name_hash(Spool *spool, gint64 name_hash, guint limit);

/* Packages and jobs on any server. `name` is in any letter case. */
GPtrArray *load_store_list_by_name(Spool *spool, const char *name);

GPtrArray *load_store_list_unplanned(Spool *spool);
GPtrArray *load_store_list_to_check(Spool *spool, gint64 now_ms);
GPtrArray *load_store_list_missed_in_window(Spool *spool);

/* Inserts or updates it. */
void load_store_save(Spool *spool, Load *load);

/* Updates only what an execution changes: the members from `job` to `baseline_steps`, and
 * miss_count. */
void load_store_save_history(Spool *spool, const Load *load);

/* Call before the job gets its new name. */
void load_store_rename_job_of_packages(Spool *spool, const Load *job, const char *new_name);

/* For a provisional load whose executions have moved to the load that they belong to. */
void load_store_delete_if_unused(Spool *spool, gint64 id);

typedef struct {
    Sample samples[BASELINE_MOST_SAMPLES + 1];
    gsize count;
} Baseline;

/* Of the execution's load and environment, as `source` measures them. */
void load_store_get_baseline(Spool *spool, const Execution *execution, SeenBy source,
                             Baseline *baseline);
void load_store_save_baseline(Spool *spool, const Execution *execution, SeenBy source,
                              const Baseline *baseline);
