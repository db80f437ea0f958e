#include "agent/executions/execution.h"

#include "agent/base/text.h"

/* A larger difference between an event's time and its recording is a delay or a wrong clock. */
constexpr gint64 MAX_RECORDING_DELAY_MS = MINUTE_MS;
constexpr gint64 MAX_EVENTS_WITHOUT_DELAY = 200;
constexpr gint64 EVENTS_PER_DELAY_MS = 5;

Execution *execution_new(gint64 id)
{
    Execution *execution = g_new(Execution, 1);
    *execution = (Execution){.id = id,
                             .status = STATUS_UNSTATED,
                             .abandoned_ms = NO_NUMBER,
                             .duration_ms = NO_NUMBER,
                             .rows = {NO_NUMBER, NO_NUMBER, NO_NUMBER},
                             .waiting_since_ms = NO_NUMBER,
                             .evaluation_due_ms = NO_NUMBER,
                             .watch_ms = NO_NUMBER};
    return execution;
}

void execution_free(Execution *execution)
{
    char *texts[] = {
        execution->public_key,       execution->external_id,       execution->catalog_id,
        execution->environment,      execution->environment_key,   execution->job,
        execution->job_step,         execution->reject_reasons,    execution->cause,
        execution->allowed_failures, execution->reported_problems, execution->suppression_reason};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(execution);
}

void step_attempt_free(StepAttempt *attempt)
{
    g_free(attempt->step);
    g_free(attempt->package);
    g_free(attempt->package_key);
    g_free(attempt->catalog_id);
    g_free(attempt->next_steps);
    g_free(attempt);
}

static int get_rank(const Observation *observation)
{
    return status_is_failure(status_from_flags(observation->flags)) * (SEEN_BY_AGENT + 1) -
           (int)observation->source;
}

const Observation *execution_select_primary(const GPtrArray *observations)
{
    const Observation *primary = observations->pdata[0];
    for (guint i = 1; i < observations->len; i++)
        if (get_rank(observations->pdata[i]) > get_rank(primary))
            primary = observations->pdata[i];
    return primary;
}

/* The catalog knows the result even where it states none. */
static StatusFlags get_effective_flags(const Observation *observation)
{
    const StatusFlags flags = observation->flags;
    if (observation->source != SEEN_BY_CATALOG || !(flags & FLAG_FINISHED))
        return flags;
    return flags | FLAG_CATALOG_FINISHED |
           (status_from_flags(flags) == STATUS_SUCCEEDED ? FLAG_STATED_SUCCEEDED : 0);
}

static bool has_reliable_times(const Observation *observation)
{
    return observation->source >= SEEN_BY_CATALOG ||
           ABS(observation->recorded_ms - observation->last_ms) < MAX_RECORDING_DELAY_MS;
}

static void merge_times(Execution *execution, const Observation *observation)
{
    execution->first_ms = MIN(execution->first_ms, observation->first_ms);
    execution->last_ms = MAX(execution->last_ms, observation->last_ms);
    execution->finished_ms = MAX(execution->finished_ms, observation->finished_ms);
    execution->stored_ms = MAX(execution->stored_ms, observation->stored_ms);
    if (observation->started_ms != NO_NUMBER &&
        (execution->started_ms == NO_NUMBER || observation->started_ms < execution->started_ms))
        execution->started_ms = observation->started_ms;
    /* NO_NUMBER is the lowest number, so one reliable source is enough. */
    execution->recorded_ms =
        MIN(execution->recorded_ms,
            has_reliable_times(observation) ? NO_NUMBER : observation->recorded_ms);
}

void execution_merge_observations(Execution *execution, const GPtrArray *observations)
{
    const Observation *primary = execution_select_primary(observations);
    text_replace(&execution->public_key,
                 g_strdup(((Observation *)observations->pdata[0])->public_key));
    text_replace(&execution->external_id, g_strdup(primary->external_id));
    g_clear_pointer(&execution->catalog_id, g_free);
    g_clear_pointer(&execution->environment, g_free);
    g_clear_pointer(&execution->environment_key, g_free);
    execution->source = primary->source;
    execution->source_mask = 0;
    bool has_live_end = false;
    execution->flags &= FLAGS_OF_EVALUATION;
    execution->first_ms = execution->recorded_ms = G_MAXINT64;
    execution->last_ms = execution->started_ms = execution->finished_ms = NO_NUMBER;
    for (guint i = 0; i < observations->len; i++) {
        const Observation *observation = observations->pdata[i];
        execution->source_mask |= SOURCE_BIT(observation->source);
        execution->flags |= get_effective_flags(observation);
        text_set_if_absent(&execution->catalog_id, observation->catalog_id);
        text_set_if_absent(&execution->environment, observation->environment);
        text_set_if_absent(&execution->environment_key, observation->environment_key);
        merge_times(execution, observation);
        has_live_end |= (observation->flags & (FLAG_FINISHED | FLAG_HISTORY_END)) == FLAG_FINISHED;
    }
    if (has_live_end)
        execution->flags &= ~FLAG_HISTORY_END;
    execution_update_status(execution);
}

void execution_update_status(Execution *execution)
{
    StatusFlags flags = execution->flags;
    /* An error from before the first collection raises no alert, but it did happen. */
    if ((flags & FLAG_HISTORY_ERROR) && !(flags & FLAG_STARTED))
        flags |= FLAG_HAS_ERROR;
    execution->status = status_from_flags(flags);
    if (!status_flags_are_open(flags))
        execution->watch_ms = NO_NUMBER;
    else if (execution->watch_ms == NO_NUMBER)
        execution->watch_ms = execution->started_ms;
    execution->has_problem = status_is_failure(execution->status) ||
                             execution_has_tolerated_failure(execution) ||
                             (flags & FLAG_HAS_FINDING);
}

/* Each evaluation reads all events, so the delay grows with their number to keep the total linear.
 */
void execution_schedule_evaluation(Execution *execution, const GPtrArray *observations,
                                   StatusFlags old_flags)
{
    gint64 event_count = 0;
    for (guint i = 0; i < observations->len; i++)
        event_count += ((Observation *)observations->pdata[i])->event_count;
    if (event_count <= MAX_EVENTS_WITHOUT_DELAY || execution->flags != old_flags)
        execution->evaluation_due_ms = 0;
    else if (execution->evaluation_due_ms == NO_NUMBER)
        execution->evaluation_due_ms = clock_steady_ms() + event_count / EVENTS_PER_DELAY_MS;
}

bool execution_is_in_catalog(const Execution *execution)
{
    return execution->source_mask & SOURCE_BIT(SEEN_BY_CATALOG);
}

bool execution_has_tolerated_failure(const Execution *execution)
{
    return execution->source == SEEN_BY_AGENT && execution->status == STATUS_SUCCEEDED &&
           (execution->flags & FLAGS_ANY_ERROR) && !(execution->flags & FLAG_FAILURE_ALLOWED);
}

bool execution_is_excluded(const Execution *execution)
{
    return execution->flags & (FLAG_INTERACTIVE | FLAG_IGNORED);
}

const char *execution_describe_exclusion(const Execution *execution)
{
    return execution->flags & FLAG_INTERACTIVE ? "an interactive run" : "an ignored run";
}

const char *execution_get_status_name(const Execution *execution)
{
    if (execution->status != STATUS_UNSTATED)
        return RUN_STATUS_NAMES[execution->status];
    return execution->flags & FLAG_STARTED ? "running" : "unfinished";
}
