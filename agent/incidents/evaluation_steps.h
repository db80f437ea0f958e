/* What the files of the evaluation share. */
#pragma once

#include "agent/incidents/evaluation.h"

#define SIGNATURE_SKIPPED_STEPS "skipped_steps"

/* With the policy's severity. */
Notification *evaluation_build_notification(const Evaluation *evaluation, NotificationKind kind);

/* Makes the alert, which must be the plan's last, the execution's own. */
void evaluation_own_alert(Evaluation *evaluation, PlannedAlert *alert,
                          CarriedEvents carried_events);

/* The relative that has reported `signature` in an open incident of this kind, or NULL. */
const Relative *evaluation_find_reporter(const Evaluation *evaluation, NotificationKind kind,
                                         const char *signature);

/* Adds the execution to its load's outcome_history, once. */
void evaluation_count_outcome(Evaluation *evaluation, bool is_failure);

typedef struct {
    bool is_detached;             /* from its incident, which may be closed */
    const Incident *old_incident; /* that it has left; NULL if it has not */
} Relocation;

/* Moves the execution's incident to its load and environment. If the incident has other failures,
 * it detaches the execution instead, which must then be raised again. */
Relocation evaluation_relocate_incident(Evaluation *evaluation);

/* Makes remaining_failure, if there is one, the latest problem of `incident`. */
void evaluation_revert_to_remaining_failure(Evaluation *evaluation, Incident *incident);

/* `is_abandoning` is for a run that the relay itself has just given up. */
void evaluate_failure(Evaluation *evaluation, bool is_abandoning);
void evaluate_success(Evaluation *evaluation);
void evaluate_exclusion(Evaluation *evaluation);

/* Whether a success of the plan's load ends the failure. If it only completes some of the job's
 * steps, the incident loses those. `executed_steps` is for a job, and may be NULL. */
bool evaluation_apply_success(Evaluation *evaluation, Incident *failure, const Execution *success,
                              const char *executed_steps);

/* Whether a success came after a problem, allowing for a wrong clock on either side. */
bool is_success_after(const Execution *success, const Incident *incident, gint64 now_ms);

/* The execution's own error no longer counts in the incident, but an earlier failure does. */
void evaluation_discount_failure(Evaluation *evaluation, Incident *incident);
