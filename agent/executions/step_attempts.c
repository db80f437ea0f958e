#include "agent/executions/step_attempts.h"

#include "agent/base/text.h"

#include <string.h>

constexpr guint MAX_STEP_ATTEMPTS = 1000;

static StepAttempt *find_last_attempt(const GPtrArray *attempts, const char *step)
{
    for (guint i = attempts->len; i-- > 0;)
        if (strcmp(((StepAttempt *)attempts->pdata[i])->step, step) == 0)
            return attempts->pdata[i];
    return NULL;
}

/* Agent's row for a retried attempt has only its end, and the last attempt's may begin with the
 * first. So an attempt that is still open may turn out to be a retried one. */
static bool begins_attempt(const StepAttempt *last, const Event *event)
{
    return !last || (last->link_flags & LINK_RETRIED) ||
           (event->kind == EVENT_STEP_STARTED && (last->link_flags & LINK_STEP_ENDED) &&
            event->at_ms > last->from_ms);
}

static StepAttempt *add_attempt(GPtrArray *attempts, const StepAttempt *last, const Event *event,
                                gint64 previous_ms)
{
    StepAttempt *attempt = g_new(StepAttempt, 1);
    const bool has_own_start = event->kind == EVENT_STEP_STARTED || previous_ms == NO_NUMBER;
    *attempt =
        (StepAttempt){.step = g_strdup(event->task),
                      .attempt = last && (last->link_flags & LINK_RETRIED) ? last->attempt + 1 : 1,
                      .previous_ms = previous_ms == NO_NUMBER ? event->at_ms : previous_ms,
                      .from_ms = has_own_start ? event->at_ms : previous_ms};
    g_ptr_array_add(attempts, attempt);
    return attempt;
}

static guint32 get_link_flags(const Event *event)
{
    /* Outbox rows collected under schema 3 mark a retry in their note alone. */
    if (event->kind == EVENT_WARNING &&
        (event->is_retried ||
         (event->note && g_str_has_prefix(event->note, "Agent retries this step"))))
        return LINK_RETRIED | LINK_STEP_ENDED;
    if (event->kind == EVENT_ERROR || event->kind == EVENT_STEP_FAILED)
        return LINK_STEP_FAILED | LINK_STEP_ENDED | (event->is_tolerated ? LINK_TOLERATED : 0);
    return event->kind == EVENT_STEP_FINISHED ? LINK_STEP_ENDED : 0;
}

void step_attempts_add_event(GPtrArray *attempts, const Event *event, gint64 previous_ms)
{
    if (!event->task)
        return;
    StepAttempt *attempt = find_last_attempt(attempts, event->task);
    if (begins_attempt(attempt, event)) {
        if (attempts->len == MAX_STEP_ATTEMPTS)
            return;
        attempt = add_attempt(attempts, attempt, event, previous_ms);
    }
    attempt->until_ms = event->at_ms;
    attempt->link_flags |= get_link_flags(event);
    /* With whole seconds, the start of the next attempt can come before this one's end. */
    if ((attempt->link_flags & LINK_RETRIED) &&
        attempt->until_ms - attempt->from_ms <= SOURCE_TIME_TOLERANCE_MS)
        attempt->from_ms = MIN(attempt->from_ms, attempt->previous_ms);
    text_set_if_absent(&attempt->next_steps, event->next_steps);
    if (event->server_execution_id || (attempt->link_flags & LINK_RETRIED))
        text_replace(&attempt->catalog_id, g_strdup(event->server_execution_id));
    if (event->child_package && !attempt->package) {
        attempt->package = g_strdup(event->child_package);
        attempt->package_key =
            event_compute_name_key(event->child_package, event->child_package_digest);
    }
}

static GStrv split_steps(const char *steps)
{
    return g_strsplit(steps ? steps : "", "\n", -1);
}

static void append_step(GString *steps, const char *step)
{
    if (*step && step_list_find(steps->str, step) < 0)
        g_string_append_printf(steps, "%s%s", steps->len ? "\n" : "", step);
}

static char *finish_list(GString *steps)
{
    return g_string_free(steps, steps->len == 0);
}

int step_list_find(const char *steps, const char *step)
{
    const gsize length = step ? strlen(step) : 0;
    for (int index = 0; steps && length; index++) {
        if (strncmp(steps, step, length) == 0 && (!steps[length] || steps[length] == '\n'))
            return index;
        steps = strchr(steps, '\n');
        steps += steps != NULL;
    }
    return -1;
}

char *step_list_filter(const char *steps, int first_index, int end_index, const char *removed_steps)
{
    g_auto(GStrv) names = split_steps(steps);
    GString *kept = g_string_new(NULL);
    for (int i = 0; names[i] && i < end_index; i++)
        if (i >= first_index && step_list_find(removed_steps, g_strstrip(names[i])) < 0)
            append_step(kept, names[i]);
    return finish_list(kept);
}

char *step_list_join(const char *steps, const char *added_steps)
{
    g_auto(GStrv) names = split_steps(added_steps);
    GString *joined = g_string_new(steps);
    for (char **name = names; *name; name++)
        append_step(joined, *name);
    return finish_list(joined);
}

char *step_attempts_list_steps(const GPtrArray *attempts, guint32 link_flags)
{
    GString *steps = g_string_new(NULL);
    for (guint i = 0; i < attempts->len; i++) {
        const StepAttempt *attempt = attempts->pdata[i];
        if ((attempt->link_flags & (link_flags | LINK_RETRIED)) == link_flags)
            append_step(steps, attempt->step);
    }
    return finish_list(steps);
}

char *step_attempts_list_skipped(const GPtrArray *attempts, const Execution *job,
                                 const char *baseline_steps)
{
    if (!attempts->len || !status_is_failure(job->status))
        return NULL;
    g_autofree char *executed_steps = step_attempts_list_steps(attempts, 0);
    const StepAttempt *last = attempts->pdata[attempts->len - 1];
    /* The steps after the last failed one, if any, only handle the failure. */
    for (guint i = 0; i < attempts->len; i++)
        if (((StepAttempt *)attempts->pdata[i])->link_flags & LINK_STEP_FAILED)
            last = (((StepAttempt *)attempts->pdata[i])->link_flags & LINK_TOLERATED)
                       ? last
                       : attempts->pdata[i];
    if (last->next_steps)
        return step_list_filter(last->next_steps, 0, G_MAXINT, executed_steps);
    const int index = step_list_find(baseline_steps, last->step);
    return index >= 0 && (job->flags & FLAG_FINISHED)
               ? step_list_filter(baseline_steps, index + 1, G_MAXINT, executed_steps)
               : NULL;
}

bool step_attempts_are_tolerated(const GPtrArray *attempts)
{
    bool has_failed_step = false;
    for (guint i = 0; i < attempts->len; i++) {
        const guint32 flags = ((StepAttempt *)attempts->pdata[i])->link_flags;
        if ((flags & (LINK_STEP_FAILED | LINK_TOLERATED)) == LINK_STEP_FAILED)
            return false;
        has_failed_step |= (flags & LINK_STEP_FAILED) != 0;
    }
    return has_failed_step;
}
