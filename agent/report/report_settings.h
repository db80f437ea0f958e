/* The part of the configuration that a report reads. */
#pragma once

#include <glib.h>

/* It owns nothing. */
typedef struct {
    const char *relay_name;
    const GPtrArray *servers; /* of Server */
    gint64 keep_ms;
    gint64 expiry_interval_ms; /* how often retention looks for old executions */
} ReportSettings;
