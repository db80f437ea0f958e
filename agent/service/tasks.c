#include "agent/service/tasks.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/delivery/delivery_store.h"
#include "agent/report/report_scheduler.h"
#include "agent/service/retention_store.h"
#include "agent/service/sync_tracker.h"

constexpr gint64 TIMER_INTERVAL_MS = SECOND_MS;
constexpr gint64 RETENTION_RETRY_DELAY_MS = MINUTE_MS;

typedef struct {
    const char *name;
    gint64 due_ms;
    char *error; /* of its latest run */
} BackgroundTask;

struct Tasks {
    Workers *workers;
    Spool *spool;
    SyncTracker *sync_tracker;
    Evaluator *evaluator;
    ReportScheduler *report_scheduler;
    BackgroundTask timers, retention;
    RetentionCursor retention_cursor;
};

static Evaluator *create_evaluator(const Workers *workers, const SyncTracker *sync_tracker)
{
    const Settings *settings = workers->settings;
    return evaluator_new(workers->spool,
                         &(EvaluatorSettings){.relay_name = settings->name,
                                              .server_names = settings->server_names,
                                              .watches = settings->watches,
                                              .windows = settings->windows,
                                              .language = settings->model->language,
                                              .keeps_values = settings->shows_values,
                                              .settle_ms = settings->settle_ms,
                                              .keep_ms = settings->keep_ms,
                                              .once = workers->once,
                                              .get_synced_until = sync_tracker_get_synced_until,
                                              .sync_context = sync_tracker});
}

static ReportScheduler *create_report_scheduler(const Workers *workers,
                                                const SyncTracker *sync_tracker)
{
    const ReportSchedulerSettings settings = {.report = settings_for_report(workers->settings),
                                              .plans = workers->settings->reports,
                                              .channels = workers->settings->channels,
                                              .summarizer = workers->summarizer,
                                              .once = workers->once,
                                              .started_ms = clock_wall_ms(),
                                              .get_synced_until = sync_tracker_get_synced_until,
                                              .sync_context = sync_tracker};
    return report_scheduler_new(workers->spool, &settings);
}

Tasks *tasks_new(Workers *workers)
{
    SyncTracker *sync_tracker = sync_tracker_new(workers);
    Tasks *tasks = g_new(Tasks, 1);
    *tasks = (Tasks){.workers = workers,
                     .spool = workers->spool,
                     .sync_tracker = sync_tracker,
                     .evaluator = create_evaluator(workers, sync_tracker),
                     .report_scheduler = create_report_scheduler(workers, sync_tracker),
                     .timers.name = "the check for late loads, hung loads and outages",
                     .retention.name = "the deletion of expired runs"};
    return tasks;
}

void tasks_free(Tasks *tasks)
{
    report_scheduler_free(tasks->report_scheduler);
    evaluator_free(tasks->evaluator);
    sync_tracker_free(tasks->sync_tracker);
    g_free(tasks->timers.error);
    g_free(tasks->retention.error);
    g_free(tasks);
}

static Dispatcher *create_dispatcher(const Tasks *tasks)
{
    const Workers *workers = tasks->workers;
    return dispatcher_new(tasks->spool, workers->settings->channels, workers->summarizer,
                          workers->once);
}

static void notify_spool_loss(const Tasks *tasks)
{
    const OutageSettings settings = workers_get_outage_settings(tasks->workers);
    g_autoptr(Dispatcher) dispatcher = create_dispatcher(tasks);
    outages_notify_spool_loss(tasks->spool, &settings, dispatcher);
}

bool tasks_prepare(Tasks *tasks, bool is_new_process, GError **error)
{
    spool_begin(tasks->spool, SPOOL_WRITE);
    evaluator_prepare(tasks->evaluator, is_new_process);
    /* After a reload, the retiring workers may still be using what is no longer configured. */
    if (is_new_process) {
        delivery_store_reset_due_times(tasks->spool);
        workers_clean_up_unconfigured(tasks->workers);
    }
    notify_spool_loss(tasks);
    return spool_commit(tasks->spool, error);
}

/* Back-to-back transactions would lock `emit` and `mute` out of the spool. */
static void yield_spool(gint64 committed_us)
{
    g_usleep(MAX(committed_us + SPOOL_TURN_US - g_get_monotonic_time(), 0));
}

static bool process_events(const Tasks *tasks, bool settle)
{
    g_autoptr(Dispatcher) dispatcher = create_dispatcher(tasks);
    return evaluator_process_events(tasks->evaluator, dispatcher, settle);
}

AlertStatus tasks_process_alerts(Tasks *tasks, bool settle, GError **error)
{
    const bool is_ready = evaluator_is_ready(tasks->evaluator);
    sync_tracker_begin_processing(tasks->sync_tracker);
    spool_begin(tasks->spool, SPOOL_WRITE);
    const bool has_more = is_ready && process_events(tasks, settle);
    g_auto(GStrv) fenced_server_keys = workers_plan_sends(tasks->workers, true);
    const bool is_committed = spool_commit(tasks->spool, error);
    const gint64 committed_us = g_get_monotonic_time();
    sync_tracker_end_processing(tasks->sync_tracker, is_committed && is_ready && !has_more);
    if (!is_committed)
        return ALERTS_FAILED;
    const bool has_send_ended = workers_start_sends(tasks->workers, fenced_server_keys);
    if (has_more)
        yield_spool(committed_us);
    if (has_more || has_send_ended)
        return ALERTS_BUSY;
    return is_ready ? ALERTS_IDLE : ALERTS_DIAGNOSING;
}

void tasks_record_sends(Tasks *tasks)
{
    spool_begin(tasks->spool, SPOOL_WRITE);
    g_auto(GStrv) fenced_server_keys = workers_plan_sends(tasks->workers, false);
    if (spool_commit(tasks->spool, nullptr))
        workers_start_sends(tasks->workers, fenced_server_keys);
}

/* Commits the task's transaction, and logs its error if that differs from the last one. */
static bool commit_task(Spool *spool, BackgroundTask *task, bool has_more)
{
    g_autoptr(GError) error = nullptr;
    const bool is_committed = spool_commit(spool, &error);
    if (!is_committed && g_strcmp0(error->message, task->error) != 0)
        g_warning("%s failed: %s", task->name, error->message);
    text_replace(&task->error, is_committed ? nullptr : g_strdup(error->message));
    if (is_committed && has_more)
        yield_spool(g_get_monotonic_time());
    return is_committed;
}

bool tasks_check_timers(Tasks *tasks)
{
    const OutageSettings settings = workers_get_outage_settings(tasks->workers);
    spool_begin(tasks->spool, SPOOL_WRITE);
    Dispatcher *dispatcher = create_dispatcher(tasks);
    const bool has_more = evaluator_check_timers(tasks->evaluator, dispatcher);
    outages_update_incidents(tasks->spool, &settings, tasks->evaluator, dispatcher);
    outages_dispatch_to_fallbacks(tasks->spool, &settings, tasks->evaluator, dispatcher);
    const bool has_queued = dispatcher_get_queued_count(dispatcher) > 0;
    dispatcher_free(dispatcher);
    const bool is_committed = commit_task(tasks->spool, &tasks->timers, has_more);
    tasks->timers.due_ms = is_committed && has_more ? 0 : clock_steady_ms() + TIMER_INTERVAL_MS;
    return is_committed && (has_more || has_queued);
}

bool tasks_send_reports(Tasks *tasks)
{
    return report_scheduler_tick(tasks->report_scheduler);
}

bool tasks_delete_expired(Tasks *tasks)
{
    if (clock_steady_ms() < tasks->retention.due_ms)
        return false;
    const gint64 keep_ms = tasks->workers->settings->keep_ms;
    RetentionCursor cursor = tasks->retention_cursor;
    spool_begin(tasks->spool, SPOOL_WRITE);
    const bool has_more = retention_delete_batch(tasks->spool, clock_wall_ms() - keep_ms, &cursor);
    if (!commit_task(tasks->spool, &tasks->retention, has_more)) {
        tasks->retention.due_ms = clock_steady_ms() + MIN(RETENTION_RETRY_DELAY_MS, keep_ms);
        return false;
    }
    tasks->retention_cursor = cursor;
    if (!has_more)
        tasks->retention.due_ms = clock_steady_ms() + MIN(RETENTION_INTERVAL_MS, keep_ms);
    return has_more;
}

bool tasks_are_timers_due(const Tasks *tasks)
{
    return clock_steady_ms() >= tasks->timers.due_ms;
}

bool tasks_have_timers_failed(const Tasks *tasks)
{
    return tasks->timers.error != nullptr;
}

bool tasks_has_retention_failed(const Tasks *tasks)
{
    return tasks->retention.error != nullptr;
}
