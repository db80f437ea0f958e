/* libcurl blocks while it awaits the answer to a mail's body and to QUIT, even on a multi handle,
 * so each mail gets a thread. Its result names neither a refused recipient nor a skipped login, so
 * the outcome is read from the server's answers. */
#include "agent/http/smtp.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/http/easy.h"
#include "agent/masking/mask.h"

#include <string.h>

enum { LOGGED_IN = 235, SEND_BODY = 354, KEPT_ANSWER_BYTES = 8192, ANSWER_LIMIT = 400 };

/* Servers delay their greeting on purpose, and scan a body before they answer it. */
#define LOGIN_TIMEOUT_MS (30 * SECOND_MS)
#define MAIL_TIMEOUT_MS (2 * MINUTE_MS)

typedef struct {
    CURL *easy;
    struct curl_slist *recipients;
    struct curl_slist *headers;
    curl_mime *mime; /* NULL for a probe */
    guint recipient_count;
    bool needs_login;
    GStrv secrets;
    SmtpDone done;
    void *context;

    const gint *abandoned;
    gint64 give_up_ms;
    GString *answer; /* whose last line has not come yet */
    bool greeted;
    bool logged_in;
    SmtpAnswer refusal; /* before MAIL */
    bool reached_mail;
    GArray *answers; /* to MAIL, each RCPT, DATA and the body */
    CURLcode result;
    char network_error[CURL_ERROR_SIZE];
} Session;

static void clear_answer(gpointer answer)
{
    g_free(((SmtpAnswer *)answer)->words);
    *(SmtpAnswer *)answer = (SmtpAnswer){0};
}

static void session_free(gpointer data)
{
    Session *session = data;
    curl_mime_free(session->mime);
    curl_slist_free_all(session->recipients);
    curl_slist_free_all(session->headers);
    g_strfreev(session->secrets);
    g_string_free(session->answer, TRUE);
    clear_answer(&session->refusal);
    g_array_unref(session->answers);
    g_free(session);
}

static SmtpOutcome outcome_of_answers(const Session *session)
{
    const SmtpAnswer *answers = (const SmtpAnswer *)session->answers->data;
    const guint count = session->answers->len, data = 1 + session->recipient_count;
    if (count && answers[0].code / 100 != 2)
        return SMTP_SENDER_REFUSED;
    if (count < data)
        return SMTP_BROKEN_OFF;
    bool any_recipient = false;
    for (guint i = 1; i < data; i++)
        any_recipient |= answers[i].code / 100 == 2;
    if (!any_recipient || !session->mime)
        return SMTP_TAKEN;
    if (count > data && answers[data].code != SEND_BODY)
        return SMTP_MAIL_REFUSED;
    if (count <= data + 1)
        return SMTP_BROKEN_OFF;
    return answers[data + 1].code / 100 == 2 ? SMTP_TAKEN : SMTP_MAIL_REFUSED;
}

static bool is_decided(const Session *session)
{
    return outcome_of_answers(session) != SMTP_BROKEN_OFF;
}

static SmtpAnswer take_answer(Session *session, int code)
{
    for (char **secret = session->secrets; *secret; secret++)
        g_string_replace(session->answer, *secret, MASK_MARK, 0);
    g_autofree char *valid = g_utf8_make_valid(session->answer->str, -1);
    g_autofree char *line = text_one_line(valid);
    g_autofree char *shown = text_cut(line, ANSWER_LIMIT);
    g_string_truncate(session->answer, 0);
    return (SmtpAnswer){.code = code, .words = g_strdup_printf("SMTP %d%s", code, shown)};
}

static void keep_answer(Session *session, SmtpAnswer answer)
{
    session->greeted = true;
    session->logged_in |= answer.code == LOGGED_IN;
    /* A refused EHLO is made good by HELO. */
    if (answer.code == 250)
        clear_answer(&session->refusal);
    if (session->reached_mail)
        g_array_append_val(session->answers, answer);
    else if (answer.code >= 400 && !session->refusal.code)
        session->refusal = answer;
    else
        clear_answer(&answer);
}

static size_t on_line(char *bytes, size_t size G_GNUC_UNUSED, size_t count, void *data)
{
    Session *session = data;
    g_autofree char *line = g_strchomp(g_strndup(bytes, count));
    if (is_decided(session) || strspn(line, "0123456789") != 3)
        return count;
    if (line[3] && session->answer->len < KEPT_ANSWER_BYTES)
        g_string_append_printf(session->answer, " %s", line + 4);
    if (line[3] == '-')
        return count;
    keep_answer(session, take_answer(session, (int)g_ascii_strtoll(line, NULL, 10)));
    if (!is_decided(session))
        return count;
    /* Only QUIT is left, and its answer changes nothing. */
    session->give_up_ms = clock_steady_ms() + SECOND_MS / 2;
    return session->mime ? count : 0;
}

static int before_mail(void *data, char *remote G_GNUC_UNUSED, char *local G_GNUC_UNUSED,
                       int remote_port G_GNUC_UNUSED, int local_port G_GNUC_UNUSED)
{
    Session *session = data;
    session->reached_mail = session->logged_in || !session->needs_login;
    return session->reached_mail ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

/* libcurl calls this each second, also where it blocks. */
static int should_give_up(void *data, curl_off_t to_get G_GNUC_UNUSED, curl_off_t got G_GNUC_UNUSED,
                          curl_off_t to_send G_GNUC_UNUSED, curl_off_t sent G_GNUC_UNUSED)
{
    const Session *session = data;
    return g_atomic_int_get(session->abandoned) || clock_steady_ms() > session->give_up_ms;
}

static void converse(void *job, const gint *abandoned)
{
    Session *session = job;
    session->abandoned = abandoned;
    session->give_up_ms = clock_steady_ms() + MAIL_TIMEOUT_MS + 2 * SECOND_MS;
    session->result = curl_easy_perform(session->easy);
    curl_easy_cleanup(session->easy);
}

static SmtpOutcome outcome_before_mail(const Session *session)
{
    if (session->result == CURLE_USE_SSL_FAILED)
        return SMTP_NO_STARTTLS;
    if (session->result == CURLE_LOGIN_DENIED)
        return session->refusal.code ? SMTP_LOGIN_REFUSED : SMTP_NO_LOGIN;
    if (session->result == CURLE_ABORTED_BY_CALLBACK)
        return SMTP_NO_LOGIN;
    return session->refusal.code ? SMTP_TURNED_AWAY : SMTP_BROKEN_OFF;
}

static char *describe_break(const Session *session)
{
    g_autofree char *problem =
        easy_problem(session->result, session->network_error, "host and port");
    const bool maybe_mismatched = session->result == CURLE_SSL_CONNECT_ERROR ||
                                  session->result == CURLE_OPERATION_TIMEDOUT ||
                                  session->result == CURLE_RECV_ERROR;
    return g_strconcat(problem,
                       maybe_mismatched && !session->greeted
                           ? " (check port and security: 465 takes tls, and 587 starttls)"
                           : NULL,
                       NULL);
}

static void conclude(void *job)
{
    const Session *session = job;
    const SmtpAnswer *answers = (const SmtpAnswer *)session->answers->data;
    SmtpReply reply = {.outcome = session->reached_mail ? outcome_of_answers(session)
                                                        : outcome_before_mail(session),
                       .problem = session->refusal};
    g_autofree char *words = describe_break(session);
    if (reply.outcome == SMTP_TAKEN)
        reply.recipients = answers + 1;
    else if (reply.outcome == SMTP_BROKEN_OFF)
        reply.problem = (SmtpAnswer){.words = words};
    else if (session->reached_mail)
        reply.problem = answers[session->answers->len - 1];
    session->done(session->context, &reply);
}

/* In base64, no line is too long and none can end the mail early. */
static curl_mimepart *add_part(curl_mime *mime, const char *type, const char *text)
{
    curl_mimepart *part = curl_mime_addpart(mime);
    curl_mime_type(part, type);
    curl_mime_data(part, text, CURL_ZERO_TERMINATED);
    curl_mime_encoder(part, "base64");
    return part;
}

static void set_mail(Session *session, const Mail *mail)
{
    for (char **header = mail->headers; *header; header++)
        session->headers = curl_slist_append(session->headers, *header);
    curl_mime *bodies = curl_mime_init(session->easy);
    add_part(bodies, "text/plain; charset=utf-8", mail->text);
    add_part(bodies, "text/html; charset=utf-8", mail->html);
    if (mail->file_name) {
        session->mime = curl_mime_init(session->easy);
        curl_mimepart *part = curl_mime_addpart(session->mime);
        curl_mime_subparts(part, bodies);
        curl_mime_type(part, "multipart/alternative");
        curl_mime_filename(add_part(session->mime, "text/plain; charset=utf-8", mail->file),
                           mail->file_name);
    } else {
        session->mime = bodies;
        session->headers =
            curl_slist_append(session->headers, "Content-Type: multipart/alternative");
    }
    curl_easy_setopt(session->easy, CURLOPT_HTTPHEADER, session->headers);
    curl_easy_setopt(session->easy, CURLOPT_MIMEPOST, session->mime);
}

static void set_login(CURL *easy, const SmtpRequest *request)
{
    curl_easy_setopt(easy, CURLOPT_USERNAME, request->user);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, request->password);
    curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, request->token);
    /* Left to choose, libcurl tries Kerberos on Exchange, and gives up when it has no ticket. */
    curl_easy_setopt(easy, CURLOPT_LOGIN_OPTIONS,
                     request->token ? "AUTH=XOAUTH2" : "AUTH=PLAIN;AUTH=LOGIN");
}

static void add_encoded(GStrvBuilder *secrets, char *login)
{
    const gsize length = strlen(login);
    g_autofree char *sent = g_strdelimit(login, "\n", '\0');
    g_autofree char *encoded = g_base64_encode((const guchar *)sent, length);
    g_strv_builder_add(secrets, encoded);
}

/* A server may quote a line that it did not understand. */
static GStrv secrets_of(const SmtpRequest *request)
{
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    if (request->password) {
        add_encoded(secrets, g_strdup_printf("\n%s\n%s", request->user, request->password));
        add_encoded(secrets, g_strdup(request->password));
    }
    if (request->token) {
        add_encoded(secrets,
                    g_strdup_printf("user=%s\1auth=Bearer %s\1\1", request->user, request->token));
        g_strv_builder_add(secrets, request->token);
    }
    return g_strv_builder_end(secrets);
}

void smtp_start(Http *http, const SmtpRequest *request, SmtpDone done, void *context)
{
    static const HttpAside STEPS = {.work = converse, .done = conclude, .free = session_free};
    Session *session = g_new(Session, 1);
    *session = (Session){.recipient_count = g_strv_length(request->recipients),
                         .needs_login = request->user,
                         .secrets = secrets_of(request),
                         .done = done,
                         .context = context,
                         .answer = g_string_new(NULL),
                         .answers = g_array_new(FALSE, FALSE, sizeof(SmtpAnswer))};
    g_array_set_clear_func(session->answers, clear_answer);
    for (char **recipient = request->recipients; *recipient; recipient++)
        session->recipients = curl_slist_append(session->recipients, *recipient);
    CURL *easy = session->easy = easy_new(request->url, request->ca_file, session->network_error);
    curl_easy_setopt(easy, CURLOPT_USE_SSL,
                     (long)(request->encrypted ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    curl_easy_setopt(easy, CURLOPT_MAIL_FROM, request->sender);
    curl_easy_setopt(easy, CURLOPT_MAIL_RCPT, session->recipients);
    curl_easy_setopt(easy, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)LOGIN_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)MAIL_TIMEOUT_MS);
    /* So that QUIT is part of the transfer, which can be given up. */
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_line);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, session);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, before_mail);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, session);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, should_give_up);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, session);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    if (request->user)
        set_login(easy, request);
    if (request->mail)
        set_mail(session, request->mail);
    else
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
    http_start_aside(http, &STEPS, session);
}
