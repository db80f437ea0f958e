#include "agent/service/loop.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/os.h"
#include "agent/base/text.h"
#include "agent/store/rescue.h"
#include "agent/web/web.h"

/* How soon the service notices a due time, or what `emit` and `retry` have written. */
constexpr int TICK_MS = 25;
constexpr int DIAGNOSIS_POLL_MS = 1;
constexpr int ERROR_RETRY_DELAY_MS = SECOND_MS;
constexpr gint64 IDLE_AFTER_MS = 3 * SECOND_MS;
constexpr gint64 MEMORY_RELEASE_INTERVAL_MS = 5 * SECOND_MS;

typedef struct {
    Tasks *tasks;
    Workers *workers;
    char *alert_error; /* of the latest tick */
    gint64 change_count;
    gint64 last_activity_ms;
    gint64 memory_release_due_ms;
} ServiceLoop;

static int get_timeout_ms(AlertStatus status)
{
    static const int TIMEOUTS_MS[] = {[ALERTS_FAILED] = ERROR_RETRY_DELAY_MS,
                                      [ALERTS_IDLE] = TICK_MS,
                                      [ALERTS_DIAGNOSING] = DIAGNOSIS_POLL_MS,
                                      [ALERTS_BUSY] = 0};
    return TIMEOUTS_MS[status];
}

/* When for a while nothing is written and nothing is in flight, any due time that is left is a
 * distant one, and one alert transaction for each check of the timers is enough. */
static bool can_skip_alerts(ServiceLoop *loop)
{
    Spool *spool = loop->workers->spool;
    const gint64 now_ms = clock_steady_ms();
    spool_begin(spool, SPOOL_READ);
    const gint64 change_count = spool_changes(spool);
    if (!spool_commit(spool, nullptr) || change_count != loop->change_count ||
        workers_are_sending(loop->workers) || summarizer_is_busy(loop->workers->summarizer))
        loop->last_activity_ms = now_ms;
    loop->change_count = change_count;
    return now_ms - loop->last_activity_ms >= IDLE_AFTER_MS;
}

/* An error is no reason to stop: a full disk may be cleared, and all that is unsent is still in the
 * spool or an outbox. */
static AlertStatus process_alerts(ServiceLoop *loop)
{
    g_autoptr(GError) error = nullptr;
    const AlertStatus status = tasks_process_alerts(loop->tasks, true, &error);
    if (error && g_strcmp0(error->message, loop->alert_error) != 0)
        g_warning("%s; trying again", error->message);
    text_replace(&loop->alert_error, error ? g_strdup(error->message) : nullptr);
    if (status != ALERTS_IDLE)
        loop->last_activity_ms = clock_steady_ms();
    return status;
}

/* Returns the time to wait before the next tick. */
static int run_tick(ServiceLoop *loop)
{
    const bool are_timers_due = tasks_are_timers_due(loop->tasks);
    const AlertStatus status =
        !can_skip_alerts(loop) || are_timers_due ? process_alerts(loop) : ALERTS_IDLE;
    if (status == ALERTS_FAILED)
        return get_timeout_ms(status);
    bool is_busy = are_timers_due && tasks_check_timers(loop->tasks);
    is_busy |= tasks_send_reports(loop->tasks);
    is_busy |= tasks_delete_expired(loop->tasks);
    return is_busy ? 0 : get_timeout_ms(status);
}

static void release_memory_if_due(ServiceLoop *loop)
{
    if (clock_steady_ms() < loop->memory_release_due_ms)
        return;
    os_release_memory();
    loop->memory_release_due_ms = clock_steady_ms() + MEMORY_RELEASE_INTERVAL_MS;
}

void loop_run_service(Tasks *tasks, Workers *workers, Lifecycle *lifecycle)
{
    const Settings *settings = workers->settings;
    const OperationSettings operation_settings = settings_for_operations(settings);
    g_autoptr(Web) web = web_start(settings->web, &operation_settings);
    g_message("running; servers: %u, channels: %u", settings->servers->len,
              settings->channels->len);
    ServiceLoop loop = {.tasks = tasks, .workers = workers};
    while (!spool_is_lost(workers->spool) && lifecycle_poll(lifecycle, workers)) {
        const int timeout_ms = run_tick(&loop);
        /* Without its timers the relay misses late loads and outages, which nothing else reports.
         */
        const bool is_healthy = !loop.alert_error && !tasks_have_timers_failed(tasks);
        web_tick(web, is_healthy);
        if (is_healthy)
            heartbeat_tick(workers->heartbeat);
        release_memory_if_due(&loop);
        http_wait(workers->http, timeout_ms);
    }
    g_free(loop.alert_error);
}

bool loop_run_once(Tasks *tasks, Workers *workers, GError **error)
{
    bool are_timers_done = false;
    while (!os_stop_requested()) {
        /* While an outbox is being read, the rest of a run may be just behind its first error. */
        const bool is_draining = workers_are_draining(workers);
        AlertStatus status = tasks_process_alerts(tasks, is_draining, error);
        if (status == ALERTS_FAILED)
            return false;
        if (tasks_delete_expired(tasks))
            status = ALERTS_BUSY;
        if (is_draining || status != ALERTS_IDLE || workers_have_pending_sends(workers)) {
            are_timers_done = false;
            http_wait(workers->http, get_timeout_ms(status));
        } else if (are_timers_done) {
            return true;
        } else {
            /* Missing runs and failed sends can be evaluated only when all else is done. */
            are_timers_done = !tasks_check_timers(tasks) && !tasks_send_reports(tasks);
        }
    }
    return fail(error, "run --once was interrupted by a signal");
}

void loop_finish_sends(Tasks *tasks, Workers *workers)
{
    const gint64 deadline_ms = clock_steady_ms() + STOP_TIMEOUT_MS;
    while (workers_are_sending(workers) && clock_steady_ms() < deadline_ms) {
        http_wait(workers->http, TICK_MS);
        tasks_record_sends(tasks);
    }
}
