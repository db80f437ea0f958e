#include "agent/report/period.h"

#include "agent/executions/execution_view_store.h"
#include "agent/incidents/incident_store.h"
#include "agent/report/period_store.h"
#include "agent/report/report_entry.h"

/* Of the jobs, or of the packages. */
typedef struct {
    gint64 counts[OUTCOME_COUNT];
    GPtrArray *failures; /* of ReportFailure */
} Totals;

typedef struct {
    Spool *spool;
    const Period *period;
    ReportLoads *loads;
    Totals jobs, packages;
    GHashTable *covered_ids; /* of the executions that a job's entry or omission stands for */
    cJSON *result;
} PeriodReader;

static gint64 get_ended_ms(const PeriodRow *row)
{
    return row->flags & FLAG_FINISHED ? row->last_ms : MAX(row->last_ms, row->abandoned_ms);
}

static bool is_in_period(const Period *period, const PeriodRow *row)
{
    const gint64 ended_ms = get_ended_ms(row);
    const bool arrived_late = period->arrived_after_ms != NO_NUMBER &&
                              row->stored_ms > period->arrived_after_ms &&
                              !(row->flags & (FLAG_HISTORY_ERROR | FLAG_HISTORY_END));
    return ended_ms <= period->until_ms && (ended_ms > period->after_ms || arrived_late);
}

/* A child counts with its master, unless that would hide its failure. */
static bool counts_with_master(const PeriodReader *reader, const PeriodRow *row, bool is_failure)
{
    const ReportLoad *master = report_loads_get(reader->loads, row->parent_load_id);
    return master && report_loads_is_selected(reader->loads, master, row->job) &&
           (!is_failure || status_is_failure(row->parent_status));
}

static void count_execution(PeriodReader *reader, const PeriodRow *row, ReportLoad *load)
{
    if (!load || !is_in_period(reader->period, row) ||
        !report_loads_is_selected(reader->loads, load, row->job))
        return;
    const ReportOutcome outcome =
        report_outcome_from_status(row->status, row->flags, load->load->is_job);
    const bool is_failure = report_outcome_is_failure(outcome);
    report_loads_record_run(reader->loads, load);
    load->has_failed |= is_failure;
    if (counts_with_master(reader, row, is_failure))
        return;
    Totals *totals = load->load->is_job ? &reader->jobs : &reader->packages;
    totals->counts[outcome]++;
    if (!is_failure)
        return;
    const ReportFailure failure = {.execution_id = row->id,
                                   .job_execution_id = row->job_execution_id,
                                   .load = load,
                                   .environment_key = g_strdup(row->environment_key),
                                   .outcome = outcome,
                                   .last_ms = row->last_ms,
                                   .ended_ms = get_ended_ms(row),
                                   .recovered_ms = NO_NUMBER};
    g_ptr_array_add(totals->failures, g_memdup2(&failure, sizeof failure));
}

static void count_stored(void *context, const PeriodRow *row)
{
    PeriodReader *reader = context;
    count_execution(reader, row, report_loads_get(reader->loads, row->load_id));
}

static void count_uncorrelated(PeriodReader *reader)
{
    g_autoptr(GArray) ids = execution_view_list_uncorrelated(reader->spool);
    for (guint i = 0; i < ids->len; i++) {
        g_autofree ExecutionView *view =
            execution_view_get(reader->spool, g_array_index(ids, gint64, i));
        if (!view)
            continue;
        g_autoptr(Execution) execution = view->execution;
        const PeriodRow row = {.id = execution->id,
                               .status = execution->status,
                               .flags = execution->flags,
                               .last_ms = execution->last_ms,
                               .abandoned_ms = NO_NUMBER,
                               .stored_ms = execution->stored_ms,
                               .job = execution->job};
        count_execution(reader, &row, report_loads_add(reader->loads, view->load));
    }
}

static void add_totals(const PeriodReader *reader, const char *key, const Totals *totals)
{
    gint64 run_count = 0, recovered_count = 0;
    for (ReportOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        run_count += totals->counts[outcome];
    for (guint i = 0; i < totals->failures->len; i++)
        recovered_count += ((ReportFailure *)totals->failures->pdata[i])->recovered_ms != NO_NUMBER;
    cJSON *json = cJSON_AddObjectToObject(json_at(reader->result, "totals"), key);
    json_add_integer(json, "runs", run_count);
    for (ReportOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_add_integer(json, REPORT_OUTCOME_NAMES[outcome], totals->counts[outcome]);
    json_add_integer(json, "went_wrong", totals->failures->len);
    json_add_integer(json, "recovered", recovered_count);
}

static GPtrArray *list_uncovered(const PeriodReader *reader, const GPtrArray *failures)
{
    GPtrArray *uncovered = g_ptr_array_new();
    for (guint i = 0; i < failures->len; i++) {
        ReportFailure *failure = failures->pdata[i];
        if (!g_hash_table_contains(reader->covered_ids, &failure->execution_id) &&
            !g_hash_table_contains(reader->covered_ids, &failure->job_execution_id))
            g_ptr_array_add(uncovered, failure);
    }
    return uncovered;
}

static void add_failures(const PeriodReader *reader, const char *key, const Totals *totals)
{
    g_autoptr(GPtrArray) omitted = list_uncovered(reader, totals->failures);
    g_autoptr(GPtrArray) listed = report_failures_take_listed(omitted, reader->period->limit);
    cJSON *list = cJSON_AddArrayToObject(reader->result, key);
    for (guint i = 0; i < listed->len; i++)
        report_entry_add_failure(list, reader->spool, listed->pdata[i], reader->covered_ids);
    g_autofree char *count_key = g_strconcat(key, "_left_out", NULL);
    json_add_integer(reader->result, count_key, omitted->len);
    for (guint i = 0; i < omitted->len; i++) {
        const ReportFailure *failure = omitted->pdata[i];
        g_hash_table_add(reader->covered_ids, g_memdup2(&failure->execution_id, sizeof(gint64)));
    }
}

/* Outages come first, as they hide everything else. */
static int compare_incidents(gconstpointer left, gconstpointer right)
{
    return ((*(Incident *const *)right)->kind == KIND_RELAY) -
           ((*(Incident *const *)left)->kind == KIND_RELAY);
}

static bool is_listed_as_failure(const PeriodReader *reader, const Incident *incident)
{
    const ReportLoad *load = report_loads_get(reader->loads, incident->load_id);
    return load && load->has_failed && incident->kind == KIND_FAILED &&
           incident->last_ms <= reader->period->until_ms;
}

static bool is_incident_selected(const PeriodReader *reader, const Incident *incident,
                                 const Notification *problem)
{
    if (!incident->load_id)
        return problem->channel || selection_has_server(reader->period->selection, problem->server);
    const gint64 load_ids[] = {incident->load_id, incident->root_load_id};
    for (gsize i = 0; i < G_N_ELEMENTS(load_ids); i++) {
        const ReportLoad *load = report_loads_get(reader->loads, load_ids[i]);
        if (load && report_loads_is_selected(reader->loads, load, problem->job))
            return true;
    }
    return false;
}

static void add_incidents(const PeriodReader *reader)
{
    g_autoptr(GPtrArray) incidents = incident_store_list_open(reader->spool);
    cJSON *list = cJSON_AddArrayToObject(reader->result, "incidents");
    gint64 count = 0;
    g_ptr_array_sort(incidents, compare_incidents);
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = incidents->pdata[i];
        if (!incident_is_listed(incident) || is_listed_as_failure(reader, incident))
            continue;
        g_autoptr(Notification) problem = incident_store_get_notification(reader->spool, incident);
        if (is_incident_selected(reader, incident, problem) && ++count <= reader->period->limit)
            report_entry_add_incident(list, reader->spool, incident, problem);
    }
    json_add_integer(reader->result, "incidents_left_out", count - cJSON_GetArraySize(list));
    json_add_integer(json_at(reader->result, "totals"), "incidents", count);
}

cJSON *period_summarize(Spool *spool, const Period *period)
{
    g_autoptr(ReportLoads) loads = report_loads_read(spool, period->selection);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)report_failure_free);
    g_autoptr(GPtrArray) packages =
        g_ptr_array_new_with_free_func((GDestroyNotify)report_failure_free);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    PeriodReader reader = {.spool = spool,
                           .period = period,
                           .loads = loads,
                           .jobs.failures = jobs,
                           .packages.failures = packages,
                           .covered_ids = ids,
                           .result = cJSON_CreateObject()};
    period_store_visit(spool, period->after_ms, period->arrived_after_ms, count_stored, &reader);
    count_uncorrelated(&reader);
    report_failures_find_recoveries(spool, jobs);
    report_failures_find_recoveries(spool, packages);
    cJSON_AddObjectToObject(reader.result, "totals");
    add_totals(&reader, "jobs", &reader.jobs);
    add_totals(&reader, "packages", &reader.packages);
    add_failures(&reader, "jobs", &reader.jobs);
    add_failures(&reader, "packages", &reader.packages);
    add_incidents(&reader);
    return reader.result;
}
