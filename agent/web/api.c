#include "agent/web/api.h"

#include "agent/web/actions.h"
#include "agent/web/metrics.h"
#include "agent/web/views.h"

typedef struct {
    const char *path; /* one that ends in a slash takes an item */
    Reply (*handle)(Call *call);
    bool is_post;
} Route;

static const Route ROUTES[] = {
    {"/api/status", view_status},
    {"/api/timeline", view_timeline},
    {"/api/runs", view_runs},
    {"/api/runs/", view_run},
    {"/api/loads", view_loads},
    {"/api/loads/", view_load},
    {"/api/due", view_due},
    {"/api/queue", view_queue},
    {"/api/ack", action_acknowledge, .is_post = true},
    {"/api/resolve", action_resolve, .is_post = true},
    {"/api/mute", action_mute, .is_post = true},
    {"/api/unmute", action_unmute, .is_post = true},
    {"/metrics", metrics_reply},
};

static const Route *find_route(const char *path)
{
    for (const Route *route = ROUTES; route < ROUTES + G_N_ELEMENTS(ROUTES); route++)
        if (g_str_has_suffix(route->path, "/") ? g_str_has_prefix(path, route->path)
                                               : g_str_equal(path, route->path))
            return route;
    return NULL;
}

static Reply handle_in_transaction(const Route *route, Call *call)
{
    g_autoptr(GError) error = NULL;
    spool_begin(call->spool, route->is_post ? SPOOL_WRITE : SPOOL_READ);
    const Reply reply = route->handle(call);
    const bool committed = spool_commit(call->spool, &error);
    g_autoptr(GError) parameter_error = call->error;
    if (committed && !parameter_error)
        return reply;
    g_free(reply.body);
    return committed ? reply_error(MHD_HTTP_BAD_REQUEST, "%s", parameter_error->message)
                     : reply_error(MHD_HTTP_SERVICE_UNAVAILABLE, "%s", error->message);
}

Reply api_reply(const OperationSettings *settings, const Request *request)
{
    const Route *route = find_route(request->path);
    if (!route)
        return (Reply){0};
    if (route->is_post != request->is_post)
        return reply_error(MHD_HTTP_BAD_REQUEST, "use %s here", route->is_post ? "POST" : "GET");
    if (!g_utf8_validate(request->path, -1, NULL))
        return reply_error(MHD_HTTP_BAD_REQUEST, "the address must be in UTF-8");
    g_autoptr(cJSON) body = request->is_post ? cJSON_Parse(request->body->str) : NULL;
    if (request->is_post && !cJSON_IsObject(body))
        return reply_error(MHD_HTTP_BAD_REQUEST, "the body must be a JSON object");
    g_autoptr(GError) error = NULL;
    g_autoptr(Spool) spool = spool_open(settings->spool_path, &error);
    if (!spool)
        return reply_error(MHD_HTTP_SERVICE_UNAVAILABLE, "%s", error->message);
    return handle_in_transaction(route, &(Call){.settings = settings,
                                                .spool = spool,
                                                .request = request,
                                                .item = request->path + strlen(route->path),
                                                .body = body});
}
