/* A list of patterns with * and ?, in any letter case. One that begins with ! excludes. */
#pragma once

#include <glib.h>

typedef struct PatternList PatternList;

/* `text` has commas between its patterns, and may be NULL. */
PatternList *pattern_list_parse(const char *text);
void pattern_list_free(PatternList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PatternList, pattern_list_free)

/* Adds one pattern, in which a comma or a leading ! is an ordinary character. */
void pattern_list_add(PatternList *list, const char *pattern, bool is_exclusion);

/* For one item of a list: the pattern after its !, or NULL if it is no exclusion. */
const char *pattern_get_excluded(const char *item);

/* A list of only exclusions matches every other name. An empty list, or a NULL name, matches
 * nothing. Thread-safe. */
bool pattern_list_matches(const PatternList *list, const char *name);

/* The two halves of that test. A list of only exclusions includes every name, and NULL too. */
bool pattern_list_includes(const PatternList *list, const char *name);
bool pattern_list_excludes(const PatternList *list, const char *name);

/* Whether it includes the name by a pattern that has no wildcard. */
bool pattern_list_has_literal(const PatternList *list, const char *name);

bool pattern_list_is_empty(const PatternList *list);
