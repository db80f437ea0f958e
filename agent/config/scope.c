#include "agent/config/scope.h"

#include "agent/config/pattern_list.h"

struct Scope {
    PatternList *servers, *machines;
    PatternList *packages, *jobs;
    PatternList *whole_servers; /* match every load on them, whatever `packages` and `jobs` say */
};

const Setting SCOPE_SETTINGS[] = {
    {"servers", .type = SETTING_PATTERNS},
    {"packages", .type = SETTING_PATTERNS},
    {"jobs", .type = SETTING_PATTERNS},
    {0},
};

char *scope_package_name(const char *typed)
{
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    return g_strndup(typed,
                     strlen(typed) - (g_str_has_suffix(lower, ".dtsx") ? strlen(".dtsx") : 0));
}

/* A package's name has no file extension, but users type one. */
static void add_without_extension(PatternList *packages, const char *pattern, bool is_exclusion)
{
    g_autofree char *name = scope_package_name(pattern);
    if (!g_str_equal(name, pattern))
        pattern_list_add(packages, name, is_exclusion);
}

Scope *scope_of_section(const Section *section)
{
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){.servers = pattern_list_parse(section_text(section, "servers")),
                     .machines = pattern_list_parse(section_text(section, "machines")),
                     .packages = pattern_list_parse(section_text(section, "packages")),
                     .jobs = pattern_list_parse(section_text(section, "jobs")),
                     .whole_servers = pattern_list_parse(NULL)};
    g_auto(GStrv) packages = section_list(section, "packages");
    for (char **item = packages; *item; item++) {
        const char *excluded = pattern_get_excluded(*item);
        add_without_extension(scope->packages, excluded ? excluded : *item, excluded != NULL);
    }
    return scope;
}

static PatternList *create_single_list(const char *pattern)
{
    PatternList *list = pattern_list_parse(NULL);
    if (pattern)
        pattern_list_add(list, pattern, false);
    return list;
}

Scope *scope_of_pattern(const char *pattern, const char *server)
{
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){.servers = create_single_list(server),
                     .machines = create_single_list(NULL),
                     .packages = create_single_list(pattern),
                     .jobs = create_single_list(pattern),
                     .whole_servers = create_single_list(pattern)};
    if (pattern)
        add_without_extension(scope->packages, pattern, false);
    return scope;
}

void scope_free(Scope *scope)
{
    pattern_list_free(scope->servers);
    pattern_list_free(scope->machines);
    pattern_list_free(scope->packages);
    pattern_list_free(scope->jobs);
    pattern_list_free(scope->whole_servers);
    g_free(scope);
}

static bool passes_filter(const PatternList *filter, const char *name)
{
    return pattern_list_is_empty(filter) || pattern_list_matches(filter, name);
}

bool scope_has_server(const Scope *scope, const char *server)
{
    return passes_filter(scope->servers, server);
}

static bool matches_host(const Scope *scope, const Target *target)
{
    return scope_has_server(scope, target->server) &&
           passes_filter(scope->machines, target->machine);
}

static bool matches_every_load(const Scope *scope)
{
    return pattern_list_is_empty(scope->packages) && pattern_list_is_empty(scope->jobs);
}

/* Whether `test` holds for any of the target's names, each with the list of its kind. */
static bool test_names(const Scope *scope, const Target *target,
                       bool (*test)(const PatternList *, const char *))
{
    return test(scope->packages, target->package) || test(scope->packages, target->child_package) ||
           test(scope->jobs, target->job) || test(scope->whole_servers, target->server);
}

bool scope_concerns(const Scope *scope, const Target *target)
{
    return matches_host(scope, target) &&
           (matches_every_load(scope) || (test_names(scope, target, pattern_list_includes) &&
                                          !test_names(scope, target, pattern_list_excludes)));
}

static const PatternList *get_load_list(const Scope *scope, const Target *target)
{
    return target->is_job ? scope->jobs : scope->packages;
}

bool scope_names(const Scope *scope, const Target *target)
{
    return matches_host(scope, target) &&
           (matches_every_load(scope) ||
            pattern_list_matches(get_load_list(scope, target), target->package));
}

bool scope_has_literal_name(const Scope *scope, const Target *target)
{
    return pattern_list_has_literal(get_load_list(scope, target), target->package);
}
