#include "agent/web/metrics.h"

#include "agent/base/clock.h"
#include "agent/notifications/notification_kind.h"
#include "agent/operations/load_list.h"
#include "agent/operations/status.h"

typedef struct {
    const char *name;
    const char *field; /* a number, a flag or a time */
    const char *help;
} Metric;

static const Metric OF_RELAY[] = {
    {"runs_stored", "runs", "Runs in the spool."},
    {"runs_open", "open_runs", "Runs that have started and have no outcome yet."},
    {"runs_unjudged", "runs_to_judge", "Runs with events that the relay has not yet judged."},
    {"events_set_aside", "set_aside", "Events that could not be read."},
    {0},
};

static const Metric OF_SERVER[] = {
    {"server_up", "is_up", "Whether the relay is connected to the server and can read it."},
    {0},
};

static const Metric OF_CHANNEL[] = {
    {"channel_up", "is_up", "Whether the channel has no known trouble."},
    {"notices_pending", "pending", "Notices that wait to be sent."},
    {"notices_parked", "parked", "Notices that the channel has refused."},
    {"notices_delivered", "delivered", "Delivered notices that are still in the spool."},
    {"last_delivery_timestamp_seconds", "delivered_at", "When the channel last delivered."},
    {0},
};

static const Metric OF_LOAD[] = {
    {"load_incident", "has_problem", "Whether the package or job has an open incident."},
    {"load_last_success_timestamp_seconds", "succeeded_at", "When it last succeeded."},
    {"load_next_due_timestamp_seconds", "expected_at", "When it is next expected to start."},
    {0},
};

static const Metric OF_KIND[] = {{"incidents_open", "count", "Open incidents."}, {0}};

static const Metric OF_BUILD[] = {{"build_info", "count", "The version, as a label."}, {0}};

/* `labels` holds pairs of a label and the field that it takes, and ends in NULL. A label
 * whose field is null is omitted; the first never is. */
static void append_labels(GString *text, const cJSON *item, const char *const *labels)
{
    for (const char *const *label = labels; *label; label += 2) {
        if (!json_text(item, label[1]))
            continue;
        g_string_append_printf(text, "%c%s=\"", label == labels ? '{' : ',', label[0]);
        for (const char *at = json_text(item, label[1]); *at; at++) {
            if (strchr("\\\"\n", *at))
                g_string_append_c(text, '\\');
            g_string_append_c(text, *at == '\n' ? 'n' : *at);
        }
        g_string_append_c(text, '"');
    }
    g_string_append(text, *labels ? "}" : "");
}

static gint64 get_value(const cJSON *item, const char *field)
{
    const gint64 time_ms = json_time(item, field);
    if (cJSON_IsBool(json_at(item, field)))
        return cJSON_IsTrue(json_at(item, field));
    return time_ms == NO_NUMBER ? json_integer(item, field) : time_ms / SECOND_MS;
}

static void append_metrics(GString *text, const Metric *metrics, const cJSON *first,
                           const char *const *labels)
{
    for (const Metric *metric = metrics; metric->name; metric++) {
        g_string_append_printf(text, "# HELP etlrelay_%s %s\n# TYPE etlrelay_%s gauge\n",
                               metric->name, metric->help, metric->name);
        for (const cJSON *item = first; item; item = item->next) {
            const gint64 value = get_value(item, metric->field);
            if (value == NO_NUMBER)
                continue;
            g_string_append_printf(text, "etlrelay_%s", metric->name);
            append_labels(text, item, labels);
            g_string_append_printf(text, " %" G_GINT64_FORMAT "\n", value);
        }
    }
}

static cJSON *count_incidents_by_kind(const cJSON *status)
{
    static const NotificationKind KINDS[] = {KIND_FAILED, KIND_LATE, KIND_HUNG, KIND_ANOMALY,
                                             KIND_RELAY};
    cJSON *kinds = cJSON_CreateArray();
    for (gsize i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        gint64 count = 0;
        for (const cJSON *open = json_at(status, "incidents.0"); open; open = open->next)
            count += g_str_equal(json_text(open, "kind"), NOTIFICATION_KIND_NAMES[KINDS[i]]);
        cJSON *item = json_append_object(kinds);
        json_add_text(item, "kind", NOTIFICATION_KIND_NAMES[KINDS[i]]);
        json_add_integer(item, "count", count);
    }
    return kinds;
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define LOAD_LABELS                                                                                \
    LABELS("server", "server", "sort", "sort", "name", "package", "project", "project", "load",    \
           "distinct_id")

/* Two jobs can share a name, and so can two packages whose names are masked. */
static void make_labels_distinct(cJSON *item, GHashTable *label_sets)
{
    GString *labels = g_string_new(NULL);
    append_labels(labels, item, LOAD_LABELS);
    if (g_hash_table_add(label_sets, g_string_free(labels, FALSE)))
        return;
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, json_integer(item, "load"));
    json_add_text(item, "distinct_id", id);
}

static cJSON *list_loads(Spool *spool)
{
    g_autoptr(GPtrArray) loads = load_list_find(spool, NULL);
    g_autoptr(GHashTable) label_sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cJSON *list = cJSON_CreateArray();
    for (guint i = 0; i < loads->len; i++) {
        cJSON *item = load_to_json(spool, loads->pdata[i]);
        json_add_text(item, "sort", cJSON_IsTrue(json_at(item, "is_job")) ? "job" : "package");
        cJSON_AddBoolToObject(item, "has_problem", json_text(item, "problem") != NULL);
        make_labels_distinct(item, label_sets);
        cJSON_AddItemToArray(list, item);
    }
    return list;
}

Reply metrics_reply(Call *call)
{
    g_autoptr(cJSON) status = status_get(call->settings, call->spool);
    g_autoptr(cJSON) kinds = count_incidents_by_kind(status);
    g_autoptr(cJSON) loads = list_loads(call->spool);
    g_autoptr(cJSON) build = cJSON_Parse("{\"version\": \"" ETLRELAY_VERSION "\", \"count\": 1}");
    GString *text = g_string_new(NULL);
    append_metrics(text, OF_BUILD, build, LABELS("version", "version"));
    append_metrics(text, OF_RELAY, status, LABELS(NULL));
    append_metrics(text, OF_KIND, kinds->child, LABELS("kind", "kind"));
    append_metrics(text, OF_SERVER, json_at(status, "servers.0"), LABELS("server", "name"));
    append_metrics(text, OF_CHANNEL, json_at(status, "channels.0"), LABELS("channel", "name"));
    append_metrics(text, OF_LOAD, loads->child, LOAD_LABELS);
    return (Reply){MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                   g_string_free(text, FALSE)};
}
