#include "agent/channels/plain_text.h"

char *plain_text_lead(const Notification *notification, const NotificationLine *line)
{
    return g_strconcat(line->style == LINE_TITLE ? notification_get_icon(notification) : "",
                       line->style == LINE_ITEM ? "• " : "", line->label ? line->label : "",
                       line->label ? ": " : "", NULL);
}

GStrv plain_text_lines(const Notification *notification)
{
    g_autoptr(GArray) lines = notification_format_lines(notification);
    GStrv texts = g_new0(char *, lines->len + 1);
    for (guint i = 0; i < lines->len; i++) {
        const NotificationLine *line = &g_array_index(lines, NotificationLine, i);
        g_autofree char *lead = plain_text_lead(notification, line);
        texts[i] = g_strconcat(lead, line->text, NULL);
    }
    return texts;
}

char *plain_text_escape(const char *text)
{
    GString *escaped = g_string_new(text);
    g_string_replace(escaped, "&", "&amp;", 0);
    g_string_replace(escaped, "<", "&lt;", 0);
    g_string_replace(escaped, ">", "&gt;", 0);
    return g_string_free(escaped, FALSE);
}
