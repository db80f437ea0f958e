#include "agent/cli/command.h"
#include "agent/cli/table.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/execution_view_store.h"
#include "agent/operations/search_result.h"
#include "agent/report/report_wording.h"

static gboolean as_json;
static gint64 limit = 5;

static const GOptionEntry OPTIONS[] = {
    JSON_OPTION(as_json),
    {"limit", 0, 0, G_OPTION_ARG_INT64, &limit, "Show at most this many runs (default: 5)", "N"},
    {0},
};

static Tone get_tone(const char *state)
{
    if (g_str_equal(state, "succeeded") || g_str_equal(state, "delivered"))
        return TONE_GOOD;
    if (g_str_equal(state, "failed") || g_str_equal(state, "parked"))
        return TONE_BAD;
    return g_str_equal(state, "withheld") ? TONE_FAINT : TONE_WARNING;
}

static void print_delivery(const cJSON *delivery)
{
    const char *state = json_text(delivery, "state");
    const char *why =
        json_text(delivery, json_text(delivery, "withheld") ? "withheld" : "last_error");
    g_autofree char *line = g_strconcat("    -> ", json_text(delivery, "channel"), ": ", state,
                                        !why                              ? NULL
                                        : g_str_equal(state, "delivered") ? ", after: "
                                                                          : ": ",
                                        why, NULL);
    table_print_line(get_tone(state), line);
}

static void print_heading(const cJSON *entry)
{
    g_autofree char *at = json_local_time(entry, "at");
    const char *status = json_text(entry, "status");
    if (!status) {
        table_print_line(TONE_STRONG, at ? at : "");
        return;
    }
    g_autofree char *name = report_format_qualified_name(json_text(entry, "package"), entry);
    g_autofree char *line = g_strdup_printf(
        "%s on %s, %s: %s (seen by %s, execution %s)", name, json_text(entry, "server"), at, status,
        json_text(entry, "seen_by"), json_text(entry, "execution_id"));
    table_print_line(get_tone(status), line);
}

static void print_notification(const cJSON *notification)
{
    for (const cJSON *line = json_at(notification, "lines.0"); line; line = line->next)
        command_print("  %s", line->valuestring);
    if (json_text(notification, "incident"))
        command_print("    Incident: %s", json_text(notification, "incident"));
    if (!json_at(notification, "deliveries.0"))
        command_print("    -> withheld: no channel takes it");
    for (const cJSON *each = json_at(notification, "deliveries.0"); each; each = each->next)
        print_delivery(each);
}

static void print_entries(const cJSON *entries)
{
    for (const cJSON *entry = entries->child; entry; entry = entry->next) {
        if (entry != entries->child)
            command_print_gap();
        print_heading(entry);
        for (const cJSON *reason = json_at(entry, "withheld.0"); reason; reason = reason->next)
            command_print("  withheld: %s", reason->valuestring);
        for (const cJSON *each = json_at(entry, "notices.0"); each; each = each->next)
            print_notification(each);
    }
}

static bool awaits_service(Spool *spool, const SearchResult *result, const cJSON *entry)
{
    for (const cJSON *each = json_at(entry, "notices.0"); each; each = each->next)
        for (const cJSON *delivery = json_at(each, "deliveries.0"); delivery;
             delivery = delivery->next)
            if (g_str_equal(json_text(delivery, "state"), "pending"))
                return true;
    g_autoptr(ExecutionView) view = execution_view_get(spool, result->execution_id);
    return view && (!view->load->id || execution_store_is_unevaluated(spool, view->execution));
}

static ExitCode run(const Invocation *invocation)
{
    if (!invocation->argument || !g_utf8_validate(invocation->argument, -1, NULL) || limit < 1) {
        g_warning("say what to show, and a limit of at least 1: etlrelay show SalesETL");
        return EXIT_WRONG_INPUT;
    }
    ExitCode code = EXIT_DONE;
    g_autoptr(Settings) settings = NULL;
    g_autoptr(Spool) spool = command_open_spool(invocation, &settings, &code);
    if (!spool)
        return code;
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) entries = cJSON_CreateArray();
    g_autofree char *what = scope_package_name(invocation->argument);
    spool_begin(spool, SPOOL_READ);
    g_autoptr(GArray) results = search_store_find(spool, what, MIN(limit, G_MAXINT));
    bool is_waiting = false;
    for (guint i = 0; i < results->len; i++) {
        const SearchResult *result = &g_array_index(results, SearchResult, i);
        cJSON *entry = search_result_to_json(spool, result, as_json ? WORDING_NONE : WORDING_LINES);
        cJSON_AddItemToArray(entries, entry);
        is_waiting |= awaits_service(spool, result, entry);
    }
    if (!spool_commit(spool, &error))
        return command_failed(error);
    if (results->len == 0) {
        g_warning("no package, job, execution, incident or notice is known as '%s'", what);
        return EXIT_FAILED;
    }
    (as_json ? command_print_json : print_entries)(entries);
    if (is_waiting)
        command_warn_of_no_relay(invocation, settings, "a run waits for its cause and its notices");
    return EXIT_DONE;
}

const Command show_command = {
    .name = "show",
    .summary = "Show runs, their notices, and each delivery or the reason for none",
    .argument = "NAME|EXECUTION-ID|INCIDENT|NOTICE-ID",
    .options = OPTIONS,
    .examples = EXAMPLES(
        {"See why a package's last run did or did not alert", "etlrelay show SalesETL --limit 1"}),
    .run = run,
};
