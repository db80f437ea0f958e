/* The part of the configuration that server workers read, besides their [server] section. */
#pragma once

#include <glib.h>

/* It owns nothing. */
typedef struct {
    const char *relay_name;
    gint64 keep_ms;
    gint64 keep_audit_ms; /* 0 for no limit */
    bool once;            /* read until the outbox is empty, and stop at the first error */
} ServerWorkerSettings;
