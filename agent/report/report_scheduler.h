/* Sends the report of each [report] section when it is due. A report is built on a thread and a
 * connection of its own, and queued in a short write transaction of its own. */
#pragma once

#include "agent/incidents/evaluator.h"
#include "agent/report/report_settings.h"

/* Whatever it points to outlives the scheduler. */
typedef struct {
    ReportSettings report;
    const GPtrArray *plans;    /* of ReportPlan; may be empty */
    const GPtrArray *channels; /* of Channel */
    Summarizer *summarizer;
    bool once;
    gint64 started_ms; /* the wall time at which this process began to read its servers */
    GetSyncedUntil get_synced_until;
    const void *sync_context;
} ReportSchedulerSettings;

typedef struct ReportScheduler ReportScheduler;

/* No function here is called inside a transaction. `settings` is copied. */
ReportScheduler *report_scheduler_new(Spool *spool, const ReportSchedulerSettings *settings);

/* Waits for a report that is being built, and discards it: the next scheduler builds it again. */
void report_scheduler_free(ReportScheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportScheduler, report_scheduler_free)

/* Call on every pass of the service's loop, also without [report] sections: it records how far
 * each server has been read, and uses the spool at most once a second. With `once`, call it when
 * all else is done; it then builds every due report before it returns. Returns whether it queued a
 * send. It logs an error, and retries later. */
bool report_scheduler_tick(ReportScheduler *scheduler);
