/* Posts each notification as JSON, by the Standard Webhooks specification. */
#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/channels/channel.h"

#include <string.h>

#define SECRET_PREFIX "whsec_"
#define RETIRED "the receiver has retired this url"

enum { SHORTEST_KEY = 24, LONGEST_KEY = 64, SHA256_BYTES = 32 };

static const Setting SETTINGS[] = {
    {"url", SETTING_URL, .required = true, .secret = true},
    {"secret", .secret = true, .pattern = "^(" SECRET_PREFIX ")?[A-Za-z0-9+/]+={0,2}$",
     .expects = SECRET_PREFIX " and base64; make one with: echo " SECRET_PREFIX
                              "$(openssl rand -base64 32)"},
    {0},
};

static void open_channel(Channel *channel)
{
    const char *secret = section_text(channel->section, "secret");
    if (!secret)
        return;
    /* GLib drops a last group that lacks its padding. */
    g_autofree char *padded = g_strconcat(
        secret + (g_str_has_prefix(secret, SECRET_PREFIX) ? sizeof SECRET_PREFIX - 1 : 0),
        "==", NULL);
    gsize length = 0;
    g_autofree guchar *key = g_base64_decode(padded, &length);
    if (length < SHORTEST_KEY || length > LONGEST_KEY)
        section_fault(channel->section, "secret", "secret must be %d to %d bytes, as %s",
                      SHORTEST_KEY, LONGEST_KEY, SETTINGS[1].expects);
    else
        channel->state = g_hmac_new(G_CHECKSUM_SHA256, key, length);
}

static char *signature_header(const GHmac *keyed, const char *id, const char *timestamp,
                              const char *body)
{
    g_autoptr(GHmac) hmac = g_hmac_copy(keyed);
    const char *parts[] = {id, ".", timestamp, ".", body};
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        g_hmac_update(hmac, (const guchar *)parts[i], -1);
    guint8 digest[SHA256_BYTES];
    gsize length = sizeof digest;
    g_hmac_get_digest(hmac, digest, &length);
    g_autofree char *encoded = g_base64_encode(digest, length);
    return g_strconcat("webhook-signature: v1,", encoded, NULL);
}

/* The channel's memory is this digest from a 410 until a retry succeeds. */
static char *url_digest(const Channel *channel)
{
    return text_digest(section_text(channel->section, "url"), NULL);
}

/* The specification has every other status retried, a redirect and a 4xx too. */
static void on_reply(void *context, const HttpReply *reply)
{
    Send *send = context;
    send->wait_ms = reply->retry_after_ms;
    if (http_succeeded(reply)) {
        text_replace(&send->channel->memory, NULL);
        send_delivered(send);
    } else if (reply->status == 410) {
        text_replace(&send->channel->memory, url_digest(send->channel));
        send_finish(send, SEND_REFUSED, "%s (" RETIRED ")", reply->problem);
    } else {
        send_finish(send, SEND_RETRY, "%s%s", reply->problem,
                    reply->status / 100 == 3 ? " (set url to where it redirects)" : "");
    }
}

static void send_notification(Send *send)
{
    const Channel *channel = send->channel;
    g_autofree char *digest = channel->memory && !send->tried_before ? url_digest(channel) : NULL;
    if (digest && strcmp(digest, channel->memory) == 0) {
        send_finish(send, SEND_REFUSED, "not sent after an HTTP 410 (" RETIRED ")");
        return;
    }
    const char *id = send->json ? send->json_id : send->notification->id;
    g_autofree char *formatted = send->json ? NULL : notification_format_json(send->notification);
    const char *body = send->json ? send->json : formatted;
    g_autofree char *timestamp = g_strdup_printf("%" G_GINT64_FORMAT, clock_wall_ms() / SECOND_MS);
    g_autofree char *id_header = g_strconcat("webhook-id: ", id, NULL);
    g_autofree char *time_header = g_strconcat("webhook-timestamp: ", timestamp, NULL);
    g_autofree char *signature =
        channel->state ? signature_header(channel->state, id, timestamp, body) : NULL;
    const char *url = section_text(channel->section, "url");
    send_request(send,
                 (HttpRequest){.url = url,
                               .secret_url = true,
                               .body = body,
                               .headers = {HTTP_JSON, id_header, time_header, signature}},
                 on_reply);
}

static void probe(Send *send)
{
    send_request(
        send,
        (HttpRequest){.url = section_text(send->channel->section, "url"), .connect_only = true},
        on_reply);
}

const ChannelType webhook_channel = {
    .name = "webhook",
    .settings = SETTINGS,
    .kinds = KINDS_ALL,
    .takes_json = true,
    .is_delivered_on_2xx = true,
    .at_once = 16,
    .open = open_channel,
    .free_state = (GDestroyNotify)g_hmac_unref,
    .send = send_notification,
    .probe = probe,
};
