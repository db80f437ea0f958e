#include "agent/diagnosis/diagnose.h"
#include "agent/diagnosis/envelopes.h"
#include "agent/diagnosis/explanation.h"
#include "agent/masking/mask_rules.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static Diagnosis *diagnose_text(const char *task, gint64 code, const char *text)
{
    return diagnose(&(ErrorMessage){task, code, text}, 1);
}

static void assert_category(gint64 code, const char *text, const char *category)
{
    g_autoptr(Diagnosis) diagnosis = diagnose_text(NULL, code, text);
    assert_string_equal(diagnosis->category, category);
}

static bool same_failure(const char *task, const char *text, const char *other_task,
                         const char *other_text)
{
    g_autoptr(Diagnosis) one = diagnose_text(task, 0, text);
    g_autoptr(Diagnosis) other = diagnose_text(other_task, 0, other_text);
    return strcmp(one->fingerprint, other->fingerprint) == 0;
}

static void a_job_step_gives_task_component_table_and_column(void **state)
{
    (void)state;
    g_autoptr(Diagnosis) diagnosis = diagnose_text(
        "Step 1", 0,
        "Started:  1:00:00 AM  Error: 2027-01-01 01:00:01.10     Code: 0xC0202009     Source: Load "
        "Boats Write Hulls [7]     Description: Cannot insert the value NULL into column 'Keel', "
        "table 'dbo.Hull'.  End Error  Error: 2027-01-01 01:00:01.20     Code: 0xC0047022     "
        "Source: SSIS.Pipeline     Description: The ProcessInput method on component \"Write "
        "Hulls\" (7) failed.  End Error");
    assert_string_equal(diagnosis->cause,
                        "Cannot insert the value NULL into column 'Keel', table 'dbo.Hull'.");
    assert_string_equal(diagnosis->task, "Load Boats");
    assert_string_equal(diagnosis->component, "Write Hulls");
    assert_string_equal(diagnosis->table, "dbo.Hull");
    assert_string_equal(diagnosis->column, "Keel");
}

static void a_format_exception_yields_to_its_message(void **state)
{
    (void)state;
    assert_category(0, "System.FormatException: Bad shape.", "conversion");
    assert_category(0, "System.FormatException: Settings must be of the form \"name=value\".",
                    "configuration");
    assert_category(0, "System.FormatException: The connection string could not be parsed.",
                    "configuration");
}

static void the_engine_and_connection_managers_are_no_tasks(void **state)
{
    (void)state;
    static const char *const sources[] = {"SSIS.Pipeline", "Connection manager \"Dw\""};
    for (gsize i = 0; i < G_N_ELEMENTS(sources); i++) {
        ErrorMessage messages[] = {
            {sources[i], 0, "Out of memory."},
            {"Load Boats", 0xC0024107, "There were errors during task validation."},
        };
        g_autoptr(Diagnosis) named = diagnose(messages, 2);
        assert_string_equal(named->task, "Load Boats");
        g_autoptr(Diagnosis) unnamed = diagnose(messages, 1);
        assert_null(unnamed->task);
    }
}

static void a_babelfish_error_gives_table_and_column(void **state)
{
    (void)state;
    g_autoptr(Diagnosis) diagnosis =
        diagnose_text("Load", 515,
                      "null value in column \"customer_name\" of relation \"sales_clean\" violates "
                      "not-null constraint\nFailing row contains (***).");
    assert_string_equal(diagnosis->category, "null_violation");
    assert_string_equal(diagnosis->task, "Load");
    assert_null(diagnosis->component);
    assert_string_equal(diagnosis->table, "sales_clean");
    assert_string_equal(diagnosis->column, "customer_name");
}

static void an_oracle_error_gives_table_and_column(void **state)
{
    (void)state;
    g_autoptr(Diagnosis) diagnosis =
        diagnose_text(NULL, 0, "ORA-12899: value too large for column \"PORT\".\"BOAT\".\"NOTE\"");
    assert_string_equal(diagnosis->table, "BOAT");
    assert_string_equal(diagnosis->column, "NOTE");
}

static void a_code_classifies_a_language_without_rules(void **state)
{
    (void)state;
    assert_category(515, "Sarakkeeseen ei voi lisätä tyhjää arvoa.", "null_violation");
    assert_category(-1071607778, "Rivi ei vastannut hakua.", "lookup");
    assert_category(0xC020901E, "Rivi ei vastannut hakua.", "lookup");
    assert_category(0, "ORA-00060: lukkiutuma havaittu", "deadlock");
    assert_category(0, "23502: sarake ei saa olla tyhjä", "null_violation");
    assert_category(0, "COMException (0x80070005): Käyttö estetty.", "permission");
    assert_category(0, "ERROR [23505] avain on jo olemassa", "duplicate_key");
}

static void names_decide_no_category(void **state)
{
    (void)state;
    assert_category(0, "Invalid object name 'Login failed'.", "missing_object");
    assert_category(0, "Batch \"deadlock victim\" looks odd.", "other");
    assert_category(0, "Nothing to do in D:\\deadlocked\\in today.", "other");
}

static void an_empty_message_still_gives_a_cause(void **state)
{
    (void)state;
    g_autoptr(Diagnosis) diagnosis = diagnose_text(NULL, 0, " \r\n");
    assert_string_equal(diagnosis->cause, "No error text was recorded.");
    assert_string_equal(diagnosis->category, "other");
}

static void a_long_cause_is_cut_with_a_mark(void **state)
{
    (void)state;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 3000; i++)
        g_string_append(text, "ё");
    g_autoptr(Diagnosis) diagnosis = diagnose_text(NULL, 0, text->str);
    assert_int_equal(g_utf8_strlen(diagnosis->cause, -1), 1000);
    assert_true(g_str_has_suffix(diagnosis->cause, "ё…"));
}

static void the_cause_is_found_after_a_megabyte_of_output(void **state)
{
    (void)state;
    g_autoptr(GString) text = g_string_new(NULL);
    while (text->len < 1000000)
        g_string_append(text, "Copied a batch. [SQLSTATE 01000] (Message 0)  ");
    g_string_append(text, "Too few rows arrived. [SQLSTATE 42000] (Error 50000).");
    g_autoptr(Diagnosis) diagnosis = diagnose_text(NULL, 0, text->str);
    assert_string_equal(diagnosis->cause, "Too few rows arrived.");
}

static void a_fingerprint_ignores_values_times_and_ids(void **state)
{
    (void)state;
    assert_true(same_failure("a", "Transaction (Process ID 61) was deadlocked.", "a",
                             "Transaction (Process ID 117) was deadlocked."));
    assert_true(same_failure("a", "Cannot open the datafile \"in_20270101.csv\".", "a",
                             "Cannot open the datafile \"in_20270102.csv\"."));
    assert_true(same_failure("a", "The duplicate key value is (Ann).", "a",
                             "The duplicate key value is (***)."));
    assert_true(same_failure("a", "Run 0a1b2c3d-aaaa-4bbb-8ccc-0123456789ab broke at 9:05 AM", "a",
                             "Run ffffffff-1234-4abc-9def-ba9876543210 broke at 11:15 PM"));
    assert_true(same_failure("a", "TCP Provider: No such host is known.", "b",
                             "TCP Provider: No such host is known."));
}

static void a_fingerprint_tells_failures_apart(void **state)
{
    (void)state;
    assert_false(
        same_failure("a", "Invalid column name 'Line1'.", "a", "Invalid column name 'Line2'."));
    assert_false(same_failure("a", "ORA-20001: refused", "a", "ORA-20002: refused"));
    assert_false(same_failure("a", "Query timeout expired", "b", "Query timeout expired"));
}

static void every_category_of_the_rules_is_explained_in_both_languages(void **state)
{
    (void)state;
    const Rule *tables[] = {access_rules, data_rules, package_rules, wrapper_rules, code_rules};
    const char *fallback = explanation_for("other", LANGUAGE_ENGLISH);
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const Rule *rule = tables[i]; rule->keys; rule++) {
            if (!rule->category || strcmp(rule->category, "other") == 0)
                continue;
            const char *english = explanation_for(rule->category, LANGUAGE_ENGLISH);
            assert_string_not_equal(english, fallback);
            assert_string_not_equal(english, explanation_for(rule->category, LANGUAGE_INDONESIAN));
        }
    }
    assert_string_not_equal(explanation_for("business", LANGUAGE_ENGLISH), fallback);
    assert_string_equal(explanation_for(NULL, LANGUAGE_ENGLISH), fallback);
}

static void no_code_is_listed_twice(void **state)
{
    (void)state;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const Rule *rule = code_rules; rule->keys; rule++) {
        assert_true(g_str_has_prefix(rule->keys, " ") && g_str_has_suffix(rule->keys, " "));
        g_auto(GStrv) codes = g_strsplit(rule->keys, " ", -1);
        for (char **code = codes; *code; code++)
            if (**code && !g_hash_table_add(seen, g_strdup(*code)))
                fail_msg("%s is listed twice", *code);
    }
}

/* A search alone would stop at the hallmark. */
static void assert_compiles(Pattern *pattern)
{
    if (!pattern->source)
        return;
    assert_int_equal(pattern_search(pattern, slice_of(""), 0, &(Match){0}), MATCH_NONE);
    assert_int_equal(pattern_match_at(pattern, slice_of(""), 0, &(Match){0}), MATCH_NONE);
}

/* Patterns compile on first use, so a broken one could otherwise wait for a rare error. */
static void every_pattern_compiles(void **state)
{
    (void)state;
    for (Envelope *envelope = envelopes; envelope->triggers; envelope++) {
        assert_compiles(&envelope->separator);
        assert_compiles(&envelope->lead);
    }
    MaskRule *const lists[] = {credential_rules, option_rules, value_rules};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        for (MaskRule *rule = lists[i]; rule->triggers; rule++)
            assert_compiles(&rule->pattern);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pattern_compiles),
        cmocka_unit_test(a_job_step_gives_task_component_table_and_column),
        cmocka_unit_test(a_format_exception_yields_to_its_message),
        cmocka_unit_test(the_engine_and_connection_managers_are_no_tasks),
        cmocka_unit_test(a_babelfish_error_gives_table_and_column),
        cmocka_unit_test(an_oracle_error_gives_table_and_column),
        cmocka_unit_test(a_code_classifies_a_language_without_rules),
        cmocka_unit_test(names_decide_no_category),
        cmocka_unit_test(an_empty_message_still_gives_a_cause),
        cmocka_unit_test(a_long_cause_is_cut_with_a_mark),
        cmocka_unit_test(the_cause_is_found_after_a_megabyte_of_output),
        cmocka_unit_test(a_fingerprint_ignores_values_times_and_ids),
        cmocka_unit_test(a_fingerprint_tells_failures_apart),
        cmocka_unit_test(every_category_of_the_rules_is_explained_in_both_languages),
        cmocka_unit_test(no_code_is_listed_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
