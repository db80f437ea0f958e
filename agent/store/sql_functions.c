#include "agent/store/sql_functions.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"

constexpr int MAX_HASH_PARTS = 3;

static void fold_case(sqlite3_context *call, int, sqlite3_value **values)
{
    const char *text = (const char *)sqlite3_value_text(values[0]);
    sqlite3_result_text(call, text ? text_fold(text) : nullptr, -1, g_free);
}

static void hash_texts(sqlite3_context *call, int count, sqlite3_value **values)
{
    const char *parts[MAX_HASH_PARTS] = {};
    for (int i = 0; i < count; i++) {
        parts[i] = (const char *)sqlite3_value_text(values[i]);
        if (!parts[i])
            return;
    }
    sqlite3_result_int64(call, text_hash(parts[0], parts[1], parts[2], nullptr));
}

static void format_time(sqlite3_context *call, int, sqlite3_value **values)
{
    if (sqlite3_value_type(values[0]) == SQLITE_INTEGER)
        sqlite3_result_text(call, clock_format_rfc3339(sqlite3_value_int64(values[0])), -1, g_free);
}

void sql_functions_register(sqlite3 *db)
{
    constexpr int FLAGS = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(db, "casefold", 1, FLAGS, nullptr, fold_case, nullptr, nullptr);
    sqlite3_create_function(db, "rfc3339", 1, FLAGS, nullptr, format_time, nullptr, nullptr);
    for (int count = 1; count <= MAX_HASH_PARTS; count++)
        sqlite3_create_function(db, "text_hash", count, FLAGS, nullptr, hash_texts, nullptr,
                                nullptr);
}
