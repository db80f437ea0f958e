/* What the text of a schedule says about the calendar and the clock face, in no time zone. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { DAY_MINUTES = 24 * 60, LAST_DAY = 32 };

#define BIT(number) (G_GUINT64_CONSTANT(1) << (number))

typedef struct {
    /* From the midnight that begins a chosen day; a window may reach into the next. */
    bool minutes[2 * DAY_MINUTES];
    guint64 weekdays; /* Sunday is bit 0 */
    guint64 days;     /* of the month, and LAST_DAY */
    guint64 months;
    bool either_day; /* a weekday or a day of the month is enough, as in cron */
    bool is_interval;
} Timetable;

/* Fills a zeroed timetable. */
bool schedule_text_read(const char *text, Timetable *table, GError **error);
