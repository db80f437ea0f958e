/* Finds the masters and children that only a propagated error links. */
#pragma once

#include "agent/executions/execution.h"
#include "agent/executions/load.h"
#include "agent/store/spool.h"

/* Returns the id of the innermost master that has logged the last error of `child`, or 0, and sets
 * its awaited_parent_hash to that error's hash. `candidate_id` is a further execution to try, or 0.
 */
gint64 error_linker_find_master(Spool *spool, Execution *child, const Load *load,
                                gint64 candidate_id);

/* The ids (gint64) of the executions whose last error `master` has logged too. */
GArray *error_linker_list_child_candidates(Spool *spool, const Execution *master, const Load *load);
