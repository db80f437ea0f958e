#include "agent/delivery/delivery_store.h"
#include "agent/events/observation_store.h"
#include "agent/executions/deletion_store.h"
#include "agent/executions/load.h"
#include "agent/servers/handover.h"
#include "agent/servers/handover_store.h"
#include "agent/store/db.h"

#define YIELD_REASON "another relay has taken over the server"

static void withhold_notifications(Spool *spool, sqlite3_stmt *query)
{
    g_autoptr(GArray) ids = db_ids(spool, query);
    for (guint i = 0; i < ids->len; i++)
        delivery_store_withhold_undelivered(spool, g_array_index(ids, gint64, i), YIELD_REASON);
}

/* Those with events from the server's outbox that could still lead to a send. */
static GArray *list_unsettled_executions(Spool *spool, const char *server)
{
    return db_ids(spool,
                  db_query(spool,
                           "SELECT DISTINCT o.execution_id FROM observations AS o"
                           " LEFT JOIN executions AS e ON e.id = o.execution_id"
                           " WHERE o.flags & ?2 AND casefold(o.server) = casefold(?1)"
                           " AND (o.last_event_id > ?3 OR e.evaluation_due IS NOT NULL"
                           " OR e.watch_at IS NOT NULL OR EXISTS (SELECT 1 FROM event_receipts"
                           " WHERE observation_id = o.id AND notification_id IS NULL)"
                           " OR o.execution_id IN (SELECT execution_id FROM notifications"
                           " WHERE id IN " UNDELIVERED_NOTIFICATION_IDS "))",
                           DB_TEXT(server), DB_INT(FLAG_FROM_OUTBOX),
                           DB_INT(observation_store_get_cursor(spool))));
}

/* Events from `emit` exist only here, so their observation is correlated again, alone. */
static void detach_observation(Spool *spool, Observation *observation)
{
    observation_store_set_execution(spool, observation, observation->id);
    observation->last_event_id = observation_store_get_next_event_id(spool);
    observation_store_save(spool, observation, false);
    observation_store_append_events(spool, observation, "");
}

/* It is deleted, so that its events are new if the outbox gives them to this relay again. */
static void yield_execution(Spool *spool, gint64 id)
{
    withhold_notifications(
        spool, db_query(spool, "SELECT id FROM notifications WHERE execution_id = ?", DB_INT(id)));
    g_autoptr(GPtrArray) observations = observation_store_list_of_execution(spool, id);
    for (guint i = 0; i < observations->len; i++) {
        Observation *observation = observations->pdata[i];
        if (observation->event_count && !(observation->flags & FLAG_FROM_OUTBOX))
            detach_observation(spool, observation);
        else
            deletion_store_delete_observation(spool, observation->id);
    }
    deletion_store_delete_execution(spool, id);
}

static const char *const STATEMENTS[] = {
    ("DELETE FROM incident_channels WHERE incident_id IN"
     " (SELECT id FROM incidents WHERE" IS_SERVER_INCIDENT ")"),
    ("DELETE FROM incidents WHERE" IS_SERVER_INCIDENT),
    ("UPDATE outages SET error = NULL, started_at = NULL, seen_at = NULL"
     " WHERE id IN " SERVER_OUTAGE_IDS),
    ("UPDATE loads SET missed_window = NULL, agent_state = iif(agent_state = ?2, ?3, agent_state)"
     " WHERE server_key = casefold(?1)"),
    /* The other relay may clear a mute, so one of all servers stays only for the other servers. */
    ("INSERT OR IGNORE INTO mutes (pattern, server, until_at, reason)"
     " SELECT m.pattern, s.server, m.until_at, m.reason FROM mutes AS m,"
     " (SELECT server, server_key FROM loads UNION SELECT server, server_key FROM outages) AS s"
     " WHERE m.server = '' AND s.server_key <> casefold(?1)"),
    "DELETE FROM mutes WHERE server IN (?1, '')",
};

void handover_yield(Spool *spool, const char *server)
{
    g_autoptr(GArray) ids = list_unsettled_executions(spool, server);
    for (guint i = 0; i < ids->len; i++)
        yield_execution(spool, g_array_index(ids, gint64, i));
    deletion_store_clear_references(spool);
    withhold_notifications(
        spool,
        db_query(spool,
                 "SELECT id FROM notifications WHERE id IN " UNDELIVERED_NOTIFICATION_IDS
                 " AND +execution_id IS NULL AND (load_id IN " SERVER_LOAD_IDS
                 " OR incident_id IN (SELECT id FROM incidents WHERE" IS_SERVER_INCIDENT "))",
                 DB_TEXT(server)));
    for (gsize i = 0; i < G_N_ELEMENTS(STATEMENTS); i++)
        db_run(spool, STATEMENTS[i], DB_TEXT(server), DB_INT(AGENT_JOB_NEWLY_DISABLED),
               DB_INT(AGENT_JOB_DISABLED));
}
