/* The catalog may name another project or environment than the one that an alert assumed. */
#include "agent/incidents/evaluation_steps.h"

#include "agent/base/text.h"

void evaluation_revert_to_remaining_failure(Evaluation *evaluation, Incident *incident)
{
    const RemainingFailure *remaining = &evaluation->remaining_failure;
    if (!remaining->execution_id)
        return;
    incident_revert_to_failure(incident, remaining);
    evaluation->has_reverted_incident = true;
    alert_plan_mark_changed(&evaluation->plan, incident);
}

static void relocate_early_incident(Evaluation *evaluation)
{
    const Execution *execution = evaluation->execution;
    Incident *early = evaluation->early_incident;
    if (!early || !(early->flags & INCIDENT_PROVISIONAL) || !(execution->flags & FLAG_IDENTIFIED))
        return;
    if (early->previous_ms == NO_NUMBER) {
        early->load_id = early->root_load_id = execution->load_id;
        text_replace(&early->environment_key, g_strdup(execution->environment_key));
        early->flags &= ~INCIDENT_PROVISIONAL;
    } else if (early->load_id != execution->load_id) {
        /* Its earlier failure is that of another project, which no child has explained. */
        early->flags &= ~INCIDENT_ENDED_BY_CHILD;
    }
    alert_plan_mark_changed(&evaluation->plan, early);
}

/* Returns the incident that the execution had. */
static const Incident *detach_execution(Evaluation *evaluation)
{
    g_clear_pointer(&evaluation->execution->reported_problems, g_free);
    return g_steal_pointer(&evaluation->incident);
}

Relocation evaluation_relocate_incident(Evaluation *evaluation)
{
    relocate_early_incident(evaluation);
    Incident *incident = evaluation->incident;
    Execution *execution = evaluation->execution;
    const gint64 load_id = execution->load_id;
    if (evaluation->invalid_recovery_reason)
        return (Relocation){.old_incident = detach_execution(evaluation)};
    if (!incident || incident->kind != KIND_FAILED || !(execution->flags & FLAG_RAISED))
        return (Relocation){};
    /* Its job has continued the incident with the failure of another step. */
    if (evaluation->job.load_id != load_id && incident->load_id == evaluation->job.load_id)
        return (Relocation){};
    const bool has_load = incident->load_id == load_id || incident->root_load_id == load_id ||
                          incident->job_load_id == load_id;
    const bool has_environment =
        (!execution->environment_key && !(execution->flags & FLAG_IDENTIFIED)) ||
        g_strcmp0(incident->environment_key, execution->environment_key) == 0;
    if (evaluation->is_last_in_incident && !(has_load && has_environment)) {
        incident->execution_id = execution->id;
        incident->last_ms = execution->last_ms;
        incident->previous_ms = NO_NUMBER;
    }
    const bool is_latest = incident->execution_id == execution->id;
    const bool is_only = is_latest && incident->previous_ms == NO_NUMBER;
    const bool is_open = incident->closed_ms == NO_NUMBER;
    if (evaluation->is_recovery_refuted ||
        (is_open && !is_only && !(has_load && has_environment))) {
        if (is_open && is_latest)
            evaluation_revert_to_remaining_failure(evaluation, incident);
        if (is_open)
            alert_plan_uncount_problem(&evaluation->plan, incident);
        return (Relocation){.is_detached = true, .old_incident = detach_execution(evaluation)};
    }
    if (!is_open || !is_latest)
        return (Relocation){};
    if (!has_load) {
        /* A child's incident still ends with its master. */
        if (!execution->parent_id || incident->root_load_id == incident->load_id)
            incident->root_load_id = load_id;
        incident->load_id = load_id;
    }
    if (!has_environment)
        text_replace(&incident->environment_key, g_strdup(execution->environment_key));
    if (execution->flags & FLAG_IDENTIFIED)
        incident->flags &= ~INCIDENT_PROVISIONAL;
    incident->recorded_ms = execution->recorded_ms;
    alert_plan_mark_changed(&evaluation->plan, incident);
    if (!has_load || !has_environment)
        alert_plan_adopt_incident(&evaluation->plan, incident);
    return (Relocation){};
}
