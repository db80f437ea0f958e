#include "agent/incidents/remaining_problems.h"

#include "agent/executions/execution_store.h"
#include "agent/incidents/incident_store.h"
#include "agent/notifications/notification_store.h"

/* Returns whether the load has another failure in the incident, even if that has no notification.
 */
static bool read_remaining_failure(Spool *spool, const Execution *execution,
                                   const Incident *incident, gint64 load_id,
                                   RemainingFailure *remaining)
{
    /* A failure that was reported late can precede the one that opened the incident. */
    g_autoptr(Execution) other = execution_store_find_other_failure(
        spool, execution, incident->id, load_id, incident->opened_ms - DAY_MS);
    if (!other)
        return false;
    const gint64 id = notification_store_find_latest(spool, other->id, KIND_FAILED);
    g_autoptr(Notification) alert = notification_store_get(spool, id);
    if (alert && alert->fingerprint)
        *remaining =
            (RemainingFailure){other->id, id, other->last_ms, g_strdup(alert->fingerprint)};
    return true;
}

bool remaining_problems_load_failure(Evaluation *evaluation, Spool *spool)
{
    return read_remaining_failure(spool, evaluation->execution, evaluation->incident,
                                  evaluation->incident->load_id, &evaluation->remaining_failure);
}

void remaining_problems_mark_due(Spool *spool, const RemainingFailure *remaining)
{
    g_autoptr(Execution) failure = execution_store_get(spool, remaining->execution_id);
    if (!failure)
        return;
    execution_store_mark_due(spool, failure->id);
    execution_store_mark_due(spool, failure->parent_id);
}

static void clear_withdrawal(gpointer data)
{
    Withdrawal *withdrawal = data;
    g_free(withdrawal->remaining_failure.signature);
    g_clear_pointer(&withdrawal->earlier_problem, notification_free);
    g_clear_pointer(&withdrawal->earlier_execution, execution_free);
}

static void read_earlier_problem(Spool *spool, Withdrawal *withdrawal)
{
    gint64 execution_id = 0;
    withdrawal->earlier_notification_id =
        incident_store_find_continued_problem(spool, withdrawal->incident, &execution_id);
    g_autoptr(Execution) execution = execution_store_get(spool, execution_id);
    if (!withdrawal->earlier_notification_id || (execution && execution_is_excluded(execution)))
        return;
    withdrawal->earlier_problem =
        notification_store_get(spool, withdrawal->earlier_notification_id);
    withdrawal->earlier_execution = g_steal_pointer(&execution);
}

static Withdrawal read_withdrawal(Spool *spool, const Execution *execution, Incident *incident)
{
    Withdrawal withdrawal = {.incident = incident};
    if (incident->execution_id != execution->id)
        return withdrawal;
    const gint64 load_ids[] = {incident->load_id, incident->root_load_id, incident->job_load_id};
    for (gsize i = 0; incident->kind == KIND_FAILED && i < G_N_ELEMENTS(load_ids); i++) {
        withdrawal.has_other_failure =
            load_ids[i] && read_remaining_failure(spool, execution, incident, load_ids[i],
                                                  &withdrawal.remaining_failure);
        if (withdrawal.has_other_failure) {
            remaining_problems_mark_due(spool, &withdrawal.remaining_failure);
            return withdrawal;
        }
    }
    if (incident->problem_count == 1)
        return withdrawal;
    read_earlier_problem(spool, &withdrawal);
    /* The failure that opened it may have expired, or have been reported by another relay. */
    withdrawal.has_other_failure =
        !withdrawal.earlier_problem && incident->opened_ms < execution->first_ms &&
        (incident->kind == KIND_HUNG ||
         !execution_store_is_in_incident_at(spool, incident->id, incident->load_id,
                                            incident->opened_ms));
    return withdrawal;
}

void remaining_problems_load_withdrawals(Evaluation *evaluation, Transaction *transaction)
{
    const Execution *execution = evaluation->execution;
    if (!execution->reported_problems)
        return;
    g_autoptr(GPtrArray) incidents = transaction_intern_incidents(
        transaction, incident_store_list_open_of_execution(transaction->spool, execution->id));
    if (evaluation->incident && !g_ptr_array_find(incidents, evaluation->incident, NULL))
        g_ptr_array_add(incidents, evaluation->incident);
    evaluation->withdrawals = g_array_new(FALSE, FALSE, sizeof(Withdrawal));
    g_array_set_clear_func(evaluation->withdrawals, clear_withdrawal);
    for (guint i = 0; i < incidents->len; i++) {
        Incident *incident = incidents->pdata[i];
        if (incident->closed_ms != NO_NUMBER)
            continue;
        const Withdrawal withdrawal = read_withdrawal(transaction->spool, execution, incident);
        g_array_append_val(evaluation->withdrawals, withdrawal);
    }
}
