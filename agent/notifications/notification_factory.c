#include "agent/notifications/notification_factory.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/notifications/notification_fields.h"

constexpr guint MAX_CAUSES = 20;

static gint64 select_time(const NotificationSource *source, NotificationKind kind)
{
    const gint64 started_ms = source->execution->started_ms;
    const gint64 finished_ms = source->execution->finished_ms;
    if (kind == KIND_STARTED && started_ms != NO_NUMBER)
        return started_ms;
    if (kind == KIND_FAILED && source->summary->first_error_ms != NO_NUMBER)
        return source->summary->first_error_ms;
    return finished_ms == NO_NUMBER ? source->now_ms : finished_ms;
}

static void add_identity(Notification *notification, const NotificationSource *source)
{
    const Execution *execution = source->execution;
    const RunSummary *summary = source->summary;
    notification->package = g_strdup(source->load->name);
    notification->project = g_strdup(source->load->project);
    notification->environment = g_strdup(execution->environment);
    notification->job = g_strdup(execution->job);
    notification->seen_by = g_strdup(SEEN_BY_NAMES[execution->source]);
    notification->execution_id = g_strdup(execution->external_id);
    notification->parent_execution_id = g_strdup(summary->parent_execution_id);
    notification->server_execution_id = g_strdup(summary->server_execution_id);
    notification->user_name = g_strdup(summary->user_name);
    notification->machine = g_strdup(summary->machine);
    notification->version_build = g_strdup(summary->version_build);
    notification->is_interactive = execution->flags & FLAG_INTERACTIVE;
    notification->started_ms = execution->started_ms;
}

static cJSON *build_notes(const RunSummary *summary, MaskLevel level)
{
    cJSON *notes = cJSON_CreateArray();
    for (guint i = 0; i < summary->notes->len; i++) {
        g_autofree char *note = mask_text(summary->notes->pdata[i], level);
        cJSON_AddItemToArray(notes, cJSON_CreateString(note));
    }
    return notes;
}

static void add_statistics(Notification *notification, const NotificationSource *source)
{
    const RunSummary *summary = source->summary;
    const gint64 open_until_ms = notification->kind == KIND_HUNG ? source->now_ms : NO_NUMBER;
    notification->has_statistics = true;
    notification->status = g_strdup(RUN_STATUS_NAMES[source->execution->status]);
    notification->finished_ms = source->execution->finished_ms;
    notification->duration_ms = summary->duration_ms;
    notification->error_count = summary->error_count;
    notification->warning_count = summary->warning_count;
    notification->rows_unaccounted = row_counts_get_unaccounted(summary->row_counts);
    notification->reject_rate = row_counts_get_reject_rate(summary->row_counts);
    notification->steps = steps_to_json(summary->steps, open_until_ms, false);
    notification->rows = row_counts_to_json(summary->row_counts, MASK_VALUES);
    notification->notes = build_notes(summary, MASK_VALUES);
}

static cJSON *build_causes(const NotificationSource *source, bool shows_values)
{
    const GPtrArray *causes = source->summary->causes;
    cJSON *array = cJSON_CreateArray();
    for (guint i = 0; i < MIN(causes->len, MAX_CAUSES); i++) {
        const Cause *cause = causes->pdata[i];
        const Cause *shown = shows_values && cause->with_values ? cause->with_values : cause;
        notification_append_cause(array, &(CauseEntry){.package = cause->child_package
                                                                      ? cause->child_package
                                                                      : source->load->name,
                                                       .task = cause->task,
                                                       .cause = shown->text,
                                                       .category = cause->category,
                                                       .fingerprint = cause->fingerprint});
    }
    return array;
}

static const char *select_explanation(const Notification *failure, const Cause *cause,
                                      const NotificationSource *source)
{
    const char *topic = cause->category;
    if (cause->is_business)
        topic = "business";
    else if (source->summary->stopped_by && g_strcmp0(topic, "cancelled") == 0)
        topic = "stopped";
    else if (notification_is_tolerated_failure(failure) && g_strcmp0(topic, "other") == 0)
        topic = "tolerated";
    return explanation_for(topic, source->language);
}

static void add_failure(Notification *failure, const NotificationSource *source)
{
    failure->causes = build_causes(source, false);
    failure->error = run_summary_join_errors(source->summary, MASK_VALUES);
    const Cause *cause = run_summary_get_cause(source->summary);
    if (!cause)
        return;
    failure->task = g_strdup(cause->task ? cause->task : source->summary->failed_task);
    failure->child_package = g_strdup(cause->child_package);
    failure->cause = g_strdup(cause->text);
    failure->category = g_strdup(cause->category);
    failure->explanation = g_strdup(select_explanation(failure, cause, source));
    failure->is_business = cause->is_business;
    failure->component = g_strdup(cause->component);
    failure->table = g_strdup(cause->table);
    failure->column = g_strdup(cause->column);
    failure->fingerprint = g_strdup(cause->fingerprint);
    notification_prepare_for_channel(failure, NULL, false);
}

/* In a key or a text, at any depth. */
static bool has_masks(const cJSON *json)
{
    for (const cJSON *item = json ? json->child : NULL; item; item = item->next)
        if (text_contains(item->string, MASK_MARK) || text_contains(item->valuestring, MASK_MARK) ||
            has_masks(item))
            return true;
    return false;
}

static void add_cause_values(cJSON *values, const Cause *with_values)
{
    json_add_text(values, "cause", with_values->text);
    json_add_text(values, "component", with_values->component);
    json_add_text(values, "table", with_values->table);
    json_add_text(values, "column", with_values->column);
}

/* Those fields in which row values are masked, with the values. NULL if there is none. */
static cJSON *build_with_values(const Notification *masked, const NotificationSource *source)
{
    const RunSummary *summary = source->summary;
    const Cause *cause = masked->cause ? run_summary_get_cause(summary) : NULL;
    g_autoptr(cJSON) values = cJSON_CreateObject();
    if (cause && cause->with_values)
        add_cause_values(values, cause->with_values);
    if (has_masks(masked->causes))
        cJSON_AddItemToObject(values, "causes", build_causes(source, true));
    if (text_contains(masked->error, MASK_MARK)) {
        g_autofree char *error = run_summary_join_errors(summary, MASK_CREDENTIALS);
        json_add_text(values, "error", error);
    }
    if (has_masks(masked->rows))
        cJSON_AddItemToObject(values, "rows",
                              row_counts_to_json(summary->row_counts, MASK_CREDENTIALS));
    if (has_masks(masked->notes))
        cJSON_AddItemToObject(values, "notes", build_notes(summary, MASK_CREDENTIALS));
    return values->child ? g_steal_pointer(&values) : NULL;
}

Notification *notification_from_execution(const NotificationSource *source, NotificationKind kind)
{
    Notification *notification =
        notification_new(kind, source->id_seed, source->load->server, select_time(source, kind));
    add_identity(notification, source);
    if (kind == KIND_STARTED)
        return notification;
    add_statistics(notification, source);
    if (kind == KIND_FAILED)
        add_failure(notification, source);
    if (source->keeps_values)
        notification->with_values = build_with_values(notification, source);
    return notification;
}

Notification *notification_from_lateness(const Load *load, gint64 due_ms, gint64 now_ms)
{
    g_autofree char *due = clock_format_local(due_ms);
    g_autofree char *last_run =
        load->last_run_ms == NO_NUMBER ? NULL : clock_format_local(load->last_run_ms);
    /* Loads of one name in two projects can be late together. */
    g_autofree char *id_seed =
        g_strdup_printf("%s\n%s\n%d %" G_GINT64_FORMAT "%s", load->server, load->name, load->is_job,
                        due_ms, load->project ? load->project : "");
    Notification *late = notification_new(KIND_LATE, id_seed, load->server, now_ms);
    late->package = g_strdup(load->name);
    late->project = g_strdup(load->project);
    late->job = g_strdup(load_get_target(load).job);
    late->seen_by = load->is_job ? g_strdup(SEEN_BY_NAMES[SEEN_BY_AGENT]) : NULL;
    late->due_ms = due_ms;
    late->last_ran_ms = load->last_run_ms;
    late->summary = g_strdup_printf("It was due at %s, and has not started. %s%s.", due,
                                    last_run ? "It last ran at " : "No run of it is known",
                                    last_run ? last_run : "");
    return late;
}

Notification *notification_from_recovery(const Notification *problem, gint64 at_ms)
{
    Notification *recovery = notification_new(KIND_RECOVERED, "", NULL, at_ms);
    if (!problem)
        return recovery;
    recovery->server = g_strdup(problem->server);
    recovery->severity = problem->severity;
    recovery->package = g_strdup(problem->package);
    recovery->master_package = g_strdup(problem->master_package);
    recovery->child_package = g_strdup(problem->child_package);
    recovery->project = g_strdup(problem->project);
    recovery->environment = g_strdup(problem->environment);
    recovery->job = g_strdup(problem->job);
    recovery->seen_by = g_strdup(problem->seen_by);
    recovery->part = g_strdup(problem->part);
    recovery->channel = g_strdup(problem->channel);
    return recovery;
}
