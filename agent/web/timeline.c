#include "agent/web/timeline.h"

#include "agent/operations/execution_list.h"
#include "agent/operations/load_list.h"

/* A lane with more executions than this shows one, and one problem, for each slot of its time. */
constexpr guint MAX_EXECUTIONS = 100;
constexpr int SLOT_COUNT = 48;
constexpr guint MAX_RUNNING = 10;

typedef struct {
    const Load *load;
    bool has_problem;
    gint64 last_ms;
} Lane;

static ExecutionPosition get_end_position(const TimelineQuery *query)
{
    return (ExecutionPosition){query->to_ms, G_MAXINT64};
}

static bool is_within(const TimelineQuery *query, ExecutionPosition position)
{
    return position.id && position.last_ms >= query->from_ms;
}

static int compare_lanes(gconstpointer left, gconstpointer right)
{
    const Lane *a = left, *b = right;
    return a->has_problem != b->has_problem ? b->has_problem - a->has_problem
                                            : (a->last_ms > b->last_ms) - (a->last_ms < b->last_ms);
}

static GArray *list_lanes(Spool *spool, const TimelineQuery *query)
{
    GArray *lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    const ExecutionPosition end = get_end_position(query);
    for (guint i = 0; i < query->loads->len; i++) {
        const Load *load = query->loads->pdata[i];
        const ExecutionPosition last =
            history_store_find_previous(spool, load->id, FILTER_ALL, end);
        Lane lane = {.load = load, .last_ms = last.last_ms};
        if (is_within(query, last)) {
            lane.has_problem = is_within(
                query, history_store_find_previous(spool, load->id, FILTER_PROBLEMS, end));
        } else {
            g_autoptr(GPtrArray) running =
                history_store_list_running_at(spool, load->id, query->to_ms, 1);
            if (!running->len)
                continue;
            lane.last_ms = query->to_ms;
        }
        g_array_append_val(lanes, lane);
    }
    g_array_sort(lanes, compare_lanes);
    return lanes;
}

typedef struct {
    cJSON *list;
    GHashTable *ids; /* of the executions in the list */
} LaneBuilder;

static void add_execution(const LaneBuilder *builder, const Execution *execution)
{
    if (!execution || !g_hash_table_add(builder->ids, GSIZE_TO_POINTER(execution->id)))
        return;
    cJSON *item = execution_to_outline_json(execution);
    if (execution->flags & FLAG_FAILED_BY_CHILD)
        cJSON_AddTrueToObject(item, "is_echo");
    cJSON_AddItemToArray(builder->list, item);
}

static void add_executions(const LaneBuilder *builder, const GPtrArray *executions)
{
    for (guint i = 0; i < executions->len; i++)
        add_execution(builder, executions->pdata[i]);
}

static void add_sample(const LaneBuilder *builder, Spool *spool, const TimelineQuery *query,
                       const Load *load, ExecutionFilter filter)
{
    const gint64 slot_ms = (query->to_ms - query->from_ms) / SLOT_COUNT + 1;
    for (ExecutionPosition position = get_end_position(query);;) {
        position = history_store_find_previous(spool, load->id, filter, position);
        if (!is_within(query, position))
            return;
        g_autoptr(Execution) execution = execution_store_get(spool, position.id);
        add_execution(builder, execution);
        position = (ExecutionPosition){position.last_ms - position.last_ms % slot_ms, 0};
    }
}

static cJSON *build_lane(Spool *spool, const TimelineQuery *query, const Load *load)
{
    cJSON *lane = load_to_json(spool, load);
    g_autoptr(GPtrArray) running =
        history_store_list_running_at(spool, load->id, query->to_ms, MAX_RUNNING);
    g_autoptr(GPtrArray) executions = history_store_list_outlines(spool, load->id, query->from_ms,
                                                                  query->to_ms, MAX_EXECUTIONS + 1);
    const bool is_sampled = executions->len > MAX_EXECUTIONS;
    cJSON_AddBoolToObject(lane, "is_sampled", is_sampled);
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    const LaneBuilder builder = {cJSON_AddArrayToObject(lane, "runs"), ids};
    add_executions(&builder, running);
    if (is_sampled) {
        add_sample(&builder, spool, query, load, FILTER_ALL);
        add_sample(&builder, spool, query, load, FILTER_PROBLEMS);
    } else {
        add_executions(&builder, executions);
    }
    return lane;
}

cJSON *timeline_build(Spool *spool, const TimelineQuery *query)
{
    g_autoptr(GArray) lanes = list_lanes(spool, query);
    cJSON *timeline = cJSON_CreateObject();
    json_add_time(timeline, "from", query->from_ms);
    json_add_time(timeline, "to", query->to_ms);
    json_add_integer(timeline, "total", lanes->len);
    cJSON *list = cJSON_AddArrayToObject(timeline, "lanes");
    for (guint i = query->offset; i < lanes->len && i - query->offset < query->limit; i++)
        cJSON_AddItemToArray(list, build_lane(spool, query, g_array_index(lanes, Lane, i).load));
    return timeline;
}
