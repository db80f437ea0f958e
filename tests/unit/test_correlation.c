#include "agent/executions/correlation.h"
#include "tests/unit/unit.h"

constexpr guint MAX_OBSERVATIONS = 9;
constexpr gint64 BASE_TIME_MS = 1'800'000'000'000;

/* Times are in seconds after BASE_TIME_MS. The default server is dwh, and the package Sales. */
typedef struct {
    char *server, *package, *external_id, *catalog_id, *project;
    SeenBy source;
    int start_s, end_s;
    bool omits_start, omits_end, has_error, is_interactive;
} ObservationSpec;

static Observation *build_observation(const ObservationSpec *spec)
{
    Event event = {.kind = EVENT_RUN_STARTED,
                   .status = STATUS_UNSTATED,
                   .seen_by = spec->source,
                   .at_ms = BASE_TIME_MS + spec->start_s * SECOND_MS,
                   .recorded_ms = NO_NUMBER,
                   .server = spec->server ? spec->server : "dwh",
                   .package = spec->package ? spec->package : "Sales",
                   .execution_id = spec->external_id,
                   .server_execution_id = spec->catalog_id,
                   .project = spec->project,
                   .is_interactive = spec->is_interactive};
    g_autoptr(GPtrArray) generations = g_ptr_array_new();
    Observation *observation = observation_new(&event, generations);
    event.kind = spec->omits_start ? EVENT_WARNING : EVENT_RUN_STARTED;
    observation_add_event(observation, &event, event.at_ms);
    event.at_ms = BASE_TIME_MS + spec->end_s * SECOND_MS;
    event.kind = EVENT_ERROR;
    if (spec->has_error)
        observation_add_event(observation, &event, event.at_ms);
    event.kind = EVENT_RUN_FINISHED;
    if (!spec->omits_end)
        observation_add_event(observation, &event, event.at_ms);
    return observation;
}

/* Correlates `specs` in `order`, with ids by arrival as in the spool. Returns a letter for each of
 * `specs`, which names the first of `specs` in its execution: "ABA" joins the first and the third.
 */
static char *compute_grouping(const ObservationSpec *specs, const guint *order, guint count)
{
    g_autoptr(GPtrArray) observations =
        g_ptr_array_new_with_free_func((GDestroyNotify)observation_free);
    for (guint i = 0; i < count; i++) {
        Observation *observation = build_observation(&specs[order[i]]);
        observation->id = i + 1;
        g_ptr_array_add(observations, observation);
    }
    gint64 execution_ids[MAX_OBSERVATIONS];
    correlate_observations(observations, execution_ids);
    char *grouping = g_new0(char, count + 1);
    for (guint i = 0; i < count; i++) {
        guint first_index = order[i];
        gint64 lowest_id = i + 1;
        for (guint k = 0; k < count; k++) {
            if (k == i || execution_ids[k] != execution_ids[i])
                continue;
            assert_int_not_equal(specs[order[k]].source, specs[order[i]].source);
            first_index = MIN(first_index, order[k]);
            lowest_id = MIN(lowest_id, k + 1);
        }
        assert_int_equal(execution_ids[i], lowest_id);
        grouping[order[i]] = (char)('A' + first_index);
    }
    return grouping;
}

/* Asserts that shuffling `specs` does not change their grouping, and returns it. */
static char *correlate_in_random_orders(const ObservationSpec *specs, guint count, GRand *random)
{
    guint order[MAX_OBSERVATIONS];
    for (guint i = 0; i < count; i++)
        order[i] = i;
    char *expected = compute_grouping(specs, order, count);
    for (int round = 0; round < 8; round++) {
        for (guint i = 0; i < count; i++) {
            const guint index = g_rand_int_range(random, 0, (gint32)i + 1);
            order[i] = order[index];
            order[index] = i;
        }
        g_autofree char *actual = compute_grouping(specs, order, count);
        assert_string_equal(actual, expected);
    }
    return expected;
}

#define ASSERT_GROUPING(expected, ...)                                                             \
    do {                                                                                           \
        const ObservationSpec specs[] = {__VA_ARGS__};                                             \
        g_autoptr(GRand) random = g_rand_new_with_seed(1);                                         \
        g_autofree char *actual = correlate_in_random_orders(specs, G_N_ELEMENTS(specs), random);  \
        assert_string_equal(actual, expected);                                                     \
    } while (false)

#define HANDLERS(id, ...) {.source = SEEN_BY_PACKAGE, .external_id = id, __VA_ARGS__}
#define TABLE(id, ...) {.source = SEEN_BY_TABLE, .external_id = id, __VA_ARGS__}
#define CATALOG(id, ...)                                                                           \
    {.source = SEEN_BY_CATALOG, .external_id = id, .catalog_id = id, __VA_ARGS__}
#define GUID_A "0A0A0A0A-0000-4000-8000-000000000001"
#define GUID_B "0B0B0B0B-0000-4000-8000-000000000002"

TEST(three_sources_of_one_execution_are_joined)
{
    ASSERT_GROUPING("AAA", HANDLERS(GUID_A, .catalog_id = "7", .start_s = 10, .end_s = 60),
                    TABLE(GUID_A, .start_s = 10, .end_s = 60), CATALOG("7", .end_s = 61));
}

TEST(overlapping_executions_are_joined_by_the_nearest_times)
{
    ASSERT_GROUPING("ABBA", CATALOG("1", .end_s = 60), CATALOG("2", .start_s = 20, .end_s = 80),
                    TABLE("x", .start_s = 21, .end_s = 80), TABLE("y", .start_s = 1, .end_s = 60));
}

TEST(a_catalog_id_takes_precedence_over_nearer_times)
{
    ASSERT_GROUPING("ABB", CATALOG("1", .end_s = 60), CATALOG("2", .start_s = 20, .end_s = 80),
                    HANDLERS(GUID_A, .catalog_id = "2", .end_s = 60));
}

TEST(an_immediate_retry_is_a_separate_execution)
{
    ASSERT_GROUPING("AB", CATALOG("1", .end_s = 60, .has_error = true),
                    TABLE("x", .start_s = 61, .end_s = 120));
}

TEST(a_catalog_id_joins_only_when_server_package_and_time_agree)
{
    ASSERT_GROUPING("ABCD", CATALOG("2", .end_s = 60),
                    HANDLERS("a", .catalog_id = "2", .server = "other", .end_s = 60),
                    HANDLERS("b", .catalog_id = "2", .package = "Stock", .end_s = 60),
                    HANDLERS("c", .catalog_id = "2", .start_s = 7200, .end_s = 7260));
}

TEST(a_guid_joins_a_log_table_that_misnames_the_package)
{
    ASSERT_GROUPING("ABA", HANDLERS(GUID_A, .end_s = 60), TABLE(GUID_B, .end_s = 60),
                    TABLE(GUID_A, .package = "Load", .end_s = 60));
}

TEST(an_interactive_execution_is_not_joined_to_the_catalog)
{
    ASSERT_GROUPING("AB", HANDLERS(GUID_A, .end_s = 60, .is_interactive = true),
                    CATALOG("1", .end_s = 60));
}

static bool draw_one_in(GRand *random, gint32 count)
{
    return g_rand_int_range(random, 0, count) == 0;
}

/* The few distinct values make ties and conflicts frequent. The spool has one observation for each
 * source, id and generation, so `index` selects the external id within a source. */
static ObservationSpec generate_spec(GRand *random, SeenBy source, guint index)
{
    static char *const EXTERNAL_IDS[] = {GUID_A, GUID_B, "a", "b", "c", "d", "e", "f", "g"};
    static char *const CATALOG_IDS[] = {"1", "2", "3", "4", "5", "6", "7", "8", "9"};
    static_assert(G_N_ELEMENTS(EXTERNAL_IDS) == MAX_OBSERVATIONS &&
                  G_N_ELEMENTS(CATALOG_IDS) == MAX_OBSERVATIONS);
    ObservationSpec spec = {.source = source, .external_id = EXTERNAL_IDS[index]};
    spec.server = draw_one_in(random, 10) ? "other" : NULL;
    spec.package = draw_one_in(random, 5) ? "Stock" : NULL;
    spec.start_s = 30 * g_rand_int_range(random, 0, 4);
    spec.end_s = spec.start_s + 30 * g_rand_int_range(random, 0, 4);
    spec.omits_start = draw_one_in(random, 5);
    spec.omits_end = draw_one_in(random, 5);
    spec.has_error = draw_one_in(random, 3);
    if (source == SEEN_BY_CATALOG) {
        spec.external_id = spec.catalog_id = CATALOG_IDS[index];
        spec.project = draw_one_in(random, 4) ? "Finance/Other" : "Finance/Loads";
    } else if (draw_one_in(random, 3)) {
        spec.catalog_id = CATALOG_IDS[g_rand_int_range(random, 0, 3)];
    } else {
        spec.is_interactive = draw_one_in(random, 8);
    }
    return spec;
}

TEST(the_grouping_does_not_depend_on_the_order_of_arrival)
{
    constexpr int ROUND_COUNT = 2000;
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    int rounds_with_join = 0;
    for (int round = 0; round < ROUND_COUNT; round++) {
        ObservationSpec specs[MAX_OBSERVATIONS];
        guint counts_by_source[SEEN_BY_AGENT + 1] = {};
        const guint count = g_rand_int_range(random, 2, MAX_OBSERVATIONS + 1);
        for (guint i = 0; i < count; i++) {
            const SeenBy source = g_rand_int_range(random, 0, SEEN_BY_AGENT + 1);
            specs[i] = generate_spec(random, source, counts_by_source[source]++);
        }
        g_autofree char *grouping = correlate_in_random_orders(specs, count, random);
        rounds_with_join += !g_str_has_prefix("ABCDEFGHI", grouping);
    }
    /* The property is trivially true for observations that are never joined. */
    assert_true(rounds_with_join > ROUND_COUNT / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_sources_of_one_execution_are_joined),
        cmocka_unit_test(overlapping_executions_are_joined_by_the_nearest_times),
        cmocka_unit_test(a_catalog_id_takes_precedence_over_nearer_times),
        cmocka_unit_test(an_immediate_retry_is_a_separate_execution),
        cmocka_unit_test(a_catalog_id_joins_only_when_server_package_and_time_agree),
        cmocka_unit_test(a_guid_joins_a_log_table_that_misnames_the_package),
        cmocka_unit_test(an_interactive_execution_is_not_joined_to_the_catalog),
        cmocka_unit_test(the_grouping_does_not_depend_on_the_order_of_arrival),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
