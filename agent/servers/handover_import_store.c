#include "agent/base/text.h"
#include "agent/events/observation_store.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/load_store.h"
#include "agent/incidents/incident_store.h"
#include "agent/notifications/notification_store.h"
#include "agent/servers/handover.h"
#include "agent/servers/handover_fields.h"
#include "agent/servers/handover_migration.h"
#include "agent/store/db.h"

/* Each table maps the ids in the record to those in this spool. */
typedef struct {
    Spool *spool;
    const char *server;
    gint64 now_ms;
    GHashTable *load_ids, *outage_ids, *execution_ids, *incident_ids;
} Import;

static GHashTable *create_id_map(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static void add_id(GHashTable *map, const cJSON *object, gint64 local_id)
{
    const gint64 pair[] = {json_integer(object, "id"), local_id};
    g_hash_table_add(map, g_memdup2(pair, sizeof pair));
}

/* 0 if the record has no such object. */
static gint64 get_local_id(GHashTable *map, gint64 id)
{
    const gint64 *pair = g_hash_table_lookup(map, &id);
    return pair ? pair[1] : 0;
}

/* Either relay may know a package without its project, or a job under an earlier id. */
static Load *find_load(Spool *spool, const Load *imported)
{
    Load *load = imported->job_id ? load_store_find_job(spool, imported->server, imported->job_id)
                                  : load_store_find_in_project(spool, imported->name_hash,
                                                               imported->project_key);
    if (load)
        return load;
    g_autoptr(GPtrArray) named = load_store_list_by_name_hash(spool, imported->name_hash, 1);
    const Load *first = named->len ? named->pdata[0] : NULL;
    return first && !(imported->project && first->project) ? g_ptr_array_steal_index(named, 0)
                                                           : NULL;
}

static void copy_identity(Load *load, const Load *imported)
{
    load_set_name(load, imported->name, imported->name_key);
    if (imported->job_id)
        text_replace(&load->job_id, g_strdup(imported->job_id));
    if (imported->project) {
        text_replace(&load->project, g_strdup(imported->project));
        text_replace(&load->project_key, g_strdup(imported->project_key));
    }
}

static void import_load(Import *import, const cJSON *object)
{
    const char *other_server = json_text(object, "server");
    g_autoptr(Load) imported =
        load_new(other_server ? other_server : import->server, "", NULL, false);
    handover_fields_read(object, LOAD_IDENTITY_FIELDS, imported);
    if (!imported->name || !imported->name_key)
        return;
    text_set_if_absent(&imported->project_key, "");
    imported->name_hash = compute_name_hash(imported->server, imported->name_key, imported->is_job);
    g_autoptr(Load) load = find_load(import->spool, imported);
    if (!load)
        load = load_new(imported->server, imported->name, imported->name_key, imported->is_job);
    if (!load->id || !other_server) {
        copy_identity(load, imported);
        handover_fields_read(object, LOAD_STATE_FIELDS, load);
        if (json_at(object, "recurs_since"))
            load->first_run_ms = json_integer(object, "recurs_since");
        if (json_at(object, "history"))
            handover_fields_read(json_at(object, "history"), LOAD_HISTORY_FIELDS, load);
        load_store_save(import->spool, load);
    }
    add_id(import->load_ids, object, load->id);
}

static void import_outage(Import *import, const cJSON *object)
{
    const char *component = json_text(object, "component");
    if (!component)
        return;
    const gint64 id = db_int(
        import->spool,
        "INSERT INTO outages (server, server_key, component, component_key, error, started_at,"
        " seen_at) VALUES (?1, casefold(?1), ?2, casefold(?2), ?3, ?4, ?4) ON CONFLICT DO UPDATE"
        " SET error = ?3, started_at = ?4, seen_at = ?4 RETURNING id",
        DB_TEXT(import->server), DB_TEXT(component), DB_TEXT(json_text(object, "error")),
        DB_INT(json_integer(object, "started_at")));
    add_id(import->outage_ids, object, id);
}

/* Returns one with no events, on which the replayed events will land; NULL if a field is missing.
 */
static Observation *read_observation(const Import *import, const cJSON *object)
{
    g_autoptr(Observation) observation = g_new0(Observation, 1);
    handover_fields_read(object, OBSERVATION_FIELDS, observation);
    if (!observation->public_key || !observation->package || !observation->package_key ||
        !observation->external_id || observation->started_ms == NO_NUMBER ||
        observation->source > SEEN_BY_AGENT)
        return NULL;
    observation->server = g_strdup(import->server);
    observation->name_hash = compute_name_hash(import->server, observation->package_key,
                                               observation->source == SEEN_BY_AGENT);
    observation->external_id_hash = compute_external_id_hash(observation->external_id);
    observation->flags = FLAG_STARTED;
    observation->first_ms = observation->last_ms = observation->started_ms;
    observation->recorded_ms = observation->started_ms;
    observation->finished_ms = observation->last_error_ms = NO_NUMBER;
    observation->stored_ms = import->now_ms;
    return g_steal_pointer(&observation);
}

/* Returns 0 unless this spool has one of the observations from when it last had the server. */
static gint64 find_execution_id(Spool *spool, const GPtrArray *observations)
{
    gint64 id = 0;
    for (guint i = 0; i < observations->len && !id; i++) {
        const Observation *observation = observations->pdata[i];
        id = db_int(spool,
                    "SELECT execution_id FROM observations WHERE external_id_hash = ?"
                    " AND name_hash = ? AND +source = ? AND ? BETWEEN first_at AND +last_at",
                    DB_INT(observation->external_id_hash), DB_INT(observation->name_hash),
                    DB_INT(observation->source), DB_INT(observation->started_ms));
    }
    return id;
}

static void insert_execution(Spool *spool, Execution *execution, const GPtrArray *observations)
{
    execution->id = observation_store_get_next_id(spool);
    for (guint i = 0; i < observations->len; i++) {
        Observation *observation = observations->pdata[i];
        observation->id = execution->id + i;
        observation->execution_id = execution->id;
        observation_store_save(spool, observation, true);
        observation_store_add_server_sources(
            spool, observation->server,
            SOURCE_BIT(observation->source) |
                (observation->catalog_id ? SOURCE_MASK_HAS_LINKS : 0));
    }
    execution_merge_observations(execution, observations);
    /* It is watched once the outbox has replayed its events. */
    execution->watch_ms = NO_NUMBER;
    execution->incident_id = 0;
    execution_store_save(spool, execution);
}

static void import_execution(Import *import, const cJSON *object)
{
    g_autoptr(Execution) execution = execution_new(0);
    handover_fields_read(object, EXECUTION_FIELDS, execution);
    execution->load_id = get_local_id(import->load_ids, execution->load_id);
    g_autoptr(GPtrArray) observations =
        g_ptr_array_new_with_free_func((GDestroyNotify)observation_free);
    for (const cJSON *item = json_at(object, "observations.0"); item; item = item->next) {
        Observation *observation = read_observation(import, item);
        if (observation)
            g_ptr_array_add(observations, observation);
    }
    if (!execution->load_id || !observations->len)
        return;
    execution->id = find_execution_id(import->spool, observations);
    if (!execution->id)
        insert_execution(import->spool, execution, observations);
    add_id(import->execution_ids, object, execution->id);
}

static void import_notification(Spool *spool, Incident *incident, const cJSON *object)
{
    g_autofree char *body = object ? cJSON_PrintUnformatted(object) : NULL;
    g_autoptr(Notification) notification = notification_parse(body);
    if (!notification)
        return;
    g_autofree char *serialized = notification_serialize(notification);
    incident->notification_id = notification_store_insert(
        spool, notification, serialized,
        (NotificationOwner){.load_id = incident->load_id, .incident_id = incident->id});
    incident_store_save(spool, incident);
}

/* Returns one with this spool's ids, not yet stored; NULL if a field is missing. */
static Incident *read_incident(const Import *import, const cJSON *object)
{
    g_autoptr(Incident) incident = incident_new("", import->now_ms);
    handover_fields_read(object, INCIDENT_FIELDS, incident);
    incident->id = 0;
    incident->load_id = get_local_id(import->load_ids, incident->load_id);
    incident->root_load_id = get_local_id(import->load_ids, incident->root_load_id);
    incident->job_load_id = get_local_id(import->load_ids, incident->job_load_id);
    incident->outage_id = get_local_id(import->outage_ids, incident->outage_id);
    incident->execution_id = get_local_id(import->execution_ids, incident->execution_id);
    incident->updated_ms = import->now_ms;
    const bool is_valid = (incident->load_id || incident->outage_id) && incident->public_id &&
                          incident->signature && incident->opened_ms != NO_NUMBER &&
                          incident->last_ms != NO_NUMBER && incident->kind <= KIND_RELAY &&
                          incident->severity <= SEVERITY_WARNING &&
                          incident->source <= SEEN_BY_AGENT;
    return is_valid ? g_steal_pointer(&incident) : NULL;
}

static void import_incident(Import *import, const cJSON *object)
{
    Spool *spool = import->spool;
    g_autoptr(Incident) incident = read_incident(import, object);
    if (!incident)
        return;
    incident->id = db_int(spool, "SELECT id FROM incidents WHERE public_id = ? AND opened_at = ?",
                          DB_TEXT(incident->public_id), DB_INT(incident->opened_ms));
    if (!incident->id) {
        incident_store_save(spool, incident);
        import_notification(spool, incident, json_at(object, "notification"));
    }
    add_id(import->incident_ids, object, incident->id);
    for (const cJSON *item = json_at(object, "channels.0"); item; item = item->next)
        db_run(spool,
               "INSERT OR IGNORE INTO incident_channels (incident_id, channel, problem_count,"
               " is_recovered, notification_id) VALUES (?, ?, ?, ?, 0)",
               DB_INT(incident->id), DB_TEXT(json_text(item, "channel")),
               DB_INT(json_integer(item, "problem_count")),
               DB_INT(json_integer(item, "is_recovered")));
}

static void link_execution_to_incident(Import *import, const cJSON *object)
{
    db_run(import->spool, "UPDATE executions SET incident_id = ? WHERE id = ?",
           DB_ID(get_local_id(import->incident_ids, json_integer(object, "incident_id"))),
           DB_INT(get_local_id(import->execution_ids, json_integer(object, "id"))));
}

static void import_owed(Import *import, const cJSON *object)
{
    const char *notification_id = json_text(object, "notification_id");
    const gint64 id = get_local_id(import->incident_ids, json_integer(object, "incident_id"));
    g_autofree char *value = g_strdup_printf("%" G_GINT64_FORMAT, id);
    if (id && notification_id)
        spool_set_state(import->spool, STATE_INHERITED_INCIDENT, notification_id, value);
}

/* A mute of all servers is imported for this server only. */
static void import_mute(Import *import, const cJSON *object)
{
    db_run(import->spool,
           "INSERT OR REPLACE INTO mutes (pattern, server, until_at, reason)"
           " SELECT ?2, iif(?3 = '', ?1, ?3), ?4, ?5 WHERE ?2 IS NOT NULL AND ?4 IS NOT NULL"
           " AND (?3 = '' OR casefold(?1) GLOB casefold(?3))",
           DB_TEXT(import->server), DB_TEXT(json_text(object, "pattern")),
           DB_TEXT(json_text(object, "server")), DB_INT(json_integer(object, "until_at")),
           DB_TEXT(json_text(object, "reason")));
}

static const struct {
    const char *path; /* of the array's first item */
    void (*import_item)(Import *import, const cJSON *object);
} STEPS[] = {
    {"loads.0", import_load},
    {"outages.0", import_outage},
    {"executions.0", import_execution},
    {"incidents.0", import_incident},
    {"executions.0", link_execution_to_incident},
    {"owed.0", import_owed},
    {"mutes.0", import_mute},
};

void handover_import(Spool *spool, const char *server, const char *record)
{
    g_autoptr(cJSON) json = handover_parse_record(record);
    if (!json)
        return;
    g_autoptr(GHashTable) load_ids = create_id_map(), outage_ids = create_id_map();
    g_autoptr(GHashTable) execution_ids = create_id_map(), incident_ids = create_id_map();
    Import import = {spool,      server,        clock_wall_ms(), load_ids,
                     outage_ids, execution_ids, incident_ids};
    for (gsize i = 0; i < G_N_ELEMENTS(STEPS); i++)
        for (const cJSON *item = json_at(json, STEPS[i].path); item; item = item->next)
            STEPS[i].import_item(&import, item);
    /* Only the other relay has seen the runs that met the earlier scheduled times. */
    db_run(spool,
           "UPDATE loads SET schedule = NULL, agent_next_run_at = NULL, expected_at = NULL,"
           " check_at = NULL WHERE server_key = casefold(?)",
           DB_TEXT(server));
    spool_set_state(spool, STATE_REVIEWED_SUPPRESSIONS, NULL);
}
