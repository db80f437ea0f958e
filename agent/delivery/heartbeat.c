#include "agent/delivery/heartbeat.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"

constexpr long TIMEOUT_S = 10;

struct Heartbeat {
    const char *url;
    gint64 interval_ms;
    Http *http;
    gint64 due_ms;
    bool is_in_flight;
    bool is_silent;
    char *error; /* of the last beat */
};

Heartbeat *heartbeat_new(const char *url, gint64 interval_ms, Http *http)
{
    Heartbeat *heartbeat = g_new(Heartbeat, 1);
    *heartbeat = (Heartbeat){.url = url, .interval_ms = interval_ms, .http = http};
    return heartbeat;
}

void heartbeat_free(Heartbeat *heartbeat)
{
    g_free(heartbeat->error);
    g_free(heartbeat);
}

static char *describe_error(const HttpReply *reply)
{
    /* Healthchecks answers 200 to a beat that it has not counted. */
    if (g_str_has_prefix(reply->body, "OK (not found)"))
        return g_strdup("the watcher does not know this address (check heartbeat_url)");
    if (g_str_has_prefix(reply->body, "OK (rate limited)"))
        return g_strdup("the watcher ignores beats this frequent (lengthen heartbeat)");
    if (http_succeeded(reply))
        return NULL;
    return g_strconcat(reply->problem, http_worth_retrying(reply) ? "" : " (check heartbeat_url)",
                       NULL);
}

static void on_reply(void *context, const HttpReply *reply)
{
    Heartbeat *heartbeat = context;
    char *error = describe_error(reply);
    const bool has_changed = !heartbeat->is_silent && g_strcmp0(error, heartbeat->error) != 0;
    if (has_changed && error)
        g_warning("heartbeat: %s", error);
    else if (has_changed)
        g_message("heartbeat: heard again");
    text_replace(&heartbeat->error, error);
    heartbeat->is_in_flight = false;
}

void heartbeat_tick(Heartbeat *heartbeat)
{
    if (!heartbeat->url || heartbeat->is_in_flight || clock_steady_ms() < heartbeat->due_ms)
        return;
    heartbeat->is_in_flight = true;
    heartbeat->due_ms = clock_steady_ms() + heartbeat->interval_ms;
    http_start(heartbeat->http,
               &(HttpRequest){.url = heartbeat->url, .secret_url = true, .timeout_s = TIMEOUT_S},
               on_reply, heartbeat);
}

void heartbeat_await(Heartbeat *heartbeat)
{
    heartbeat_tick(heartbeat);
    while (heartbeat->is_in_flight)
        http_wait(heartbeat->http, SECOND_MS);
}

char *heartbeat_try(const char *url, Http *http)
{
    g_autoptr(Heartbeat) heartbeat = heartbeat_new(url, 0, http);
    heartbeat->is_silent = true;
    heartbeat_await(heartbeat);
    return g_steal_pointer(&heartbeat->error);
}
