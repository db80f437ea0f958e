#include "agent/servers/purger.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "bridge/outbox.h"

static bool purge_outbox(Purger *purger, gint64 keep_ms, Tds *tds, bool *is_busy, GError **error)
{
    if (clock_steady_ms() < purger->outbox_due_ms)
        return true;
    bool has_more = false;
    const bool purged = outbox_purge(tds, keep_ms, &has_more, error);
    purger->outbox_due_ms = has_more ? 0 : clock_steady_ms() + MIN(HOUR_MS, keep_ms);
    *is_busy |= has_more;
    return purged;
}

bool purger_delete_batch(Purger *purger, const ServerWorkerSettings *settings, const Server *server,
                         Tds *tds, bool *is_busy, GError **error)
{
    if (!purge_outbox(purger, settings->keep_ms, tds, is_busy, error))
        return false;
    if (!settings->keep_audit_ms || clock_steady_ms() < purger->audit_due_ms)
        return true;
    g_autoptr(GError) audit_error = NULL;
    bool has_more = false;
    outbox_purge_audit(tds, settings->keep_audit_ms, &purger->audit_after_id, &has_more,
                       &audit_error);
    purger->audit_due_ms = has_more ? 0 : clock_steady_ms() + HOUR_MS;
    *is_busy |= has_more;
    if (audit_error && !tds_is_alive(tds))
        return fail(error, "%s", audit_error->message);
    /* Alerts do not wait for a missing permission. */
    if (audit_error)
        g_warning("server %s: %s", server->name, audit_error->message);
    return true;
}
