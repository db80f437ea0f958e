#include "agent/operations/load_list.h"

#include "agent/executions/load_store.h"
#include "agent/incidents/incident_store.h"

Scope *load_list_parse_scope(const char *pattern, const char *server)
{
    return scope_of_pattern(pattern ? pattern : "*", server);
}

static int compare_names(gconstpointer left, gconstpointer right)
{
    return g_ascii_strcasecmp((*(Load *const *)left)->name, (*(Load *const *)right)->name);
}

GPtrArray *load_list_find(Spool *spool, const Scope *scope)
{
    g_autoptr(GPtrArray) all = load_store_list_all(spool);
    GPtrArray *loads = g_ptr_array_new_with_free_func((GDestroyNotify)load_free);
    g_ptr_array_set_free_func(all, NULL);
    for (guint i = 0; i < all->len; i++) {
        const Target target = load_get_target(all->pdata[i]);
        if (!scope || scope_concerns(scope, &target))
            g_ptr_array_add(loads, all->pdata[i]);
        else
            load_free(all->pdata[i]);
    }
    g_ptr_array_sort(loads, compare_names);
    return loads;
}

static const char *get_problem_kind(Spool *spool, const Load *load)
{
    g_autoptr(GPtrArray) incidents = incident_store_list_open_of_load(spool, load->id);
    const char *kind = NULL;
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = incidents->pdata[i];
        if (incident->load_id == load->id && incident_is_listed(incident) &&
            (!kind || incident->kind == KIND_FAILED))
            kind = NOTIFICATION_KIND_NAMES[incident->kind];
    }
    return kind;
}

cJSON *load_to_json(Spool *spool, const Load *load)
{
    cJSON *item = cJSON_CreateObject();
    json_add_integer(item, "load", load->id);
    json_add_text(item, "package", load->name);
    json_add_text(item, "server", load->server);
    json_add_text(item, "project", load->project);
    cJSON_AddBoolToObject(item, "is_job", load->is_job);
    json_add_text(item, "job", load->job);
    json_add_text(item, "schedule", load->schedule && *load->schedule ? load->schedule : NULL);
    json_add_time(item, "succeeded_at", load->succeeded_ms);
    json_add_time(item, "expected_at", load->expected_ms);
    json_add_time(item, "retired_at", load->retired_ms);
    json_add_text(item, "problem", get_problem_kind(spool, load));
    return item;
}

cJSON *load_list_retire(Spool *spool, const char *pattern, const char *server)
{
    g_autoptr(Scope) scope = load_list_parse_scope(pattern, server);
    g_autoptr(GPtrArray) loads = load_list_find(spool, scope);
    cJSON *list = cJSON_CreateArray();
    for (guint i = 0; i < loads->len; i++) {
        incident_store_retire_load(spool, loads->pdata[i], "was retired");
        cJSON_AddItemToArray(list, load_to_json(spool, loads->pdata[i]));
    }
    return list;
}
