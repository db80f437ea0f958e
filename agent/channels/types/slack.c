/* Posts notifications to a Slack incoming webhook, as text in which Slack looks for no markup. */
#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/channels/chat_hook.h"
#include "agent/channels/plain_text.h"

/* Escaping can make five characters of one. */
enum { TEXT_LIMIT = 40000, HEADER_LIMIT = 150, SECTION_LIMIT = 3000, DIGEST_ROOM = 6000 };

static const Setting SETTINGS[] = {
    {"url", SETTING_URL, .required = true, .secret = true,
     .expects = "the incoming webhook's address"},
    {0},
};

static void open_channel(Channel *channel)
{
    channel->gap_ms = SECOND_MS;
}

/* Without its angle brackets, no text is a mention or a link. */
static char *format_text(const Notification *notification)
{
    g_auto(GStrv) lines = plain_text_lines(notification);
    GString *text = g_string_new(NULL);
    gsize used = text_length(TEXT_CUT_MARK);
    for (char **line = lines; *line; line++) {
        g_autofree char *escaped = plain_text_escape(*line);
        used += text_length(escaped) + 1;
        if (used > TEXT_LIMIT) {
            g_string_append(text, TEXT_CUT_MARK);
            break;
        }
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "", escaped);
    }
    return g_string_free(text, FALSE);
}

static void add_block(cJSON *blocks, const char *type, const char *text)
{
    cJSON *block = json_append_object(blocks);
    json_add_text(block, "type", type);
    cJSON *content = cJSON_AddObjectToObject(block, "text");
    json_add_text(content, "type", "plain_text");
    json_add_text(content, "text", text);
    cJSON_AddFalseToObject(content, "emoji");
}

/* Blocks give the title its weight, but hold far less than the text that they replace. */
static void add_blocks_if_short(cJSON *message, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "\n", 2);
    if (!parts[1] || text_length(parts[0]) > HEADER_LIMIT || text_length(parts[1]) > SECTION_LIMIT)
        return;
    cJSON *blocks = cJSON_AddArrayToObject(message, "blocks");
    add_block(blocks, "header", parts[0]);
    add_block(blocks, "section", parts[1]);
}

/* An attachment's title is a link that needs no markup in the message. */
static void add_link(cJSON *message, const char *url)
{
    if (!url)
        return;
    cJSON *link = json_append_object(cJSON_AddArrayToObject(message, "attachments"));
    json_add_text(link, "fallback", "Open in the dashboard");
    json_add_text(link, "title", "Open in the dashboard");
    json_add_text(link, "title_link", url);
}

static const char *advice_for(const HttpReply *reply)
{
    if (text_contains(reply->body, "channel_is_archived"))
        return "unarchive the Slack channel, or set url to a webhook for another";
    if (text_contains(reply->body, "action_prohibited"))
        return "ask a Slack administrator to let the app post there";
    if (reply->status == 400)
        return "check that url is an incoming webhook, and not a workflow's";
    return "the webhook or its channel is gone; make a new one and set url";
}

static void on_reply(void *context, const HttpReply *reply)
{
    if (http_succeeded(reply) && g_regex_match_simple("^ok\\s*$", reply->body, G_REGEX_RAW, 0))
        send_delivered(context);
    else
        chat_hook_failed(context, reply, advice_for(reply));
}

static void send_notification(Send *send)
{
    g_autofree char *text = format_text(send->notification);
    g_autoptr(cJSON) message = cJSON_CreateObject();
    json_add_text(message, "text", text);
    cJSON_AddFalseToObject(message, "mrkdwn");
    json_add_text(message, "parse", "none");
    cJSON_AddFalseToObject(message, "unfurl_links");
    cJSON_AddFalseToObject(message, "unfurl_media");
    add_blocks_if_short(message, text);
    add_link(message, send->notification->url);
    chat_hook_post(send, message, on_reply);
}

const ChannelType slack_channel = {
    .name = "slack",
    .settings = SETTINGS,
    .kinds = KINDS_ALL,
    .digest_room = DIGEST_ROOM,
    .at_once = 1,
    .open = open_channel,
    .send = send_notification,
    .probe = chat_hook_probe,
};
