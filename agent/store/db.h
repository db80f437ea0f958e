/* SQLite, for this directory and for the *_store.c files. */
#pragma once

#include "agent/base/json.h"
#include "agent/store/checkpointer.h"
#include "agent/store/spool.h"

#include <sqlite3.h>

struct Spool {
    char *path;
    char *identity;
    sqlite3 *db;
    Checkpointer *checkpointer; /* NULL for a reader */
    GHashTable *statements;
    GMutex mutex;
    GCond unlocked;
    guint next_ticket, current_ticket; /* under the mutex */
    char *error;                       /* the first of this transaction */
    bool is_damaged;
};

/* As spool_open, and says whether a failure is one of damage. */
Spool *db_open(const char *path, bool *is_damaged, GError **error);

/* Between these, no other thread uses the connection. */
void db_lock(Spool *spool);
void db_unlock(Spool *spool);

/* Records `result`, a code of SQLite, if it is an error. False once the transaction has failed. */
bool db_check_result(Spool *spool, int result);

/* Runs statements that have no parameters, without caching them. */
void db_execute(Spool *spool, const char *script);

typedef struct {
    const char *text;
    const void *blob;
    gint64 number; /* or the size of the blob */
    bool is_number;
} DbValue;

/* NO_NUMBER is bound as NULL. */
#define DB_INT(value) ((DbValue){.number = (value), .is_number = true})
#define DB_BLOB(bytes, size) ((DbValue){.blob = (bytes), .number = (gint64)(size)})
#define DB_TEXT(value) ((DbValue){.text = (value)})
#define DB_NULL DB_TEXT(NULL)
#define DB_ID(id) ((id) ? DB_INT(id) : DB_NULL)

/* Any failure rolls the whole transaction back. Frequent writes say OR FAIL, and call no function
 * but iif and coalesce, so that SQLite keeps no copy of each page to undo that statement alone. */

/* Statements are cached by the address of their text, so `sql` must be a constant. Text values
 * are not copied. */
sqlite3_stmt *db_bind(Spool *spool, const char *sql, const DbValue *values);
#define db_query(spool, sql, ...) db_bind(spool, sql, (const DbValue[]){DB_NULL, __VA_ARGS__} + 1)

/* Steps to the next row. */
bool db_next(Spool *spool, sqlite3_stmt *query);

/* Runs a statement to its end and returns how many rows it changed. */
gint64 db_finish(Spool *spool, sqlite3_stmt *statement);
#define db_run(spool, ...) db_finish(spool, db_query(spool, __VA_ARGS__))

/* The first column of the first row; 0 or NULL without one. */
char *db_first_string(Spool *spool, sqlite3_stmt *query);
#define db_string(spool, ...) db_first_string(spool, db_query(spool, __VA_ARGS__))
gint64 db_first_int(Spool *spool, sqlite3_stmt *query);
#define db_int(spool, ...) db_first_int(spool, db_query(spool, __VA_ARGS__))

gint64 db_inserted_id(Spool *spool);

/* Valid until the next step. */
const char *db_text(sqlite3_stmt *row, int column);

/* NO_NUMBER for NULL. */
gint64 db_number(sqlite3_stmt *row, int column);

/* The first row as an object, or NULL; all rows as objects; their first column as gint64. */
typedef gpointer (*DbReader)(sqlite3_stmt *row);
gpointer db_one(Spool *spool, sqlite3_stmt *query, DbReader read);
GPtrArray *db_all(Spool *spool, sqlite3_stmt *query, DbReader read, GDestroyNotify free_object);
GArray *db_ids(Spool *spool, sqlite3_stmt *query);

/* An array with an object for each row, by the names of the columns. */
cJSON *db_json(Spool *spool, sqlite3_stmt *query);

/* Its first object; an empty one without a row. */
cJSON *db_json_row(Spool *spool, sqlite3_stmt *query);

/* A condition that lets a search use an index of `table` that begins with id >> 10:
 * "SELECT id FROM observations WHERE" DB_IN_EACH_BLOCK("observations") " AND public_key = ?". */
#define DB_IN_EACH_BLOCK(table)                                                                    \
    " (id >> 10) IN (WITH RECURSIVE blocks (n) AS (SELECT (SELECT min(id) FROM " table ") >> 10"   \
    " UNION ALL SELECT n + 1 FROM blocks WHERE n < (SELECT max(id) FROM " table ") >> 10)"         \
    " SELECT n FROM blocks)"
