/* Holds diagnosis and masking to the labels in tests/cases, or in the files named as arguments. */
#include "agent/base/json.h"
#include "agent/diagnosis/diagnose.h"
#include "agent/masking/mask.h"

#include <cjson/cJSON.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

typedef struct {
    int cases;
    int right_causes;
    int right_categories;
    int leaks;
    int wrong_names;
} Score;

static int count_held(const cJSON *label, const char *key, const char *text)
{
    int held = 0;
    const cJSON *part;
    cJSON_ArrayForEach(part, cJSON_GetObjectItem(label, key)) held +=
        strstr(text, part->valuestring) != NULL;
    return held;
}

static Diagnosis *diagnose_case(const cJSON *label, GString *all_masked)
{
    g_autoptr(GArray) messages = g_array_new(FALSE, FALSE, sizeof(ErrorMessage));
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    const cJSON *item;
    cJSON_ArrayForEach(item, cJSON_GetObjectItem(label, "messages"))
    {
        g_autofree char *stored = mask_text(json_text(item, "text"), MASK_CREDENTIALS);
        char *masked = mask_text(stored, MASK_VALUES);
        g_ptr_array_add(texts, masked);
        g_string_append_printf(all_masked, "%s\n", masked);
        const cJSON *code = cJSON_GetObjectItem(item, "code");
        ErrorMessage message = {json_text(item, "source"), (gint64)code->valuedouble, masked};
        g_array_append_val(messages, message);
    }
    return diagnose(&g_array_index(messages, ErrorMessage, 0), messages->len);
}

static bool names_are_right(const cJSON *label, const Diagnosis *diagnosis, const char *masked)
{
    const char *task = json_text(label, "task");
    int to_keep = cJSON_GetArraySize(cJSON_GetObjectItem(label, "keeps"));
    return count_held(label, "keeps", masked) == to_keep &&
           (!task || g_strcmp0(task, diagnosis->task) == 0);
}

static void score_case(const cJSON *label, Score *score)
{
    g_autoptr(GString) masked = g_string_new(NULL);
    g_autoptr(Diagnosis) diagnosis = diagnose_case(label, masked);
    int leaks = count_held(label, "secrets", masked->str);
    bool right_names = names_are_right(label, diagnosis, masked->str);
    int wanted = cJSON_GetArraySize(cJSON_GetObjectItem(label, "cause_contains"));
    bool right_cause = count_held(label, "cause_contains", diagnosis->cause) == wanted &&
                       count_held(label, "cause_excludes", diagnosis->cause) == 0;
    bool right_category = strcmp(diagnosis->category, json_text(label, "category")) == 0;
    if (!right_cause || !right_category || !right_names || leaks)
        print_message("%s: %d leaked, %s: %s\n", json_text(label, "id"), leaks, diagnosis->category,
                      diagnosis->cause);
    score->cases++;
    score->right_causes += right_cause;
    score->right_categories += right_category;
    score->leaks += leaks;
    score->wrong_names += !right_names;
}

static void score_file(const char *path, Score *score)
{
    g_autofree char *contents = NULL;
    assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(contents), "\n", -1);
    for (char **line = lines; *line; line++) {
        cJSON *label = cJSON_Parse(*line);
        assert_non_null(label);
        score_case(label, score);
        cJSON_Delete(label);
    }
}

static void every_case_meets_its_labels(void **state)
{
    Score score = {0};
    for (char **path = *state; path && *path; path++)
        score_file(*path, &score);
    print_message("%d cases: %d causes and %d categories right, %d secrets leaked\n", score.cases,
                  score.right_causes, score.right_categories, score.leaks);
    assert_true(score.cases > 0);
    assert_int_equal(score.right_causes, score.cases);
    assert_int_equal(score.right_categories, score.cases);
    assert_int_equal(score.leaks, 0);
    assert_int_equal(score.wrong_names, 0);
}

int main(int argc, char **argv)
{
    glob_t found = {0};
    glob("tests/cases/*.jsonl", 0, NULL, &found);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_case_meets_its_labels,
                                  argc > 1 ? argv + 1 : found.gl_pathv),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    globfree(&found);
    return failures;
}
