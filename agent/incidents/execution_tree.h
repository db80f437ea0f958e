#pragma once

#include "agent/incidents/evaluation.h"
#include "agent/incidents/transaction.h"

/* Adds to an evaluation what the execution's masters, job and children have reported, and whether
 * a source that could name more of them is yet to be read. */
void execution_tree_load(Evaluation *evaluation, Transaction *transaction);
