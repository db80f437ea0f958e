/* Undoes what an execution did to incidents before it was known to be interactive or ignored. */
#include "agent/incidents/evaluation_steps.h"

#include "agent/base/text.h"

static void restore_earlier_problem(AlertPlan *plan, const Withdrawal *withdrawal)
{
    Incident *incident = withdrawal->incident;
    const Notification *problem = withdrawal->earlier_problem;
    const Execution *execution = withdrawal->earlier_execution;
    incident->kind = problem->kind;
    incident->notification_id = withdrawal->earlier_notification_id;
    incident->execution_id = execution ? execution->id : 0;
    incident->source = execution ? execution->source : incident->source;
    incident->last_ms = problem->due_ms == NO_NUMBER ? problem->at_ms : problem->due_ms;
    incident->previous_ms = incident->recorded_ms = NO_NUMBER;
    incident->root_load_id = incident->job_load_id = 0;
    text_replace(&incident->signature, g_strdup(NOTIFICATION_KIND_NAMES[problem->kind]));
    alert_plan_schedule_reminder(plan, incident);
}

/* The recovery has no run's fields, as nothing has succeeded. */
static void close_as_withdrawn(Evaluation *evaluation, Incident *incident)
{
    const Load *load = evaluation->plan.load;
    g_autoptr(Notification) problem = evaluation_build_notification(evaluation, incident->kind);
    Notification *recovery = notification_from_recovery(problem, evaluation->plan.now_ms);
    recovery->title =
        g_strdup_printf("The alert for %s on %s is withdrawn: it was %s", load->name, load->server,
                        execution_describe_exclusion(evaluation->execution));
    alert_plan_close(&evaluation->plan, incident, recovery);
}

static void withdraw_problem(Evaluation *evaluation, const Withdrawal *withdrawal)
{
    Incident *incident = withdrawal->incident;
    if (incident == evaluation->incident && (evaluation->execution->flags & FLAG_RAISED))
        alert_plan_uncount_problem(&evaluation->plan, incident);
    if (incident->execution_id != evaluation->execution->id)
        return;
    if (withdrawal->remaining_failure.execution_id)
        incident_revert_to_failure(incident, &withdrawal->remaining_failure);
    else if (withdrawal->has_other_failure)
        evaluation_discount_failure(evaluation, incident);
    else if (withdrawal->earlier_problem)
        restore_earlier_problem(&evaluation->plan, withdrawal);
    else
        close_as_withdrawn(evaluation, incident);
    alert_plan_mark_changed(&evaluation->plan, incident);
}

static void withdraw_late_start(Evaluation *evaluation)
{
    const Execution *execution = evaluation->execution;
    for (guint i = 0; i < evaluation->plan.incidents->len; i++) {
        Incident *incident = evaluation->plan.incidents->pdata[i];
        /* notified_kinds is empty unless it was evaluated before it was excluded. */
        if (!execution->notified_kinds || incident->started_late_ms < execution->first_ms ||
            incident->started_late_ms > execution->last_ms)
            continue;
        incident->started_late_ms = NO_NUMBER;
        incident->flags &= ~INCIDENT_SUPERSEDED;
        alert_plan_schedule_reminder(&evaluation->plan, incident);
        alert_plan_mark_changed(&evaluation->plan, incident);
    }
}

void evaluate_exclusion(Evaluation *evaluation)
{
    Execution *execution = evaluation->execution;
    text_replace(&execution->suppression_reason,
                 g_strdup(execution->flags & FLAG_INTERACTIVE ? "it is an interactive run"
                                                              : "a [watch] section ignores it"));
    for (guint i = 0; evaluation->withdrawals && i < evaluation->withdrawals->len; i++)
        withdraw_problem(evaluation, &g_array_index(evaluation->withdrawals, Withdrawal, i));
    if (evaluation->withdrawals) {
        g_clear_pointer(&execution->reported_problems, g_free);
        execution->flags &= ~FLAG_RAISED;
    }
    withdraw_late_start(evaluation);
}
