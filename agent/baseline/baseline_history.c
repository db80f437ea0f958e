/* Which samples a full history keeps: the latest few, the newest for each hour of the week, and
 * some from each of the last turns of the month. */
#include "agent/base/calendar.h"
#include "agent/baseline/baseline.h"

#include <string.h>

enum {
    LATEST_KEPT = 8,
    TURNS_KEPT = 3,
    TURN_SAMPLE_HOURS = 6,
    OLDEST_HOURS = 400 * DAY_HOURS,
};

typedef struct {
    int days[TURNS_KEPT][TURN_DAYS];
} Turns;

static Turns latest_turns(int today)
{
    Turns turns;
    /* The last working day comes up to three days before the first. */
    const int month = calendar_month(today + 3);
    for (int back = 0; back < TURNS_KEPT; back++)
        for (TurnDay which = 0; which < TURN_DAYS; which++)
            turns.days[back][which] = calendar_turn_day(month - back, which);
    return turns;
}

static bool is_at_turn(const Turns *turns, int day)
{
    for (int back = 0; back < TURNS_KEPT; back++) {
        const int *days = turns->days[back];
        if (day == days[LAST_WORKING_DAY] || day == days[FIRST_OF_MONTH] - 1 ||
            day == days[FIRST_OF_MONTH] || day == days[FIRST_WORKING_DAY])
            return true;
    }
    return false;
}

static gsize least_telling(const Sample *history, gsize count, int now)
{
    int hours[BASELINE_MOST_SAMPLES + 1] = {0};
    for (gsize i = 0; i < count; i++)
        hours[i] = calendar_hour(history[i].started_ms);
    const gsize older = count - LATEST_KEPT;
    /* Either may come from a clock that was set wrong. */
    now = MIN(now, hours[older]);
    if (now - hours[0] > OLDEST_HOURS)
        return 0;
    for (gsize i = 0; i + 1 < older; i++)
        if (hours[i] == hours[i + 1])
            return i;

    /* The oldest in the hour of the week that has most. */
    const Turns turns = latest_turns(now / DAY_HOURS);
    int newer[WEEK_HOURS] = {0}, most_newer = 0;
    gsize chosen = 0;
    for (gsize i = older; i-- > 0;) {
        const int rank = newer[hours[i] % WEEK_HOURS]++;
        if (rank < most_newer ||
            (hours[i] / TURN_SAMPLE_HOURS != hours[i + 1] / TURN_SAMPLE_HOURS &&
             is_at_turn(&turns, hours[i] / DAY_HOURS)))
            continue;
        most_newer = rank;
        chosen = i;
    }
    return chosen;
}

gsize baseline_add(Sample *history, gsize count, const Sample *sample)
{
    g_assert(count <= BASELINE_MOST_SAMPLES);
    if (sample->started_ms == NO_NUMBER)
        return count;
    gsize place = count++;
    for (; place > 0 && history[place - 1].started_ms > sample->started_ms; place--)
        history[place] = history[place - 1];
    history[place] = *sample;
    if (count <= BASELINE_MOST_SAMPLES)
        return count;
    const gsize dropped = least_telling(history, count--, calendar_hour(sample->started_ms));
    memmove(&history[dropped], &history[dropped + 1], (count - dropped) * sizeof *history);
    return count;
}
