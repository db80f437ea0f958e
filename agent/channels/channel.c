#include "agent/channels/channel.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/masking/mask.h"

/* The build defines CHANNEL_TYPES as EACH(name) for every file in types/. */
#define EACH(name) extern const ChannelType name##_channel;
CHANNEL_TYPES
#undef EACH
#define EACH(name) &name##_channel,
static const ChannelType *const TYPES[] = {CHANNEL_TYPES};

static const Setting COMMON_SETTINGS[] = {
    {"type", .required = true},         {"notify", .type = SETTING_TEXT},
    {"fallback", .type = SETTING_TEXT}, {"show_values", SETTING_FLAG, .fallback = "no"},
    {"ca_file", .type = SETTING_FILE},  {0},
};

static NotificationKinds kinds_named(const Section *section, const char *word)
{
    const int kind = text_index(word, NOTIFICATION_KIND_NAMES);
    if (kind >= 0)
        return KIND_BIT(kind);
    if (g_ascii_strcasecmp(word, "all") == 0)
        return KINDS_ALL;
    if (g_ascii_strcasecmp(word, "problems") == 0)
        return ~KINDS_ROUTINE;
    g_autofree char *kinds = g_strjoinv(", ", (char **)NOTIFICATION_KIND_NAMES);
    section_fault(section, "notify", "notify cannot take '%s'; use all, problems, or a list of: %s",
                  word, kinds);
    return KINDS_ALL;
}

static void read_routing(Channel *channel)
{
    g_auto(GStrv) words = section_list(channel->section, "notify");
    if (!section_text(channel->section, "notify"))
        channel->kinds = kinds_named(channel->section, "problems");
    for (char **word = words; *word; word++)
        channel->kinds |= kinds_named(channel->section, *word);
    channel->kinds &= channel->type->kinds;
    if (!channel->kinds)
        section_fault(channel->section, "notify",
                      "this %s channel would get nothing; add failed to notify",
                      channel->type->name);
    if (channel->type->is_pager)
        channel->kinds |= KIND_BIT(KIND_RECOVERED);
}

Channel *channel_new(Section *section, bool for_sending)
{
    const char *names[G_N_ELEMENTS(TYPES) + 1] = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(TYPES); i++)
        names[i] = TYPES[i]->name;
    const int choice = section_choice(section, "type", names, NULL);
    if (choice < 0)
        return NULL;
    const ChannelType *type = TYPES[choice];
    if (!section_resolve(section,
                         (const Setting *[]){COMMON_SETTINGS, SCOPE_SETTINGS, type->settings, NULL},
                         for_sending))
        return NULL;
    Channel *channel = g_new(Channel, 1);
    *channel = (Channel){.type = type,
                         .name = section->name,
                         .section = section,
                         .scope = scope_of_section(section),
                         .component = g_strconcat(COMPONENT_CHANNEL_PREFIX, section->name, NULL),
                         .show_values = section_flag(section, "show_values")};
    read_routing(channel);
    if (for_sending && type->open)
        type->open(channel);
    return channel;
}

void channel_free(Channel *channel)
{
    if (channel->state)
        channel->type->free_state(channel->state);
    scope_free(channel->scope);
    g_free(channel->component);
    g_free(channel->memory);
    g_free(channel);
}

Channel *channel_named(const GPtrArray *channels, const char *name)
{
    for (guint i = 0; i < channels->len; i++)
        if (text_equal_folded(((Channel *)channels->pdata[i])->name, name))
            return channels->pdata[i];
    return NULL;
}

static bool has_own_routing(const Channel *channel)
{
    for (const Setting *setting = SCOPE_SETTINGS; setting->key; setting++)
        if (section_text(channel->section, setting->key))
            return true;
    return section_text(channel->section, "notify") != NULL;
}

/* Channels that stand behind each other in a ring are all in front, too. */
static bool is_in_ring(const Channel *channel, guint longest)
{
    const Channel *next = channel->fallback;
    for (guint i = 0; next && next != channel && i < longest; i++)
        next = next->fallback;
    return next == channel;
}

void channels_link(GPtrArray *channels)
{
    for (guint i = 0; i < channels->len; i++) {
        Channel *channel = channels->pdata[i];
        const char *name = section_text(channel->section, "fallback");
        channel->fallback = name ? channel_named(channels, name) : NULL;
        if (name && (!channel->fallback || channel->fallback == channel))
            section_fault(channel->section, "fallback",
                          "fallback must be the name of another [channel NAME] section");
    }
    for (guint i = 0; i < channels->len; i++) {
        Channel *fallback = (Channel *)((Channel *)channels->pdata[i])->fallback;
        if (fallback)
            fallback->only_fallback =
                !has_own_routing(fallback) && !is_in_ring(fallback, channels->len);
    }
}

bool channel_is_for_people(const Channel *channel)
{
    return channel->type->digest_room > 0;
}

bool channel_wants(const Channel *channel, NotificationKind kind, const Target *target)
{
    if (channel->only_fallback || !(channel->kinds & KIND_BIT(kind)))
        return false;
    if (target->package)
        return scope_concerns(channel->scope, target);
    /* Trouble with a server concerns all of its loads. */
    return !target->server || scope_has_server(channel->scope, target->server);
}

void send_finish(Send *send, SendResult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    send->result = result;
    send->problem = mask_text(problem, MASK_CREDENTIALS);
}

void send_delivered(Send *send)
{
    send->result = SEND_DELIVERED;
}

void send_failed(Send *send, const HttpReply *reply, const char *advice)
{
    send->wait_ms = MAX(send->wait_ms, reply->retry_after_ms);
    if (http_worth_retrying(reply))
        send_finish(send, SEND_RETRY, "%s", reply->problem);
    else if (reply->status < 400)
        send_finish(send, SEND_RETRY, "%s (" HTTP_MISSED_ADVICE ")", reply->problem);
    else
        send_finish(send, SEND_REFUSED, "%s (%s)", reply->problem,
                    http_missed_api(reply) ? HTTP_MISSED_ADVICE : advice);
}

void send_await(Send *send)
{
    while (send->result == SEND_UNFINISHED)
        http_wait(send->http, SECOND_MS);
}

void send_clear(Send *send)
{
    g_clear_pointer(&send->problem, g_free);
    g_clear_pointer(&send->editable_as, g_free);
}

static void mark_withdrawn(void *send)
{
    ((Send *)send)->is_withdrawn = true;
}

void send_request(Send *send, HttpRequest request, HttpDone done)
{
    request.queue = send->queue;
    request.on_withdrawal = mark_withdrawn;
    request.ca_file = section_text(send->channel->section, "ca_file");
    http_start(send->http, &request, done, send);
}
