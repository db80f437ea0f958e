#include "agent/executions/steps.h"

#include "agent/base/text.h"

constexpr guint MAX_LISTED_STEPS = 1000;

typedef struct {
    char *task;
    gint64 first_ms, open_since_ms, duration_ms;
    bool has_source_id, has_ended, has_failed;
} Step;

/* What tasks of one name share. */
typedef struct {
    Step *latest;
    guint pass_count;
} TaskName;

struct Steps {
    GHashTable *by_name, *by_source_id; /* NULL until the first step */
    GPtrArray *in_order;
};

static void free_step(gpointer step)
{
    g_free(((Step *)step)->task);
    g_free(step);
}

Steps *steps_new(void)
{
    return g_new0(Steps, 1);
}

void steps_free(Steps *steps)
{
    g_clear_pointer(&steps->by_name, g_hash_table_unref);
    g_clear_pointer(&steps->by_source_id, g_hash_table_unref);
    g_clear_pointer(&steps->in_order, g_ptr_array_unref);
    g_free(steps);
}

static TaskName *find_name(const Steps *steps, const char *task)
{
    return steps->by_name && task ? g_hash_table_lookup(steps->by_name, task) : NULL;
}

static char *format_source_key(const Event *event)
{
    g_autofree char *source_id = text_fold(event->source_id);
    return g_strconcat(source_id, "\n", event->task, NULL);
}

/* An event with no source_id, or the first with one, belongs to the latest task of its name. */
static Step *find_step(const Steps *steps, const Event *event)
{
    const TaskName *name = find_name(steps, event->task);
    if (!name || !event->source_id || !name->latest->has_source_id)
        return name ? name->latest : NULL;
    g_autofree char *key = format_source_key(event);
    return g_hash_table_lookup(steps->by_source_id, key);
}

static Step *add_step(Steps *steps, const Event *event)
{
    if (!steps->in_order) {
        steps->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
        steps->by_source_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        steps->in_order = g_ptr_array_new_with_free_func(free_step);
    }
    Step *step = g_new(Step, 1);
    *step = (Step){.task = g_strdup(event->task),
                   .first_ms = event->at_ms,
                   .open_since_ms = NO_NUMBER,
                   .duration_ms = NO_NUMBER};
    g_ptr_array_add(steps->in_order, step);
    if (!find_name(steps, step->task))
        g_hash_table_insert(steps->by_name, step->task, g_new0(TaskName, 1));
    find_name(steps, step->task)->latest = step;
    return step;
}

void steps_add(Steps *steps, const Event *event)
{
    Step *step = find_step(steps, event);
    if (step && event->kind == EVENT_ERROR)
        step->has_failed = true;
    if (!event_is_step(event))
        return;
    if (!step)
        step = add_step(steps, event);
    if (event->source_id && !step->has_source_id)
        step->has_source_id =
            g_hash_table_insert(steps->by_source_id, format_source_key(event), step);
    const bool is_open = step->open_since_ms != NO_NUMBER;
    if (event->kind == EVENT_STEP_STARTED) {
        if (!is_open) {
            step->open_since_ms = event->at_ms;
            find_name(steps, event->task)->pass_count++;
        }
        return;
    }
    if (is_open)
        step->duration_ms = MAX(step->duration_ms, 0) + event->at_ms - step->open_since_ms;
    step->open_since_ms = NO_NUMBER;
    step->has_ended = true;
    step->has_failed |= event->kind == EVENT_STEP_FAILED;
}

guint steps_get_count(const Steps *steps)
{
    return steps->in_order ? steps->in_order->len : 0;
}

guint steps_get_pass_count(const Steps *steps, const char *task)
{
    const TaskName *name = find_name(steps, task);
    return name ? name->pass_count : 0;
}

static const char *get_status_name(const Step *step, bool is_running)
{
    if (step->has_failed)
        return "failed";
    if (is_running)
        return "running";
    return step->has_ended && step->open_since_ms == NO_NUMBER ? "succeeded" : "unfinished";
}

cJSON *steps_to_json(const Steps *steps, gint64 now_ms, bool has_start_times)
{
    cJSON *array = cJSON_CreateArray();
    for (guint i = 0; i < MIN(steps_get_count(steps), MAX_LISTED_STEPS); i++) {
        const Step *step = steps->in_order->pdata[i];
        const bool is_running = now_ms != NO_NUMBER && step->open_since_ms != NO_NUMBER;
        cJSON *item = json_append_object(array);
        json_add_text(item, "task", step->task);
        json_add_text(item, "status", get_status_name(step, is_running));
        json_add_integer(item, "duration_ms",
                         is_running
                             ? MAX(step->duration_ms, 0) + MAX(now_ms - step->open_since_ms, 0)
                             : step->duration_ms);
        if (has_start_times)
            json_add_time(item, "started_at", step->first_ms);
    }
    return array;
}
