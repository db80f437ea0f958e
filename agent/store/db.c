#include "agent/store/db.h"

bool db_check_result(Spool *spool, int result)
{
    spool->is_damaged |= result == SQLITE_CORRUPT || result == SQLITE_NOTADB;
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE && !spool->error)
        spool->error = g_strdup(sqlite3_errmsg(spool->db));
    return !spool->error;
}

static int bind_value(sqlite3_stmt *statement, int index, const DbValue *value)
{
    if (value->blob)
        return sqlite3_bind_blob64(statement, index, value->blob, value->number, SQLITE_STATIC);
    return value->is_number && value->number != NO_NUMBER
               ? sqlite3_bind_int64(statement, index, value->number)
               : sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
}

sqlite3_stmt *db_bind(Spool *spool, const char *sql, const DbValue *values)
{
    sqlite3_stmt *statement = g_hash_table_lookup(spool->statements, sql);
    if (spool->error)
        return NULL;
    if (!statement) {
        if (!db_check_result(spool,
                             sqlite3_prepare_v3(spool->db, sql, -1, SQLITE_PREPARE_PERSISTENT,
                                                &statement, NULL)))
            return NULL;
        g_hash_table_insert(spool->statements, (char *)sql, statement);
    }
    sqlite3_reset(statement);
    for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++)
        db_check_result(spool, bind_value(statement, i + 1, &values[i]));
    return statement;
}

bool db_next(Spool *spool, sqlite3_stmt *query)
{
    if (spool->error)
        return false;
    const int result = sqlite3_step(query);
    return db_check_result(spool, result) && result == SQLITE_ROW;
}

gint64 db_finish(Spool *spool, sqlite3_stmt *statement)
{
    while (db_next(spool, statement))
        continue;
    return spool->error ? 0 : sqlite3_changes(spool->db);
}

gint64 db_first_int(Spool *spool, sqlite3_stmt *query)
{
    const gint64 value = db_next(spool, query) ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_reset(query);
    return value;
}

char *db_first_string(Spool *spool, sqlite3_stmt *query)
{
    char *value = db_next(spool, query) ? g_strdup(db_text(query, 0)) : NULL;
    sqlite3_reset(query);
    return value;
}

gint64 db_inserted_id(Spool *spool)
{
    return sqlite3_last_insert_rowid(spool->db);
}

const char *db_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

void db_execute(Spool *spool, const char *script)
{
    if (!spool->error)
        db_check_result(spool, sqlite3_exec(spool->db, script, NULL, NULL, NULL));
}

gint64 db_number(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NO_NUMBER
                                                           : sqlite3_column_int64(row, column);
}

gpointer db_one(Spool *spool, sqlite3_stmt *query, DbReader read)
{
    gpointer object = db_next(spool, query) ? read(query) : NULL;
    sqlite3_reset(query);
    return object;
}

GPtrArray *db_all(Spool *spool, sqlite3_stmt *query, DbReader read, GDestroyNotify free_object)
{
    GPtrArray *objects = g_ptr_array_new_with_free_func(free_object);
    while (db_next(spool, query))
        g_ptr_array_add(objects, read(query));
    return objects;
}

GArray *db_ids(Spool *spool, sqlite3_stmt *query)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    while (db_next(spool, query)) {
        const gint64 id = sqlite3_column_int64(query, 0);
        g_array_append_val(ids, id);
    }
    return ids;
}

cJSON *db_json(Spool *spool, sqlite3_stmt *query)
{
    cJSON *rows = cJSON_CreateArray();
    while (db_next(spool, query)) {
        cJSON *row = json_append_object(rows);
        for (int i = 0; i < sqlite3_column_count(query); i++) {
            const char *name = sqlite3_column_name(query, i);
            if (sqlite3_column_type(query, i) == SQLITE_INTEGER)
                json_add_integer(row, name, sqlite3_column_int64(query, i));
            else
                json_add_text(row, name, db_text(query, i));
        }
    }
    return rows;
}

cJSON *db_json_row(Spool *spool, sqlite3_stmt *query)
{
    g_autoptr(cJSON) rows = db_json(spool, query);
    return rows->child ? cJSON_DetachItemFromArray(rows, 0) : cJSON_CreateObject();
}
