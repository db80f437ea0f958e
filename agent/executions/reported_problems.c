#include "agent/executions/reported_problems.h"

#include "agent/base/text.h"
#include "agent/events/observation.h"

#include <string.h>

bool reported_problems_contain(const char *reported, const char *signature)
{
    const gsize length = strlen(signature);
    for (const char *found = reported; found && length && (found = strstr(found, signature));
         found++)
        if ((found == reported || found[-1] == ' ') &&
            (found[length] == '/' || found[length] == ' '))
            return true;
    return false;
}

void reported_problems_add(char **reported, const char *signature, gint64 observation_id)
{
    if (!reported_problems_contain(*reported, signature))
        text_replace(reported,
                     g_strdup_printf("%s%s/%" G_GINT64_FORMAT " ", *reported ? *reported : "",
                                     signature, observation_id));
}

static bool has_observation(const GPtrArray *observations, gint64 id)
{
    for (guint i = 0; i < observations->len; i++)
        if (((Observation *)observations->pdata[i])->id == id)
            return true;
    return false;
}

bool reported_problems_inherit(char **reported, const char *old_reported, gint64 old_execution_id,
                               const GPtrArray *observations)
{
    g_auto(GStrv) entries = g_strsplit(old_reported ? old_reported : "", " ", -1);
    bool has_any = false;
    for (char **entry = entries; *entry && **entry; entry++) {
        char *separator = strchr(*entry, '/');
        const gint64 stated_id = separator ? g_ascii_strtoll(separator + 1, NULL, 10) : 0;
        const gint64 observation_id = stated_id ? stated_id : old_execution_id;
        if (!has_observation(observations, observation_id))
            continue;
        if (separator)
            *separator = '\0';
        reported_problems_add(reported, *entry, observation_id);
        has_any = true;
    }
    return has_any;
}
