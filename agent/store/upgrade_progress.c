#include "agent/store/upgrade_progress.h"

#include "agent/base/clock.h"
#include "agent/base/os.h"

constexpr gint64 FIRST_REPORT_DELAY_MS = SECOND_MS;
constexpr gint64 REPORT_INTERVAL_MS = 3 * SECOND_MS;

void upgrade_progress_report(UpgradeProgress *progress, const char *stage, gint64 done_count,
                             gint64 total_count)
{
    const gint64 now_ms = clock_steady_ms();
    if (!progress->next_report_ms)
        progress->next_report_ms = now_ms + FIRST_REPORT_DELAY_MS;
    if (now_ms < progress->next_report_ms)
        return;
    progress->next_report_ms = now_ms + REPORT_INTERVAL_MS;
    const gint64 percent = 100 * done_count / MAX(total_count, 1);
    g_message("upgrading the spool: %s, %d%%", stage, (int)MIN(percent, 100));
    os_extend_start_timeout();
}
