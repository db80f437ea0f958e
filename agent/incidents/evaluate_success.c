/* Which incidents a success ends, and whether it is itself an anomaly. */
#include "agent/incidents/evaluation_steps.h"

#include "agent/base/text.h"
#include "agent/executions/reported_problems.h"
#include "agent/executions/step_attempts.h"

#include <string.h>

/* A flapping load is stable after so many successes in a row, or so long without a failure. */
constexpr gint64 STABLE_SUCCESS_COUNT = 5;
constexpr gint64 STABLE_AFTER_MS = 30 * MINUTE_MS;
/* An emitted event that is whole hours old, and at most this much more, has a wrong time zone. */
constexpr gint64 MAX_EMIT_DELAY_MS = 10 * MINUTE_MS;
/* Steps that so many runs in a row have skipped are no longer expected. */
constexpr gint64 MAX_RUNS_WITH_SKIPPED_STEPS = 7;

static gint64 estimate_clock_lag_ms(const Execution *success)
{
    if (success->recorded_ms == NO_NUMBER)
        return 0;
    const gint64 lag_ms = success->recorded_ms - success->last_ms;
    const bool is_zone_error = lag_ms < DAY_MS &&
                               (lag_ms + 5 * SECOND_MS) % HOUR_MS <= MAX_EMIT_DELAY_MS &&
                               lag_ms > HOUR_MS / 2;
    return (success->flags & FLAG_FROM_OUTBOX) || is_zone_error ? lag_ms : 0;
}

bool is_success_after(const Execution *success, const Incident *incident, gint64 now_ms)
{
    const gint64 reliable_ms =
        success->flags & FLAG_FROM_OUTBOX ? success->last_ms : success->stored_ms;
    const gint64 recorded_ms =
        success->recorded_ms == NO_NUMBER ? reliable_ms : success->recorded_ms;
    /* A failure that was recorded later may only seem earlier, by a clock that is behind. */
    if (recorded_ms < incident->recorded_ms && incident->recorded_ms > incident->last_ms)
        return false;
    /* A failure that alone lies in the future had a clock that was ahead. */
    if (incident->last_ms > now_ms + MINUTE_MS && success->last_ms <= now_ms + MINUTE_MS)
        return true;
    /* A run that began before the failure shows nothing about its cause. */
    const gint64 began_ms = incident->kind == KIND_FAILED ? success->first_ms : success->last_ms;
    if (success->last_ms >= incident->last_ms &&
        began_ms >= incident->last_ms - SOURCE_TIME_TOLERANCE_MS)
        return true;
    const gint64 lag_ms = estimate_clock_lag_ms(success);
    const gint64 failed_ms = MAX(incident->last_ms, incident->recorded_ms);
    return lag_ms &&
           recorded_ms > MAX(failed_ms, incident->updated_ms - SOURCE_TIME_TOLERANCE_MS) &&
           recorded_ms != incident->recorded_ms && success->last_ms + lag_ms >= failed_ms &&
           began_ms + lag_ms >= incident->last_ms - SOURCE_TIME_TOLERANCE_MS;
}

static bool has_same_environment(const Incident *incident, const Execution *success)
{
    return g_strcmp0(incident->environment_key, success->environment_key) == 0 ||
           (!incident->environment_key && (incident->flags & INCIDENT_PROVISIONAL));
}

static void remove_pending_steps(Evaluation *evaluation, Incident *incident, const char *steps)
{
    text_replace(&incident->pending_steps,
                 step_list_filter(incident->pending_steps, 0, G_MAXINT, steps));
    text_replace(&incident->skipped_steps,
                 step_list_filter(incident->skipped_steps, 0, G_MAXINT, steps));
    alert_plan_mark_changed(&evaluation->plan, incident);
}

static bool apply_job_success(Evaluation *evaluation, Incident *failure, const Execution *success,
                              const char *executed_steps)
{
    if ((failure->flags & INCIDENT_TOLERATED) && execution_has_tolerated_failure(success))
        return false;
    /* A job that is restarted further on leaves the earlier steps as they were. */
    g_autofree char *first_step = step_list_filter(executed_steps, 0, 1, NULL);
    if (step_list_find(failure->pending_steps, first_step) <= 0)
        return true;
    remove_pending_steps(evaluation, failure, executed_steps);
    return !failure->pending_steps;
}

/* Whether the latest failure of `incident` is in an attempt that the evaluated job has retried. */
static bool is_from_retried_attempt(const Evaluation *evaluation, const Incident *incident)
{
    if (incident->kind != KIND_FAILED ||
        (incident->job_load_id && incident->job_load_id != evaluation->plan.load->id))
        return false;
    for (guint i = 0; evaluation->relatives && i < evaluation->relatives->len; i++) {
        const Relative *relative = &g_array_index(evaluation->relatives, Relative, i);
        if (relative->is_retried && relative->incident == incident &&
            relative->execution->last_ms >= incident->last_ms)
            return true;
    }
    return false;
}

bool evaluation_apply_success(Evaluation *evaluation, Incident *failure, const Execution *success,
                              const char *executed_steps)
{
    const Load *load = evaluation->plan.load;
    if (!is_success_after(success, failure, evaluation->plan.now_ms) &&
        !is_from_retried_attempt(evaluation, failure))
        return false;
    if (load->is_job)
        return apply_job_success(evaluation, failure, success, executed_steps);
    const gint64 job_load_id = evaluation->job.load_id;
    const bool is_other_job =
        failure->job_load_id &&
        (job_load_id ? job_load_id != failure->job_load_id : load->has_several_jobs);
    if ((failure->root_load_id ? failure->root_load_id : failure->load_id) != load->id ||
        is_other_job || !has_same_environment(failure, success) ||
        (evaluation->is_load_ambiguous && success->catalog_id))
        return false;
    if (failure->pending_steps)
        remove_pending_steps(evaluation, failure, failure->job_step);
    return !failure->pending_steps;
}

static bool has_drift(const Evaluation *evaluation)
{
    const Drift *drifts = evaluation->drifts;
    return drifts[DRIFT_SLOW].found || drifts[DRIFT_FEW_ROWS].found || drifts[DRIFT_REJECTS].found;
}

/* The alert went out for an error that has turned out not to fail the run. */
static bool is_refuted(const Evaluation *evaluation, const Incident *incident)
{
    const Execution *execution = evaluation->execution;
    if (!execution_has_tolerated_failure(execution))
        return incident->execution_id == execution->id && incident->previous_ms == NO_NUMBER;
    return !(incident->flags & INCIDENT_TOLERATED) && incident->last_ms >= execution->first_ms &&
           incident->last_ms <= execution->last_ms + SOURCE_TIME_TOLERANCE_MS;
}

static bool is_stable(const Evaluation *evaluation)
{
    const gint64 count = MIN(MAX(STABLE_SUCCESS_COUNT, evaluation->plan.policy.alert_after), 62);
    return !(evaluation->plan.load->outcome_history & ((G_GINT64_CONSTANT(1) << count) - 1));
}

void evaluation_discount_failure(Evaluation *evaluation, Incident *incident)
{
    /* An earlier failure that was counted after this execution's error has kept that error's time.
     */
    const RemainingFailure *remaining = &evaluation->remaining_failure;
    if (incident == evaluation->incident && remaining->execution_id &&
        remaining->execution_id == incident->execution_id &&
        remaining->last_ms < incident->last_ms &&
        incident->last_ms <= evaluation->execution->last_ms) {
        incident->last_ms = remaining->last_ms;
        alert_plan_mark_changed(&evaluation->plan, incident);
    }
    if (incident->execution_id != evaluation->execution->id || incident->previous_ms == NO_NUMBER ||
        incident->last_ms == incident->previous_ms)
        return;
    incident->last_ms = incident->previous_ms;
    incident->recorded_ms = NO_NUMBER;
    alert_plan_mark_changed(&evaluation->plan, incident);
}

static bool ends_failure(Evaluation *evaluation, Incident *incident, const char *executed_steps)
{
    if (!execution_has_tolerated_failure(evaluation->execution))
        evaluation_discount_failure(evaluation, incident);
    if (!is_refuted(evaluation, incident) &&
        !evaluation_apply_success(evaluation, incident, evaluation->execution, executed_steps))
        return false;
    if (!(incident->flags & INCIDENT_FLAPPING) || is_stable(evaluation) ||
        evaluation->execution->last_ms - incident->last_ms >=
            STABLE_AFTER_MS * (evaluation->plan.policy.alert_after > 1 ? G_MAXINT : 1))
        return true;
    if (incident->stable_ms == NO_NUMBER && evaluation->plan.policy.alert_after == 1)
        incident->stable_ms = evaluation->plan.now_ms + STABLE_AFTER_MS;
    alert_plan_mark_changed(&evaluation->plan, incident);
    return false;
}

static bool ends_incident(Evaluation *evaluation, Incident *incident, const char *executed_steps,
                          const char *skipped_steps)
{
    const Execution *execution = evaluation->execution;
    const bool is_own = incident->execution_id == execution->id;
    if (incident->kind == KIND_FAILED)
        return ends_failure(evaluation, incident, executed_steps);
    if (incident->kind == KIND_HUNG && is_own)
        return true;
    if (is_own || !is_success_after(execution, incident, evaluation->plan.now_ms))
        return false;
    if (incident->kind == KIND_HUNG)
        return !evaluation->still_hung_incidents ||
               !g_ptr_array_find(evaluation->still_hung_incidents, incident, NULL);
    /* A disabled job stays so after a manual run. */
    if (incident->kind == KIND_LATE)
        return !(incident->flags & INCIDENT_SENT_ONCE);
    if (incident->flags & INCIDENT_SENT_ONCE)
        return !skipped_steps;
    return !has_drift(evaluation) && has_same_environment(incident, execution) &&
           (evaluation->newly_measured_sources & SOURCE_BIT(incident->source));
}

static void recover(Evaluation *evaluation, Incident *incident, const Incident *first)
{
    Load *load = evaluation->plan.load;
    Execution *execution = evaluation->execution;
    Notification *recovery = evaluation_build_notification(evaluation, KIND_RECOVERED);
    if (incident->kind == KIND_ANOMALY)
        notification_add_lasting_findings(recovery, evaluation->anomaly, evaluation->drifts);
    if (incident->kind == KIND_FAILED && execution_has_tolerated_failure(execution))
        recovery->title = g_strdup_printf("Job %s succeeded on %s, although a step failed",
                                          load->name, load->server);
    /* Should the run turn out to have failed after all, that needs a new alert. */
    if (incident->kind == KIND_FAILED && incident->execution_id == execution->id &&
        !execution_has_tolerated_failure(execution))
        g_clear_pointer(&execution->reported_problems, g_free);
    if (incident->kind == KIND_FAILED &&
        !(incident->flags & (INCIDENT_BELOW_THRESHOLD | INCIDENT_TOLERATED))) {
        load->recovered_ms = execution->last_ms;
        load->relapse_count = incident->flags & INCIDENT_FLAPPING ? 0 : load->relapse_count;
    }
    if (incident->kind == KIND_FAILED &&
        (incident->execution_id != execution->id || incident->previous_ms != NO_NUMBER)) {
        incident->closed_by_execution_id = execution->id;
        evaluation->incident = evaluation->incident ? evaluation->incident : incident;
    }
    PlannedAlert *alert = alert_plan_close(&evaluation->plan, incident, recovery);
    alert->covering_incident = incident == first ? NULL : first;
    evaluation_own_alert(evaluation, alert, CARRIES_OUTCOME);
}

static void report_drift(Evaluation *evaluation)
{
    Execution *execution = evaluation->execution;
    Notification *notification = evaluation_build_notification(evaluation, KIND_ANOMALY);
    g_autofree char *signature = notification_add_findings(notification, evaluation->drifts);
    g_auto(GStrv) measures = g_strsplit(signature, " ", -1);
    const Relative *reporter = NULL;
    bool is_reported_by_self = true, is_reported = true;
    for (char **measure = measures; *measure && **measure; measure++) {
        const Relative *relative = evaluation_find_reporter(evaluation, KIND_ANOMALY, *measure);
        const bool is_own = reported_problems_contain(execution->reported_problems, *measure);
        is_reported_by_self &= is_own;
        is_reported &= is_own || relative;
        reporter = relative ? relative : reporter;
        reported_problems_add(&execution->reported_problems, *measure, execution->id);
    }
    if (is_reported_by_self) {
        notification_free(notification);
        return;
    }
    if (execution->notified_kinds & KIND_BIT(KIND_ANOMALY))
        notification_vary_id(notification, signature);
    PlannedAlert *alert =
        is_reported && reporter
            ? alert_plan_join(&evaluation->plan, reporter->incident, notification)
            : alert_plan_raise(&evaluation->plan, &(Problem){.notification = notification,
                                                             .signature = signature,
                                                             .at_ms = execution->last_ms,
                                                             .execution = execution});
    /* Only the source that measured the drift can show that it has ended. */
    if (alert->is_latest_problem)
        alert->incident->source = g_bit_nth_lsf(evaluation->drifting_sources, -1);
    evaluation_own_alert(evaluation, alert, CARRIES_OUTCOME);
    execution->notified_kinds |= KIND_BIT(KIND_ANOMALY);
    execution->flags |= FLAG_HAS_FINDING;
}

/* The steps of the baseline that come before the one at which this run began. A run that follows a
 * failure is a restart, which skips them on purpose. */
static char *list_skipped_steps(const Evaluation *evaluation, const char *executed_steps)
{
    const Load *load = evaluation->plan.load;
    g_autofree char *first_step = step_list_filter(executed_steps, 0, 1, NULL);
    return step_list_filter(load->baseline_steps, 0,
                            step_list_find(load->baseline_steps, first_step), executed_steps);
}

static void report_skipped_steps(Evaluation *evaluation, const char *executed_steps,
                                 const char *skipped_steps)
{
    Execution *execution = evaluation->execution;
    Load *load = evaluation->plan.load;
    Notification *notification = evaluation_build_notification(evaluation, KIND_ANOMALY);
    g_auto(GStrv) names = g_strsplit(skipped_steps, "\n", -1);
    g_autofree char *list = g_strjoinv(", ", names);
    notification_vary_id(notification, SIGNATURE_SKIPPED_STEPS);
    notification->severity = SEVERITY_WARNING;
    notification->title = g_strdup_printf("Job %s skipped steps on %s", load->name, load->server);
    text_replace(
        &notification->summary,
        g_strdup_printf(
            "It succeeded, but skipped steps that usually run: %s. Check the job's start step.",
            list));
    text_replace(&notification->skipped_steps, g_strdup(skipped_steps));
    PlannedAlert *alert =
        alert_plan_raise(&evaluation->plan, &(Problem){.notification = notification,
                                                       .signature = skipped_steps,
                                                       .at_ms = execution->last_ms,
                                                       .execution = execution,
                                                       .flags = INCIDENT_SENT_ONCE});
    evaluation_own_alert(evaluation, alert, CARRIES_OUTCOME);
    if (alert->incident->problem_count >= MAX_RUNS_WITH_SKIPPED_STEPS)
        text_replace(&load->baseline_steps, g_strdup(executed_steps));
    execution->notified_kinds |= KIND_BIT(KIND_ANOMALY);
    execution->flags |= FLAG_HAS_FINDING;
}

/* A master can have an incident for an early error beside that of the child which ended it. Returns
 * whether `early` must wait for the same steps of the job, which it then records. */
static bool inherit_pending_steps(Evaluation *evaluation, Incident *early, const GPtrArray *ended)
{
    const GPtrArray *incidents = evaluation->plan.incidents;
    if (early->kind != KIND_FAILED ||
        (early->execution_id == evaluation->execution->id && early->previous_ms == NO_NUMBER) ||
        (early->flags & INCIDENT_TOLERATED) || evaluation->plan.load->is_job ||
        early->load_id != evaluation->plan.load->id)
        return false;
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *later = incidents->pdata[i];
        if (later->closed_ms != NO_NUMBER || !later->pending_steps ||
            later->root_load_id != evaluation->plan.load->id || later->last_ms < early->last_ms ||
            (early->job_load_id && early->job_load_id != later->job_load_id) ||
            !has_same_environment(later, evaluation->execution) ||
            g_ptr_array_find((GPtrArray *)ended, later, NULL))
            continue;
        early->job_load_id = later->job_load_id;
        text_replace(&early->pending_steps, g_strdup(later->pending_steps));
        text_replace(&early->skipped_steps, g_strdup(later->skipped_steps));
        alert_plan_mark_changed(&evaluation->plan, early);
        return true;
    }
    return false;
}

/* Adds the incidents that are not stored under the load, and that its success can end. */
static void add_related_incidents(Evaluation *evaluation)
{
    /* Its alert may have gone out under another load, before the catalog named its project. */
    Incident *own = evaluation->incident;
    if (own && evaluation->is_last_in_incident)
        own->previous_ms = NO_NUMBER;
    if (own && own->closed_ms == NO_NUMBER && own->kind == KIND_FAILED &&
        own->execution_id == evaluation->execution->id && own->previous_ms == NO_NUMBER &&
        !g_ptr_array_find(evaluation->plan.incidents, own, NULL))
        g_ptr_array_add(evaluation->plan.incidents, own);
    for (guint i = 0; evaluation->relatives && i < evaluation->relatives->len; i++) {
        const Relative *relative = &g_array_index(evaluation->relatives, Relative, i);
        if (relative->is_retried && relative->incident &&
            is_from_retried_attempt(evaluation, relative->incident) &&
            !g_ptr_array_find(evaluation->plan.incidents, relative->incident, NULL))
            g_ptr_array_add(evaluation->plan.incidents, relative->incident);
    }
}

static GPtrArray *list_ended_incidents(Evaluation *evaluation, const char *executed_steps,
                                       const char *skipped_steps)
{
    GPtrArray *ended = g_ptr_array_new();
    add_related_incidents(evaluation);
    for (guint i = 0; i < evaluation->plan.incidents->len; i++) {
        Incident *incident = evaluation->plan.incidents->pdata[i];
        if (incident->closed_ms == NO_NUMBER &&
            ends_incident(evaluation, incident, executed_steps, skipped_steps))
            g_ptr_array_insert(ended, incident->kind == KIND_FAILED ? 0 : -1, incident);
    }
    for (guint i = ended->len; i-- > 0;)
        if (inherit_pending_steps(evaluation, ended->pdata[i], ended))
            g_ptr_array_remove_index(ended, i);
    if (evaluation->inherited_recoveries)
        g_ptr_array_extend(ended, evaluation->inherited_recoveries, NULL, NULL);
    return ended;
}

/* An incident that stays open must not show the harmless error of a success as its cause. */
static void withdraw_harmless_cause(Evaluation *evaluation)
{
    Incident *own = evaluation->incident;
    if (!own || own->kind != KIND_FAILED || own->closed_ms != NO_NUMBER ||
        own->execution_id != evaluation->execution->id || evaluation->plan.load->is_job)
        return;
    if (evaluation->remaining_failure.execution_id) {
        evaluation_revert_to_remaining_failure(evaluation, own);
        return;
    }
    for (guint i = 0; i < evaluation->plan.incidents->len; i++) {
        const Incident *child = evaluation->plan.incidents->pdata[i];
        if (child->closed_ms == NO_NUMBER && child->load_id != own->load_id &&
            child->root_load_id == own->load_id &&
            has_same_environment(child, evaluation->execution))
            alert_plan_unlist_early_error(&evaluation->plan, own, child);
    }
}

void evaluate_success(Evaluation *evaluation)
{
    Execution *execution = evaluation->execution;
    Load *load = evaluation->plan.load;
    const bool is_first = !(execution->notified_kinds & KIND_BIT(KIND_SUCCEEDED));
    const bool is_live = !(execution->flags & (FLAG_HISTORY_END | FLAG_REPLAYED_END));
    const bool follows_failure = !(execution->flags & FLAG_COUNTED) && (load->outcome_history & 1);
    g_autofree char *executed_steps =
        load->is_job ? step_attempts_list_steps(evaluation->summary->step_attempts, 0) : NULL;
    g_autofree char *skipped_steps =
        executed_steps && is_live ? list_skipped_steps(evaluation, executed_steps) : NULL;
    execution->notified_kinds |= KIND_BIT(KIND_SUCCEEDED);
    evaluation_count_outcome(evaluation, false);
    if (executed_steps && !skipped_steps && execution->last_ms >= load->succeeded_ms)
        text_replace(&load->baseline_steps, g_strdup(executed_steps));
    load->succeeded_ms = MAX(load->succeeded_ms, execution->last_ms);
    if (!is_live)
        return;
    g_autoptr(GPtrArray) ended = list_ended_incidents(evaluation, executed_steps, skipped_steps);
    Incident *first = ended->len ? ended->pdata[0] : NULL;
    if (is_first && (evaluation->routine_kinds & KIND_BIT(KIND_SUCCEEDED)))
        evaluation_own_alert(
            evaluation,
            alert_plan_add(&evaluation->plan,
                           evaluation_build_notification(evaluation, KIND_SUCCEEDED), first),
            CARRIES_OUTCOME);
    for (guint i = 0; i < ended->len; i++)
        recover(evaluation, ended->pdata[i], first);
    withdraw_harmless_cause(evaluation);
    if (is_first && skipped_steps && !follows_failure && !(first && first->kind == KIND_FAILED))
        report_skipped_steps(evaluation, executed_steps, skipped_steps);
    else if (has_drift(evaluation))
        report_drift(evaluation);
    execution_update_status(execution);
}
