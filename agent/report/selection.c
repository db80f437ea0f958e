#include "agent/report/selection.h"

#include "agent/base/text.h"

static void clear_pattern(gpointer data)
{
    SelectionPattern *pattern = data;
    g_free(pattern->text);
    scope_free(pattern->scope);
}

Selection *selection_new(void)
{
    Selection *selection = g_new0(Selection, 1);
    selection->patterns = g_array_new(FALSE, FALSE, sizeof(SelectionPattern));
    g_array_set_clear_func(selection->patterns, clear_pattern);
    return selection;
}

void selection_free(Selection *selection)
{
    g_array_unref(selection->patterns);
    g_free(selection);
}

guint selection_add(Selection *selection, SelectKind kind, const char *list)
{
    g_auto(GStrv) texts = text_items(list);
    for (char **text = texts; *text; text++) {
        const bool is_exclusion = **text == '!';
        g_autofree char *glob = g_strchug(g_strdup(*text + is_exclusion));
        const SelectionPattern pattern = {.kind = kind,
                                          .text = g_strdup(*text),
                                          .is_exclusion = is_exclusion,
                                          .scope = scope_of_pattern(glob, NULL)};
        g_array_append_val(selection->patterns, pattern);
        selection->inclusion_counts[kind] += !is_exclusion;
    }
    return g_strv_length(texts);
}

static bool pattern_matches(const SelectionPattern *pattern, SelectKind kind, const char *name)
{
    /* Only a package's name may be typed with .dtsx. */
    const Target target = {.package = name, .is_job = kind != SELECT_PACKAGES};
    return name && pattern->kind == kind && scope_names(pattern->scope, &target);
}

bool selection_includes(Selection *selection, SelectKind kind, const char *name,
                        MatchLevel match_level)
{
    bool has_match = false;
    for (guint i = 0; i < selection->patterns->len; i++) {
        SelectionPattern *pattern = &g_array_index(selection->patterns, SelectionPattern, i);
        if (!pattern->is_exclusion && pattern_matches(pattern, kind, name)) {
            pattern->match_level = MAX(pattern->match_level, match_level);
            has_match = true;
        }
    }
    return has_match;
}

bool selection_excludes(const Selection *selection, SelectKind kind, const char *name)
{
    for (guint i = 0; i < selection->patterns->len; i++) {
        const SelectionPattern *pattern = &g_array_index(selection->patterns, SelectionPattern, i);
        if (pattern->is_exclusion && pattern_matches(pattern, kind, name))
            return true;
    }
    return false;
}

bool selection_has_server(Selection *selection, const char *server)
{
    return (!selection->inclusion_counts[SELECT_SERVERS] ||
            selection_includes(selection, SELECT_SERVERS, server, MATCHED_NAME)) &&
           !selection_excludes(selection, SELECT_SERVERS, server);
}

bool selection_includes_all_loads(const Selection *selection)
{
    return !selection->inclusion_counts[SELECT_PACKAGES] &&
           !selection->inclusion_counts[SELECT_JOBS];
}

char *selection_describe(const Selection *selection)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < selection->patterns->len; i++) {
        const SelectionPattern *pattern = &g_array_index(selection->patterns, SelectionPattern, i);
        if (i > 0 && pattern[-1].kind == pattern->kind)
            g_string_append(text, ", ");
        else
            g_string_append_printf(text, "%s%s ", i ? "; " : "", SCOPE_SETTINGS[pattern->kind].key);
        g_string_append(text, pattern->text);
    }
    return g_string_free(text, text->len == 0);
}
