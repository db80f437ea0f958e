#include "agent/incidents/execution_tree.h"

#include "agent/base/text.h"
#include "agent/config/pattern_list.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/job_step_store.h"
#include "agent/executions/step_attempts.h"
#include "agent/executions/summary_loader.h"
#include "agent/incidents/incident_store.h"
#include "agent/incidents/recovery_check.h"

constexpr guint MAX_DEPTH = 8;
constexpr guint MAX_PROBLEM_CHILDREN = 50;
constexpr guint MAX_RELATIVES = 200;

/* In a list of pending steps, where nothing says which steps follow the failed one. */
#define UNKNOWN_STEPS "(later steps)"

static void clear_relative(gpointer relative)
{
    execution_free(((Relative *)relative)->execution);
}

static void add_relative(Evaluation *evaluation, Transaction *transaction, Relative relative)
{
    relative.incident = transaction_get_incident(transaction, relative.execution->incident_id);
    g_array_append_val(evaluation->relatives, relative);
}

/* The array itself is the queue of a breadth-first search. */
static void add_descendants(Evaluation *evaluation, Transaction *transaction)
{
    GArray *relatives = evaluation->relatives;
    Relative parent = {.execution = evaluation->execution};
    for (guint next = relatives->len; relatives->len < MAX_RELATIVES;
         parent = g_array_index(relatives, Relative, next++)) {
        g_autoptr(GPtrArray) children = execution_store_list_problem_children(
            transaction->spool, parent.execution, MAX_PROBLEM_CHILDREN);
        while (children->len) {
            Execution *child = g_ptr_array_steal_index(children, 0);
            add_relative(
                evaluation, transaction,
                (Relative){.execution = child,
                           .is_descendant = true,
                           .job_step = child->job_execution_id ? child->job_step : parent.job_step,
                           .is_retried = parent.is_retried || (child->link_flags & LINK_RETRIED)});
        }
        if (next == relatives->len)
            break;
    }
}

/* Returns the outermost package. */
static const Execution *add_masters(Evaluation *evaluation, Transaction *transaction)
{
    const Execution *outermost = evaluation->execution;
    for (guint depth = 0; depth < MAX_DEPTH; depth++) {
        Execution *master = execution_store_get(transaction->spool, outermost->parent_id);
        if (!master)
            break;
        add_relative(evaluation, transaction, (Relative){.execution = master});
        evaluation->has_ended_runner |= (master->flags & FLAG_CATALOG_FINISHED) != 0;
        outermost = master;
    }
    return outermost;
}

/* Sets the pending and skipped steps of a job that has failed. Returns whether it has instead gone
 * on after each step that failed. */
static bool list_unfinished_steps(JobContext *context, Spool *spool, const Execution *job,
                                  const Load *load)
{
    if (!job->has_problem)
        return false;
    g_autoptr(GPtrArray) attempts = job_step_store_list_attempts(spool, job->id);
    const bool is_tolerated =
        job->status == STATUS_SUCCEEDED ||
        (!(job->flags & FLAG_FINISHED) && step_attempts_are_tolerated(attempts));
    if (is_tolerated || !status_is_failure(job->status))
        return is_tolerated;
    g_autofree char *failed_steps = step_attempts_list_steps(attempts, LINK_STEP_FAILED);
    g_autofree char *tolerated_steps =
        step_attempts_list_steps(attempts, LINK_STEP_FAILED | LINK_TOLERATED);
    g_autofree char *fatal_steps = step_list_filter(failed_steps, 0, G_MAXINT, tolerated_steps);
    g_autofree char *executed_steps = step_attempts_list_steps(attempts, 0);
    context->skipped_steps = step_attempts_list_skipped(attempts, job, load->baseline_steps);
    g_autoptr(Execution) success = execution_store_find_later(spool, job, STATUS_SUCCEEDED, false);
    context->has_succeeded_since = success != NULL;
    const bool may_have_more_steps =
        !load->job_id && !load->baseline_steps && executed_steps && strchr(executed_steps, '\n');
    context->pending_steps = step_list_join(fatal_steps ? fatal_steps : failed_steps,
                                            context->skipped_steps ? context->skipped_steps
                                            : may_have_more_steps  ? UNKNOWN_STEPS
                                                                   : NULL);
    return false;
}

static bool has_later_step_error(Spool *spool, const Execution *job, const Execution *package)
{
    if ((package->flags & FLAG_FINISHED) || !(package->link_flags & LINK_STEP_FAILED))
        return false;
    g_autoptr(RunSummary) summary = summary_load(spool, job, false);
    for (guint i = 0; i < summary->causes->len; i++) {
        const Cause *cause = summary->causes->pdata[i];
        if (cause->is_missing_from_package && g_strcmp0(cause->job_step, package->job_step) == 0)
            return true;
    }
    return false;
}

static void add_job(Evaluation *evaluation, Transaction *transaction, const Execution *outermost)
{
    Execution *job = execution_store_get(transaction->spool, outermost->job_execution_id);
    if (!job)
        return;
    add_relative(evaluation, transaction, (Relative){.execution = job});
    const Load *load = load_cache_get(transaction->loads, job->load_id);
    if (!load)
        return;
    JobContext *context = &evaluation->job;
    *context = (JobContext){.load_id = load->id,
                            .link_flags = outermost->link_flags,
                            .step = g_strdup(outermost->job_step)};
    evaluation->has_ended_runner |= (outermost->link_flags & LINK_STEP_ENDED) != 0;
    if (!status_is_failure(evaluation->execution->status))
        return;
    const Target target = load_get_target(load);
    g_autoptr(PatternList) allowed = pattern_list_parse(
        watches_get_policy(transaction->settings->watches, &target).allowed_failures);
    context->is_step_allowed_to_fail = pattern_list_matches(allowed, context->step);
    context->has_later_step_error =
        has_later_step_error(transaction->spool, job, evaluation->execution);
    if ((outermost->link_flags & (LINK_STEP_FAILED | LINK_TOLERATED)) == LINK_STEP_FAILED &&
        status_is_failure(outermost->status))
        list_unfinished_steps(context, transaction->spool, job, load);
}

static bool is_unread(const Transaction *transaction, const char *server, SeenBy source,
                      gint64 stored_ms)
{
    const EvaluatorSettings *settings = transaction->settings;
    return !settings->once &&
           settings->get_synced_until(settings->sync_context, server, source) <= stored_ms;
}

/* The catalog that has a failed step's real error may be on another server. */
static bool is_job_context_unread(const Evaluation *evaluation, const Transaction *transaction)
{
    const Execution *job = evaluation->execution;
    const Cause *cause = run_summary_get_cause(evaluation->summary);
    bool names_execution = false;
    for (guint i = 0;
         cause && cause->is_from_job_history && i < evaluation->summary->step_attempts->len; i++) {
        const StepAttempt *attempt = evaluation->summary->step_attempts->pdata[i];
        names_execution |= attempt->catalog_id && strcmp(attempt->step, cause->job_step) == 0;
    }
    if (!names_execution || evaluation->relatives->len || transaction->settings->once)
        return false;
    bool has_unread_catalog = ABS(transaction->now_ms - job->stored_ms) < evaluation->settle_ms;
    for (const char *const *server = transaction->settings->server_names; *server; server++)
        has_unread_catalog |= !text_equal_folded(*server, evaluation->plan.load->server) &&
                              is_unread(transaction, *server, SEEN_BY_CATALOG, job->stored_ms);
    return has_unread_catalog;
}

static bool has_incident_with_environment(const Evaluation *evaluation)
{
    for (guint i = 0; i < evaluation->plan.incidents->len; i++)
        if (((Incident *)evaluation->plan.incidents->pdata[i])->environment_key)
            return true;
    return false;
}

/* Handlers report before the collectors have seen the execution, or the job that retries it. */
static bool is_package_context_unread(const Evaluation *evaluation, const Transaction *transaction,
                                      const Execution *outermost)
{
    const Load *load = evaluation->plan.load;
    const gint64 since_ms = evaluation->execution->waiting_since_ms == NO_NUMBER
                                ? evaluation->execution->stored_ms
                                : evaluation->execution->waiting_since_ms;
    const bool lacks_catalog =
        outermost->catalog_id && !(outermost->source_mask & SOURCE_BIT(SEEN_BY_CATALOG));
    if (lacks_catalog &&
        (evaluation->is_load_ambiguous || has_incident_with_environment(evaluation)) &&
        is_unread(transaction, load->server, SEEN_BY_CATALOG, since_ms))
        return true;
    const Load *outermost_load = load_cache_get(transaction->loads, outermost->load_id);
    return !outermost->job_execution_id && outermost_load &&
           is_unread(transaction, load->server, SEEN_BY_AGENT, since_ms) &&
           job_step_store_may_tolerate(transaction->spool, load->server_key,
                                       lacks_catalog ? NULL : outermost_load->name_key);
}

/* A master that has alerted, and then joined the incident of its child, has two. */
static Incident *find_early_incident(const Evaluation *evaluation, Transaction *transaction)
{
    const Execution *execution = evaluation->execution;
    const Incident *own = evaluation->incident;
    if (!(execution->flags & FLAG_RAISED) || !own || own->execution_id == execution->id)
        return NULL;
    g_autoptr(GPtrArray) incidents = transaction_intern_incidents(
        transaction, incident_store_list_open_of_execution(transaction->spool, execution->id));
    for (guint i = 0; i < incidents->len; i++) {
        Incident *incident = incidents->pdata[i];
        if (incident->kind == KIND_FAILED && incident->closed_ms == NO_NUMBER &&
            incident->execution_id == execution->id)
            return incident;
    }
    return NULL;
}

void execution_tree_load(Evaluation *evaluation, Transaction *transaction)
{
    const Execution *execution = evaluation->execution;
    const Load *load = evaluation->plan.load;
    const bool is_unreported = status_is_failure(execution->status) &&
                               !(execution->notified_kinds & KIND_BIT(KIND_FAILED));
    evaluation->relatives = g_array_new(FALSE, FALSE, sizeof(Relative));
    g_array_set_clear_func(evaluation->relatives, clear_relative);
    if (load->is_job) {
        evaluation->job = (JobContext){.load_id = load->id};
        if (list_unfinished_steps(&evaluation->job, transaction->spool, execution, load))
            evaluation->job.link_flags = LINK_TOLERATED;
        /* A later run of a job decides anew which steps are unrun. */
        evaluation->job.has_unrun_steps =
            evaluation->job.skipped_steps &&
            !execution_store_has_later_outcome(transaction->spool, execution);
        add_descendants(evaluation, transaction);
        evaluation->is_context_unread =
            is_unreported && is_job_context_unread(evaluation, transaction);
        return;
    }
    const Execution *outermost = add_masters(evaluation, transaction);
    const Load *master =
        outermost == execution ? NULL : load_cache_get(transaction->loads, outermost->load_id);
    evaluation->master_package = master ? master->name : NULL;
    evaluation->master_recovered_ms = master ? master->recovered_ms : NO_NUMBER;
    add_job(evaluation, transaction, outermost);
    add_descendants(evaluation, transaction);
    evaluation->is_load_ambiguous = load_cache_is_ambiguous(transaction->loads, load);
    recovery_check_identity(evaluation, transaction);
    evaluation->early_incident = find_early_incident(evaluation, transaction);
    evaluation->is_outermost_open = outermost->watch_ms != NO_NUMBER;
    evaluation->outermost_stored_ms = outermost->stored_ms;
    evaluation->is_context_unread =
        is_unreported && is_package_context_unread(evaluation, transaction, outermost);
}
