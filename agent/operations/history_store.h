/* Queries of stored executions for listings. Nothing here writes. */
#pragma once

#include "agent/executions/execution_filter.h"
#include "agent/executions/execution_store.h"

/* A position in the order of executions, which is that of their last events. */
typedef struct {
    gint64 last_ms;
    gint64 id;
} ExecutionPosition;

constexpr ExecutionPosition POSITION_LATEST = {G_MAXINT64, G_MAXINT64};

/* Negative if `left` is the later one. */
int execution_position_compare(ExecutionPosition left, ExecutionPosition right);

/* The same condition that history_store_find_previous applies. */
bool history_filter_matches(ExecutionFilter filter, const Execution *execution);

/* The load's latest execution before `position`. Its id is 0 if there is none. */
ExecutionPosition history_store_find_previous(Spool *spool, gint64 load_id, ExecutionFilter filter,
                                              ExecutionPosition position);

/* An array of Execution: the load's latest `limit` whose last event is between the two times.
 * Each has only the fields that execution_to_outline_json reads. */
GPtrArray *history_store_list_outlines(Spool *spool, gint64 load_id, gint64 from_ms, gint64 to_ms,
                                       guint limit);

/* An array of Execution: those of the load that had begun by `at_ms` and are still open, and the
 * first to have ended since. */
GPtrArray *history_store_list_running_at(Spool *spool, gint64 load_id, gint64 at_ms, guint limit);

/* Of a master's children, or of a job's outermost packages. */
gint64 history_store_count_children(Spool *spool, gint64 execution_id);

/* Those that are open and evaluated, and have no outcome yet. */
gint64 history_store_count_open(Spool *spool);

gint64 history_store_count_quarantined_events(Spool *spool);
