#pragma once

#include <sqlite3.h>

/* Adds casefold(text), text_hash(text, ...) of one to three texts, and rfc3339(milliseconds). Each
 * gives NULL for NULL. No index uses them, so any SQLite tool can read and check the file. */
void sql_functions_register(sqlite3 *db);
