/* Applies Agent's job definitions: new, renamed, disabled and deleted jobs, and next run times. */
#pragma once

#include "agent/base/json.h"
#include "agent/store/spool.h"

/* `jobs` is the result of collect_job_inventory. Call inside a write transaction. The evaluator
 * acts on the changes at its next check of the timers. */
void job_inventory_apply(Spool *spool, const char *server, const cJSON *jobs);

/* Whether job_inventory_apply would retire a job, or close an incident of one that is deleted. */
bool job_inventory_has_deleted_jobs(Spool *spool, const char *server, const cJSON *jobs);
