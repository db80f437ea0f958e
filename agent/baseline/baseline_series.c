/* A value is expected to be the median for its hour of the day, corrected by the median of its
 * peers: the runs at about that hour on the same weekday. What that leaves unexplained gives the
 * margin, and shows a new level or a peak that comes every month. */
#include "agent/baseline/baseline_series.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PEERS = 7,
    FEWEST_PEERS = 3,
    PEER_HOURS = 2,
    HOUR_SAMPLES = 9,
    PROFILE_HOURS = 4 * WEEK_HOURS,
    LEVEL_RUNS = 7,
    SPREAD_RUNS = 64,
    FEWEST_BURST_RUNS = 40,
    MONTHS_COMPARED = 3,
    MONTHS_SEARCHED = 12,
    MONTH_HOURS = 6,
    TURN_REACH_DAYS = 5,
    NONE = -1,
};

/* The margin is so many deviations, and more where they are small: a steady load has its odd
 * runs too. These, like the sizes above, were tuned on the simulated year. */
#define MARGIN_DEVIATIONS 2.8
#define STEADY_MARGIN 0.44
#define STEADY_DEVIATIONS 1.8
#define BURST_MARGIN 0.3
#define LEVEL_DEVIATIONS 1.5
#define MONTHLY_PEAK_MARGINS 0.5
#define WEEKLY_PEAK_MARGINS 0.75

/* From the median size of a difference between two normal values to their deviation. */
#define DEVIATIONS_PER_STEP 1.0483

void series_append(Series *series, int hour, double value)
{
    series->hours[series->count] = hour;
    series->values[series->count++] = value;
}

static void sort(double *values, int count)
{
    for (int i = 1; i < count; i++) {
        const double value = values[i];
        int place = i;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
}

/* Leaves the values sorted. */
static double median(double *values, int count)
{
    sort(values, count);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

typedef struct {
    const Series *series;
    double by_hour[DAY_HOURS];
    /* The samples at each hour of the week, as lists from the newest. */
    gint16 newest[WEEK_HOURS], older[BASELINE_MOST_SAMPLES];
} Model;

static void model_index(Model *model, const Series *series)
{
    *model = (Model){.series = series};
    memset(model->newest, NONE, sizeof model->newest);
    for (int i = 0; i < series->count; i++) {
        gint16 *newest = &model->newest[series->hours[i] % WEEK_HOURS];
        /* One sample stands for each hour, or a busy one would outvote the other weeks. */
        const bool repeats = i > 0 && series->hours[i - 1] == series->hours[i];
        model->older[i] = *(repeats ? &model->older[i - 1] : newest);
        *newest = (gint16)i;
    }
}

/* From the weeks before `place`, and only for a load that runs several times a day. An hour with
 * few runs borrows from those around it. */
static void learn_hours_of_day(Model *model, int place)
{
    const Series *series = model->series;
    double values[DAY_HOURS][HOUR_SAMPLES];
    int counts[DAY_HOURS] = {0}, samples = 0, same_day = 0;
    const int since = series->hours[MAX(place - 1, 0)] - PROFILE_HOURS;
    for (int i = place - 1; i >= 0 && series->hours[i] >= since; i--) {
        const int gap = i ? series->hours[i] - series->hours[i - 1] : DAY_HOURS;
        const int hour = series->hours[i] % DAY_HOURS;
        samples += gap > 0;
        same_day += gap > 0 && gap < DAY_HOURS * 2 / 3;
        if (gap > 0 && counts[hour] < HOUR_SAMPLES)
            values[hour][counts[hour]++] = series->values[i];
    }
    if (same_day * 4 < samples)
        return;
    for (int hour = 0; hour < DAY_HOURS; hour++) {
        double near[FEWEST_PEERS + 2 * HOUR_SAMPLES];
        int count = 0;
        for (int reach = 0; reach < DAY_HOURS / 2 && count < FEWEST_PEERS; reach++) {
            for (int step = -reach; step <= reach; step += MAX(2 * reach, 1)) {
                const int other = (hour + DAY_HOURS + step) % DAY_HOURS;
                memcpy(&near[count], values[other], counts[other] * sizeof *near);
                count += counts[other];
            }
        }
        model->by_hour[hour] = median(near, count);
    }
}

static double off_hour(const Model *model, int i)
{
    return model->series->values[i] - model->by_hour[model->series->hours[i] % DAY_HOURS];
}

/* The newest samples within `reach` of that hour of the week, from earlier weeks if there are
 * enough: a run must not be explained by the change that it belongs to. */
static int find_peers(const Model *model, int hour, int reach, int peers[MOST_PEERS])
{
    const int *hours = model->series->hours;
    int heads[2 * PEER_HOURS + 1], later[MOST_PEERS], count = 0, later_count = 0;
    for (int i = 0; i <= 2 * reach; i++)
        heads[i] = model->newest[(hour + WEEK_HOURS + i - reach) % WEEK_HOURS];
    while (count < MOST_PEERS) {
        int *head = heads;
        for (int i = 1; i <= 2 * reach; i++)
            head = heads[i] > *head ? &heads[i] : head;
        if (*head == NONE)
            break;
        if (hours[*head] < hour - reach)
            peers[count++] = *head;
        else if (hours[*head] > hour + reach)
            later[later_count++ % MOST_PEERS] = *head;
        *head = model->older[*head];
    }
    if (count < FEWEST_PEERS)
        for (int i = 1; i <= later_count && count < MOST_PEERS; i++)
            peers[count++] = later[(later_count - i) % MOST_PEERS];
    return count;
}

/* Without enough peers, the runs around `place` stand in for them. */
static double expected(const Model *model, int hour, int place, int own)
{
    int peers[MOST_PEERS], count = find_peers(model, hour, PEER_HOURS, peers);
    double values[2 * MOST_PEERS];
    if (count >= FEWEST_PEERS) {
        for (int i = 0; i < count; i++)
            values[i] = off_hour(model, peers[i]);
    } else {
        count = 0;
        for (int i = MAX(place - 2 * MOST_PEERS, 0);
             i < model->series->count && count < 2 * MOST_PEERS; i++)
            if (i != own)
                values[count++] = off_hour(model, i);
    }
    return model->by_hour[hour % DAY_HOURS] + median(values, count);
}

static double surprise(const Model *model, int i)
{
    return model->series->values[i] - expected(model, model->series->hours[i], i, i);
}

/* The greatest surprise within MONTH_HOURS; false if nothing ran then. */
static bool surprise_near(const Model *model, int hour, double *greatest)
{
    const Series *series = model->series;
    *greatest = -INFINITY;
    for (int near = MAX(hour - MONTH_HOURS, 0); near <= hour + MONTH_HOURS; near++) {
        int i = model->newest[near % WEEK_HOURS];
        while (i != NONE && series->hours[i] > near)
            i = model->older[i];
        if (i != NONE && series->hours[i] == near)
            *greatest = fmax(*greatest, surprise(model, i));
    }
    return *greatest > -INFINITY;
}

/* What two of the last three months added at the same distance from that day of their turn. */
static double monthly_peak(const Model *model, int hour, int month, TurnDay which)
{
    const int distance = hour - calendar_turn_day(month, which) * DAY_HOURS;
    double peaks[MONTHS_COMPARED] = {0};
    int count = 0;
    for (int back = 1; back <= MONTHS_SEARCHED && count < MONTHS_COMPARED; back++) {
        const int then = calendar_turn_day(month - back, which) * DAY_HOURS + distance;
        count += surprise_near(model, then, &peaks[count]);
    }
    sort(peaks, count);
    return count >= 2 ? peaks[count - 2] : 0;
}

static double any_monthly_peak(const Model *model, int hour)
{
    const int day = hour / DAY_HOURS, month = calendar_month(day);
    const int turn = calendar_month(day + TURN_REACH_DAYS);
    double peak = monthly_peak(model, hour, month, FIRST_OF_MONTH);
    if (turn != calendar_month(day - TURN_REACH_DAYS))
        for (TurnDay which = 0; which < TURN_DAYS; which++)
            if (which != FIRST_OF_MONTH || turn != month)
                peak = fmax(peak, monthly_peak(model, hour, turn, which));
    return peak;
}

/* The lower of the last two values at this very hour of the week. Its peers would outvote a
 * weekly reload within an hourly load. */
static double weekly_peak(const Model *model, int hour)
{
    int peers[MOST_PEERS];
    const int count = find_peers(model, hour, 0, peers);
    const double *values = model->series->values;
    return count ? fmin(values[peers[0]], values[peers[count > 1]]) : -INFINITY;
}

typedef struct {
    double level, deviation;
    double burst; /* a rise that one run in ten makes */
} Habits;

/* From the runs before `place`. Spread is measured from one run to the next, so that a change of
 * level does not widen it. */
static Habits learn_habits(const Model *model, int place)
{
    const int count = MIN(model->series->count, SPREAD_RUNS), first = MAX(place - count, 0);
    double surprises[SPREAD_RUNS] = {0}, steps[SPREAD_RUNS] = {0}, rises[SPREAD_RUNS] = {0};
    for (int i = 0; i < count; i++) {
        surprises[i] = surprise(model, first + i);
        const double previous = i ? surprises[i - 1] : 0;
        steps[i] = fabs(surprises[i] - previous);
        rises[i] = surprises[i] - fmax(previous, 0);
    }
    const int latest = MIN(place - first, LEVEL_RUNS);
    sort(rises, count);
    return (Habits){.level = median(&surprises[place - first - latest], latest),
                    /* A few runs may well be more alike than the load is. */
                    .deviation = median(steps, count) * DEVIATIONS_PER_STEP * (1 + 3.0 / count),
                    .burst = count >= FEWEST_BURST_RUNS ? rises[count - 1 - count / 10] : 0};
}

/* How far the peers have followed a new level within the last week. The latest runs were measured
 * against peers that had not, so this much of their surprise would count twice. */
static double absorbed(const Model *model, int hour, double plain)
{
    int peers[MOST_PEERS];
    const int then = hour - WEEK_HOURS;
    const int count = then < 0 ? 0 : find_peers(model, then, PEER_HOURS, peers);
    if (count < FEWEST_PEERS || model->series->hours[peers[count - 1]] > then)
        return 0;
    return fmax(0, plain - expected(model, then, 0, NONE));
}

Forecast series_forecast(const Series *series, int hour, double least_margin)
{
    Model model;
    model_index(&model, series);
    int place = series->count;
    while (place > 0 && series->hours[place - 1] > hour)
        place--;
    learn_hours_of_day(&model, place);
    const Habits habits = learn_habits(&model, place);
    const double by_noise = fmax(MARGIN_DEVIATIONS * habits.deviation,
                                 STEADY_MARGIN + STEADY_DEVIATIONS * habits.deviation);
    const double margin = fmax(fmax(least_margin, by_noise), habits.burst + BURST_MARGIN);

    const double plain = expected(&model, hour, place, NONE);
    const double monthly = any_monthly_peak(&model, hour);
    const double weekly = weekly_peak(&model, hour) - plain;
    double shift = 0;
    if (habits.level > LEVEL_DEVIATIONS * habits.deviation)
        shift = fmax(0, habits.level - absorbed(&model, hour, plain));
    if (monthly > MONTHLY_PEAK_MARGINS * margin)
        shift = fmax(shift, monthly);
    if (weekly > WEEKLY_PEAK_MARGINS * margin)
        shift = fmax(shift, weekly);
    return (Forecast){plain + shift, margin};
}

/* A load is empty at any time if so many of its runs were, at times that are otherwise busy. */
enum { FEWEST_ODD_EMPTY = 3, ODD_EMPTY_PERCENT = 4 };

static int count_empty_peers(const Model *model, int hour, int reach, int *peer_count)
{
    int peers[MOST_PEERS], empty = 0;
    *peer_count = find_peers(model, hour, reach, peers);
    for (int i = 0; i < *peer_count; i++)
        empty += model->series->values[peers[i]] > 0;
    return empty;
}

bool series_mostly_empty(const Series *series, int hour)
{
    Model model;
    model_index(&model, series);
    int count;
    const int empty = count_empty_peers(&model, hour, 1, &count);
    return empty * 4 > count * 3;
}

typedef enum { UNSEEN, BUSY, OFTEN_EMPTY, ALWAYS_EMPTY } Custom;

/* The hours on either side count, as the clocks change. */
static Custom custom_at(const Model *model, int hour)
{
    Custom custom = UNSEEN;
    for (int near = MAX(hour - 1, 0); near <= hour + 1; near++) {
        int count;
        const int empty = count_empty_peers(model, near, 0, &count);
        if (count && empty == count)
            return ALWAYS_EMPTY;
        if (count && custom != OFTEN_EMPTY)
            custom = empty >= 2 || empty * 2 == count ? OFTEN_EMPTY : BUSY;
    }
    return custom;
}

static bool in_empty_stretch(const Series *series, int i)
{
    const double *value = &series->values[i];
    return *value > 0 && ((i > 0 && value[-1] > 0) || (i + 1 < series->count && value[1] > 0));
}

bool series_may_be_empty(const Series *series, int hour)
{
    Model model;
    model_index(&model, series);
    if (custom_at(&model, hour) >= OFTEN_EMPTY)
        return true;
    /* After the first week, a long history may have dropped the peers of a quiet hour. */
    const bool thinned = series->count > WEEK_HOURS && hour - series->hours[0] > WEEK_HOURS;
    int busy = 0, lately = 0, outages = 0;
    bool was_empty = false;
    for (int i = series->count - 1; i >= 0; i--) {
        const Custom custom = custom_at(&model, series->hours[i]);
        const bool is_empty = series->values[i] > 0;
        if (custom == ALWAYS_EMPTY || (custom == UNSEEN && thinned && in_empty_stretch(series, i)))
            continue;
        lately += is_empty && busy < LEVEL_RUNS;
        outages += is_empty && !was_empty;
        was_empty = is_empty;
        busy++;
    }
    return lately > LEVEL_RUNS / 2 ||
           (outages >= FEWEST_ODD_EMPTY && outages * 100 > busy * ODD_EMPTY_PERCENT);
}
