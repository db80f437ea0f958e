/* Builds notifications from what evaluation has found. None of it reads a clock or the spool. */
#pragma once

#include "agent/diagnosis/explanation.h"
#include "agent/executions/load.h"
#include "agent/executions/run_summary.h"
#include "agent/notifications/notification.h"

typedef struct {
    const Execution *execution;
    const Load *load;
    const RunSummary *summary;
    const char *id_seed;
    Language language;
    bool keeps_values; /* some channel has show_values */
    gint64 now_ms;
} NotificationSource;

/* Of any kind that an execution can have. */
Notification *notification_from_execution(const NotificationSource *source, NotificationKind kind);

Notification *notification_from_lateness(const Load *load, gint64 due_ms, gint64 now_ms);

/* The recovery from `problem`, which may be NULL if damaged, where no execution stands for it. */
Notification *notification_from_recovery(const Notification *problem, gint64 at_ms);

/* Sets findings and summary. Returns the names of the measures that were off, each followed by a
 * space. */
char *notification_add_findings(Notification *notification, const Drift drifts[DRIFT_KINDS]);

/* For the end of an anomaly: says so if the figures have not returned, but have lasted long enough
 * to become the baseline. `anomaly` may be NULL. */
void notification_add_lasting_findings(Notification *recovery, const Notification *anomaly,
                                       const Drift drifts[DRIFT_KINDS]);

/* For a run that has not ended. `baseline_ms` may be NO_NUMBER. */
void notification_add_hung_finding(Notification *notification, gint64 running_ms,
                                   gint64 baseline_ms, gint64 limit_ms);
