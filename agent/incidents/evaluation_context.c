#include "agent/incidents/evaluation_context.h"

#include "agent/base/text.h"
#include "agent/events/receipt_store.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/summary_loader.h"
#include "agent/incidents/execution_tree.h"
#include "agent/incidents/incident_store.h"
#include "agent/incidents/recovery_check.h"
#include "agent/incidents/remaining_problems.h"
#include "agent/notifications/notification_store.h"

/* A server's handlers that fail would otherwise warn once for each package. */
constexpr gint64 HANDLER_WARNING_INTERVAL_MS = 12 * HOUR_MS;

static RunSummary *read_summary(Transaction *transaction, const EvaluationRequest *request,
                                const char *allowed_failures)
{
    g_autoptr(GPtrArray) read_errors = g_ptr_array_new_with_free_func(g_free);
    RunSummary *summary = summary_load_observations(
        transaction->spool, request->observations,
        &(SummaryOptions){allowed_failures, transaction->settings->keeps_values}, read_errors);
    for (guint i = 0; i < read_errors->len; i++) {
        g_autofree char *key = g_strdup_printf("run %s %u", request->execution->public_key, i);
        receipt_store_quarantine(transaction->spool, &(Receipt){.deduplication_key = key,
                                                                .reason = read_errors->pdata[i]});
    }
    return summary;
}

static void set_flag(Execution *execution, StatusFlag flag, bool is_set)
{
    execution->flags = (execution->flags & ~flag) | (is_set ? flag : 0);
}

/* The policy can depend on the machine, which is among the events, and the summary on the policy.
 */
static void load_plan_and_summary(Evaluation *evaluation, Transaction *transaction,
                                  const EvaluationRequest *request, Load *load)
{
    Execution *execution = request->execution;
    RunSummary *summary =
        request->summary ? request->summary : read_summary(transaction, request, NULL);
    Target target = load_get_target(load);
    target.job = execution->job;
    target.machine = summary->machine;
    evaluation->plan = transaction_make_plan(transaction, load, &target);
    const Policy *policy = &evaluation->plan.policy;
    if (policy->allowed_failures && summary->first_error_ms != NO_NUMBER) {
        run_summary_free(summary);
        summary = read_summary(transaction, request, policy->allowed_failures);
    }
    evaluation->summary = summary;
    text_replace(&execution->allowed_failures,
                 summary->has_allowed_failure ? g_strdup(policy->allowed_failures) : NULL);
    set_flag(execution, FLAG_IGNORED, policy->is_ignored);
    set_flag(execution, FLAG_FAILURE_ALLOWED,
             summary->has_allowed_failure && !summary->has_other_failure);
    execution_update_status(execution);
}

static NotificationKinds get_routine_kinds(const Transaction *transaction,
                                           const Evaluation *evaluation)
{
    const Execution *execution = evaluation->execution;
    Target target = load_get_target(evaluation->plan.load);
    target.job = execution->job;
    NotificationKinds kinds = 0;
    if ((execution->flags & FLAG_STARTED) && !execution->notified_kinds &&
        dispatch_has_channel(transaction->dispatcher, KIND_STARTED, &target))
        kinds |= KIND_BIT(KIND_STARTED);
    if (execution->status == STATUS_SUCCEEDED &&
        dispatch_has_channel(transaction->dispatcher, KIND_SUCCEEDED, &target))
        kinds |= KIND_BIT(KIND_SUCCEEDED);
    return kinds;
}

void evaluation_context_load(Evaluation *evaluation, Transaction *transaction,
                             const EvaluationRequest *request)
{
    const EvaluatorSettings *settings = transaction->settings;
    Execution *execution = request->execution;
    Load *load =
        correlator_refresh_execution(&transaction->correlator, execution, request->observations);
    *evaluation =
        (Evaluation){.execution = execution,
                     .observations = request->observations,
                     .old_notified_kinds = execution->notified_kinds,
                     .language = settings->language,
                     .keeps_values = settings->keeps_values,
                     .incident = transaction_get_incident(transaction, execution->incident_id),
                     .settle_ms = settings->settle_ms,
                     .may_wait = request->may_wait};
    load_plan_and_summary(evaluation, transaction, request, load);
    if (!request->is_standalone)
        summary_inherit_children(transaction->spool, evaluation->summary, execution,
                                 settings->keeps_values);
    run_summary_finalize(evaluation->summary, execution->status);
    run_summary_store_totals(evaluation->summary, execution);
    evaluation->routine_kinds = get_routine_kinds(transaction, evaluation);
    if (!request->is_standalone)
        execution_tree_load(evaluation, transaction);
}

static void measure_source(Evaluation *evaluation, const Transaction *transaction, SeenBy source,
                           bool is_in_maintenance)
{
    const Execution *execution = evaluation->execution;
    const Sample *sample = &evaluation->summary->samples[source];
    if (sample->duration_ms == NO_NUMBER && sample->rows == NO_NUMBER &&
        sample->rejected == NO_NUMBER)
        return;
    Baseline baseline;
    load_store_get_baseline(transaction->spool, execution, source, &baseline);
    Drift drifts[DRIFT_KINDS];
    baseline_judge(baseline.samples, baseline.count, sample, &evaluation->plan.policy.limits,
                   drifts);
    drifts[DRIFT_SLOW].found &= !(execution->notified_kinds & KIND_BIT(KIND_HUNG));
    bool has_drift = false;
    for (DriftKind kind = 0; kind < DRIFT_KINDS; kind++)
        has_drift |= drifts[kind].found;
    /* Maintenance explains the figures, and must not become part of the baseline. */
    if (has_drift && is_in_maintenance) {
        evaluation->newly_measured_sources &= ~SOURCE_BIT(source);
        return;
    }
    for (DriftKind kind = 0; kind < DRIFT_KINDS; kind++)
        if (!evaluation->drifts[kind].found && drifts[kind].value != NO_NUMBER)
            evaluation->drifts[kind] = drifts[kind];
    evaluation->drifting_sources |= has_drift ? SOURCE_BIT(source) : 0;
    baseline.count = baseline_add(baseline.samples, baseline.count, sample);
    load_store_save_baseline(transaction->spool, execution, source, &baseline);
}

static void measure_success(Evaluation *evaluation, const Transaction *transaction)
{
    Execution *execution = evaluation->execution;
    Target target = load_get_target(evaluation->plan.load);
    target.job = execution->job;
    const bool is_in_maintenance =
        maintenance_find_window(transaction->settings->windows, &target, execution->first_ms) ||
        maintenance_find_window(transaction->settings->windows, &target, execution->last_ms);
    for (SeenBy source = SEEN_BY_PACKAGE; source <= SEEN_BY_AGENT; source++) {
        if (evaluation->summary->samples[source].started_ms == NO_NUMBER ||
            (execution->measured_sources & SOURCE_BIT(source)))
            continue;
        execution->measured_sources |= SOURCE_BIT(source);
        evaluation->newly_measured_sources |= SOURCE_BIT(source);
        measure_source(evaluation, transaction, source, is_in_maintenance);
    }
}

static void load_success(Evaluation *evaluation, Transaction *transaction)
{
    const Execution *execution = evaluation->execution;
    for (DriftKind kind = 0; kind < DRIFT_KINDS; kind++)
        evaluation->drifts[kind] = (Drift){.value = NO_NUMBER};
    if (evaluation_compute_recovery_wait_ms(evaluation))
        return;
    measure_success(evaluation, transaction);
    const Incident *own = evaluation->incident;
    if (own && own->closed_ms == NO_NUMBER && own->previous_ms != NO_NUMBER)
        evaluation->is_last_in_incident =
            !remaining_problems_load_failure(evaluation, transaction->spool) &&
            own->execution_id == execution->id && (own->flags & INCIDENT_PROVISIONAL) &&
            (execution->flags & FLAG_IDENTIFIED) && !own->job_load_id;
    evaluation->still_hung_incidents = g_ptr_array_new();
    for (guint i = 0; i < evaluation->plan.incidents->len; i++) {
        Incident *incident = evaluation->plan.incidents->pdata[i];
        g_autoptr(Execution) hung =
            incident->kind == KIND_HUNG
                ? execution_store_get(transaction->spool, incident->execution_id)
                : NULL;
        if (hung && hung->watch_ms != NO_NUMBER)
            g_ptr_array_add(evaluation->still_hung_incidents, incident);
        if (incident->kind == KIND_ANOMALY && !(incident->flags & INCIDENT_SENT_ONCE) &&
            !evaluation->anomaly)
            evaluation->anomaly = incident_store_get_notification(transaction->spool, incident);
    }
    /* Another relay has closed these, and may have left a channel without the recovery. */
    if (evaluation->summary->outcome_settled_on &&
        !(execution->notified_kinds & KIND_BIT(KIND_SUCCEEDED)))
        evaluation->inherited_recoveries = transaction_intern_incidents(
            transaction, incident_store_list_closed_at(transaction->spool, execution->load_id,
                                                       execution->finished_ms));
}

static void load_failure(Evaluation *evaluation, Transaction *transaction)
{
    const Execution *execution = evaluation->execution;
    if (evaluation->plan.load->succeeded_ms > execution->last_ms)
        evaluation->later_success =
            execution_store_find_later(transaction->spool, execution, STATUS_SUCCEEDED, false);
    if (!evaluation->plan.load->is_job)
        recovery_check_failure(evaluation, transaction);
    const Incident *incident = evaluation->incident;
    if (incident && incident->closed_ms == NO_NUMBER && (incident->flags & INCIDENT_PROVISIONAL) &&
        incident->previous_ms != NO_NUMBER && (execution->flags & FLAG_IDENTIFIED))
        evaluation->is_last_in_incident =
            !remaining_problems_load_failure(evaluation, transaction->spool);
    if (!evaluation->summary->outcome_settled_on ||
        (execution->notified_kinds & KIND_BIT(KIND_FAILED)))
        return;
    g_autoptr(Notification) expected =
        notification_new(KIND_FAILED, evaluation_get_id_seed(evaluation, KIND_FAILED), NULL, 0);
    g_autofree char *incident_id =
        spool_get_state(transaction->spool, STATE_INHERITED_INCIDENT, expected->id);
    if (incident_id)
        evaluation->inherited_incident =
            transaction_get_incident(transaction, g_ascii_strtoll(incident_id, NULL, 10));
}

void evaluation_context_load_outcome(Evaluation *evaluation, Transaction *transaction)
{
    if (evaluation->execution->status == STATUS_SUCCEEDED && !evaluation->plan.load->is_job)
        recovery_check_success(evaluation, transaction);
    if (execution_is_excluded(evaluation->execution))
        remaining_problems_load_withdrawals(evaluation, transaction);
    else if (evaluation->execution->status == STATUS_SUCCEEDED)
        load_success(evaluation, transaction);
    else if (status_is_failure(evaluation->execution->status))
        load_failure(evaluation, transaction);
}

static char *format_no_channel_reason(NotificationKind kind)
{
    return g_strdup_printf("no channel takes this package's '%s' notices",
                           NOTIFICATION_KIND_NAMES[kind]);
}

static const PlannedAlert *find_carrier(const Evaluation *evaluation, CarriedEvents events)
{
    for (guint i = 0; i < evaluation->plan.alerts->len; i++) {
        const PlannedAlert *alert = &g_array_index(evaluation->plan.alerts, PlannedAlert, i);
        if (alert->carried_events == events && alert->result.has_channel)
            return alert;
    }
    return NULL;
}

static void settle_receipts(const Evaluation *evaluation, Spool *spool, CarriedEvents events,
                            const char *reason)
{
    const PlannedAlert *carrier = find_carrier(evaluation, events);
    for (guint i = 0; i < evaluation->observations->len; i++) {
        const Observation *observation = evaluation->observations->pdata[i];
        if (!(observation->flags & FLAG_HAS_RECEIPTS) ||
            (events == CARRIES_START && !(observation->flags & FLAG_STARTED)))
            continue;
        if (carrier)
            receipt_store_attach(spool, observation->id, events == CARRIES_START,
                                 carrier->result.notification_id, carrier->result.has_final_result);
        else if (reason)
            receipt_store_withhold(spool, observation->id, events == CARRIES_START, reason);
    }
}

/* An error that may yet need an alert of its own stays claimed, so that a standby would get it. */
static void settle_events(const Evaluation *evaluation, Spool *spool)
{
    Execution *execution = evaluation->execution;
    const NotificationKinds new_kinds = execution->notified_kinds & ~evaluation->old_notified_kinds;
    const bool is_excluded = execution_is_excluded(execution);
    g_autofree char *start_reason = is_excluded ? g_strdup(execution->suppression_reason)
                                    : new_kinds & KIND_BIT(KIND_STARTED)
                                        ? format_no_channel_reason(KIND_STARTED)
                                        : g_strdup("the run had already been announced");
    settle_receipts(evaluation, spool, CARRIES_START, start_reason);
    const char *reason = execution->suppression_reason;
    if (find_carrier(evaluation, CARRIES_OUTCOME)) {
        g_clear_pointer(&execution->suppression_reason, g_free);
        reason = NULL;
    } else if (!reason && (new_kinds & KINDS_OUTCOME) &&
               (evaluation->plan.alerts->len || !evaluation->incident)) {
        reason = execution->suppression_reason = format_no_channel_reason(
            new_kinds & KIND_BIT(KIND_FAILED) ? KIND_FAILED : KIND_SUCCEEDED);
    } else if (reason
                   ? !is_excluded && (evaluation->old_notified_kinds & KIND_BIT(KIND_SUCCEEDED)) &&
                         !new_kinds
                   : execution->notified_kinds & KINDS_OUTCOME) {
        reason = evaluation->observations->len > 1 ? "another source has reported this"
                                                   : "the run's outcome had already been reported";
    }
    const bool is_over = is_excluded || (execution->notified_kinds & KINDS_OUTCOME) ||
                         (execution->flags & (FLAG_EXPIRED | FLAG_FINISHED));
    const bool may_alert_later = evaluation->wait_ms || evaluation->has_unreported_cause;
    settle_receipts(evaluation, spool, CARRIES_OUTCOME,
                    is_over && !may_alert_later ? reason : NULL);
}

static void warn_of_handler_error(Evaluation *evaluation, const Transaction *transaction)
{
    const Load *load = evaluation->plan.load;
    const char *error = evaluation->summary->handler_error;
    if (!error || (evaluation->execution->flags & (FLAG_HISTORY_END | FLAG_INTERACTIVE)) ||
        ABS(transaction->now_ms -
            spool_get_state_time(transaction->spool, "handler warning", load->server_key)) <
            HANDLER_WARNING_INTERVAL_MS ||
        (evaluation->old_notified_kinds & KIND_BIT(KIND_RELAY)))
        return;
    spool_set_state_time(transaction->spool, "handler warning", load->server_key,
                         transaction->now_ms);
    evaluation->execution->notified_kinds |= KIND_BIT(KIND_RELAY);
    Notification *warning = notification_new(KIND_RELAY, evaluation->execution->public_key,
                                             load->server, transaction->now_ms);
    warning->severity = SEVERITY_WARNING;
    warning->title = g_strdup_printf("etlrelay's event handlers fail on %s", load->server);
    warning->summary = g_strdup_printf(
        "In package %s, a task that logs to etlrelay failed, so events may be missing: %s",
        load->name, error);
    alert_plan_add(&evaluation->plan, warning, NULL);
}

void evaluation_context_save(Evaluation *evaluation, Transaction *transaction)
{
    Execution *execution = evaluation->execution;
    Load *load = evaluation->plan.load;
    warn_of_handler_error(evaluation, transaction);
    execution->evaluation_due_ms =
        evaluation->wait_ms ? clock_steady_ms() + evaluation->wait_ms : NO_NUMBER;
    transaction_apply_plan(transaction, &evaluation->plan);
    execution->incident_id = evaluation->incident ? evaluation->incident->id : 0;
    settle_events(evaluation, transaction->spool);
    execution_store_save(transaction->spool, execution);
    if (evaluation->has_reverted_incident)
        remaining_problems_mark_due(transaction->spool, &evaluation->remaining_failure);
    load_cache_mark_changed(transaction->loads, load);
    if (evaluation->needs_new_schedule) {
        load->retired_ms = NO_NUMBER;
        g_clear_pointer(&load->schedule, g_free);
        load_store_save(transaction->spool, load);
    }
}

void evaluation_context_clear(Evaluation *evaluation)
{
    alert_plan_clear(&evaluation->plan);
    g_clear_pointer(&evaluation->summary, run_summary_free);
    g_clear_pointer(&evaluation->relatives, g_array_unref);
    g_clear_pointer(&evaluation->later_success, execution_free);
    g_clear_pointer(&evaluation->still_hung_incidents, g_ptr_array_unref);
    g_clear_pointer(&evaluation->inherited_recoveries, g_ptr_array_unref);
    g_clear_pointer(&evaluation->anomaly, notification_free);
    g_clear_pointer(&evaluation->withdrawals, g_array_unref);
    g_free(evaluation->remaining_failure.signature);
    g_free(evaluation->job.step);
    g_free(evaluation->job.pending_steps);
    g_free(evaluation->job.skipped_steps);
}
