#include "agent/incidents/incident.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"

Incident *incident_new(const char *public_id, gint64 opened_ms)
{
    Incident *incident = g_new(Incident, 1);
    *incident = (Incident){.public_id = g_strdup(public_id),
                           .signature = g_strdup(""),
                           .opened_ms = opened_ms,
                           .last_ms = opened_ms,
                           .recorded_ms = NO_NUMBER,
                           .previous_ms = NO_NUMBER,
                           .alerted_ms = NO_NUMBER,
                           .started_late_ms = NO_NUMBER,
                           .stable_ms = NO_NUMBER,
                           .closed_ms = NO_NUMBER,
                           .acked_ms = NO_NUMBER,
                           .remind_ms = NO_NUMBER,
                           .updated_ms = opened_ms};
    return incident;
}

void incident_free(Incident *incident)
{
    char *texts[] = {
        incident->public_id,          incident->environment_key,    incident->job_step,
        incident->pending_steps,      incident->skipped_steps,      incident->signature,
        incident->suppression_reason, incident->pending_resolution, incident->note};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(incident);
}

bool incident_is_listed(const Incident *incident)
{
    return !(incident->flags &
             (INCIDENT_TOLERATED | INCIDENT_SUPERSEDED | INCIDENT_ENDED_BY_CHILD));
}

void incident_resolve(Incident *incident, const char *title, const char *note, gint64 now_ms)
{
    incident->closed_ms = incident->updated_ms = now_ms;
    incident->remind_ms = incident->stable_ms = NO_NUMBER;
    text_replace(&incident->pending_resolution, g_strdup(title));
    text_replace(&incident->note, g_strdup(note));
}

void incident_revert_to_failure(Incident *incident, const RemainingFailure *remaining)
{
    incident->execution_id = remaining->execution_id;
    incident->notification_id = remaining->notification_id;
    incident->last_ms = incident->previous_ms = remaining->last_ms;
    incident->recorded_ms = NO_NUMBER;
    text_replace(&incident->signature, g_strdup(remaining->signature));
}

void incident_stamp_notification(const Incident *incident, Notification *notification)
{
    text_replace(&notification->incident, g_strdup(incident->public_id));
    notification->times = incident->problem_count;
    notification->since_ms = incident->opened_ms;
    notification->is_flapping = incident->flags & INCIDENT_FLAPPING;
}

void incident_update_notification(const Incident *incident, Notification *notification)
{
    incident_stamp_notification(incident, notification);
    notification->severity = incident->severity;
    if (incident->kind == KIND_FAILED)
        text_replace(&notification->skipped_steps, g_strdup(incident->skipped_steps));
    if (incident->started_late_ms == NO_NUMBER)
        return;
    g_autofree char *due = clock_format_local(incident->last_ms);
    g_autofree char *started = clock_format_local(incident->started_late_ms);
    text_replace(&notification->summary,
                 g_strdup_printf("It was due at %s, and started late, at %s.", due, started));
}
