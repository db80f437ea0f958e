#include "agent/servers/server_worker.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/events/intake.h"
#include "agent/servers/lease_holder.h"
#include "agent/servers/purger.h"
#include "agent/servers/write_back_store.h"
#include "bridge/outbox.h"

constexpr guint BATCH_EVENTS = 1000;
constexpr guint BATCH_WRITE_BACKS = 4000;
constexpr gint64 REGISTRATION_POLL_MS = 10;
constexpr gint64 MAX_RECONNECT_DELAY_MS = 5 * SECOND_MS;
constexpr gint64 MAX_READ_WAIT_MS = SECOND_MS;
constexpr gint64 BACKLOG_WRITE_BACK_INTERVAL_MS = SECOND_MS / 2;
constexpr gint64 MAX_LEASE_ATTEMPTS = 4;

struct ServerWorker {
    const Server *server;
    ServerWorkerSettings settings;
    Spool *spool;
    Http *http;
    GThread *thread;

    GMutex lock;
    GCond changed;
    bool is_stopping; /* these four are under the lock */
    bool keeps_lease;
    bool is_drained;
    bool has_ended;

    LeaseHolder *lease;
    Tds *tds;
    Collector *collector;
    ServerHealth *health;
    guint read_limit;
    gint64 idle_since_ms;
    gint64 write_back_due_ms;
    Purger purger;
    gint64 failure_count;
    char *connection_state;
};

/* After a reload, a server's new worker waits for its old one, which may be in a call. */
static GMutex registry_lock;
static GSList *registry; /* the relay_id of each running worker */

static bool get_flag(ServerWorker *worker, const bool *flag)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&worker->lock);
    return *flag;
}

static void set_flag(ServerWorker *worker, bool *flag)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&worker->lock);
    *flag = true;
    g_cond_broadcast(&worker->changed);
}

static bool wait_for_flag(ServerWorker *worker, const bool *flag, gint64 deadline_ms)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&worker->lock);
    while (!*flag && g_cond_wait_until(&worker->changed, &worker->lock, deadline_ms * 1000))
        continue;
    return *flag;
}

static bool maintain_connection(ServerWorker *worker, GError **error)
{
    if (worker->tds)
        return lease_holder_maintain(worker->lease, worker->tds, false, error);
    gint64 backlog = 0;
    worker->tds = tds_connect(worker->server, error);
    const bool is_reached = worker->tds && outbox_describe(worker->tds, &backlog, error);
    if (is_reached && lease_holder_maintain(worker->lease, worker->tds, true, error))
        return true;
    /* The lease may be locked because a standby is taking it. */
    if (!is_reached || worker->failure_count >= MAX_LEASE_ATTEMPTS)
        lease_holder_lift_fence(worker->lease);
    return false;
}

static bool store_rows(ServerWorker *worker, const GArray *rows, GError **error)
{
    g_autoptr(GArray) arrivals = g_array_sized_new(FALSE, FALSE, sizeof(Arrival), rows->len);
    for (guint i = 0; i < rows->len; i++) {
        const OutboxRow *row = &g_array_index(rows, OutboxRow, i);
        const Arrival arrival = {.event = row->event,
                                 .outbox_id = row->id,
                                 .deduplication_key = row->repeat_key,
                                 .error = row->flaw};
        g_array_append_val(arrivals, arrival);
    }
    return intake_append(worker->spool, worker->server->name, arrivals, error);
}

static bool claim_rows(ServerWorker *worker, const GArray *rows, GError **error)
{
    g_autoptr(GArray) marks = g_array_sized_new(FALSE, FALSE, sizeof(OutboxMark), rows->len);
    for (guint i = 0; i < rows->len; i++) {
        const OutboxRow *row = &g_array_index(rows, OutboxRow, i);
        const OutboxMark mark = {.id = row->id, .status = "claimed", .attempts = NO_NUMBER};
        g_array_append_val(marks, mark);
        if (row->flaw)
            g_warning("server %s: outbox row %" G_GINT64_FORMAT " is set aside: %s",
                      worker->server->name, row->id, row->flaw);
    }
    return outbox_mark(worker->tds, lease_holder_get_relay_id(worker->lease), marks, error);
}

/* A write-back, or a request to stop, waits for the read to return. Write-backs follow soon after
 * their events, so the wait grows only as the server stays idle. */
static gint64 get_read_wait_ms(const ServerWorker *worker)
{
    if (worker->settings.once || lease_holder_is_exporting(worker->lease))
        return 0;
    const gint64 now_ms = clock_steady_ms();
    const gint64 max_wait_ms =
        MIN(MAX_READ_WAIT_MS, section_integer(worker->server->section, "timeout") / 4);
    /* The server waits whole polls, and would otherwise return just before the next pass. */
    const gint64 until_pass_ms = collector_get_due_ms(worker->collector) - now_ms +
                                 section_integer(worker->server->section, "poll") - 1;
    const gint64 wait_ms = MIN((now_ms - worker->idle_since_ms) / 4, until_pass_ms);
    return CLAMP(wait_ms, 0, max_wait_ms);
}

/* The rows are claimed only after the spool has committed. Sets *is_busy if there may be more. */
static bool read_events(ServerWorker *worker, bool *is_busy, GError **error)
{
    const gint64 start_ms = clock_wall_ms();
    g_autoptr(GArray) rows = outbox_read(worker->tds, worker->server, worker->read_limit,
                                         get_read_wait_ms(worker), error);
    if (!rows)
        return false;
    if (rows->len == 0) {
        server_health_record_drained(worker->health, start_ms);
        if (worker->settings.once && !collector_get_result(worker->collector)->has_more)
            set_flag(worker, &worker->is_drained);
        return true;
    }
    worker->idle_since_ms = clock_steady_ms();
    /* Huge rows fill a result early, and the rest of it is discarded. */
    const bool were_huge = tds_left_rows_out(worker->tds);
    const bool took_all = !were_huge && rows->len < worker->read_limit;
    *is_busy |= worker->settings.once || !took_all;
    worker->read_limit = were_huge ? rows->len : MIN(worker->read_limit * 2, BATCH_EVENTS);
    if (!store_rows(worker, rows, error))
        return false;
    if (took_all)
        server_health_record_drained(worker->health, start_ms);
    http_wake(worker->http);
    return claim_rows(worker, rows, error);
}

static bool write_back_statuses(ServerWorker *worker, bool *is_busy, GError **error)
{
    spool_begin(worker->spool, SPOOL_READ);
    g_autoptr(GArray) write_backs =
        write_back_store_list_unreported(worker->spool, worker->server->name, BATCH_WRITE_BACKS);
    if (!spool_commit(worker->spool, error))
        return false;
    if (write_backs->len == 0)
        return true;
    worker->idle_since_ms = clock_steady_ms();
    *is_busy |= write_backs->len == BATCH_WRITE_BACKS;
    bool has_recovery = false;
    g_autoptr(GArray) marks = g_array_sized_new(FALSE, FALSE, sizeof(OutboxMark), write_backs->len);
    for (guint i = 0; i < write_backs->len; i++) {
        const WriteBack *write_back = &g_array_index(write_backs, WriteBack, i);
        has_recovery |= write_back->has_recovery;
        const OutboxMark mark = {.id = write_back->outbox_id,
                                 .status = write_back->status,
                                 .attempts = write_back->attempts,
                                 .remark = write_back->last_error,
                                 .withheld = write_back->withheld,
                                 .settled_on = write_back->settled_on};
        g_array_append_val(marks, mark);
    }
    /* A standby that had the incident as open would take the next failure for a repeat. */
    if ((has_recovery && !lease_holder_write_handover(worker->lease, worker->tds, error)) ||
        !outbox_mark(worker->tds, lease_holder_get_relay_id(worker->lease), marks, error))
        return false;
    spool_begin(worker->spool, SPOOL_WRITE);
    write_back_store_mark_reported(worker->spool, write_backs);
    return spool_commit(worker->spool, error);
}

/* Each write-back waits twice for the spool, so during a backlog they are fewer and larger. */
static bool write_back_if_due(ServerWorker *worker, bool *is_busy, GError **error)
{
    if (*is_busy && clock_steady_ms() < worker->write_back_due_ms)
        return true;
    bool has_more = false;
    const bool succeeded = write_back_statuses(worker, &has_more, error);
    worker->write_back_due_ms = has_more ? 0 : clock_steady_ms() + BACKLOG_WRITE_BACK_INTERVAL_MS;
    *is_busy |= has_more;
    return succeeded;
}

static bool purge_rows(ServerWorker *worker, bool *is_busy, GError **error)
{
    return purger_delete_batch(&worker->purger, &worker->settings, worker->server, worker->tds,
                               is_busy, error);
}

static bool collect_sources(ServerWorker *worker, bool *is_busy, GError **error)
{
    if (lease_holder_consume_takeover(worker->lease))
        server_health_invalidate(worker->health);
    const bool is_connected = collector_run_pass(worker->collector, worker->tds, error);
    server_health_record_collection(worker->health, collector_get_result(worker->collector));
    *is_busy |= collector_get_result(worker->collector)->has_more;
    return is_connected;
}

static bool run_iteration(ServerWorker *worker, bool *is_busy, GError **error)
{
    /* A session's first collection compiles its procedures, so waiting events go first. */
    const bool is_new = !worker->tds && !worker->settings.once;
    *is_busy |= is_new;
    return maintain_connection(worker, error) &&
           (get_flag(worker, &worker->is_drained) ||
            ((is_new || collect_sources(worker, is_busy, error)) &&
             read_events(worker, is_busy, error))) &&
           write_back_if_due(worker, is_busy, error) && purge_rows(worker, is_busy, error);
}

static void record_result(ServerWorker *worker, const GError *error)
{
    const char *connection_state = error ? error->message : "connected";
    worker->failure_count = error ? worker->failure_count + 1 : 0;
    const bool is_standby = worker->tds && lease_holder_is_standby(worker->lease);
    if (error && !is_standby)
        g_clear_pointer(&worker->tds, tds_close);
    server_health_record_connection(worker->health, error ? error->message : NULL, is_standby);
    if (g_strcmp0(connection_state, worker->connection_state) == 0)
        return;
    if (error || !worker->settings.once)
        g_message("server %s: %s", worker->server->name, connection_state);
    text_replace(&worker->connection_state, g_strdup(connection_state));
}

static void finish_work(ServerWorker *worker)
{
    g_autoptr(GError) error = NULL;
    for (bool is_busy = true; is_busy && !error;) {
        is_busy = false;
        if (write_back_statuses(worker, &is_busy, &error) && worker->settings.once)
            purge_rows(worker, &is_busy, &error);
    }
    const bool has_finished =
        !error && lease_holder_finish(worker->lease, worker->tds,
                                      get_flag(worker, &worker->keeps_lease), &error);
    record_result(worker, has_finished ? NULL : error);
}

static bool register_worker(ServerWorker *worker)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&registry_lock);
    if (g_slist_find_custom(registry, lease_holder_get_relay_id(worker->lease),
                            (GCompareFunc)g_strcmp0))
        return false;
    registry = g_slist_prepend(registry, (char *)lease_holder_get_relay_id(worker->lease));
    return true;
}

static void unregister_worker(ServerWorker *worker)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&registry_lock);
    registry = g_slist_remove(registry, lease_holder_get_relay_id(worker->lease));
}

static gpointer run_worker(gpointer data)
{
    ServerWorker *worker = data;
    const gint64 poll_ms = section_integer(worker->server->section, "poll");
    while (!register_worker(worker) &&
           !wait_for_flag(worker, &worker->is_stopping, clock_steady_ms() + REGISTRATION_POLL_MS))
        continue;
    for (gint64 next_ms = 0; !wait_for_flag(worker, &worker->is_stopping, next_ms);) {
        g_autoptr(GError) error = NULL;
        bool is_busy = false;
        next_ms = clock_steady_ms() + poll_ms;
        run_iteration(worker, &is_busy, &error);
        record_result(worker, error);
        if (error || is_busy)
            worker->idle_since_ms = clock_steady_ms();
        if (error && worker->settings.once)
            break;
        if (error)
            next_ms =
                clock_steady_ms() + clock_backoff_ms(worker->failure_count, MAX_RECONNECT_DELAY_MS);
        else if (is_busy)
            next_ms = 0;
    }
    if (worker->tds && !lease_holder_is_standby(worker->lease))
        finish_work(worker);
    g_clear_pointer(&worker->tds, tds_close);
    lease_holder_lift_fence(worker->lease);
    unregister_worker(worker);
    set_flag(worker, &worker->has_ended);
    return NULL;
}

ServerWorker *server_worker_start(const Server *server, const ServerWorkerSettings *settings,
                                  Spool *spool, Http *http)
{
    ServerWorker *worker = g_new(ServerWorker, 1);
    *worker = (ServerWorker){.server = server,
                             .settings = *settings,
                             .spool = spool,
                             .http = http,
                             .lease = lease_holder_new(server, settings->relay_name, spool),
                             .collector = collector_new(server, settings->once),
                             .health = server_health_new(server, spool),
                             .read_limit = BATCH_EVENTS,
                             .idle_since_ms = clock_steady_ms()};
    g_mutex_init(&worker->lock);
    g_cond_init(&worker->changed);
    worker->thread = g_thread_new("worker", run_worker, worker);
    return worker;
}

bool server_worker_is_draining(ServerWorker *worker)
{
    return !get_flag(worker, &worker->is_drained) && !get_flag(worker, &worker->has_ended);
}

SyncedUntil server_worker_get_synced_until(ServerWorker *worker)
{
    return server_health_get_synced_until(worker->health);
}

void server_worker_keep_lease(ServerWorker *worker)
{
    set_flag(worker, &worker->keeps_lease);
}

bool server_worker_is_fenced(ServerWorker *worker)
{
    return lease_holder_is_fenced(worker->lease);
}

void server_worker_request_stop(ServerWorker *worker)
{
    set_flag(worker, &worker->is_stopping);
}

WorkerResult server_worker_join(ServerWorker *worker, gint64 deadline_ms)
{
    if (!wait_for_flag(worker, &worker->has_ended, deadline_ms))
        return WORKER_BLOCKED;
    g_thread_join(worker->thread);
    const WorkerResult result = worker->failure_count ? WORKER_FAILED : WORKER_ENDED;
    g_mutex_clear(&worker->lock);
    g_cond_clear(&worker->changed);
    collector_free(worker->collector);
    server_health_free(worker->health);
    lease_holder_free(worker->lease);
    g_free(worker->connection_state);
    g_free(worker);
    return result;
}
