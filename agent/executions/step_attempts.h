/* The attempts at a job's steps, and which steps its execution left unrun. A list of steps is a
 * text with one name a line, and NULL when it is empty. */
#pragma once

#include "agent/executions/execution.h"

/* Takes any event of a job, in order of time, into an array of StepAttempt. `previous_ms` is the
 * time of the event before it. */
void step_attempts_add_event(GPtrArray *attempts, const Event *event, gint64 previous_ms);

/* The steps that have all of `link_flags`, leaving out attempts that were retried. */
char *step_attempts_list_steps(const GPtrArray *attempts, guint32 link_flags);

/* The steps that the job's failure kept from running: those that its definition names, or else,
 * once it has ended, those that follow in `baseline_steps`. */
char *step_attempts_list_skipped(const GPtrArray *attempts, const Execution *job,
                                 const char *baseline_steps);

/* Whether every step that failed was one after which the job can succeed. */
bool step_attempts_are_tolerated(const GPtrArray *attempts);

/* The position of `step`, which may be NULL, in a list; -1 if it is absent. */
int step_list_find(const char *steps, const char *step);

/* The steps of `steps` from `first_index` up to `end_index`, without those in `removed_steps`. */
char *step_list_filter(const char *steps, int first_index, int end_index,
                       const char *removed_steps);

/* Those of `steps`, then the others of `added_steps`. */
char *step_list_join(const char *steps, const char *added_steps);
