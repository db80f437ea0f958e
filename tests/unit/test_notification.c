/* A notification's JSON form and wording. */
#include "agent/base/text.h"
#include "agent/notifications/notification.h"
#include "agent/notifications/notification_text.h"
#include "tests/unit/unit.h"

#define AT "\"2027-01-02T03:04:05.678Z\""
#define START(kind) "{\"id\":\"a1\",\"kind\":\"" kind "\",\"at\":" AT ",\"server\":\"dwh\""
#define LOAD ",\"package\":\"Sales\",\"job\":null,\"seen_by\":null"
#define RUN                                                                                        \
    LOAD ",\"project\":null,\"execution_id\":\"7\",\"parent_execution_id\":null,"                  \
         "\"server_execution_id\":null,\"user_name\":null,\"machine\":null,"                       \
         "\"version_build\":null,\"started_at\":null"
#define STATISTICS                                                                                 \
    ",\"status\":\"failed\",\"finished_at\":null,\"duration_ms\":null,\"error_count\":1,"          \
    "\"warning_count\":0,\"rows_unaccounted\":-2,\"reject_rate\":0.3,\"steps\":[],\"rows\":null,"  \
    "\"notes\":[]"
#define FAILURE                                                                                    \
    ",\"task\":null,\"child_package\":null,\"cause\":\"Key ***\",\"category\":\"other\","          \
    "\"explanation\":\"Why\",\"is_business\":false,\"component\":null,\"table\":null,"             \
    "\"column\":null,\"fingerprint\":\"f\",\"error\":null,\"times_this_week\":null"
#define INCIDENT ",\"incident\":\"i\",\"times\":2,\"since\":" AT
#define PROBLEM INCIDENT ",\"is_repeat\":false"

/* As etlrelay 0.3.0 stored them. */
static const char *const OLD_BODIES[] = {
    START("started") RUN "}",
    START("succeeded") RUN STATISTICS "}",
    START("failed") RUN STATISTICS FAILURE PROBLEM ",\"follow_up\":\"still_broken\"}",
    START("anomaly") RUN STATISTICS PROBLEM ",\"findings\":[{\"value\":1}],\"summary\":\"s\"}",
    START("late") LOAD PROBLEM ",\"due_at\":" AT ",\"last_ran_at\":null,\"summary\":\"s\"}",
    START("recovered") RUN STATISTICS INCIDENT
    ",\"recovered_from\":\"anomaly\",\"is_new_usual\":true}",
    START("recovered") LOAD INCIDENT ",\"recovered_from\":\"late\"}",
    START("recovered") LOAD INCIDENT ",\"recovered_from\":\"hung\",\"project\":null}",
    START("recovered") LOAD INCIDENT
    ",\"recovered_from\":\"failed\",\"project\":null,\"child_package\":null}",
    START("relay") PROBLEM ",\"title\":\"t\",\"part\":\"connection\",\"channel\":null}",
    START("relay") ",\"title\":\"t\",\"summary\":\"s\",\"part\":\"spool\"}",
    START("relay") ",\"summary\":\"s\",\"test\":true}",
    START("report") ",\"title\":\"t\",\"html\":\"h\",\"text\":\"t\",\"report\":{\"jobs\":[]}}",
};

TEST(an_old_body_keeps_its_keys_and_values)
{
    for (gsize i = 0; i < G_N_ELEMENTS(OLD_BODIES); i++) {
        g_autoptr(Notification) notification = notification_parse(OLD_BODIES[i]);
        g_autoptr(cJSON) expected = cJSON_Parse(OLD_BODIES[i]);
        g_autoptr(cJSON) actual = notification_to_json(notification);
        assert_int_equal(notification->severity, SEVERITY_CRITICAL);
        if (notification->kind == KIND_FAILED) {
            assert_string_equal(json_text(actual, "severity"), "critical");
            assert_string_equal(json_text(actual, "causes.0.cause"), "Key ***");
            assert_true(cJSON_IsArray(json_at(actual, "skipped_steps")));
            cJSON_DeleteItemFromObject(actual, "causes");
            cJSON_DeleteItemFromObject(actual, "skipped_steps");
        }
        cJSON_DeleteItemFromObject(actual, "severity");
        if (!cJSON_Compare(expected, actual, true))
            print_error("changed: %s\n", OLD_BODIES[i]);
        assert_true(cJSON_Compare(expected, actual, true));
    }
}

TEST(a_damaged_body_is_not_parsed)
{
    static const char *const BODIES[] = {NULL, "", "x", "[]", "{}", "{\"id\":1,\"kind\":\"late\"}"};
    for (gsize i = 0; i < G_N_ELEMENTS(BODIES); i++)
        assert_null(notification_parse(BODIES[i]));
}

TEST(every_ascii_character_survives_serialization)
{
    g_autoptr(GString) text = g_string_new("語");
    for (int character = 1; character < 128; character++)
        g_string_append_c(text, (char)character);
    g_autoptr(Notification) original = notification_new(KIND_RELAY, "seed", text->str, 0);
    g_autofree char *body = notification_serialize(original);
    g_autoptr(Notification) parsed = notification_parse(body);
    assert_string_equal(parsed->server, text->str);
    for (const char *byte = body; *byte; byte++)
        assert_true((guchar)*byte >= ' ');
}

TEST(row_values_reach_only_a_channel_with_show_values)
{
    for (int show_values = 0; show_values <= 1; show_values++) {
        g_autoptr(Notification) failure =
            notification_parse(START("failed") FAILURE ",\"with_values\":{\"cause\":\"Key 42\"}}");
        g_autofree char *unprepared = notification_format_json(failure);
        assert_false(text_contains(unprepared, "Key 42"));
        assert_false(notification_is_prepared(failure));
        notification_prepare_for_channel(failure, NULL, show_values);
        g_autofree char *prepared = notification_serialize(failure);
        assert_int_equal(text_contains(prepared, "Key 42"), show_values);
        assert_string_equal(failure->summary, "Why");
    }
}

static char *format_text(const Notification *notification)
{
    g_autoptr(GArray) lines = notification_format_lines(notification);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line =
            notification_line_format_plain(&g_array_index(lines, NotificationLine, i));
        g_string_append_printf(text, "%s\n", line);
    }
    return g_string_free(text, FALSE);
}

TEST(the_text_names_job_master_child_skipped_steps_and_flapping)
{
    g_autoptr(Notification) failure = notification_parse(
        "{\"id\":\"a\",\"kind\":\"failed\",\"server\":\"dwh\",\"package\":\"Nightly\","
        "\"job\":\"Nightly\",\"seen_by\":\"agent\",\"master_package\":\"Master\","
        "\"child_package\":\"Child\",\"cause\":\"Broken\",\"is_flapping\":true,"
        "\"skipped_steps\":[\"Cube\",\"Backup\"]}");
    g_autofree char *text = format_text(failure);
    assert_string_equal(text, "Job Nightly failed on dwh\n"
                              "  Master package: Master\n"
                              "  In package: Child\n"
                              "  Cause: Broken\n"
                              "  Steps not run: Cube, Backup\n"
                              "  Flapping: It alternates between failure and success. The incident "
                              "stays open until it is stable.\n");
}

int main(void)
{
    json_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_old_body_keeps_its_keys_and_values),
        cmocka_unit_test(a_damaged_body_is_not_parsed),
        cmocka_unit_test(every_ascii_character_survives_serialization),
        cmocka_unit_test(row_values_reach_only_a_channel_with_show_values),
        cmocka_unit_test(the_text_names_job_master_child_skipped_steps_and_flapping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
