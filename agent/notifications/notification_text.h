/* The wording of a notification, for the channels that people read. Each adds its own markup. */
#pragma once

#include "agent/notifications/notification.h"

typedef enum {
    LINE_TITLE,
    LINE_PLAIN,
    LINE_QUOTE, /* text from the failing system, best shown in a fixed font */
    LINE_ITEM,  /* one of a list under the line before */
    LINE_LINK,  /* the dashboard's address, which comes from the configuration */
} LineStyle;

typedef struct {
    LineStyle style;
    const char *label; /* may be NULL */
    char *text;        /* has no control characters */
} NotificationLine;

/* An array of NotificationLine. The title is first, and the rest in order of importance, so that a
 * channel may cut the end. */
GArray *notification_format_lines(const Notification *notification);

/* The text of the first line alone. */
char *notification_format_title(const Notification *notification);

/* With its label and indent, for a terminal. */
char *notification_line_format_plain(const NotificationLine *line);

/* "failed", "late" and so on. */
const char *notification_get_verb(const Notification *notification);

/* An emoji and a space, to put before the title. */
const char *notification_get_icon(const Notification *notification);
