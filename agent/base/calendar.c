#include "agent/base/calendar.h"

#include "agent/base/clock.h"

enum { JULIAN_1970 = 719163, SATURDAY = 5 };

int calendar_hour(gint64 wall_ms)
{
    /* A job due on the hour may be stamped a little before it. */
    return (int)((CLAMP(wall_ms, 0, FINAL_DAY * DAY_MS) + MINUTE_MS) / HOUR_MS);
}

GDate calendar_date(int day)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_julian(&date, day + JULIAN_1970);
    return date;
}

int calendar_month(int day)
{
    const GDate date = calendar_date(day);
    return g_date_get_year(&date) * 12 + (int)g_date_get_month(&date) - 1;
}

int calendar_turn_day(int month, TurnDay which)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, 1, month % 12 + 1, month / 12);
    int julian = (int)g_date_get_julian(&date) - (which == LAST_WORKING_DAY);
    /* Day 1 was a Monday. */
    while (which != FIRST_OF_MONTH && (julian - 1) % 7 >= SATURDAY)
        julian += which == LAST_WORKING_DAY ? -1 : 1;
    return julian - JULIAN_1970;
}
