#include "agent/base/clock.h"
#include "agent/store/db.h"

char *spool_get_state(Spool *spool, const char *name, const char *owner)
{
    g_autofree char *full_name = g_strconcat(name, " of ", owner, NULL);
    return db_string(spool, "SELECT value FROM state WHERE name = ?", DB_TEXT(full_name));
}

void spool_set_state(Spool *spool, const char *name, const char *owner, const char *value)
{
    g_autofree char *full_name = g_strconcat(name, " of ", owner, NULL);
    db_run(spool, value ? "REPLACE INTO state VALUES (?, ?)" : "DELETE FROM state WHERE name = ?",
           DB_TEXT(full_name), DB_TEXT(value));
}

gint64 spool_get_state_time(Spool *spool, const char *name, const char *owner)
{
    g_autofree char *text = spool_get_state(spool, name, owner);
    gint64 wall_ms = 0;
    return text && clock_parse(text, &wall_ms) ? wall_ms : 0;
}

void spool_set_state_time(Spool *spool, const char *name, const char *owner, gint64 wall_ms)
{
    g_autofree char *text = clock_format_rfc3339(wall_ms);
    spool_set_state(spool, name, owner, text);
}

gint64 spool_get_state_pause(Spool *spool, const char *owner)
{
    g_autofree char *pause = spool_get_state(spool, "pause", owner);
    if (!pause)
        return 0;
    char *length = NULL;
    const gint64 remaining_ms = g_ascii_strtoll(pause, &length, 10) - clock_wall_ms();
    /* A clock that was set back must not lengthen the pause. */
    const gint64 max_ms = MIN(g_ascii_strtoll(length, NULL, 10), DAY_MS);
    return remaining_ms > 0 ? clock_steady_ms() + MIN(remaining_ms, max_ms) : 0;
}

void spool_set_state_pause(Spool *spool, const char *owner, gint64 until_ms)
{
    const gint64 length_ms = until_ms - clock_steady_ms();
    g_autofree char *pause = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
                                             clock_wall_ms() + length_ms, length_ms);
    spool_set_state(spool, "pause", owner, pause);
}
