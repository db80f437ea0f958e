/* Reads the details of a stored execution. Nothing here writes. */
#pragma once

#include "agent/executions/run_summary.h"
#include "agent/store/spool.h"

/* The finalized summary of all of its observations, with the causes of its failed children or, for
 * a job, of the packages that its failed steps ran. */
RunSummary *summary_load(Spool *spool, const Execution *execution, bool keeps_values);

/* The errors of these executions (gint64 ids), of their masters and of all of their
 * children, in order of time and each once: [{at, package, source, message}]. Row values are not
 * masked. *omitted_count counts those past the limits. */
cJSON *summary_list_tree_errors(Spool *spool, const GArray *execution_ids, gint64 *omitted_count);

/* The two halves of summary_load, for a caller that has the array of Observation or a summary of
 * it already. The error of each unreadable event is added to `read_errors`, which may be NULL. */
RunSummary *summary_load_observations(Spool *spool, const GPtrArray *observations,
                                      const SummaryOptions *options, GPtrArray *read_errors);
void summary_inherit_children(Spool *spool, RunSummary *summary, const Execution *execution,
                              bool keeps_values);
