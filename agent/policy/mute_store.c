#include "agent/policy/mute_store.h"

#include "agent/base/clock.h"
#include "agent/store/db.h"

void mute_store_add(Spool *spool, const char *pattern, const char *server, gint64 until_ms,
                    const char *reason)
{
    db_run(spool, "DELETE FROM mutes WHERE until_at <= ?", DB_INT(clock_wall_ms()));
    db_run(spool, "REPLACE INTO mutes VALUES (?, coalesce(?, ''), ?, ?)", DB_TEXT(pattern),
           DB_TEXT(server), DB_INT(until_ms), DB_TEXT(reason));
}

gint64 mute_store_remove(Spool *spool, const char *pattern, const char *server)
{
    return db_run(spool,
                  "DELETE FROM mutes WHERE pattern = ?1 AND (?2 IS NULL OR server = ?2)"
                  " AND until_at > ?3",
                  DB_TEXT(pattern), DB_TEXT(server), DB_INT(clock_wall_ms()));
}

cJSON *mute_store_list(Spool *spool)
{
    return db_json(spool, db_query(spool,
                                   "SELECT pattern, nullif(server, '') AS server,"
                                   " rfc3339(until_at) AS until, reason FROM mutes"
                                   " WHERE until_at > ? ORDER BY pattern, server",
                                   DB_INT(clock_wall_ms())));
}
