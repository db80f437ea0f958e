#include "agent/executions/correlation.h"

#include <string.h>

/* A package's handlers first fire when the catalog has validated it. */
constexpr gint64 MAX_START_DIFFERENCE_MS = 5 * MINUTE_MS;
constexpr gint64 MAX_END_DIFFERENCE_MS = 2 * MINUTE_MS;
/* Hosts in other time zones write one GUID with times that differ by up to this. */
constexpr gint64 MAX_GAP_WITH_GUID_MS = 14 * HOUR_MS;
constexpr gint64 UNSTATED_FAILURE_PENALTY_MS = 30 * SECOND_MS;

typedef enum { EVIDENCE_ID, EVIDENCE_TIME, EVIDENCE_NONE } Evidence;

typedef struct {
    const Observation *a, *b;
    guint a_index, b_index;
    Evidence evidence;
    gint64 distance_ms;
} Pair;

/* A run that has started and not finished may last for any time. */
static gint64 get_end_ms(StatusFlags flags, gint64 last_ms)
{
    return (flags & (FLAG_STARTED | FLAG_FINISHED)) == FLAG_STARTED ? G_MAXINT64 / 2 : last_ms;
}

/* Negative if they overlap. */
static gint64 compute_gap_ms(const Observation *a, const Observation *b)
{
    return MAX(a->first_ms, b->first_ms) -
           MIN(get_end_ms(a->flags, a->last_ms), get_end_ms(b->flags, b->last_ms));
}

/* 0 unless both times are known. */
static gint64 compute_difference_ms(gint64 a_ms, gint64 b_ms)
{
    return a_ms == NO_NUMBER || b_ms == NO_NUMBER ? 0 : ABS(a_ms - b_ms);
}

static bool is_outside_catalog(const Observation *observation)
{
    return observation->flags & (FLAG_INTERACTIVE | FLAG_OUTSIDE_CATALOG);
}

static bool has_conflict(const Observation *a, const Observation *b)
{
    const bool a_is_in_catalog = a->catalog_id || a->source == SEEN_BY_CATALOG;
    const bool b_is_in_catalog = b->catalog_id || b->source == SEEN_BY_CATALOG;
    return a->source == b->source || a->source == SEEN_BY_AGENT || b->source == SEEN_BY_AGENT ||
           (a->catalog_id && b->catalog_id && strcmp(a->catalog_id, b->catalog_id) != 0) ||
           (a->project_key && b->project_key && strcmp(a->project_key, b->project_key) != 0) ||
           (a_is_in_catalog && is_outside_catalog(b)) || (b_is_in_catalog && is_outside_catalog(a));
}

/* As a retry does. */
static bool starts_after_end(const Observation *later, const Observation *earlier)
{
    return later->started_ms != NO_NUMBER && earlier->finished_ms != NO_NUMBER &&
           later->started_ms >= earlier->finished_ms &&
           later->started_ms - earlier->first_ms > SOURCE_TIME_TOLERANCE_MS;
}

static Evidence find_evidence(const Observation *a, const Observation *b)
{
    if (has_conflict(a, b) || g_ascii_strcasecmp(a->server, b->server) != 0)
        return EVIDENCE_NONE;
    const bool has_same_name = a->name_hash == b->name_hash;
    const bool are_logged = a->source != SEEN_BY_CATALOG && b->source != SEEN_BY_CATALOG;
    const bool has_same_id = are_logged && a->external_id_hash == b->external_id_hash;
    const gint64 gap_ms = compute_gap_ms(a, b);
    const gint64 start_difference_ms = compute_difference_ms(a->started_ms, b->started_ms);
    if (has_same_id && g_uuid_string_is_valid(a->external_id) &&
        MAX(gap_ms, start_difference_ms) <= MAX_GAP_WITH_GUID_MS)
        return EVIDENCE_ID;
    /* A log table knows the package's name only if it has logged the start. */
    const Observation *table = a->source == SEEN_BY_TABLE ? a : b;
    const bool ids_agree = (has_same_id && (has_same_name || table->started_ms == NO_NUMBER)) ||
                           (has_same_name && a->catalog_id && b->catalog_id);
    if (ids_agree && gap_ms <= MAX_GAP_WITH_ID_MS && start_difference_ms <= HOUR_MS)
        return EVIDENCE_ID;
    const bool times_agree =
        gap_ms <= SOURCE_TIME_TOLERANCE_MS && !starts_after_end(a, b) && !starts_after_end(b, a) &&
        start_difference_ms <= MAX_START_DIFFERENCE_MS &&
        compute_difference_ms(a->finished_ms, b->finished_ms) <= MAX_END_DIFFERENCE_MS;
    const bool has_other_guid = are_logged && !has_same_id &&
                                g_uuid_string_is_valid(a->external_id) &&
                                g_uuid_string_is_valid(b->external_id);
    return has_same_name && times_agree && !has_other_guid ? EVIDENCE_TIME : EVIDENCE_NONE;
}

bool correlation_can_join(const Observation *a, const Observation *b)
{
    return find_evidence(a, b) != EVIDENCE_NONE;
}

static bool has_ended_without_error(const Observation *observation)
{
    return (observation->flags & FLAG_FINISHED) && observation->last_error_ms == NO_NUMBER &&
           status_from_flags(observation->flags) == STATUS_SUCCEEDED;
}

/* An error that has not been stated to fail its run may be harmless, and so only breaks a tie. */
static gint64 compute_outcome_penalty_ms(const Observation *success, const Observation *other)
{
    if (!has_ended_without_error(success) || other->last_error_ms == NO_NUMBER)
        return 0;
    return other->flags & FLAG_STATED_FAILED ? DAY_MS : UNSTATED_FAILURE_PENALTY_MS;
}

/* Where the two share no kind of time, the one that began last is the likelier. */
static gint64 compute_distance_ms(const Observation *a, const Observation *b)
{
    const gint64 differences[][2] = {{a->started_ms, b->started_ms},
                                     {a->finished_ms, b->finished_ms},
                                     {a->last_error_ms, b->last_error_ms}};
    gint64 sum_ms = 0, count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(differences); i++) {
        sum_ms += compute_difference_ms(differences[i][0], differences[i][1]);
        count += differences[i][0] != NO_NUMBER && differences[i][1] != NO_NUMBER;
    }
    return (count ? sum_ms / count : HOUR_MS + ABS(a->last_ms - b->last_ms)) +
           compute_outcome_penalty_ms(a, b) + compute_outcome_penalty_ms(b, a) +
           (a->name_hash != b->name_hash ? DAY_MS : 0);
}

/* An order that does not depend on arrival. */
static int compare_observations(const Observation *a, const Observation *b)
{
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    if (a->first_ms != b->first_ms)
        return a->first_ms < b->first_ms ? -1 : 1;
    const int by_id = strcmp(a->external_id, b->external_id);
    return by_id ? by_id : strcmp(a->package_key, b->package_key);
}

static int compare_pairs(gconstpointer left, gconstpointer right)
{
    const Pair *x = left, *y = right;
    if (x->evidence != y->evidence)
        return x->evidence < y->evidence ? -1 : 1;
    if (x->distance_ms != y->distance_ms)
        return x->distance_ms < y->distance_ms ? -1 : 1;
    const int by_first = compare_observations(x->a, y->a);
    return by_first ? by_first : compare_observations(x->b, y->b);
}

static GArray *list_pairs(const GPtrArray *observations)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    for (guint i = 0; i < observations->len; i++)
        for (guint k = 0; k < observations->len; k++) {
            const Observation *a = observations->pdata[i], *b = observations->pdata[k];
            const Evidence evidence = a->source < b->source ? find_evidence(a, b) : EVIDENCE_NONE;
            if (evidence != EVIDENCE_NONE)
                g_array_append_vals(pairs, &(Pair){a, b, i, k, evidence, compute_distance_ms(a, b)},
                                    1);
        }
    g_array_sort(pairs, compare_pairs);
    return pairs;
}

static bool can_merge(const GPtrArray *observations, const gint64 *execution_ids, gint64 a_id,
                      gint64 b_id)
{
    for (guint i = 0; i < observations->len; i++)
        for (guint k = 0; execution_ids[i] == a_id && k < observations->len; k++)
            if (execution_ids[k] == b_id &&
                has_conflict(observations->pdata[i], observations->pdata[k]))
                return false;
    return true;
}

void correlate_observations(const GPtrArray *observations, gint64 *execution_ids)
{
    for (guint i = 0; i < observations->len; i++)
        execution_ids[i] = ((Observation *)observations->pdata[i])->id;
    g_autoptr(GArray) pairs = list_pairs(observations);
    for (guint n = 0; n < pairs->len; n++) {
        const Pair *pair = &g_array_index(pairs, Pair, n);
        const gint64 a_id = execution_ids[pair->a_index], b_id = execution_ids[pair->b_index];
        if (a_id == b_id || !can_merge(observations, execution_ids, a_id, b_id))
            continue;
        for (guint i = 0; i < observations->len; i++)
            if (execution_ids[i] == MAX(a_id, b_id))
                execution_ids[i] = MIN(a_id, b_id);
    }
}

/* A parent with no start or no end may have logged only before or after its child. */
static gint64 compute_parent_gap_ms(const Execution *parent, const Execution *child)
{
    const gint64 before_ms = parent->first_ms - child->last_ms;
    const gint64 after_ms = child->first_ms - get_end_ms(parent->flags, parent->last_ms);
    if (before_ms > (parent->flags & FLAG_STARTED ? MAX_GAP_WITH_ID_MS : 12 * HOUR_MS) ||
        after_ms > (parent->flags & FLAG_FINISHED ? MAX_GAP_WITH_ID_MS : 12 * HOUR_MS))
        return NO_NUMBER;
    return MAX(MAX(before_ms, after_ms), 0);
}

const Execution *correlation_select_named_parent(const GPtrArray *candidates,
                                                 const Execution *child)
{
    const Execution *best = NULL;
    gint64 best_gap_ms = G_MAXINT64;
    for (guint i = 0; i < candidates->len; i++) {
        const Execution *parent = candidates->pdata[i];
        const gint64 gap_ms = compute_parent_gap_ms(parent, child);
        if (gap_ms != NO_NUMBER && (!best || gap_ms < best_gap_ms ||
                                    (gap_ms == best_gap_ms && parent->first_ms > best->first_ms))) {
            best = parent;
            best_gap_ms = gap_ms;
        }
    }
    return best;
}

/* The catalog's execution is the master. Without it, the one that began first and lasted longest.
 */
static bool precedes(const Execution *a, const Execution *b)
{
    if (execution_is_in_catalog(a) || execution_is_in_catalog(b))
        return execution_is_in_catalog(a) &&
               (!execution_is_in_catalog(b) || a->first_ms > b->first_ms);
    if (a->first_ms != b->first_ms)
        return a->first_ms < b->first_ms;
    return a->last_ms != b->last_ms ? a->last_ms > b->last_ms
                                    : strcmp(a->public_key, b->public_key) < 0;
}

static bool can_be_master(const Execution *master, const Execution *child)
{
    const gint64 end_ms = get_end_ms(master->flags, master->last_ms);
    if (master->load_id == child->load_id || execution_is_in_catalog(child) ||
        !precedes(master, child) || child->first_ms - master->first_ms > 7 * DAY_MS)
        return false;
    return execution_is_in_catalog(master)
               ? master->first_ms <= child->last_ms + MAX_GAP_WITH_ID_MS &&
                     child->first_ms <= end_ms + MAX_GAP_WITH_ID_MS
               : child->last_ms <= end_ms + SOURCE_TIME_TOLERANCE_MS;
}

const Execution *correlation_select_master(const GPtrArray *candidates, const Execution *child)
{
    const Execution *best = NULL;
    for (guint i = 0; i < candidates->len; i++) {
        const Execution *master = candidates->pdata[i];
        if (can_be_master(master, child) && (!best || precedes(master, best)))
            best = master;
    }
    return best;
}

gint64 correlation_compute_step_distance(const StepAttempt *attempt, const Execution *package,
                                         const char *package_key, bool is_same_server)
{
    const bool has_same_name = g_strcmp0(attempt->package_key, package_key) == 0;
    const gint64 distance_ms = ABS(attempt->until_ms - package->last_ms);
    const gint64 until_ms =
        attempt->link_flags & LINK_STEP_ENDED ? attempt->until_ms : G_MAXINT64 / 2;
    const gint64 gap_ms = MAX(package->first_ms - until_ms,
                              attempt->from_ms - get_end_ms(package->flags, package->last_ms));
    if (package->flags & FLAG_INTERACTIVE)
        return NO_NUMBER;
    if (attempt->catalog_id && package->catalog_id) {
        /* A child shares the id of the step's package. */
        const bool may_be_child =
            is_same_server && (!attempt->package_key || !execution_is_in_catalog(package));
        const bool is_match =
            strcmp(attempt->catalog_id, package->catalog_id) == 0 &&
            (has_same_name || may_be_child) &&
            gap_ms <= (has_same_name ? MAX_GAP_WITH_ID_MS : SOURCE_TIME_TOLERANCE_MS);
        return is_match ? distance_ms : NO_NUMBER;
    }
    const bool is_rerun = package->started_ms >= until_ms &&
                          package->started_ms - attempt->from_ms > SOURCE_TIME_TOLERANCE_MS;
    const bool is_within = package->first_ms >= attempt->from_ms - SOURCE_TIME_TOLERANCE_MS &&
                           package->last_ms <= until_ms + SOURCE_TIME_TOLERANCE_MS;
    if (!is_same_server || !has_same_name || !is_within || is_rerun ||
        (attempt->catalog_id && (package->flags & FLAG_OUTSIDE_CATALOG)))
        return NO_NUMBER;
    return DAY_MS + distance_ms;
}
