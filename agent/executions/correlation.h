/* Which observations are one execution, and which execution runs which. These functions are pure,
 * and their results do not depend on the order in which observations arrived. */
#pragma once

#include "agent/executions/execution.h"

/* Two sources' times for one execution, or a step's and its package's, differ by at most this when
 * an id agrees. */
constexpr gint64 MAX_GAP_WITH_ID_MS = 10 * MINUTE_MS;

/* Whether the two can be one execution. */
bool correlation_can_join(const Observation *a, const Observation *b);

/* For each of an array of Observation, sets execution_ids[i] to the lowest id among the
 * observations of its execution. */
void correlate_observations(const GPtrArray *observations, gint64 *execution_ids);

/* Of an array of Execution with the id that `child` names as its parent, or with its catalog id,
 * these return the one that ran it, or NULL. */
const Execution *correlation_select_named_parent(const GPtrArray *candidates,
                                                 const Execution *child);
const Execution *correlation_select_master(const GPtrArray *candidates, const Execution *child);

/* How far the attempt is from having run the package, in ms; NO_NUMBER if it has not. */
gint64 correlation_compute_step_distance(const StepAttempt *attempt, const Execution *package,
                                         const char *package_key, bool is_same_server);
