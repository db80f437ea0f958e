#include "agent/web/views.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/delivery/delivery_store.h"
#include "agent/executions/load_store.h"
#include "agent/operations/execution_list.h"
#include "agent/operations/load_list.h"
#include "agent/operations/status.h"
#include "agent/policy/mute_store.h"
#include "agent/policy/suppression.h"
#include "agent/web/measures.h"
#include "agent/web/run_page.h"
#include "agent/web/timeline.h"

constexpr guint PAGE_SIZE_DEFAULT = 50;
constexpr guint PAGE_SIZE_MAX = 1000;
constexpr guint LANE_COUNT = 25;
constexpr guint RECENT_RUN_COUNT = 14;
constexpr guint CHARTED_RUN_COUNT = 60;
constexpr gint64 MAX_TIMELINE_MS = 31 * DAY_MS;

static Scope *get_requested_scope(Call *call)
{
    return load_list_parse_scope(call_get_text(call, "pattern"), call_get_text(call, "server"));
}

static GPtrArray *list_requested_loads(Call *call)
{
    g_autoptr(Scope) scope = get_requested_scope(call);
    return load_list_find(call->spool, scope);
}

static GPtrArray *list_latest_executions(Spool *spool, Load *load, guint limit)
{
    g_autoptr(GPtrArray) loads = g_ptr_array_new();
    g_ptr_array_add(loads, load);
    return execution_list_find(spool, &(ExecutionQuery){.loads = loads,
                                                        .before = POSITION_LATEST,
                                                        .limit = limit,
                                                        .includes_jobs_failed_by_child = true});
}

static cJSON *list_with_measures(const Call *call, const GPtrArray *views)
{
    cJSON *list = execution_list_to_json(views);
    guint index = 0;
    for (cJSON *item = list->child; item; item = item->next)
        measures_add(item, call->settings->watches, call->spool, views->pdata[index++]);
    return list;
}

Reply view_status(Call *call)
{
    cJSON *status = status_get(call->settings, call->spool);
    json_add_text(status, "name", call->settings->relay_name);
    json_add_text(status, "version", ETLRELAY_VERSION);
    json_add_time(status, "now", clock_wall_ms());
    cJSON_AddItemToObject(status, "mutes", mute_store_list(call->spool));
    return reply_json(status);
}

Reply view_timeline(Call *call)
{
    g_autoptr(GPtrArray) loads = list_requested_loads(call);
    const gint64 to_ms = call_get_time(call, "to", clock_wall_ms());
    const TimelineQuery query = {.loads = loads,
                                 .from_ms = call_get_time(call, "from", MAX(to_ms - DAY_MS, 0)),
                                 .to_ms = to_ms,
                                 .offset = call_get_count(call, "offset", 0, G_MAXINT),
                                 .limit = call_get_count(call, "limit", LANE_COUNT, PAGE_SIZE_MAX)};
    if (query.from_ms >= to_ms || to_ms - query.from_ms > MAX_TIMELINE_MS)
        fail(call_get_error_slot(call), "from must be before to, by at max 31 days");
    return call->error ? (Reply){0} : reply_json(timeline_build(call->spool, &query));
}

static ExecutionPosition get_requested_position(Call *call)
{
    const char *text = call_get_text(call, "before");
    if (!text)
        return POSITION_LATEST;
    if (!g_regex_match_simple("^\\d{1,18}-\\d{1,18}$", text, 0, 0)) {
        fail(call_get_error_slot(call), "before must be the next of an earlier reply");
        return POSITION_LATEST;
    }
    return (ExecutionPosition){g_ascii_strtoll(text, NULL, 10),
                               g_ascii_strtoll(strchr(text, '-') + 1, NULL, 10)};
}

Reply view_runs(Call *call)
{
    g_autoptr(Scope) scope = get_requested_scope(call);
    g_autoptr(GPtrArray) loads = load_list_find(call->spool, scope);
    const guint load_id = call_get_count(call, "load", 0, G_MAXINT);
    for (guint i = loads->len; load_id && i-- > 0;)
        if (((Load *)loads->pdata[i])->id != load_id)
            g_ptr_array_remove_index_fast(loads, i);
    const guint limit = MAX(call_get_count(call, "limit", PAGE_SIZE_DEFAULT, PAGE_SIZE_MAX), 1);
    ExecutionQuery query = {.loads = loads,
                            .scope = load_id ? NULL : scope,
                            .before = get_requested_position(call),
                            .since_ms = call_get_time(call, "since", 0),
                            .limit = limit + 1,
                            .includes_jobs_failed_by_child = load_id};
    execution_filter_parse(call_get_text(call, "status"), &query.filter, call_get_error_slot(call));
    g_autoptr(GPtrArray) runs = execution_list_find(call->spool, &query);
    g_autofree char *next = NULL;
    if (runs->len > limit) {
        const Execution *last = ((const ExecutionView *)runs->pdata[limit - 1])->execution;
        next = g_strdup_printf("%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT, last->last_ms, last->id);
        g_ptr_array_remove_index(runs, limit);
    }
    cJSON *page = cJSON_CreateObject();
    cJSON_AddItemToObject(page, "runs",
                          query.filter == FILTER_RUNNING ? list_with_measures(call, runs)
                                                         : execution_list_to_json(runs));
    json_add_text(page, "next", next);
    return reply_json(page);
}

Reply view_run(Call *call)
{
    g_autoptr(GArray) results = search_store_find(call->spool, call->item, 1);
    if (!results->len)
        return reply_error(MHD_HTTP_NOT_FOUND, "no run is known as '%s'; it may have expired",
                           call->item);
    return reply_json(
        run_page_build(call->settings, call->spool, &g_array_index(results, SearchResult, 0)));
}

Reply view_loads(Call *call)
{
    g_autoptr(GPtrArray) loads = list_requested_loads(call);
    const guint offset = call_get_count(call, "offset", 0, G_MAXINT);
    const guint limit = call_get_count(call, "limit", PAGE_SIZE_DEFAULT, PAGE_SIZE_MAX);
    cJSON *page = cJSON_CreateObject();
    json_add_integer(page, "total", loads->len);
    cJSON *list = cJSON_AddArrayToObject(page, "loads");
    for (guint i = offset; i < loads->len && i - offset < limit; i++) {
        cJSON *item = load_to_json(call->spool, loads->pdata[i]);
        cJSON *recent = cJSON_AddArrayToObject(item, "runs");
        g_autoptr(GPtrArray) runs =
            list_latest_executions(call->spool, loads->pdata[i], RECENT_RUN_COUNT);
        for (guint n = 0; n < runs->len; n++)
            cJSON_AddItemToArray(recent, execution_to_outline_json(
                                             ((const ExecutionView *)runs->pdata[n])->execution));
        cJSON_AddItemToArray(list, item);
    }
    return reply_json(page);
}

Reply view_load(Call *call)
{
    gint64 id = 0;
    g_ascii_string_to_signed(call->item, 10, 1, G_MAXINT64, &id, NULL);
    g_autoptr(Load) load = load_store_get(call->spool, id);
    if (!load)
        return reply_error(MHD_HTTP_NOT_FOUND, "there is no package or job '%s'", call->item);
    cJSON *page = load_to_json(call->spool, load);
    const Target target = load_get_target(load);
    g_autoptr(Suppressions) suppressions = suppressions_load(call->settings->windows, call->spool);
    json_add_text(page, "muted", suppressions_get_reason(suppressions, &target));
    g_autoptr(GPtrArray) runs = list_latest_executions(
        call->spool, load, call_get_count(call, "limit", CHARTED_RUN_COUNT, PAGE_SIZE_MAX));
    cJSON_AddItemToObject(page, "runs", list_with_measures(call, runs));
    return reply_json(page);
}

static int compare_expected_times(gconstpointer left, gconstpointer right)
{
    const gint64 a = (*(Load **)left)->expected_ms, b = (*(Load **)right)->expected_ms;
    return (a > b) - (a < b);
}

Reply view_due(Call *call)
{
    g_autoptr(GPtrArray) loads = list_requested_loads(call);
    g_ptr_array_sort(loads, compare_expected_times);
    guint remaining_count = call_get_count(call, "limit", PAGE_SIZE_DEFAULT, PAGE_SIZE_MAX);
    cJSON *list = cJSON_CreateArray();
    for (guint i = 0; i < loads->len && remaining_count; i++) {
        if (((Load *)loads->pdata[i])->expected_ms == NO_NUMBER)
            continue;
        cJSON_AddItemToArray(list, load_to_json(call->spool, loads->pdata[i]));
        remaining_count--;
    }
    return reply_json(list);
}

Reply view_queue(Call *call)
{
    return reply_json(delivery_store_list_queue(
        call->spool, call_get_count(call, "limit", PAGE_SIZE_DEFAULT, PAGE_SIZE_MAX)));
}
