#include "agent/report/report_failure.h"

#include "agent/executions/execution_store.h"
#include "agent/executions/job_step_store.h"
#include "agent/executions/step_attempts.h"
#include "agent/report/period_store.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void report_failure_free(ReportFailure *failure)
{
    g_free(failure->environment_key);
    g_free(failure);
}

/* Merges one load's failures with its successes, both the latest first. */
typedef struct {
    Spool *spool;
    const Load *load;
    ReportFailure *const *failures; /* those that are not yet resolved */
    guint failure_count;
    /* SuccessEnds of the successes visited so far: a package's by environment key, and a job's by
     * the step at which it started. */
    GHashTable *success_ends;
} RecoverySearch;

/* The earliest end of any success, and of one with no failed step. */
typedef struct {
    gint64 any_ms, clean_ms;
} SuccessEnds;

static void keep_earliest(gint64 *earliest_ms, gint64 time_ms)
{
    if (time_ms != NO_NUMBER && (*earliest_ms == NO_NUMBER || time_ms < *earliest_ms))
        *earliest_ms = time_ms;
}

static void apply_success_ends(ReportFailure *failure, const SuccessEnds *ends)
{
    if (ends)
        keep_earliest(&failure->recovered_ms,
                      failure->outcome == OUTCOME_STEP_FAILED ? ends->clean_ms : ends->any_ms);
}

/* A success that started beyond the failed step is no recovery. */
static void resolve_job_failure(const RecoverySearch *search, ReportFailure *failure)
{
    g_autoptr(Execution) job = execution_store_get(search->spool, failure->execution_id);
    g_autoptr(GPtrArray) attempts =
        job_step_store_list_attempts(search->spool, failure->execution_id);
    g_autofree char *skipped_steps =
        job ? step_attempts_list_skipped(attempts, job, search->load->baseline_steps) : NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, search->success_ends);
    for (gpointer first_step, ends; g_hash_table_iter_next(&iterator, &first_step, &ends);)
        if (step_list_find(skipped_steps, first_step) < 0)
            apply_success_ends(failure, ends);
}

static bool starts_after(const PeriodRow *success, const ReportFailure *failure)
{
    return success->first_ms > failure->last_ms ||
           (success->first_ms == failure->last_ms && success->id > failure->execution_id);
}

/* Resolves the failures that `next_success` does not start after; with NULL, all. */
static void resolve_failures(RecoverySearch *search, const PeriodRow *next_success)
{
    for (; search->failure_count; search->failures++, search->failure_count--) {
        ReportFailure *failure = *search->failures;
        if (next_success && starts_after(next_success, failure))
            return;
        const char *key = failure->environment_key ? failure->environment_key : "";
        if (search->load->is_job)
            resolve_job_failure(search, failure);
        else
            apply_success_ends(failure, g_hash_table_lookup(search->success_ends, key));
    }
}

static void visit_success(void *context, const PeriodRow *row)
{
    RecoverySearch *search = context;
    resolve_failures(search, row);
    const bool is_job = search->load->is_job;
    const ReportOutcome outcome = report_outcome_from_status(row->status, row->flags, is_job);
    if (outcome == OUTCOME_IGNORED)
        return;
    const char *key = is_job ? row->first_step : row->environment_key;
    key = key ? key : "";
    SuccessEnds *ends = g_hash_table_lookup(search->success_ends, key);
    if (!ends) {
        ends = g_memdup2(&(SuccessEnds){NO_NUMBER, NO_NUMBER}, sizeof *ends);
        g_hash_table_insert(search->success_ends, g_strdup(key), ends);
    }
    keep_earliest(&ends->any_ms, row->last_ms);
    if (outcome == OUTCOME_SUCCEEDED)
        keep_earliest(&ends->clean_ms, row->last_ms);
}

static void find_recoveries_of_load(Spool *spool, ReportFailure *const *failures, guint count)
{
    g_autoptr(GHashTable) ends = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    RecoverySearch search = {spool, failures[0]->load->load, failures, count, ends};
    period_store_visit_successes(spool, search.load->id, failures[count - 1]->last_ms,
                                 visit_success, &search);
    resolve_failures(&search, NULL);
}

static int compare_by_load(gconstpointer left, gconstpointer right)
{
    const ReportFailure *a = *(ReportFailure *const *)left, *b = *(ReportFailure *const *)right;
    if (a->load->load->id != b->load->load->id)
        return COMPARE(a->load->load->id, b->load->load->id);
    return a->last_ms != b->last_ms ? COMPARE(b->last_ms, a->last_ms)
                                    : COMPARE(b->execution_id, a->execution_id);
}

void report_failures_find_recoveries(Spool *spool, GPtrArray *failures)
{
    g_ptr_array_sort(failures, compare_by_load);
    ReportFailure *const *sorted = (ReportFailure *const *)failures->pdata;
    for (guint start = 0, end = 0; start < failures->len; start = end) {
        while (end < failures->len && sorted[end]->load == sorted[start]->load)
            end++;
        find_recoveries_of_load(spool, sorted + start, end - start);
    }
}

static int compare_urgency(gconstpointer left, gconstpointer right)
{
    const ReportFailure *a = *(ReportFailure *const *)left, *b = *(ReportFailure *const *)right;
    const int by_recovery = (a->recovered_ms != NO_NUMBER) - (b->recovered_ms != NO_NUMBER);
    return by_recovery ? by_recovery : COMPARE(b->ended_ms, a->ended_ms);
}

GPtrArray *report_failures_take_listed(GPtrArray *failures, guint limit)
{
    g_ptr_array_sort(failures, compare_urgency);
    g_autoptr(GHashTable) listed_loads = g_hash_table_new(NULL, NULL);
    GPtrArray *listed = g_ptr_array_new();
    for (int pass = 0; pass < 2; pass++) {
        guint remaining_count = 0;
        for (guint i = 0; i < failures->len; i++) {
            ReportFailure *failure = failures->pdata[i];
            if (listed->len < limit && (pass || g_hash_table_add(listed_loads, failure->load)))
                g_ptr_array_add(listed, failure);
            else
                failures->pdata[remaining_count++] = failure;
        }
        g_ptr_array_set_size(failures, (gint)remaining_count);
    }
    g_ptr_array_sort(listed, compare_urgency);
    return listed;
}
