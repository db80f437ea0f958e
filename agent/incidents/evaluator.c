#include "agent/incidents/evaluator.h"

#include "agent/events/observation_store.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/linker.h"
#include "agent/incidents/evaluation_context.h"
#include "agent/incidents/follow_ups.h"
#include "agent/incidents/lateness.h"
#include "agent/incidents/prefetcher.h"

/* A batch keeps the spool for about 50 ms. */
constexpr guint BATCH_SIZE = 1024;
constexpr guint MIN_PREFETCH_COUNT = 128;
/* Related executions are evaluated once a backlog has been correlated, or after this long. */
constexpr gint64 MAX_BACKLOG_DELAY_MS = 2 * SECOND_MS;
/* The end of an old run may be in the next batch of the same `emit`. */
constexpr gint64 MIN_IDLE_BEFORE_HUNG_MS = 2 * SECOND_MS;

struct Evaluator {
    Spool *spool;
    EvaluatorSettings settings;
    Prefetcher *prefetcher;
    gint64 backlog_since_ms; /* monotonic; 0 without a backlog */
    bool has_stopped_settling;
};

Evaluator *evaluator_new(Spool *spool, const EvaluatorSettings *settings)
{
    Evaluator *evaluator = g_new(Evaluator, 1);
    *evaluator =
        (Evaluator){.spool = spool,
                    .settings = *settings,
                    .prefetcher = prefetcher_new(spool, settings->keeps_values, BATCH_SIZE)};
    return evaluator;
}

void evaluator_free(Evaluator *evaluator)
{
    prefetcher_free(evaluator->prefetcher);
    g_free(evaluator);
}

void evaluator_prepare(Evaluator *evaluator, bool is_new_process)
{
    g_auto(Transaction) transaction =
        transaction_begin(evaluator->spool, &evaluator->settings, NULL);
    if (is_new_process)
        execution_store_reset_due_times(evaluator->spool);
    lateness_prepare(&transaction);
}

bool evaluator_is_ready(Evaluator *evaluator)
{
    return !prefetcher_is_behind(evaluator->prefetcher);
}

static void run_evaluation(Transaction *transaction, const EvaluationRequest *request)
{
    g_auto(Evaluation) evaluation = {0};
    evaluation_context_load(&evaluation, transaction, request);
    evaluation_context_load_outcome(&evaluation, transaction);
    evaluate_execution(&evaluation);
    evaluation_context_save(&evaluation, transaction);
}

/* On a server with one source and no masters or jobs, each observation is an execution. */
static bool is_standalone(Transaction *transaction, const Observation *observation)
{
    return observation->source != SEEN_BY_AGENT && observation->execution_id == observation->id &&
           transaction_get_server_sources(transaction, observation->server) ==
               SOURCE_BIT(observation->source);
}

static void evaluate_standalone(Transaction *transaction, Observation *observation,
                                RunSummary *summary, bool may_be_stored, bool may_wait)
{
    g_autoptr(GPtrArray) observations = g_ptr_array_new();
    g_ptr_array_add(observations, observation);
    g_autoptr(Execution) execution =
        may_be_stored ? execution_store_get(transaction->spool, observation->id) : NULL;
    if (execution && !summary && transaction->correlator.may_delay) {
        const StatusFlags old_flags = execution->flags;
        execution_merge_observations(execution, observations);
        execution_schedule_evaluation(execution, observations, old_flags);
        if (execution->evaluation_due_ms) {
            execution_store_save(transaction->spool, execution);
            return;
        }
    }
    if (!execution)
        execution = execution_new(observation->id);
    run_evaluation(transaction,
                   &(EvaluationRequest){execution, observations, summary, true, may_wait});
}

static int compare_last_times(gconstpointer left, gconstpointer right)
{
    const Observation *a = *(Observation *const *)left, *b = *(Observation *const *)right;
    return a->last_ms != b->last_ms ? (a->last_ms > b->last_ms) - (a->last_ms < b->last_ms)
                                    : (a->id > b->id) - (a->id < b->id);
}

/* Returns whether observations are left. */
static bool process_updated_observations(Evaluator *evaluator, Transaction *transaction,
                                         bool may_wait)
{
    Spool *spool = evaluator->spool;
    const gint64 old_cursor = observation_store_get_cursor(spool);
    gint64 cursor = old_cursor;
    g_autoptr(GPtrArray) observations = observation_store_list_updated(spool, &cursor, BATCH_SIZE);
    if (cursor == old_cursor)
        return false;
    /* Diagnosing so many here would keep the sources from writing meanwhile. */
    if (observations->len >= MIN_PREFETCH_COUNT &&
        is_standalone(transaction, observations->pdata[0]) &&
        prefetcher_request(evaluator->prefetcher, old_cursor))
        return true;
    observation_store_set_cursor(spool, cursor);
    const bool has_more = observation_store_get_next_event_id(spool) > cursor + 1;
    g_ptr_array_sort(observations, compare_last_times);
    /* Correlation changes incidents in the spool, so it comes before any is cached. */
    g_autoptr(GPtrArray) standalone = g_ptr_array_new();
    for (guint i = 0; i < observations->len; i++)
        if (is_standalone(transaction, observations->pdata[i]))
            g_ptr_array_add(standalone, observations->pdata[i]);
        else
            correlator_update(&transaction->correlator,
                              ((Observation *)observations->pdata[i])->id);
    if (has_more && standalone->len > observations->len / 2)
        prefetcher_request(evaluator->prefetcher, cursor);
    const gint64 last_stored_id = execution_store_get_last_id(spool);
    for (guint i = 0; i < standalone->len; i++) {
        Observation *observation = standalone->pdata[i];
        RunSummary *summary =
            prefetcher_take_summary(evaluator->prefetcher, observation->last_event_id);
        evaluate_standalone(transaction, observation, summary, observation->id <= last_stored_id,
                            may_wait);
    }
    prefetcher_discard(evaluator->prefetcher, cursor);
    return has_more;
}

/* Its job's success could not end the incident while this execution's error still counted. */
static void mark_succeeded_job_due(Spool *spool, const Execution *execution)
{
    g_autoptr(Execution) master = execution_store_get(spool, execution->parent_id);
    g_autoptr(Execution) job =
        execution_store_get(spool, (master ? master : execution)->job_execution_id);
    if (job && job->status == STATUS_SUCCEEDED)
        execution_store_mark_due(spool, job->id);
}

static void mark_relatives_due(Spool *spool, const Execution *execution, const Execution *before)
{
    if (execution->status == STATUS_SUCCEEDED && (execution->flags & FLAG_RAISED))
        mark_succeeded_job_due(spool, execution);
    const bool has_new_problem =
        execution->has_problem &&
        (execution->status != before->status || g_strcmp0(execution->cause, before->cause) != 0);
    g_autoptr(Execution) runner =
        has_new_problem
            ? execution_store_get(spool, execution->parent_id ? execution->parent_id
                                                              : execution->job_execution_id)
            : NULL;
    if (runner && runner->has_problem)
        execution_store_mark_due(spool, runner->id);
    if (!(execution->flags & FLAG_CATALOG_FINISHED) && !(execution->link_flags & LINK_STEP_ENDED))
        return;
    g_autoptr(GArray) open_ids = execution_store_list_open_children(spool, execution->id);
    for (guint i = 0; i < open_ids->len; i++)
        execution_store_mark_due(spool, g_array_index(open_ids, gint64, i));
}

static void evaluate_stored(Transaction *transaction, gint64 id, bool may_wait)
{
    Spool *spool = transaction->spool;
    g_autoptr(Execution) execution = execution_store_get(spool, id);
    if (!execution || execution->evaluation_due_ms == NO_NUMBER)
        return;
    g_autoptr(GPtrArray) observations = observation_store_list_of_execution(spool, id);
    if (!observations->len) {
        execution->evaluation_due_ms = NO_NUMBER;
        execution_store_save(spool, execution);
        return;
    }
    const bool stands_alone = is_standalone(transaction, observations->pdata[0]);
    /* Its job may have been seen to start while it waited. */
    if (!stands_alone && execution->waiting_since_ms != NO_NUMBER)
        linker_find_runner(&transaction->correlator, execution);
    g_autofree char *old_cause = g_strdup(execution->cause);
    const Execution before = {.status = execution->status, .cause = old_cause};
    run_evaluation(transaction,
                   &(EvaluationRequest){execution, observations, NULL, stands_alone, may_wait});
    if (!stands_alone)
        mark_relatives_due(spool, execution, &before);
}

/* A package knows the real error, so it is evaluated before its master or job. If that is about to
 * alert, it no longer waits for further errors. */
static void evaluate_tree(Transaction *transaction, gint64 root_id, bool may_wait)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    /* Depth first, so that one attempt's master comes before the next attempt's children. */
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_array_append_val(stack, root_id);
    while (stack->len) {
        const gint64 id = g_array_index(stack, gint64, stack->len - 1);
        g_autoptr(GArray) children = execution_store_list_due_children(transaction->spool, id);
        g_array_append_val(ids, id);
        g_array_set_size(stack, stack->len - 1);
        g_array_append_vals(stack, children->data, children->len);
    }
    g_autoptr(Execution) root =
        ids->len > 1 ? execution_store_get(transaction->spool, root_id) : NULL;
    const bool is_root_over = root && (root->flags & FLAG_FINISHED);
    for (guint i = ids->len; i-- > 0;)
        evaluate_stored(transaction, g_array_index(ids, gint64, i),
                        may_wait && (i == 0 || !is_root_over));
}

/* Before any new event, or the recovery would follow the load's next failure. */
static void send_resolutions(Evaluator *evaluator, Dispatcher *dispatcher)
{
    g_auto(Transaction) transaction =
        transaction_begin(evaluator->spool, &evaluator->settings, dispatcher);
    follow_ups_send_resolutions(&transaction);
}

bool evaluator_process_events(Evaluator *evaluator, Dispatcher *dispatcher, bool settle)
{
    send_resolutions(evaluator, dispatcher);
    g_auto(Transaction) transaction =
        transaction_begin(evaluator->spool, &evaluator->settings, dispatcher);
    if (!settle && !evaluator->has_stopped_settling)
        execution_store_reset_due_times(evaluator->spool);
    evaluator->has_stopped_settling = !settle;
    const bool has_backlog = process_updated_observations(evaluator, &transaction, settle);
    const gint64 now_ms = clock_steady_ms();
    if (!has_backlog || !evaluator->backlog_since_ms)
        evaluator->backlog_since_ms = has_backlog ? now_ms : 0;
    if (has_backlog &&
        (evaluator->settings.once || now_ms - evaluator->backlog_since_ms < MAX_BACKLOG_DELAY_MS))
        return true;
    g_autoptr(GArray) ids = execution_store_list_due(evaluator->spool, now_ms, BATCH_SIZE);
    for (guint i = 0; i < ids->len; i++)
        evaluate_tree(&transaction, g_array_index(ids, gint64, i), settle);
    g_autoptr(GArray) next_ids = ids->len ? execution_store_list_due(evaluator->spool, 0, 1) : NULL;
    return has_backlog || (next_ids && next_ids->len);
}

/* Returns whether it was evaluated. */
static bool check_open_execution(Transaction *transaction, gint64 id)
{
    Spool *spool = transaction->spool;
    const EvaluatorSettings *settings = transaction->settings;
    g_autoptr(Execution) execution = execution_store_get(spool, id);
    const Load *load = execution ? load_cache_get(transaction->loads, execution->load_id) : NULL;
    if (!load || (!settings->once &&
                  ABS(transaction->now_ms - execution->stored_ms) < MIN_IDLE_BEFORE_HUNG_MS))
        return false;
    const SeenBy source = g_bit_nth_msf(execution->source_mask, -1);
    const gint64 synced_ms =
        settings->get_synced_until(settings->sync_context, load->server, source);
    /* One that only waits for its job's retry can hang too. */
    const gint64 due_ms = execution->evaluation_due_ms;
    if (due_ms > 0)
        execution->evaluation_due_ms = NO_NUMBER;
    if (synced_ms < execution->watch_ms || execution_store_is_unevaluated(spool, execution))
        return false;
    g_autoptr(GPtrArray) observations = observation_store_list_of_execution(spool, id);
    if (!observations->len)
        return false;
    const bool stands_alone = is_standalone(transaction, observations->pdata[0]);
    if (!stands_alone)
        linker_find_runner(&transaction->correlator, execution);
    g_auto(Evaluation) evaluation = {0};
    evaluation_context_load(&evaluation, transaction,
                            &(EvaluationRequest){execution, observations, NULL, stands_alone});
    Baseline baseline;
    load_store_get_baseline(spool, execution, source, &baseline);
    gint64 baseline_ms = NO_NUMBER;
    if (execution->watch_ms != NO_NUMBER) {
        const gint64 limit_ms =
            baseline_hung_after(baseline.samples, baseline.count, execution->started_ms,
                                &evaluation.plan.policy.limits, &baseline_ms);
        evaluate_open_execution(&evaluation, synced_ms, limit_ms, baseline_ms);
    }
    evaluation.wait_ms = due_ms == NO_NUMBER ? 0 : MAX(due_ms - clock_steady_ms(), 1);
    evaluation_context_save(&evaluation, transaction);
    return true;
}

bool evaluator_check_timers(Evaluator *evaluator, Dispatcher *dispatcher)
{
    g_auto(Transaction) transaction =
        transaction_begin(evaluator->spool, &evaluator->settings, dispatcher);
    /* Their queries read columns that later steps change only in the cache. */
    follow_ups_send_resolutions(&transaction);
    follow_ups_send(&transaction);
    g_autoptr(GArray) ids = execution_store_list_to_watch(evaluator->spool, transaction.now_ms);
    guint checked_count = 0;
    for (guint i = 0; i < ids->len && checked_count < BATCH_SIZE; i++)
        checked_count += check_open_execution(&transaction, g_array_index(ids, gint64, i));
    const bool has_more_loads = lateness_check(&transaction, BATCH_SIZE);
    return checked_count == BATCH_SIZE || has_more_loads;
}

void evaluator_open_outage(Evaluator *evaluator, Dispatcher *dispatcher, gint64 outage_id,
                           Notification *notification, gint64 started_ms)
{
    g_auto(Transaction) transaction =
        transaction_begin(evaluator->spool, &evaluator->settings, dispatcher);
    const Target target = notification_get_target(notification);
    g_auto(AlertPlan) plan = transaction_make_plan(&transaction, NULL, &target);
    alert_plan_raise(&plan, &(Problem){.notification = notification,
                                       .signature = "outage",
                                       .at_ms = started_ms,
                                       .outage_id = outage_id});
    transaction_apply_plan(&transaction, &plan);
    /* The caller keeps the notification. */
    g_array_index(plan.alerts, PlannedAlert, 0).notification = NULL;
}

void evaluator_close_incident(Evaluator *evaluator, Dispatcher *dispatcher, gint64 incident_id,
                              const char *title)
{
    g_auto(Transaction) transaction =
        transaction_begin(evaluator->spool, &evaluator->settings, dispatcher);
    Incident *incident = transaction_get_incident(&transaction, incident_id);
    if (incident)
        transaction_close_incident(&transaction, incident, title);
}
