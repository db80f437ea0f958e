/* Links executions to their masters and jobs in the spool, whichever of them is stored first. */
#pragma once

#include "agent/executions/correlator.h"

/* For an execution that has changed: finds what runs it, and what it runs. */
void linker_update(const Correlator *correlator, gint64 execution_id);

/* Finds only what runs it, and stores it. Returns whether that has changed. */
bool linker_find_runner(const Correlator *correlator, Execution *execution);
