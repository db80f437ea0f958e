/* Triggers a PagerDuty alert for each incident through the Events API v2, and resolves it. */
#include "agent/base/text.h"
#include "agent/channels/channel.h"
#include "agent/notifications/notification_text.h"

#include <string.h>

#define EVENTS_PATH "/v2/enqueue"

/* The details stay inside a body of 512 KB even at three bytes a character. */
enum {
    NAME_LIMIT = 255,
    SUMMARY_LIMIT = 1024,
    DETAILS_LIMIT = 100000,
    EVENTS_PER_MINUTE = 120,
};

static const Setting SETTINGS[] = {
    {"routing_key", .required = true, .secret = true, .pattern = "^[A-Za-z0-9_-]+$",
     .expects = "the Integration Key of an Events API v2 integration"},
    {"url", SETTING_URL, .fallback = "https://events.pagerduty.com"},
    {0},
};

static void open_channel(Channel *channel)
{
    channel->per_minute = EVENTS_PER_MINUTE;
}

static const char *severity_of(const Notification *notification)
{
    switch (notification->kind) {
    case KIND_ANOMALY:
        return "warning";
    case KIND_RELAY:
        return notification->incident ? "critical" : "info";
    default:
        return "error";
    }
}

/* PagerDuty does not say whether it counts characters or bytes. */
static void add_within(cJSON *object, const char *key, const char *text, gsize bytes)
{
    if (!text)
        return;
    g_autofree char *cut = text_cut(text, bytes);
    for (gsize limit = bytes; strlen(cut) > bytes; limit -= limit / 8)
        text_replace(&cut, text_cut(text, limit));
    json_add_text(object, key, cut);
}

/* A line without a label, or with a repeated one, continues an earlier entry. */
static cJSON *details_of(const GArray *lines)
{
    cJSON *details = cJSON_CreateObject();
    const char *label = "Summary";
    gsize used = 0;
    for (guint i = 1; i < lines->len && used < DETAILS_LIMIT; i++) {
        const NotificationLine *line = &g_array_index(lines, NotificationLine, i);
        label = line->label ? line->label : label;
        used += text_length(line->text);
        cJSON *entry = cJSON_GetObjectItemCaseSensitive(details, label);
        g_autofree char *longer =
            entry ? g_strconcat(entry->valuestring, "\n", line->text, NULL) : NULL;
        if (entry)
            cJSON_SetValuestring(entry, longer);
        else
            json_add_text(details, label, line->text);
    }
    return details;
}

static void add_payload(cJSON *event, const Notification *notification)
{
    g_autoptr(GArray) lines = notification_format_lines(notification);
    const char *server = notification->server;
    g_autofree char *summary =
        g_strjoin(": ", g_array_index(lines, NotificationLine, 0).text,
                  lines->len > 1 ? g_array_index(lines, NotificationLine, 1).text : NULL, NULL);
    cJSON *payload = cJSON_AddObjectToObject(event, "payload");
    add_within(payload, "summary", summary, SUMMARY_LIMIT);
    add_within(payload, "source", server && *server ? server : "etlrelay", NAME_LIMIT);
    add_within(payload, "component", notification->package, NAME_LIMIT);
    add_within(payload, "class", notification->category, NAME_LIMIT);
    if (notification->at_ms != NO_NUMBER)
        json_add_time(payload, "timestamp", notification->at_ms);
    json_add_text(payload, "severity", severity_of(notification));
    cJSON_AddItemToObject(payload, "custom_details", details_of(lines));
    json_add_text(event, "client", "etlrelay");
}

static char *dedup_key_of(const Notification *notification)
{
    const char *incident = notification->incident;
    const char *key = incident ? incident : notification->id;
    return strlen(key) > NAME_LIMIT ? text_digest(key, NULL) : g_strdup(key);
}

static void post_event(Send *send, const char *dedup_key, bool resolves, HttpDone done)
{
    const char *base = section_text(send->channel->section, "url");
    g_autofree char *url =
        http_url(base, "%s", g_str_has_suffix(base, EVENTS_PATH) ? "" : EVENTS_PATH);
    g_autoptr(cJSON) event = cJSON_CreateObject();
    json_add_text(event, "routing_key", section_text(send->channel->section, "routing_key"));
    json_add_text(event, "event_action", resolves ? "resolve" : "trigger");
    json_add_text(event, "dedup_key", dedup_key);
    if (!resolves)
        add_payload(event, send->notification);
    g_autofree char *body = cJSON_PrintUnformatted(event);
    send_request(send, (HttpRequest){.url = url, .body = body, .headers = {HTTP_JSON}}, done);
}

static bool accepted(const HttpReply *reply)
{
    return reply->status == 202 || (http_succeeded(reply) && json_text(reply->json, "dedup_key"));
}

static void on_reply(void *context, const HttpReply *reply)
{
    /* A key that PagerDuty does not know is refused in plain text. */
    if (accepted(reply))
        send_delivered(context);
    else if (reply->status == 400)
        send_finish(context, SEND_REFUSED, "%s (check routing_key)", reply->problem);
    else
        send_failed(context, reply, "check routing_key and url");
}

static void on_test_resolved(void *context, const HttpReply *reply)
{
    if (accepted(reply))
        send_delivered(context);
    else
        send_finish(context, SEND_RETRY, "%s (the test alert is still open; resolve it by hand)",
                    reply->problem);
}

static void on_test_triggered(void *context, const HttpReply *reply)
{
    Send *send = context;
    g_autofree char *key = dedup_key_of(send->notification);
    if (accepted(reply))
        post_event(send, key, true, on_test_resolved);
    else
        on_reply(send, reply);
}

static void send_notification(Send *send)
{
    g_autofree char *key = dedup_key_of(send->notification);
    post_event(send, key, send->notification->kind == KIND_RECOVERED,
               send->notification->is_test ? on_test_triggered : on_reply);
}

/* Resolving an alert that never was shows nothing to anyone. */
static void probe(Send *send)
{
    post_event(send, "etlrelay-check", true, on_reply);
}

const ChannelType pagerduty_channel = {
    .name = "pagerduty",
    .settings = SETTINGS,
    .kinds = KIND_BIT(KIND_FAILED) | KIND_BIT(KIND_LATE) | KIND_BIT(KIND_HUNG) |
             KIND_BIT(KIND_ANOMALY) | KIND_BIT(KIND_RELAY) | KIND_BIT(KIND_RECOVERED),
    .is_pager = true,
    .at_once = 1,
    .open = open_channel,
    .send = send_notification,
    .probe = probe,
};
