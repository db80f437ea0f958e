#include "agent/report/report_builder.h"

#include "agent/report/period_store.h"
#include "agent/report/report.h"
#include "agent/report/sync_state.h"
#include "bridge/server.h"

typedef struct {
    const ReportSettings *settings;
    Spool *spool;
    const ReportRequest *request;
    cJSON *report;
} ReportBuilder;

G_GNUC_PRINTF(3, 4)
static void add_remark(const ReportBuilder *builder, const char *list_key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cJSON_AddItemToArray(json_at(builder->report, list_key), cJSON_CreateString(text));
}

static void check_sync(const ReportBuilder *builder, guint server_index)
{
    const ReportRequest *request = builder->request;
    const Server *server = builder->settings->servers->pdata[server_index];
    const gint64 stored_ms = spool_get_state_time(builder->spool, STATE_LAST_SYNCED, server->name);
    const bool is_current = request->synced_until_ms;
    const gint64 synced_ms = is_current ? request->synced_until_ms[server_index] : stored_ms;
    const gint64 allowed_lag_ms =
        is_current ? 0
                   : 2 * SYNC_STATE_INTERVAL_MS + section_integer(server->section, "collect_every");
    if (synced_ms + allowed_lag_ms >= request->until_ms)
        return;
    g_autofree char *last = report_format_time(request->zone, MAX(synced_ms, stored_ms));
    if (synced_ms || stored_ms)
        add_remark(builder, "warnings", "Server %s has not been heard in full since %s.",
                   server->name, last);
    else
        add_remark(builder, "warnings",
                   "Server %s has never been heard in full; see: etlrelay check", server->name);
}

/* `server` is NULL for the events that come from none. */
static void check_coverage(const ReportBuilder *builder, const char *server)
{
    const ReportRequest *request = builder->request;
    const gint64 synced_ms =
        spool_get_state_time(builder->spool, STATE_FIRST_SYNCED, server ? server : "");
    const gint64 stored_ms = period_store_get_first_stored_ms(builder->spool, server);
    const gint64 first_ms =
        synced_ms && (stored_ms == NO_NUMBER || synced_ms < stored_ms) ? synced_ms : stored_ms;
    g_autofree char *name = g_strjoin(" ", server ? "Server" : "This relay", server, NULL);
    g_autofree char *first =
        first_ms == NO_NUMBER ? NULL : report_format_time(request->zone, first_ms);
    if (first && first_ms > request->period.after_ms)
        add_remark(builder, "warnings",
                   "%s has been %s only since %s. Earlier runs may be missing.", name,
                   server ? "watched" : "recording", first);
    else if (!first && !server)
        add_remark(builder, "warnings", "The spool is empty: the relay has never run.");
    const gint64 quarantined_count =
        period_store_count_quarantined(builder->spool, server, request->period.after_ms);
    if (quarantined_count)
        add_remark(builder, "warnings",
                   "%s has events that could not be read (%d); see: etlrelay queue", name,
                   (int)quarantined_count);
}

static void check_servers(const ReportBuilder *builder)
{
    const GPtrArray *servers = builder->settings->servers;
    if (builder->request->is_service_stopped)
        add_remark(builder, "warnings",
                   "The relay is not running, so nothing new is collected and no late or hung load "
                   "is noticed.");
    bool has_server = false;
    for (guint i = 0; i < servers->len; i++) {
        const Server *server = servers->pdata[i];
        if (selection_has_server(builder->request->period.selection, server->name)) {
            check_sync(builder, i);
            check_coverage(builder, server->name);
            has_server = true;
        }
    }
    if (!has_server)
        check_coverage(builder, NULL);
}

static void check_retention(const ReportBuilder *builder)
{
    const ReportSettings *settings = builder->settings;
    const gint64 oldest_ms = clock_wall_ms() - settings->keep_ms;
    if (builder->request->period.after_ms >=
        oldest_ms - MIN(settings->expiry_interval_ms, settings->keep_ms))
        return;
    g_autofree char *oldest = report_format_time(builder->request->zone, oldest_ms);
    add_remark(builder, "warnings",
               "The spool keeps runs only since %s; to look further back, raise keep in [relay].",
               oldest);
}

static void check_patterns(const ReportBuilder *builder)
{
    static const char *const NOUNS[SELECT_KINDS] = {"server", "package", "job"};
    const GArray *patterns = builder->request->period.selection->patterns;
    for (guint i = 0; i < patterns->len; i++) {
        const SelectionPattern *pattern = &g_array_index(patterns, SelectionPattern, i);
        if (pattern->is_exclusion)
            continue;
        if (pattern->match_level == MATCHED_NOTHING)
            add_remark(builder, "warnings", "No known %s matches '%s'; check the name.",
                       NOUNS[pattern->kind], pattern->text);
        else if (pattern->match_level == MATCHED_NAME && pattern->kind != SELECT_SERVERS)
            add_remark(builder, "notes", "No %s that matches '%s' ran in this time.",
                       NOUNS[pattern->kind], pattern->text);
    }
}

cJSON *report_build(const ReportSettings *settings, Spool *spool, const ReportRequest *request)
{
    cJSON *report = cJSON_CreateObject();
    g_autofree char *selection = selection_describe(request->period.selection);
    json_add_text(report, "name", request->name);
    json_add_text(report, "relay", settings->relay_name);
    json_add_time(report, "from", request->period.after_ms);
    json_add_time(report, "until", request->until_ms);
    json_add_text(report, "only", selection);
    cJSON_AddArrayToObject(report, "warnings");
    cJSON_AddArrayToObject(report, "notes");
    g_autoptr(cJSON) contents = period_summarize(spool, &request->period);
    json_move_fields(report, contents);
    const ReportBuilder builder = {settings, spool, request, report};
    check_servers(&builder);
    check_retention(&builder);
    check_patterns(&builder);
    report_add_headline(report);
    return report;
}
