/* When something is due, from the words of an operator or five fields of cron. */
#pragma once

#include <glib.h>

typedef struct Schedule Schedule;

/* `time_zone` is an IANA name, or NULL for the relay's own. */
Schedule *schedule_parse(const char *text, const char *time_zone, GError **error);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)

/* The first time strictly after, and the last at or before, in wall milliseconds.
 * NO_NUMBER only outside the years 1900 to 9997. */
gint64 schedule_next(const Schedule *schedule, gint64 after_ms);
gint64 schedule_previous(const Schedule *schedule, gint64 by_ms);
