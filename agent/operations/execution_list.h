/* Listings of executions, for `runs` and the dashboard. Call each function inside a transaction. */
#pragma once

#include "agent/executions/execution_view_store.h"
#include "agent/operations/history_store.h"

typedef struct {
    const GPtrArray *loads; /* of Load */
    const Scope *scope;     /* of the uncorrelated executions to include; NULL for none */
    ExecutionFilter filter;
    ExecutionPosition before;
    gint64 since_ms;
    guint limit;
    bool includes_jobs_failed_by_child;
} ExecutionQuery;

/* An array of ExecutionView, the latest first. */
GPtrArray *execution_list_find(Spool *spool, const ExecutionQuery *query);

/* {run, status, started_at, last_at}, and those of is_open, is_hung, is_unusual, is_interactive,
 * is_ignored and has_failed_step that hold. */
cJSON *execution_to_outline_json(const Execution *execution);

/* The outline, and {load, package, server, job, project, environment, seen_by, execution_id,
 * duration_ms, cause, rows: {read, loaded, rejected, reasons}}, with row values masked. */
cJSON *execution_view_to_json(const ExecutionView *view);

/* execution_view_to_json of each ExecutionView. */
cJSON *execution_list_to_json(const GPtrArray *views);
