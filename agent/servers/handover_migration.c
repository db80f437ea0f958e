/* A record of version 1 has arrays in place of objects, and names a load or a component by its
 * subject type and its name. */
#include "agent/servers/handover_migration.h"

#include "agent/base/text.h"
#include "agent/events/status_flags.h"
#include "agent/incidents/incident.h"
#include "agent/servers/handover_fields.h"

typedef enum : gint64 { SUBJECT_PACKAGE, SUBJECT_JOB, SUBJECT_COMPONENT } SubjectType;

static const char *const SUBJECT_NAMES[] = {"type", "name", "job", "error", "started_at", NULL};
static const char *const INCIDENT_NAMES[] = {"type",
                                             "name",
                                             "public_id",
                                             "project",
                                             "kind",
                                             "signature",
                                             "problem_count",
                                             "alert_number",
                                             "notification",
                                             "opened_at",
                                             "last_at",
                                             "acked_at",
                                             "remind_at",
                                             "suppression_reason",
                                             "is_below_threshold",
                                             "channel_arrays",
                                             "job",
                                             "closed_at",
                                             NULL};
static const char *const CHANNEL_NAMES[] = {"channel", "problem_count", "is_recovered", NULL};
static const char *const RUN_NAMES[] = {"type",        "package",        "public_key",
                                        "flags",       "notified_kinds", "source",
                                        "external_id", "started_at",     NULL};
static const char *const MUTE_NAMES[] = {"pattern", "server", "until_at", "reason", NULL};
static const char *const OWED_NAMES[] = {"incident", "notification_id", NULL};

typedef struct {
    cJSON *loads, *outages, *executions, *incidents, *mutes, *owed;
    gint64 last_id;
    GHashTable *objects; /* of `loads`, `outages` and `incidents`, by a key of their own */
} Migration;

/* Appends to `to` an object with the items of `array` under `names`, and returns it. */
static cJSON *append_named(cJSON *to, const cJSON *array, const char *const *names)
{
    cJSON *object = json_append_object(to);
    for (const cJSON *item = array->child; item && *names; item = item->next)
        cJSON_AddItemToObject(object, *names++, cJSON_Duplicate(item, true));
    return object;
}

static char *format_subject_key(gint64 type, const char *name)
{
    g_autofree char *name_key = text_fold(name ? name : "");
    return g_strdup_printf("%" G_GINT64_FORMAT " %s", type, name_key);
}

static void register_object(Migration *migration, cJSON *object, char *key)
{
    json_add_integer(object, "id", ++migration->last_id);
    g_hash_table_insert(migration->objects, key, object);
}

static void add_name(cJSON *object, const char *field, const char *key_field, const char *name)
{
    g_autofree char *key = name ? text_fold(name) : NULL;
    if (field)
        json_add_text(object, field, name);
    json_add_text(object, key_field, key);
}

static cJSON *add_subject(Migration *migration, gint64 type, const char *name)
{
    const bool is_component = type == SUBJECT_COMPONENT;
    cJSON *object = json_append_object(is_component ? migration->outages : migration->loads);
    if (is_component)
        json_add_text(object, "component", name);
    else
        add_name(object, "name", "name_key", name);
    json_add_integer(object, "is_job", type == SUBJECT_JOB);
    register_object(migration, object, format_subject_key(type, name));
    return object;
}

/* The record's list of subjects has a limit, so one may be missing from it. */
static cJSON *get_subject(Migration *migration, gint64 type, const char *name)
{
    g_autofree char *key = format_subject_key(type, name);
    cJSON *object = g_hash_table_lookup(migration->objects, key);
    return object ? object : add_subject(migration, type, name);
}

static void convert_subject(Migration *migration, const cJSON *array)
{
    g_autoptr(cJSON) scratch = cJSON_CreateArray();
    const cJSON *old = append_named(scratch, array, SUBJECT_NAMES);
    cJSON *object = get_subject(migration, json_integer(old, "type"), json_text(old, "name"));
    const char *job = json_text(old, "job");
    json_add_text(object, "job", job && *job ? job : NULL);
    json_add_integer(object, "has_several_jobs", job && !*job);
    json_add_text(object, "error", json_text(old, "error"));
    json_add_integer(object, "started_at", json_integer(old, "started_at"));
}

/* One subject stood for a package in all of its projects. */
static gint64 get_load_id_in_project(Migration *migration, const char *name, const char *project)
{
    cJSON *load = get_subject(migration, SUBJECT_PACKAGE, name);
    if (project && json_text(load, "project") && !g_str_equal(json_text(load, "project"), project))
        load = add_subject(migration, SUBJECT_PACKAGE, name);
    if (project && !json_text(load, "project"))
        add_name(load, "project", "project_key", project);
    return json_integer(load, "id");
}

static void add_incident_subject(Migration *migration, cJSON *incident)
{
    const gint64 type = json_integer(incident, "type");
    const char *name = json_text(incident, "name"), *job = json_text(incident, "job");
    const gint64 id = type == SUBJECT_PACKAGE
                          ? get_load_id_in_project(migration, name, json_text(incident, "project"))
                          : json_integer(get_subject(migration, type, name), "id");
    json_add_integer(incident, type == SUBJECT_COMPONENT ? "outage_id" : "load_id", id);
    if (type != SUBJECT_COMPONENT)
        json_add_integer(incident, type == SUBJECT_JOB ? "job_load_id" : "root_load_id", id);
    if (type == SUBJECT_PACKAGE && job)
        json_add_integer(incident, "job_load_id",
                         json_integer(get_subject(migration, SUBJECT_JOB, job), "id"));
}

/* A package's incident is provisional, as version 1 did not record the environment. */
static void convert_incident(Migration *migration, const cJSON *array)
{
    cJSON *incident = append_named(migration->incidents, array, INCIDENT_NAMES);
    register_object(migration, incident,
                    g_strconcat("incident ", json_text(incident, "public_id"), NULL));
    add_incident_subject(migration, incident);
    json_add_integer(
        incident, "flags",
        (json_integer(incident, "is_below_threshold") > 0 ? INCIDENT_BELOW_THRESHOLD : 0) |
            (json_integer(incident, "type") == SUBJECT_PACKAGE ? INCIDENT_PROVISIONAL : 0));
    const char *source = json_text(incident, "notification.seen_by");
    json_add_integer(incident, "source", source ? MAX(text_index(source, SEEN_BY_NAMES), 0) : 0);
    json_add_integer(incident, "alerted_at", json_integer(incident, "last_at"));
    if (json_integer(incident, "problem_count") > 1)
        json_add_integer(incident, "previous_at", json_integer(incident, "opened_at"));
    cJSON *channels = cJSON_AddArrayToObject(incident, "channels");
    for (const cJSON *item = json_at(incident, "channel_arrays.0"); item; item = item->next)
        append_named(channels, item, CHANNEL_NAMES);
}

static void convert_run(Migration *migration, const cJSON *array)
{
    cJSON *execution = json_append_object(migration->executions);
    cJSON *run = append_named(cJSON_AddArrayToObject(execution, "observations"), array, RUN_NAMES);
    const char *package = json_text(run, "package");
    add_name(run, NULL, "package_key", package);
    const cJSON *load = get_subject(migration, json_integer(run, "type"), package);
    const bool is_hung = json_integer(run, "notified_kinds") > 0;
    const bool is_expired = json_integer(run, "flags") > 0;
    json_add_integer(execution, "id", ++migration->last_id);
    json_add_integer(execution, "load_id", json_integer(load, "id"));
    json_add_integer(execution, "flags",
                     (is_expired ? FLAG_EXPIRED : 0) | (is_hung ? FLAG_HAS_FINDING : 0));
    json_add_integer(execution, "abandoned_at",
                     is_expired ? json_integer(run, "started_at") : NO_NUMBER);
    json_add_integer(execution, "notified_kinds", is_hung ? KIND_BIT(KIND_HUNG) : 0);
    json_add_text(execution, "reported_problems", is_hung ? "hung " : NULL);
}

static void convert_mute(Migration *migration, const cJSON *array)
{
    append_named(migration->mutes, array, MUTE_NAMES);
}

static void convert_owed(Migration *migration, const cJSON *array)
{
    cJSON *owed = append_named(migration->owed, array, OWED_NAMES);
    g_autofree char *key = g_strconcat("incident ", json_text(owed, "incident"), NULL);
    json_add_integer(owed, "incident_id",
                     json_integer(g_hash_table_lookup(migration->objects, key), "id"));
}

static const struct {
    const char *path; /* of the array's first item */
    void (*convert_item)(Migration *migration, const cJSON *array);
} STEPS[] = {
    {"subjects.0", convert_subject}, {"incidents.0", convert_incident}, {"runs.0", convert_run},
    {"mutes.0", convert_mute},       {"owed.0", convert_owed},
};

static cJSON *convert_version_1(const cJSON *old)
{
    g_autoptr(GHashTable) objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cJSON *record = cJSON_CreateObject();
    Migration migration = {.loads = cJSON_AddArrayToObject(record, "loads"),
                           .outages = cJSON_AddArrayToObject(record, "outages"),
                           .executions = cJSON_AddArrayToObject(record, "executions"),
                           .incidents = cJSON_AddArrayToObject(record, "incidents"),
                           .mutes = cJSON_AddArrayToObject(record, "mutes"),
                           .owed = cJSON_AddArrayToObject(record, "owed"),
                           .objects = objects};
    for (gsize i = 0; i < G_N_ELEMENTS(STEPS); i++)
        for (const cJSON *item = json_at(old, STEPS[i].path); item; item = item->next)
            STEPS[i].convert_item(&migration, item);
    return record;
}

cJSON *handover_parse_record(const char *text)
{
    g_autoptr(cJSON) record = cJSON_Parse(text);
    if (!cJSON_IsObject(record))
        return NULL;
    return json_integer(record, "version") < HANDOVER_VERSION ? convert_version_1(record)
                                                              : g_steal_pointer(&record);
}
