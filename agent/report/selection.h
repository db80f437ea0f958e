/* The servers, packages and jobs that a report is about. Unlike a Scope, it records which of its
 * patterns have matched anything. */
#pragma once

#include "agent/config/scope.h"

/* In the order of SCOPE_SETTINGS, whose keys name them. */
typedef enum : guint8 { SELECT_SERVERS, SELECT_PACKAGES, SELECT_JOBS, SELECT_KINDS } SelectKind;

typedef enum : guint8 { MATCHED_NOTHING, MATCHED_NAME, MATCHED_RUN } MatchLevel;

typedef struct {
    SelectKind kind;
    char *text;
    bool is_exclusion; /* the text begins with ! */
    Scope *scope;
    MatchLevel match_level; /* the highest so far */
} SelectionPattern;

typedef struct {
    GArray *patterns; /* of SelectionPattern */
    guint inclusion_counts[SELECT_KINDS];
} Selection;

Selection *selection_new(void);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* `list` has commas between its patterns, and may be NULL. Returns how many it has. */
guint selection_add(Selection *selection, SelectKind kind, const char *list);

/* Whether an inclusion of the kind matches. Those that do are raised to `match_level`. */
bool selection_includes(Selection *selection, SelectKind kind, const char *name,
                        MatchLevel match_level);

/* Whether an exclusion of the kind matches. `name` may be NULL. */
bool selection_excludes(const Selection *selection, SelectKind kind, const char *name);

bool selection_has_server(Selection *selection, const char *server);

/* Whether it takes every load that no exclusion matches. */
bool selection_includes_all_loads(const Selection *selection);

/* "servers dwh; jobs A, B", or NULL if it takes everything. */
char *selection_describe(const Selection *selection);
