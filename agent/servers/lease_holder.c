#include "agent/servers/lease_holder.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/servers/handover.h"
#include "agent/servers/handover_writer.h"
#include "bridge/lease.h"

constexpr gint64 LEASE_S = 20;
constexpr gint64 RENEWAL_INTERVAL_MS = 5 * SECOND_MS;
/* Shorter than the lease, so that a send begun at its end has left before a standby begins. */
constexpr gint64 FENCE_AFTER_MS = (LEASE_S - 2) * SECOND_MS;

/* For spool_get_state, with the server's name. */
#define STATE_TAKEN_AT "lease taken"
#define STATE_LOST_AT "lease lost"
#define STATE_RENEWALS "lease renewals"

struct LeaseHolder {
    const Server *server;
    const char *relay_name;
    Spool *spool;
    char *relay_id;
    bool is_standby;
    bool has_taken_over;
    gint64 renew_due_ms;
    gint64 renewals; /* NO_NUMBER until read from the spool */
    HandoverWriter *writer;

    GMutex lock;
    bool needs_no_lease;
    /* On both clocks, as the monotonic one stops while the machine is suspended. */
    gint64 renewed_monotonic_ms, renewed_wall_ms;
};

LeaseHolder *lease_holder_new(const Server *server, const char *relay_name, Spool *spool)
{
    LeaseHolder *holder = g_new(LeaseHolder, 1);
    *holder = (LeaseHolder){
        .server = server, .relay_name = relay_name, .spool = spool, .renewals = NO_NUMBER};
    /* With the name in it, two sections for one database do not both drain it. */
    holder->relay_id = g_strconcat(spool_identity(spool), " ", server->name, NULL);
    holder->writer = handover_writer_new(spool, server, holder->relay_id);
    g_mutex_init(&holder->lock);
    return holder;
}

void lease_holder_free(LeaseHolder *holder)
{
    g_mutex_clear(&holder->lock);
    handover_writer_free(holder->writer);
    g_free(holder->relay_id);
    g_free(holder);
}

const char *lease_holder_get_relay_id(const LeaseHolder *holder)
{
    return holder->relay_id;
}

bool lease_holder_is_standby(const LeaseHolder *holder)
{
    return holder->is_standby;
}

bool lease_holder_consume_takeover(LeaseHolder *holder)
{
    const bool has_taken_over = holder->has_taken_over;
    holder->has_taken_over = false;
    return has_taken_over;
}

void lease_holder_lift_fence(LeaseHolder *holder)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&holder->lock);
    holder->needs_no_lease = true;
}

bool lease_holder_is_fenced(LeaseHolder *holder)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&holder->lock);
    return !holder->needs_no_lease &&
           (clock_steady_ms() - holder->renewed_monotonic_ms > FENCE_AFTER_MS ||
            clock_wall_ms() - holder->renewed_wall_ms > FENCE_AFTER_MS);
}

static void record_renewal(LeaseHolder *holder, bool is_mine, gint64 monotonic_ms, gint64 wall_ms)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&holder->lock);
    holder->needs_no_lease = !is_mine;
    holder->renewed_monotonic_ms = monotonic_ms;
    holder->renewed_wall_ms = wall_ms;
}

static char *read_state(const LeaseHolder *holder, const char *name)
{
    spool_begin(holder->spool, SPOOL_READ);
    g_autofree char *value = spool_get_state(holder->spool, name, holder->server->name);
    return spool_commit(holder->spool, NULL) ? g_steal_pointer(&value) : NULL;
}

/* A restored database can show an earlier loss, which has been handled. */
static bool yield_if_lost(const LeaseHolder *holder, const Lease *lease, GError **error)
{
    const char *server = holder->server->name;
    if (!lease->lost_at)
        return true;
    spool_begin(holder->spool, SPOOL_WRITE);
    g_autofree char *stored = spool_get_state(holder->spool, STATE_LOST_AT, server);
    if (g_strcmp0(lease->lost_at, stored) > 0) {
        handover_yield(holder->spool, server);
        spool_set_state(holder->spool, STATE_LOST_AT, server, lease->lost_at);
    }
    return spool_commit(holder->spool, error);
}

static bool import_if_taken_over(LeaseHolder *holder, Tds *tds, const Lease *lease, GError **error)
{
    const char *server = holder->server->name;
    g_autofree char *stored =
        lease->is_mine && lease->taken_at ? read_state(holder, STATE_TAKEN_AT) : NULL;
    if (!lease->is_mine || g_strcmp0(lease->taken_at, stored) == 0)
        return true;
    g_autofree char *record = NULL;
    if (!lease_read_handover(tds, holder->relay_id, &record, error))
        return false;
    handover_writer_invalidate(holder->writer);
    spool_begin(holder->spool, SPOOL_WRITE);
    handover_import(holder->spool, server, record);
    holder->has_taken_over = true;
    spool_set_state(holder->spool, STATE_TAKEN_AT, server, lease->taken_at);
    return spool_commit(holder->spool, error);
}

static bool renew_lease(LeaseHolder *holder, Tds *tds, GError **error)
{
    const gint64 monotonic_ms = clock_steady_ms(), wall_ms = clock_wall_ms();
    if (holder->renewals == NO_NUMBER) {
        g_autofree char *stored = read_state(holder, STATE_RENEWALS);
        holder->renewals = stored ? g_ascii_strtoll(stored, NULL, 10) : 0;
    }
    g_auto(Lease) lease = {0};
    if (!lease_hold(tds, holder->relay_id, holder->relay_name, LEASE_S, holder->renewals, &lease,
                    error) ||
        !yield_if_lost(holder, &lease, error) || !import_if_taken_over(holder, tds, &lease, error))
        return false;
    record_renewal(holder, lease.is_mine, monotonic_ms, wall_ms);
    holder->renewals = lease.renewals;
    holder->is_standby = !lease.is_mine;
    holder->renew_due_ms = lease.is_mine ? monotonic_ms + RENEWAL_INTERVAL_MS : 0;
    return lease.is_mine ||
           fail(error, "the relay on %s is draining this outbox; this one takes over if it stops",
                lease.holder ? lease.holder : "another machine");
}

bool lease_holder_is_exporting(const LeaseHolder *holder)
{
    return handover_writer_is_pending(holder->writer);
}

bool lease_holder_write_handover(LeaseHolder *holder, Tds *tds, GError **error)
{
    return handover_writer_write(holder->writer, tds, error);
}

bool lease_holder_maintain(LeaseHolder *holder, Tds *tds, bool is_new_connection, GError **error)
{
    holder->is_standby = false;
    if (is_new_connection)
        handover_writer_invalidate(holder->writer);
    const bool is_due = is_new_connection || clock_steady_ms() >= holder->renew_due_ms ||
                        lease_holder_is_fenced(holder);
    return (!is_due || renew_lease(holder, tds, error)) &&
           handover_writer_write_if_due(holder->writer, tds, error);
}

bool lease_holder_finish(LeaseHolder *holder, Tds *tds, bool keeps_lease, GError **error)
{
    g_auto(Lease) lease = {0};
    if (!lease_holder_write_handover(holder, tds, error) ||
        !lease_hold(tds, holder->relay_id, holder->relay_name, keeps_lease ? LEASE_S : 0,
                    holder->renewals, &lease, error))
        return false;
    g_autofree char *renewals = g_strdup_printf("%" G_GINT64_FORMAT, lease.renewals);
    spool_begin(holder->spool, SPOOL_WRITE);
    spool_set_state(holder->spool, STATE_RENEWALS, holder->server->name, renewals);
    return spool_commit(holder->spool, error);
}
