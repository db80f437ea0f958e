/* Assembles a report: what the spool holds, and warnings of what it may lack. */
#pragma once

#include "agent/report/period.h"
#include "agent/report/report_settings.h"

typedef struct {
    const char *name; /* of its section; may be NULL */
    Period period;
    GTimeZone *zone;
    gint64 until_ms; /* as shown; the period itself may be open at its end */
    /* For each of the settings' servers, the time up to which it has been read, or 0. With NULL,
     * the report uses the times that the service has recorded. */
    const gint64 *synced_until_ms;
    bool is_service_stopped;
} ReportRequest;

/* Call inside a transaction. */
cJSON *report_build(const ReportSettings *settings, Spool *spool, const ReportRequest *request);
