#include "agent/delivery/storm_store.h"

#include "agent/store/db.h"

#define STORM_COLUMNS "notification_count, round_count, round_ends_at, updated_at"

Storm storm_store_get(Spool *spool, const char *channel, const char *key)
{
    sqlite3_stmt *row =
        db_query(spool, "SELECT " STORM_COLUMNS " FROM storms WHERE channel = ? AND storm_key = ?",
                 DB_TEXT(channel), DB_TEXT(key));
    Storm storm = {0};
    while (db_next(spool, row))
        storm = (Storm){.notification_count = sqlite3_column_int64(row, 0),
                        .round_count = sqlite3_column_int64(row, 1),
                        .round_ends_ms = sqlite3_column_int64(row, 2),
                        .updated_ms = sqlite3_column_int64(row, 3)};
    return storm;
}

void storm_store_save(Spool *spool, const char *channel, const char *key, const Storm *storm)
{
    db_run(spool,
           "REPLACE INTO storms (channel, storm_key, " STORM_COLUMNS ") VALUES (?, ?, ?, ?, ?, ?)",
           DB_TEXT(channel), DB_TEXT(key), DB_INT(storm->notification_count),
           DB_INT(storm->round_count), DB_INT(storm->round_ends_ms), DB_INT(storm->updated_ms));
}
