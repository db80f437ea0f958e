/* A notification's lines as text, to which a channel adds little or no markup. */
#pragma once

#include "agent/notifications/notification_text.h"

/* What stands before a line's text: its icon, bullet and label. */
char *plain_text_lead(const Notification *notification, const NotificationLine *line);

/* Each with its lead. The first is the title. */
GStrv plain_text_lines(const Notification *notification);

/* With &, < and > as entities. Slack and Telegram do not know all of g_markup_escape_text's. */
char *plain_text_escape(const char *text);
