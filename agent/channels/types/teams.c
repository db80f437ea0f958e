/* Posts notifications as Adaptive Cards to a Teams workflow. It answers before it runs, so a card
 * that is too large or too soon would be lost unseen. */
#include "agent/base/text.h"
#include "agent/channels/chat_hook.h"
#include "agent/notifications/notification_text.h"

#include <string.h>

/* Teams takes about 28 KB, and 25 posts in five minutes. A character can take three bytes. */
enum { LINES_BYTES = 26000, POSTS_PER_MINUTE = 5, DIGEST_ROOM = 5000 };

static const char EMPTY_MESSAGE[] =
    "{\"type\":\"message\",\"attachments\":[{"
    "\"contentType\":\"application/vnd.microsoft.card.adaptive\",\"content\":{"
    "\"type\":\"AdaptiveCard\",\"version\":\"1.2\",\"msteams\":{\"width\":\"Full\"},\"body\":[]}}]"
    "}";

static const Setting SETTINGS[] = {
    {"url", SETTING_URL, .required = true, .secret = true, .expects = "the workflow's address"},
    {0},
};

static void open_channel(Channel *channel)
{
    if (g_regex_match_simple("^https://[^/]*\\b(webhook|outlook)\\.office\\.com/",
                             section_text(channel->section, "url"), G_REGEX_CASELESS, 0))
        section_fault(channel->section, "url",
                      "url is an Office 365 connector's, and Microsoft has ended those; make a "
                      "webhook in the Workflows app of Teams");
    channel->per_minute = POSTS_PER_MINUTE;
}

/* A TextRun is the one element in which Teams reads no Markdown. */
static cJSON *add_run(cJSON *runs, const char *first, const char *second)
{
    g_autofree char *text = g_strconcat(first, second, NULL);
    cJSON *run = json_append_object(runs);
    json_add_text(run, "type", "TextRun");
    json_add_text(run, "text", text);
    return run;
}

static cJSON *block_of(const NotificationLine *line, const char *icon)
{
    cJSON *block = cJSON_CreateObject();
    json_add_text(block, "type", "RichTextBlock");
    json_add_text(block, "spacing", line->style == LINE_ITEM ? "None" : "Small");
    cJSON *runs = cJSON_AddArrayToObject(block, "inlines");
    if (line->style == LINE_ITEM)
        add_run(runs, "• ", "");
    if (line->label)
        json_add_text(add_run(runs, line->label, ": "), "weight", "Bolder");
    cJSON *run = add_run(runs, icon, line->text);
    if (line->style == LINE_QUOTE)
        json_add_text(run, "fontType", "Monospace");
    if (line->style == LINE_LINK) {
        cJSON *action = cJSON_AddObjectToObject(run, "selectAction");
        json_add_text(action, "type", "Action.OpenUrl");
        json_add_text(action, "url", line->text);
    }
    if (line->style == LINE_TITLE) {
        json_add_text(run, "weight", "Bolder");
        json_add_text(run, "size", "Medium");
    }
    return block;
}

static cJSON *format_message(const Notification *notification)
{
    g_autoptr(GArray) lines = notification_format_lines(notification);
    cJSON *message = cJSON_Parse(EMPTY_MESSAGE);
    cJSON *body = json_at(message, "attachments.0.content.body");
    gsize used = 0;
    for (guint i = 0; i < lines->len && used <= LINES_BYTES; i++) {
        g_autoptr(cJSON) block = block_of(&g_array_index(lines, NotificationLine, i),
                                          i ? "" : notification_get_icon(notification));
        g_autofree char *json = cJSON_PrintUnformatted(block);
        used += strlen(json) + 1;
        cJSON_AddItemToArray(
            body,
            used <= LINES_BYTES
                ? g_steal_pointer(&block)
                : block_of(&(NotificationLine){.style = LINE_PLAIN, .text = TEXT_CUT_MARK}, ""));
    }
    return message;
}

static void on_reply(void *context, const HttpReply *reply)
{
    if (http_succeeded(reply) && !chat_hook_is_page(reply))
        send_delivered(context);
    else
        chat_hook_failed(context, reply,
                         "check url, that the workflow is on, and that anyone may trigger it");
}

static void send_notification(Send *send)
{
    g_autoptr(cJSON) message = format_message(send->notification);
    chat_hook_post(send, message, on_reply);
}

const ChannelType teams_channel = {
    .name = "teams",
    .settings = SETTINGS,
    .kinds = KINDS_ALL,
    .digest_room = DIGEST_ROOM,
    .at_once = 1,
    .open = open_channel,
    .send = send_notification,
    .probe = chat_hook_probe,
};
