/* Seeded random input, so that a failure repeats. */
#include "agent/diagnosis/diagnose.h"
#include "agent/masking/mask.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { SEED = 20270102, ROUNDS = 1500 };

#define PICK(random, items) (items)[g_rand_int_range(random, 0, G_N_ELEMENTS(items))]

typedef struct {
    const char *before;
    const char *after;
} Frame;

/* From the innermost to the outermost. */
static const Frame envelopes[] = {
    {"System.Data.SqlClient.SqlException: ", "\r\n   at System.Data.Command.Run(Int32 n)\r\n"},
    {"System.AggregateException: One or more errors occurred. ---> ", ""},
    {"Executing the query \"EXEC dbo.Load\" failed with the following error: \"",
     "\". Possible failure reasons: Problems with the query, \"ResultSet\" property not set."},
    {"An OLE DB record is available.  Source: \"Driver\"  Hresult: 0x80004005  Description: \"",
     "\"."},
    {"Executed as user: CORP\\etl. Started:  1:00:00 AM  Error: 2027-01-01 01:00:01.10     Code: "
     "0xC0202009     Source: Load     Description: ",
     "  End Error  The package execution failed.  The step failed."},
};

static char *wrap(GRand *random, const char *text)
{
    GString *wrapped = g_string_new(text);
    for (gsize i = 0; i < G_N_ELEMENTS(envelopes); i++)
        if (g_rand_boolean(random))
            g_string_append(g_string_prepend(wrapped, envelopes[i].before), envelopes[i].after);
    return g_string_free(wrapped, FALSE);
}

static char *jumble(GRand *random)
{
    static const char *const parts[] = {
        "Password=",
        "pwd: ",
        " -P ",
        "token=",
        "://",
        "@",
        "a.org",
        ":",
        ";",
        "'",
        "\"",
        "«",
        "”",
        "(",
        ")",
        ".",
        "。",
        " ",
        "  ",
        "\n",
        "*",
        "***",
        "ё",
        "x1",
        "key value is (",
        ")=(",
        "varchar value '",
        "' to data type",
        "[SQLSTATE 42000] (Error 1)",
        " ---> ",
        "End Error",
        "Error: 2027-01-01 01:00:01.10  Code: 0x80004005  Description: \"",
        "Login failed",
    };
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, 30); left > 0; left--)
        g_string_append(text, PICK(random, parts));
    return g_string_free(text, FALSE);
}

static void any_nesting_of_envelopes_keeps_the_cause(void **state)
{
    (void)state;
    static const char *const causes[][2] = {
        {"Could not allocate space for object 'dbo.T'.'IX' in database 'D'.", "resource"},
        {"Invalid column name 'Step Failed'.", "schema_change"},
        {"Only 7 of \"Shops\" reported.", "other"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS / 5; round++) {
        const char *const *cause = PICK(random, causes);
        g_autofree char *text = wrap(random, cause[0]);
        ErrorMessage messages[] = {{.text = "There were errors during task validation."},
                                   {.text = "One or more component failed validation."}};
        messages[g_rand_int_range(random, 0, 2)].text = text;
        g_autoptr(Diagnosis) diagnosis = diagnose(messages, 2);
        if (!g_str_has_suffix(diagnosis->cause, cause[0]))
            fail_msg("%s\ngave %s", text, diagnosis->cause);
        assert_string_equal(diagnosis->category, cause[1]);
    }
}

static void no_part_of_a_row_value_survives(void **state)
{
    (void)state;
    static const Frame errors[] = {
        {"The duplicate key value is (", ")."},
        {"Truncated value: '", "'."},
        {"Conversion failed when converting the varchar value '", "' to data type int."},
        {"Failing row contains (", ")."},
        {"Key (name)=(", ") already exists."},
    };
    static const char *const marks[] = {"'", "\"", ")", "(", ", ", " ", "\n", "' to ", "*", "é"};
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        Frame error = PICK(random, errors);
        g_autoptr(GString) text = g_string_new(error.before);
        for (int left = g_rand_int_range(random, 1, 6); left > 0; left--)
            g_string_append(g_string_append(text, PICK(random, marks)), "zq");
        g_autofree char *wrapped = wrap(random, g_string_append(text, error.after)->str);
        /* Job history cuts long messages anywhere. */
        if (g_rand_int_range(random, 0, 4) == 0)
            strstr(g_strrstr(wrapped, "zq"), "q")[1] = '\0';
        g_autofree char *masked = mask_text(wrapped, MASK_VALUES);
        if (strstr(masked, "zq"))
            fail_msg("%s\ngave %s", wrapped, masked);
    }
}

static void masking_twice_changes_nothing(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        MaskLevel level = round % 2 ? MASK_VALUES : MASK_CREDENTIALS;
        g_autofree char *text = jumble(random);
        g_autofree char *masked = mask_text(text, level);
        g_autofree char *again = mask_text(masked, level);
        assert_true(g_utf8_validate(masked, -1, NULL));
        assert_string_equal(again, masked);
    }
}

static void any_text_gives_a_cause_of_one_line(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *text = jumble(random);
        g_autoptr(Diagnosis) diagnosis = diagnose(&(ErrorMessage){.text = text}, 1);
        assert_true(*diagnosis->cause && g_utf8_validate(diagnosis->cause, -1, NULL));
        assert_null(strpbrk(diagnosis->cause, "\r\n"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_nesting_of_envelopes_keeps_the_cause),
        cmocka_unit_test(no_part_of_a_row_value_survives),
        cmocka_unit_test(masking_twice_changes_nothing),
        cmocka_unit_test(any_text_gives_a_cause_of_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
