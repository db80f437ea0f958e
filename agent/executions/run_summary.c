#include "agent/executions/run_summary.h"

#include "agent/base/text.h"
#include "agent/config/pattern_list.h"
#include "agent/executions/step_attempts.h"

#include <string.h>

/* A loop can raise errors without end. The cause is among the first or the last. */
constexpr guint MAX_ERRORS = 500;
constexpr guint MAX_NOTES = 5;
constexpr guint MAX_CAUSES = 100;
constexpr gsize MAX_ERROR_BYTES = 4 << 20;
/* The most that one spreadsheet cell holds. */
constexpr gsize MAX_ERROR_TEXT_LENGTH = 50000;
/* From a package's fatal error to the end of its job's step. */
constexpr gint64 MAX_EXIT_DELAY_MS = 15 * SECOND_MS;

static RunSummary *create_summary(void)
{
    RunSummary *summary = g_new(RunSummary, 1);
    *summary = (RunSummary){.duration_ms = NO_NUMBER,
                            .first_error_ms = NO_NUMBER,
                            .errors = g_ptr_array_new_with_free_func((GDestroyNotify)event_free),
                            .causes = g_ptr_array_new_with_free_func((GDestroyNotify)cause_free),
                            .notes = g_ptr_array_new_with_free_func(g_free),
                            .step_attempts =
                                g_ptr_array_new_with_free_func((GDestroyNotify)step_attempt_free),
                            .steps = steps_new(),
                            .row_counts = row_counts_new()};
    for (gsize i = 0; i < G_N_ELEMENTS(summary->samples); i++)
        summary->samples[i].started_ms = NO_NUMBER;
    return summary;
}

#define TEXTS_OF(summary)                                                                          \
    {&(summary)->user_name,           &(summary)->machine,                                         \
     &(summary)->version_build,       &(summary)->server_execution_id,                             \
     &(summary)->parent_execution_id, &(summary)->stopped_by,                                      \
     &(summary)->handler_error,       &(summary)->failed_task,                                     \
     &(summary)->start_settled_on,    &(summary)->outcome_settled_on}

void run_summary_free(RunSummary *summary)
{

    char **texts[] = TEXTS_OF(summary);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(*texts[i]);
    g_ptr_array_unref(summary->errors);
    g_ptr_array_unref(summary->causes);
    g_ptr_array_unref(summary->notes);
    g_ptr_array_unref(summary->step_attempts);
    steps_free(summary->steps);
    row_counts_free(summary->row_counts);
    g_free(summary);
}

static void add_note(RunSummary *summary, const char *note)
{
    if (note && summary->notes->len < MAX_NOTES &&
        !g_ptr_array_find_with_equal_func(summary->notes, note, g_str_equal, NULL))
        g_ptr_array_add(summary->notes, g_strdup(note));
}

/* `instrument` names its tasks "etlrelay OnError" and so on. */
static bool is_from_own_handler(const Event *event)
{
    return event->task && g_str_has_prefix(event->task, "etlrelay On");
}

static void add_details(RunSummary *summary, const Event *event)
{
    text_set_if_absent(&summary->user_name, event->user_name);
    text_set_if_absent(&summary->machine, event->machine);
    text_set_if_absent(&summary->version_build, event->version_build);
    text_set_if_absent(&summary->parent_execution_id, event->parent_execution_id);
    text_set_if_absent(&summary->stopped_by, event->stopped_by);
    /* A job has one for each step. */
    if (event->seen_by != SEEN_BY_AGENT)
        text_set_if_absent(&summary->server_execution_id, event->server_execution_id);
    if (!event->replay_of)
        text_set_if_absent(event->kind == EVENT_RUN_STARTED ? &summary->start_settled_on
                                                            : &summary->outcome_settled_on,
                           event->settled_on);
    if (event->kind == EVENT_STEP_FAILED && !is_from_own_handler(event))
        text_set_if_absent(&summary->failed_task, event->task);
    if (event->message && is_from_own_handler(event) && !summary->handler_error)
        summary->handler_error = mask_text(event->message, MASK_VALUES);
    add_note(summary, event->note);
    summary->warning_count += event->kind == EVENT_WARNING;
    summary->error_count += event->kind == EVENT_ERROR;
    steps_add(summary->steps, event);
    row_counts_add(summary->row_counts, event, steps_get_pass_count(summary->steps, event->task));
}

static Sample compute_sample(const RunSummary *summary, gint64 started_ms)
{
    const gint64 read = row_counts_get_total(summary->row_counts, ROWS_READ);
    const gint64 rejected = row_counts_get_total(summary->row_counts, ROWS_REJECTED);
    gint64 loaded = row_counts_get_total(summary->row_counts, ROWS_LOADED);
    if (loaded == NO_NUMBER && read != NO_NUMBER)
        loaded = MAX(read - MAX(rejected, 0), 0);
    return (Sample){.started_ms = started_ms,
                    .duration_ms = summary->duration_ms,
                    .rows = loaded,
                    .rejected = rejected};
}

static void add_times(RunSummary *summary, const GPtrArray *events)
{
    const Event *start = NULL, *end = NULL, *last = events->pdata[events->len - 1];
    for (guint i = events->len; i-- > 0;) {
        const Event *event = events->pdata[i];
        start = event->kind == EVENT_RUN_STARTED ? event : start;
        end = event->kind == EVENT_RUN_FINISHED ? event : end;
    }
    if (start && (end ? end : last)->at_ms >= start->at_ms)
        summary->duration_ms = (end ? end : last)->at_ms - start->at_ms;
    if (end)
        summary->samples[end->seen_by] = compute_sample(summary, (start ? start : end)->at_ms);
}

static guint hash_error(gconstpointer error)
{
    return g_str_hash(((const Event *)error)->message);
}

static gboolean is_equal_error(gconstpointer left, gconstpointer right)
{
    const Event *a = left, *b = right;
    return g_strcmp0(a->task, b->task) == 0 && g_strcmp0(a->child_package, b->child_package) == 0 &&
           strcmp(a->message, b->message) == 0;
}

/* Of equal errors it keeps the last, as that may be the one that ended the run. */
static void remove_repeated_errors(GPtrArray *errors)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(hash_error, is_equal_error);
    guint kept_count = 0;
    for (guint i = 0; i < errors->len; i++)
        g_hash_table_add(latest, errors->pdata[i]);
    for (guint i = 0; i < errors->len; i++)
        if (g_hash_table_lookup(latest, errors->pdata[i]) == errors->pdata[i])
            errors->pdata[kept_count++] = errors->pdata[i];
    g_ptr_array_set_size(errors, (gint)kept_count);
}

/* Takes errors from both ends in turn until a limit is reached. */
static void remove_middle_errors(GPtrArray *errors)
{
    guint head_count = 0, tail_count = 0;
    for (gsize bytes = 0;
         head_count + tail_count < MIN(errors->len, MAX_ERRORS) && bytes < MAX_ERROR_BYTES;) {
        const guint index = tail_count < head_count ? errors->len - ++tail_count : head_count++;
        bytes += strlen(((Event *)errors->pdata[index])->message);
    }
    g_ptr_array_remove_range(errors, head_count, errors->len - head_count - tail_count);
}

/* Errors of allowed tasks and of etlrelay's own handlers are causes only if there is no other. */
static void add_causes(RunSummary *summary, const GPtrArray *errors, const PatternList *allowed,
                       gint64 observation_id, bool keeps_values)
{
    g_autoptr(GPtrArray) preferred = g_ptr_array_new();
    for (guint i = 0; i < errors->len; i++) {
        const Event *error = errors->pdata[i];
        if (!is_from_own_handler(error) && !(allowed && pattern_list_matches(allowed, error->task)))
            g_ptr_array_add(preferred, (gpointer)error);
    }
    g_autoptr(GPtrArray) causes = causes_extract(preferred->len ? preferred : errors, keeps_values);
    while (causes->len) {
        Cause *cause = g_ptr_array_steal_index(causes, 0);
        cause->observation_id = observation_id;
        if (!preferred->len)
            cause->specificity = MIN(cause->specificity, SPECIFICITY_WRAPPER);
        causes_add(summary->causes, cause);
    }
}

static void note_failure(RunSummary *summary, const Event *event, const PatternList *allowed)
{
    if (event->kind != EVENT_ERROR && event->kind != EVENT_STEP_FAILED)
        return;
    if (summary->first_error_ms == NO_NUMBER)
        summary->first_error_ms = event->at_ms;
    const bool is_allowed = allowed && pattern_list_matches(allowed, event->task);
    summary->has_allowed_failure |= is_allowed;
    summary->has_other_failure |=
        !is_allowed && (status_flags_from_event(event) & (FLAGS_ANY_ERROR | FLAG_STEP_FAILED));
}

/* Moves the events of `errors`, which are in the order of `events`, into the summary. */
static void take_errors(RunSummary *summary, GPtrArray *events, const GPtrArray *errors)
{
    for (guint i = 0; i < events->len; i++) {
        const guint index = summary->errors->len;
        if (index < errors->len && events->pdata[i] == errors->pdata[index])
            g_ptr_array_add(summary->errors, events->pdata[i]);
        else
            event_free(events->pdata[i]);
    }
    g_free(g_ptr_array_free(events, FALSE));
}

RunSummary *run_summary_from_events(GPtrArray *events, gint64 observation_id,
                                    const SummaryOptions *options)
{
    RunSummary *summary = create_summary();
    g_autoptr(PatternList) allowed =
        options->allowed_failures ? pattern_list_parse(options->allowed_failures) : NULL;
    g_autoptr(GPtrArray) errors = g_ptr_array_new();
    gint64 previous_ms = NO_NUMBER;
    for (guint i = 0; i < events->len; i++) {
        Event *event = events->pdata[i];
        add_details(summary, event);
        note_failure(summary, event, allowed);
        if (event->seen_by == SEEN_BY_AGENT)
            step_attempts_add_event(summary->step_attempts, event, previous_ms);
        if (event->kind == EVENT_ERROR || (event->kind == EVENT_STEP_FAILED && event->message))
            g_ptr_array_add(errors, event);
        previous_ms = event->at_ms;
    }
    if (events->len)
        add_times(summary, events);
    if (errors->len > 1) {
        remove_repeated_errors(errors);
        remove_middle_errors(errors);
    }
    if (errors->len)
        add_causes(summary, errors, allowed, observation_id, options->keeps_values);
    take_errors(summary, events, errors);
    return summary;
}

static void swap_pointers(gpointer left, gpointer right)
{
    gpointer *a = left, *b = right, first = *a;
    *a = *b;
    *b = first;
}

void run_summary_merge(RunSummary *summary, RunSummary *other)
{
    char **texts[] = TEXTS_OF(summary), **other_texts[] = TEXTS_OF(other);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        text_set_if_absent(texts[i], *other_texts[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(summary->samples); i++)
        if (other->samples[i].started_ms != NO_NUMBER)
            summary->samples[i] = other->samples[i];
    if (summary->first_error_ms == NO_NUMBER)
        summary->first_error_ms = other->first_error_ms;
    summary->duration_ms = MAX(summary->duration_ms, other->duration_ms);
    summary->error_count = MAX(summary->error_count, other->error_count);
    summary->warning_count = MAX(summary->warning_count, other->warning_count);
    summary->has_allowed_failure |= other->has_allowed_failure;
    summary->has_other_failure |= other->has_other_failure;
    if (other->errors->len > summary->errors->len)
        swap_pointers(&summary->errors, &other->errors);
    if (steps_get_count(other->steps) > steps_get_count(summary->steps))
        swap_pointers(&summary->steps, &other->steps);
    row_counts_merge(summary->row_counts, other->row_counts);
    for (guint i = 0; i < other->notes->len; i++)
        add_note(summary, other->notes->pdata[i]);
    while (other->causes->len)
        causes_add(summary->causes, g_ptr_array_steal_index(other->causes, 0));
    run_summary_free(other);
}

/* The job history has only a summary of the errors of a step's package. */
static void replace_step_errors(RunSummary *summary, RunSummary *child_summary,
                                const char *job_step)
{
    for (guint i = summary->errors->len; i-- > 0;) {
        const Event *error = summary->errors->pdata[i];
        if (error->seen_by == SEEN_BY_AGENT && g_strcmp0(error->task, job_step) == 0)
            g_ptr_array_remove_index(summary->errors, i);
    }
    for (guint i = summary->causes->len; i-- > 0;) {
        const Cause *cause = summary->causes->pdata[i];
        if (cause->is_from_job_history && g_strcmp0(cause->job_step, job_step) == 0)
            g_ptr_array_remove_index(summary->causes, i);
    }
    while (child_summary->errors->len && summary->errors->len < MAX_ERRORS)
        g_ptr_array_add(summary->errors, g_ptr_array_steal_index(child_summary->errors, 0));
}

/* The job history's cause for the step of `child`, if the child has reported no end, and only other
 * errors from well before it. Otherwise NULL. */
static Cause *find_later_step_cause(const RunSummary *summary, const RunSummary *child_summary,
                                    const Execution *child)
{
    if (!child->job_execution_id || (child->flags & FLAG_FINISHED))
        return NULL;
    for (guint i = 0; i < summary->causes->len; i++) {
        Cause *cause = summary->causes->pdata[i];
        bool is_later = cause->is_from_job_history && cause->specificity > SPECIFICITY_VAGUE &&
                        g_strcmp0(cause->job_step, child->job_step) == 0;
        for (guint n = 0; is_later && n < child_summary->causes->len; n++) {
            const Cause *early = child_summary->causes->pdata[n];
            is_later = cause->at_ms - early->at_ms > MAX_EXIT_DELAY_MS &&
                       strcmp(cause->text, early->text) != 0;
        }
        if (is_later)
            return cause;
    }
    return NULL;
}

void run_summary_inherit(RunSummary *summary, RunSummary *child_summary, const Execution *child,
                         const char *child_package)
{
    const Cause *main_cause = run_summary_get_cause(child_summary);
    if (!main_cause || cause_is_placeholder(main_cause))
        return;
    Cause *later_cause = find_later_step_cause(summary, child_summary, child);
    if (later_cause) {
        later_cause->is_missing_from_package = true;
        return;
    }
    const char *job_step = child->job_execution_id ? child->job_step : NULL;
    g_autofree char *signature = job_step ? cause_format_step_signature(job_step) : NULL;
    if (job_step)
        replace_step_errors(summary, child_summary, job_step);
    for (guint i = 0; i < child_summary->causes->len && summary->causes->len < MAX_CAUSES; i++) {
        Cause *cause = cause_copy(child_summary->causes->pdata[i]);
        text_set_if_absent(&cause->child_package, child_package);
        text_replace(&cause->job_step, g_strdup(job_step));
        cause->is_inherited = !job_step || i > 0;
        if (signature)
            cause_add_alias(cause, signature);
        causes_add(summary->causes, cause);
    }
}

void run_summary_finalize(RunSummary *summary, RunStatus status)
{
    causes_select_main(summary->causes);
    if (status == STATUS_CANCELLED || (status_is_failure(status) && !summary->causes->len))
        g_ptr_array_insert(summary->causes, 0,
                           cause_from_status(status, summary->failed_task, summary->stopped_by));
    else if (summary->causes->len)
        text_set_if_absent(&((Cause *)summary->causes->pdata[0])->task, summary->failed_task);
}

void run_summary_store_totals(const RunSummary *summary, Execution *execution)
{
    const Cause *cause = run_summary_get_cause(summary);
    const bool has_failed =
        status_is_failure(execution->status) || execution_has_tolerated_failure(execution);
    text_replace(&execution->cause, cause && has_failed ? g_strdup(cause->text) : NULL);
    execution->duration_ms = summary->duration_ms;
    for (RowsKind kind = 0; kind < ROWS_KINDS; kind++)
        execution->rows[kind] = row_counts_get_total(summary->row_counts, kind);
    g_autoptr(cJSON) rows = execution->rows[ROWS_REJECTED] == NO_NUMBER
                                ? NULL
                                : row_counts_to_json(summary->row_counts, MASK_VALUES);
    const cJSON *reasons = json_at(rows, "reasons");
    text_replace(&execution->reject_reasons,
                 reasons && reasons->child ? cJSON_PrintUnformatted(reasons) : NULL);
}

const Cause *run_summary_get_cause(const RunSummary *summary)
{
    return summary->causes->len ? summary->causes->pdata[0] : NULL;
}

char *run_summary_join_errors(const RunSummary *summary, MaskLevel level)
{

    const GPtrArray *errors = summary->errors;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < errors->len && text->len <= MAX_ERROR_TEXT_LENGTH * 4; i++) {
        Event *error = errors->pdata[i];
        g_autofree char *with_values =
            level == MASK_VALUES ? NULL : mask_text(error->message, level);
        if (i > 0)
            g_string_append(text, "\n\n");
        if (errors->len > 1 && error->task)
            g_string_append_printf(text, "[%s] ", error->task);
        g_string_append(text, with_values ? with_values : event_get_masked_message(error));
    }
    return errors->len ? text_cut(text->str, MAX_ERROR_TEXT_LENGTH) : NULL;
}
