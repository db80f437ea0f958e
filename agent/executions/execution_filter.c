#include "agent/executions/execution_filter.h"

#include "agent/base/fault.h"
#include "agent/base/text.h"

static const char *const FILTER_NAMES[] = {"all",     "running",   "succeeded", "problems",
                                           "failed",  "cancelled", "abandoned", "hung",
                                           "unusual", NULL};

bool execution_filter_parse(const char *name, ExecutionFilter *filter, GError **error)
{
    const int index = name ? text_index(name, FILTER_NAMES) : FILTER_ALL;
    *filter = MAX(index, 0);
    g_autofree char *choices = g_strjoinv(", ", (char **)FILTER_NAMES);
    return index >= 0 || fail(error, "unknown status '%s'; the choices: %s", name, choices);
}
