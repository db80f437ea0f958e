/* The changes to incidents and the notifications that one evaluation decides on. Making a plan
 * reads neither the spool nor a clock; transaction.h applies it. */
#pragma once

#include "agent/delivery/dispatch.h"
#include "agent/executions/execution.h"
#include "agent/executions/load.h"
#include "agent/incidents/incident.h"
#include "agent/policy/suppression.h"
#include "agent/policy/watches.h"

/* Which of an execution's events take their outbox status from a notification. */
typedef enum { CARRIES_NO_EVENTS, CARRIES_START, CARRIES_OUTCOME } CarriedEvents;

typedef struct {
    Notification *notification;
    Incident *incident;      /* may be NULL */
    IncidentRouting routing; /* as of this notification; its ids are set when the plan is applied */
    gint64 execution_id;
    char *suppression_reason, *repeat_reason;
    const Incident *covering_incident;
    const Incident *old_incident; /* that the failure has left; may be NULL */
    const char *settled_on;
    CarriedEvents carried_events;
    bool is_latest_problem; /* the incident goes by this notification from now on */
    bool counts_recurrence;
    DispatchResult result; /* once the plan is applied */
} PlannedAlert;

typedef struct {
    gint64 now_ms;
    Policy policy;
    const Suppressions *suppressions;
    Load *load;           /* NULL for an outage */
    GPtrArray *incidents; /* that are open for the load; some may close during the evaluation */

    GPtrArray *changed_incidents; /* one with id 0 is new */
    GArray *alerts;               /* of PlannedAlert, in the order to send */
} AlertPlan;

/* `incidents` may be NULL, and is not kept. */
AlertPlan alert_plan_make(Load *load, const GPtrArray *incidents, Policy policy,
                          const Suppressions *suppressions, gint64 now_ms);
void alert_plan_clear(AlertPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AlertPlan, alert_plan_clear)

void alert_plan_mark_changed(AlertPlan *plan, Incident *incident);

/* Sets remind_ms from the policy, or clears it if the incident gets no reminders. */
void alert_plan_schedule_reminder(const AlertPlan *plan, Incident *incident);

/* For a failure that has left the incident, so that it does not count for alert_after. After an
 * alert the count stays, as each channel's history refers to it. */
void alert_plan_uncount_problem(AlertPlan *plan, Incident *incident);

/* Each function below takes the notification. The alert that it returns is valid until the next. */
PlannedAlert *alert_plan_add(AlertPlan *plan, Notification *notification, Incident *incident);

typedef struct {
    Notification *notification; /* with its kind and severity */
    const char *signature;
    gint64 at_ms;
    const Execution *execution; /* may be NULL */
    gint64 job_load_id;         /* of the job that ran it, or 0 */
    gint64 outage_id;
    guint32 flags; /* IncidentFlag */
    bool needs_own_incident;
    bool skips_threshold; /* it has had an alert in another incident, whatever alert_after says */
} Problem;

/* The open incident that the problem would count in, or NULL; of several, that of its own
 * execution. With `is_any_job`, also one that another job's failure is part of. */
Incident *alert_plan_find_incident(const AlertPlan *plan, const Problem *problem, bool is_any_job);

/* For an incident that has moved to this load. If it already had one, the later stays listed. */
void alert_plan_adopt_incident(AlertPlan *plan, Incident *moved);

/* For a master's `early` error, if the `ending` incident of its child is listed. It stays open, so
 * that its page is resolved and the next run's early error is a repeat. */
void alert_plan_unlist_early_error(AlertPlan *plan, Incident *early, const Incident *ending);

/* Counts the problem in its incident, which it opens if need be. */
PlannedAlert *alert_plan_raise(AlertPlan *plan, const Problem *problem);

/* For a problem that `incident` has counted already: only a channel that lacks it gets it. */
PlannedAlert *alert_plan_join(AlertPlan *plan, Incident *incident, Notification *notification);

/* Closes the incident at the time of `recovery`, unless it is closed already. */
PlannedAlert *alert_plan_close(AlertPlan *plan, Incident *incident, Notification *recovery);

/* Sends the incident's notification again unless it is acknowledged or suppressed. */
void alert_plan_follow_up(AlertPlan *plan, Incident *incident, Notification *notification,
                          FollowUp follow_up);
