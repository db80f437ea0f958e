#include "agent/web/run_page.h"

#include "agent/base/text.h"
#include "agent/events/observation_store.h"
#include "agent/executions/summary_loader.h"
#include "agent/notifications/notification_factory.h"
#include "agent/operations/execution_list.h"
#include "agent/operations/search_result.h"
#include "agent/web/measures.h"

constexpr int MAX_ERRORS = 100;
constexpr gsize ERROR_LIMIT = 8000;
constexpr guint MAX_CHILDREN = 50;
constexpr int MAX_NESTING_DEPTH = 32;

/* What a notification would say now, as an execution that no channel takes has none. */
static cJSON *build_details(const OperationSettings *settings, Spool *spool,
                            const ExecutionView *view)
{
    g_autoptr(RunSummary) summary = summary_load(spool, view->execution, false);
    const NotificationSource source = {.execution = view->execution,
                                       .load = view->load,
                                       .summary = summary,
                                       .id_seed = view->execution->public_key,
                                       .language = settings->language,
                                       .now_ms = clock_wall_ms()};
    const bool has_failure = status_is_failure(view->execution->status) ||
                             execution_has_tolerated_failure(view->execution);
    g_autoptr(Notification) notification =
        notification_from_execution(&source, has_failure ? KIND_FAILED : KIND_SUCCEEDED);
    notification_prepare_for_channel(notification, NULL, false);
    cJSON *details = notification_to_json(notification);
    static const char *const OMITTED_KEYS[] = {"id",    "kind",        "at",    "severity",
                                               "error", "fingerprint", "steps", "is_interactive"};
    for (gsize i = 0; i < G_N_ELEMENTS(OMITTED_KEYS); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(details, OMITTED_KEYS[i]);
    const bool is_open = history_filter_matches(FILTER_RUNNING, view->execution);
    cJSON_AddItemToObject(details, "steps",
                          steps_to_json(summary->steps, is_open ? source.now_ms : NO_NUMBER, true));
    return details;
}

static void add_errors(cJSON *page, Spool *spool, gint64 execution_id)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    g_array_append_val(ids, execution_id);
    gint64 omitted_count = 0;
    cJSON *errors = summary_list_tree_errors(spool, ids, &omitted_count);
    cJSON *error = errors->child;
    for (int count = 0; error && count < MAX_ERRORS; error = error->next, count++) {
        cJSON *message = json_at(error, "message");
        g_autofree char *masked = mask_text(message->valuestring, MASK_VALUES);
        text_replace(&message->valuestring, text_cut(masked, ERROR_LIMIT));
    }
    for (cJSON *next; error; error = next, omitted_count++) {
        next = error->next;
        cJSON_Delete(cJSON_DetachItemViaPointer(errors, error));
    }
    cJSON_AddItemToObject(page, "errors", errors);
    json_add_integer(page, "errors_left_out", omitted_count);
}

static void add_relative(cJSON *related, Spool *spool, gint64 execution_id, const char *relation)
{
    g_autoptr(ExecutionView) view = execution_view_get(spool, execution_id);
    if (!view)
        return;
    cJSON *item = execution_view_to_json(view);
    json_add_text(item, "relation", relation);
    cJSON_AddItemToArray(related, item);
}

/* Only the outermost package is linked to the job. */
static gint64 find_job_execution_id(Spool *spool, const Execution *execution)
{
    gint64 job_execution_id = execution->job_execution_id, parent_id = execution->parent_id;
    for (int depth = 0; !job_execution_id && parent_id && depth < MAX_NESTING_DEPTH; depth++) {
        g_autoptr(Execution) parent = execution_store_get(spool, parent_id);
        job_execution_id = parent ? parent->job_execution_id : 0;
        parent_id = parent ? parent->parent_id : 0;
    }
    return job_execution_id;
}

static void add_related(cJSON *page, Spool *spool, const ExecutionView *view)
{
    const Execution *execution = view->execution;
    cJSON *related = cJSON_AddArrayToObject(page, "related");
    add_relative(related, spool, find_job_execution_id(spool, execution), "job");
    add_relative(related, spool, execution->parent_id, "parent");
    g_autoptr(GPtrArray) children = execution_store_list_children(spool, execution, MAX_CHILDREN);
    for (guint i = 0; i < children->len; i++)
        add_relative(related, spool, ((const Execution *)children->pdata[i])->id,
                     view->load->is_job ? "step" : "child");
    json_add_integer(page, "related_left_out",
                     history_store_count_children(spool, execution->id) - children->len);
}

/* A copy of the execution's entry for `show`, as one source saw it. */
static cJSON *observation_to_json(const Observation *observation, const cJSON *entry)
{
    g_autoptr(Execution) alone = execution_from_observation(observation);
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    json_add_text(fields, "package", observation->package);
    json_add_text(fields, "execution_id", observation->external_id);
    json_add_text(fields, "run", observation->public_key);
    json_add_time(fields, "at", observation->first_ms);
    json_add_text(fields, "status", execution_get_status_name(alone));
    json_add_text(fields, "seen_by", SEEN_BY_NAMES[observation->source]);
    cJSON_AddArrayToObject(fields, "withheld");
    cJSON_AddArrayToObject(fields, "notices");
    cJSON *copy = cJSON_Duplicate(entry, true);
    json_move_fields(copy, fields);
    return copy;
}

/* The primary observation comes first, and has the execution's notifications. */
static void add_observations(cJSON *page, Spool *spool, const SearchResult *result)
{
    cJSON *list = cJSON_AddArrayToObject(page, "sightings");
    cJSON *entry = search_result_to_json(spool, result, WORDING_TITLE);
    cJSON_AddItemToArray(list, entry);
    g_autoptr(GPtrArray) observations =
        observation_store_list_of_execution(spool, result->execution_id);
    if (observations->len < 2)
        return;
    const Observation *primary = execution_select_primary(observations);
    cJSON_SetValuestring(json_at(entry, "run"), primary->public_key);
    for (guint i = 0; i < observations->len; i++)
        if (observations->pdata[i] != primary)
            cJSON_AddItemToArray(list, observation_to_json(observations->pdata[i], entry));
}

static cJSON *build_execution_page(const OperationSettings *settings, Spool *spool,
                                   ExecutionView *view)
{
    execution_view_ensure_totals(spool, view);
    cJSON *page = build_details(settings, spool, view);
    g_autoptr(cJSON) listed = execution_view_to_json(view);
    json_move_fields(page, listed);
    measures_add(page, settings->watches, spool, view);
    add_errors(page, spool, view->execution->id);
    add_related(page, spool, view);
    return page;
}

cJSON *run_page_build(const OperationSettings *settings, Spool *spool, const SearchResult *result)
{
    g_autoptr(ExecutionView) view = execution_view_get(spool, result->execution_id);
    cJSON *page = view ? build_execution_page(settings, spool, view) : cJSON_CreateObject();
    add_observations(page, spool, result);
    if (!view)
        json_add_integer(page, "load", json_integer(page, "sightings.0.load"));
    return page;
}
