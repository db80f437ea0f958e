/* Execution.reported_problems: the signatures of the problems that have had an alert. Each is
 * followed by "/" and the id of the observation that showed it, so that it can follow that
 * observation to another execution, and then by a space. */
#pragma once

#include <glib.h>

/* `reported` may be NULL. */
bool reported_problems_contain(const char *reported, const char *signature);
void reported_problems_add(char **reported, const char *signature, gint64 observation_id);

/* Appends to *reported those of `old_reported` that an array of Observation showed. One with no
 * observation counts as shown by `old_execution_id`. Returns whether there were any. */
bool reported_problems_inherit(char **reported, const char *old_reported, gint64 old_execution_id,
                               const GPtrArray *observations);
