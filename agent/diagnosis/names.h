/* Picks the names of what failed out of the errors. */
#pragma once

#include "agent/diagnosis/candidates.h"

/* Fills in task, component, table and column. The diagnosis must have its cause. */
void names_find(Diagnosis *diagnosis, const Candidate *winner, const GArray *candidates);
