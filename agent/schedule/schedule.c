#include "agent/schedule/schedule.h"

#include "agent/base/calendar.h"
#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/json.h"
#include "agent/schedule/schedule_text.h"

#include <string.h>

/* Within so many days, every date falls on every weekday. */
enum { CALENDAR_CYCLE_DAYS = 28 * 366 };

struct Schedule {
    Timetable table;
    GTimeZone *zone;
    gint64 step_ms; /* of an interval; else longer than any change of the clocks */
};

static bool is_chosen_day(const Timetable *table, gint64 day)
{
    const GDate date = calendar_date((int)day);
    const bool by_weekday = table->weekdays & BIT(g_date_get_weekday(&date) % 7);
    const bool by_date = (table->days & BIT(g_date_get_day(&date))) ||
                         ((table->days & BIT(LAST_DAY)) && g_date_is_last_of_month(&date));
    return (table->months & BIT(g_date_get_month(&date))) &&
           (table->either_day ? by_weekday || by_date : by_weekday && by_date);
}

static gint64 shortest_step_ms(const Timetable *table)
{
    int step = 2 * DAY_MINUTES, previous = -step;
    for (int minute = 0; table->is_interval && minute < 2 * DAY_MINUTES; minute++) {
        if (table->minutes[minute]) {
            step = MIN(step, minute - previous);
            previous = minute;
        }
    }
    return step * MINUTE_MS;
}

static GTimeZone *find_zone(const char *name, GError **error)
{
    if (!name)
        return g_time_zone_new_local();
    if (g_ascii_strcasecmp(name, "UTC") == 0 || g_ascii_strcasecmp(name, "GMT") == 0)
        return g_time_zone_new_utc();
    /* GLib also takes paths, "EST", which has no summer, and "UTC+1", which is west of UTC. */
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    GTimeZone *zone = g_regex_match_simple("^[A-Z][A-Za-z]+(/[-+\\w]+)+$", valid, 0, 0)
                          ? g_time_zone_new_identifier(valid)
                          : NULL;
    if (zone)
        return zone;
    if (g_regex_match_simple(" time\\b|^\\(UTC", valid, G_REGEX_CASELESS, 0))
        fail(error,
             "'%s' is a Windows name for a time zone; write the IANA name, such as Europe/Berlin "
             "for W. Europe Standard Time or America/New_York for Eastern Standard Time",
             valid);
    else
        fail(error,
             "unknown time zone '%s'; write UTC or an IANA name with its capitals, such as "
             "Europe/Berlin or America/New_York (the package tzdata has them)",
             valid);
    return NULL;
}

Schedule *schedule_parse(const char *text, const char *time_zone, GError **error)
{
    g_autoptr(Schedule) schedule = g_new0(Schedule, 1);
    if (!schedule_text_read(text, &schedule->table, error))
        return NULL;
    int day = 0;
    while (day < CALENDAR_CYCLE_DAYS && !is_chosen_day(&schedule->table, day))
        day++;
    if (day == CALENDAR_CYCLE_DAYS) {
        fail(error, "the schedule never fires, as its months have no such day; "
                    "for the end of a month, write it like 'last day 23:00'");
        return NULL;
    }
    schedule->step_ms = shortest_step_ms(&schedule->table);
    schedule->zone = find_zone(time_zone, error);
    return schedule->zone ? g_steal_pointer(&schedule) : NULL;
}

void schedule_free(Schedule *schedule)
{
    if (schedule && schedule->zone)
        g_time_zone_unref(schedule->zone);
    g_free(schedule);
}

static gint64 offset_ms(const Schedule *schedule, gint64 wall_ms)
{
    const int interval =
        g_time_zone_find_interval(schedule->zone, G_TIME_TYPE_UNIVERSAL, wall_ms / SECOND_MS);
    return g_time_zone_get_offset(schedule->zone, interval) * SECOND_MS;
}

/* The same, unless the clocks go back and the time fires twice. Both rise with the local time. */
typedef struct {
    gint64 first_ms, last_ms;
} Firing;

static Firing firing_of(const Schedule *schedule, gint64 local_ms)
{
    const gint64 before = offset_ms(schedule, local_ms - DAY_MS);
    const gint64 after = offset_ms(schedule, local_ms + DAY_MS);
    gint64 by_old = local_ms - before, by_new = local_ms - after;
    const bool old_holds = before == after || offset_ms(schedule, by_old) == before;
    const bool new_holds = before == after || offset_ms(schedule, by_new) == after;
    if (old_holds) {
        const bool twice = new_holds && schedule->step_ms <= before - after;
        return (Firing){by_old, twice ? by_new : by_old};
    }
    if (new_holds)
        return (Firing){by_new, by_new};
    /* The time is skipped, and the jump lies between the two. */
    while (by_old - by_new > SECOND_MS) {
        const gint64 middle = by_new + (by_old - by_new) / (2 * SECOND_MS) * SECOND_MS;
        *(offset_ms(schedule, middle) == before ? &by_new : &by_old) = middle;
    }
    return (Firing){by_old, by_old};
}

/* Moves `minute` to the nearest one, itself included, that the timetable names. */
static bool seek(const Timetable *table, gint64 *minute, int direction)
{
    const gint64 since_first = *minute - (gint64)FIRST_DAY * DAY_MINUTES;
    int time = (int)(since_first % DAY_MINUTES);
    for (gint64 day = FIRST_DAY + since_first / DAY_MINUTES;
         since_first >= 0 && day >= FIRST_DAY && day <= FINAL_DAY; day += direction) {
        const bool today = is_chosen_day(table, day), yesterday = is_chosen_day(table, day - 1);
        for (; (today || yesterday) && time >= 0 && time < DAY_MINUTES; time += direction) {
            *minute = day * DAY_MINUTES + time;
            if ((today && table->minutes[time]) ||
                (yesterday && table->minutes[time + DAY_MINUTES]))
                return true;
        }
        time = direction > 0 ? 0 : DAY_MINUTES - 1;
    }
    return false;
}

/* The nearest firing at or beyond `from_ms`. Where the clocks go back, local times are not in the
 * order of their firings, so the walk goes on until both of a time's firings lie beyond. */
static gint64 nearest(const Schedule *schedule, gint64 from_ms, int direction)
{
    if (from_ms < FIRST_DAY * DAY_MS || from_ms > FINAL_DAY * DAY_MS)
        return NO_NUMBER;
    const gint64 before = offset_ms(schedule, from_ms - DAY_MS);
    const gint64 after = offset_ms(schedule, from_ms + DAY_MS);
    const gint64 local_ms = from_ms + (direction > 0 ? MIN(before, after) : MAX(before, after));
    gint64 least = G_MAXINT64;
    for (gint64 minute = local_ms / MINUTE_MS; seek(&schedule->table, &minute, direction);
         minute += direction) {
        const Firing firing = firing_of(schedule, minute * MINUTE_MS);
        const gint64 to_first = (firing.first_ms - from_ms) * direction;
        const gint64 to_last = (firing.last_ms - from_ms) * direction;
        if (MIN(to_first, to_last) >= 0)
            return from_ms + MIN(least, MIN(to_first, to_last)) * direction;
        if (MAX(to_first, to_last) >= 0)
            least = MIN(least, MAX(to_first, to_last));
    }
    return NO_NUMBER;
}

gint64 schedule_next(const Schedule *schedule, gint64 after_ms)
{
    return nearest(schedule, MIN(after_ms, G_MAXINT64 - 1) + 1, 1);
}

gint64 schedule_previous(const Schedule *schedule, gint64 by_ms)
{
    return nearest(schedule, by_ms, -1);
}
