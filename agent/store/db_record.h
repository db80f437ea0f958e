/* Maps a struct to a table through one list of columns, so that its SQL, its reader and its values
 * cannot differ in order:
 *
 *     #define COLUMNS(X) X(TEXT, name, name) X(NUMBER, last_at, last_ms) X(ID, load_id, load_id)
 *
 * Each entry is the kind, the column and the member. NULL is NO_NUMBER for a NUMBER and 0 for an
 * ID. The struct's pointer is named `record`, and its `id` is the first column and parameter. */
#pragma once

#include "agent/store/db.h"

#define DB_COLUMN_NAME(kind, column, member) ", " #column
#define DB_COLUMN_MARKER(kind, column, member) ", ?"
#define DB_COLUMN_ASSIGNMENT(kind, column, member) ", " #column " = ?"
#define DB_COLUMN_VALUE(kind, column, member) , DB_VALUE_##kind(record->member)
#define DB_COLUMN_READ(kind, column, member) record->member = DB_READ_##kind(row, ++index);

#define DB_VALUE_TEXT DB_TEXT
#define DB_VALUE_NUMBER DB_INT
#define DB_VALUE_ID DB_ID
#define DB_READ_TEXT(row, index) g_strdup(db_text(row, index))
#define DB_READ_NUMBER db_number
#define DB_READ_ID sqlite3_column_int64

#define DB_SELECT(table, columns) "SELECT id" columns(DB_COLUMN_NAME) " FROM " table

/* Defines a DbReader. */
#define DB_DEFINE_READER(name, Type, columns)                                                      \
    static gpointer name(sqlite3_stmt *row)                                                        \
    {                                                                                              \
        auto record = g_new0(Type, 1);                                                             \
        int index = 0;                                                                             \
        record->id = sqlite3_column_int64(row, 0);                                                 \
        columns(DB_COLUMN_READ) return record;                                                     \
    }

/* With an id of 0, SQLite chooses one. */
#define db_insert_record(spool, table, columns)                                                    \
    db_run(spool,                                                                                  \
           "INSERT OR FAIL INTO " table                                                            \
           " (id" columns(DB_COLUMN_NAME) ") VALUES (?" columns(DB_COLUMN_MARKER) ")",             \
           DB_ID(record->id) columns(DB_COLUMN_VALUE))

/* SQLite rewrites the index of every column that is set, so a frequent update names few. `column`
 * and `member` are a NUMBER that begins the list. */
#define db_update_record(spool, table, column, member, columns)                                    \
    db_run(spool,                                                                                  \
           "UPDATE OR FAIL " table " SET " #column                                                 \
           " = ?" columns(DB_COLUMN_ASSIGNMENT) " WHERE id = ?",                                   \
           DB_INT(record->member) columns(DB_COLUMN_VALUE), DB_INT(record->id))
