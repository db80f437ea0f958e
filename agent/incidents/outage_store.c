#include "agent/incidents/outage_store.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/store/db.h"

#define SELECT_OUTAGES "SELECT id, server, component, error, started_at, seen_at FROM outages"

void outage_free(Outage *outage)
{
    g_free(outage->server);
    g_free(outage->component);
    g_free(outage->error);
    g_free(outage);
}

static gpointer read_outage(sqlite3_stmt *row)
{
    Outage *outage = g_new(Outage, 1);
    *outage = (Outage){.id = db_number(row, 0),
                       .server = g_strdup(db_text(row, 1)),
                       .component = g_strdup(db_text(row, 2)),
                       .error = g_strdup(db_text(row, 3)),
                       .started_ms = db_number(row, 4),
                       .seen_ms = db_number(row, 5)};
    return outage;
}

Outage *outage_store_get(Spool *spool, gint64 id)
{
    return db_one(spool, db_query(spool, SELECT_OUTAGES " WHERE id = ?", DB_INT(id)), read_outage);
}

Outage *outage_store_find(Spool *spool, const char *server, const char *component)
{
    g_autofree char *server_key = text_fold(server), *component_key = text_fold(component);
    return db_one(spool,
                  db_query(spool, SELECT_OUTAGES " WHERE server_key = ? AND component_key = ?",
                           DB_TEXT(server_key), DB_TEXT(component_key)),
                  read_outage);
}

GPtrArray *outage_store_list(Spool *spool)
{
    return db_all(spool, db_query(spool, SELECT_OUTAGES " ORDER BY id"), read_outage,
                  (GDestroyNotify)outage_free);
}

void outage_store_record(Spool *spool, const char *server, const char *component, const char *error,
                         OutagePersistence persistence)
{
    g_autofree char *server_key = text_fold(server), *component_key = text_fold(component);
    if (!error) {
        db_run(spool,
               "UPDATE outages SET error = NULL, started_at = NULL, seen_at = NULL"
               " WHERE server_key = ? AND component_key = ? AND error IS NOT NULL",
               DB_TEXT(server_key), DB_TEXT(component_key));
        return;
    }
    const gint64 now_ms = clock_wall_ms();
    db_run(spool,
           "INSERT INTO outages"
           " (server, server_key, component, component_key, error, started_at, seen_at)"
           " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (server_key, component_key) DO UPDATE"
           " SET error = excluded.error, seen_at = excluded.seen_at,"
           " started_at = coalesce(started_at, excluded.started_at)",
           DB_TEXT(server), DB_TEXT(server_key), DB_TEXT(component), DB_TEXT(component_key),
           DB_TEXT(error), DB_INT(now_ms),
           DB_INT(persistence == OUTAGE_PERMANENT ? NO_NUMBER : now_ms));
}
