#include "agent/base/clock.h"

/* A day short of year 10000, which GLib cannot show in every zone. */
#define LATEST_SECOND G_GINT64_CONSTANT(253402214400)

gint64 clock_wall_ms(void)
{
    return g_get_real_time() / 1000;
}

gint64 clock_steady_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

bool clock_is_later(gint64 wall_ms, gint64 than_ms)
{
    const gint64 future_ms = clock_wall_ms() + MINUTE_MS;
    return wall_ms > than_ms && (wall_ms <= future_ms || than_ms > future_ms);
}

bool clock_parse(const char *text, gint64 *wall_ms)
{
    g_autofree char *upper = g_ascii_strup(text, -1);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(upper, NULL);
    if (!time || g_date_time_to_unix(time) < 0 || g_date_time_to_unix(time) > LATEST_SECOND)
        return false;
    /* GLib reads the fraction as a double, which can come out a microsecond short. */
    *wall_ms =
        g_date_time_to_unix(time) * SECOND_MS + (g_date_time_get_microsecond(time) + 1) / 1000;
    return true;
}

char *clock_format_rfc3339(gint64 wall_ms)
{
    /* The times in a burst share their second, which is the costly part to format. */
    static thread_local gint64 cached_second = G_MININT64;
    static thread_local char text[sizeof "2027-01-02T03:04:05.678Z"];
    const gint64 second = wall_ms / SECOND_MS, millisecond = ABS(wall_ms % SECOND_MS);
    if (second != cached_second) {
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(second);
        int year, month, day;
        g_date_time_get_ymd(time, &year, &month, &day);
        g_snprintf(text, sizeof text, "%04d-%02d-%02dT%02d:%02d:%02d.000Z", year, month, day,
                   g_date_time_get_hour(time), g_date_time_get_minute(time),
                   g_date_time_get_second(time));
        cached_second = second;
    }
    char *digits = text + sizeof text - sizeof "678Z";
    for (int divisor = 100; divisor; divisor /= 10)
        *digits++ = (char)('0' + millisecond / divisor % 10);
    return g_strdup(text);
}

char *clock_format_local(gint64 wall_ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(wall_ms / SECOND_MS);
    return g_date_time_format(time, "%Y-%m-%d %H:%M:%S %Z");
}

char *clock_format_span(gint64 span_ms)
{
    if (span_ms < SECOND_MS)
        return g_strdup_printf("%d ms", (int)span_ms);
    if (span_ms < MINUTE_MS)
        return g_strdup_printf("%d.%d s", (int)(span_ms / SECOND_MS), (int)(span_ms / 100 % 10));
    if (span_ms < HOUR_MS)
        return g_strdup_printf("%d min %d s", (int)(span_ms / MINUTE_MS),
                               (int)(span_ms / SECOND_MS % 60));
    return g_strdup_printf("%d h %d min", (int)(span_ms / HOUR_MS),
                           (int)(span_ms / MINUTE_MS % 60));
}

gint64 clock_backoff_ms(gint64 failures, gint64 cap_ms)
{
    const gint64 doubled_ms = SECOND_MS << CLAMP(failures - 1, 0, 20);
    return (gint64)((double)MIN(doubled_ms, cap_ms) * g_random_double_range(0.8, 1));
}
