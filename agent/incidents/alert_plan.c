#include "agent/incidents/alert_plan.h"

#include "agent/base/text.h"

#include <string.h>

/* A repeat alerts people again this long after the last alert. */
constexpr gint64 REALERT_AFTER_MS = 12 * HOUR_MS;
constexpr gint64 REALERT_ANOMALY_AFTER_MS = 6 * DAY_MS;
/* Where no success is ever reported, a failure this long after the last is taken for a new one. */
constexpr gint64 UNRELATED_AFTER_MS = HOUR_MS;
/* A load flaps once it has failed again so often, each time so soon after a recovery. */
constexpr gint64 FLAPPING_RELAPSE_COUNT = 2;
constexpr gint64 RELAPSE_WITHIN_MS = 30 * MINUTE_MS;
constexpr guint32 FLAGS_WITHOUT_FOLLOW_UP =
    INCIDENT_BELOW_THRESHOLD | INCIDENT_SUPERSEDED | INCIDENT_ENDED_BY_CHILD;
constexpr gsize PUBLIC_ID_LENGTH = 12;

static void clear_alert(gpointer data)
{
    PlannedAlert *alert = data;
    g_clear_pointer(&alert->notification, notification_free);
    g_free(alert->suppression_reason);
    g_free(alert->repeat_reason);
}

AlertPlan alert_plan_make(Load *load, const GPtrArray *incidents, Policy policy,
                          const Suppressions *suppressions, gint64 now_ms)
{
    AlertPlan plan = {.now_ms = now_ms,
                      .policy = policy,
                      .suppressions = suppressions,
                      .load = load,
                      .incidents = g_ptr_array_new(),
                      .changed_incidents = g_ptr_array_new(),
                      .alerts = g_array_new(FALSE, FALSE, sizeof(PlannedAlert))};
    g_array_set_clear_func(plan.alerts, clear_alert);
    for (guint i = 0; incidents && i < incidents->len; i++)
        if (((Incident *)incidents->pdata[i])->closed_ms == NO_NUMBER)
            g_ptr_array_add(plan.incidents, incidents->pdata[i]);
    return plan;
}

void alert_plan_clear(AlertPlan *plan)
{
    g_clear_pointer(&plan->incidents, g_ptr_array_unref);
    g_clear_pointer(&plan->changed_incidents, g_ptr_array_unref);
    g_clear_pointer(&plan->alerts, g_array_unref);
}

void alert_plan_mark_changed(AlertPlan *plan, Incident *incident)
{
    if (!g_ptr_array_find(plan->changed_incidents, incident, NULL))
        g_ptr_array_add(plan->changed_incidents, incident);
}

static const char *get_mute_reason(const AlertPlan *plan, const Notification *notification)
{
    const Target target = notification_get_target(notification);
    return plan->suppressions ? suppressions_get_reason(plan->suppressions, &target) : NULL;
}

PlannedAlert *alert_plan_add(AlertPlan *plan, Notification *notification, Incident *incident)
{
    PlannedAlert alert = {.notification = notification, .incident = incident};
    /* A mute does not keep back the recovery from an earlier alert. */
    if (notification->kind != KIND_RECOVERED)
        alert.suppression_reason = g_strdup(get_mute_reason(plan, notification));
    if (incident)
        alert.routing =
            (IncidentRouting){.kind = incident->kind,
                              .severity = incident->severity,
                              .problem_count = incident->problem_count,
                              .alert_number = incident->alert_number,
                              .is_suppressed = incident->suppression_reason ||
                                               (incident->flags & INCIDENT_BELOW_THRESHOLD)};
    g_array_append_val(plan->alerts, alert);
    return &g_array_index(plan->alerts, PlannedAlert, plan->alerts->len - 1);
}

static PlannedAlert *add_problem_alert(AlertPlan *plan, Incident *incident,
                                       Notification *notification, const char *repeat_prefix)
{
    incident_stamp_notification(incident, notification);
    PlannedAlert *alert = alert_plan_add(plan, notification, incident);
    text_set_if_absent(&alert->suppression_reason, incident->suppression_reason);
    if (incident->flags & INCIDENT_BELOW_THRESHOLD)
        text_set_if_absent(&alert->suppression_reason,
                           "fewer failures in a row than alert_after asks for");
    alert->repeat_reason = g_strconcat(repeat_prefix, incident->public_id, NULL);
    return alert;
}

static bool has_environment_of(const Incident *incident, const Problem *problem, const Load *load)
{
    return !problem->execution || load->is_job ||
           g_strcmp0(incident->environment_key, problem->execution->environment_key) == 0;
}

/* Until the catalog names its environment, a failure counts in an open incident of any, from which
 * it moves if that was wrong. Otherwise repeats would never be counted together. */
static bool may_have_any_environment(const Problem *problem, const Load *load)
{
    return (problem->flags & INCIDENT_PROVISIONAL) && load->project &&
           problem->execution->catalog_id && !problem->execution->environment_key;
}

/* A job's failure that is reported late must not replace a later one of its package. */
static bool is_later_package_failure(const Incident *incident, const Problem *problem,
                                     const Load *load)
{
    return load && load->is_job && incident->kind == KIND_FAILED && incident->load_id != load->id &&
           incident->last_ms > problem->at_ms + SOURCE_TIME_TOLERANCE_MS;
}

Incident *alert_plan_find_incident(const AlertPlan *plan, const Problem *problem, bool is_any_job)
{
    const Notification *notification = problem->notification;
    Incident *found = NULL;
    for (guint i = 0; i < plan->incidents->len; i++) {
        Incident *incident = plan->incidents->pdata[i];
        const bool is_other_job = incident->job_load_id && problem->job_load_id &&
                                  incident->job_load_id != problem->job_load_id;
        if (incident->closed_ms == NO_NUMBER && incident->kind == notification->kind &&
            incident->severity == notification->severity &&
            !(incident->kind == KIND_FAILED && (incident->flags & INCIDENT_SUPERSEDED)) &&
            !((incident->flags ^ problem->flags) & INCIDENT_SENT_ONCE) &&
            (has_environment_of(incident, problem, plan->load) ||
             may_have_any_environment(problem, plan->load)) &&
            (is_any_job || !is_other_job) &&
            !is_later_package_failure(incident, problem, plan->load) &&
            (!found || (problem->execution && incident->execution_id == problem->execution->id)))
            found = incident;
    }
    return found;
}

/* A load that fails is no longer late, and an execution that fails no longer hangs. */
static bool is_ended_by_failure(const Incident *incident, const Problem *problem)
{
    if (incident->closed_ms != NO_NUMBER || (incident->flags & INCIDENT_SENT_ONCE))
        return false;
    if (incident->kind == KIND_LATE)
        return problem->execution->last_ms >= incident->last_ms;
    return incident->kind == KIND_HUNG && incident->execution_id == problem->execution->id &&
           problem->execution->watch_ms == NO_NUMBER;
}

static void supersede_incident(AlertPlan *plan, Incident *incident)
{
    incident->flags |= INCIDENT_SUPERSEDED;
    incident->remind_ms = NO_NUMBER;
    alert_plan_mark_changed(plan, incident);
}

void alert_plan_adopt_incident(AlertPlan *plan, Incident *moved)
{
    if (!g_ptr_array_find(plan->incidents, moved, NULL))
        g_ptr_array_add(plan->incidents, moved);
    for (guint i = 0; i < plan->incidents->len; i++) {
        Incident *other = plan->incidents->pdata[i];
        if (other != moved && other->closed_ms == NO_NUMBER && other->kind == moved->kind &&
            incident_is_listed(other) && incident_is_listed(moved) &&
            other->load_id == moved->load_id && other->severity == moved->severity &&
            other->job_load_id == moved->job_load_id &&
            g_strcmp0(other->environment_key, moved->environment_key) == 0)
            supersede_incident(plan, other->last_ms <= moved->last_ms ? other : moved);
    }
}

void alert_plan_unlist_early_error(AlertPlan *plan, Incident *early, const Incident *ending)
{
    if (!incident_is_listed(ending) || (ending->flags & INCIDENT_BELOW_THRESHOLD))
        return;
    early->flags |= INCIDENT_ENDED_BY_CHILD;
    early->remind_ms = NO_NUMBER;
    alert_plan_mark_changed(plan, early);
}

/* The failure continues one such incident, so that a pager has one alert. Any other stays open
 * until the next success, which is the first true recovery. */
static Incident *supersede_incidents(AlertPlan *plan, const Problem *problem, Incident *failure)
{
    for (guint i = 0; i < plan->incidents->len; i++) {
        Incident *incident = plan->incidents->pdata[i];
        const bool is_anomaly = incident->kind == KIND_ANOMALY &&
                                incident->closed_ms == NO_NUMBER &&
                                !(incident->flags & INCIDENT_SENT_ONCE) &&
                                has_environment_of(incident, problem, plan->load);
        if (!is_anomaly && !is_ended_by_failure(incident, problem))
            continue;
        if (!failure && incident->severity == problem->notification->severity &&
            plan->policy.alert_after == 1 && !(problem->flags & INCIDENT_SENT_ONCE)) {
            failure = incident;
        } else if (!is_anomaly) {
            supersede_incident(plan, incident);
        }
    }
    return failure;
}

static bool has_relapsed_repeatedly(Load *load, gint64 at_ms)
{
    const bool is_relapse = load->recovered_ms != NO_NUMBER && at_ms >= load->recovered_ms &&
                            at_ms - load->recovered_ms <= RELAPSE_WITHIN_MS;
    load->relapse_count = is_relapse ? load->relapse_count + 1 : 0;
    return load->relapse_count >= FLAPPING_RELAPSE_COUNT;
}

static Incident *open_incident(AlertPlan *plan, const Problem *problem)
{
    g_autofree char *public_id = text_digest(problem->notification->id, "incident", NULL);
    public_id[PUBLIC_ID_LENGTH] = '\0';
    Incident *incident = incident_new(public_id, problem->at_ms);
    incident->load_id = plan->load ? plan->load->id : 0;
    incident->outage_id = problem->outage_id;
    if (problem->notification->kind == KIND_FAILED && plan->load &&
        !(problem->flags & INCIDENT_SENT_ONCE))
        incident->flags =
            INCIDENT_BELOW_THRESHOLD |
            (has_relapsed_repeatedly(plan->load, problem->at_ms) ? INCIDENT_FLAPPING : 0);
    g_ptr_array_add(plan->incidents, incident);
    return incident;
}

/* Half of the last 4 * alert_after executions have failed, though never that many in a row. */
static bool fails_intermittently(const Load *load, gint64 alert_after)
{
    const guint64 window =
        4 * alert_after >= 64 ? G_MAXUINT64 : (G_GUINT64_CONSTANT(1) << (4 * alert_after)) - 1;
    return __builtin_popcountll((guint64)load->outcome_history & window) >=
               MIN(2 * alert_after, 32) &&
           (~(guint64)load->outcome_history & window) && alert_after <= 16;
}

static void apply_threshold(const AlertPlan *plan, Incident *incident, const Problem *problem)
{
    const gint64 alert_after = plan->policy.alert_after;
    if (!(incident->flags & INCIDENT_BELOW_THRESHOLD))
        return;
    if (incident->problem_count < alert_after && fails_intermittently(plan->load, alert_after))
        incident->flags |= INCIDENT_FLAPPING;
    if (incident->problem_count >= alert_after || (incident->flags & INCIDENT_FLAPPING) ||
        problem->skips_threshold)
        incident->flags &= ~INCIDENT_BELOW_THRESHOLD;
}

static bool is_overdue_for_alert(const AlertPlan *plan, const Incident *incident,
                                 const Problem *problem)
{
    if (incident->flags & INCIDENT_SENT_ONCE)
        return false;
    const bool has_no_end =
        problem->execution && !(problem->execution->flags & (FLAG_STARTED | FLAG_FINISHED));
    if (has_no_end && plan->load->succeeded_ms == NO_NUMBER &&
        problem->at_ms - incident->last_ms > UNRELATED_AFTER_MS)
        return true;
    if (incident->kind == KIND_ANOMALY)
        return problem->at_ms - incident->last_ms > REALERT_ANOMALY_AFTER_MS;
    return incident->alerted_ms == NO_NUMBER ||
           problem->at_ms - incident->alerted_ms >= REALERT_AFTER_MS;
}

void alert_plan_schedule_reminder(const AlertPlan *plan, Incident *incident)
{
    const bool is_needless =
        incident->suppression_reason || !plan->policy.remind_ms ||
        (incident->flags & FLAGS_WITHOUT_FOLLOW_UP) || incident->acked_ms != NO_NUMBER ||
        incident->started_late_ms != NO_NUMBER || incident->kind == KIND_ANOMALY ||
        incident->severity == SEVERITY_WARNING;
    incident->remind_ms = is_needless ? NO_NUMBER : plan->now_ms + plan->policy.remind_ms;
}

static void record_problem(const AlertPlan *plan, Incident *incident, const Problem *problem)
{
    const Execution *execution = problem->execution;
    const bool is_counted = execution && incident->execution_id == execution->id &&
                            (incident->flags & INCIDENT_BELOW_THRESHOLD);
    if (execution && incident->kind == KIND_FAILED && incident->execution_id != execution->id &&
        incident->problem_count)
        incident->previous_ms = incident->last_ms;
    incident->problem_count += !is_counted;
    incident->kind = problem->notification->kind;
    incident->severity = problem->notification->severity;
    incident->flags =
        (incident->flags & (INCIDENT_BELOW_THRESHOLD | INCIDENT_FLAPPING)) | problem->flags;
    text_replace(&incident->signature, g_strdup(problem->signature));
    incident->last_ms = MAX(incident->last_ms, problem->at_ms);
    incident->started_late_ms = incident->stable_ms = NO_NUMBER;
    incident->updated_ms = plan->now_ms;
    if (!execution)
        return;
    incident->execution_id = execution->id;
    incident->source = execution->source;
    incident->recorded_ms = execution->recorded_ms;
    text_set_if_absent(&incident->environment_key, execution->environment_key);
}

PlannedAlert *alert_plan_raise(AlertPlan *plan, const Problem *problem)
{
    Notification *notification = problem->notification;
    Incident *incident =
        problem->needs_own_incident ? NULL : alert_plan_find_incident(plan, problem, false);
    if (notification->kind == KIND_FAILED)
        incident = supersede_incidents(plan, problem, incident);
    if (!incident)
        incident = open_incident(plan, problem);
    const bool is_repeat = incident->problem_count && incident->kind == notification->kind &&
                           !(incident->flags & (INCIDENT_BELOW_THRESHOLD | INCIDENT_SUPERSEDED)) &&
                           strcmp(incident->signature, problem->signature) == 0;
    const bool is_alert = !is_repeat || is_overdue_for_alert(plan, incident, problem);
    record_problem(plan, incident, problem);
    apply_threshold(plan, incident, problem);
    /* Only the review of mutes lifts one, as it then has to say what is still broken. */
    const char *mute_reason = get_mute_reason(plan, notification);
    if (mute_reason || is_alert)
        text_replace(&incident->suppression_reason, g_strdup(mute_reason));
    if (is_alert) {
        incident->alert_number = incident->problem_count;
        incident->alerted_ms = problem->at_ms;
        incident->acked_ms = NO_NUMBER;
        alert_plan_schedule_reminder(plan, incident);
    }
    alert_plan_mark_changed(plan, incident);
    notification->is_repeat = is_repeat;
    PlannedAlert *alert =
        add_problem_alert(plan, incident, notification, "a repeat, counted in the open incident ");
    alert->is_latest_problem = true;
    if (is_repeat && (incident->flags & INCIDENT_SENT_ONCE))
        text_set_if_absent(&alert->suppression_reason, alert->repeat_reason);
    return alert;
}

void alert_plan_uncount_problem(AlertPlan *plan, Incident *incident)
{
    if (!(incident->flags & INCIDENT_BELOW_THRESHOLD) || incident->problem_count == 1)
        return;
    incident->alert_number = --incident->problem_count;
    alert_plan_mark_changed(plan, incident);
}

PlannedAlert *alert_plan_join(AlertPlan *plan, Incident *incident, Notification *notification)
{
    notification->is_repeat = incident->alert_number < incident->problem_count;
    PlannedAlert *alert = add_problem_alert(plan, incident, notification,
                                            "another source has reported this, in incident ");
    if (notification->is_repeat && (incident->flags & INCIDENT_SENT_ONCE))
        text_set_if_absent(&alert->suppression_reason, alert->repeat_reason);
    return alert;
}

PlannedAlert *alert_plan_close(AlertPlan *plan, Incident *incident, Notification *recovery)
{
    if (incident->closed_ms == NO_NUMBER) {
        incident->closed_ms = recovery->at_ms;
        incident->updated_ms = plan->now_ms;
    }
    incident->remind_ms = incident->stable_ms = NO_NUMBER;
    g_clear_pointer(&incident->pending_resolution, g_free);
    alert_plan_mark_changed(plan, incident);
    incident_stamp_notification(incident, recovery);
    recovery->is_flapping = false;
    recovery->severity = incident->severity;
    text_replace(&recovery->recovered_from, g_strdup(NOTIFICATION_KIND_NAMES[incident->kind]));
    text_replace(&recovery->note, g_strdup(incident->note));
    /* One success can end two incidents. */
    text_replace(&recovery->id, text_digest(incident->public_id, "recovered", NULL));
    return alert_plan_add(plan, recovery, incident);
}

void alert_plan_follow_up(AlertPlan *plan, Incident *incident, Notification *notification,
                          FollowUp follow_up)
{
    alert_plan_schedule_reminder(plan, incident);
    alert_plan_mark_changed(plan, incident);
    if (incident->suppression_reason || incident->acked_ms != NO_NUMBER ||
        (incident->flags & FLAGS_WITHOUT_FOLLOW_UP) ||
        ((incident->flags & INCIDENT_TOLERATED) && follow_up != FOLLOW_UP_NONE)) {
        notification_free(notification);
        return;
    }
    if (follow_up != FOLLOW_UP_NONE) {
        g_autofree char *variant = g_strdup_printf("%d %" G_GINT64_FORMAT, follow_up, plan->now_ms);
        notification_vary_id(notification, variant);
        notification->follow_up = follow_up;
    }
    alert_plan_add(plan, notification, incident)->repeat_reason =
        g_strdup("it had this incident before the mute");
}
