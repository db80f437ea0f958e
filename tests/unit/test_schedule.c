#include "agent/base/clock.h"
#include "agent/base/json.h"
#include "agent/schedule/schedule.h"
#include "tests/unit/unit.h"

#include <string.h>

#define BERLIN "Europe/Berlin"
#define NEW_YORK "America/New_York"
#define LORD_HOWE "Australia/Lord_Howe"

static Schedule *parsed(const char *text, const char *zone)
{
    g_autoptr(GError) error = NULL;
    Schedule *schedule = schedule_parse(text, zone, &error);
    if (!schedule)
        print_error("%s: %s\n", text, error->message);
    assert_non_null(schedule);
    return schedule;
}

static GDateTime *local_time(gint64 wall_ms, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(wall_ms / SECOND_MS);
    return g_date_time_to_timezone(utc, zone);
}

/* The firings after `from`, in a format of GLib's; walking back must meet the same ones. */
static void assert_fires(const char *text, const char *zone_name, const char *from,
                         const char *format, const char *expected)
{
    g_autoptr(Schedule) schedule = parsed(text, zone_name);
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zone_name);
    g_autoptr(GString) actual = g_string_new(NULL);
    gint64 at_ms;
    assert_true(clock_parse(from, &at_ms));
    while (actual->len < strlen(expected)) {
        const gint64 next_ms = schedule_next(schedule, at_ms);
        assert_int_equal(schedule_previous(schedule, next_ms), next_ms);
        if (actual->len)
            assert_int_equal(schedule_previous(schedule, next_ms - 1), at_ms);
        g_autoptr(GDateTime) time = local_time(at_ms = next_ms, zone);
        g_autofree char *shown = g_date_time_format(time, format);
        g_string_append_printf(actual, "%s%s", actual->len ? ", " : "", shown);
    }
    assert_string_equal(actual->str, expected);
}

TEST(words_and_cron_mean_what_they_say)
{
    static const char *const CASES[][2] = {
        {"02:00", "Sat 30 02:00, Sun 31 02:00"},
        {"  Daily\tAT 2:00 ", "Sat 30 02:00, Sun 31 02:00"},
        {"every day at 2 pm and 12:30AM", "Fri 29 14:00, Sat 30 00:30"},
        {"mon-fri 02:00, 14:30", "Fri 29 14:30, Mon 01 02:00, Mon 01 14:30"},
        {"sat, sun 6:00", "Sat 30 06:00, Sun 31 06:00, Sat 06 06:00"},
        {"weekends 06:00:00", "Sat 30 06:00, Sun 31 06:00, Sat 06 06:00"},
        {"02:00 on Saturday - Mon", "Sat 30 02:00, Sun 31 02:00, Mon 01 02:00, Sat 06 02:00"},
        {"weekdays 02:00", "Mon 01 02:00, Tue 02 02:00"},
        {"every tues 02:00", "Tue 02 02:00, Tue 09 02:00"},
        {"every 15min", "Fri 29 12:15, Fri 29 12:30"},
        {"EVERY 1 h 30 Minutes", "Fri 29 13:30, Fri 29 15:00"},
        {"every 7h", "Fri 29 14:00, Fri 29 21:00, Sat 30 00:00"},
        {"hourly", "Fri 29 13:00, Fri 29 14:00"},
        {"hourly from 00:20", "Fri 29 12:20, Fri 29 13:20"},
        {"mon-fri every 5h from 08:00 to 18:00", "Fri 29 13:00, Fri 29 18:00, Mon 01 08:00"},
        {"fri every 4h from 22:00 to 02:00", "Fri 29 22:00, Sat 30 02:00, Fri 05 22:00"},
        {"day 1 03:00", "Mon 01 03:00, Mon 01 03:00, Thu 01 03:00"},
        {"day 31 03:00", "Sun 31 03:00, Wed 31 03:00, Mon 31 03:00"},
        {"day 1-2, 15 3 am", "Mon 01 03:00, Tue 02 03:00, Mon 15 03:00"},
        {"last day 23:00", "Sun 31 23:00, Sun 28 23:00, Wed 31 23:00"},
        {"*/20 9-12 * * MON-FRI", "Fri 29 12:20, Fri 29 12:40, Mon 01 09:00"},
        {"5 4 * * 7", "Sun 31 04:05, Sun 07 04:05"},
        {"5 4 * * sat-sun", "Sat 30 04:05, Sun 31 04:05, Sat 06 04:05"},
        {"0 2 2 * sun", "Sun 31 02:00, Tue 02 02:00, Sun 07 02:00"},
        {"0 2 */2 * sun", "Sun 31 02:00, Sun 07 02:00, Sun 21 02:00"},
        {"0 2 L feb *", "Sun 28 02:00, Tue 29 02:00"},
        {"0 2 29 2 *", "Tue 29 02:00, Sun 29 02:00"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_fires(CASES[i][0], BERLIN, "2027-01-29T12:00:00+01:00", "%a %d %H:%M", CASES[i][1]);
}

static void assert_refused(const char *text, const char *zone, const char *cause)
{
    g_autoptr(GError) error = NULL;
    assert_null(schedule_parse(text, zone, &error));
    if (!strstr(error->message, cause))
        assert_string_equal(error->message, cause);
    assert_true(strstr(error->message, "like ") || strstr(error->message, "such as "));
}

TEST(a_bad_schedule_is_refused_with_its_cause_and_an_example)
{
    static const char *const CASES[][2] = {
        {"", "names no time"},
        {"mon-fri", "names no time"},
        {"25:00", "'25:00' is not a time"},
        {"2:60", "'2:60' is not a time"},
        {"02:00:30", "'02:00:30' is not a time"},
        {"daily 2", "'2' is not a time"},
        {"2.30", "'2.30' is not a time"},
        {"13 pm", "'13' is not a time"},
        {"mondya 02:00", "'mondya' is not understood"},
        {"mon- 02:00", "needs its last day"},
        {"every", "'every' takes"},
        {"every 15", "'every' takes"},
        {"every 0min", "'every' takes"},
        {"every 30s", "'every' takes"},
        {"every 25h", "'every' takes"},
        {"every 2 days", "'every' takes"},
        {"every 99999999999999999999h", "'every' takes"},
        {"hourly every 5min", "one interval"},
        {"hourly from", "a time is missing"},
        {"hourly 02:00", "either times"},
        {"08:00-18:00", "either times"},
        {"day 32 02:00", "from 1 to 31"},
        {"day 5-1 02:00", "from 1 to 31"},
        {"last friday 02:00", "'last' goes only"},
        {"mon day 1 02:00", "either weekdays"},
        {"mon 02:00, sat 06:00", "share its times"},
        {"02:00 mon, 06:00 sat", "share its times"},
        {"daily 02:00, sun 06:00", "share its times"},
        {"0 2 * *", "not 4"},
        {"0 0 2 * * *", "not 6"},
        {"60 2 * * *", "cron's minute"},
        {"*/0 2 * * *", "cron's minute"},
        {"0, 2 * * *", "cron's minute"},
        {"0 5-2 * * *", "cron's hour"},
        {"0 2 * 13 *", "cron's month"},
        {"0 2 30 feb *", "never fires"},
        {"\xff 02:00", "UTF-8"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_refused(CASES[i][0], "UTC", CASES[i][1]);
}

TEST(only_a_zone_that_cannot_mislead_is_taken)
{
    static const char *const UNKNOWN[] = {"",    "Europe/Berlim", "Berlin", "America/Argentina",
                                          "EST", "UTC+1",         "+01:00", "\xff"};
    for (gsize i = 0; i < G_N_ELEMENTS(UNKNOWN); i++)
        assert_refused("02:00", UNKNOWN[i], "unknown time zone");
    assert_refused("02:00", "W. Europe Standard Time", "Windows name");
    assert_refused("02:00", "(UTC+01:00) Amsterdam, Berlin", "Windows name");
    g_autoptr(Schedule) utc = parsed("02:00", "utc");
    assert_int_equal(schedule_next(utc, 0), 2 * HOUR_MS);
}

TEST(without_a_zone_the_relays_own_counts)
{
    g_setenv("TZ", "Asia/Kolkata", true);
    g_autoptr(Schedule) schedule = parsed("06:00", NULL);
    g_unsetenv("TZ");
    assert_int_equal(schedule_next(schedule, 0), 30 * MINUTE_MS);
}

#define FIRES(text, zone, from, expected) assert_fires(text, zone, from, "%d %H:%M%z", expected)

TEST(a_skipped_time_fires_once_just_after_the_jump)
{
    FIRES("02:00, 02:30, 03:00", BERLIN, "2027-03-27T12:00:00Z", "28 03:00+0200, 29 02:00+0200");
    FIRES("30 2 * * *", NEW_YORK, "2027-03-13T12:00:00Z", "14 03:00-0400, 15 02:30-0400");
    FIRES("02:15", LORD_HOWE, "2027-10-02T00:00:00Z", "03 02:30+1100, 04 02:15+1100");
    FIRES("sun 00:00", "America/Havana", "2027-03-13T12:00:00Z", "14 01:00-0400, 21 00:00-0400");
}

TEST(a_fixed_time_that_happens_twice_fires_once)
{
    FIRES("02:30", BERLIN, "2027-10-30T12:00:00Z", "31 02:30+0200, 01 02:30+0100");
    FIRES("30 1 * * *", NEW_YORK, "2027-11-06T12:00:00Z", "07 01:30-0400, 08 01:30-0500");
    FIRES("01:45", LORD_HOWE, "2027-04-03T00:00:00Z", "04 01:45+1100, 05 01:45+1030");
}

TEST(intervals_keep_going_through_both_changes)
{
    FIRES("every 30min", BERLIN, "2027-03-28T00:00:00Z",
          "28 01:30+0100, 28 03:00+0200, 28 03:30+0200");
    FIRES("every 30min", BERLIN, "2027-10-31T00:00:00Z",
          "31 02:30+0200, 31 02:00+0100, 31 02:30+0100, 31 03:00+0100");
    FIRES("0 * * * *", NEW_YORK, "2027-11-07T04:30:00Z",
          "07 01:00-0400, 07 01:00-0500, 07 02:00-0500");
    FIRES("every 15min", LORD_HOWE, "2027-04-03T14:30:00Z", "04 01:45+1100, 04 01:30+1030");
    FIRES("every 2h", BERLIN, "2027-10-30T23:00:00Z", "31 02:00+0200, 31 04:00+0100");
}

TEST(the_clocks_still_change_after_2037)
{
    FIRES("02:30", BERLIN, "2040-03-24T12:00:00Z", "25 03:00+0200, 26 02:30+0200");
    FIRES("hourly", BERLIN, "2040-10-27T23:30:00Z", "28 02:00+0200, 28 02:00+0100");
    FIRES("01:30", NEW_YORK, "2038-11-06T12:00:00Z", "07 01:30-0400, 08 01:30-0500");
    FIRES("02:15", LORD_HOWE, "2050-10-01T00:00:00Z", "02 02:30+1100, 03 02:15+1100");
    FIRES("01:45", LORD_HOWE, "2050-04-02T00:00:00Z", "03 01:45+1100, 04 01:45+1030");
}

TEST(times_beyond_the_calendar_have_no_answer)
{
    g_autoptr(Schedule) schedule = parsed("02:00", "UTC");
    assert_int_equal(schedule_previous(schedule, 0), -22 * HOUR_MS);
    assert_int_equal(schedule_next(schedule, G_MAXINT64), NO_NUMBER);
    assert_int_equal(schedule_previous(schedule, NO_NUMBER), NO_NUMBER);
}

typedef struct {
    int weekday; /* that is left out; 1 is Monday */
    int from, step, count;
    bool is_interval;
} Plan;

static char *plan_text(const Plan *plan)
{
    static const char *const DAYS[] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s-%s", DAYS[plan->weekday % 7], DAYS[(plan->weekday + 5) % 7]);
    if (plan->is_interval)
        g_string_append_printf(text, " every %dmin from", plan->step);
    for (int i = 0; i < plan->count; i++) {
        const int time = plan->from + i * plan->step;
        if (!plan->is_interval || i == 0 || i == plan->count - 1)
            g_string_append_printf(text, "%s %d:%02d", plan->is_interval && i ? " to" : "",
                                   time / 60, time % 60);
    }
    return g_string_free(text, false);
}

static bool plan_names(const Plan *plan, gint64 local_minute)
{
    const gint64 since = local_minute % 1440 - plan->from;
    return (local_minute / 1440 + 3) % 7 + 1 != plan->weekday && since >= 0 &&
           since % plan->step == 0 && since / plan->step < plan->count;
}

/* The C library reads the zone by its own code, so this checks GLib's reading too. */
static gint64 local_minute_at(gint64 minute)
{
    const time_t second = minute * 60;
    struct tm local;
    return minute + localtime_r(&second, &local)->tm_gmtoff / 60;
}

static void compare_with_watching_the_clock(const Plan *plan, const char *zone, gint64 start)
{
    g_autofree char *text = plan_text(plan);
    g_autoptr(Schedule) schedule = parsed(text, zone);
    gint64 highest = local_minute_at(start), previous_ms = NO_NUMBER, fell_back = 0;
    for (gint64 minute = start + 1; minute < start + 4 * 1440L; minute++) {
        const gint64 local = local_minute_at(minute);
        fell_back = MAX(fell_back, highest + 1 - local);
        bool fires = plan->is_interval && plan->step <= fell_back && plan_names(plan, local);
        while (highest < local)
            fires |= plan_names(plan, ++highest);
        if (!fires)
            continue;
        const gint64 at_ms = minute * MINUTE_MS;
        const gint64 since_ms = previous_ms == NO_NUMBER ? start * MINUTE_MS : previous_ms;
        for (gint64 ask_ms = at_ms - 1; ask_ms >= since_ms; ask_ms -= 25 * MINUTE_MS) {
            assert_int_equal(schedule_next(schedule, ask_ms), at_ms);
            if (previous_ms != NO_NUMBER)
                assert_int_equal(schedule_previous(schedule, ask_ms), previous_ms);
        }
        assert_int_equal(schedule_next(schedule, since_ms), at_ms);
        assert_int_equal(schedule_previous(schedule, at_ms), previous_ms = at_ms);
    }
    assert_int_not_equal(previous_ms, NO_NUMBER);
}

TEST(around_any_change_it_agrees_with_watching_the_clock)
{
    static const char *const ZONES[] = {BERLIN, NEW_YORK, LORD_HOWE, "America/Havana"};
    static const int STEPS[] = {7, 15, 30, 45, 60, 120};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 120; round++) {
        const char *zone = ZONES[round % G_N_ELEMENTS(ZONES)];
        g_setenv("TZ", zone, true);
        tzset();
        gint64 start = g_rand_int_range(random, 55 * 365, 90 * 365) * 1440L;
        while (local_minute_at(start + 2880) - 2880 == local_minute_at(start))
            start += 1440;
        Plan plan = {.weekday = g_rand_int_range(random, 1, 8)};
        plan.from = g_rand_int_range(random, 0, 12) * 15;
        plan.step = STEPS[g_rand_int_range(random, 0, G_N_ELEMENTS(STEPS))];
        plan.count = g_rand_int_range(random, 2, 11);
        plan.is_interval = g_rand_boolean(random);
        compare_with_watching_the_clock(&plan, zone, start);
    }
    g_unsetenv("TZ");
}

TEST(any_jumble_of_words_is_refused_or_fires)
{
    g_auto(GStrv) words = g_strsplit("every|15|min|h|from|to|02:00|24:00|mon|-|,|day|last|pm|*|/|"
                                     "0|31|l|hourly|é|:|at| | | | ",
                                     "|", -1);
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 1, 9); left > 0; left--)
            g_string_append_printf(text, "%s%s", words[g_rand_int(random) % g_strv_length(words)],
                                   g_rand_boolean(random) ? " " : "");
        g_autoptr(GError) error = NULL;
        g_autoptr(Schedule) schedule = schedule_parse(text->str, "UTC", &error);
        assert_true(schedule ? schedule_next(schedule, 0) > 0
                             : g_utf8_validate(error->message, -1, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_and_cron_mean_what_they_say),
        cmocka_unit_test(a_bad_schedule_is_refused_with_its_cause_and_an_example),
        cmocka_unit_test(only_a_zone_that_cannot_mislead_is_taken),
        cmocka_unit_test(without_a_zone_the_relays_own_counts),
        cmocka_unit_test(a_skipped_time_fires_once_just_after_the_jump),
        cmocka_unit_test(a_fixed_time_that_happens_twice_fires_once),
        cmocka_unit_test(intervals_keep_going_through_both_changes),
        cmocka_unit_test(the_clocks_still_change_after_2037),
        cmocka_unit_test(times_beyond_the_calendar_have_no_answer),
        cmocka_unit_test(around_any_change_it_agrees_with_watching_the_clock),
        cmocka_unit_test(any_jumble_of_words_is_refused_or_fires),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
