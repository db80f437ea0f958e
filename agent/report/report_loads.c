#include "agent/report/report_loads.h"

#include "agent/base/text.h"
#include "agent/executions/load_store.h"

struct ReportLoads {
    Selection *selection;
    GPtrArray *all; /* of ReportLoad */
    GHashTable *by_id;
};

static void free_report_load(gpointer data)
{
    load_free(((ReportLoad *)data)->load);
    g_free(data);
}

static SelectKind get_select_kind(const Load *load)
{
    return load->is_job ? SELECT_JOBS : SELECT_PACKAGES;
}

ReportLoad *report_loads_add(ReportLoads *loads, Load *load)
{
    Selection *selection = loads->selection;
    const SelectKind kind = get_select_kind(load);
    const bool is_on_server = selection_has_server(selection, load->server);
    const bool is_included =
        is_on_server && (selection_includes_all_loads(selection) ||
                         selection_includes(selection, kind, load->name, MATCHED_NAME));
    const bool is_eligible = is_on_server && !selection_excludes(selection, kind, load->name);
    ReportLoad *entry = g_new(ReportLoad, 1);
    *entry = (ReportLoad){load, is_eligible, .is_selected = is_eligible && is_included};
    g_ptr_array_add(loads->all, entry);
    if (load->id)
        g_hash_table_insert(loads->by_id, &load->id, entry);
    return entry;
}

static char *format_job_key(const char *server_key, const char *job)
{
    g_autofree char *job_key = text_fold(job);
    return g_strjoin("\n", server_key, job_key, NULL);
}

/* A step can fail before its package leaves any trace. */
static void select_jobs_of_packages(const ReportLoads *loads)
{
    g_autoptr(GHashTable) job_keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < loads->all->len; i++) {
        const ReportLoad *entry = loads->all->pdata[i];
        if (entry->is_selected && !entry->load->is_job && entry->load->job)
            g_hash_table_add(job_keys, format_job_key(entry->load->server_key, entry->load->job));
    }
    for (guint i = 0; i < loads->all->len; i++) {
        ReportLoad *entry = loads->all->pdata[i];
        if (!entry->load->is_job || !entry->is_eligible || entry->is_selected)
            continue;
        g_autofree char *key = format_job_key(entry->load->server_key, entry->load->name);
        entry->is_selected = g_hash_table_contains(job_keys, key);
    }
}

ReportLoads *report_loads_read(Spool *spool, Selection *selection)
{
    ReportLoads *loads = g_new(ReportLoads, 1);
    *loads = (ReportLoads){selection, g_ptr_array_new_with_free_func(free_report_load),
                           g_hash_table_new(g_int64_hash, g_int64_equal)};
    g_autoptr(GPtrArray) stored = load_store_list_all(spool);
    while (stored->len)
        report_loads_add(loads, g_ptr_array_steal_index(stored, stored->len - 1));
    select_jobs_of_packages(loads);
    return loads;
}

void report_loads_free(ReportLoads *loads)
{
    g_hash_table_unref(loads->by_id);
    g_ptr_array_unref(loads->all);
    g_free(loads);
}

ReportLoad *report_loads_get(const ReportLoads *loads, gint64 id)
{
    return g_hash_table_lookup(loads->by_id, &id);
}

bool report_loads_is_selected(const ReportLoads *loads, const ReportLoad *load, const char *job)
{
    return load->is_eligible && !selection_excludes(loads->selection, SELECT_JOBS, job) &&
           (load->is_selected ||
            selection_includes(loads->selection, SELECT_JOBS, job, MATCHED_NOTHING));
}

void report_loads_record_run(ReportLoads *loads, ReportLoad *load)
{
    if (!load->has_run)
        selection_includes(loads->selection, get_select_kind(load->load), load->load->name,
                           MATCHED_RUN);
    load->has_run = true;
}
