/* Finds the few sections whose scope can match a target, without testing the others. A section is
 * stored under substrings of its patterns, one of which every matching target must contain. */
#pragma once

#include "agent/config/scope.h"

typedef struct ScopeIndex ScopeIndex;

ScopeIndex *scope_index_new(void);
void scope_index_free(ScopeIndex *index);

void scope_index_add(ScopeIndex *index, const Section *section, guint section_number);

/* An array of guint, ascending and without duplicates. It may include sections that do not match.
 * Thread-safe. */
GArray *scope_index_find_candidates(const ScopeIndex *index, const Target *target);
