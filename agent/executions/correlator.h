/* Applies correlation to the spool: an observation with new events may create, join, merge or split
 * executions. Call inside a write transaction. */
#pragma once

#include "agent/executions/load_cache.h"

typedef struct {
    Spool *spool;
    LoadCache *loads;
    bool is_rebuild; /* of history: nothing becomes due for evaluation */
    bool may_delay;  /* the evaluation of a large execution that goes on */
    /* Called after the execution `old` has become part of `new_id`. */
    void (*on_merge)(Spool *spool, const Execution *old, gint64 new_id);
} Correlator;

/* Stores the observation's execution, and every other that changes with it, with their links to
 * masters and jobs, and makes them due for evaluation. */
void correlator_update(const Correlator *correlator, gint64 observation_id);

/* Sets the execution's identity, times and load from its array of Observation. Returns the load. */
Load *correlator_refresh_execution(const Correlator *correlator, Execution *execution,
                                   const GPtrArray *observations);
