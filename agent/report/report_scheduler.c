#include "agent/report/report_scheduler.h"

#include "agent/executions/execution_store.h"
#include "agent/report/report.h"
#include "agent/report/report_builder.h"
#include "agent/report/report_plan.h"
#include "agent/report/sync_state.h"
#include "bridge/server.h"

#include <stdatomic.h>

/* For spool_get_state: the scheduled time of a section's last report, and when that was built. */
#define STATE_REPORTED_UNTIL "reported until"
#define STATE_REPORTED_AT "reported at"

constexpr gint64 CHECK_INTERVAL_MS = SECOND_MS;
constexpr gint64 RETRY_INTERVAL_MS = MINUTE_MS;

/* One due report. Its thread owns it until is_done is set. */
typedef struct {
    const ReportSettings *settings;
    const ReportPlan *plan;
    ReportRequest request;
    gint64 *synced_until_ms;
    Spool *reader;
    GThread *thread;
    atomic_bool is_done;
    gint64 built_ms;
    Notification *notification; /* NULL after an error */
    GError *error;
} ReportTask;

struct ReportScheduler {
    Spool *spool;
    ReportSchedulerSettings settings;
    ReportTask *task;     /* may be NULL */
    gint64 check_due_ms;  /* monotonic */
    gint64 *retry_due_ms; /* monotonic, for each plan */
};

static void free_task(ReportTask *task)
{
    if (task->thread)
        g_thread_join(task->thread);
    g_clear_pointer(&task->reader, spool_close);
    g_clear_pointer(&task->notification, notification_free);
    g_clear_error(&task->error);
    selection_free(task->request.period.selection);
    g_free(task->synced_until_ms);
    g_free(task);
}

ReportScheduler *report_scheduler_new(Spool *spool, const ReportSchedulerSettings *settings)
{
    ReportScheduler *scheduler = g_new(ReportScheduler, 1);
    *scheduler = (ReportScheduler){.spool = spool,
                                   .settings = *settings,
                                   .retry_due_ms = g_new0(gint64, settings->plans->len)};
    return scheduler;
}

void report_scheduler_free(ReportScheduler *scheduler)
{
    g_clear_pointer(&scheduler->task, free_task);
    g_free(scheduler->retry_due_ms);
    g_free(scheduler);
}

/* For each server, the time up to which all of its sources have been read. */
static gint64 *list_synced_times(const ReportSchedulerSettings *settings)
{
    const GPtrArray *servers = settings->report.servers;
    gint64 *times_ms = g_new0(gint64, servers->len + 1);
    for (guint i = 0; i < servers->len; i++) {
        times_ms[i] = G_MAXINT64;
        for (SeenBy source = SEEN_BY_TABLE; source <= SEEN_BY_AGENT; source++) {
            const gint64 until_ms = settings->get_synced_until(
                settings->sync_context, ((const Server *)servers->pdata[i])->name, source);
            times_ms[i] = MIN(times_ms[i], until_ms);
        }
    }
    return times_ms;
}

static void record_sync_time(const ReportScheduler *scheduler, const char *owner, gint64 synced_ms)
{
    const gint64 stored_ms = spool_get_state_time(scheduler->spool, STATE_LAST_SYNCED, owner);
    if (!synced_ms || (stored_ms && !*owner) ||
        (!scheduler->settings.once && ABS(synced_ms - stored_ms) < SYNC_STATE_INTERVAL_MS))
        return;
    spool_set_state_time(scheduler->spool, STATE_LAST_SYNCED, owner, synced_ms);
    if (!stored_ms)
        spool_set_state_time(scheduler->spool, STATE_FIRST_SYNCED, owner, synced_ms);
}

static void record_sync_times(const ReportScheduler *scheduler, const gint64 *synced_until_ms)
{
    const GPtrArray *servers = scheduler->settings.report.servers;
    record_sync_time(scheduler, "", clock_wall_ms());
    for (guint i = 0; i < servers->len; i++)
        record_sync_time(scheduler, ((const Server *)servers->pdata[i])->name, synced_until_ms[i]);
}

static Selection *parse_selection(const Section *section)
{
    Selection *selection = selection_new();
    for (SelectKind kind = 0; kind < SELECT_KINDS; kind++)
        selection_add(selection, kind, section_text(section, SCOPE_SETTINGS[kind].key));
    return selection;
}

static bool is_synced(const ReportScheduler *scheduler, const ReportTask *task)
{
    const GPtrArray *servers = scheduler->settings.report.servers;
    for (guint i = 0; i < servers->len; i++)
        if (selection_has_server(task->request.period.selection,
                                 ((const Server *)servers->pdata[i])->name) &&
            task->synced_until_ms[i] < task->request.until_ms)
            return false;
    /* The incidents are as old as the executions that await evaluation. */
    return execution_store_count_unevaluated(scheduler->spool) == 0;
}

static Period compute_period(Spool *spool, const ReportPlan *plan, gint64 last_ms, gint64 due_ms)
{
    const Section *section = plan->section;
    const gint64 days = section_integer(section, "days"), limit = section_integer(section, "limit");
    /* A gap is covered whole, but `days` holds for a report that missed no time. */
    const bool has_gap = schedule_next(plan->schedule, last_ms) < due_ms;
    const gint64 requested_ms = due_ms - days * DAY_MS;
    const bool is_shorter = days && !has_gap && requested_ms > last_ms + HOUR_MS;
    const gint64 built_ms = spool_get_state_time(spool, STATE_REPORTED_AT, section->name);
    return (Period){.after_ms = is_shorter ? requested_ms : MIN(requested_ms, last_ms),
                    .until_ms = due_ms,
                    .arrived_after_ms = built_ms && !is_shorter ? built_ms : NO_NUMBER,
                    .selection = parse_selection(section),
                    .limit = limit ? limit : REPORT_DEFAULT_LIMIT};
}

/* NULL unless the plan's report should be built now. */
static ReportTask *create_due_task(ReportScheduler *scheduler, const ReportPlan *plan)
{
    const ReportSchedulerSettings *settings = &scheduler->settings;
    const char *name = plan->section->name;
    /* A single pass has read its servers only up to its start. */
    const gint64 now_ms = settings->once ? settings->started_ms : clock_wall_ms();
    const gint64 due_ms = schedule_previous(plan->schedule, now_ms);
    const gint64 last_ms = spool_get_state_time(scheduler->spool, STATE_REPORTED_UNTIL, name);
    /* A new section has missed nothing. A clock that ran far ahead must not suppress its reports.
     */
    if (!last_ms || last_ms > now_ms + DAY_MS) {
        spool_set_state_time(scheduler->spool, STATE_REPORTED_UNTIL, name, due_ms);
        return NULL;
    }
    if (due_ms <= last_ms)
        return NULL;
    ReportTask *task = g_new0(ReportTask, 1);
    task->settings = &settings->report;
    task->plan = plan;
    task->synced_until_ms = list_synced_times(settings);
    task->request =
        (ReportRequest){.name = name,
                        .period = compute_period(scheduler->spool, plan, last_ms, due_ms),
                        .zone = plan->zone,
                        .until_ms = due_ms,
                        .synced_until_ms = task->synced_until_ms};
    /* From the first missed time, or a schedule shorter than the wait would never end it. */
    const gint64 deadline_ms = MAX(schedule_next(plan->schedule, last_ms), settings->started_ms) +
                               section_integer(plan->section, "wait");
    if (!settings->once && now_ms < deadline_ms && !is_synced(scheduler, task))
        g_clear_pointer(&task, free_task);
    return task;
}

static gpointer run_task(gpointer data)
{
    ReportTask *task = data;
    task->built_ms = clock_wall_ms();
    spool_begin(task->reader, SPOOL_READ);
    g_autoptr(cJSON) report = report_build(task->settings, task->reader, &task->request);
    g_autofree char *id_seed =
        g_strdup_printf("%s\n%s\n%" G_GINT64_FORMAT, task->settings->relay_name, task->request.name,
                        task->request.until_ms);
    if (spool_commit(task->reader, &task->error))
        task->notification = report_to_notification(report, task->request.zone, id_seed);
    task->is_done = true;
    return NULL;
}

static void start_due_task(ReportScheduler *scheduler)
{
    const GPtrArray *plans = scheduler->settings.plans;
    g_autofree gint64 *synced_until_ms = list_synced_times(&scheduler->settings);
    ReportTask *task = NULL;
    spool_begin(scheduler->spool, SPOOL_WRITE);
    record_sync_times(scheduler, synced_until_ms);
    for (guint i = 0; i < plans->len && !task; i++)
        if (clock_steady_ms() >= scheduler->retry_due_ms[i])
            task = create_due_task(scheduler, plans->pdata[i]);
    /* The service's own transactions report a spool that is lost or cannot be written. */
    if (spool_commit(scheduler->spool, NULL) && task)
        task->reader = spool_open_reader(scheduler->spool);
    if (task && task->reader) {
        task->thread = g_thread_new("report", run_task, task);
        scheduler->task = task;
    } else if (task) {
        free_task(task);
    }
}

static bool queue_report(const ReportScheduler *scheduler, ReportTask *task)
{
    const ReportSchedulerSettings *settings = &scheduler->settings;
    Spool *spool = scheduler->spool;
    spool_begin(spool, SPOOL_WRITE);
    Dispatcher *dispatcher =
        dispatcher_new(spool, settings->channels, settings->summarizer, settings->once);
    dispatch_notification(dispatcher, &(DispatchRequest){.notification = task->notification,
                                                         .channels = task->plan->channels});
    dispatcher_free(dispatcher);
    spool_set_state_time(spool, STATE_REPORTED_UNTIL, task->request.name, task->request.until_ms);
    spool_set_state_time(spool, STATE_REPORTED_AT, task->request.name, task->built_ms);
    return spool_commit(spool, &task->error);
}

/* Returns whether the report was queued. */
static bool finish_task(ReportScheduler *scheduler)
{
    ReportTask *task = g_steal_pointer(&scheduler->task);
    g_thread_join(g_steal_pointer(&task->thread));
    const bool is_queued = task->notification && queue_report(scheduler, task);
    guint index = 0;
    if (!is_queued &&
        g_ptr_array_find((GPtrArray *)scheduler->settings.plans, task->plan, &index)) {
        g_warning("report %s: %s; trying again in a minute", task->request.name,
                  task->error->message);
        scheduler->retry_due_ms[index] = clock_steady_ms() + RETRY_INTERVAL_MS;
    }
    free_task(task);
    return is_queued;
}

bool report_scheduler_tick(ReportScheduler *scheduler)
{
    bool has_queued = false;
    if (scheduler->settings.once) {
        for (start_due_task(scheduler); scheduler->task; start_due_task(scheduler))
            has_queued |= finish_task(scheduler);
    } else if (scheduler->task) {
        has_queued = scheduler->task->is_done && finish_task(scheduler);
    } else if (clock_steady_ms() >= scheduler->check_due_ms) {
        start_due_task(scheduler);
        /* A further report may be due as soon as this one is queued. */
        scheduler->check_due_ms = scheduler->task ? 0 : clock_steady_ms() + CHECK_INTERVAL_MS;
    }
    return has_queued;
}
