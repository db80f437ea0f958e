#include "agent/operations/open_incidents.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/load_store.h"
#include "agent/incidents/incident_store.h"
#include "agent/masking/mask.h"
#include "agent/notifications/notification_text.h"

constexpr gsize NOTE_LIMIT = 1000;

static void add_problem_fields(cJSON *item, const Notification *problem)
{
    static const char *const KEYS[] = {"server",  "package", "project",      "environment",
                                       "job",     "seen_by", "cause",        "causes",
                                       "summary", "due_at",  "skipped_steps"};
    g_autoptr(cJSON) json = notification_to_json(problem);
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        cJSON *value = cJSON_DetachItemFromObjectCaseSensitive(json, KEYS[i]);
        cJSON_AddItemToObject(item, KEYS[i], value ? value : cJSON_CreateNull());
    }
    g_autofree char *title = notification_format_title(problem);
    json_add_text(item, "title", title);
}

/* A problem without an execution has the page of its notification. */
static void add_page_key(cJSON *item, Spool *spool, const Incident *incident,
                         const Notification *problem)
{
    g_autoptr(Execution) execution = execution_store_get(spool, incident->execution_id);
    const char *notification_id = incident->notification_id ? problem->id : NULL;
    json_add_text(item, "run", execution ? execution->public_key : notification_id);
}

static cJSON *incident_to_json(Spool *spool, const Incident *incident, const Notification *problem)
{
    cJSON *item = cJSON_CreateObject();
    json_add_text(item, "id", incident->public_id);
    json_add_text(item, "kind", NOTIFICATION_KIND_NAMES[incident->kind]);
    json_add_text(item, "severity", SEVERITY_NAMES[incident->severity]);
    add_problem_fields(item, problem);
    json_add_integer(item, "times", incident->problem_count);
    cJSON_AddBoolToObject(item, "is_flapping", (incident->flags & INCIDENT_FLAPPING) != 0);
    json_add_time(item, "since", incident->opened_ms);
    json_add_time(item, "last_at", incident->last_ms);
    json_add_time(item, "started_late_at", incident->started_late_ms);
    json_add_time(item, "acked_at", incident->acked_ms);
    json_add_time(item, "closed_at", incident->closed_ms);
    json_add_text(item, "note", incident->note);
    json_add_text(item, "muted", incident->suppression_reason);
    add_page_key(item, spool, incident, problem);
    json_add_integer(item, "load", incident->load_id ? incident->load_id : NO_NUMBER);
    return item;
}

typedef void (*UpdateIncident)(Spool *spool, Incident *incident, const Notification *problem,
                               const char *note);

typedef struct {
    const char *selector; /* NULL for all that are listed */
    const char *server;
    UpdateIncident update; /* may be NULL */
    const char *note;
} IncidentRequest;

/* A child's incident also goes by the name of its outermost master. */
static bool is_in_scope(Spool *spool, const Incident *incident, const Notification *problem,
                        const Scope *scope)
{
    Target target = notification_get_target(problem);
    if (!target.server)
        return false;
    if (scope_concerns(scope, &target))
        return true;
    const bool has_master = incident->root_load_id && incident->root_load_id != incident->load_id;
    g_autoptr(Load) master = has_master ? load_store_get(spool, incident->root_load_id) : NULL;
    target.package = master ? master->name : NULL;
    return master && scope_concerns(scope, &target);
}

static bool is_selected(Spool *spool, const Incident *incident, const Notification *problem,
                        const char *selector, const Scope *scope)
{
    if (!selector)
        return incident_is_listed(incident);
    return g_ascii_strcasecmp(selector, incident->public_id) == 0 ||
           g_strcmp0(selector, problem->id) == 0 ||
           ((incident_is_listed(incident) || (incident->flags & INCIDENT_ENDED_BY_CHILD)) &&
            is_in_scope(spool, incident, problem, scope));
}

static cJSON *process_request(Spool *spool, const IncidentRequest *request)
{
    g_autoptr(GPtrArray) incidents = incident_store_list_open(spool);
    g_autoptr(Scope) scope =
        request->selector ? scope_of_pattern(request->selector, request->server) : NULL;
    cJSON *list = cJSON_CreateArray();
    for (guint i = 0; i < incidents->len; i++) {
        Incident *incident = incidents->pdata[i];
        g_autoptr(Notification) problem = incident_store_get_notification(spool, incident);
        if (!is_selected(spool, incident, problem, request->selector, scope))
            continue;
        if (request->update)
            request->update(spool, incident, problem, request->note);
        cJSON_AddItemToArray(list, incident_to_json(spool, incident, problem));
    }
    return list;
}

cJSON *open_incidents_list(Spool *spool)
{
    return process_request(spool, &(IncidentRequest){});
}

static void acknowledge_incident(Spool *spool, Incident *incident, const Notification *,
                                 const char *)
{
    if (incident->acked_ms != NO_NUMBER)
        return;
    incident->acked_ms = clock_wall_ms();
    incident->remind_ms = NO_NUMBER;
    incident_store_save(spool, incident);
}

cJSON *open_incidents_acknowledge(Spool *spool, const char *selector, const char *server)
{
    return process_request(spool, &(IncidentRequest){selector, server, acknowledge_incident});
}

static void resolve_incident(Spool *spool, Incident *incident, const Notification *problem,
                             const char *note)
{
    const char *component = problem->part ? problem->part : "A problem";
    g_autofree char *title = g_strdup_printf(
        "%s%s on %s was resolved manually", notification_get_target(problem).is_job ? "Job " : "",
        problem->package ? problem->package : component,
        problem->server ? problem->server : "an unknown server");
    incident_resolve(incident, title, note, clock_wall_ms());
    incident_store_save(spool, incident);
}

cJSON *open_incidents_resolve(Spool *spool, const char *selector, const char *server,
                              const char *note)
{
    g_autofree char *masked = note && *note ? mask_text(note, MASK_CREDENTIALS) : NULL;
    g_autofree char *stored_note = masked ? text_cut(masked, NOTE_LIMIT) : NULL;
    return process_request(spool,
                           &(IncidentRequest){selector, server, resolve_incident, stored_note});
}
