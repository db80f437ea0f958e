#include "agent/events/event_line.h"
#include "agent/executions/run_summary.h"
#include "agent/incidents/evaluation.h"
#include "tests/unit/unit.h"

#include <string.h>

/* Each of `fields` is the inside of a JSON object in single quotes. Events are 1 s apart. */
static GPtrArray *parse_events(const char *const *fields, guint count)
{
    GPtrArray *events = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        g_autofree char *line = g_strdup_printf(
            "{'server':'S','execution_id':'e','package':'P','at':'2027-01-02T03:04:%02uZ',%s}", i,
            fields[i]);
        g_autoptr(Event) event = event_from_line(g_strdelimit(line, "'", '"'), strlen(line), NULL);
        assert_non_null(event);
        g_autofree char *stored = event_store(event);
        g_ptr_array_add(events, event_load(stored, NULL));
    }
    return events;
}

static RunSummary *summarize_events(const char *const *fields)
{
    return run_summary_from_events(parse_events(fields, g_strv_length((char **)fields)), 1,
                                   &(SummaryOptions){});
}

#define SUMMARIZE(...) summarize_events((const char *[]){__VA_ARGS__, NULL})
#define ROWS(fields) "'kind':'rows'," fields
#define STEP(change, task) "'kind':'step_" change "','task':'" task "'"

static void assert_json(cJSON *actual, const char *expected)
{
    g_autofree char *text = g_strdelimit(cJSON_PrintUnformatted(actual), "\"", '\'');
    cJSON_Delete(actual);
    assert_string_equal(text, expected);
}

TEST(tasks_add_up_and_a_repeated_call_replaces)
{
    g_autoptr(RunSummary) summary =
        SUMMARIZE(ROWS("'task':'A','rows_read':10"), ROWS("'task':'B','rows_read':5"),
                  ROWS("'task':'A','rows_read':12"), ROWS("'task':'A','rows_loaded':9"));
    assert_json(row_counts_to_json(summary->row_counts, MASK_VALUES),
                "{'read':17,'loaded':9,'rejected':null,'reasons':{}}");
    assert_int_equal(row_counts_get_unaccounted(summary->row_counts), 8);
    assert_true(row_counts_get_reject_rate(summary->row_counts) < 0);
}

TEST(the_passes_of_a_loop_add_up)
{
    g_autoptr(RunSummary) summary =
        SUMMARIZE(STEP("started", "A"), STEP("finished", "A"), ROWS("'task':'A','rows_read':10"),
                  STEP("started", "A"), STEP("started", "A"), STEP("finished", "A"),
                  STEP("finished", "A"), ROWS("'task':'A','rows_read':10"));
    assert_int_equal(row_counts_get_total(summary->row_counts, ROWS_READ), 20);
    assert_json(steps_to_json(summary->steps, NO_NUMBER, false),
                "[{'task':'A','status':'succeeded','duration_ms':3000}]");
}

TEST(the_same_rows_are_not_counted_by_task_and_by_table)
{
    g_autoptr(RunSummary) summary = SUMMARIZE(
        ROWS("'task':'A','rows_read':50,'rows_loaded':34,'reasons':{'Late':15}"),
        ROWS("'loaded_table':'t','rows_loaded':35,'rejected_table':'r','rows_rejected':15"));
    assert_json(row_counts_to_json(summary->row_counts, MASK_VALUES),
                "{'read':50,'loaded':35,'rejected':15,'reasons':{'Late':15}}");
}

TEST(reasons_that_differ_only_in_a_masked_value_merge)
{
    g_autoptr(RunSummary) summary =
        SUMMARIZE(ROWS("'reasons':{'Bad a@example.com':1,'Bad b@example.com':2}"));
    assert_json(row_counts_to_json(summary->row_counts, MASK_VALUES),
                "{'read':null,'loaded':null,'rejected':3,'reasons':{'Bad ***':3}}");
}

TEST(no_rows_read_gives_no_rate)
{
    g_autoptr(RunSummary) summary =
        SUMMARIZE(ROWS("'rows_read':0,'rows_loaded':0,'rows_rejected':0"));
    assert_true(row_counts_get_reject_rate(summary->row_counts) < 0);
    assert_int_equal(row_counts_get_unaccounted(summary->row_counts), 0);
}

TEST(a_step_stays_failed_after_its_end_and_needs_a_start_for_a_duration)
{
    g_autoptr(RunSummary) summary =
        SUMMARIZE(STEP("started", "A"), STEP("failed", "A"), STEP("finished", "A"),
                  STEP("finished", "B"), STEP("started", "C"));
    assert_json(steps_to_json(summary->steps, NO_NUMBER, false),
                "[{'task':'A','status':'failed','duration_ms':1000},"
                "{'task':'B','status':'succeeded','duration_ms':null},"
                "{'task':'C','status':'unfinished','duration_ms':null}]");
}

TEST(a_run_lasts_from_its_first_start_to_its_first_end)
{
    g_autoptr(RunSummary) summary = SUMMARIZE("'kind':'run_started'", "'kind':'run_started'",
                                              "'kind':'run_finished'", "'kind':'run_finished'");
    g_autoptr(RunSummary) reversed = SUMMARIZE("'kind':'run_finished'", "'kind':'run_started'");
    assert_int_equal(summary->duration_ms, 2000);
    assert_true(reversed->duration_ms == NO_NUMBER);
}

/* The state that the spool keeps between the evaluations of one execution. */
typedef struct {
    Load *load;
    Execution *execution;
    GPtrArray *observations, *incidents;
    Incident *incident;
    GHashTable *notification_ids;
} StoredState;

static NotificationKinds apply_plan(StoredState *stored, const AlertPlan *plan)
{
    for (guint i = 0; i < plan->changed_incidents->len; i++) {
        Incident *incident = plan->changed_incidents->pdata[i];
        if (!incident->id) {
            g_ptr_array_add(stored->incidents, incident);
            incident->id = stored->incidents->len;
        }
    }
    NotificationKinds kinds = 0;
    for (guint i = 0; i < plan->alerts->len; i++) {
        const Notification *notification =
            g_array_index(plan->alerts, PlannedAlert, i).notification;
        assert_true(g_hash_table_add(stored->notification_ids, g_strdup(notification->id)));
        kinds |= KIND_BIT(notification->kind);
    }
    return kinds;
}

/* Takes `events`, whose last is new, and returns the kinds of the resulting notifications. */
static NotificationKinds evaluate_events(StoredState *stored, GPtrArray *events, bool may_wait)
{
    const Event *event = events->pdata[events->len - 1];
    const gint64 now_ms = event->at_ms;
    if (!stored->observations->len)
        g_ptr_array_add(stored->observations, observation_new(event, stored->observations));
    Observation *observation = stored->observations->pdata[0];
    observation->id = 1;
    observation_add_event(observation, event, now_ms);
    execution_merge_observations(stored->execution, stored->observations);
    g_autoptr(RunSummary) summary =
        run_summary_from_events(events, observation->id, &(SummaryOptions){});
    run_summary_finalize(summary, stored->execution->status);

    g_autoptr(GPtrArray) open_incidents = g_ptr_array_new();
    if (stored->incident && stored->incident->closed_ms == NO_NUMBER)
        g_ptr_array_add(open_incidents, stored->incident);
    Evaluation evaluation = {
        .plan = alert_plan_make(stored->load, open_incidents,
                                (Policy){.alert_after = 1, .severity = SEVERITY_CRITICAL}, NULL,
                                now_ms),
        .execution = stored->execution,
        .observations = stored->observations,
        .summary = summary,
        .routine_kinds = KIND_BIT(KIND_STARTED) | KIND_BIT(KIND_SUCCEEDED),
        .old_notified_kinds = stored->execution->notified_kinds,
        .incident = stored->incident,
        .settle_ms = MINUTE_MS,
        .may_wait = may_wait};
    evaluate_execution(&evaluation);
    stored->incident = evaluation.incident;
    const NotificationKinds kinds = apply_plan(stored, &evaluation.plan);
    alert_plan_clear(&evaluation.plan);
    return kinds;
}

static const char *select_random_event(GRand *random)
{
    static const char *const EVENTS[] = {"'kind':'run_started'",
                                         "'kind':'run_finished'",
                                         "'kind':'run_finished','status':'succeeded'",
                                         "'kind':'run_finished','status':'failed'",
                                         "'kind':'run_finished','status':'cancelled'",
                                         "'kind':'run_finished','status':'abandoned'",
                                         STEP("started", "A"),
                                         STEP("finished", "A"),
                                         STEP("failed", "A"),
                                         "'kind':'error','task':'A','message':'Disk full'",
                                         "'kind':'warning','message':'Truncation'",
                                         ROWS("'rows_read':1")};
    return EVENTS[g_rand_int_range(random, 0, G_N_ELEMENTS(EVENTS))];
}

/* A further failed notification is right for a new cause, so that kind is compared by id. */
static void check_event_sequence(const char *const *fields, guint count, GRand *random)
{
    g_autoptr(Load) load = load_new("S", "P", NULL, false);
    g_autoptr(Execution) execution = execution_new(1);
    g_autoptr(GPtrArray) observations =
        g_ptr_array_new_with_free_func((GDestroyNotify)observation_free);
    g_autoptr(GPtrArray) incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    execution->load_id = load->id = 1;
    StoredState stored = {.load = load,
                          .execution = execution,
                          .observations = observations,
                          .incidents = incidents,
                          .notification_ids = ids};
    NotificationKinds sent_kinds = 0;
    bool has_failure = false;
    for (guint i = 1; i <= count; i++) {
        const NotificationKinds kinds =
            evaluate_events(&stored, parse_events(fields, i), i < count && g_rand_boolean(random));
        has_failure = (execution->flags & (FLAG_STATED_FAILED | FLAG_STATED_CANCELLED)) ||
                      ((execution->flags & (FLAG_HAS_ERROR | FLAG_STATED_ABANDONED)) &&
                       !(execution->flags & FLAG_STATED_SUCCEEDED));
        assert_false(kinds & sent_kinds & KIND_BIT(KIND_SUCCEEDED));
        assert_false(sent_kinds && (kinds & KIND_BIT(KIND_STARTED)));
        assert_false((kinds & KIND_BIT(KIND_FAILED)) && (kinds & KIND_BIT(KIND_SUCCEEDED)));
        assert_false(has_failure &&
                     (kinds & (KIND_BIT(KIND_SUCCEEDED) | KIND_BIT(KIND_RECOVERED))));
        sent_kinds |= kinds;
    }
    if (has_failure)
        assert_true(sent_kinds & KIND_BIT(KIND_FAILED));
    if (execution->flags & FLAG_FINISHED)
        assert_true(sent_kinds & (KIND_BIT(KIND_FAILED) | KIND_BIT(KIND_SUCCEEDED)));
}

TEST(any_event_order_gives_the_right_outcome_and_no_repeated_notification)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 5000; round++) {
        const char *fields[7];
        const guint count = g_rand_int_range(random, 1, G_N_ELEMENTS(fields) + 1);
        for (guint i = 0; i < count; i++)
            fields[i] = select_random_event(random);
        check_event_sequence(fields, count, random);
    }
}

int main(void)
{
    json_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_add_up_and_a_repeated_call_replaces),
        cmocka_unit_test(the_passes_of_a_loop_add_up),
        cmocka_unit_test(the_same_rows_are_not_counted_by_task_and_by_table),
        cmocka_unit_test(reasons_that_differ_only_in_a_masked_value_merge),
        cmocka_unit_test(no_rows_read_gives_no_rate),
        cmocka_unit_test(a_step_stays_failed_after_its_end_and_needs_a_start_for_a_duration),
        cmocka_unit_test(a_run_lasts_from_its_first_start_to_its_first_end),
        cmocka_unit_test(any_event_order_gives_the_right_outcome_and_no_repeated_notification),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
