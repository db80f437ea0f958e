/* The part of the configuration that the commands and the dashboard read. */
#pragma once

#include "agent/diagnosis/explanation.h"
#include "agent/policy/watches.h"

/* It owns nothing. */
typedef struct {
    const char *relay_name;
    const char *spool_path;
    const GPtrArray *servers;  /* of Server */
    const GPtrArray *channels; /* of Channel */
    const GPtrArray *windows;  /* of Maintenance */
    const Watches *watches;
    Language language; /* of the built-in explanations */
} OperationSettings;
