/* Hours and days counted from 1970, in no time zone. */
#pragma once

#include <glib.h>

enum { DAY_HOURS = 24, WEEK_HOURS = 7 * DAY_HOURS };

/* In 1900 and 9997. */
enum { FIRST_DAY = -25567, FINAL_DAY = 2932000 };

/* The days on which the work of closing a month may fall. */
typedef enum { LAST_WORKING_DAY, FIRST_OF_MONTH, FIRST_WORKING_DAY, TURN_DAYS } TurnDay;

GDate calendar_date(int day);

/* Never negative, whatever the time. */
int calendar_hour(gint64 wall_ms);

/* Months have consecutive numbers. */
int calendar_month(int day);

/* At the turn with which the month begins. */
int calendar_turn_day(int month, TurnDay which);
