#include "agent/base/text.h"
#include "agent/delivery/delivery_store.h"
#include "agent/events/observation_store.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/load_store.h"
#include "agent/incidents/incident_store.h"
#include "agent/servers/handover.h"
#include "agent/servers/handover_fields.h"
#include "agent/servers/handover_store.h"
#include "agent/store/db.h"

#include <string.h>

constexpr int MAX_LOADS = 5000;
constexpr int MAX_INCIDENTS = 2000;
constexpr int MAX_EXECUTIONS = 2000;
constexpr int MAX_OWED = 5000;

/* For this long after a takeover, the failures that the last record listed as owed may be unread,
 * so this record lists them too. */
constexpr gint64 MAX_CATCH_UP_MS = HOUR_MS;

/* Those failures, if they were imported after ?3. */
#define INHERITED_OWED                                                                             \
    "SELECT i.id AS incident_id, substr(name, length('" STATE_INHERITED_INCIDENT " of *'))"        \
    " FROM state CROSS JOIN incidents AS i ON i.id = CAST(value AS INTEGER)"                       \
    " WHERE name GLOB '" STATE_INHERITED_INCIDENT                                                  \
    " of *' AND updated_at > ?3 AND" IS_SERVER_INCIDENT

/* A JSON number holds this many bits exactly, in at most 15 digits. */
constexpr gint64 OUTCOME_HISTORY_MASK = (G_GINT64_CONSTANT(1) << 48) - 1;

typedef struct {
    Spool *spool;
    const char *server;
    char *server_key;
    cJSON *loads;
    GHashTable *load_ids; /* those in `loads` */
} Export;

/* Unlike the time of its last run, this does not change with every run. */
static bool has_run_repeatedly(const Load *load)
{
    return load->first_run_ms != NO_NUMBER &&
           (load->last_run_ms == NO_NUMBER || load->last_run_ms - load->first_run_ms > DAY_MS / 2);
}

static void export_load(Export *export, gint64 id, bool has_incident)
{
    if (!id || !g_hash_table_add(export->load_ids, g_memdup2(&id, sizeof id)))
        return;
    g_autoptr(Load) load = load_store_get(export->spool, id);
    if (!load)
        return;
    cJSON *object = json_append_object(export->loads);
    handover_fields_write(object, LOAD_IDENTITY_FIELDS, load);
    /* A job can run a package on another server. */
    if (!g_str_equal(load->server_key, export->server_key)) {
        json_add_text(object, "server", load->server);
        return;
    }
    handover_fields_write(object, LOAD_STATE_FIELDS, load);
    if (has_run_repeatedly(load))
        json_add_integer(object, "recurs_since", load->first_run_ms);
    load->outcome_history &= OUTCOME_HISTORY_MASK;
    if (has_incident)
        handover_fields_write(cJSON_AddObjectToObject(object, "history"), LOAD_HISTORY_FIELDS,
                              load);
}

static void export_newest_loads(Export *export)
{
    g_autoptr(GArray) ids =
        db_ids(export->spool,
               db_query(export->spool,
                        "SELECT id FROM loads WHERE server_key = ? ORDER BY id DESC LIMIT ?",
                        DB_TEXT(export->server_key), DB_INT(MAX_LOADS)));
    for (guint i = 0; i < ids->len; i++)
        export_load(export, g_array_index(ids, gint64, i), false);
}

/* An undelivered failure comes again from the outbox. Other problems have no event there. */
static bool comes_from_outbox(Spool *spool, const Incident *incident)
{
    g_autoptr(Execution) execution = execution_store_get(spool, incident->execution_id);
    return incident->kind == KIND_FAILED && !(execution && (execution->flags & FLAG_EXPIRED));
}

/* Returns whether the next relay must send the incident's alert to a channel that it leaves out. */
static bool export_channels(Spool *spool, const Incident *incident, cJSON *channels)
{
    bool is_alert_owed = false;
    sqlite3_stmt *row = db_query(spool,
                                 "SELECT channel, problem_count, notification_id, is_recovered"
                                 " FROM incident_channels WHERE incident_id = ?",
                                 DB_INT(incident->id));
    while (db_next(spool, row)) {
        const bool is_recovered = db_number(row, 3);
        const bool is_undelivered =
            delivery_store_is_undelivered(spool, db_number(row, 2), db_text(row, 0));
        if (is_undelivered && !is_recovered && !comes_from_outbox(spool, incident)) {
            is_alert_owed = true;
            continue;
        }
        cJSON *channel = json_append_object(channels);
        json_add_text(channel, "channel", db_text(row, 0));
        json_add_integer(channel, "problem_count", db_number(row, 1));
        json_add_integer(channel, "is_recovered", is_recovered && !is_undelivered);
    }
    return is_alert_owed;
}

/* Without its long fields, and without row values. */
static char *export_notification(Spool *spool, gint64 id)
{
    return db_string(spool,
                     "SELECT json_remove(body, '$.error', '$.steps', '$.with_values')"
                     " FROM notifications WHERE id = ? AND json_valid(body)",
                     DB_INT(id));
}

static void export_incident(Export *export, gint64 id, cJSON *incidents)
{
    g_autoptr(Incident) incident = incident_store_get(export->spool, id);
    if (!incident)
        return;
    cJSON *object = json_append_object(incidents);
    if (export_channels(export->spool, incident, cJSON_AddArrayToObject(object, "channels")))
        text_replace(&incident->suppression_reason, g_strdup(INCIDENT_UNDELIVERED));
    handover_fields_write(object, INCIDENT_FIELDS, incident);
    g_autofree char *body = export_notification(export->spool, incident->notification_id);
    if (body)
        cJSON_AddRawToObject(object, "notification", body);
    export_load(export, incident->load_id, true);
    export_load(export, incident->root_load_id, true);
    export_load(export, incident->job_load_id, true);
}

/* Those that are open, and those of which some channel has not had everything. */
static cJSON *export_incidents(Export *export)
{
    g_autoptr(GArray) ids = db_ids(
        export->spool,
        db_query(export->spool,
                 "SELECT id FROM incidents WHERE id IN ("
                 " SELECT id FROM incidents INDEXED BY incidents_open WHERE closed_at IS NULL"
                 " UNION ALL SELECT id FROM incidents WHERE pending_resolution IS NOT NULL"
                 " UNION ALL SELECT incident_id FROM (" INHERITED_OWED ")"
                 " UNION ALL SELECT incident_id FROM notifications"
                 " WHERE id IN " UNDELIVERED_NOTIFICATION_IDS ") AND" IS_SERVER_INCIDENT
                 " ORDER BY id DESC LIMIT ?2",
                 DB_TEXT(export->server), DB_INT(MAX_INCIDENTS),
                 DB_INT(clock_wall_ms() - MAX_CATCH_UP_MS)));
    cJSON *incidents = cJSON_CreateArray();
    for (guint i = ids->len; i-- > 0;)
        export_incident(export, g_array_index(ids, gint64, i), incidents);
    return incidents;
}

/* Each entry of reported_problems can end in the id of an observation of this spool. */
static void remove_observation_ids(char *reported_problems)
{
    for (char *id = reported_problems; id && (id = strchr(id, '/'));) {
        const char *rest = id + strcspn(id, " ");
        memmove(id, rest, strlen(rest) + 1);
    }
}

static void export_execution(Export *export, Execution *execution, cJSON *executions)
{
    /* A source that never logged the end has to stop waiting for it there too. */
    const bool has_ended = execution->flags & (FLAG_FINISHED | FLAG_EXPIRED);
    execution->flags = (execution->flags & FLAG_HAS_FINDING) | (has_ended ? FLAG_EXPIRED : 0);
    remove_observation_ids(execution->reported_problems);
    cJSON *object = json_append_object(executions);
    handover_fields_write(object, EXECUTION_FIELDS, execution);
    export_load(export, execution->load_id, false);
    cJSON *array = cJSON_AddArrayToObject(object, "observations");
    g_autoptr(GPtrArray) observations =
        observation_store_list_of_execution(export->spool, execution->id);
    for (guint i = 0; i < observations->len; i++) {
        const Observation *observation = observations->pdata[i];
        if (observation->started_ms != NO_NUMBER && observation->finished_ms == NO_NUMBER)
            handover_fields_write(json_append_object(array), OBSERVATION_FIELDS, observation);
    }
}

/* The outbox replays each run that has no end. These must not then alert a second time. */
static cJSON *export_executions(Export *export)
{
    g_autoptr(GPtrArray) list = execution_store_list(
        export->spool,
        db_query(export->spool,
                 EXECUTION_SELECT " WHERE id IN (SELECT execution_id FROM observations"
                                  " WHERE started_at IS NOT NULL AND finished_at IS NULL)"
                                  " AND (flags & ?2 OR notified_kinds & ?3)"
                                  " AND +load_id IN " SERVER_LOAD_IDS " ORDER BY id DESC LIMIT ?4",
                 DB_TEXT(export->server), DB_INT(FLAG_FINISHED | FLAG_EXPIRED),
                 DB_INT(KIND_BIT(KIND_HUNG)), DB_INT(MAX_EXECUTIONS)));
    cJSON *executions = cJSON_CreateArray();
    for (guint i = list->len; i-- > 0;)
        export_execution(export, list->pdata[i], executions);
    return executions;
}

/* A failure that comes again from the outbox must not open its closed incident anew. */
static cJSON *export_owed(const Export *export)
{
    return db_json(export->spool,
                   db_query(export->spool,
                            "SELECT incident_id, public_id AS notification_id FROM notifications"
                            " WHERE id IN " UNDELIVERED_NOTIFICATION_IDS
                            " AND EXISTS (SELECT 1 FROM incidents WHERE id = incident_id"
                            " AND closed_at IS NOT NULL AND" IS_SERVER_INCIDENT ")"
                            " UNION " INHERITED_OWED " ORDER BY 1 DESC LIMIT ?2",
                            DB_TEXT(export->server), DB_INT(MAX_OWED),
                            DB_INT(clock_wall_ms() - MAX_CATCH_UP_MS)));
}

static cJSON *export_outages(const Export *export)
{
    return db_json(export->spool, db_query(export->spool,
                                           "SELECT id, component, error, started_at FROM outages"
                                           " WHERE id IN " SERVER_OUTAGE_IDS,
                                           DB_TEXT(export->server)));
}

static cJSON *export_mutes(Spool *spool)
{
    return db_json(spool, db_query(spool,
                                   "SELECT pattern, server, until_at, reason FROM mutes"
                                   " WHERE until_at > ?",
                                   DB_INT(clock_wall_ms())));
}

char *handover_export(Spool *spool, const char *server, const char *database)
{
    g_autofree char *server_key = text_fold(server);
    g_autoptr(GHashTable) load_ids =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(cJSON) record = cJSON_CreateObject();
    json_add_integer(record, "version", HANDOVER_VERSION);
    json_add_text(record, "server", server);
    json_add_text(record, "database", database);
    Export export = {.spool = spool,
                     .server = server,
                     .server_key = server_key,
                     .loads = cJSON_AddArrayToObject(record, "loads"),
                     .load_ids = load_ids};
    cJSON_AddItemToObject(record, "outages", export_outages(&export));
    cJSON_AddItemToObject(record, "incidents", export_incidents(&export));
    cJSON_AddItemToObject(record, "executions", export_executions(&export));
    cJSON_AddItemToObject(record, "mutes", export_mutes(spool));
    cJSON_AddItemToObject(record, "owed", export_owed(&export));
    export_newest_loads(&export);
    return cJSON_PrintUnformatted(record);
}
