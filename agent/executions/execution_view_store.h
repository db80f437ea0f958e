/* Executions as the commands, the report and the dashboard read them. An observation that the
 * service has not correlated yet, as after `emit` with no service, reads as an execution of its
 * own. Call each function inside a transaction. */
#pragma once

#include "agent/executions/execution.h"
#include "agent/executions/load.h"
#include "agent/store/spool.h"

typedef struct {
    Execution *execution;
    Load *load; /* its id is 0 while the execution is uncorrelated */
} ExecutionView;

/* NULL if there is none, as for id 0. */
ExecutionView *execution_view_get(Spool *spool, gint64 execution_id);
void execution_view_free(ExecutionView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExecutionView, execution_view_free)

/* Computes the totals of an uncorrelated execution from its events. Any other has them already. */
void execution_view_ensure_totals(Spool *spool, ExecutionView *view);

/* The ids (gint64) of the uncorrelated executions, the latest last event first. */
GArray *execution_view_list_uncorrelated(Spool *spool);

/* Of all executions, the uncorrelated included. */
gint64 execution_view_count(Spool *spool);
