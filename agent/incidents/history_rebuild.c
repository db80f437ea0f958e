/* After a migration, each stored run is an execution of its own and has no totals. */
#include "agent/incidents/evaluator.h"

#include "agent/base/text.h"
#include "agent/events/observation_store.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/step_attempts.h"
#include "agent/executions/summary_loader.h"
#include "agent/incidents/transaction.h"
#include "agent/store/upgrade_progress.h"

constexpr guint BATCH_SIZE = 2000;

static void store_totals(Transaction *transaction, gint64 id)
{
    g_autoptr(Execution) execution = execution_store_get(transaction->spool, id);
    Load *load = execution ? load_cache_get(transaction->loads, execution->load_id) : NULL;
    if (!load)
        return;
    if (execution->notified_kinds & (KIND_BIT(KIND_HUNG) | KIND_BIT(KIND_ANOMALY)))
        execution->flags |= FLAG_HAS_FINDING;
    execution_update_status(execution);
    g_autoptr(RunSummary) summary = summary_load(transaction->spool, execution, false);
    run_summary_store_totals(summary, execution);
    execution_store_save(transaction->spool, execution);
    load_record_execution(load, execution);
    if (load->is_job && execution->status == STATUS_SUCCEEDED && summary->step_attempts->len)
        text_replace(&load->baseline_steps, step_attempts_list_steps(summary->step_attempts, 0));
    load_cache_mark_changed(transaction->loads, load);
}

static void rebuild_observation(Transaction *transaction, gint64 id)
{
    Spool *spool = transaction->spool;
    correlator_update(&transaction->correlator, id);
    g_autoptr(Observation) observation = observation_store_get(spool, id);
    if (!observation)
        return;
    if (observation->catalog_id || observation->parent_external_id)
        observation_store_add_server_sources(spool, observation->server, SOURCE_MASK_HAS_LINKS);
    store_totals(transaction, observation->execution_id);
    g_autoptr(Execution) execution = execution_store_get(spool, observation->execution_id);
    if (execution && execution->has_problem && execution->job_execution_id)
        store_totals(transaction, execution->job_execution_id);
}

bool evaluator_rebuild_history(Spool *spool, gint64 *done_count, gint64 *total_count)
{
    g_auto(Transaction) transaction = transaction_begin(spool, NULL, NULL);
    transaction.correlator.is_rebuild = true;
    g_autofree char *stored_cursor = spool_get_state(spool, STATE_REBUILD_CURSOR);
    *done_count = *total_count = 0;
    if (!stored_cursor)
        return false;
    g_autoptr(GArray) ids =
        observation_store_list_ids(spool, g_ascii_strtoll(stored_cursor, NULL, 10), BATCH_SIZE);
    for (guint i = 0; i < ids->len; i++)
        rebuild_observation(&transaction, g_array_index(ids, gint64, i));
    const bool has_more = ids->len == BATCH_SIZE;
    const gint64 first_id = observation_store_get_first_id(spool);
    const gint64 cursor = has_more ? g_array_index(ids, gint64, ids->len - 1) : 0;
    g_autofree char *next_cursor = has_more ? g_strdup_printf("%" G_GINT64_FORMAT, cursor) : NULL;
    spool_set_state(spool, STATE_REBUILD_CURSOR, next_cursor);
    *total_count = observation_store_get_next_id(spool) - MAX(first_id, 1);
    *done_count = has_more ? cursor - first_id + 1 : *total_count;
    return has_more;
}
