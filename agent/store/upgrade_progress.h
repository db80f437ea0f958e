/* Shows that a long upgrade of the spool is going on: a line on standard error every few seconds,
 * and more time from the service manager. A short one shows nothing. */
#pragma once

#include <glib.h>

/* For spool_get_state: set while the history of an upgraded spool has yet to be correlated. */
#define STATE_REBUILD_CURSOR "rebuild cursor", "relay"

/* Starts zeroed. */
typedef struct {
    gint64 next_report_ms;
} UpgradeProgress;

/* Call it often. It logs "upgrading the spool: STAGE, 40%". */
void upgrade_progress_report(UpgradeProgress *progress, const char *stage, gint64 done_count,
                             gint64 total_count);
