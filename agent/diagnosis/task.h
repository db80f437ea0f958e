/* Finds the task that failed. An error's source may be something else: the data flow engine, a
 * connection manager, a component or a job step. */
#pragma once

#include "agent/diagnosis/candidates.h"

/* The component may be NULL. Returns NULL if the run names nothing that could be a task. */
char *task_of(const Candidate *winner, const GArray *candidates, const char *component);
