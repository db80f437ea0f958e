#include "agent/channels/mail_message.h"

#include "agent/base/text.h"
#include "agent/channels/plain_text.h"
#include "agent/notifications/notification_text.h"

#include <string.h>

#define CRLF "\r\n"

/* An encoded word of this many bytes keeps a header's line within 76 columns. The file stays under
 * the 10 MB that the strictest common servers take, also in base64. */
enum { SUBJECT_LIMIT = 250, WORD_BYTES = 39, FILE_BYTES = 4 << 20, FILE_STEM_LIMIT = 40 };

/* Outlook lays out only tables, ignores max-width, and takes no font from outside a cell. */
#define FONT "font-family:'Segoe UI',Helvetica,Arial,sans-serif;"
#define CELL "padding:5px 0;font-size:14px;line-height:20px;vertical-align:top;" FONT
#define WRAP "overflow-wrap:anywhere;word-break:break-word;"

static const char PAGE_START[] =
    "<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\">"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">"
    "<meta name=\"format-detection\" content=\"telephone=no,date=no,address=no\"></head>\n"
    "<body style=\"margin:0;padding:16px;background:#ffffff;color:#1f2328\">\n"
    "<table role=\"presentation\" width=\"100%\" cellpadding=\"0\" cellspacing=\"0\" "
    "style=\"max-width:720px\">\n";
static const char PAGE_END[] = "</table>\n</body></html>\n";

static const char *const LINE_STYLES[] = {
    [LINE_TITLE] = "padding:0 0 10px;font-size:20px;line-height:26px;font-weight:bold;"
                   "border-bottom:2px solid #d0d7de;" FONT WRAP,
    [LINE_PLAIN] = CELL WRAP,
    [LINE_LINK] = CELL WRAP,
    [LINE_QUOTE] = "padding:5px 8px;font-size:13px;line-height:20px;background:#f3f4f6;"
                   "font-family:Consolas,Menlo,monospace;" WRAP,
    [LINE_ITEM] = CELL WRAP "padding:1px 0",
};

static void append_row(GString *html, const NotificationLine *line, const char *icon,
                       bool after_label)
{
    const bool is_item = line->style == LINE_ITEM;
    g_autofree char *label = g_markup_escape_text(line->label ? line->label : "", -1);
    g_autofree char *text = g_markup_escape_text(line->text, -1);
    const bool spans = is_item ? !after_label : !line->label;
    g_string_append(html, "<tr>");
    if (!spans)
        g_string_append_printf(
            html, "<td width=\"96\" style=\"" CELL "padding-right:12px;color:#59636e\">%s</td>",
            is_item ? "" : label);
    g_string_append_printf(html, "<td%s style=\"%s\">%s", spans ? " colspan=\"2\"" : "",
                           LINE_STYLES[line->style], icon);
    if (is_item)
        g_string_append_printf(html, "• %s%s", label, *label ? ": " : "");
    if (line->style == LINE_LINK)
        g_string_append_printf(html, "<a href=\"%s\">%s</a></td></tr>\n", text, text);
    else
        g_string_append_printf(html, "%s</td></tr>\n", text);
}

static char *html_of(const GArray *lines, const char *icon)
{
    GString *html = g_string_new(PAGE_START);
    bool after_label = false;
    for (guint i = 0; i < lines->len; i++) {
        const NotificationLine *line = &g_array_index(lines, NotificationLine, i);
        append_row(html, line, i ? "" : icon, after_label);
        after_label = line->style == LINE_ITEM ? after_label : line->label != NULL;
    }
    return g_string_free(g_string_append(html, PAGE_END), FALSE);
}

/* Whatever breaks its lines had, each now follows `indent` and ends in CRLF. */
static void append_lines(GString *out, const char *indent, const char *text)
{
    g_autoptr(GString) unified = g_string_new(text);
    g_string_replace(unified, CRLF, "\n", 0);
    g_auto(GStrv) lines = g_strsplit_set(g_strchomp(unified->str), "\r\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *clean = text_one_line(*line);
        g_string_append_printf(out, "%s%s" CRLF, *clean ? indent : "", clean);
    }
}

static char *text_of(const Notification *notification, const char *own_text)
{
    GString *text = g_string_new(NULL);
    if (own_text) {
        append_lines(text, "", own_text);
        return g_string_free(text, FALSE);
    }
    g_auto(GStrv) lines = plain_text_lines(notification);
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "%s" CRLF "%s", *line, line == lines ? CRLF : "");
    return g_string_free(text, FALSE);
}

static void append_field(GString *file, const char *lead, const char *text)
{
    g_autofree char *line = text_one_line(text ? text : "(not known)");
    g_string_append_printf(file, "%s%s" CRLF, lead, line);
}

static void append_error(GString *file, int number, const cJSON *error)
{
    const char *source = json_text(error, "source");
    const char *message = json_text(error, "message");
    g_autofree char *time = json_local_time(error, "at");
    g_string_append_printf(file, CRLF "%d." CRLF, number);
    append_field(file, "Package: ", json_text(error, "package"));
    append_field(file, "Source:  ", source ? source : json_text(error, "package"));
    append_field(file, "Time:    ", time);
    g_string_append(file, "Message:" CRLF);
    append_lines(file, "    ", message ? message : "");
}

/* Older Notepads need the byte order mark and CRLF. */
static char *file_of(const Notification *notification, const char *title)
{
    const cJSON *errors = notification->errors;
    GString *file = g_string_new("\uFEFF");
    append_field(file, "", title);
    int listed = 0;
    for (const cJSON *error = errors->child; error && file->len < FILE_BYTES; error = error->next)
        append_error(file, ++listed, error);
    const gint64 left_out =
        cJSON_GetArraySize(errors) - listed + MAX(notification->omitted_error_count, 0);
    if (left_out)
        g_string_append_printf(file, CRLF "Errors not listed here: %" G_GINT64_FORMAT CRLF,
                               left_out);
    return g_string_free(file, FALSE);
}

static char *file_name_of(const char *package)
{
    const char *name = package ? package : "";
    const gsize length = strlen(name);
    const bool is_simple = length && length <= FILE_STEM_LIMIT &&
                           strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS " ._-") == length;
    return is_simple ? g_strdup_printf("%s-errors.txt", name) : g_strdup("errors.txt");
}

/* As it is if it matches `plain`; else as RFC 2047 words, each of whole characters. */
static char *header_text(const char *text, const char *plain)
{
    g_autofree char *line = text_one_line(text);
    g_autofree char *shown = text_cut(line, SUBJECT_LIMIT);
    if (g_regex_match_simple(plain, shown, 0, 0) && !text_contains(shown, "=?"))
        return g_steal_pointer(&shown);
    GString *words = g_string_new(NULL);
    for (const char *start = shown, *end = shown; *start; start = end) {
        while (*end && g_utf8_next_char(end) - start <= WORD_BYTES)
            end = g_utf8_next_char(end);
        g_autofree char *encoded = g_base64_encode((const guchar *)start, end - start);
        g_string_append_printf(words, "%s=?UTF-8?B?%s?=", words->len ? CRLF " " : "", encoded);
    }
    return g_string_free(words, FALSE);
}

/* strftime would name days and months in the user's language. */
static char *date_header(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *rest = g_date_time_format(now, "%Y %H:%M:%S +0000");
    const gsize day = g_date_time_get_day_of_week(now) - 1, month = g_date_time_get_month(now) - 1;
    return g_strdup_printf("Date: %.3s, %02d %.3s %s", &"MonTueWedThuFriSatSun"[3 * day],
                           g_date_time_get_day_of_month(now),
                           &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * month], rest);
}

static char *id_header(const char *header, const char *digest, const MailAccount *account)
{
    return g_strdup_printf("%s: <etlrelay.%s%s>", header, digest, strchr(account->sender, '@'));
}

static GStrv headers_of(const Notification *notification, const char *title,
                        const MailAccount *account, const char *channel)
{
    const char *incident = notification->incident;
    g_autofree char *subject = header_text(title, "^[ -~]*$");
    g_autofree char *name =
        header_text(*account->sender_name ? account->sender_name : "etlrelay", "^[A-Za-z0-9 _-]*$");
    g_autofree char *to = g_strjoinv("," CRLF " ", account->recipients);
    g_autofree char *id = text_digest("notice", notification->id, channel, NULL);
    GPtrArray *headers = g_ptr_array_new();
    g_ptr_array_add(headers, date_header());
    g_ptr_array_add(headers, g_strdup_printf("From: %s <%s>", name, account->sender));
    g_ptr_array_add(headers, g_strconcat("To: ", to, NULL));
    g_ptr_array_add(headers, g_strconcat("Subject: ", subject, NULL));
    g_ptr_array_add(headers, id_header("Message-ID", id, account));
    /* Any mail of an incident may be the first to arrive, so all answer one that is never sent. */
    if (incident) {
        g_autofree char *thread = text_digest("incident", incident, NULL);
        g_ptr_array_add(headers, id_header("In-Reply-To", thread, account));
        g_ptr_array_add(headers, id_header("References", thread, account));
    }
    g_ptr_array_add(headers, g_strdup("Auto-Submitted: auto-generated"));
    g_ptr_array_add(headers, g_strdup("X-Auto-Response-Suppress: OOF, AutoReply"));
    g_ptr_array_add(headers, NULL);
    return (GStrv)g_ptr_array_free(headers, FALSE);
}

Mail *mail_from_notification(const Notification *notification, const MailAccount *account,
                             const char *channel)
{
    g_autoptr(GArray) lines = notification_format_lines(notification);
    const char *own_html = notification->html;
    const char *own_title = own_html ? notification->title : NULL;
    const char *title = own_title ? own_title : g_array_index(lines, NotificationLine, 0).text;
    Mail *mail = g_new(Mail, 1);
    *mail = (Mail){.headers = headers_of(notification, title, account, channel),
                   .text = text_of(notification, own_html ? notification->text : NULL),
                   .html = own_html ? g_strdup(own_html)
                                    : html_of(lines, notification_get_icon(notification))};
    if (json_at(notification->errors, "0")) {
        mail->file_name = file_name_of(notification->package);
        mail->file = file_of(notification, title);
    }
    return mail;
}

void mail_free(Mail *mail)
{
    g_strfreev(mail->headers);
    g_free(mail->text);
    g_free(mail->html);
    g_free(mail->file_name);
    g_free(mail->file);
    g_free(mail);
}
