#include "agent/cli/command.h"
#include "agent/cli/table.h"
#include "agent/operations/load_list.h"

static gboolean as_json;
static char *server;

static const GOptionEntry OPTIONS[] = {
    {"server", 0, 0, G_OPTION_ARG_STRING, &server, "Only on this server", "NAME"},
    JSON_OPTION(as_json),
    {0},
};

static void print_loads(const cJSON *loads)
{
    g_autoptr(Table) table = table_new("RETIRED", "SERVER", "PROJECT", "LAST SUCCESS", NULL);
    for (const cJSON *load = loads->child; load; load = load->next) {
        const bool is_job = cJSON_IsTrue(json_at(load, "is_job"));
        table_take(table, TONE_PLAIN,
                   g_strconcat(is_job ? "Job " : "", json_text(load, "package"), NULL));
        table_text(table, TONE_PLAIN, json_text(load, "server"));
        table_text(table, TONE_PLAIN, json_text(load, "project"));
        table_take(table, TONE_PLAIN, json_local_time(load, "succeeded_at"));
    }
    table_print(table);
}

static ExitCode run(const Invocation *invocation)
{
    const char *pattern = invocation->argument;
    if (!pattern || !g_utf8_validate(pattern, -1, NULL)) {
        g_warning(
            "name a package, a job or a server, or a pattern: etlrelay retire 'Import_2026*'");
        return EXIT_WRONG_INPUT;
    }
    ExitCode code = EXIT_DONE;
    g_autoptr(Spool) spool = command_open_spool(invocation, NULL, &code);
    if (!spool)
        return code;
    g_autoptr(GError) error = NULL;
    spool_begin(spool, SPOOL_WRITE);
    g_autoptr(cJSON) loads = load_list_retire(spool, pattern, server);
    if (!spool_commit(spool, &error))
        return command_failed(error);
    if (!loads->child) {
        g_warning("no known package or job matches '%s'; see: etlrelay runs", pattern);
        return EXIT_FAILED;
    }
    (as_json ? command_print_json : print_loads)(loads);
    return EXIT_DONE;
}

const Command retire_command = {
    .name = "retire",
    .summary = "Stop expecting packages or jobs until they run again, and close their incidents",
    .argument = "PATTERN",
    .options = OPTIONS,
    .examples =
        EXAMPLES({"Stop expecting last year's imports", "etlrelay retire 'Import_2026*'"},
                 {"Retire all on a decommissioned server", "etlrelay retire '*' --server dwh"}),
    .run = run,
};
