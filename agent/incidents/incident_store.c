#include "agent/incidents/incident_store.h"

#include "agent/executions/execution_store.h"
#include "agent/executions/load_store.h"
#include "agent/notifications/notification_store.h"
#include "agent/store/db_record.h"

#define PROBLEM_COLUMNS(X)                                                                         \
    X(TEXT, job_step, job_step)                                                                    \
    X(TEXT, pending_steps, pending_steps)                                                          \
    X(TEXT, skipped_steps, skipped_steps)                                                          \
    X(NUMBER, kind, kind)                                                                          \
    X(NUMBER, severity, severity)                                                                  \
    X(NUMBER, flags, flags)                                                                        \
    X(NUMBER, source, source)                                                                      \
    X(TEXT, signature, signature)                                                                  \
    X(ID, execution_id, execution_id)                                                              \
    X(ID, notification_id, notification_id)                                                        \
    X(NUMBER, problem_count, problem_count)                                                        \
    X(NUMBER, alert_number, alert_number)                                                          \
    X(NUMBER, last_at, last_ms)                                                                    \
    X(NUMBER, recorded_at, recorded_ms)                                                            \
    X(NUMBER, previous_at, previous_ms)                                                            \
    X(NUMBER, alerted_at, alerted_ms)                                                              \
    X(NUMBER, started_late_at, started_late_ms)                                                    \
    X(NUMBER, stable_at, stable_ms)                                                                \
    X(NUMBER, acked_at, acked_ms)                                                                  \
    X(NUMBER, remind_at, remind_ms)                                                                \
    X(TEXT, suppression_reason, suppression_reason)
#define UPDATED_COLUMNS(X)                                                                         \
    X(ID, load_id, load_id)                                                                        \
    X(TEXT, environment_key, environment_key)                                                      \
    X(ID, root_load_id, root_load_id)                                                              \
    X(ID, job_load_id, job_load_id)                                                                \
    X(NUMBER, closed_at, closed_ms)                                                                \
    X(ID, closed_by_execution_id, closed_by_execution_id)                                          \
    X(TEXT, pending_resolution, pending_resolution)                                                \
    X(TEXT, note, note)                                                                            \
    PROBLEM_COLUMNS(X)
#define COLUMNS(X)                                                                                 \
    X(TEXT, public_id, public_id)                                                                  \
    X(ID, outage_id, outage_id)                                                                    \
    X(NUMBER, opened_at, opened_ms)                                                                \
    X(NUMBER, updated_at, updated_ms)                                                              \
    UPDATED_COLUMNS(X)
#define SELECT DB_SELECT("incidents", COLUMNS)

DB_DEFINE_READER(read_incident, Incident, COLUMNS)

#define find_incident(spool, ...) db_one(spool, db_query(spool, __VA_ARGS__), read_incident)
#define list_incidents(spool, ...)                                                                 \
    db_all(spool, db_query(spool, __VA_ARGS__), read_incident, (GDestroyNotify)incident_free)

Incident *incident_store_get(Spool *spool, gint64 id)
{
    return id ? find_incident(spool, SELECT " WHERE id = ?", DB_INT(id)) : NULL;
}

Incident *incident_store_find_latest(Spool *spool, const char *public_id)
{
    return find_incident(spool, SELECT " WHERE public_id = lower(?) ORDER BY id DESC",
                         DB_TEXT(public_id));
}

Incident *incident_store_find_open_outage(Spool *spool, gint64 outage_id)
{
    return find_incident(spool,
                         SELECT " WHERE load_id IS NULL AND closed_at IS NULL AND outage_id = ?",
                         DB_INT(outage_id));
}

/* With no statistics, the planner would scan the closed ones too. */
#define OPEN_IDS(index) "SELECT id FROM incidents INDEXED BY " index " WHERE closed_at IS NULL"

GPtrArray *incident_store_list_open(Spool *spool)
{
    return list_incidents(spool,
                          SELECT " WHERE id IN (" OPEN_IDS("incidents_open") ") ORDER BY id");
}

GPtrArray *incident_store_list_open_of_load(Spool *spool, gint64 load_id)
{
    return list_incidents(
        spool,
        SELECT
        " INDEXED BY incidents_open WHERE closed_at IS NULL AND load_id = ?1 UNION ALL " SELECT
        " WHERE closed_at IS NULL AND root_load_id = ?1 AND load_id <> ?1 UNION ALL " SELECT
        " WHERE closed_at IS NULL AND job_load_id = ?1 AND load_id <> ?1 ORDER BY 1",
        DB_INT(load_id));
}

GPtrArray *incident_store_list_open_of_execution(Spool *spool, gint64 execution_id)
{
    return list_incidents(spool,
                          SELECT " WHERE +closed_at IS NULL AND id IN"
                                 " (SELECT incident_id FROM notifications WHERE execution_id = ?)",
                          DB_INT(execution_id));
}

GPtrArray *incident_store_list_closed_at(Spool *spool, gint64 load_id, gint64 closed_ms)
{
    return list_incidents(spool, SELECT " WHERE load_id = ? AND closed_at = ?", DB_INT(load_id),
                          DB_INT(closed_ms));
}

GPtrArray *incident_store_list_to_remind(Spool *spool, gint64 until_ms)
{
    return list_incidents(spool, SELECT " WHERE remind_at <= ? ORDER BY +id", DB_INT(until_ms));
}

GPtrArray *incident_store_list_stable(Spool *spool, gint64 now_ms)
{
    return list_incidents(spool, SELECT " WHERE stable_at <= ? ORDER BY +id", DB_INT(now_ms));
}

GPtrArray *incident_store_list_to_resolve(Spool *spool)
{
    return list_incidents(spool, SELECT " WHERE pending_resolution IS NOT NULL ORDER BY id");
}

gint64 incident_store_get_previous_id(Spool *spool, const Incident *incident)
{
    return db_int(spool,
                  "SELECT id FROM incidents WHERE load_id IS ? AND outage_id IS ? AND id < ?"
                  " AND environment_key IS ? AND closed_at IS NOT NULL ORDER BY id DESC LIMIT 1",
                  DB_ID(incident->load_id), DB_ID(incident->outage_id), DB_INT(incident->id),
                  DB_TEXT(incident->environment_key));
}

gint64 incident_store_find_continued_problem(Spool *spool, const Incident *incident,
                                             gint64 *execution_id)
{
    sqlite3_stmt *row =
        db_query(spool,
                 "SELECT id, execution_id FROM notifications WHERE incident_id = ?"
                 " AND kind IN (?, ?) AND execution_id IS NOT ? ORDER BY id DESC LIMIT 1",
                 DB_INT(incident->id), DB_INT(KIND_LATE), DB_INT(KIND_ANOMALY),
                 DB_INT(incident->execution_id));
    gint64 id = 0;
    while (db_next(spool, row)) {
        id = sqlite3_column_int64(row, 0);
        *execution_id = sqlite3_column_int64(row, 1);
    }
    return id;
}

void incident_store_save(Spool *spool, Incident *record)
{
    if (record->id) {
        db_update_record(spool, "incidents", updated_at, updated_ms, UPDATED_COLUMNS);
        return;
    }
    db_insert_record(spool, "incidents", COLUMNS);
    record->id = db_inserted_id(spool);
}

void incident_store_save_problem(Spool *spool, const Incident *record)
{
    db_update_record(spool, "incidents", updated_at, updated_ms, PROBLEM_COLUMNS);
}

Notification *incident_store_get_notification(Spool *spool, const Incident *incident)
{
    Notification *notification = notification_store_get(spool, incident->notification_id);
    if (!notification)
        notification =
            notification_new(incident->kind, incident->public_id, NULL, incident->last_ms);
    incident_update_notification(incident, notification);
    return notification;
}

gint64 incident_store_count_recurrence(Spool *spool, const char *failure_key, gint64 at_ms)
{
    const gint64 day_number = at_ms / DAY_MS;
    db_run(spool,
           "INSERT OR FAIL INTO recurrences VALUES (?, ?, 1)"
           " ON CONFLICT DO UPDATE SET times = times + 1",
           DB_TEXT(failure_key), DB_INT(day_number));
    return db_int(spool,
                  "SELECT sum(times) FROM recurrences"
                  " WHERE failure_key = ?1 AND day_number BETWEEN ?2 - 6 AND ?2",
                  DB_TEXT(failure_key), DB_INT(day_number));
}

void incident_store_retire_load(Spool *spool, Load *load, const char *reason)
{
    const gint64 now_ms = clock_wall_ms();
    g_autofree char *title = g_strdup_printf("%s%s on %s %s", load->is_job ? "Job " : "",
                                             load->name, load->server, reason);
    g_autoptr(GPtrArray) incidents = incident_store_list_open_of_load(spool, load->id);
    for (guint i = 0; i < incidents->len; i++) {
        incident_resolve(incidents->pdata[i], title, NULL, now_ms);
        incident_store_save(spool, incidents->pdata[i]);
    }
    execution_store_expire_open(spool, load->id);
    load->retired_ms = now_ms;
    load->expected_ms = load->check_ms = NO_NUMBER;
    g_clear_pointer(&load->missed_window, g_free);
    load_store_save(spool, load);
}
