/* A seeded year of noisy loads with planted faults. docs/drift.md states what it contains. */
#pragma once

#include "agent/base/clock.h"
#include "agent/baseline/baseline.h"

#include <math.h>

typedef enum { FIVE_MINUTES, HOURLY, NIGHTLY, WEEKDAYS, WEEKLY, CADENCES } Cadence;
typedef enum { FAULT_SLOW, FAULT_ZERO, FAULT_FEW, FAULT_REJECTS, FAULTS, NO_FAULT = FAULTS } Fault;
typedef enum { NOISE_LOW, NOISE_MIDDLE, NOISE_HIGH, NOISES } Noise;

/* No verdict changes the history, so judging a random share of a frequent load's runs is fair. */
static const struct {
    const char *name;
    int step_minutes, packages;
    double share_judged;
} CADENCE[] = {{"every 5 minutes", 5, 30, 0.02},
               {"hourly", 60, 60, 0.2},
               {"nightly", 1440, 100, 1},
               {"weekdays", 1440, 60, 1},
               {"weekly", 7 * 1440, 50, 1}};

typedef struct {
    gint64 planted[FAULTS], detected[FAULTS];
    gint64 sound, false_alarms, false_by_kind[DRIFT_KINDS], false_hangs;
} Score;

typedef struct {
    Score all, by_cadence[CADENCES], by_noise[NOISES];
    gint64 judged, judge_us, hung_us;
} Results;

typedef struct {
    guint32 seed;
    int one_package_in, one_sound_run_in;
    bool with_holidays;
} Plan;

typedef struct {
    GRand *random;
    Cadence cadence;
    GTimeZone *zone;
    int first_minute, jitter_minutes;
    double seconds, rows, reject_rate;
    double duration_noise, rows_noise, rejects_noise;
    double elasticity; /* how closely the duration follows the rows */
    double by_weekday[7], by_hour[24];
    double yearly_growth, month_end, step, share_empty;
    int step_day, reload_hour; /* of the week, or -1 */
    bool closes_on_working_day, keeps_holidays;
} Package;

static double between(GRand *random, double least, double most)
{
    return least * pow(most / least, g_rand_double(random));
}

static bool chance(GRand *random, double share)
{
    return g_rand_double(random) < share;
}

static double normal(GRand *random)
{
    const double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

static gint64 poisson(GRand *random, double mean)
{
    if (mean > 30)
        return llround(fmax(0, mean + sqrt(mean) * normal(random)));
    gint64 count = 0;
    for (double left = mean; (left += log(1 - g_rand_double(random))) > 0;)
        count++;
    return count;
}

static void draw_seasons(Package *package)
{
    GRand *random = package->random;
    const bool frequent = package->cadence <= HOURLY, office = frequent && chance(random, 0.35);
    const bool idles = office && chance(random, 0.5);
    const double weekend = chance(random, 0.6) ? between(random, 0.1, 0.8) : 1;
    for (int day = 0; day < 7; day++)
        package->by_weekday[day] = exp(0.1 * normal(random)) * (day < 5 ? 1 : weekend * !idles);
    if (chance(random, 0.3))
        package->by_weekday[0] *= between(random, 1.5, 3);
    const double night = idles ? 0 : between(random, 0.1, 0.5);
    const double swing = frequent ? g_rand_double(random) : 0;
    for (int hour = 0; hour < 24; hour++)
        package->by_hour[hour] = office ? (hour >= 8 && hour < 18 ? 1 : night)
                                        : exp(swing * cos((hour - 13) * G_PI / 12));
    if (frequent && chance(random, 0.2))
        package->by_hour[2] *= 4;
    package->reload_hour = frequent && chance(random, 0.15) ? 6 * 24 + 4 : -1;
    package->month_end = chance(random, 0.3) ? between(random, 2, 5) : 1;
    package->closes_on_working_day = package->cadence == WEEKDAYS || chance(random, 0.3);
}

static Package draw_package(GRand *random, Cadence cadence)
{
    static const char *const ZONES[] = {"UTC", "Europe/Berlin", "America/New_York",
                                        "Australia/Sydney"};
    Package package = {random, cadence};
    package.zone = g_time_zone_new_identifier(ZONES[g_rand_int_range(random, 0, 4)]);
    package.first_minute = g_rand_int_range(random, 0, MIN(CADENCE[cadence].step_minutes, 360));
    package.first_minute += cadence == WEEKLY ? 1440 * g_rand_int_range(random, 0, 7) : 0;
    package.jitter_minutes = cadence > HOURLY && chance(random, 0.3) ? 90 : 0;
    package.seconds = cadence == FIVE_MINUTES ? between(random, 20, 120)
                      : cadence == HOURLY     ? between(random, 30, 900)
                                              : between(random, 60, 7200);
    package.rows = between(random, 500, 5e6);
    package.reject_rate = chance(random, 0.4) ? 0 : between(random, 1e-4, 2e-2);
    package.duration_noise = g_rand_double_range(random, 0.05, 0.35);
    package.rows_noise = package.duration_noise * g_rand_double_range(random, 0.3, 1.2);
    package.rejects_noise = g_rand_double_range(random, 0.1, 0.4);
    package.elasticity = g_rand_double_range(random, 0.2, 0.9);
    package.yearly_growth = between(random, 0.8, 2);
    package.step = chance(random, 0.2) ? between(random, 0.4, 2.5) : 1;
    package.step_day = g_rand_int_range(random, 30, 330);
    package.share_empty = chance(random, 0.08) ? g_rand_double_range(random, 0.1, 0.5) : 0;
    draw_seasons(&package);
    return package;
}

/* The year starts on a Monday, 4 January 2027. */
#define SIMULATION_START_MS (20822 * DAY_MS)

static bool closes_month(const Package *package, int day)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, 4, G_DATE_JANUARY, 2027);
    g_date_add_days(&date, day);
    const int left = g_date_get_days_in_month(g_date_get_month(&date), g_date_get_year(&date)) -
                     g_date_get_day(&date);
    if (!package->closes_on_working_day)
        return left == 0;
    return day % 7 < 5 && left <= (day % 7 == 4 ? 2 : 0);
}

/* Against an ordinary day at the start of the year. */
static double volume_at(const Package *package, int minute)
{
    const int day = minute / 1440;
    const bool holiday = package->keeps_holidays && day % 40 == 39;
    return package->by_weekday[holiday ? 6 : day % 7] * package->by_hour[minute / 60 % 24] *
           pow(package->yearly_growth, day / 365.0) *
           (minute / 60 % 168 == package->reload_hour ? 10 : 1) *
           (day >= package->step_day ? package->step : 1) *
           (package->month_end > 1 && closes_month(package, day) ? package->month_end : 1);
}

/* A fault multiplies what the run would have been, noise included. Where that has no rows to
 * lose, `fault` becomes NO_FAULT. */
static Sample draw_run(const Package *package, int minute, Fault *fault)
{
    GRand *random = package->random;
    const double volume = volume_at(package, minute);
    double seconds = package->seconds * pow(fmax(volume, 0.05), package->elasticity) *
                     exp(package->duration_noise * normal(random));
    double rows = package->rows * volume * exp(package->rows_noise * normal(random));
    if (chance(random, 0.003))
        seconds *= between(random, 1.3, 2.5);
    if (chance(random, 0.003))
        rows *= between(random, 0.5, 3);
    if (chance(random, package->share_empty)) {
        rows = 0;
        seconds /= 20;
        *fault = NO_FAULT;
    }
    if ((*fault != FAULT_SLOW && rows == 0) || (*fault == FAULT_ZERO && package->share_empty > 0))
        *fault = NO_FAULT;
    double rejects = rows * package->reject_rate;
    if (*fault == FAULT_SLOW)
        seconds *= between(random, 3, 10);
    if (*fault == FAULT_REJECTS)
        rejects = 10 * fmax(rejects, 5);
    const double kept = *fault == FAULT_FEW ? between(random, 0.05, 0.25) : *fault != FAULT_ZERO;
    rejects *= kept * exp(package->rejects_noise * normal(random));

    gint64 local = SIMULATION_START_MS / SECOND_MS + (gint64)minute * 60;
    const int interval = g_time_zone_adjust_time(package->zone, G_TIME_TYPE_STANDARD, &local);
    const gint64 started = local - g_time_zone_get_offset(package->zone, interval) +
                           g_rand_int_range(random, 0, package->jitter_minutes * 60 + 5);
    Sample sample = {started * SECOND_MS, llround(seconds * 1000), poisson(random, rows * kept)};
    sample.rejected = poisson(random, rejects);
    return sample;
}

static void score_run(Score *score, Fault fault, const Drift *drifts, bool hung)
{
    static const DriftKind SHOWS_AS[] = {DRIFT_SLOW, DRIFT_FEW_ROWS, DRIFT_FEW_ROWS, DRIFT_REJECTS};
    if (fault != NO_FAULT) {
        score->planted[fault]++;
        score->detected[fault] += drifts[SHOWS_AS[fault]].found;
        return;
    }
    bool alarmed = hung;
    for (DriftKind kind = 0; kind < DRIFT_KINDS; kind++) {
        score->false_by_kind[kind] += drifts[kind].found;
        alarmed |= drifts[kind].found;
    }
    score->sound++;
    score->false_alarms += alarmed;
    score->false_hangs += hung;
}

static void simulate_package(const Package *package, const Plan *plan, Results *results)
{
    static const Limits LEARN = {NO_NUMBER, NO_NUMBER, NO_NUMBER, -1, true};
    const Noise noise = (Noise)((package->duration_noise - 0.05) * 10);
    Sample history[BASELINE_MOST_SAMPLES + 1];
    gsize count = 0;
    for (int minute = package->first_minute; minute < 365 * 1440;
         minute += CADENCE[package->cadence].step_minutes) {
        if (package->cadence == WEEKDAYS && minute / 1440 % 7 >= 5)
            continue;
        Fault fault = count >= 8 && chance(package->random, 0.02)
                          ? (Fault)g_rand_int_range(package->random, 0, FAULTS)
                          : NO_FAULT;
        const Sample run = draw_run(package, minute, &fault);
        const double share = CADENCE[package->cadence].share_judged;
        if (chance(package->random, fault == NO_FAULT ? share / plan->one_sound_run_in : share)) {
            Drift drifts[DRIFT_KINDS];
            const gint64 start_us = g_get_monotonic_time();
            const gint64 hung_ms =
                baseline_hung_after(history, count, run.started_ms, &LEARN, NULL);
            const gint64 middle_us = g_get_monotonic_time();
            baseline_judge(history, count, &run, &LEARN, drifts);
            results->judge_us += g_get_monotonic_time() - middle_us;
            results->hung_us += middle_us - start_us;
            results->judged++;
            const bool hung = hung_ms != NO_NUMBER && run.duration_ms > hung_ms;
            score_run(&results->all, fault, drifts, hung);
            score_run(&results->by_cadence[package->cadence], fault, drifts, hung);
            score_run(&results->by_noise[noise], fault, drifts, hung);
        }
        count = baseline_add(history, count, &run);
    }
}

/* Adds a year to the results. */
static void simulate(Plan plan, Results *results)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(plan.seed);
    for (Cadence cadence = 0; cadence < CADENCES; cadence++) {
        for (int i = 0; i < CADENCE[cadence].packages / plan.one_package_in; i++) {
            Package package = draw_package(random, cadence);
            package.keeps_holidays = plan.with_holidays;
            simulate_package(&package, &plan, results);
            g_time_zone_unref(package.zone);
        }
    }
}
