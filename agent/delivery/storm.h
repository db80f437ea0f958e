/* Decides when notifications that are alike stop going out one by one to a channel that people
 * read. */
#pragma once

#include "agent/notifications/notification.h"

typedef struct {
    gint64 notification_count;
    gint64 round_count;
    gint64 round_ends_ms;
    gint64 updated_ms;
} Storm;

/* The keys of the storms that the notification can be part of, the narrowest first. */
GStrv storm_list_keys(const Notification *notification);

/* Counts the notification in. Returns how long it waits for a digest, or NO_NUMBER if this storm
 * lets it go out alone. */
gint64 storm_add(Storm *storm, const char *key, const Notification *notification, gint64 now_ms);
