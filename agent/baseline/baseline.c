#include "agent/baseline/baseline.h"

#include "agent/base/clock.h"
#include "agent/baseline/baseline_series.h"

#include <math.h>

/* A learned limit needs so many runs, and is at least so far from the usual value. */
enum { FEWEST_RUNS = 8, TRIVIAL_ROWS = 10, HUNG_TIMES_SLOW = 2 };
static const double LEAST_TIMES[DRIFT_KINDS] = {2, 2.5, 3};
#define TRIVIAL_DELAY_MS (30 * SECOND_MS)
#define SHORTEST_HANG_MS (10 * MINUTE_MS)

/* A count of n varies by its root even where nothing else does. */
#define COUNT_DEVIATIONS 4

static gint64 whole(double number)
{
    return llround(CLAMP(number, 0, 0x1p62));
}

static gint64 value_of(const Sample *sample, DriftKind kind)
{
    const gint64 values[] = {sample->duration_ms, sample->rows, sample->rejected};
    return values[kind] < 0 ? NO_NUMBER : values[kind];
}

/* Added before the logarithm is taken, so that a few rejects more or less are no great factor. */
static const double PADDING[DRIFT_KINDS] = {1, 0, 5};

/* Logarithms, turned so that higher is worse. */
static double scaled(gint64 value, DriftKind kind)
{
    return log((double)value + PADDING[kind]) * (kind == DRIFT_FEW_ROWS ? -1.0 : 1.0);
}

static gint64 unscaled(double value, DriftKind kind)
{
    return whole(exp(kind == DRIFT_FEW_ROWS ? -value : value) - PADDING[kind]);
}

static bool is_idle(const Sample *sample)
{
    return sample->rows == 0 && sample->rejected <= 0;
}

/* The usual value and the limit that the history alone gives. A run that found nothing to do says
 * nothing about one that does, so it counts only `with_idle`. */
static Drift learn(const Sample *history, gsize count, gint64 started_ms, DriftKind kind,
                   bool with_idle)
{
    Series series = {0};
    for (const Sample *sample = history; count > 0; sample++, count--) {
        const gint64 value = value_of(sample, kind);
        if (value >= (kind == DRIFT_FEW_ROWS ? 1 : 0) && (with_idle || !is_idle(sample)))
            series_append(&series, calendar_hour(sample->started_ms), scaled(value, kind));
    }
    Drift drift = {.usual = NO_NUMBER, .limit = NO_NUMBER};
    if (!series.count)
        return drift;
    const int hour =
        started_ms == NO_NUMBER ? series.hours[series.count - 1] : calendar_hour(started_ms);
    const Forecast forecast = series_forecast(&series, hour, log(LEAST_TIMES[kind]));
    drift.usual = unscaled(forecast.usual, kind);
    if (series.count >= FEWEST_RUNS)
        drift.limit = unscaled(forecast.usual + forecast.margin, kind);
    return drift;
}

static Drift learn_duration(const Sample *history, gsize count, gint64 started_ms, bool with_idle)
{
    Drift drift = learn(history, count, started_ms, DRIFT_SLOW, with_idle);
    if (drift.limit != NO_NUMBER)
        drift.limit = MAX(drift.limit, drift.usual + TRIVIAL_DELAY_MS);
    return drift;
}

static Drift learn_rows(const Sample *history, gsize count, const Sample *today)
{
    Drift drift = learn(history, count, today->started_ms, DRIFT_FEW_ROWS, false);
    Series empty = {0};
    bool ever_empty = false;
    for (gsize i = 0; i < count; i++) {
        if (history[i].rows >= 0)
            series_append(&empty, calendar_hour(history[i].started_ms), history[i].rows == 0);
        ever_empty |= history[i].rows == 0;
    }
    const int hour = calendar_hour(today->started_ms);
    if (ever_empty && (drift.usual == NO_NUMBER || series_mostly_empty(&empty, hour)))
        return (Drift){.usual = 0, .limit = NO_NUMBER};
    if (drift.limit == NO_NUMBER)
        return drift;
    const double usual = (double)drift.usual;
    drift.limit = MIN(drift.limit, whole(usual - COUNT_DEVIATIONS * sqrt(usual)));
    if (drift.usual >= TRIVIAL_ROWS || !ever_empty)
        drift.limit = MAX(drift.limit, 1);
    if (today->rows == 0 && ever_empty && series_may_be_empty(&empty, hour))
        drift.limit = 0;
    return drift;
}

static Drift learn_rejects(const Sample *history, gsize count, const Sample *today,
                           gint64 usual_rows)
{
    Drift drift = learn(history, count, today->started_ms, DRIFT_REJECTS, false);
    /* More rows bring more rejects. */
    if (drift.limit != NO_NUMBER && usual_rows > 0 && today->rows > usual_rows) {
        const double growth = (double)today->rows / (double)usual_rows;
        drift.limit =
            MAX(drift.limit, whole((double)drift.usual * growth * LEAST_TIMES[DRIFT_REJECTS]));
    }
    return drift;
}

/* The stricter of the two limits, in rows. */
static gint64 most_rejects(const Sample *today, const Limits *limits)
{
    if (!(limits->max_reject_rate >= 0) || today->rows < 0 || today->rejected < 0)
        return limits->max_rejects;
    const double all = (double)today->rows + (double)today->rejected;
    /* 0.29 times 100 comes out a hair below 29. */
    const gint64 by_rate = whole(floor(limits->max_reject_rate * all * (1 + 1e-12)));
    return limits->max_rejects >= 0 ? MIN(limits->max_rejects, by_rate) : by_rate;
}

void baseline_judge(const Sample *history, gsize count, const Sample *today, const Limits *limits,
                    Drift drifts[DRIFT_KINDS])
{
    g_assert(count <= BASELINE_MOST_SAMPLES);
    drifts[DRIFT_SLOW] = learn_duration(history, count, today->started_ms, is_idle(today));
    drifts[DRIFT_FEW_ROWS] = learn_rows(history, count, today);
    drifts[DRIFT_REJECTS] = learn_rejects(history, count, today, drifts[DRIFT_FEW_ROWS].usual);
    const gint64 set[] = {limits->max_duration_ms, limits->min_rows, most_rejects(today, limits)};
    for (DriftKind kind = 0; kind < DRIFT_KINDS; kind++) {
        Drift *drift = &drifts[kind];
        drift->value = value_of(today, kind);
        drift->fixed = set[kind] >= 0 || (kind == DRIFT_REJECTS && limits->max_reject_rate >= 0);
        if (drift->fixed || !limits->learn)
            drift->limit = set[kind] >= 0 ? set[kind] : NO_NUMBER;
        drift->found =
            drift->value != NO_NUMBER && drift->limit != NO_NUMBER &&
            (kind == DRIFT_FEW_ROWS ? drift->value < drift->limit : drift->value > drift->limit);
    }
}

gint64 baseline_hung_after(const Sample *history, gsize count, gint64 started_ms,
                           const Limits *limits, gint64 *usual_ms)
{
    g_assert(count <= BASELINE_MOST_SAMPLES);
    Drift slow = learn_duration(history, count, started_ms, false);
    if (slow.usual == NO_NUMBER)
        slow = learn_duration(history, count, started_ms, true);
    if (usual_ms)
        *usual_ms = slow.usual;
    if (limits->max_duration_ms >= 0)
        return limits->max_duration_ms;
    if (!limits->learn || slow.limit == NO_NUMBER)
        return NO_NUMBER;
    return MAX(whole((double)slow.limit * HUNG_TIMES_SLOW), slow.usual + SHORTEST_HANG_MS);
}
