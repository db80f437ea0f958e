/* Which job runs which package: by its definition, and attempt by attempt. */
#pragma once

#include "agent/executions/execution.h"
#include "agent/executions/load.h"
#include "agent/store/spool.h"

/* Every array is of StepAttempt. */
GPtrArray *job_step_store_list_attempts(Spool *spool, gint64 job_execution_id);
void job_step_store_save_attempts(Spool *spool, const Execution *job, const GPtrArray *attempts);

/* Those near the execution's time that name its package on its server, or its catalog id. */
GPtrArray *job_step_store_list_candidates(Spool *spool, const Execution *execution,
                                          const Load *load);

typedef struct {
    gint64 job_load_id;
    const char *step, *package_key;
    gint64 retry_attempts;
    bool is_tolerated;
} JobStep;

/* Sets the job's steps to have no retries and no tolerance, until each is defined again. */
void job_step_store_reset_definition(Spool *spool, gint64 job_load_id);
void job_step_store_define(Spool *spool, const JobStep *step);

/* Adds a step that an execution has shown, unless it is known. */
void job_step_store_learn(Spool *spool, const JobStep *step);

/* If exactly one job that runs the package was running when the execution began, and has not
 * finished that step, returns the attempt that its history has yet to show. Else NULL. */
StepAttempt *job_step_store_infer_attempt(Spool *spool, const Execution *execution,
                                          const Load *load);

/* Whether a job other than `job`, on its server, is known to run the package. */
bool job_step_store_has_other_job(Spool *spool, const Load *job, const char *package_key);

/* Whether a step on the server that runs this package, or with NULL any package, is retried or
 * tolerated. */
bool job_step_store_may_tolerate(Spool *spool, const char *server_key, const char *package_key);
