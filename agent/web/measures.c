#include "agent/web/measures.h"

#include "agent/executions/load_store.h"

static Sample get_sample(const Execution *execution)
{
    const gint64 *rows = execution->rows;
    Sample sample = {.started_ms = execution->first_ms,
                     .duration_ms =
                         execution->flags & FLAG_FINISHED ? execution->duration_ms : NO_NUMBER,
                     .rows = rows[ROWS_LOADED],
                     .rejected = rows[ROWS_REJECTED]};
    if (sample.rows == NO_NUMBER && rows[ROWS_READ] != NO_NUMBER)
        sample.rows = MAX(rows[ROWS_READ] - MAX(rows[ROWS_REJECTED], 0), 0);
    return sample;
}

void measures_add(cJSON *item, const Watches *watches, Spool *spool, const ExecutionView *view)
{
    static const char *const KEYS[DRIFT_KINDS] = {"duration_ms", "rows", "rejected"};
    const Execution *execution = view->execution;
    Baseline baseline;
    load_store_get_baseline(spool, execution, execution->source, &baseline);
    while (baseline.count && baseline.samples[baseline.count - 1].started_ms >= execution->first_ms)
        baseline.count--;
    const Sample sample = get_sample(execution);
    const Target target = load_get_target(view->load);
    const Policy policy = watches_get_policy(watches, &target);
    Drift drifts[DRIFT_KINDS];
    baseline_judge(baseline.samples, baseline.count, &sample, &policy.limits, drifts);
    cJSON *measures = cJSON_AddObjectToObject(item, "measures");
    for (DriftKind kind = 0; kind < DRIFT_KINDS; kind++) {
        cJSON *measure = cJSON_AddObjectToObject(measures, KEYS[kind]);
        json_add_integer(measure, "value", drifts[kind].value);
        json_add_integer(measure, "usual", drifts[kind].usual);
        json_add_integer(measure, "limit", drifts[kind].limit);
    }
}
