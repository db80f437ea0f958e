#include "agent/incidents/follow_ups.h"

#include "agent/base/text.h"
#include "agent/incidents/incident_store.h"

/* Reminders due this close together go out as one. */
constexpr gint64 REMINDER_GROUPING_MS = 30 * MINUTE_MS;

void follow_ups_send_resolutions(Transaction *transaction)
{
    g_autoptr(GPtrArray) resolved = transaction_intern_incidents(
        transaction, incident_store_list_to_resolve(transaction->spool));
    for (guint i = 0; i < resolved->len; i++) {
        Incident *incident = resolved->pdata[i];
        transaction_close_incident(transaction, incident, incident->pending_resolution);
    }
}

static void close_stable_incidents(Transaction *transaction)
{
    g_autoptr(GPtrArray) stable = transaction_intern_incidents(
        transaction, incident_store_list_stable(transaction->spool, transaction->now_ms));
    for (guint i = 0; i < stable->len; i++)
        transaction_close_incident(transaction, stable->pdata[i], NULL);
}

static AlertPlan make_plan(Transaction *transaction, const Notification *notification)
{
    const Target target = notification_get_target(notification);
    return transaction_make_plan(transaction, NULL, &target);
}

static void review_suppressions(Transaction *transaction)
{
    const Suppressions *suppressions = transaction_get_suppressions(transaction);
    g_autoptr(cJSON) reasons = suppressions_list_reasons(suppressions);
    g_autofree char *current = cJSON_PrintUnformatted(reasons);
    g_autofree char *reviewed = spool_get_state(transaction->spool, STATE_REVIEWED_SUPPRESSIONS);
    if (g_strcmp0(current, reviewed) == 0)
        return;
    spool_set_state(transaction->spool, STATE_REVIEWED_SUPPRESSIONS, current);
    g_autoptr(GPtrArray) incidents =
        transaction_intern_incidents(transaction, incident_store_list_open(transaction->spool));
    for (guint i = 0; i < incidents->len; i++) {
        Incident *incident = incidents->pdata[i];
        g_autoptr(Notification) notification =
            incident_store_get_notification(transaction->spool, incident);
        const Target target = notification_get_target(notification);
        const char *reason = suppressions_get_reason(suppressions, &target);
        if (g_strcmp0(reason, incident->suppression_reason) == 0)
            continue;
        const bool is_undelivered =
            g_strcmp0(incident->suppression_reason, INCIDENT_UNDELIVERED) == 0;
        text_replace(&incident->suppression_reason, g_strdup(reason));
        g_auto(AlertPlan) plan = make_plan(transaction, notification);
        alert_plan_follow_up(&plan, incident, g_steal_pointer(&notification),
                             is_undelivered ? FOLLOW_UP_NONE : FOLLOW_UP_STILL_BROKEN);
        transaction_apply_plan(transaction, &plan);
    }
}

static void send_reminders(Transaction *transaction)
{
    const gint64 now_ms = transaction->now_ms;
    g_autoptr(GPtrArray) due = incident_store_list_to_remind(transaction->spool, now_ms);
    if (!due->len)
        return;
    g_autoptr(GPtrArray) incidents = transaction_intern_incidents(
        transaction,
        incident_store_list_to_remind(transaction->spool, now_ms + REMINDER_GROUPING_MS));
    for (guint i = 0; i < incidents->len; i++) {
        Incident *incident = incidents->pdata[i];
        if (incident->remind_ms == NO_NUMBER)
            continue;
        g_autoptr(Notification) notification =
            incident_store_get_notification(transaction->spool, incident);
        g_auto(AlertPlan) plan = make_plan(transaction, notification);
        if (incident->updated_ms < now_ms - transaction->settings->keep_ms) {
            incident->remind_ms = NO_NUMBER;
            alert_plan_mark_changed(&plan, incident);
        } else if (incident->remind_ms - now_ms <= plan.policy.remind_ms / 8) {
            alert_plan_follow_up(&plan, incident, g_steal_pointer(&notification),
                                 FOLLOW_UP_REMINDER);
        }
        transaction_apply_plan(transaction, &plan);
    }
}

void follow_ups_send(Transaction *transaction)
{
    close_stable_incidents(transaction);
    review_suppressions(transaction);
    send_reminders(transaction);
}
