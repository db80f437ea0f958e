/* Stored executions. Every array is of Execution unless it says otherwise. */
#pragma once

#include "agent/executions/execution.h"
#include "agent/store/spool.h"

/* For another *_store.c file's own queries: execution_store_list(spool, db_query(spool,
 * EXECUTION_SELECT " WHERE ...")). The table's alias is e. */
#define EXECUTION_UPDATED_COLUMNS(X)                                                               \
    X(NUMBER, load_id, load_id)                                                                    \
    X(TEXT, public_key, public_key)                                                                \
    X(NUMBER, source, source)                                                                      \
    X(NUMBER, source_mask, source_mask)                                                            \
    X(TEXT, external_id, external_id)                                                              \
    X(TEXT, catalog_id, catalog_id)                                                                \
    X(TEXT, environment, environment)                                                              \
    X(TEXT, environment_key, environment_key)                                                      \
    X(ID, parent_id, parent_id)                                                                    \
    X(ID, awaited_parent_hash, awaited_parent_hash)                                                \
    X(ID, job_execution_id, job_execution_id)                                                      \
    X(TEXT, job, job)                                                                              \
    X(TEXT, job_step, job_step)                                                                    \
    X(NUMBER, job_attempt, job_attempt)                                                            \
    X(NUMBER, link_flags, link_flags)                                                              \
    X(NUMBER, flags, flags)                                                                        \
    X(NUMBER, status, status)                                                                      \
    X(NUMBER, has_problem, has_problem)                                                            \
    X(NUMBER, first_at, first_ms)                                                                  \
    X(NUMBER, last_at, last_ms)                                                                    \
    X(NUMBER, started_at, started_ms)                                                              \
    X(NUMBER, finished_at, finished_ms)                                                            \
    X(NUMBER, abandoned_at, abandoned_ms)                                                          \
    X(NUMBER, recorded_at, recorded_ms)                                                            \
    X(NUMBER, duration_ms, duration_ms)                                                            \
    X(NUMBER, rows_read, rows[ROWS_READ])                                                          \
    X(NUMBER, rows_loaded, rows[ROWS_LOADED])                                                      \
    X(NUMBER, rows_rejected, rows[ROWS_REJECTED])                                                  \
    X(TEXT, reject_reasons, reject_reasons)                                                        \
    X(TEXT, cause, cause)                                                                          \
    X(TEXT, allowed_failures, allowed_failures)                                                    \
    X(ID, incident_id, incident_id)                                                                \
    X(NUMBER, notified_kinds, notified_kinds)                                                      \
    X(NUMBER, measured_sources, measured_sources)                                                  \
    X(TEXT, reported_problems, reported_problems)                                                  \
    X(TEXT, suppression_reason, suppression_reason)                                                \
    X(NUMBER, waiting_since_at, waiting_since_ms)                                                  \
    X(NUMBER, evaluation_due, evaluation_due_ms)                                                   \
    X(NUMBER, watch_at, watch_ms)
#define EXECUTION_COLUMNS(X) EXECUTION_UPDATED_COLUMNS(X) X(NUMBER, stored_at, stored_ms)
#define EXECUTION_COLUMN_NAME(kind, column, member) ", e." #column
#define EXECUTION_SELECT                                                                           \
    "SELECT e.id" EXECUTION_COLUMNS(EXECUTION_COLUMN_NAME) " FROM executions AS e"
struct sqlite3_stmt;
GPtrArray *execution_store_list(Spool *spool, struct sqlite3_stmt *query);

/* NULL if there is none, as for id 0. */
Execution *execution_store_get(Spool *spool, gint64 id);

/* Inserts or updates it. */
void execution_store_save(Spool *spool, Execution *execution);

/* The highest id; 0 without any. */
gint64 execution_store_get_last_id(Spool *spool);

/* Deletes `id`, which has turned out to be part of `merged_id`, and moves its children there. */
void execution_store_merge(Spool *spool, gint64 id, gint64 merged_id);

/* Has it evaluated again at once. */
void execution_store_mark_due(Spool *spool, gint64 id);
void execution_store_reset_due_times(Spool *spool);

/* The ids (gint64) of those due by the monotonic time `due_ms`, the earliest first. */
GArray *execution_store_list_due(Spool *spool, gint64 due_ms, guint limit);

/* The ids of its children, or of a job's packages, that await evaluation; or that are open. */
GArray *execution_store_list_due_children(Spool *spool, gint64 id);
GArray *execution_store_list_open_children(Spool *spool, gint64 id);

/* The ids of executions whose awaited_parent_hash is `parent_hash`, and that began between the two
 * times, the latest first. */
GArray *execution_store_list_orphans(Spool *spool, gint64 parent_hash, gint64 from_ms,
                                     gint64 until_ms, guint limit);

/* The ids of the open executions whose watch_ms has passed. */
GArray *execution_store_list_to_watch(Spool *spool, gint64 now_ms);

/* Sets `job` on all that descend from the execution. */
void execution_store_set_job_of_descendants(Spool *spool, const Execution *execution);

/* Has the descendants of `master_id` evaluated that are yet to inherit `flag` from it. */
void execution_store_mark_descendants_due(Spool *spool, gint64 master_id, StatusFlag flag);

/* The first execution with `status` in the same load and environment that began after `execution`,
 * or NULL. */
Execution *execution_store_find_later(Spool *spool, const Execution *execution, RunStatus status,
                                      bool includes_unevaluated);

/* Whether a later execution in the same load and environment has succeeded, or ended as failed. */
bool execution_store_has_later_outcome(Spool *spool, const Execution *execution);

/* The latest failure of the load before `success` that may be in its environment, or NULL. If
 * `success` has a job, it is one of another job. */
Execution *execution_store_find_earlier_failure(Spool *spool, const Execution *success);

/* The latest failure of the load in the incident that is neither `execution` nor excluded, or NULL.
 */
Execution *execution_store_find_other_failure(Spool *spool, const Execution *execution,
                                              gint64 incident_id, gint64 load_id, gint64 since_ms);

/* Whether an execution of the load that was running at `at_ms` is in the incident. */
bool execution_store_is_in_incident_at(Spool *spool, gint64 incident_id, gint64 load_id,
                                       gint64 at_ms);

/* The load's first execution, not an excluded one, that began at or after `since_ms`, or was
 * running at `due_ms`, or is its latest and is running now. NULL without one. */
Execution *execution_store_find_start(Spool *spool, gint64 load_id, gint64 since_ms, gint64 due_ms);

/* Stops waiting for the end of the load's open executions. */
void execution_store_expire_open(Spool *spool, gint64 load_id);

/* The children of a master, or the outermost packages of a job. Those with a problem come first. */
GPtrArray *execution_store_list_children(Spool *spool, const Execution *execution, guint limit);

/* The same, but only those with a problem, the latest first. */
GPtrArray *execution_store_list_problem_children(Spool *spool, const Execution *execution,
                                                 guint limit);

/* How many observations or executions the service has yet to evaluate. */
gint64 execution_store_count_unevaluated(Spool *spool);

/* Whether it, or an event that has been stored for it since, awaits evaluation. */
bool execution_store_is_unevaluated(Spool *spool, const Execution *execution);

/* Of an observation that the service has not correlated yet, for a listing: the execution that it
 * would be alone. Its load_id is 0. */
Execution *execution_from_observation(const Observation *observation);
