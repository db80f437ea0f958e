#pragma once

#include <glib.h>

/* Stored in the spool. A warning never pages and never reminds. */
typedef enum : guint8 { SEVERITY_CRITICAL, SEVERITY_WARNING } Severity;

static const char *const SEVERITY_NAMES[] = {"critical", "warning", nullptr};
