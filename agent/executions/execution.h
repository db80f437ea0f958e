/* One execution of a load, whichever sources saw it. */
#pragma once

#include "agent/events/observation.h"

/* How an execution, or an attempt at a step, relates to its job. Stored in the spool. */
typedef enum : guint32 {
    LINK_STEP_FAILED = 1 << 0,
    LINK_TOLERATED = 1 << 1, /* the job can succeed although this step fails */
    LINK_RETRIED = 1 << 2,   /* Agent made a further attempt */
    LINK_STEP_ENDED = 1 << 3,
    LINK_INFERRED = 1 << 4,  /* the job is running, and its history has not yet named the step */
    LINK_MAY_RETRY = 1 << 5, /* inferred, and the step has attempts left */
    LINK_INDIRECT = 1 << 6,  /* the step runs a master of this package that no source has seen */
} LinkFlag;

/* An absent text is NULL, an absent id 0, and an absent time or count NO_NUMBER. */
typedef struct {
    gint64 id; /* that of its first observation */
    bool is_stored;
    gint64 load_id;
    char *public_key; /* of its first observation */
    SeenBy source; /* of its primary observation: a failed one, then the nearest to the package */
    guint source_mask;
    char *external_id; /* of the primary observation */
    char *catalog_id;
    char *environment, *environment_key;

    gint64 parent_id; /* its master */
    /* Of a parent_execution_id that matches no execution yet, or see error_linker.h. */
    gint64 awaited_parent_hash;
    gint64 job_execution_id; /* set on the outermost package only */
    char *job;               /* also on a child, and on the job's own execution */
    char *job_step;
    gint64 job_attempt;
    guint32 link_flags;

    StatusFlags flags;
    RunStatus status;
    bool has_problem; /* it or a step of a job failed, or it hung or was an anomaly */
    gint64 first_ms, last_ms, started_ms, finished_ms;
    gint64 abandoned_ms; /* when the relay stopped waiting for its end */
    gint64 recorded_ms;  /* as in Observation; NO_NUMBER if its own times are reliable */
    gint64 stored_ms;

    /* Totals as of its last evaluation, with row values masked. */
    gint64 duration_ms;
    gint64 rows[ROWS_KINDS];
    char *reject_reasons; /* a JSON object */
    char *cause;
    char *allowed_failures; /* the [watch] setting that applied */

    gint64 incident_id;
    guint notified_kinds;     /* a bit for each NotificationKind that it has been evaluated as */
    guint measured_sources;   /* whose sample is in the baseline */
    char *reported_problems;  /* the signatures that have had an alert, each followed by a space */
    char *suppression_reason; /* why it has no notification */
    gint64 waiting_since_ms;
    gint64 evaluation_due_ms; /* monotonic; NO_NUMBER unless it awaits evaluation */
    gint64 watch_ms;          /* when to check whether it hangs; NO_NUMBER unless it is open */
} Execution;

Execution *execution_new(gint64 id);
void execution_free(Execution *execution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Execution, execution_free)

/* Of an array of Observation, returns the one that the execution is listed as. */
const Observation *execution_select_primary(const GPtrArray *observations);

/* Sets the identity, flags and times from an array of Observation in the order of their ids. */
void execution_merge_observations(Execution *execution, const GPtrArray *observations);

/* Sets status, has_problem and watch_ms from its flags. */
void execution_update_status(Execution *execution);

/* Makes it due for evaluation after new events: at once, unless it has very many events
 * and the same flags as before. `observations` is its array of Observation. */
void execution_schedule_evaluation(Execution *execution, const GPtrArray *observations,
                                   StatusFlags old_flags);

/* Whether one of its observations is the catalog's. */
bool execution_is_in_catalog(const Execution *execution);

/* A job that succeeded although one of its steps failed. */
bool execution_has_tolerated_failure(const Execution *execution);

/* It is interactive or ignored, and so neither alerts, recovers nor meets a schedule. */
bool execution_is_excluded(const Execution *execution);

/* For an excluded one: "an interactive run" or "an ignored run". */
const char *execution_describe_exclusion(const Execution *execution);

/* One of RUN_STATUS_NAMES, "running", or "unfinished" for one with neither a start nor an end. */
const char *execution_get_status_name(const Execution *execution);

/* One attempt at a step in a job's execution. */
typedef struct {
    gint64 execution_id;
    char *step;
    gint64 attempt;                           /* from 1 */
    char *package, *package_key, *catalog_id; /* as far as Agent knows them */
    gint64 from_ms, until_ms;
    gint64 previous_ms; /* of the job's event before it; not stored */
    guint32 link_flags;
    char *next_steps; /* one a line */
} StepAttempt;

void step_attempt_free(StepAttempt *attempt);
