/* Which servers, packages and jobs a section or a mute is about. */
#pragma once

#include "agent/config/settings.h"

/* What a notification is about. All but `server` may be NULL; an outage has no `package`. */
typedef struct {
    const char *server;
    const char *package; /* or the job, for a job's own run */
    const char *job;
    const char *child_package;
    const char *machine;
    bool is_job;
} Target;

typedef struct Scope Scope;

/* servers, packages and jobs: each a PatternList. */
extern const Setting SCOPE_SETTINGS[];

/* From those settings, and from `machines` if the section has it. */
Scope *scope_of_section(const Section *section);

/* One pattern for a package, a job or a whole server; `server` may be NULL. Neither is a list, so
 * a comma or a leading ! is an ordinary character. */
Scope *scope_of_pattern(const char *pattern, const char *server);

void scope_free(Scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* The name without .dtsx. */
char *scope_package_name(const char *typed);

bool scope_has_server(const Scope *scope, const char *server);

/* For alerts: a job stands for the packages that it runs, and a package for a job that ran it.
 * An exclusion of any of the target's names overrides every inclusion. */
bool scope_concerns(const Scope *scope, const Target *target);

/* For schedules and limits, which hold for a job or for a package but not for both. */
bool scope_names(const Scope *scope, const Target *target);

/* Whether the load is listed by a pattern that has no wildcard. */
bool scope_has_literal_name(const Scope *scope, const Target *target);
