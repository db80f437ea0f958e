/* The statuses that a listing of executions can be restricted to. */
#pragma once

#include <glib.h>

typedef enum : guint8 {
    FILTER_ALL,
    FILTER_RUNNING,
    FILTER_SUCCEEDED,
    FILTER_PROBLEMS, /* those below are subsets of it */
    FILTER_FAILED,
    FILTER_CANCELLED,
    FILTER_ABANDONED,
    FILTER_HUNG,
    FILTER_UNUSUAL,
} ExecutionFilter;

/* A NULL `name` gives FILTER_ALL. The error lists the choices. */
bool execution_filter_parse(const char *name, ExecutionFilter *filter, GError **error);
