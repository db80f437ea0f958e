#include "agent/base/calendar.h"
#include "agent/base/clock.h"
#include "agent/baseline/baseline.h"
#include "tests/unit/unit.h"

/* 4 January 2027. Days in these tests count from it. */
#define MONDAY 20822
#define AT(day, hour) ((MONDAY + (day)) * DAY_MS + (hour) * HOUR_MS)
#define USUAL_MS (10 * MINUTE_MS)

enum { SLOW = 1 << DRIFT_SLOW, FEW_ROWS = 1 << DRIFT_FEW_ROWS, REJECTS = 1 << DRIFT_REJECTS };

static const Limits LEARN = {NO_NUMBER, NO_NUMBER, NO_NUMBER, -1, true};

typedef struct {
    Sample samples[BASELINE_MOST_SAMPLES + 1];
    gsize count;
    Drift drifts[DRIFT_KINDS];
} History;

static Sample ordinary(gint64 started_ms)
{
    return (Sample){started_ms, USUAL_MS, 10000, 20};
}

static void add(History *history, Sample sample)
{
    history->count = baseline_add(history->samples, history->count, &sample);
}

static int judge_by(History *history, Sample today, Limits limits)
{
    baseline_judge(history->samples, history->count, &today, &limits, history->drifts);
    int found = 0;
    for (DriftKind kind = 0; kind < DRIFT_KINDS; kind++)
        found |= history->drifts[kind].found << kind;
    return found;
}

static int judge(History *history, Sample today)
{
    return judge_by(history, today, LEARN);
}

static int run(History *history, Sample today)
{
    const int found = judge(history, today);
    add(history, today);
    return found;
}

static History nights_of(int nights, Sample sample)
{
    History history = {0};
    for (int day = 0; day < nights; day++) {
        sample.started_ms = AT(day, 2);
        add(&history, sample);
    }
    return history;
}

TEST(each_drift_is_found_with_its_usual_value_despite_past_anomalies)
{
    History history = {0};
    for (int day = 0; day < 30; day++)
        add(&history, day % 13 == 2 ? (Sample){AT(day, 2), 50 * USUAL_MS, day / 20, 9000}
                                    : ordinary(AT(day, 2)));
    assert_int_equal(judge(&history, (Sample){AT(30, 2), USUAL_MS * 3 / 2, 7000, 40}), 0);
    assert_int_equal(judge(&history, (Sample){AT(30, 2), 3 * USUAL_MS, 2500, 200}),
                     SLOW | FEW_ROWS | REJECTS);
    assert_int_equal(history.drifts[DRIFT_SLOW].value, 3 * USUAL_MS);
    assert_int_equal(history.drifts[DRIFT_SLOW].usual, USUAL_MS);
    assert_int_equal(history.drifts[DRIFT_FEW_ROWS].usual, 10000);
    assert_int_equal(history.drifts[DRIFT_REJECTS].usual, 20);
    assert_false(history.drifts[DRIFT_SLOW].fixed);
    assert_int_equal(judge(&history, (Sample){AT(30, 2), USUAL_MS, 0, 0}), FEW_ROWS);
}

TEST(a_steady_value_is_given_back_exactly)
{
    History history = nights_of(20, (Sample){0, 7654321, 123456789, 1234567});
    judge(&history, ordinary(AT(20, 2)));
    assert_int_equal(history.drifts[DRIFT_SLOW].usual, 7654321);
    assert_int_equal(history.drifts[DRIFT_FEW_ROWS].usual, 123456789);
    assert_int_equal(history.drifts[DRIFT_REJECTS].usual, 1234567);
}

TEST(runs_within_one_hour_are_a_history_too)
{
    History history = {0};
    for (int i = 0; i < 12; i++)
        add(&history, ordinary(AT(0, 2) + i));
    assert_int_equal(judge(&history, (Sample){AT(0, 2) + 12, 3 * USUAL_MS, 0, 200}),
                     SLOW | FEW_ROWS | REJECTS);
}

TEST(short_histories_unknown_values_and_trivial_changes_give_no_alarm)
{
    const Sample bad = {AT(30, 2), 100 * USUAL_MS, 0, 5000};
    History history = {0};
    assert_int_equal(judge(&history, bad), 0);
    assert_int_equal(history.drifts[DRIFT_SLOW].usual, NO_NUMBER);
    history = nights_of(7, ordinary(0));
    assert_int_equal(judge(&history, bad), 0);
    history = nights_of(30, (Sample){0, NO_NUMBER, NO_NUMBER, NO_NUMBER});
    assert_int_equal(judge(&history, bad), 0);
    history = nights_of(30, (Sample){0, 1000, 12, 0});
    assert_int_equal(judge(&history, (Sample){AT(30, 2), 3000, 3, 2}), 0);
    assert_int_equal(judge(&history, (Sample){NO_NUMBER, NO_NUMBER, NO_NUMBER, NO_NUMBER}), 0);
    assert_int_equal(judge(&history, bad), SLOW | FEW_ROWS | REJECTS);
}

TEST(rejects_may_grow_with_the_rows)
{
    History history = nights_of(30, ordinary(0));
    assert_int_equal(judge(&history, (Sample){AT(30, 2), USUAL_MS, 100000, 200}), 0);
    assert_int_equal(judge(&history, (Sample){AT(30, 2), USUAL_MS, 100000, 2000}), REJECTS);
}

TEST(a_set_limit_replaces_the_learned_one_for_its_measure)
{
    History history = nights_of(30, ordinary(0)), none = {0};
    const Sample bad = {AT(30, 2), 5 * USUAL_MS, 710, 290};
    assert_int_equal(judge_by(&history, bad, (Limits){5 * USUAL_MS, -1, -1, -1, true}),
                     FEW_ROWS | REJECTS);
    assert_true(history.drifts[DRIFT_SLOW].fixed);
    assert_int_equal(history.drifts[DRIFT_SLOW].usual, USUAL_MS);
    assert_int_equal(judge_by(&history, bad, (Limits){-1, 710, -1, 0.29, true}), SLOW);
    assert_int_equal(judge_by(&history, bad, (Limits){-1, -1, -1, -1, false}), 0);
    assert_int_equal(judge_by(&none, bad, (Limits){USUAL_MS, 711, 289, 0.5, false}),
                     SLOW | FEW_ROWS | REJECTS);
    assert_int_equal(judge_by(&none, bad, (Limits){-1, -1, 500, 0.1, false}), REJECTS);
    assert_int_equal(none.drifts[DRIFT_REJECTS].limit, 100);
}

TEST(a_lasting_change_becomes_usual_after_four_runs_and_stays_so)
{
    History history = nights_of(90, ordinary(0));
    for (int day = 90; day < 160; day++) {
        assert_int_equal(run(&history, (Sample){AT(day, 2), 4 * USUAL_MS, 2000, 400}),
                         day < 94 ? SLOW | FEW_ROWS | REJECTS : 0);
        if (day >= 94)
            assert_int_equal(history.drifts[DRIFT_SLOW].usual, 4 * USUAL_MS);
    }
}

TEST(a_load_that_is_often_empty_may_be_empty_and_is_not_slow_when_it_has_work)
{
    for (int full_of_ten = 1; full_of_ten <= 8; full_of_ten++) {
        History history = {0};
        for (int day = 0; day < 200; day++) {
            const bool full = day * 3 % 10 < full_of_ten;
            const int found =
                run(&history, full ? ordinary(AT(day, 2)) : (Sample){AT(day, 2), 900, 0, 0});
            assert_true(day < 20 || !found);
        }
    }
}

TEST(an_outage_does_not_excuse_the_next)
{
    History history = {0};
    for (int day = 0; day < 50; day++)
        add(&history, (Sample){AT(day, 2), USUAL_MS, day >= 30 && day < 34 ? 0 : 10000, 0});
    assert_int_equal(judge(&history, (Sample){AT(51, 2), USUAL_MS, 0, 0}), FEW_ROWS);
}

TEST(frequent_bursts_are_usual)
{
    History history = {0};
    for (int day = 0; day < 200; day++) {
        const int found = run(&history, (Sample){AT(day, 2), USUAL_MS, 10000, day % 5 ? 0 : 80});
        assert_true(day < 45 || !found);
    }
}

TEST(weekdays_are_told_apart)
{
    History history = {0};
    for (int day = 0; day < 42; day++)
        add(&history,
            day % 7 == 6 ? (Sample){AT(day, 2), 6 * USUAL_MS, 500, 0} : ordinary(AT(day, 2)));
    assert_int_equal(judge(&history, (Sample){AT(48, 2), 6 * USUAL_MS, 500, 0}), 0);
    assert_int_equal(judge(&history, (Sample){AT(42, 2), 6 * USUAL_MS, 500, 0}), SLOW | FEW_ROWS);
}

static bool is_last_day(gint64 started_ms)
{
    const GDate date = calendar_date((int)(started_ms / DAY_MS));
    return g_date_is_last_of_month(&date);
}

TEST(a_month_end_peak_is_usual_once_seen_twice_and_only_then)
{
    static const gint64 STEPS_MS[] = {DAY_MS, HOUR_MS, 15 * MINUTE_MS};
    for (gsize i = 0; i < G_N_ELEMENTS(STEPS_MS); i++) {
        History history = {0};
        for (gint64 at_ms = AT(0, 2); at_ms < AT(250, 0); at_ms += STEPS_MS[i]) {
            Sample sample = ordinary(at_ms);
            sample.duration_ms *= is_last_day(at_ms) ? 4 : 1;
            if (at_ms > AT(60, 0) && is_last_day(at_ms))
                assert_int_equal(judge(&history, sample), 0);
            add(&history, sample);
        }
        assert_int_equal(judge(&history, (Sample){AT(250, 2), 4 * USUAL_MS, 10000, 20}), SLOW);
    }
}

static Sample in_office_hours(gint64 started_ms)
{
    const int hour = (int)((started_ms - AT(0, 0)) / HOUR_MS);
    if (hour % WEEK_HOURS == 6 * DAY_HOURS + 4)
        return (Sample){started_ms, 10 * USUAL_MS, 900000, 0};
    const bool open = hour / DAY_HOURS % 7 < 5 && hour % DAY_HOURS >= 8 && hour % DAY_HOURS < 18;
    return open ? ordinary(started_ms) : (Sample){started_ms, 2000, 0, 0};
}

TEST(a_frequent_load_keeps_its_nights_weekends_and_weekly_reload)
{
    History history = {0};
    add(&history, ordinary(AT(9000, 0)));
    for (gint64 at_ms = AT(0, 0); at_ms < AT(42, 0); at_ms += 5 * MINUTE_MS) {
        if (at_ms >= AT(35, 0))
            assert_int_equal(judge(&history, in_office_hours(at_ms)), 0);
        add(&history, in_office_hours(at_ms));
    }
    assert_int_equal(history.count, BASELINE_MOST_SAMPLES);
    assert_int_equal(judge(&history, (Sample){AT(42, 11), 2000, 0, 0}), FEW_ROWS);
    assert_int_equal(judge(&history, (Sample){AT(42, 3), USUAL_MS, 0, 0}), SLOW);
}

TEST(the_first_empty_nights_of_a_frequent_load_alarm_only_briefly)
{
    History history = {0};
    int alarms = 0;
    for (gint64 at_ms = AT(0, 8); at_ms < AT(6, 0); at_ms += 5 * MINUTE_MS)
        alarms += run(&history, in_office_hours(at_ms)) != 0;
    assert_in_range(alarms, 1, 5 * 4);
}

TEST(an_outage_that_begins_in_the_night_is_found_in_the_morning)
{
    static const gint64 STEPS_MS[] = {HOUR_MS, 5 * MINUTE_MS};
    for (gsize i = 0; i < G_N_ELEMENTS(STEPS_MS); i++) {
        for (int day = 28; day < 33; day++) {
            History history = {0};
            gint64 at_ms = AT(0, 0);
            for (; at_ms < AT(day, 8); at_ms += STEPS_MS[i])
                add(&history, in_office_hours(at_ms));
            int found = 0;
            for (; at_ms < AT(day, 10); at_ms += STEPS_MS[i])
                found |= run(&history, (Sample){at_ms, 2000, 0, 0});
            assert_int_equal(found, FEW_ROWS);
        }
    }
}

TEST(a_monthly_load_keeps_its_months)
{
    History history = {0};
    for (int month = 0; month < 300; month++) {
        const gint64 at_ms = calendar_turn_day(2027 * 12 + month, FIRST_OF_MONTH) * DAY_MS;
        assert_int_equal(judge(&history, (Sample){at_ms, 4 * USUAL_MS, 10000, 20}),
                         month < 8 ? 0 : SLOW);
        add(&history, ordinary(at_ms));
    }
    for (gsize i = 1; i < history.count; i++)
        assert_true(history.samples[i].started_ms - history.samples[i - 1].started_ms <=
                    31 * DAY_MS);
}

static gint64 hung_after(const History *history, Limits limits)
{
    return baseline_hung_after(history->samples, history->count, AT(30, 2), &limits, NULL);
}

TEST(a_run_is_slow_well_before_it_is_hung)
{
    History history = nights_of(30, ordinary(0));
    gint64 usual_ms;
    assert_in_range(baseline_hung_after(history.samples, 30, AT(30, 2), &LEARN, &usual_ms),
                    4 * USUAL_MS, 4 * USUAL_MS + 10);
    assert_int_equal(usual_ms, USUAL_MS);
    assert_int_equal(hung_after(&history, (Limits){HOUR_MS, -1, -1, -1, true}), HOUR_MS);
    assert_int_equal(hung_after(&history, (Limits){-1, -1, -1, -1, false}), NO_NUMBER);
    history = nights_of(3, ordinary(0));
    assert_int_equal(hung_after(&history, LEARN), NO_NUMBER);
    history = nights_of(30, (Sample){0, 1000, 0, 0});
    assert_int_equal(hung_after(&history, LEARN), 10 * MINUTE_MS + 1000);
}

static gint64 odd_number(GRand *random, gint64 least, int span, gint64 unit)
{
    static const gint64 ODD[] = {NO_NUMBER, -1, 0, 1, G_MAXINT64};
    const int choice = g_rand_int_range(random, 0, 20);
    return choice < 5 ? ODD[choice] : least + g_rand_int_range(random, 0, span) * unit;
}

TEST(any_samples_in_any_order_keep_the_history_sorted_and_the_figures_sane)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    History history = {0};
    for (int round = 0; round < 1500; round++) {
        Sample sample = {odd_number(random, AT(0, round), 500, HOUR_MS)};
        sample.duration_ms = odd_number(random, 0, 1000, 1000);
        sample.rows = odd_number(random, 0, 1000, 1);
        sample.rejected = odd_number(random, 0, 10, 1);
        run(&history, sample);
        for (const Drift *drift = history.drifts; drift < history.drifts + DRIFT_KINDS; drift++)
            assert_true(drift->usual >= 0 || (drift->usual == NO_NUMBER && !drift->found));
        const gint64 hung_ms = hung_after(&history, LEARN);
        assert_true(hung_ms == NO_NUMBER || hung_ms >= 10 * MINUTE_MS);
        assert_true(history.count <= BASELINE_MOST_SAMPLES);
        for (gsize i = 1; i < history.count; i++)
            assert_true(history.samples[i - 1].started_ms <= history.samples[i].started_ms);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_drift_is_found_with_its_usual_value_despite_past_anomalies),
        cmocka_unit_test(a_steady_value_is_given_back_exactly),
        cmocka_unit_test(runs_within_one_hour_are_a_history_too),
        cmocka_unit_test(short_histories_unknown_values_and_trivial_changes_give_no_alarm),
        cmocka_unit_test(rejects_may_grow_with_the_rows),
        cmocka_unit_test(a_set_limit_replaces_the_learned_one_for_its_measure),
        cmocka_unit_test(a_lasting_change_becomes_usual_after_four_runs_and_stays_so),
        cmocka_unit_test(a_load_that_is_often_empty_may_be_empty_and_is_not_slow_when_it_has_work),
        cmocka_unit_test(an_outage_does_not_excuse_the_next),
        cmocka_unit_test(frequent_bursts_are_usual),
        cmocka_unit_test(weekdays_are_told_apart),
        cmocka_unit_test(a_month_end_peak_is_usual_once_seen_twice_and_only_then),
        cmocka_unit_test(a_frequent_load_keeps_its_nights_weekends_and_weekly_reload),
        cmocka_unit_test(the_first_empty_nights_of_a_frequent_load_alarm_only_briefly),
        cmocka_unit_test(an_outage_that_begins_in_the_night_is_found_in_the_morning),
        cmocka_unit_test(a_monthly_load_keeps_its_months),
        cmocka_unit_test(a_run_is_slow_well_before_it_is_hung),
        cmocka_unit_test(any_samples_in_any_order_keep_the_history_sorted_and_the_figures_sane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
