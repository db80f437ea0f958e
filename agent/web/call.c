#include "agent/web/call.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"

GError **call_get_error_slot(Call *call)
{
    return call->error ? NULL : &call->error;
}

const char *call_get_text(Call *call, const char *name)
{
    const cJSON *field = json_at(call->body, name);
    const char *text =
        call->body ? cJSON_GetStringValue(field) : request_parameter(call->request, name);
    if (text ? g_utf8_validate(text, -1, NULL) : !field || cJSON_IsNull(field))
        return text && *text ? text : NULL;
    fail(call_get_error_slot(call), "%s must be text in UTF-8", name);
    return NULL;
}

guint call_get_count(Call *call, const char *name, guint fallback, guint max)
{
    const char *text = call_get_text(call, name);
    guint64 count = fallback;
    if (text && !g_ascii_string_to_unsigned(text, 10, 0, max, &count, NULL))
        fail(call_get_error_slot(call), "%s must be a whole number from 0 to %u", name, max);
    return (guint)count;
}

gint64 call_get_time(Call *call, const char *name, gint64 fallback_ms)
{
    const char *text = call_get_text(call, name);
    gint64 time_ms = fallback_ms;
    if (text && !clock_parse(text, &time_ms))
        fail(call_get_error_slot(call), "%s must be a time such as 2027-01-02T08:00:00Z", name);
    return time_ms;
}
