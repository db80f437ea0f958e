#include "agent/schedule/schedule_text.h"

#include "agent/base/fault.h"
#include "agent/base/text.h"

#include <string.h>

#define EXAMPLES "'mon-fri 02:00', 'every 15min', 'last day 23:00' or cron's '0 2 * * *'"
#define CRON_EXAMPLE "'30 2 * * mon-fri'"
#define WINDOW_EXAMPLE "'every 1h from 08:00 to 18:00'"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ALL G_MAXUINT64

enum { LONGEST_TEXT = 1000, SATURDAY = 6, NONE = -1 };

static const char *const WEEKDAYS[] = {"sunday",   "monday", "tuesday",  "wednesday",
                                       "thursday", "friday", "saturday", NULL};
static const char *const MONTHS[] = {"january",  "february", "march",  "april",     "may",
                                     "june",     "july",     "august", "september", "october",
                                     "november", "december", NULL};

/* A name may be shortened to three letters. */
static int name_index(const char *word, const char *const *names)
{
    for (int i = 0; names && names[i] && strlen(word) >= 3; i++)
        if (g_str_has_prefix(names[i], word))
            return i;
    return NONE;
}

static int number_within(const char *word, int least, int most)
{
    guint64 number;
    return g_ascii_string_to_unsigned(word, 10, least, most, &number, NULL) ? (int)number : NONE;
}

typedef struct {
    const char *name;
    int least, most;
    const char *const *names;
} CronField;

static int cron_value(const CronField *field, const char *word)
{
    const int named = name_index(word, field->names);
    return named == NONE ? number_within(word, field->least, field->most) : named + field->least;
}

/* The values of `*`, `5`, `1-5` or one of these with a step; none if it is anything else. */
static guint64 cron_values(const CronField *field, const char *item)
{
    if (field->most == LAST_DAY - 1 && g_str_equal(item, "l"))
        return BIT(LAST_DAY);
    if (!*item || *item == '/')
        return 0;
    g_auto(GStrv) stepped = g_strsplit(item, "/", 2);
    g_auto(GStrv) ends = g_strsplit(stepped[0], "-", 2);
    const int step = stepped[1] ? number_within(stepped[1], 1, field->most + 1) : 1;
    int first = field->least, last = field->most;
    if (!g_str_equal(stepped[0], "*")) {
        first = cron_value(field, ends[0]);
        if (ends[1] || !stepped[1])
            last = ends[1] ? cron_value(field, ends[1]) : first;
    }
    if (field->names == WEEKDAYS && first > 0 && last == 0)
        last = field->most;
    guint64 values = 0;
    for (int value = first; first != NONE && step != NONE && value <= last; value += step)
        values |= BIT(value);
    return values;
}

static bool read_cron(char **fields, Timetable *table, GError **error)
{
    static const CronField FIELDS[] = {{"minute", 0, 59},
                                       {"hour", 0, 23},
                                       {"day of the month", 1, LAST_DAY - 1},
                                       {"month", 1, 12, MONTHS},
                                       {"weekday", 0, 7, WEEKDAYS}};
    if (g_strv_length(fields) != G_N_ELEMENTS(FIELDS))
        return fail(error,
                    "cron has five fields (minute, hour, day, month, weekday), not %u; "
                    "write it like " CRON_EXAMPLE,
                    g_strv_length(fields));
    guint64 minutes = 0, hours = 0;
    guint64 *sets[] = {&minutes, &hours, &table->days, &table->months, &table->weekdays};
    for (gsize i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
        g_auto(GStrv) items = g_strsplit(fields[i], ",", -1);
        for (char **item = items; *item; item++) {
            const guint64 values = cron_values(&FIELDS[i], *item);
            if (!values)
                return fail(error,
                            "'%s' does not fit cron's %s, which runs from %d to %d; "
                            "write it like " CRON_EXAMPLE,
                            fields[i], FIELDS[i].name, FIELDS[i].least, FIELDS[i].most);
            *sets[i] |= values;
        }
    }
    if (table->weekdays & BIT(7))
        table->weekdays |= BIT(0);
    for (int minute = 0; minute < DAY_MINUTES; minute++)
        table->minutes[minute] = (hours & BIT(minute / 60)) && (minutes & BIT(minute % 60));
    table->either_day = *fields[2] != '*' && *fields[4] != '*';
    table->is_interval = *fields[0] == '*' || *fields[1] == '*' || hours == BIT(24) - 1;
    return true;
}

typedef struct {
    char **word;
    Timetable *table;
    bool has_times;
    int every, from, to; /* minutes, or NONE */
} Reader;

static const char *peek(const Reader *reader)
{
    return *reader->word ? *reader->word : "";
}

static bool take(Reader *reader, const char *const *choices)
{
    const bool found = text_index(peek(reader), choices) >= 0;
    reader->word += found;
    return found;
}

static bool at_time(const Reader *reader)
{
    const char *word = peek(reader);
    return g_ascii_isdigit(*word) &&
           (strchr(word, ':') ||
            (reader->word[1] && text_index(reader->word[1], WORDS("am", "pm")) >= 0));
}

static bool read_time(Reader *reader, int latest, int *time, GError **error)
{
    const char *word = peek(reader);
    if (!*word)
        return fail(error, "a time is missing at the end; write it like " WINDOW_EXAMPLE);
    const bool shaped =
        at_time(reader) && g_regex_match_simple("^\\d\\d?(:[0-5]\\d(:00)?)?$", word, 0, 0);
    reader->word++;
    char *rest;
    int hour = shaped ? (int)g_ascii_strtoull(word, &rest, 10) : 0;
    const int minute = shaped && *rest ? (int)g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    const bool pm = take(reader, WORDS("pm"));
    if (pm || take(reader, WORDS("am")))
        hour = hour >= 1 && hour <= 12 ? hour % 12 + 12 * pm : NONE;
    *time = hour * 60 + minute;
    if (!shaped || hour == NONE || *time > latest)
        return fail(error,
                    "'%s' is not a time of day; write hours and minutes, like 02:00, "
                    "14:30 or 2:30 pm",
                    word);
    return true;
}

static bool read_weekdays(Reader *reader, GError **error)
{
    int day = name_index(*reader->word++, WEEKDAYS), last = day;
    if (take(reader, WORDS("-", "–", "to"))) {
        if ((last = name_index(peek(reader), WEEKDAYS)) == NONE)
            return fail(error, "a range of weekdays needs its last day, like 'mon-fri 02:00'");
        reader->word++;
    }
    for (; day != last; day = (day + 1) % 7)
        reader->table->weekdays |= BIT(day);
    reader->table->weekdays |= BIT(last);
    return true;
}

static bool read_days(Reader *reader, GError **error)
{
    do {
        const int first = number_within(peek(reader), 1, LAST_DAY - 1);
        int last = first;
        reader->word += first != NONE;
        if (first != NONE && take(reader, WORDS("-", "–", "to"))) {
            last = number_within(peek(reader), first, LAST_DAY - 1);
            reader->word += last != NONE;
        }
        if (last == NONE)
            return fail(error, "days of the month run from 1 to 31; write them like "
                               "'day 1 03:00', 'day 1-5, 15 03:00' or 'last day 23:00'");
        reader->table->days |= BIT(last + 1) - BIT(first);
    } while (g_ascii_isdigit(*peek(reader)) && !at_time(reader));
    return true;
}

static int take_unit(Reader *reader)
{
    if (take(reader, WORDS("h", "hr", "hrs", "hour", "hours")))
        return 60;
    return take(reader, WORDS("m", "min", "mins", "minute", "minutes"));
}

/* "15min", "hour", "1h 30min" */
static bool read_interval(Reader *reader, GError **error)
{
    int every = take_unit(reader);
    while (every <= DAY_MINUTES && g_ascii_isdigit(*peek(reader)) && !at_time(reader)) {
        const int count = number_within(*reader->word++, 0, DAY_MINUTES);
        const int unit = take_unit(reader);
        every = count == NONE || !unit ? G_MAXINT : every + count * unit;
    }
    if (every < 1 || every > DAY_MINUTES)
        return fail(error, "'every' takes whole minutes or hours, from 1min to 24h, like "
                           "'every 15min'; for less often, name days, like 'mon, thu 02:00'");
    reader->every = every;
    return true;
}

static bool read_phrase(Reader *reader, GError **error)
{
    Timetable *table = reader->table;
    const bool every = take(reader, WORDS("every", "each"));
    int time = 0;
    if (name_index(peek(reader), WEEKDAYS) != NONE)
        return read_weekdays(reader, error);
    if (take(reader, WORDS("weekdays", "weekday"))) {
        table->weekdays |= BIT(SATURDAY) - BIT(1);
    } else if (take(reader, WORDS("weekends", "weekend"))) {
        table->weekdays |= BIT(SATURDAY) | BIT(0);
    } else if (take(reader, every ? WORDS("day", "night") : WORDS("daily", "nightly"))) {
        table->weekdays = ALL;
    } else if (every || g_str_equal(peek(reader), "hourly")) {
        if (reader->every != NONE)
            return fail(error, "a schedule has one interval, like " WINDOW_EXAMPLE);
        reader->every = 60;
        return take(reader, WORDS("hourly")) || read_interval(reader, error);
    } else if (take(reader, WORDS("last"))) {
        if (!take(reader, WORDS("day")))
            return fail(error, "'last' goes only with 'day', like 'last day 23:00'");
        table->days |= BIT(LAST_DAY);
    } else if (take(reader, WORDS("day", "days"))) {
        return read_days(reader, error);
    } else if (reader->from == NONE && take(reader, WORDS("from"))) {
        return read_time(reader, DAY_MINUTES - 1, &reader->from, error);
    } else if (reader->to == NONE && take(reader, WORDS("to", "until", "-", "–"))) {
        return read_time(reader, DAY_MINUTES, &reader->to, error);
    } else if (g_ascii_isdigit(*peek(reader))) {
        if (!read_time(reader, DAY_MINUTES - 1, &time, error))
            return false;
        table->minutes[time] = reader->has_times = true;
    } else {
        return fail(error, "'%s' is not understood here; write a schedule like " EXAMPLES,
                    peek(reader));
    }
    return true;
}

static bool finish(const Reader *reader, GError **error)
{
    Timetable *table = reader->table;
    table->is_interval = reader->every != NONE;
    if (table->is_interval ? reader->has_times : reader->from != NONE || reader->to != NONE)
        return fail(error,
                    "give either times, like '02:00, 14:30', or an interval, like " WINDOW_EXAMPLE);
    if (!table->is_interval && !reader->has_times)
        return fail(error, "the schedule names no time; write it like " EXAMPLES);
    if (table->days && table->weekdays)
        return fail(error, "give either weekdays, like 'mon-fri 02:00', or days of the month, "
                           "like 'day 1, 15 02:00'");
    table->weekdays = table->weekdays ? table->weekdays : ALL;
    table->days = table->days ? table->days : ALL;
    table->months = ALL;

    const int from = MAX(reader->from, 0);
    int to = reader->to == NONE ? DAY_MINUTES - 1 : reader->to;
    if (to <= from && reader->to != NONE)
        to += DAY_MINUTES;
    for (int minute = from; table->is_interval && minute <= to; minute += reader->every)
        table->minutes[minute] = true;
    return true;
}

static bool read_words(char **words, Timetable *table, GError **error)
{
    Reader reader = {words, table, .every = NONE, .from = NONE, .to = NONE};
    int groups = 0;
    for (bool had_days = false; *reader.word;) {
        const guint64 weekdays = table->weekdays, days = table->days;
        table->weekdays = table->days = 0;
        if (!read_phrase(&reader, error))
            return false;
        const bool has_days = table->weekdays || table->days;
        groups += has_days && !had_days;
        had_days = has_days;
        table->weekdays |= weekdays;
        table->days |= days;
    }
    /* Read as one list, "mon 02:00, sat 06:00" would expect runs that nobody meant. */
    if (groups > 1)
        return fail(error, "all days of a schedule share its times; name the days together, "
                           "like 'mon, sat 02:00, 06:00'");
    return finish(&reader, error);
}

static char **find_all(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        g_strv_builder_add(found, word);
    }
    return g_strv_builder_end(found);
}

bool schedule_text_read(const char *text, Timetable *table, GError **error)
{
    if (strlen(text) > LONGEST_TEXT || !g_utf8_validate(text, -1, NULL))
        return fail(error, "a schedule is at most %d bytes of UTF-8, like " EXAMPLES, LONGEST_TEXT);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    if (g_regex_match_simple("^\\s*[-\\d*,/]+\\s+[-\\d*,/]+(\\s|$)", lower, 0, 0)) {
        g_auto(GStrv) fields = find_all("\\S+", lower);
        return read_cron(fields, table, error);
    }
    g_auto(GStrv) words =
        find_all("(?:at|on|and)\\b(*SKIP)(*FAIL)|\\pL+|[0-9][0-9:.]*|[^\\s,]", lower);
    return read_words(words, table, error);
}
