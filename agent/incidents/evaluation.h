/* Decides what an execution's state means for its load's incidents. It is a pure function of an
 * Evaluation: it changes only the execution, the load and the incidents in it, and adds to its
 * plan. evaluation_context.h fills one from the spool. */
#pragma once

#include "agent/executions/run_summary.h"
#include "agent/incidents/alert_plan.h"
#include "agent/notifications/notification_factory.h"

/* An ancestor or descendant of the execution that has, or had, a problem. */
typedef struct {
    Execution *execution;
    Incident *incident; /* may be NULL */
    bool is_descendant;
    const char *job_step; /* for a job's descendant: the step under which it ran */
    bool is_retried;      /* for a job's descendant: Agent made a further attempt at that step */
} Relative;

/* The job execution that ran the execution or its master, or that the execution is. */
typedef struct {
    gint64 load_id;     /* 0 without one */
    guint32 link_flags; /* of the outermost package */
    char *step;         /* that runs the outermost package */
    bool is_step_allowed_to_fail;
    bool has_later_step_error; /* the job history has an error that the package is yet to report */
    bool has_succeeded_since;  /* a later run of the job, so that no step is pending any more */
    bool has_unrun_steps;      /* it is a job that skipped steps and has had no outcome since */
    char *pending_steps, *skipped_steps; /* as in Incident; NULL unless the job has failed */
} JobContext;

/* An open incident that counted a problem of the execution before that was known to be excluded. */
typedef struct {
    Incident *incident;
    /* The rest is set only if that problem is the incident's latest. */
    bool has_other_failure; /* even one that the spool no longer describes */
    RemainingFailure remaining_failure;
    Notification *earlier_problem; /* the lateness or anomaly that it continued; may be NULL */
    gint64 earlier_notification_id;
    Execution *earlier_execution; /* of that anomaly; may be NULL */
} Withdrawal;

typedef struct {
    AlertPlan plan;
    Execution *execution;
    const GPtrArray *observations;
    RunSummary *summary;
    Language language;
    bool keeps_values;
    bool is_load_ambiguous;
    bool has_ended_runner;           /* its master in the catalog, or its job's step, is over */
    NotificationKinds routine_kinds; /* started and succeeded, if some channel takes them */
    NotificationKinds old_notified_kinds; /* of the execution, before this evaluation */

    Incident *incident; /* the execution's own, if any; the evaluation may set another */
    GArray *relatives;  /* of Relative; may be NULL */
    JobContext job;
    RemainingFailure remaining_failure;
    bool is_last_in_incident; /* the other failures in its open incident have moved or succeeded */
    const char *master_package; /* the outermost; NULL without one */
    gint64 master_recovered_ms; /* as in Load, if master_package is set */

    /* For a failure. */
    Execution *later_success;
    Incident *early_incident;     /* of a master whose `incident` is its child's; may be NULL */
    bool is_recovery_refuted;     /* the success that closed its incident was another load's */
    Incident *inherited_incident; /* closed, in which another relay still owed this alert */
    const char *invalid_recovery_reason; /* what the success that closed its incident really was */

    /* For a success. */
    GPtrArray *still_hung_incidents; /* whose own execution is still open; may be NULL */
    GPtrArray *inherited_recoveries; /* closed by another relay at this success; may be NULL */
    Drift drifts[DRIFT_KINDS];
    guint newly_measured_sources, drifting_sources;
    Notification *anomaly; /* of its load's open anomaly; may be NULL */

    GArray *withdrawals; /* of Withdrawal, for an excluded execution; may be NULL */

    /* What it may be worth waiting for. */
    gint64 settle_ms;
    gint64 outermost_stored_ms;
    bool may_wait; /* false in the last pass of `run --once` */
    bool is_outermost_open;
    bool is_job_unread;     /* Agent may yet report that another job ran this success */
    bool is_context_unread; /* a source that could name its job, project or cause is yet to be read
                             */

    /* Results. */
    bool has_unreported_cause;
    bool has_reverted_incident; /* to remaining_failure */
    bool needs_new_schedule;    /* its load is expected again */
    gint64 wait_ms;             /* until it must be evaluated again; 0 if only new events matter */
} Evaluation;

void evaluate_execution(Evaluation *evaluation);

/* For an open execution whose server has been read up to `synced_ms`: reports it as hung or ends it
 * as abandoned. `known_limit_ms` and `baseline_ms` may be NO_NUMBER. */
void evaluate_open_execution(Evaluation *evaluation, gint64 synced_ms, gint64 known_limit_ms,
                             gint64 baseline_ms);

/* How long a success must wait before it is evaluated; 0 if it need not. */
gint64 evaluation_compute_recovery_wait_ms(const Evaluation *evaluation);

/* The key from which the id of its notification of this kind is made. */
const char *evaluation_get_id_seed(const Evaluation *evaluation, NotificationKind kind);
