#include "agent/web/actions.h"

#include "agent/base/fault.h"
#include "agent/operations/muting.h"
#include "agent/operations/open_incidents.h"
#include "agent/policy/mute_store.h"

static const char *get_required_text(Call *call, const char *name)
{
    const char *text = call_get_text(call, name);
    if (!text)
        fail(call_get_error_slot(call), "%s is missing", name);
    return text;
}

/* Takes ownership of `incidents`. */
static Reply reply_incidents(cJSON *incidents, const char *selector)
{
    if (incidents->child)
        return reply_json(incidents);
    cJSON_Delete(incidents);
    return reply_error(MHD_HTTP_NOT_FOUND, "no open incident matches '%s'", selector);
}

Reply action_acknowledge(Call *call)
{
    const char *selector = get_required_text(call, "incident"),
               *server = call_get_text(call, "server");
    if (call->error)
        return (Reply){0};
    return reply_incidents(open_incidents_acknowledge(call->spool, selector, server), selector);
}

Reply action_resolve(Call *call)
{
    const char *selector = get_required_text(call, "incident");
    const char *server = call_get_text(call, "server"), *note = call_get_text(call, "note");
    if (call->error)
        return (Reply){0};
    return reply_incidents(open_incidents_resolve(call->spool, selector, server, note), selector);
}

Reply action_mute(Call *call)
{
    const char *pattern = get_required_text(call, "pattern"),
               *server = call_get_text(call, "server");
    const char *span = call_get_text(call, "for"), *until = call_get_text(call, "until");
    const char *reason = call_get_text(call, "reason");
    gint64 end_ms = 0;
    if (call->error || !mute_parse_end(span, until, "", &end_ms, &call->error))
        return (Reply){0};
    mute_store_add(call->spool, pattern, server, end_ms, reason);
    cJSON *mutes = mute_store_list(call->spool);
    g_autofree char *warning = mute_get_warning(call->settings, call->spool, pattern, server);
    for (cJSON *mute = mutes->child; warning && mute; mute = mute->next)
        if (g_str_equal(json_text(mute, "pattern"), pattern) &&
            g_strcmp0(json_text(mute, "server"), server) == 0)
            json_add_text(mute, "warning", warning);
    return reply_json(mutes);
}

Reply action_unmute(Call *call)
{
    const char *pattern = get_required_text(call, "pattern"),
               *server = call_get_text(call, "server");
    if (call->error)
        return (Reply){0};
    return mute_store_remove(call->spool, pattern, server)
               ? reply_json(mute_store_list(call->spool))
               : reply_error(MHD_HTTP_NOT_FOUND, "no mute has the pattern '%s'", pattern);
}
