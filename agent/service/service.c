#include "agent/service/service.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/os.h"
#include "agent/delivery/delivery_store.h"
#include "agent/service/loop.h"
#include "agent/service/service_spool.h"
#include "agent/store/lock.h"
#include "agent/store/rescue.h"
#include "bridge/tds.h"

#include <stdlib.h>

static Workers *create_workers(const Settings *settings, Spool *spool, bool once, GError **error)
{
    spool_begin(spool, SPOOL_WRITE);
    g_autoptr(Workers) workers = workers_new(settings, spool, once);
    return spool_commit(spool, error) ? g_steal_pointer(&workers) : nullptr;
}

/* Returns how many server workers failed. */
static guint stop_servers(Workers *workers)
{
    for (guint i = 0; i < workers->server_workers->len; i++)
        server_worker_request_stop(workers->server_workers->pdata[i]);
    const gint64 timeout_ms = workers->once && !os_stop_requested() ? HOUR_MS : STOP_TIMEOUT_MS;
    const guint failed_count = workers_join_servers(workers, clock_steady_ms() + timeout_ms);
    if (workers->server_workers->len == 0)
        return failed_count;
    /* A db-lib call cannot be interrupted, and nothing that it uses may be freed. All state is on
     * disk. */
    const bool is_spool_lost = spool_is_lost(workers->spool);
    if (is_spool_lost)
        g_warning("the spool is lost, and a server does not answer; start the relay again");
    os_exit_now(workers->once || is_spool_lost ? EXIT_FAILURE : EXIT_SUCCESS);
}

static bool check_all_delivered(Spool *spool, GError **error)
{
    spool_begin(spool, SPOOL_READ);
    const UndeliveredCounts counts = delivery_store_count_undelivered(spool);
    if (!spool_commit(spool, error))
        return false;
    const gint64 undelivered_count = counts.pending + counts.parked;
    return undelivered_count == 0 ||
           fail(error, "undelivered notices: %d; see: etlrelay queue", (int)undelivered_count);
}

static bool run_once(const Settings *settings, Spool *spool, GError **error)
{
    g_autoptr(Workers) workers = create_workers(settings, spool, true, error);
    g_autoptr(Tasks) tasks = workers ? tasks_new(workers) : nullptr;
    if (!tasks || !tasks_prepare(tasks, true, error))
        return false;
    workers_start_servers(workers);
    const bool has_finished = loop_run_once(tasks, workers, error);
    loop_finish_sends(tasks, workers);
    const guint failed_count = stop_servers(workers);
    if (!has_finished || !check_all_delivered(spool, error))
        return false;
    if (failed_count)
        return fail(error, "servers not drained: %u", failed_count);
    if (tasks_have_timers_failed(tasks) || tasks_has_retention_failed(tasks))
        return fail(error, "every notice was delivered, but a background task failed");
    heartbeat_await(workers->heartbeat);
    return true;
}

/* Runs one version of the settings. Fails only if it cannot start. */
static bool run_generation(const Settings *settings, Spool *spool, Lifecycle *lifecycle,
                           GError **error)
{
    g_autoptr(Workers) workers = create_workers(settings, spool, false, error);
    g_autoptr(Tasks) tasks = workers ? tasks_new(workers) : nullptr;
    if (!tasks || !tasks_prepare(tasks, !lifecycle_is_reloading(lifecycle), error))
        return false;
    workers_start_servers(workers);
    loop_run_service(tasks, workers, lifecycle);
    if (lifecycle_has_next_settings(lifecycle)) {
        lifecycle_retire_workers(lifecycle, g_steal_pointer(&workers));
    } else {
        loop_finish_sends(tasks, workers);
        stop_servers(workers);
    }
    return true;
}

static bool run_until_stopped(const Settings *settings, Spool *spool, GError **error)
{
    g_autoptr(Lifecycle) lifecycle = lifecycle_new(settings);
    bool has_started = false;
    while (settings) {
        has_started = run_generation(settings, spool, lifecycle, error);
        settings = spool_is_lost(spool) ? nullptr : lifecycle_take_next_settings(lifecycle, error);
    }
    return has_started;
}

bool service_run(Settings *settings, bool once, GError **error)
{
    os_catch_stop();
    g_autoptr(Spool) spool = spool_take_lock(settings->spool_path, error)
                                 ? spool_open_or_replace(settings->spool_path, error)
                                 : nullptr;
    if (!spool)
        return false;
    const bool succeeded = service_finish_migration(spool, error) &&
                           (settings->servers->len == 0 || tds_init(settings->servers, error)) &&
                           (once ? run_once : run_until_stopped)(settings, spool, error);
    if (!spool_is_lost(spool))
        return succeeded;
    /* Every worker has state that depends on the old spool. */
    spool_put_aside(g_steal_pointer(&spool));
    g_clear_error(error);
    return os_stop_requested() || os_restart(error);
}
