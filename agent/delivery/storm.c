#include "agent/delivery/storm.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/notifications/digest.h"

/* How many go out one by one: problems with one key, routine notifications, failures in all. */
constexpr gint64 MAX_SINGLE_PROBLEMS = 3;
constexpr gint64 MAX_SINGLE_ROUTINE = 20;
constexpr gint64 MAX_SINGLE_FAILURES = 15;

constexpr gint64 IDLE_TIMEOUT_MS = 5 * MINUTE_MS;

#define ANY_CAUSE_KEY "any cause"

static const gint64 ROUNDS_MS[] = {5 * SECOND_MS, 30 * SECOND_MS, 2 * MINUTE_MS, 5 * MINUTE_MS};

/* A digest has one title, which must be true of all that it lists. */
static const char *get_title_class(const Notification *notification)
{
    if (digest_lists_title(notification))
        return "titled";
    if (notification_is_tolerated_failure(notification))
        return "tolerated";
    return notification->is_new_usual ? "new usual" : NOTIFICATION_KIND_NAMES[notification->kind];
}

GStrv storm_list_keys(const Notification *notification)
{
    GStrv keys = g_new0(char *, 3);
    if (notification->follow_up != FOLLOW_UP_NONE) {
        keys[0] = g_strdup(FOLLOW_UP_NAMES[notification->follow_up]);
    } else if (notification->kind != KIND_REPORT) {
        const char *title_class = get_title_class(notification);
        g_autofree char *pattern = digest_get_cause_pattern(notification);
        keys[0] = text_digest(title_class, notification->package ? "load" : "part", pattern, NULL);
        const bool is_plain_failure =
            g_str_equal(title_class, NOTIFICATION_KIND_NAMES[KIND_FAILED]);
        if (notification->kind == KIND_FAILED)
            keys[1] = g_strconcat(ANY_CAUSE_KEY, is_plain_failure ? NULL : ", ", title_class, NULL);
    }
    return keys;
}

gint64 storm_add(Storm *storm, const char *key, const Notification *notification, gint64 now_ms)
{
    /* Those that are due together are created together. */
    if (notification->follow_up != FOLLOW_UP_NONE)
        return 0;
    if (ABS(now_ms - storm->updated_ms) > IDLE_TIMEOUT_MS)
        *storm = (Storm){0};
    storm->updated_ms = now_ms;
    const bool is_routine = KIND_BIT(notification->kind) & KINDS_ROUTINE;
    const bool is_mixed = g_str_has_prefix(key, ANY_CAUSE_KEY);
    if (++storm->notification_count <= (is_routine ? MAX_SINGLE_ROUTINE
                                        : is_mixed ? MAX_SINGLE_FAILURES
                                                   : MAX_SINGLE_PROBLEMS))
        return NO_NUMBER;
    /* These never wait, as the run's failure would wait behind them. */
    if (is_routine)
        return 0;
    const gint64 last_round = is_mixed ? 0 : G_N_ELEMENTS(ROUNDS_MS) - 1;
    if (now_ms >= storm->round_ends_ms) {
        storm->round_ends_ms = now_ms + ROUNDS_MS[MIN(storm->round_count, last_round)];
        storm->round_count++;
    }
    return MIN(storm->round_ends_ms - now_ms, ROUNDS_MS[last_round]);
}
