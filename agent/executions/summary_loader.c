#include "agent/executions/summary_loader.h"

#include "agent/events/observation_store.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/load_store.h"

constexpr guint MAX_FAILED_CHILDREN = 50;
constexpr guint MAX_DEPTH = 8;
/* A child whose master no source has seen explains its job's step only if they end together. */
constexpr gint64 MAX_INDIRECT_DELAY_MS = 10 * MINUTE_MS;

RunSummary *summary_load_observations(Spool *spool, const GPtrArray *observations,
                                      const SummaryOptions *options, GPtrArray *read_errors)
{
    RunSummary *summary = NULL;
    for (guint i = 0; i < observations->len; i++) {
        const Observation *observation = observations->pdata[i];
        RunSummary *part =
            run_summary_from_events(observation_store_read_events(spool, observation, read_errors),
                                    observation->id, options);
        if (summary)
            run_summary_merge(summary, part);
        else
            summary = part;
    }
    return summary ? summary : run_summary_from_events(g_ptr_array_new(), 0, options);
}

static bool has_failed_step(const RunSummary *job_summary, const Execution *child)
{
    for (guint i = 0; i < job_summary->step_attempts->len; i++) {
        const StepAttempt *attempt = job_summary->step_attempts->pdata[i];
        if ((attempt->link_flags & LINK_STEP_FAILED) && attempt->attempt == child->job_attempt &&
            g_strcmp0(attempt->step, child->job_step) == 0 &&
            (!(child->link_flags & LINK_INDIRECT) ||
             attempt->until_ms - child->last_ms <= MAX_INDIRECT_DELAY_MS))
            return true;
    }
    return false;
}

static bool explains_parent(Spool *spool, const RunSummary *summary, const Execution *parent,
                            const Execution *child)
{
    if (!status_is_failure(child->status) || child->status == STATUS_CANCELLED)
        return false;
    /* A child that failed and was run again has not failed its master. */
    g_autoptr(Execution) success =
        execution_store_find_later(spool, child, STATUS_SUCCEEDED, false);
    if (success && success->last_ms <= parent->last_ms && success->parent_id == child->parent_id &&
        (child->parent_id || (child->link_flags & LINK_INDIRECT)))
        return false;
    return parent->source != SEEN_BY_AGENT || has_failed_step(summary, child);
}

static RunSummary *load_at_depth(Spool *spool, const Execution *execution, bool keeps_values,
                                 guint depth);

static void inherit_at_depth(Spool *spool, RunSummary *summary, const Execution *execution,
                             bool keeps_values, guint depth)
{
    if (!execution->has_problem || depth == MAX_DEPTH)
        return;
    g_autoptr(GPtrArray) children =
        execution_store_list_problem_children(spool, execution, MAX_FAILED_CHILDREN);
    for (guint i = children->len; i-- > 0;) {
        const Execution *child = children->pdata[i];
        g_autoptr(Load) load = explains_parent(spool, summary, execution, child)
                                   ? load_store_get(spool, child->load_id)
                                   : NULL;
        if (!load)
            continue;
        g_autoptr(RunSummary) child_summary = load_at_depth(spool, child, keeps_values, depth + 1);
        run_summary_inherit(summary, child_summary, child, load->name);
    }
}

static RunSummary *load_at_depth(Spool *spool, const Execution *execution, bool keeps_values,
                                 guint depth)
{
    g_autoptr(GPtrArray) observations = observation_store_list_of_execution(spool, execution->id);
    RunSummary *summary = summary_load_observations(
        spool, observations, &(SummaryOptions){execution->allowed_failures, keeps_values}, NULL);
    inherit_at_depth(spool, summary, execution, keeps_values, depth);
    run_summary_finalize(summary, execution->status);
    return summary;
}

void summary_inherit_children(Spool *spool, RunSummary *summary, const Execution *execution,
                              bool keeps_values)
{
    inherit_at_depth(spool, summary, execution, keeps_values, 0);
}

RunSummary *summary_load(Spool *spool, const Execution *execution, bool keeps_values)
{
    return load_at_depth(spool, execution, keeps_values, 0);
}
