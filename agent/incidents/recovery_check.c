#include "agent/incidents/recovery_check.h"

#include "agent/executions/execution_store.h"
#include "agent/executions/job_step_store.h"

constexpr guint MAX_PROBLEM_CHILDREN = 50;
/* Agent writes a step's row after the step's package has ended. */
constexpr gint64 MAX_STEP_RECORD_DELAY_MS = MINUTE_MS;

/* Has `failure` evaluated again, with its master and the master's other failed children. */
static void mark_tree_due(Spool *spool, const Execution *failure)
{
    g_autoptr(Execution) parent = execution_store_get(spool, failure->parent_id);
    const Execution *master = parent ? parent : failure;
    g_autoptr(GPtrArray) children =
        execution_store_list_problem_children(spool, master, MAX_PROBLEM_CHILDREN);
    execution_store_mark_due(spool, master->id);
    for (guint i = 0; i < children->len; i++)
        execution_store_mark_due(spool, ((Execution *)children->pdata[i])->id);
}

/* A recovery can come before the catalog says that its success was in another project or
 * environment. Whichever of the two executions the catalog reports last finds that out. */
void recovery_check_identity(Evaluation *evaluation, Transaction *transaction)
{
    const Incident *incident = evaluation->incident;
    const Execution *execution = evaluation->execution;
    if (!incident || !incident->closed_by_execution_id || !(execution->flags & FLAG_IDENTIFIED))
        return;
    const bool is_success = incident->closed_by_execution_id == execution->id;
    g_autoptr(Execution) other =
        incident->execution_id == execution->id && is_success
            ? execution_store_find_other_failure(transaction->spool, execution, incident->id,
                                                 incident->load_id, incident->opened_ms)
            : execution_store_get(transaction->spool, is_success
                                                          ? incident->execution_id
                                                          : incident->closed_by_execution_id);
    const Load *load = evaluation->plan.load;
    const Load *other_load = other ? load_cache_get(transaction->loads, other->load_id) : NULL;
    if (!other_load || !(other->flags & FLAG_IDENTIFIED))
        return;
    /* A child's incident is closed by its master. */
    const Execution *failure = is_success ? other : execution;
    if ((other_load->name_hash != load->name_hash && !failure->parent_id) ||
        (g_str_equal(other_load->project_key, load->project_key) &&
         g_strcmp0(other->environment_key, execution->environment_key) == 0))
        return;
    if (is_success) {
        mark_tree_due(transaction->spool, failure);
        evaluation->incident = NULL;
    }
    evaluation->is_recovery_refuted = !is_success;
}

/* Whether the success could end a job's failure, and Agent may yet report that another job ran it.
 */
static bool is_job_unread(const Evaluation *evaluation, const Transaction *transaction)
{
    const Execution *success = evaluation->execution;
    const EvaluatorSettings *settings = transaction->settings;
    if (evaluation->job.load_id || success->parent_id || evaluation->plan.load->has_several_jobs ||
        (success->notified_kinds & KIND_BIT(KIND_SUCCEEDED)))
        return false;
    const gint64 reported_by_ms =
        MIN(success->last_ms, success->stored_ms) + MAX_STEP_RECORD_DELAY_MS;
    for (guint i = 0; i < evaluation->plan.incidents->len; i++) {
        const Incident *incident = evaluation->plan.incidents->pdata[i];
        /* No package's success ends an incident that has skipped steps. */
        const Load *job = incident->skipped_steps
                              ? NULL
                              : load_cache_get(transaction->loads, incident->job_load_id);
        if (job &&
            settings->get_synced_until(settings->sync_context, job->server, SEEN_BY_AGENT) <
                reported_by_ms &&
            job_step_store_has_other_job(transaction->spool, job, evaluation->plan.load->name_key))
            return true;
    }
    return false;
}

void recovery_check_success(Evaluation *evaluation, Transaction *transaction)
{
    const Execution *success = evaluation->execution;
    evaluation->is_job_unread = is_job_unread(evaluation, transaction);
    const bool may_be_of_other_job =
        success->job_execution_id &&
        (evaluation->plan.load->has_several_jobs || success->incident_id);
    if (!(success->notified_kinds & KIND_BIT(KIND_SUCCEEDED)) ||
        !(may_be_of_other_job || execution_is_excluded(success)))
        return;
    g_autoptr(Execution) failure =
        execution_store_find_earlier_failure(transaction->spool, success);
    const Incident *incident =
        failure ? transaction_get_incident(transaction, failure->incident_id) : NULL;
    /* An incident that is still open has lost the failed step from its pending steps. */
    if (incident &&
        (incident->closed_ms == NO_NUMBER ? incident->pending_steps != NULL
                                          : incident->closed_by_execution_id == success->id))
        mark_tree_due(transaction->spool, failure);
}

static bool is_of_other_job(const Evaluation *evaluation, Spool *spool, const Execution *success)
{
    if (!evaluation->job.load_id || (success->link_flags & LINK_INFERRED))
        return false;
    g_autoptr(Execution) job = execution_store_get(spool, success->job_execution_id);
    return job && job->load_id != evaluation->job.load_id;
}

static bool has_later_job_outcome(const Evaluation *evaluation, Spool *spool)
{
    for (guint i = 0; evaluation->relatives && i < evaluation->relatives->len; i++) {
        const Execution *relative = g_array_index(evaluation->relatives, Relative, i).execution;
        if (relative->source == SEEN_BY_AGENT)
            return execution_store_has_later_outcome(spool, relative);
    }
    return false;
}

void recovery_check_failure(Evaluation *evaluation, Transaction *transaction)
{
    Spool *spool = transaction->spool;
    const Incident *incident = evaluation->incident;
    if (evaluation->later_success && is_of_other_job(evaluation, spool, evaluation->later_success))
        g_clear_pointer(&evaluation->later_success, execution_free);
    g_autoptr(Execution) success =
        incident ? execution_store_get(spool, incident->closed_by_execution_id) : NULL;
    if (!success || has_later_job_outcome(evaluation, spool))
        return;
    if (evaluation->job.pending_steps && is_of_other_job(evaluation, spool, success))
        evaluation->invalid_recovery_reason = "a run of another job";
    else if (execution_is_excluded(success) &&
             !execution_store_has_later_outcome(spool, evaluation->execution))
        evaluation->invalid_recovery_reason = execution_describe_exclusion(success);
}
