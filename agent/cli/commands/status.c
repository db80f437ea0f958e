#include "agent/operations/status.h"
#include "agent/cli/command.h"
#include "agent/cli/incident_list.h"
#include "agent/cli/table.h"

static gboolean as_json;

static long get_count(const cJSON *json, const char *key)
{
    return (long)json_integer(json, key);
}

static void print_section(const Table *table)
{
    if (!table_is_empty(table))
        command_print_gap();
    table_print(table);
}

static void print_servers(const cJSON *status, bool running)
{
    g_autoptr(Table) table = table_new("SERVER", running ? "STATE" : "STATE WHEN LAST RUN", NULL);
    for (const cJSON *server = json_at(status, "servers.0"); server; server = server->next) {
        const char *state = json_text(server, "state");
        const Tone tone = g_str_equal(state, "connected") ? TONE_GOOD : TONE_BAD;
        table_text(table, TONE_PLAIN, json_text(server, "name"));
        table_text(table, running ? tone : TONE_FAINT, state);
    }
    print_section(table);
}

static void print_channels(const cJSON *status)
{
    g_autoptr(Table) table = table_new("CHANNEL", ">DELIVERED", ">PENDING", ">PARKED", NULL);
    for (const cJSON *channel = json_at(status, "channels.0"); channel; channel = channel->next) {
        const long pending = get_count(channel, "pending"), parked = get_count(channel, "parked");
        table_text(table, TONE_PLAIN, json_text(channel, "name"));
        table_count(table, TONE_PLAIN, get_count(channel, "delivered"));
        table_count(table, pending ? TONE_WARNING : TONE_PLAIN, pending);
        table_count(table, parked ? TONE_BAD : TONE_PLAIN, parked);
        table_note(table, json_text(channel, "last_error"));
    }
    print_section(table);
    if (get_count(status, "parked") || get_count(status, "set_aside"))
        command_print("In all, %ld parked and %ld set aside; see: etlrelay queue",
                      get_count(status, "parked"), get_count(status, "set_aside"));
}

static void print_status(const cJSON *status)
{
    const bool running = cJSON_IsTrue(json_at(status, "running"));
    g_autoptr(Table) relay = table_new("", "", NULL);
    table_text(relay, TONE_STRONG, "Relay");
    table_text(relay, running ? TONE_GOOD : TONE_BAD, running ? "running" : "not running");
    table_text(relay, TONE_STRONG, "Spool");
    table_text(relay, TONE_PLAIN, json_text(status, "spool"));
    table_text(relay, TONE_STRONG, "Runs");
    table_take(relay, TONE_PLAIN,
               g_strdup_printf("%ld stored, %ld open, %ld not yet judged",
                               get_count(status, "runs"), get_count(status, "open_runs"),
                               get_count(status, "runs_to_judge")));
    table_print(relay);
    print_servers(status, running);
    print_channels(status);
    command_print_gap();
    incident_list_print(json_at(status, "incidents"));
    if (!json_at(status, "incidents.0"))
        table_print_line(TONE_GOOD, "No incident is open.");
    if (json_at(status, "muted.0"))
        command_print_gap();
    for (const cJSON *reason = json_at(status, "muted.0"); reason; reason = reason->next)
        table_print_line(TONE_WARNING, reason->valuestring);
}

static ExitCode run(const Invocation *invocation)
{
    ExitCode code = EXIT_DONE;
    g_autoptr(Settings) settings = NULL;
    g_autoptr(Spool) spool = command_open_spool(invocation, &settings, &code);
    if (!spool)
        return code;
    g_autoptr(GError) error = NULL;
    const OperationSettings operation_settings = settings_for_operations(settings);
    spool_begin(spool, SPOOL_READ);
    g_autoptr(cJSON) status = status_get(&operation_settings, spool);
    if (!spool_commit(spool, &error))
        return command_failed(error);
    (as_json ? command_print_json : print_status)(status);
    return EXIT_DONE;
}

const Command status_command = {
    .name = "status",
    .summary = "Show the relay, its servers and channels, and the open incidents",
    .options = (const GOptionEntry[]){JSON_OPTION(as_json), {0}},
    .examples = EXAMPLES({"See what is broken now", "etlrelay status"},
                         {"Count the open incidents in a script",
                          "etlrelay status --json | jq '.incidents | length'"}),
    .run = run,
};
