#include "agent/service/service_spool.h"

#include "agent/base/fault.h"
#include "agent/base/os.h"
#include "agent/incidents/evaluator.h"
#include "agent/store/upgrade_progress.h"

static bool is_rebuild_pending(Spool *spool)
{
    g_autofree char *cursor = spool_get_state(spool, STATE_REBUILD_CURSOR);
    return cursor != nullptr;
}

bool service_finish_migration(Spool *spool, GError **error)
{
    spool_begin(spool, SPOOL_READ);
    bool has_more = is_rebuild_pending(spool);
    if (!spool_commit(spool, error))
        return false;
    UpgradeProgress progress = {};
    while (has_more) {
        if (os_stop_requested())
            return fail(error, "the upgrade of the spool was interrupted by a signal; it continues "
                               "at the next start");
        gint64 done_count = 0, total_count = 0;
        spool_begin(spool, SPOOL_WRITE);
        /* Another process may have finished it meanwhile. */
        has_more = is_rebuild_pending(spool) &&
                   evaluator_rebuild_history(spool, &done_count, &total_count);
        if (!spool_commit(spool, error))
            return false;
        if (has_more) {
            upgrade_progress_report(&progress, "executions", done_count, total_count);
            g_usleep(SPOOL_TURN_US);
        }
    }
    return true;
}

Spool *service_open_spool(const Settings *settings, GError **error)
{
    g_autoptr(Spool) spool = spool_open(settings->spool_path, error);
    return spool && service_finish_migration(spool, error) ? g_steal_pointer(&spool) : nullptr;
}
