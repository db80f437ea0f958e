/* An execution that a report counts as a failure. */
#pragma once

#include "agent/report/report_loads.h"
#include "agent/report/report_outcome.h"

typedef struct {
    gint64 execution_id;
    gint64 job_execution_id; /* 0 for none */
    ReportLoad *load;
    char *environment_key; /* may be NULL */
    ReportOutcome outcome;
    gint64 last_ms;
    gint64 ended_ms;     /* later than last_ms if the relay stopped waiting for it */
    gint64 recovered_ms; /* NO_NUMBER without a recovery */
} ReportFailure;

void report_failure_free(ReportFailure *failure);

/* Sets recovered_ms in an array of ReportFailure, which it reorders. */
void report_failures_find_recoveries(Spool *spool, GPtrArray *failures);

/* Removes up to `limit` from `failures` and returns them, the most urgent first. Neither array
 * owns its elements. Each load gets one entry before any gets a second, so that one that fails
 * every minute hides no other. */
GPtrArray *report_failures_take_listed(GPtrArray *failures, guint limit);
