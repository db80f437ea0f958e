#include "agent/cli/command.h"
#include "agent/cli/table.h"
#include "agent/delivery/delivery_store.h"

static gboolean as_json;
static gint64 limit = 200;

static const GOptionEntry OPTIONS[] = {
    JSON_OPTION(as_json),
    {"limit", 0, 0, G_OPTION_ARG_INT64, &limit, "List at most this many (default: 200)", "N"},
    {0},
};

static void print_queue(const cJSON *items)
{
    g_autoptr(Table) table =
        table_new("STATE", "CHANNEL", "ABOUT", "KIND", "AT", ">ATTEMPTS", "ID", NULL);
    for (const cJSON *item = items->child; item; item = item->next) {
        const char *channel = json_text(item, "channel");
        const char *state = channel ? json_text(item, "state") : "set aside";
        table_text(table, g_str_equal(state, "pending") ? TONE_WARNING : TONE_BAD, state);
        table_text(table, TONE_PLAIN, channel);
        table_text(table, TONE_PLAIN, json_text(item, channel ? "package" : "server"));
        table_text(table, TONE_PLAIN, json_text(item, "kind"));
        table_take(table, TONE_PLAIN, json_local_time(item, "at"));
        table_count(table, TONE_PLAIN, json_integer(item, "attempts"));
        table_text(table, TONE_PLAIN, json_text(item, "id"));
        table_note(table, json_text(item, "last_error"));
    }
    table_print(table);
    if (!items->child)
        command_print("Nothing is waiting, parked or set aside.");
    else if (cJSON_GetArraySize(items) == limit)
        command_print("There may be more; raise --limit.");
}

static ExitCode run(const Invocation *invocation)
{
    if (limit < 1) {
        g_warning("--limit must be at least 1, got %" G_GINT64_FORMAT, limit);
        return EXIT_WRONG_INPUT;
    }
    ExitCode code = EXIT_DONE;
    g_autoptr(Spool) spool = command_open_spool(invocation, NULL, &code);
    if (!spool)
        return code;
    g_autoptr(GError) error = NULL;
    spool_begin(spool, SPOOL_READ);
    g_autoptr(cJSON) items = delivery_store_list_queue(spool, limit);
    if (!spool_commit(spool, &error))
        return command_failed(error);
    (as_json ? command_print_json : print_queue)(items);
    return EXIT_DONE;
}

const Command queue_command = {
    .name = "queue",
    .summary = "List undelivered notices and events set aside, with the reasons",
    .options = OPTIONS,
    .examples = EXAMPLES({"See why a notice has not arrived", "etlrelay queue"}),
    .run = run,
};
