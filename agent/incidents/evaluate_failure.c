/* One alert for each cause in an execution's tree: its job, its master and their children. */
#include "agent/incidents/evaluation_steps.h"

#include "agent/base/text.h"
#include "agent/executions/reported_problems.h"
#include "agent/executions/step_attempts.h"

#include <string.h>

/* In reported_problems: some failure has had an alert. */
#define SIGNATURE_ANY_FAILURE "failed"
/* A warning does not stand for a critical alert of the same cause. */
#define WARNING_PREFIX "warning:"
/* Before a step's signature: the job history had a specific error for it. */
#define SPECIFIC_PREFIX "specific:"

/* Bounds the alerts of a run that has no end and keeps finding new errors. */
constexpr gsize MAX_REPORTED_BYTES = 2000;

typedef struct {
    Evaluation *evaluation;
    Execution *execution;
    Severity severity;
    bool is_tolerated;
    Relocation relocation;
    bool is_reported_again; /* its cause has had an alert in the incident that it has left */
} Failure;

static bool contains_signature(const char *reported, const char *signature, Severity severity)
{
    if (!reported)
        return false;
    g_autofree char *as_warning =
        severity == SEVERITY_WARNING ? g_strconcat(WARNING_PREFIX, signature, NULL) : NULL;
    return reported_problems_contain(reported, signature) ||
           (as_warning && reported_problems_contain(reported, as_warning));
}

static bool contains_cause(const char *reported, const Cause *cause, Severity severity)
{
    bool is_found = contains_signature(reported, cause->fingerprint, severity);
    g_auto(GStrv) aliases = reported && cause->aliases ? g_strsplit(cause->aliases, " ", -1) : NULL;
    for (char **alias = aliases; alias && *alias && **alias; alias++)
        is_found |= contains_signature(reported, *alias, severity);
    return is_found;
}

static bool contains_any_failure(const char *reported, Severity severity)
{
    return contains_signature(reported, SIGNATURE_ANY_FAILURE, severity);
}

static void record_signature(const Failure *failure, const char *signature, const Cause *cause)
{
    g_autofree char *as_warning =
        failure->severity == SEVERITY_WARNING ? g_strconcat(WARNING_PREFIX, signature, NULL) : NULL;
    gint64 observation_id = failure->execution->id;
    for (guint i = 0; i < failure->evaluation->observations->len; i++)
        if (((Observation *)failure->evaluation->observations->pdata[i])->id ==
            cause->observation_id)
            observation_id = cause->observation_id;
    reported_problems_add(&failure->execution->reported_problems,
                          as_warning ? as_warning : signature, observation_id);
}

static void record_cause(const Failure *failure, const Cause *cause)
{
    record_signature(failure, cause->fingerprint, cause);
    record_signature(failure, SIGNATURE_ANY_FAILURE, cause);
    /* The step's package may be reported later, in other words. */
    if (cause->is_from_job_history) {
        g_autofree char *signature = cause_format_step_signature(cause->job_step);
        g_autofree char *specific = g_strconcat(SPECIFIC_PREFIX, signature, NULL);
        record_signature(failure, signature, cause);
        if (cause->specificity > SPECIFICITY_VAGUE)
            record_signature(failure, specific, cause);
    }
}

static bool is_reported_by_self(const Failure *failure, const Cause *cause, Severity severity)
{
    const char *reported = failure->execution->reported_problems;
    return cause->is_replayed || (failure->execution->flags & FLAG_REPLAYED_END) ||
           contains_cause(reported, cause, severity) ||
           (cause_is_placeholder(cause) && !cause->job_step &&
            contains_any_failure(reported, severity));
}

static bool is_muted(const Evaluation *evaluation)
{
    Target target = load_get_target(evaluation->plan.load);
    target.job = evaluation->execution->job;
    return evaluation->plan.suppressions &&
           suppressions_get_reason(evaluation->plan.suppressions, &target);
}

/* Whether the relative's incident can stand for this execution's failure too. */
static bool can_cover(const Failure *failure, const Relative *relative)
{
    const Evaluation *evaluation = failure->evaluation;
    const Incident *incident = relative->incident;
    if (!incident || incident->kind != KIND_FAILED ||
        (incident->suppression_reason && !is_muted(evaluation)))
        return false;
    /* Its master is still in the incident that it has just left. */
    if (failure->relocation.is_detached && !relative->is_descendant &&
        relative->execution->source != SEEN_BY_AGENT)
        return false;
    if (evaluation->plan.load->is_job && incident->job_load_id &&
        incident->job_load_id != evaluation->plan.load->id)
        return false;
    return incident->closed_ms == NO_NUMBER ||
           (incident->closed_ms > failure->execution->last_ms && !evaluation->job.has_unrun_steps &&
            !evaluation->invalid_recovery_reason);
}

/* A job's alert for a step stands for the step's package, whose words may differ. It stands for a
 * child only if it had no specific error, which may be that of another child. */
static bool has_reported_step(const Failure *failure, const Execution *job, const Cause *cause,
                              Severity severity)
{
    const char *step = failure->evaluation->job.step;
    const Incident *own = failure->evaluation->incident;
    /* The job has only joined this execution's alert. */
    if (!step ||
        (own && own->id == job->incident_id && own->execution_id == failure->execution->id))
        return false;
    g_autofree char *signature = cause_format_step_signature(step);
    g_autofree char *specific = g_strconcat(SPECIFIC_PREFIX, signature, NULL);
    return contains_signature(job->reported_problems, signature, severity) &&
           !(failure->execution->parent_id && cause->specificity > SPECIFICITY_VAGUE &&
             contains_signature(job->reported_problems, specific, severity));
}

static bool has_reported(const Failure *failure, const Relative *relative, const Cause *cause,
                         Severity severity)
{
    const Execution *other = relative->execution;
    if (relative->is_descendant && cause->job_step &&
        g_strcmp0(cause->job_step, relative->job_step) != 0)
        return false;
    if (contains_cause(other->reported_problems, cause, severity))
        return true;
    if (other->source == SEEN_BY_AGENT) {
        return has_reported_step(failure, other, cause, severity) ||
               (failure->execution->status == STATUS_CANCELLED &&
                other->status == STATUS_CANCELLED && other->reported_problems);
    }
    /* A job's own words for a step say no more than its package has. */
    const bool is_step_summary = cause->is_from_job_history && !cause->is_missing_from_package &&
                                 !(other->link_flags & (LINK_INDIRECT | LINK_RETRIED));
    return (is_step_summary || (cause_is_placeholder(cause) && !cause->job_step)) &&
           contains_any_failure(other->reported_problems, severity);
}

/* One alert can list several causes, so the nearest is the descendant whose incident shows `cause`.
 */
static int compute_rank(const Relative *relative, const Cause *cause)
{
    return relative->is_descendant
               ? 1 + g_str_equal(relative->incident->signature, cause->fingerprint)
               : 0;
}

static const Relative *find_covering_relative(const Failure *failure, const Cause *cause,
                                              Severity severity)
{
    const GArray *relatives = failure->evaluation->relatives;
    const Relative *found = NULL;
    for (guint i = 0; relatives && i < relatives->len; i++) {
        const Relative *relative = &g_array_index(relatives, Relative, i);
        if (can_cover(failure, relative) &&
            (!found || compute_rank(relative, cause) > compute_rank(found, cause)) &&
            has_reported(failure, relative, cause, severity))
            found = relative;
    }
    return found;
}

static bool is_tolerated_step(const RunSummary *job_summary, const char *step)
{
    g_autofree char *steps =
        step_attempts_list_steps(job_summary->step_attempts, LINK_STEP_FAILED | LINK_TOLERATED);
    return step_list_find(steps, step) >= 0;
}

static void attach_job(const Failure *failure, Incident *incident)
{
    const JobContext *job = &failure->evaluation->job;
    const bool is_job = failure->evaluation->plan.load->is_job;
    const bool is_outermost = !failure->execution->parent_id;
    if (!job->load_id || (!is_job && !is_outermost && !job->pending_steps))
        return;
    incident->job_load_id = job->load_id;
    if (!is_job && is_outermost && !(job->link_flags & LINK_INDIRECT))
        text_replace(&incident->job_step, g_strdup(job->step));
    if (job->pending_steps && !job->has_succeeded_since &&
        !(incident->flags & INCIDENT_TOLERATED) &&
        !is_tolerated_step(failure->evaluation->summary, incident->job_step)) {
        text_replace(&incident->pending_steps, g_strdup(job->pending_steps));
        text_replace(&incident->skipped_steps, g_strdup(job->skipped_steps));
    }
}

/* The package that a job's failed step ran directly, or NULL. */
static const Execution *find_step_package(const Evaluation *evaluation, const Cause *cause)
{
    for (guint i = 0; cause->job_step && evaluation->relatives && i < evaluation->relatives->len;
         i++) {
        const Execution *package = g_array_index(evaluation->relatives, Relative, i).execution;
        if (g_strcmp0(package->job_step, cause->job_step) == 0 &&
            (package->link_flags & (LINK_STEP_FAILED | LINK_INDIRECT)) == LINK_STEP_FAILED)
            return package;
    }
    return NULL;
}

/* The package's step is tolerated, and the job has alerted for the step that did fail it. */
static bool is_about_other_step(const Failure *failure, const Incident *incident)
{
    const Evaluation *evaluation = failure->evaluation;
    return failure->is_tolerated && !evaluation->plan.load->is_job && incident->pending_steps &&
           step_list_find(incident->pending_steps, evaluation->job.step) < 0;
}

/* Records that the incident ends with a success of this load, and not of a package inside it. */
static void attach_incident(const Failure *failure, Incident *incident, const Cause *cause,
                            bool is_of_ancestor)
{
    Evaluation *evaluation = failure->evaluation;
    const Execution *execution = failure->execution;
    const Execution *package = find_step_package(evaluation, cause);
    if (is_about_other_step(failure, incident))
        return;
    if (evaluation->plan.load->is_job && package &&
        (!incident->root_load_id || incident->root_load_id == package->load_id)) {
        incident->root_load_id = package->load_id;
        text_replace(&incident->job_step, g_strdup(package->job_step));
        text_set_if_absent(&incident->environment_key, package->environment_key);
    }
    const bool reports_success = execution->flags & (FLAG_STARTED | FLAG_FINISHED);
    const bool is_outer =
        is_of_ancestor ? !execution->parent_id : reports_success || !incident->root_load_id;
    if (!evaluation->plan.load->is_job && is_outer) {
        incident->root_load_id = execution->load_id;
        text_set_if_absent(&incident->environment_key, execution->environment_key);
    }
    attach_job(failure, incident);
    alert_plan_mark_changed(&evaluation->plan, incident);
}

/* The incidents of the children that failed it end only when it succeeds itself. */
static void attach_descendants(const Failure *failure)
{
    const GPtrArray *causes = failure->evaluation->summary->causes;
    for (guint i = 0; failure->evaluation->relatives && i < causes->len; i++) {
        const Cause *cause = causes->pdata[i];
        const Relative *relative = i && cause->is_inherited && !cause->job_step
                                       ? NULL
                                       : find_covering_relative(failure, cause, SEVERITY_WARNING);
        if (relative && relative->is_descendant && relative->incident->closed_ms == NO_NUMBER)
            attach_incident(failure, relative->incident, cause, false);
    }
}

static bool is_open_failure(const Incident *incident)
{
    return incident && incident->kind == KIND_FAILED && incident->closed_ms == NO_NUMBER;
}

/* The link between a job and a package can come after either has alerted. */
static void attach_own_incidents(const Failure *failure)
{
    Evaluation *evaluation = failure->evaluation;
    Incident *own = evaluation->incident;
    if (!evaluation->job.load_id)
        return;
    if (is_open_failure(own) && !is_about_other_step(failure, own)) {
        if (evaluation->plan.load->is_job && own->execution_id == failure->execution->id)
            attach_incident(failure, own, run_summary_get_cause(evaluation->summary), false);
        attach_job(failure, own);
        alert_plan_mark_changed(&evaluation->plan, own);
    }
    if (evaluation->early_incident) {
        attach_job(failure, evaluation->early_incident);
        alert_plan_mark_changed(&evaluation->plan, evaluation->early_incident);
    }
}

static bool has_left_announced_incident(const Failure *failure)
{
    const Incident *old = failure->relocation.old_incident;
    return old && !(old->flags & INCIDENT_BELOW_THRESHOLD);
}

static char *format_relocation_note(const Failure *failure)
{
    const Incident *old = failure->relocation.old_incident;
    const char *reason = failure->evaluation->invalid_recovery_reason;
    if (old->closed_ms == NO_NUMBER)
        return g_strdup_printf("This run was counted in incident %s before its project and "
                               "environment were known. That incident no longer covers it.",
                               old->public_id);
    return g_strdup_printf("The recovery of incident %s was wrong: its success was %s.",
                           old->public_id, reason ? reason : "in another project or environment");
}

static Notification *build_failure(const Failure *failure)
{
    const Evaluation *evaluation = failure->evaluation;
    const Load *load = evaluation->plan.load;
    Notification *notification = evaluation_build_notification(evaluation, KIND_FAILED);
    notification->severity = failure->severity;
    notification->master_package = g_strdup(evaluation->master_package);
    text_replace(&notification->skipped_steps, g_strdup(evaluation->job.skipped_steps));
    if (load->is_job && failure->is_tolerated && failure->execution->status != STATUS_SUCCEEDED)
        notification->title = g_strdup_printf(
            "A step of job %s failed on %s, and the job continues", load->name, load->server);
    const GPtrArray *causes = evaluation->summary->causes;
    bool is_further_alert = failure->execution->notified_kinds & KIND_BIT(KIND_FAILED);
    for (guint i = 1; i < causes->len; i++)
        is_further_alert |= ((Cause *)causes->pdata[i])->is_replayed;
    g_autofree char *variant =
        is_further_alert ? g_strconcat(((Cause *)causes->pdata[0])->fingerprint,
                                       SEVERITY_NAMES[failure->severity], load->project_key,
                                       failure->execution->environment_key, NULL)
                         : NULL;
    if (variant || (failure->execution->flags & (FLAG_EXPIRED | FLAG_FINISHED)) == FLAG_EXPIRED)
        notification_vary_id(notification, variant ? variant : "abandoned");
    /* The cause may be the one that its closed incident reported. */
    if (variant && evaluation->incident && evaluation->incident->closed_ms != NO_NUMBER)
        notification_vary_id(notification, evaluation->incident->public_id);
    if (failure->relocation.old_incident)
        notification_vary_id(notification, failure->relocation.old_incident->public_id);
    if (has_left_announced_incident(failure))
        notification->note = format_relocation_note(failure);
    return notification;
}

static Problem describe_problem(const Failure *failure, Notification *notification)
{
    const Evaluation *evaluation = failure->evaluation;
    const Execution *execution = failure->execution;
    const bool is_provisional = !(execution->flags & FLAG_IDENTIFIED);
    return (Problem){.notification = notification,
                     .signature = run_summary_get_cause(evaluation->summary)->fingerprint,
                     .at_ms = execution->last_ms,
                     .execution = execution,
                     .job_load_id = evaluation->job.load_id,
                     .flags =
                         (failure->is_tolerated ? INCIDENT_TOLERATED | INCIDENT_SENT_ONCE : 0) |
                         (is_provisional ? INCIDENT_PROVISIONAL : 0),
                     .needs_own_incident = evaluation->is_load_ambiguous && execution->catalog_id &&
                                           !evaluation->incident,
                     .skips_threshold = has_left_announced_incident(failure)};
}

static void join_incident(const Failure *failure, const Relative *relative, const Cause *cause)
{
    Evaluation *evaluation = failure->evaluation;
    Incident *early = evaluation->incident;
    Incident *incident = evaluation->incident = relative->incident;
    if (incident->closed_ms != NO_NUMBER)
        return;
    attach_incident(failure, incident, cause, !relative->is_descendant);
    if (relative->is_descendant && is_open_failure(early) &&
        early->execution_id == failure->execution->id &&
        incident->root_load_id == failure->execution->load_id)
        alert_plan_unlist_early_error(&evaluation->plan, early, incident);
    PlannedAlert *alert = alert_plan_join(&evaluation->plan, incident, build_failure(failure));
    evaluation_own_alert(evaluation, alert, CARRIES_OUTCOME);
    /* A job that was reported first knew only that its step had failed. */
    if (relative->execution->source == SEEN_BY_AGENT && !is_about_other_step(failure, incident) &&
        incident->execution_id == relative->execution->id && !cause_is_placeholder(cause) &&
        !evaluation->job.has_later_step_error &&
        !contains_cause(relative->execution->reported_problems, cause, failure->severity)) {
        alert->is_latest_problem = true;
        text_replace(&incident->signature, g_strdup(cause->fingerprint));
    }
}

/* A job alerts if it has the later error. Of several jobs that run one package, each further one
 * that fails alerts under its own name. */
static bool is_left_to_job(const Failure *failure, const Problem *problem)
{
    const Evaluation *evaluation = failure->evaluation;
    /* The job has had its alert, and would send no other. */
    if (evaluation->invalid_recovery_reason)
        return false;
    if (evaluation->job.has_later_step_error)
        return true;
    return (failure->execution->link_flags & LINK_STEP_FAILED) &&
           !failure->execution->reported_problems &&
           !alert_plan_find_incident(&evaluation->plan, problem, false) &&
           alert_plan_find_incident(&evaluation->plan, problem, true);
}

/* A job has failed at another step, so the package of the earlier one no longer ends the incident.
 */
static void detach_other_step(const Evaluation *evaluation, Incident *incident)
{
    const char *step = run_summary_get_cause(evaluation->summary)->job_step;
    if (!step || !incident->job_step || strcmp(step, incident->job_step) == 0)
        return;
    incident->load_id = evaluation->plan.load->id;
    incident->root_load_id = 0;
    g_clear_pointer(&incident->job_step, g_free);
    g_clear_pointer(&incident->environment_key, g_free);
}

static bool raise_failure(const Failure *failure)
{
    Evaluation *evaluation = failure->evaluation;
    AlertPlan *plan = &evaluation->plan;
    Notification *notification = build_failure(failure);
    const Problem problem = describe_problem(failure, notification);
    if (is_left_to_job(failure, &problem)) {
        notification_free(notification);
        text_replace(&failure->execution->suppression_reason,
                     g_strdup("its job's alert reports this"));
        return false;
    }
    /* A child's incident ends with its master's success, so it relapses after that. */
    if (evaluation->master_package)
        plan->load->recovered_ms = MAX(plan->load->recovered_ms, evaluation->master_recovered_ms);
    Incident *inherited = evaluation->inherited_incident;
    PlannedAlert *alert = inherited ? alert_plan_join(plan, inherited, notification)
                                    : alert_plan_raise(plan, &problem);
    alert->counts_recurrence = !inherited && !failure->is_reported_again;
    alert->old_incident = failure->relocation.old_incident;
    failure->execution->flags |= FLAG_RAISED;
    evaluation_own_alert(evaluation, alert, CARRIES_OUTCOME);
    if (!inherited && plan->load->is_job)
        detach_other_step(evaluation, evaluation->incident);
    if (inherited)
        alert_plan_close(plan, inherited,
                         notification_from_recovery(notification, inherited->closed_ms));
    else if (evaluation->incident->load_id == plan->load->id || !failure->execution->parent_id)
        attach_incident(failure, evaluation->incident, run_summary_get_cause(evaluation->summary),
                        evaluation->incident->root_load_id && failure->execution->parent_id);
    return true;
}

/* The cause that needs an alert: the main one, or at the end that of another failed child. */
static guint select_unreported_cause(const Failure *failure, bool is_final)
{
    const GPtrArray *causes = failure->evaluation->summary->causes;
    const bool considers_children = is_final && !failure->evaluation->plan.load->is_job;
    for (guint i = 0; i < causes->len; i++) {
        const Cause *cause = causes->pdata[i];
        const Severity severity = i ? SEVERITY_WARNING : failure->severity;
        if ((i == 0 || (considers_children && cause->child_package && !cause->is_inherited &&
                        !cause_is_placeholder(cause))) &&
            !is_reported_by_self(failure, cause, severity) &&
            !find_covering_relative(failure, cause, severity))
            return i;
    }
    return causes->len;
}

/* While a run goes on, its first alert stands, unless that was only a warning or a better cause has
 * replaced its own. */
static bool may_alert(const Failure *failure, bool is_final)
{
    const char *reported = failure->execution->reported_problems;
    if (!(failure->execution->notified_kinds & KIND_BIT(KIND_FAILED)) || !reported)
        return true;
    const GPtrArray *causes = failure->evaluation->summary->causes;
    bool is_superseded = true;
    for (guint i = 0; i < causes->len; i++)
        is_superseded &= cause_is_placeholder(causes->pdata[i]) ||
                         !contains_cause(reported, causes->pdata[i], failure->severity);
    return (failure->execution->flags & FLAG_FINISHED) ||
           ((is_final || is_superseded) && strlen(reported) < MAX_REPORTED_BYTES);
}

static void report_causes(const Failure *failure, bool is_final)
{
    Evaluation *evaluation = failure->evaluation;
    GPtrArray *causes = evaluation->summary->causes;
    const guint index = select_unreported_cause(failure, is_final);
    if (index < causes->len && !may_alert(failure, is_final)) {
        evaluation->has_unreported_cause = true;
    } else if (index < causes->len) {
        g_ptr_array_insert(causes, 0, g_ptr_array_steal_index(causes, index));
        for (guint i = raise_failure(failure) ? 0 : causes->len; i < causes->len; i++)
            record_cause(failure, causes->pdata[i]);
    } else {
        const Cause *cause = causes->pdata[0];
        const Relative *relative = find_covering_relative(failure, cause, failure->severity);
        if (relative && !is_reported_by_self(failure, cause, failure->severity) &&
            (relative->incident != evaluation->incident ||
             relative->execution->source == SEEN_BY_AGENT))
            join_incident(failure, relative, cause);
        if (!evaluation->incident &&
            (cause->is_replayed || (failure->execution->flags & FLAG_REPLAYED_END))) {
            g_autoptr(Notification) notification = build_failure(failure);
            const Problem problem = describe_problem(failure, notification);
            evaluation->incident = alert_plan_find_incident(&evaluation->plan, &problem, false);
        }
        record_cause(failure, cause);
    }
}

/* A failure that arrives after the next success must not leave an alert open. */
static void close_if_succeeded_since(Evaluation *evaluation)
{
    Incident *incident = evaluation->incident;
    const Execution *success = evaluation->later_success;
    /* A success that was stored in the future had a clock that was ahead. */
    if (!incident || !success || success->stored_ms > evaluation->plan.now_ms + MINUTE_MS ||
        incident->closed_ms != NO_NUMBER || incident->kind != KIND_FAILED ||
        evaluation->plan.load->has_several_jobs ||
        !evaluation_apply_success(evaluation, incident, success, NULL))
        return;
    g_autoptr(Notification) problem = evaluation_build_notification(evaluation, KIND_FAILED);
    incident->closed_by_execution_id = success->id;
    alert_plan_close(&evaluation->plan, incident,
                     notification_from_recovery(problem, success->last_ms));
}

static const char *find_reason_for_no_alert(const Evaluation *evaluation)
{
    if (evaluation->job.link_flags & LINK_RETRIED)
        return "Agent retried the job's step";
    return evaluation->job.is_step_allowed_to_fail ? "allowed_failures names the job's step" : NULL;
}

void evaluate_failure(Evaluation *evaluation, bool is_abandoning)
{
    Execution *execution = evaluation->execution;
    const char *reason = find_reason_for_no_alert(evaluation);
    if (reason && !execution->reported_problems)
        text_replace(&execution->suppression_reason, g_strdup(reason));
    if (reason && is_open_failure(evaluation->incident))
        evaluation_discount_failure(evaluation, evaluation->incident);
    const bool is_tolerated = evaluation->job.link_flags & LINK_TOLERATED;
    const bool is_warning = is_tolerated || execution->status == STATUS_CANCELLED;
    Failure failure = {evaluation, execution,
                       is_warning ? SEVERITY_WARNING : evaluation->plan.policy.severity,
                       is_tolerated};
    if (!reason && evaluation->summary->causes->len) {
        if (!is_warning)
            evaluation_count_outcome(evaluation, true);
        const bool was_reported = is_reported_by_self(
            &failure, run_summary_get_cause(evaluation->summary), failure.severity);
        failure.relocation = evaluation_relocate_incident(evaluation);
        failure.is_reported_again = was_reported && failure.relocation.old_incident;
        attach_descendants(&failure);
        attach_own_incidents(&failure);
        /* A run with no start may never report an end. */
        report_causes(&failure,
                      is_abandoning ||
                          (execution->flags & (FLAG_STARTED | FLAG_FINISHED)) != FLAG_STARTED ||
                          (evaluation->plan.load->is_job && !is_tolerated));
        close_if_succeeded_since(evaluation);
    }
    execution->notified_kinds |= KIND_BIT(KIND_FAILED);
}
