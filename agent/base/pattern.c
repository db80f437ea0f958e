#include "agent/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    MAX_GROUPS = 16,
    HEAP_LIMIT_KIB = 512,
    MATCH_LIMIT = 2000000,
    FREE_WORK = 2000000,
    WORK_PER_BYTE = 64,
};

typedef struct {
    pcre2_match_data *data;
    pcre2_match_context *context;
    gsize work;
    gsize position;
} Matcher;

static void matcher_free(gpointer pointer)
{
    Matcher *matcher = pointer;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    g_free(matcher);
}

/* PCRE2's own limit restarts at each starting point, so it lets quadratic searches through. */
static int meter_work(pcre2_callout_block *step, void *pointer)
{
    Matcher *matcher = pointer;
    gsize position = step->current_position;
    matcher->work += 1 + (position > matcher->position ? position - matcher->position : 0);
    matcher->position = position;
    return matcher->work > FREE_WORK + WORK_PER_BYTE * step->subject_length ? PCRE2_ERROR_CALLOUT
                                                                            : 0;
}

static Matcher *thread_matcher(void)
{
    static GPrivate key = G_PRIVATE_INIT(matcher_free);
    Matcher *matcher = g_private_get(&key);
    if (matcher)
        return matcher;
    matcher = g_new0(Matcher, 1);
    matcher->data = pcre2_match_data_create(MAX_GROUPS, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    if (!matcher->data || !matcher->context)
        g_error("out of memory");
    pcre2_set_heap_limit(matcher->context, HEAP_LIMIT_KIB);
    pcre2_set_match_limit(matcher->context, MATCH_LIMIT);
    pcre2_set_callout(matcher->context, meter_work, matcher);
    g_private_set(&key, matcher);
    return matcher;
}

static pcre2_code *compile(const char *regex, guint32 options, GError **error)
{
    int fault;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)regex, PCRE2_ZERO_TERMINATED,
                      options | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &fault, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(fault, reason, sizeof reason);
        g_set_error(error, G_REGEX_ERROR, G_REGEX_ERROR_COMPILE, "%s at offset %zu",
                    (const char *)reason, offset);
    }
    return code;
}

static const pcre2_code *compile_once(void **compiled, const char *regex)
{
    if (g_once_init_enter(compiled)) {
        g_autoptr(GError) error = NULL;
        pcre2_code *code = compile(regex, PCRE2_DOTALL | PCRE2_DUPNAMES, &error);
        if (!code)
            g_error("built-in pattern %s: %s", regex, error->message);
        g_once_init_leave(compiled, code);
    }
    return *compiled;
}

static const pcre2_code *code_of(Pattern *pattern)
{
    return compile_once(&pattern->compiled, pattern->source);
}

Pattern *pattern_new_metered(const char *regex, GError **error)
{
    pcre2_code *code = compile(regex, PCRE2_AUTO_CALLOUT | PCRE2_UCP, error);
    if (!code)
        return NULL;
    Pattern *pattern = g_new0(Pattern, 1);
    pattern->compiled = code;
    return pattern;
}

static MatchResult run(const pcre2_code *code, Slice text, gsize offset, guint32 options,
                       Match *match)
{
    Matcher *matcher = thread_matcher();
    matcher->work = match->work;
    matcher->position = offset;
    int result =
        pcre2_match(code, (PCRE2_SPTR)text.start, text.length, offset,
                    options | PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, matcher->data, matcher->context);
    match->work = matcher->work;
    if (result < 0)
        return result == PCRE2_ERROR_NOMATCH ? MATCH_NONE : MATCH_GAVE_UP;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(matcher->data);
    match->start = bounds[0];
    match->end = bounds[1];
    return MATCH_FOUND;
}

MatchResult pattern_match_at(Pattern *pattern, Slice text, gsize offset, Match *match)
{
    return run(code_of(pattern), text, offset, PCRE2_ANCHORED, match);
}

MatchResult pattern_search(Pattern *pattern, Slice text, gsize offset, Match *match)
{
    if (pattern->hallmark && run(compile_once(&pattern->compiled_hallmark, pattern->hallmark), text,
                                 offset, 0, &(Match){0}) == MATCH_NONE)
        return MATCH_NONE;
    return run(code_of(pattern), text, offset, 0, match);
}

Slice pattern_group(Pattern *pattern, Slice text, const char *name)
{
    PCRE2_SPTR first;
    PCRE2_SPTR last;
    int entry_size =
        pcre2_substring_nametable_scan(code_of(pattern), (PCRE2_SPTR)name, &first, &last);
    if (entry_size < 0)
        return (Slice){0};
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(thread_matcher()->data);
    for (PCRE2_SPTR entry = first; entry <= last; entry += entry_size) {
        gsize group = (gsize)entry[0] << 8 | entry[1];
        if (group < MAX_GROUPS && bounds[2 * group] != PCRE2_UNSET)
            return slice_between(text, bounds[2 * group], bounds[2 * group + 1]);
    }
    return (Slice){0};
}
