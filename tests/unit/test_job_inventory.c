#include "bridge/collect.h"
#include "tests/unit/unit.h"

static cJSON *parse_single_quoted(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return cJSON_Parse(json);
}

TEST(rows_are_grouped_into_jobs_with_their_steps)
{
    g_autoptr(cJSON) rows = parse_single_quoted(
        "[{'job_id': 'A', 'job': 'Nightly', 'is_enabled': '1', 'has_disabled_schedule': '0',"
        "  'next_run_at': '1970-01-01T00:01:00.000Z',"
        "  'step': 'Load', 'package': 'Sales', 'retry_attempts': '2'},"
        " {'job_id': 'A', 'job': 'Nightly', 'is_enabled': '1', 'has_disabled_schedule': '0',"
        "  'step': 'Copy', 'package': 'Stock', 'retry_attempts': '0', 'is_tolerated': '1'},"
        " {'job_id': 'B', 'job': 'Old', 'is_enabled': '0', 'has_disabled_schedule': '1'}]");
    g_autoptr(cJSON) expected = parse_single_quoted(
        "[{'job_id': 'A', 'job': 'Nightly', 'is_enabled': true, 'has_disabled_schedule': false,"
        "  'next_run_ms': 60000, 'steps': ["
        "   {'step': 'Load', 'package': 'Sales', 'retry_attempts': 2, 'is_tolerated': false},"
        "   {'step': 'Copy', 'package': 'Stock', 'retry_attempts': 0, 'is_tolerated': true}]},"
        " {'job_id': 'B', 'job': 'Old', 'is_enabled': false, 'has_disabled_schedule': true,"
        "  'steps': []}]");
    g_autoptr(cJSON) jobs = collect_parse_job_rows(rows);
    g_autofree char *actual_text = cJSON_PrintUnformatted(jobs);
    g_autofree char *expected_text = cJSON_PrintUnformatted(expected);
    assert_string_equal(actual_text, expected_text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_grouped_into_jobs_with_their_steps),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
