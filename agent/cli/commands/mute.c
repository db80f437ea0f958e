#include "agent/base/fault.h"
#include "agent/cli/command.h"
#include "agent/cli/table.h"
#include "agent/operations/muting.h"
#include "agent/policy/mute_store.h"

static char *span, *until, *server, *reason;
static gboolean clear, as_json;

static const GOptionEntry OPTIONS[] = {
    {"for", 0, 0, G_OPTION_ARG_STRING, &span, "How long, such as 30min, 2h or 3d", "TIME"},
    {"until", 0, 0, G_OPTION_ARG_STRING, &until,
     "Or until when: 08:00, mon 08:00, or 2027-01-02T08:00:00Z", "WHEN"},
    {"server", 0, 0, G_OPTION_ARG_STRING, &server, "Only on this server", "NAME"},
    {"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "Kept with each notice that is withheld",
     "TEXT"},
    {"clear", 0, 0, G_OPTION_ARG_NONE, &clear, "End the mute of this pattern now", NULL},
    JSON_OPTION(as_json),
    {0},
};

static bool read_arguments(const char *pattern, gint64 *end_ms, GError **error)
{
    if (pattern ? !*pattern || !g_utf8_validate(pattern, -1, NULL)
                : span || until || clear || server || reason)
        return fail(error,
                    "name a package, job or server, or a pattern: etlrelay mute 'Sales*' --for 2h");
    if (clear && (span || until))
        return fail(error, "--clear takes no time");
    return !pattern || clear || mute_parse_end(span, until, "--", end_ms, error);
}

static void print_mutes(const cJSON *mutes)
{
    g_autoptr(Table) table = table_new("MUTED", "SERVER", "UNTIL", "REASON", NULL);
    for (const cJSON *mute = mutes->child; mute; mute = mute->next) {
        const char *only_on = json_text(mute, "server");
        table_text(table, TONE_WARNING, json_text(mute, "pattern"));
        table_text(table, TONE_PLAIN, only_on ? only_on : "any");
        table_take(table, TONE_PLAIN, json_local_time(mute, "until"));
        table_text(table, TONE_PLAIN, json_text(mute, "reason"));
    }
    table_print(table);
    if (!mutes->child)
        command_print("Nothing is muted.");
}

static ExitCode run(const Invocation *invocation)
{
    const char *pattern = invocation->argument;
    g_autoptr(GError) error = NULL;
    gint64 end_ms = 0;
    if (!read_arguments(pattern, &end_ms, &error))
        return command_refuse(error);
    ExitCode code = EXIT_DONE;
    g_autoptr(Settings) settings = NULL;
    g_autoptr(Spool) spool = command_open_spool(invocation, &settings, &code);
    if (!spool)
        return code;
    const OperationSettings operation_settings = settings_for_operations(settings);
    spool_begin(spool, pattern ? SPOOL_WRITE : SPOOL_READ);
    const bool found = !clear || mute_store_remove(spool, pattern, server);
    if (pattern && !clear)
        mute_store_add(spool, pattern, server, end_ms, reason);
    g_autofree char *warning =
        pattern && !clear ? mute_get_warning(&operation_settings, spool, pattern, server) : NULL;
    g_autoptr(cJSON) mutes = mute_store_list(spool);
    if (!spool_commit(spool, &error))
        return command_failed(error);
    if (!found)
        g_warning("no mute has the pattern '%s'", pattern);
    (as_json ? command_print_json : print_mutes)(mutes);
    if (warning)
        g_warning("%s", warning);
    return found ? EXIT_DONE : EXIT_FAILED;
}

const Command mute_command = {
    .name = "mute",
    .summary = "Withhold the notices of packages, jobs or a server for a time; alone, list mutes",
    .argument = "[PATTERN]",
    .options = OPTIONS,
    .examples =
        EXAMPLES({"Be quiet while a source is moved",
                  "etlrelay mute 'Sales*' --for 2h --reason 'source is being moved'"},
                 {"Be quiet about a server until morning", "etlrelay mute dwh --until 08:00"},
                 {"End a mute early", "etlrelay mute dwh --clear"}),
    .run = run,
};
