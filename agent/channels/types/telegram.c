/* Sends notifications through the Telegram Bot API, and edits the summary into a failure's message.
 */
#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/channels/channel.h"
#include "agent/channels/plain_text.h"

#include <string.h>

enum {
    MESSAGE_LIMIT = 4096,
    DIGEST_ROOM = 2600,
    GROUP_PER_MINUTE = 20,
    GENERAL_TOPIC = 1,
    MOST_REPAIRS = 4,
};

/* How the message in flight is being sent. A refusal that can be repaired changes it. */
typedef struct {
    bool plain;
    bool editing;
    gsize limit;
    int repairs;
} Attempt;

static const Setting SETTINGS[] = {
    {"token", .required = true, .secret = true, .pattern = "^[A-Za-z0-9:_-]+$",
     .expects = "the bot's token from @BotFather, such as 123456:ABC-def"},
    {"chat_id", .required = true, .pattern = "^(-?[1-9][0-9]{0,17}|@\\w+)$",
     .expects = "a number such as -1001234567890, or a public @name"},
    {"thread_id", SETTING_INTEGER, .least = 1, .most = G_MAXINT32},
    {"url", SETTING_URL, .fallback = "https://api.telegram.org"},
    {0},
};

static void open_channel(Channel *channel)
{
    const bool is_person = g_ascii_isdigit(*section_text(channel->section, "chat_id"));
    channel->state = g_new0(Attempt, 1);
    channel->gap_ms = SECOND_MS;
    channel->per_minute = is_person ? 0 : GROUP_PER_MINUTE;
}

/* The channel's memory is "CONFIGURED NEW" once a group has become a supergroup. */
static const char *chat_of(const Channel *channel)
{
    const char *configured = section_text(channel->section, "chat_id");
    const gsize length = strlen(configured);
    const char *memory = channel->memory;
    const bool moved = memory && g_str_has_prefix(memory, configured) && memory[length] == ' ';
    return moved ? memory + length + 1 : configured;
}

static cJSON *parameters_for_chat(const Channel *channel)
{
    const char *chat = chat_of(channel);
    cJSON *parameters = cJSON_CreateObject();
    if (*chat == '@')
        json_add_text(parameters, "chat_id", chat);
    else
        cJSON_AddRawToObject(parameters, "chat_id", chat);
    return parameters;
}

static void append_html(GString *message, const char *tag, const char *text)
{
    g_autofree char *escaped = plain_text_escape(text);
    if (tag)
        g_string_append_printf(message, "<%s>%s</%s>", tag, escaped, tag);
    else
        g_string_append(message, escaped);
}

static const char *tag_for(LineStyle style, const char *text)
{
    if (style == LINE_LINK)
        return NULL;
    /* Outside code, Telegram makes mentions, commands and links of such words by itself. */
    if (style == LINE_QUOTE || g_regex_match_simple("\\B[@/]\\w|://|\\bwww\\.", text, 0, 0))
        return "code";
    return style == LINE_TITLE ? "b" : NULL;
}

static char *format_message(const Notification *notification, const Attempt *attempt)
{
    g_autoptr(GArray) lines = notification_format_lines(notification);
    GString *message = g_string_new(NULL);
    gsize room = attempt->limit;
    for (guint i = 0; i < lines->len; i++) {
        const NotificationLine *line = &g_array_index(lines, NotificationLine, i);
        g_autofree char *lead = plain_text_lead(notification, line);
        if (i)
            text_replace(&lead, g_strconcat("\n", lead, NULL));
        if (room < text_length(lead) + text_length(TEXT_CUT_MARK))
            break;
        room -= text_length(lead);
        g_autofree char *text = text_cut(line->text, room);
        room -= text_length(text);
        g_string_append(message, lead);
        if (attempt->plain)
            g_string_append(message, text);
        else
            append_html(message, tag_for(line->style, text), text);
    }
    return g_string_free(message, FALSE);
}

static void call(Send *send, const char *method, const cJSON *parameters, HttpDone done)
{
    const Section *section = send->channel->section;
    g_autofree char *url =
        http_url(section_text(section, "url"), "/bot%s/%s", section_text(section, "token"), method);
    g_autofree char *body = parameters ? cJSON_PrintUnformatted(parameters) : g_strdup("{}");
    send_request(send, (HttpRequest){.url = url, .body = body, .headers = {HTTP_JSON}}, done);
}

static void on_reply(void *context, const HttpReply *reply);

static void post_message(Send *send)
{
    const Attempt *attempt = send->channel->state;
    const gint64 thread = section_integer(send->channel->section, "thread_id");
    g_autofree char *text = format_message(send->notification, attempt);
    g_autoptr(cJSON) parameters = parameters_for_chat(send->channel);
    json_add_text(parameters, "text", text);
    if (!attempt->plain)
        json_add_text(parameters, "parse_mode", "HTML");
    cJSON_AddTrueToObject(cJSON_AddObjectToObject(parameters, "link_preview_options"),
                          "is_disabled");
    if (attempt->editing)
        cJSON_AddRawToObject(parameters, "message_id", strrchr(send->edits, ' ') + 1);
    else if (thread > GENERAL_TOPIC)
        json_add_integer(parameters, "message_thread_id", thread);
    call(send, attempt->editing ? "editMessageText" : "sendMessage", parameters, on_reply);
}

/* Changes the attempt so that this refusal will not recur; false if nothing can. */
static bool repair(Channel *channel, const cJSON *refusal)
{
    Attempt *attempt = channel->state;
    const char *description = json_text(refusal, "description");
    const gint64 new_chat = json_integer(refusal, "parameters.migrate_to_chat_id");
    if (new_chat != NO_NUMBER) {
        text_replace(&channel->memory,
                     g_strdup_printf("%s %" G_GINT64_FORMAT,
                                     section_text(channel->section, "chat_id"), new_chat));
        g_message("channel %s: the group has become a supergroup; its chat_id is now %s",
                  channel->name, chat_of(channel));
        attempt->editing = false;
    } else if (text_contains(description, "too long") || text_contains(description, "TOO_LONG")) {
        attempt->limit /= 4;
        attempt->plain = true;
    } else if (text_contains(description, "parse entities") ||
               text_contains(description, "is empty") || text_contains(description, "UTF-8")) {
        attempt->limit /= attempt->plain ? 4 : 1;
        attempt->plain = true;
    } else if (text_contains(description, "message to ") ||
               text_contains(description, "can't be edited")) {
        attempt->editing = false;
    } else {
        return false;
    }
    return ++attempt->repairs <= MOST_REPAIRS;
}

static const char *advice_for(const HttpReply *reply)
{
    if (reply->status == 401 || reply->status == 404)
        return "check token";
    if (reply->status == 403)
        return "add the bot to the chat, or unblock it";
    if (text_contains(json_text(reply->json, "description"), "thread"))
        return "check thread_id";
    return "check chat_id, and that the bot is in that chat";
}

static void conclude(void *context, const HttpReply *reply)
{
    Send *send = context;
    const gint64 retry_after_s = json_integer(reply->json, "parameters.retry_after");
    send->wait_ms = CLAMP(retry_after_s, 0, DAY_MS / SECOND_MS) * SECOND_MS;
    if (cJSON_IsTrue(json_at(reply->json, "ok")) ||
        text_contains(json_text(reply->json, "description"), "message is not modified"))
        send_delivered(send);
    else if (reply->status == 409)
        send_finish(send, SEND_RETRY, "%s (another program uses this bot)", reply->problem);
    else
        send_failed(send, reply, advice_for(reply));
}

static void on_reply(void *context, const HttpReply *reply)
{
    Send *send = context;
    if (reply->status == 400 && repair(send->channel, reply->json)) {
        post_message(send);
        return;
    }
    const gint64 message_id = json_integer(reply->json, "result.message_id");
    if (message_id != NO_NUMBER)
        send->editable_as =
            g_strdup_printf("%s %" G_GINT64_FORMAT, chat_of(send->channel), message_id);
    conclude(send, reply);
}

static void send_notification(Send *send)
{
    /* Message ids count from 1 in each chat, so an edit must stay in the chat of its message. */
    g_autofree char *in_this_chat = g_strconcat(chat_of(send->channel), " ", NULL);
    *(Attempt *)send->channel->state =
        (Attempt){.editing = send->edits && g_str_has_prefix(send->edits, in_this_chat),
                  .limit = MESSAGE_LIMIT};
    post_message(send);
}

static void on_chat(void *context, const HttpReply *reply)
{
    const bool moved = json_at(reply->json, "parameters.migrate_to_chat_id");
    if ((reply->status == 400 && !moved) || reply->status == 403)
        conclude(context, reply);
    else
        send_delivered(context);
}

/* getMe vouches for the token alone, and a wrong chat_id is the commoner slip. */
static void on_bot(void *context, const HttpReply *reply)
{
    Send *send = context;
    g_autoptr(cJSON) parameters = parameters_for_chat(send->channel);
    if (cJSON_IsTrue(json_at(reply->json, "ok")))
        call(send, "getChat", parameters, on_chat);
    else
        conclude(send, reply);
}

static void probe(Send *send)
{
    call(send, "getMe", NULL, on_bot);
}

const ChannelType telegram_channel = {
    .name = "telegram",
    .settings = SETTINGS,
    .kinds = KINDS_ALL,
    .digest_room = DIGEST_ROOM,
    .can_edit = true,
    .at_once = 1,
    .open = open_channel,
    .free_state = g_free,
    .send = send_notification,
    .probe = probe,
};
