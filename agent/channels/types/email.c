/* Mails notifications through an SMTP server. A notification is delivered once every recipient has
 * it. */
#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/channels/access_token.h"
#include "agent/channels/channel.h"
#include "agent/channels/mail_message.h"
#include "agent/channels/mail_receipts.h"

/* The pace is that of Microsoft 365. Gmail hides what follows 100 KB of HTML, and escaping can make
 * six bytes of a character. */
enum { MAILS_PER_MINUTE = 30, DIGEST_ROOM = 12000 };

/* Longer than greylisting lasts. Then a full mailbox stops holding up the notifications behind it.
 */
#define LONGEST_DEFERRAL_MS (15 * MINUTE_MS)

typedef struct {
    MailAccount account;
    AccessToken token;

    /* Of the send in flight. */
    GStrv recipients;
    bool probing;
    bool token_is_new;
} Mailer;

static void open_channel(Channel *channel)
{
    Mailer *mailer = g_new0(Mailer, 1);
    mail_account_read(&mailer->account, channel->section);
    channel->state = mailer;
    channel->per_minute = MAILS_PER_MINUTE;
}

static void free_mailer(gpointer state)
{
    Mailer *mailer = state;
    mail_account_clear(&mailer->account);
    g_free(mailer->token.text);
    g_strfreev(mailer->recipients);
    g_free(mailer);
}

static bool is_temporary(const SmtpAnswer *answer)
{
    return answer->code / 100 == 4;
}

static void conclude_recipients(Send *send, const SmtpAnswer *answers)
{
    const Mailer *mailer = send->channel->state;
    const char *id = send->notification->id;
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    g_autoptr(GString) refusals = g_string_new(NULL);
    bool may_pass = false;
    for (guint i = 0; mailer->recipients[i]; i++) {
        may_pass |= is_temporary(&answers[i]);
        if (answers[i].code / 100 == 2)
            g_ptr_array_add(reached, mailer->recipients[i]);
        else
            g_string_append_printf(refusals, "%s%s: %s", refusals->len ? "; " : "",
                                   mailer->recipients[i], answers[i].words);
    }
    if (!refusals->len) {
        mail_receipts_forget(&send->channel->memory, id);
        send_delivered(send);
        return;
    }
    const gint64 since_ms =
        mailer->probing ? NO_NUMBER : mail_receipts_add(&send->channel->memory, id, reached);
    const bool others_have_it = since_ms != NO_NUMBER;
    send->reached_some = others_have_it;
    may_pass &= !others_have_it || clock_wall_ms() - since_ms < LONGEST_DEFERRAL_MS;
    send_finish(send, may_pass ? SEND_RETRY : SEND_REFUSED, "refused for %s (%s%s)", refusals->str,
                others_have_it ? "the others have the mail; " : "",
                may_pass ? "this may pass"
                         : "check to, and that the server relays for this sender");
}

static const char *advice_for(const MailAccount *account, const SmtpReply *reply)
{
    if (text_contains(reply->problem.words, "5.7.30") ||
        text_contains(reply->problem.words, "basic authentication is disabled"))
        return "Microsoft 365 takes no password here; use auth = oauth2";
    if (reply->problem.code == 530 && account->auth == AUTH_NONE)
        return "this server wants a login or encryption; check auth and security";
    switch (reply->outcome) {
    case SMTP_NO_STARTTLS:
        return "check port, or set security = tls; security = none sends in the clear";
    case SMTP_NO_LOGIN:
        return "check port and auth; auth = none is for a relay that needs no login";
    case SMTP_LOGIN_REFUSED:
        return account->auth == AUTH_OAUTH2
                   ? "the app needs SMTP.SendAsApp and access to user's mailbox, with SMTP AUTH on"
                   : "check user and password; Gmail needs an app password";
    case SMTP_TURNED_AWAY:
        return "ask the server's administrator to admit this machine";
    default:
        return "check from, that user may send as it, and the server's limits";
    }
}

static void conclude_failure(Send *send, const SmtpReply *reply)
{
    const Mailer *mailer = send->channel->state;
    const char *words = reply->problem.words;
    if (!words)
        words = reply->outcome == SMTP_NO_STARTTLS ? "the server offers no STARTTLS"
                                                   : "the server offers no login of this kind";
    if (reply->outcome == SMTP_BROKEN_OFF || is_temporary(&reply->problem))
        send_finish(send, SEND_RETRY, "%s", words);
    else
        send_finish(send, SEND_REFUSED, "%s (%s)", words, advice_for(&mailer->account, reply));
}

static void request_token(Send *send);

static void on_reply(void *context, const SmtpReply *reply)
{
    Send *send = context;
    const Mailer *mailer = send->channel->state;
    if (reply->outcome == SMTP_TAKEN)
        conclude_recipients(send, reply->recipients);
    else if (reply->outcome == SMTP_LOGIN_REFUSED && mailer->token.text && !mailer->token_is_new)
        request_token(send);
    else
        conclude_failure(send, reply);
}

static void submit(Send *send)
{
    const Channel *channel = send->channel;
    const Mailer *mailer = channel->state;
    const MailAccount *account = &mailer->account;
    g_autoptr(Mail) mail =
        mailer->probing ? NULL : mail_from_notification(send->notification, account, channel->name);
    smtp_start(send->http,
               &(SmtpRequest){.url = account->url,
                              .encrypted = account->encrypted,
                              .ca_file = section_text(channel->section, "ca_file"),
                              .user = account->user,
                              .password = account->password,
                              .token = mailer->token.text,
                              .sender = account->sender,
                              .recipients = mailer->recipients,
                              .mail = mail},
               on_reply, send);
}

static void on_token(void *context, const HttpReply *reply)
{
    Send *send = context;
    Mailer *mailer = send->channel->state;
    mailer->token_is_new = true;
    if (access_token_take(&mailer->token, reply->json))
        submit(send);
    else
        send_failed(send, reply,
                    "check tenant_id and client_id, and that client_secret is the secret's value "
                    "and has not expired");
}

static void request_token(Send *send)
{
    const MailAccount *account = &((Mailer *)send->channel->state)->account;
    send_request(send, (HttpRequest){.url = account->token_url, .body = account->token_form},
                 on_token);
}

static void begin(Send *send, bool probing)
{
    Channel *channel = send->channel;
    Mailer *mailer = channel->state;
    mailer->probing = probing;
    mailer->token_is_new = false;
    g_strfreev(mailer->recipients);
    mailer->recipients =
        mail_receipts_missing(channel->memory, send->notification->id, mailer->account.recipients);
    /* Those who lacked it may since have been taken off the list. */
    if (!*mailer->recipients)
        conclude_recipients(send, NULL);
    else if (mailer->account.auth == AUTH_OAUTH2 && !access_token_is_fresh(&mailer->token))
        request_token(send);
    else
        submit(send);
}

static void send_notification(Send *send)
{
    begin(send, false);
}

static void probe(Send *send)
{
    begin(send, true);
}

const ChannelType email_channel = {
    .name = "email",
    .settings = MAIL_SETTINGS,
    .kinds = KINDS_ALL,
    .wants_errors = true,
    .digest_room = DIGEST_ROOM,
    .at_once = 1,
    .open = open_channel,
    .free_state = free_mailer,
    .send = send_notification,
    .probe = probe,
};
