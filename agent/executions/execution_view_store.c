#include "agent/executions/execution_view_store.h"

#include "agent/events/observation_store.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/load_store.h"
#include "agent/executions/summary_loader.h"
#include "agent/store/db.h"

static ExecutionView *create_view(Execution *execution, Load *load)
{
    ExecutionView *view = g_new(ExecutionView, 1);
    *view = (ExecutionView){execution, load};
    return view;
}

static ExecutionView *get_uncorrelated(Spool *spool, gint64 id)
{
    g_autoptr(Observation) observation = observation_store_get(spool, id);
    if (!observation || observation->execution_id != id)
        return NULL;
    Load *load = load_new(observation->server, observation->package, observation->package_key,
                          observation->source == SEEN_BY_AGENT);
    load->project = g_strdup(observation->project);
    return create_view(execution_from_observation(observation), load);
}

ExecutionView *execution_view_get(Spool *spool, gint64 execution_id)
{
    g_autoptr(Execution) execution = execution_store_get(spool, execution_id);
    if (!execution)
        return execution_id ? get_uncorrelated(spool, execution_id) : NULL;
    Load *load = load_store_get(spool, execution->load_id);
    return load ? create_view(g_steal_pointer(&execution), load) : NULL;
}

void execution_view_free(ExecutionView *view)
{
    execution_free(view->execution);
    load_free(view->load);
    g_free(view);
}

void execution_view_ensure_totals(Spool *spool, ExecutionView *view)
{
    if (view->load->id)
        return;
    g_autoptr(RunSummary) summary = summary_load(spool, view->execution, false);
    run_summary_store_totals(summary, view->execution);
}

#define FROM_UNCORRELATED                                                                          \
    " FROM observations AS o WHERE id IN (SELECT observation_id FROM events WHERE id > ?)"         \
    " AND NOT EXISTS (SELECT 1 FROM executions WHERE id = o.execution_id)"

GArray *execution_view_list_uncorrelated(Spool *spool)
{
    const gint64 cursor = observation_store_get_cursor(spool);
    return db_ids(spool,
                  db_query(spool, "SELECT id" FROM_UNCORRELATED " ORDER BY last_at DESC, id DESC",
                           DB_INT(cursor)));
}

gint64 execution_view_count(Spool *spool)
{
    const gint64 cursor = observation_store_get_cursor(spool);
    return db_int(
        spool, "SELECT (SELECT count(*) FROM executions) + (SELECT count(*)" FROM_UNCORRELATED ")",
        DB_INT(cursor));
}
