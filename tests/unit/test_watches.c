#include "agent/base/clock.h"
#include "agent/config/pattern_list.h"
#include "agent/policy/scope_index.h"
#include "agent/policy/watches.h"
#include "tests/unit/unit.h"

#include <glib/gstdio.h>

typedef struct {
    IniFile *file;
    Watches *watches;
    ScopeIndex *index;
} Fixture;

static void clear_fixture(Fixture *fixture)
{
    scope_index_free(fixture->index);
    watches_free(fixture->watches);
    ini_free(fixture->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, clear_fixture)

static Fixture load_fixture(const char *text)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    const Fixture fixture = {ini_read(path), watches_new(), scope_index_new()};
    g_unlink(path);
    for (guint i = 0; i < fixture.file->sections->len; i++) {
        watches_add(fixture.watches, fixture.file->sections->pdata[i]);
        scope_index_add(fixture.index, fixture.file->sections->pdata[i], i);
    }
    assert_string_equal(fixture.file->faults->str, "");
    return fixture;
}

static bool match_list(const char *text, const char *name)
{
    g_autoptr(PatternList) list = pattern_list_parse(text);
    return pattern_list_matches(list, name);
}

static void an_exclusion_overrides_every_inclusion(void **)
{
    assert_true(match_list("Sales*, !*Test", "SALESETL"));
    assert_false(match_list("!*test, Sales*, SalesTest", "SalesTest"));
    assert_true(match_list("!Dev*", "Sales"));
    assert_false(match_list("!Dev*", "devSales"));
    assert_false(match_list("!Dev*", NULL));
    assert_false(match_list(NULL, "Sales"));
    assert_true(match_list("?Backup", "!Backup"));
}

static void alert_settings_pass_from_a_job_to_its_packages(void **)
{
    g_auto(Fixture) fixture = load_fixture("[watch a]\njobs = Nightly\nseverity = Warning\n"
                                           "ignore = yes\nallowed_failures = Guard*\n");
    const Policy job = watches_get_policy(
        fixture.watches,
        &(Target){.server = "dwh", .package = "Nightly", .job = "Nightly", .is_job = true});
    assert_string_equal(job.allowed_failures, "Guard*");
    const Policy package = watches_get_policy(
        fixture.watches, &(Target){.server = "dwh", .package = "Sales", .job = "Nightly"});
    assert_true(package.is_ignored && package.severity == SEVERITY_WARNING);
    assert_null(package.allowed_failures);
    const Policy other =
        watches_get_policy(fixture.watches, &(Target){.server = "dwh", .package = "Sales"});
    assert_true(!other.is_ignored && other.severity == SEVERITY_CRITICAL);
}

static void the_first_section_to_set_a_value_wins(void **)
{
    g_auto(Fixture) fixture =
        load_fixture("[watch a]\npackages = Sales.dtsx, Stock*\nschedule = 02:00\ngrace = 1min\n"
                     "[watch b]\nschedule = 03:00\npackages = *\ngrace = 2min\nalert_after = 3\n");
    const Policy sales =
        watches_get_policy(fixture.watches, &(Target){.server = "dwh", .package = "SALES"});
    assert_true(sales.grace_ms == MINUTE_MS && sales.alert_after == 3 && sales.is_named_in_full);
    const Policy stock =
        watches_get_policy(fixture.watches, &(Target){.server = "dwh", .package = "Stock"});
    assert_string_equal(stock.scheduled_by->section->name, "a");
    assert_false(stock.is_named_in_full);
}

static const char *choose_word(GRand *random, const char *const *words)
{
    return words[g_rand_int_range(random, 0, (int)g_strv_length((char **)words))];
}

static char *generate_sections(GRand *random)
{
    static const char *const KEYS[] = {"servers", "packages", "jobs", "machines", NULL};
    static const char *const PATTERNS[] = {"*",   "a",       "AB",      "a*",  "*b", "?",  "a*c",
                                           "*b*", "ab.dtsx", "a*.DTSX", "!a*", "!b", "É*", NULL};
    GString *text = g_string_new(NULL);
    for (int i = 0; i < 2000; i++) {
        g_string_append_printf(text, "[watch %d]\n", i);
        for (const char *const *key = KEYS; *key; key++)
            if (g_rand_boolean(random))
                g_string_append_printf(text, "%s = %s, %s\n", *key, choose_word(random, PATTERNS),
                                       g_rand_boolean(random) ? choose_word(random, PATTERNS) : "");
    }
    return g_string_free(text, FALSE);
}

static const char *choose_name(GRand *random, bool is_optional)
{
    static const char *const NAMES[] = {"a", "b", "Ab", "abc", "cab", "ab.dtsx", "éa", "z", NULL};
    return is_optional && g_rand_boolean(random) ? NULL : choose_word(random, NAMES);
}

static void the_index_finds_every_matching_section(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *text = generate_sections(random);
    g_auto(Fixture) fixture = load_fixture(text);
    const GPtrArray *watches = watches_list(fixture.watches);
    for (int round = 0; round < 200; round++) {
        const Target target = {choose_name(random, false), choose_name(random, false),
                               choose_name(random, true),  choose_name(random, true),
                               choose_name(random, true),  g_rand_boolean(random)};
        g_autoptr(GArray) candidates = scope_index_find_candidates(fixture.index, &target);
        for (guint i = 0, next = 0; i < watches->len; i++) {
            const Scope *scope = ((const Watch *)watches->pdata[i])->scope;
            if (next < candidates->len && g_array_index(candidates, guint, next) == i)
                next++;
            else
                assert_false(scope_names(scope, &target) || scope_concerns(scope, &target));
        }
    }
}

static void a_lookup_visits_few_of_5000_sections(void **)
{
    static const char *const SELECTORS[] = {
        "packages = Load_%d_Sales", "packages = Load_%d_*",
        "packages = Load_*_%d_*",   "servers = dwh\njobs = *_%d_*, !Dev*",
        "machines = *_%d_Sales",    "packages = *\nservers = *_%d_*"};
    for (gsize shape = 0; shape < G_N_ELEMENTS(SELECTORS); shape++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < 5000; i++) {
            g_string_append(text, "\n[watch w]\n");
            g_string_append_printf(text, SELECTORS[shape], i);
        }
        g_auto(Fixture) fixture = load_fixture(text->str);
        g_autoptr(GArray) candidates = scope_index_find_candidates(
            fixture.index, &(Target){.server = "dwh", .package = "Load_4321_Sales"});
        assert_in_range(candidates->len, 1, 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exclusion_overrides_every_inclusion),
        cmocka_unit_test(alert_settings_pass_from_a_job_to_its_packages),
        cmocka_unit_test(the_first_section_to_set_a_value_wins),
        cmocka_unit_test(the_index_finds_every_matching_section),
        cmocka_unit_test(a_lookup_visits_few_of_5000_sections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
