/* Reads what is left in an incident once the evaluated execution no longer counts in it. */
#pragma once

#include "agent/incidents/evaluation.h"
#include "agent/incidents/transaction.h"

/* Sets remaining_failure. Returns whether the execution's incident has another failure. */
bool remaining_problems_load_failure(Evaluation *evaluation, Spool *spool);

/* Sets withdrawals, for an excluded execution that has had an alert. */
void remaining_problems_load_withdrawals(Evaluation *evaluation, Transaction *transaction);

/* Has the failure evaluated again. A success may have followed it, which could not end the incident
 * while a later failure counted. */
void remaining_problems_mark_due(Spool *spool, const RemainingFailure *remaining);
