#include "agent/incidents/evaluation_steps.h"

#include "agent/base/text.h"

#include "agent/executions/reported_problems.h"

/* How long an alert or a recovery waits for what another source is about to report. */
constexpr gint64 MAX_WAIT_FOR_READ_MS = 10 * SECOND_MS;
constexpr gint64 MAX_WAIT_FOR_RECORD_MS = MINUTE_MS;
constexpr gint64 MAX_WAIT_FOR_JOB_MS = 5 * MINUTE_MS;
constexpr gint64 SHORT_POLL_MS = 100;
constexpr gint64 POLL_MS = SECOND_MS;
constexpr gint64 LONG_POLL_MS = 10 * SECOND_MS;
/* For a load with no baseline and no limit. */
constexpr gint64 DEFAULT_HUNG_AFTER_MS = 12 * HOUR_MS;
/* The catalog keeps executions as running that died with their server. */
constexpr gint64 STALE_AFTER_MS = 7 * DAY_MS;

const char *evaluation_get_id_seed(const Evaluation *evaluation, NotificationKind kind)
{
    /* A standby may get only the events of the source that was still owed a notification. */
    const Cause *cause = kind == KIND_FAILED ? run_summary_get_cause(evaluation->summary) : NULL;
    for (guint i = 0; i < evaluation->observations->len; i++) {
        const Observation *observation = evaluation->observations->pdata[i];
        if (cause && cause->observation_id
                ? cause->observation_id == observation->id
                : observation->flags &
                      (kind == KIND_STARTED || kind == KIND_HUNG ? FLAG_STARTED : FLAG_FINISHED))
            return observation->public_key;
    }
    return evaluation->execution->public_key;
}

Notification *evaluation_build_notification(const Evaluation *evaluation, NotificationKind kind)
{
    Notification *notification = notification_from_execution(
        &(NotificationSource){.execution = evaluation->execution,
                              .load = evaluation->plan.load,
                              .summary = evaluation->summary,
                              .id_seed = evaluation_get_id_seed(evaluation, kind),
                              .language = evaluation->language,
                              .keeps_values = evaluation->keeps_values,
                              .now_ms = evaluation->plan.now_ms},
        kind);
    notification->severity = evaluation->plan.policy.severity;
    /* The load has the letter case of its first run. */
    const Observation *primary = execution_select_primary(evaluation->observations);
    if (g_str_equal(primary->package_key, evaluation->plan.load->name_key))
        text_replace(&notification->package, g_strdup(primary->package));
    return notification;
}

void evaluation_own_alert(Evaluation *evaluation, PlannedAlert *alert, CarriedEvents carried_events)
{
    const NotificationKind kind = alert->notification->kind;
    alert->execution_id = evaluation->execution->id;
    alert->carried_events = carried_events;
    if (kind == KIND_STARTED)
        alert->settled_on = evaluation->summary->start_settled_on;
    else if (kind == KIND_SUCCEEDED || kind == KIND_FAILED)
        alert->settled_on = evaluation->summary->outcome_settled_on;
    if (alert->incident && kind != KIND_SUCCEEDED && kind != KIND_RECOVERED)
        evaluation->incident = alert->incident;
}

const Relative *evaluation_find_reporter(const Evaluation *evaluation, NotificationKind kind,
                                         const char *signature)
{
    for (guint i = 0; evaluation->relatives && i < evaluation->relatives->len; i++) {
        const Relative *relative = &g_array_index(evaluation->relatives, Relative, i);
        if (relative->incident && relative->incident->kind == kind &&
            relative->incident->closed_ms == NO_NUMBER &&
            reported_problems_contain(relative->execution->reported_problems, signature))
            return relative;
    }
    return NULL;
}

void evaluation_count_outcome(Evaluation *evaluation, bool is_failure)
{
    Load *load = evaluation->plan.load;
    if (evaluation->execution->flags & FLAG_COUNTED)
        return;
    evaluation->execution->flags |= FLAG_COUNTED;
    load->outcome_history =
        (gint64)((((guint64)load->outcome_history << 1) | is_failure) & G_MAXINT64);
}

static void apply_start_to_schedule(Evaluation *evaluation)
{
    const Execution *execution = evaluation->execution;
    Load *load = evaluation->plan.load;
    const bool is_latest = execution->first_ms > load->last_run_ms;
    load_record_execution(load, execution);
    if (is_latest) {
        const bool is_dormant = load->schedule && *load->schedule && load->expected_ms == NO_NUMBER;
        evaluation->needs_new_schedule =
            load->retired_ms == NO_NUMBER ? is_dormant : execution->first_ms > load->retired_ms;
        load->miss_count = 0;
    }
    for (guint i = 0; i < evaluation->plan.incidents->len; i++) {
        Incident *incident = evaluation->plan.incidents->pdata[i];
        if (incident->kind != KIND_LATE || (incident->flags & INCIDENT_SENT_ONCE) ||
            incident->started_late_ms != NO_NUMBER || execution->last_ms < incident->last_ms)
            continue;
        incident->started_late_ms = execution->first_ms;
        incident->remind_ms = NO_NUMBER;
        alert_plan_mark_changed(&evaluation->plan, incident);
    }
}

static void announce_start(Evaluation *evaluation)
{
    Execution *execution = evaluation->execution;
    if (!(execution->flags & FLAG_STARTED) || execution->notified_kinds)
        return;
    execution->notified_kinds |= KIND_BIT(KIND_STARTED);
    if (!(execution->flags & (FLAG_HISTORY_START | FLAG_REPLAYED_START)) &&
        (evaluation->routine_kinds & KIND_BIT(KIND_STARTED)))
        evaluation_own_alert(evaluation,
                             alert_plan_add(&evaluation->plan,
                                            evaluation_build_notification(evaluation, KIND_STARTED),
                                            NULL),
                             CARRIES_START);
}

/* The absolute value lets a clock that is set back end the wait too. */
static gint64 compute_elapsed_ms(const Evaluation *evaluation, gint64 since_ms)
{
    return ABS(evaluation->plan.now_ms - since_ms);
}

static gint64 compute_failure_wait_ms(const Evaluation *evaluation)
{
    const Execution *execution = evaluation->execution;
    if (evaluation->job.link_flags & LINK_MAY_RETRY) {
        if (evaluation->is_outermost_open)
            return LONG_POLL_MS;
        if (compute_elapsed_ms(evaluation, evaluation->outermost_stored_ms) <
            MAX_WAIT_FOR_RECORD_MS)
            return POLL_MS;
    }
    const gint64 waited_ms = compute_elapsed_ms(evaluation, execution->waiting_since_ms);
    if (!evaluation->may_wait)
        return 0;
    if (!(execution->flags & FLAG_FINISHED) && waited_ms < evaluation->settle_ms)
        return evaluation->settle_ms - waited_ms;
    return evaluation->is_context_unread && waited_ms < MAX_WAIT_FOR_READ_MS ? SHORT_POLL_MS : 0;
}

gint64 evaluation_compute_recovery_wait_ms(const Evaluation *evaluation)
{
    const Execution *execution = evaluation->execution;
    if (evaluation->is_job_unread &&
        compute_elapsed_ms(evaluation, execution->stored_ms) < MAX_WAIT_FOR_JOB_MS)
        return POLL_MS;
    /* Until the catalog reports the end, the run may yet have failed, or be another project's. */
    const bool expects_catalog =
        (execution->source_mask & SOURCE_BIT(SEEN_BY_CATALOG)) ||
        (execution->catalog_id && !execution->parent_id &&
         (evaluation->plan.load->project || evaluation->is_load_ambiguous));
    return expects_catalog && !(execution->flags & FLAG_CATALOG_FINISHED) &&
                   evaluation->plan.incidents->len &&
                   compute_elapsed_ms(evaluation, execution->stored_ms) < MAX_WAIT_FOR_RECORD_MS
               ? POLL_MS
               : 0;
}

static bool is_history(const Execution *execution)
{
    return execution->flags & FLAG_FINISHED
               ? (execution->flags & (FLAG_HISTORY_END | FLAG_HAS_ERROR)) == FLAG_HISTORY_END
               : (execution->flags & (FLAG_HISTORY_ERROR | FLAG_HAS_ERROR | FLAG_STEP_FAILED)) ==
                     FLAG_HISTORY_ERROR;
}

/* A job whose every failed step ran a package that failed. */
static void classify_job_failure(const Evaluation *evaluation)
{
    Execution *job = evaluation->execution;
    const GPtrArray *causes = evaluation->summary->causes;
    bool is_explained = job->status == STATUS_FAILED && evaluation->relatives;
    for (guint i = 0; is_explained && i < causes->len; i++) {
        const Cause *cause = causes->pdata[i];
        is_explained = false;
        for (guint n = 0; n < evaluation->relatives->len; n++) {
            const Relative *relative = &g_array_index(evaluation->relatives, Relative, n);
            is_explained |= cause->job_step &&
                            g_strcmp0(relative->job_step, cause->job_step) == 0 &&
                            status_is_failure(relative->execution->status) &&
                            (!cause->is_from_job_history ||
                             !(relative->execution->link_flags & (LINK_INDIRECT | LINK_RETRIED)));
        }
    }
    job->flags = (job->flags & ~FLAG_FAILED_BY_CHILD) | (is_explained ? FLAG_FAILED_BY_CHILD : 0);
}

static void evaluate_outcome(Evaluation *evaluation)
{
    Execution *execution = evaluation->execution;
    /* Whatever gives a run up reports that, or has a reason not to. */
    const bool has_failed = status_is_failure(status_from_flags(execution->flags & ~FLAG_EXPIRED));
    const bool is_first_failure =
        has_failed && !(execution->notified_kinds & KIND_BIT(KIND_FAILED));
    if (is_history(execution)) {
        text_set_if_absent(&execution->suppression_reason, REASON_HISTORY);
    } else if (is_first_failure) {
        if (execution->waiting_since_ms == NO_NUMBER)
            execution->waiting_since_ms = evaluation->plan.now_ms;
        evaluation->wait_ms = compute_failure_wait_ms(evaluation);
    } else if (execution->status == STATUS_SUCCEEDED) {
        evaluation->wait_ms = evaluation_compute_recovery_wait_ms(evaluation);
    }
    if (evaluation->wait_ms)
        return;
    if ((has_failed || execution_has_tolerated_failure(execution)) && !is_history(execution))
        evaluate_failure(evaluation, false);
    if (execution->status == STATUS_SUCCEEDED)
        evaluate_success(evaluation);
}

static void expire(Execution *execution, const char *reason)
{
    execution->flags |= FLAG_EXPIRED;
    if (!(execution->notified_kinds & KINDS_OUTCOME))
        text_replace(&execution->suppression_reason, g_strdup(reason));
    execution_update_status(execution);
}

void evaluate_execution(Evaluation *evaluation)
{
    Execution *execution = evaluation->execution;
    /* A killed package fires no handler, but whatever ran it knows that it is over. */
    if (evaluation->has_ended_runner && execution->watch_ms != NO_NUMBER &&
        !(execution->source_mask & SOURCE_BIT(SEEN_BY_CATALOG)))
        expire(execution, "the catalog or the job reported the end of this run");
    if (execution_is_excluded(execution)) {
        evaluate_exclusion(evaluation);
        return;
    }
    if (evaluation->plan.load->is_job)
        classify_job_failure(evaluation);
    apply_start_to_schedule(evaluation);
    announce_start(evaluation);
    evaluate_outcome(evaluation);
}

/* A job that hung with its package can go on hanging after the package has recovered. */
static bool is_reported_as_hung(const Evaluation *evaluation)
{
    const Incident *incident = evaluation->incident;
    return (evaluation->execution->notified_kinds & KIND_BIT(KIND_HUNG)) &&
           (!incident || incident->load_id == evaluation->plan.load->id ||
            incident->closed_ms == NO_NUMBER);
}

static void report_hung(Evaluation *evaluation, gint64 synced_ms, gint64 limit_ms,
                        gint64 baseline_ms)
{
    Execution *execution = evaluation->execution;
    Notification *notification = evaluation_build_notification(evaluation, KIND_HUNG);
    if (execution->notified_kinds & KIND_BIT(KIND_HUNG))
        notification_vary_id(notification, "alone");
    notification_add_hung_finding(notification, synced_ms - execution->started_ms, baseline_ms,
                                  limit_ms);
    const Relative *reporter = evaluation_find_reporter(evaluation, KIND_HUNG, "hung");
    evaluation_own_alert(
        evaluation,
        reporter ? alert_plan_join(&evaluation->plan, reporter->incident, notification)
                 : alert_plan_raise(&evaluation->plan, &(Problem){.notification = notification,
                                                                  .signature = "hung",
                                                                  .at_ms = execution->started_ms,
                                                                  .execution = execution}),
        CARRIES_NO_EVENTS);
    reported_problems_add(&execution->reported_problems, "hung", execution->id);
    execution->notified_kinds |= KIND_BIT(KIND_HUNG);
    execution->flags |= FLAG_HAS_FINDING;
    execution_update_status(execution);
}

static void abandon(Evaluation *evaluation)
{
    Execution *execution = evaluation->execution;
    const bool is_silent =
        execution_is_excluded(execution) || (execution->notified_kinds & KINDS_OUTCOME);
    expire(execution, "the run never finished");
    execution->abandoned_ms = evaluation->plan.now_ms;
    run_summary_finalize(evaluation->summary, execution->status);
    run_summary_store_totals(evaluation->summary, execution);
    if (!is_silent || (execution->reported_problems && status_is_failure(execution->status) &&
                       !execution_is_excluded(execution)))
        evaluate_failure(evaluation, true);
}

void evaluate_open_execution(Evaluation *evaluation, gint64 synced_ms, gint64 known_limit_ms,
                             gint64 baseline_ms)
{
    Execution *execution = evaluation->execution;
    const gint64 limit_ms = known_limit_ms == NO_NUMBER ? DEFAULT_HUNG_AFTER_MS : known_limit_ms;
    /* The catalog and Agent say themselves when a run has died. */
    const gint64 abandon_ms =
        execution->source_mask >= SOURCE_BIT(SEEN_BY_CATALOG)
            ? G_MAXINT64
            : MAX(execution->last_ms + evaluation->plan.policy.abandon_after_ms,
                  execution->started_ms + MAX(known_limit_ms, 0));
    if ((execution->flags & FLAG_HISTORY_START) &&
        !(execution->notified_kinds & KIND_BIT(KIND_HUNG)) &&
        synced_ms - execution->started_ms > MAX(STALE_AFTER_MS, 2 * limit_ms)) {
        expire(execution, "it had been stuck for long before the first collection");
        return;
    }
    if (synced_ms >= abandon_ms) {
        abandon(evaluation);
        return;
    }
    const gint64 hung_ms = execution->started_ms + limit_ms;
    /* A run that has had a critical alert needs no second one. */
    const bool has_alerted = evaluation->incident && evaluation->incident->kind == KIND_FAILED &&
                             evaluation->incident->severity == SEVERITY_CRITICAL &&
                             evaluation->incident->closed_ms == NO_NUMBER;
    if (synced_ms >= hung_ms && !has_alerted && !execution_is_excluded(execution) &&
        !is_reported_as_hung(evaluation))
        report_hung(evaluation, synced_ms, limit_ms, baseline_ms);
    execution->watch_ms = MIN(abandon_ms, synced_ms < hung_ms ? hung_ms : synced_ms + HOUR_MS);
}
