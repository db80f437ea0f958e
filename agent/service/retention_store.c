#include "agent/service/retention_store.h"

#include "agent/delivery/delivery_store.h"
#include "agent/events/observation_store.h"
#include "agent/events/receipt_store.h"
#include "agent/executions/deletion_store.h"
#include "agent/executions/execution_store.h"
#include "agent/incidents/incident.h"
#include "agent/store/db.h"

/* A batch ends at whichever limit it reaches first. */
constexpr guint MAX_EXPIRED_ROWS = 100;
constexpr guint MAX_SCANNED_ROWS = 5000;

/* So a load that runs once a year keeps its baselines, and a pager still gets its recovery. */
constexpr gint64 LOAD_EXTRA_RETENTION_MS = 400 * DAY_MS;
constexpr gint64 RECURRENCE_EXTRA_DAYS = 7;

static bool has_unreported_receipts(Spool *spool, const Observation *observation)
{
    if (!(observation->flags & FLAG_FROM_OUTBOX))
        return false;
    receipt_store_withhold(spool, observation->id, false, "the run never finished");
    return db_int(spool,
                  "SELECT 1 FROM event_receipts WHERE observation_id = ? AND +unreported_count > 0",
                  DB_INT(observation->id));
}

static bool has_undelivered_notifications(Spool *spool, gint64 execution_id)
{
    g_autoptr(GArray) ids =
        db_ids(spool, db_query(spool, "SELECT id FROM notifications WHERE execution_id = ?",
                               DB_INT(execution_id)));
    for (guint i = 0; i < ids->len; i++)
        if (delivery_store_is_undelivered(spool, g_array_index(ids, gint64, i), NULL))
            return true;
    return false;
}

static void delete_execution(Spool *spool, gint64 id)
{
    g_autoptr(Execution) execution = execution_store_get(spool, id);
    if (!execution || execution_store_is_unevaluated(spool, execution))
        return;
    g_autoptr(GPtrArray) observations = observation_store_list_of_execution(spool, id);
    bool is_needed = has_undelivered_notifications(spool, id);
    for (guint i = 0; i < observations->len; i++)
        is_needed |= has_unreported_receipts(spool, observations->pdata[i]);
    if (is_needed)
        return;
    for (guint i = 0; i < observations->len; i++)
        deletion_store_delete_observation(spool, ((Observation *)observations->pdata[i])->id);
    deletion_store_delete_execution(spool, id);
}

static void delete_incident(Spool *spool, gint64 id)
{
    db_run(spool, "DELETE FROM incident_channels WHERE incident_id = ?", DB_INT(id));
    db_run(spool, "DELETE FROM incidents WHERE id = ?", DB_INT(id));
}

static void delete_notification(Spool *spool, gint64 id)
{
    /* The event of another execution, such as a child's, can be carried by it. */
    if (delivery_store_is_undelivered(spool, id, NULL) ||
        db_int(spool,
               "SELECT 1 FROM event_receipts WHERE notification_id = ? AND notification_id > 0"
               " AND server IS NOT NULL AND +unreported_count > 0",
               DB_INT(id)))
        return;
    delivery_store_delete(spool, id);
    db_run(spool, "DELETE FROM notifications WHERE id = ?", DB_INT(id));
}

/* The highest ids are used again. */
static void clear_notification_references(Spool *spool)
{
    db_run(spool, "UPDATE incident_channels SET notification_id = 0"
                  " WHERE notification_id > (SELECT coalesce(max(id), 0) FROM notifications)");
}

static void delete_receipt(Spool *spool, gint64 id)
{
    db_run(spool, "DELETE FROM event_receipts WHERE id = ?", DB_INT(id));
}

static void delete_summary(Spool *spool, gint64 id)
{
    db_run(spool, "DELETE FROM summaries WHERE rowid = ?", DB_INT(id));
}

static void delete_load(Spool *spool, gint64 id)
{
    db_run(spool, "DELETE FROM baselines WHERE load_id = ?", DB_INT(id));
    db_run(spool, "DELETE FROM job_steps WHERE job_load_id = ?", DB_INT(id));
    db_run(spool, "DELETE FROM loads WHERE id = ?", DB_INT(id));
}

/* Lists rows as (id, whether it has expired), in order from after ?1. ?2 is the time before which
 * a row expires, and ?3 that for a load. */
#define SCAN(table, is_expired)                                                                    \
    "SELECT rowid, " is_expired " FROM " table " AS t WHERE rowid > ?1 ORDER BY rowid"

/* An earlier phase deletes what keeps the rows of a later one. */
static const struct {
    const char *scan;
    void (*delete_row)(Spool *spool, gint64 id);
    void (*finish)(Spool *spool); /* may be NULL; runs in the transaction of the last batch */
} PHASES[] = {
    {SCAN("executions", "stored_at < ?2"), delete_execution, deletion_store_clear_references},
    {SCAN("incidents", "pending_resolution IS NULL"
                       " AND updated_at < iif(closed_at IS NULL, ?3, ?2) AND (closed_at IS NOT NULL"
                       " OR (SELECT error FROM outages WHERE id = t.outage_id) IS NULL)"),
     delete_incident, NULL},
    {SCAN("notifications", "CASE WHEN execution_id IS NULL AND created_at < ?2 THEN"
                           " (SELECT notification_id FROM incidents WHERE id = t.incident_id)"
                           " IS NOT t.id END"),
     delete_notification, clear_notification_references},
    {"SELECT id, unreported_count = 0 AND coalesce(quarantined_at, 0) < ?2 FROM event_receipts"
     " WHERE observation_id = 0 AND +id > ?1 ORDER BY +id",
     delete_receipt, NULL},
    {SCAN("summaries", "updated_at < ?2 AND state <> 'pending'"), delete_summary, NULL},
    {SCAN("loads", "CASE WHEN updated_at < ?3 AND expected_at IS NULL THEN"
                   " NOT EXISTS (SELECT 1 FROM executions WHERE load_id = t.id)"
                   " AND NOT EXISTS (SELECT 1 FROM incidents WHERE load_id = t.id)"
                   " AND NOT EXISTS (SELECT 1 FROM incidents WHERE closed_at IS NULL"
                   " AND (root_load_id = t.id OR job_load_id = t.id)) END"),
     delete_load, NULL},
};

/* Returns whether rows of the phase are left. */
static bool run_phase(Spool *spool, gint64 before_ms, RetentionCursor *cursor)
{
    gint64 ids[MAX_EXPIRED_ROWS];
    guint expired_count = 0, scanned_count = 0;
    sqlite3_stmt *row = db_query(spool, PHASES[cursor->phase].scan, DB_INT(cursor->last_id),
                                 DB_INT(before_ms), DB_INT(before_ms - LOAD_EXTRA_RETENTION_MS));
    bool has_row = db_next(spool, row);
    for (; has_row && expired_count < MAX_EXPIRED_ROWS && scanned_count < MAX_SCANNED_ROWS;
         has_row = db_next(spool, row), scanned_count++) {
        cursor->last_id = db_number(row, 0);
        if (db_number(row, 1) > 0)
            ids[expired_count++] = cursor->last_id;
    }
    sqlite3_reset(row);
    for (guint i = 0; i < expired_count; i++)
        PHASES[cursor->phase].delete_row(spool, ids[i]);
    if (!has_row && PHASES[cursor->phase].finish)
        PHASES[cursor->phase].finish(spool);
    return has_row;
}

static void delete_counters(Spool *spool, gint64 before_ms)
{
    db_run(spool, "DELETE FROM recurrences WHERE day_number < ?",
           DB_INT((before_ms / DAY_MS) - RECURRENCE_EXTRA_DAYS));
    db_run(spool, "DELETE FROM storms WHERE updated_at < ?", DB_INT(clock_wall_ms() - DAY_MS));
    db_run(spool, "DELETE FROM state WHERE name GLOB '" STATE_INHERITED_INCIDENT " of *'"
                  " AND NOT EXISTS (SELECT 1 FROM incidents WHERE id = CAST(value AS INTEGER))");
}

bool retention_delete_batch(Spool *spool, gint64 before_ms, RetentionCursor *cursor)
{
    for (; cursor->phase < G_N_ELEMENTS(PHASES); cursor->phase++, cursor->last_id = 0)
        if (run_phase(spool, before_ms, cursor))
            return true;
    delete_counters(spool, before_ms);
    *cursor = (RetentionCursor){};
    return false;
}
