/* Divides one observation's errors into cascades, and diagnoses each. */
#include "agent/executions/cause.h"

#include "agent/base/text.h"

#include <string.h>

/* The errors of one failure follow each other more closely than this. */
constexpr gint64 MAX_GAP_IN_CASCADE_MS = 900;
constexpr guint MAX_CASCADES = 40;
constexpr guint MAX_TASKS_IN_CASCADE = 10;

typedef struct {
    const Event *event;
    const char *masked_text;
} MaskedError;

/* A package that names a business error knows best: SSIS only wraps it in technical ones. */
static Cause *diagnose_errors(const GPtrArray *errors, bool has_values)
{
    g_autofree ErrorMessage *messages = g_new(ErrorMessage, errors->len);
    const ErrorMessage *business = NULL;
    for (guint i = 0; i < errors->len; i++) {
        const MaskedError *error = errors->pdata[i];
        messages[i] =
            (ErrorMessage){.task = error->event->task,
                           .code = error->event->code == NO_NUMBER ? 0 : error->event->code,
                           .text = has_values ? error->event->message : error->masked_text};
        if (!business && error->event->business)
            business = &messages[i];
    }
    g_autoptr(Diagnosis) diagnosis =
        business ? diagnose(business, 1) : diagnose(messages, errors->len);
    g_autofree char *line = business ? text_one_line(business->text) : NULL;
    Cause *cause = g_new(Cause, 1);
    *cause = (Cause){.text = line ? text_cut(line, EVENT_NAME_LIMIT)
                                  : g_steal_pointer(&diagnosis->cause),
                     .category = business ? "other" : diagnosis->category,
                     .fingerprint = g_steal_pointer(&diagnosis->fingerprint),
                     .task = g_steal_pointer(&diagnosis->task),
                     .component = g_steal_pointer(&diagnosis->component),
                     .table = g_steal_pointer(&diagnosis->table),
                     .column = g_steal_pointer(&diagnosis->column),
                     .is_business = business != NULL,
                     .specificity = business ? SPECIFICITY_SPECIFIC : diagnosis->specificity};
    return cause;
}

static Cause *extract_cause(const GPtrArray *errors, bool keeps_values)
{
    Cause *cause = diagnose_errors(errors, false);
    const Event *last = ((MaskedError *)errors->pdata[errors->len - 1])->event;
    cause->child_package = g_strdup(last->child_package);
    cause->at_ms = last->at_ms;
    cause->is_replayed = true;
    bool has_masks = false;
    for (guint i = 0; i < errors->len; i++) {
        const MaskedError *error = errors->pdata[i];
        cause->is_replayed &= error->event->replay_of != NULL;
        has_masks |= keeps_values && strcmp(error->masked_text, error->event->message) != 0;
    }
    if (has_masks)
        cause->with_values = diagnose_errors(errors, true);
    if (last->seen_by == SEEN_BY_AGENT && last->task) {
        g_autofree char *signature = cause_format_step_signature(last->task);
        cause->job_step = g_strdup(last->task);
        cause->is_from_job_history = true;
        cause_add_alias(cause, signature);
    }
    return cause;
}

static bool continues_cascade(const GPtrArray *cascade, const Event *event)
{
    const Event *last = ((MaskedError *)cascade->pdata[cascade->len - 1])->event;
    return event->at_ms - last->at_ms <= MAX_GAP_IN_CASCADE_MS &&
           g_strcmp0(event->child_package, last->child_package) == 0 &&
           (event->seen_by != SEEN_BY_AGENT || g_strcmp0(event->task, last->task) == 0);
}

/* Parallel children interleave their errors, so every recent cascade is a candidate. */
static GPtrArray *divide_into_cascades(MaskedError *errors, guint count)
{
    GPtrArray *cascades = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < count; i++) {
        guint index = cascades->len;
        while (index > 0 && !continues_cascade(cascades->pdata[index - 1], errors[i].event))
            index--;
        if (index == 0) {
            if (cascades->len == MAX_CASCADES)
                g_ptr_array_remove_index(cascades, MAX_CASCADES / 2);
            g_ptr_array_add(cascades, g_ptr_array_new());
            index = cascades->len;
        }
        g_ptr_array_add(cascades->pdata[index - 1], &errors[i]);
    }
    return cascades;
}

static const char *get_task(const GPtrArray *errors, guint index)
{
    return ((MaskedError *)errors->pdata[index])->event->task;
}

/* Parallel tasks can fail together, each for a reason of its own. */
static void add_causes_of_other_tasks(GPtrArray *causes, const GPtrArray *cascade,
                                      bool keeps_values)
{
    const Cause *lead = causes->pdata[causes->len - 1];
    g_autoptr(GPtrArray) remaining = g_ptr_array_copy((GPtrArray *)cascade, NULL, NULL);
    for (guint task_count = 0; remaining->len && task_count < MAX_TASKS_IN_CASCADE; task_count++) {
        const char *task = get_task(remaining, 0);
        g_autoptr(GPtrArray) of_task = g_ptr_array_new();
        for (guint i = 0; i < remaining->len;)
            if (g_strcmp0(get_task(remaining, i), task) == 0)
                g_ptr_array_add(of_task, g_ptr_array_steal_index(remaining, i));
            else
                i++;
        if (of_task->len == cascade->len || !task || g_strcmp0(task, lead->task) == 0)
            continue;
        g_autoptr(Cause) cause = extract_cause(of_task, keeps_values);
        cause->at_ms = MIN(cause->at_ms, lead->at_ms);
        if (cause->specificity == SPECIFICITY_SPECIFIC && !strstr(lead->text, cause->text))
            g_ptr_array_add(causes, g_steal_pointer(&cause));
    }
}

GPtrArray *causes_extract(const GPtrArray *errors, bool keeps_values)
{
    GPtrArray *causes = g_ptr_array_new_with_free_func((GDestroyNotify)cause_free);
    g_autofree MaskedError *masked = g_new(MaskedError, errors->len);
    for (guint i = 0; i < errors->len; i++)
        masked[i] = (MaskedError){errors->pdata[i], event_get_masked_message(errors->pdata[i])};
    g_autoptr(GPtrArray) cascades = divide_into_cascades(masked, errors->len);
    for (guint i = 0; i < cascades->len; i++) {
        const GPtrArray *cascade = cascades->pdata[i];
        g_ptr_array_add(causes, extract_cause(cascade, keeps_values));
        if (cascade->len > 1)
            add_causes_of_other_tasks(causes, cascade, keeps_values);
    }
    return causes;
}
