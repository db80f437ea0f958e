/* Merges the causes of several sources and children, and selects the one that ended the run. */
#include "agent/executions/cause.h"

#include "agent/base/text.h"
#include "agent/events/observation.h"

#include <string.h>

/* One task's errors within this time have one origin, which the most specific of them names. */
constexpr gint64 MAX_CASCADE_MS = MINUTE_MS;
constexpr gsize MAX_ALIASES_BYTES = 400;

bool cause_is_placeholder(const Cause *cause)
{
    return cause->specificity <= SPECIFICITY_WRAPPER;
}

char *cause_format_step_signature(const char *job_step)
{
    return g_strdup_printf("step:%" G_GINT64_MODIFIER "x", (guint64)text_hash(job_step, NULL));
}

void cause_add_alias(Cause *cause, const char *signature)
{
    const char *aliases = cause->aliases ? cause->aliases : "";
    if (strcmp(signature, cause->fingerprint) != 0 && !strstr(aliases, signature) &&
        strlen(aliases) < MAX_ALIASES_BYTES)
        text_replace(&cause->aliases, g_strconcat(aliases, signature, " ", NULL));
}

#define TEXTS_OF(cause)                                                                            \
    {&(cause)->text,   &(cause)->fingerprint, &(cause)->child_package,                             \
     &(cause)->task,   &(cause)->component,   &(cause)->table,                                     \
     &(cause)->column, &(cause)->job_step,    &(cause)->aliases}

static Cause *copy_texts(const Cause *cause)
{
    Cause *copy = g_memdup2(cause, sizeof *cause);
    char **texts[] = TEXTS_OF(copy);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(*texts[i]);
    return copy;
}

Cause *cause_copy(const Cause *cause)
{
    Cause *copy = copy_texts(cause);
    if (cause->with_values)
        copy->with_values = copy_texts(cause->with_values);
    return copy;
}

void cause_free(Cause *cause)
{
    for (Cause *next; cause; cause = next) {
        char **texts[] = TEXTS_OF(cause);
        for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
            g_free(*texts[i]);
        next = cause->with_values;
        g_free(cause);
    }
}

static char *describe_status(RunStatus status, const char *stopped_by)
{
    if (status == STATUS_CANCELLED)
        return g_strconcat("The run was cancelled", stopped_by ? " by " : "",
                           stopped_by ? stopped_by : "", ".", NULL);
    return g_strdup(
        status == STATUS_ABANDONED
            ? "The run stopped without reporting its end: it was killed, or its machine went down."
            : "The run failed, and the relay has no error message for it.");
}

Cause *cause_from_status(RunStatus status, const char *failed_task, const char *stopped_by)
{
    g_autofree char *anonymous_text = describe_status(status, NULL);
    Cause *cause = g_new(Cause, 1);
    *cause =
        (Cause){.text = describe_status(status, stopped_by),
                .category = status == STATUS_CANCELLED || status == STATUS_ABANDONED ? "cancelled"
                                                                                     : "other",
                .fingerprint = text_digest(anonymous_text, failed_task, NULL),
                .task = g_strdup(failed_task),
                .at_ms = NO_NUMBER};
    return cause;
}

static bool may_be_equal(const char *left, const char *right)
{
    return !left || !right || text_equal_folded(left, right);
}

/* Sources word one error differently, but record it at the same time. */
static bool is_same_error(const Cause *a, const Cause *b)
{
    if (g_strcmp0(a->job_step, b->job_step) != 0 ||
        !may_be_equal(a->child_package, b->child_package))
        return false;
    if (strcmp(a->fingerprint, b->fingerprint) == 0)
        return true;
    /* A log table may have no task, and a clock of its own. */
    if (a->observation_id != b->observation_id && strcmp(a->text, b->text) == 0 &&
        may_be_equal(a->task, b->task))
        return true;
    return a->observation_id != b->observation_id && a->at_ms != NO_NUMBER &&
           b->at_ms != NO_NUMBER && ABS(a->at_ms - b->at_ms) <= SOURCE_TIME_TOLERANCE_MS &&
           (MIN(a->specificity, b->specificity) <= SPECIFICITY_VAGUE ||
            (strcmp(a->category, b->category) == 0 && may_be_equal(a->task, b->task)));
}

static void absorb_cause(Cause *kept, const Cause *other)
{
    text_set_if_absent(&kept->child_package, other->child_package);
    kept->at_ms = MAX(kept->at_ms, other->at_ms);
    kept->is_inherited &= other->is_inherited;
    /* An alert with a placeholder has not reported the real cause. */
    if (cause_is_placeholder(other) && !cause_is_placeholder(kept))
        return;
    kept->is_replayed |= other->is_replayed;
    cause_add_alias(kept, other->fingerprint);
    g_auto(GStrv) aliases = g_strsplit(other->aliases ? other->aliases : "", " ", -1);
    for (char **alias = aliases; *alias && **alias; alias++)
        cause_add_alias(kept, *alias);
}

/* An equal fingerprint is better evidence than an equal time. */
static bool find_same_error(const GPtrArray *causes, const Cause *cause, guint *index)
{
    bool is_found = false;
    for (guint i = 0; i < causes->len; i++) {
        const Cause *known = causes->pdata[i];
        if (is_same_error(known, cause) &&
            (!is_found || strcmp(known->fingerprint, cause->fingerprint) == 0)) {
            *index = i;
            is_found = true;
        }
    }
    return is_found;
}

void causes_add(GPtrArray *causes, Cause *cause)
{
    guint index = 0;
    if (!find_same_error(causes, cause, &index)) {
        g_ptr_array_add(causes, cause);
        return;
    }
    Cause *known = causes->pdata[index];
    const bool is_better = cause->specificity > known->specificity;
    Cause *kept = is_better ? cause : known, *other = is_better ? known : cause;
    absorb_cause(kept, other);
    causes->pdata[index] = kept;
    cause_free(other);
}

/* Whether `cause` is only a consequence of `origin`, or says less about the same failure. */
static bool is_explained_by(const Cause *cause, const Cause *origin)
{
    if (origin->specificity <= cause->specificity ||
        g_strcmp0(cause->job_step, origin->job_step) != 0)
        return false;
    if (cause_is_placeholder(cause))
        return may_be_equal(cause->child_package, origin->child_package);
    return g_strcmp0(cause->child_package, origin->child_package) == 0 &&
           g_strcmp0(cause->task, origin->task) == 0 &&
           ABS(cause->at_ms - origin->at_ms) <= MAX_CASCADE_MS &&
           (cause->specificity == SPECIFICITY_VAGUE || cause->at_ms <= origin->at_ms);
}

static bool is_redundant(const GPtrArray *causes, const Cause *cause)
{
    for (guint i = 0; i < causes->len; i++)
        if (is_explained_by(cause, causes->pdata[i]))
            return true;
    return false;
}

/* A master logs the errors of a child that fails it, so its own come before an inherited one. */
static int get_precedence(const Cause *cause)
{
    return cause_is_placeholder(cause) ? 0 : 2 - cause->is_inherited;
}

static bool has_ended_run(const Cause *cause, const Cause *best)
{
    const bool is_same_step = g_strcmp0(cause->job_step, best->job_step) == 0;
    if (is_same_step && get_precedence(cause) != get_precedence(best))
        return get_precedence(cause) > get_precedence(best);
    /* A job's own outcome only repeats that a step failed. */
    if (!is_same_step && !cause->job_step != !best->job_step &&
        cause_is_placeholder(cause->job_step ? best : cause))
        return cause->job_step != NULL;
    return cause->at_ms > best->at_ms || (cause->at_ms == best->at_ms && !is_same_step);
}

void causes_select_main(GPtrArray *causes)
{
    for (guint i = causes->len; i-- > 0;)
        if (is_redundant(causes, causes->pdata[i]))
            g_ptr_array_remove_index(causes, i);
    guint main_index = 0;
    for (guint i = 1; i < causes->len; i++)
        if (has_ended_run(causes->pdata[i], causes->pdata[main_index]))
            main_index = i;
    if (main_index)
        g_ptr_array_insert(causes, 0, g_ptr_array_steal_index(causes, main_index));
}
