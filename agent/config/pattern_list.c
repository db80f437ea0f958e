#include "agent/config/pattern_list.h"

#include "agent/base/text.h"

#include <string.h>

/* Case-folded patterns. */
typedef struct {
    GHashTable *literals; /* those without a wildcard, so that a long list costs one lookup */
    GPtrArray *globs;     /* of GPatternSpec */
} PatternSet;

struct PatternList {
    PatternSet inclusions, exclusions;
};

static PatternSet create_set(void)
{
    return (PatternSet){.literals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                        .globs =
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_pattern_spec_free)};
}

static void clear_set(PatternSet *set)
{
    g_hash_table_unref(set->literals);
    g_ptr_array_unref(set->globs);
}

static bool is_set_empty(const PatternSet *set)
{
    return set->globs->len == 0 && g_hash_table_size(set->literals) == 0;
}

static bool match_set(const PatternSet *set, const char *name)
{
    if (!name || is_set_empty(set))
        return false;
    g_autofree char *folded = text_fold(name);
    for (guint i = 0; i < set->globs->len; i++)
        if (g_pattern_spec_match_string(set->globs->pdata[i], folded))
            return true;
    return g_hash_table_contains(set->literals, folded);
}

const char *pattern_get_excluded(const char *item)
{
    return *item == '!' ? item + 1 + strspn(item + 1, " \t") : nullptr;
}

void pattern_list_add(PatternList *list, const char *pattern, bool is_exclusion)
{
    PatternSet *set = is_exclusion ? &list->exclusions : &list->inclusions;
    g_autofree char *folded = text_fold(pattern);
    if (strpbrk(folded, "*?"))
        g_ptr_array_add(set->globs, g_pattern_spec_new(folded));
    else
        g_hash_table_add(set->literals, g_steal_pointer(&folded));
}

PatternList *pattern_list_parse(const char *text)
{
    PatternList *list = g_new(PatternList, 1);
    *list = (PatternList){.inclusions = create_set(), .exclusions = create_set()};
    g_auto(GStrv) items = text_items(text);
    for (char **item = items; *item; item++) {
        const char *excluded = pattern_get_excluded(*item);
        pattern_list_add(list, excluded ? excluded : *item, excluded != nullptr);
    }
    return list;
}

void pattern_list_free(PatternList *list)
{
    clear_set(&list->inclusions);
    clear_set(&list->exclusions);
    g_free(list);
}

bool pattern_list_includes(const PatternList *list, const char *name)
{
    return is_set_empty(&list->inclusions) ? !is_set_empty(&list->exclusions)
                                           : match_set(&list->inclusions, name);
}

bool pattern_list_excludes(const PatternList *list, const char *name)
{
    return match_set(&list->exclusions, name);
}

bool pattern_list_matches(const PatternList *list, const char *name)
{
    return name && pattern_list_includes(list, name) && !pattern_list_excludes(list, name);
}

bool pattern_list_has_literal(const PatternList *list, const char *name)
{
    g_autofree char *folded = name ? text_fold(name) : nullptr;
    return folded && g_hash_table_contains(list->inclusions.literals, folded);
}

bool pattern_list_is_empty(const PatternList *list)
{
    return is_set_empty(&list->inclusions) && is_set_empty(&list->exclusions);
}
