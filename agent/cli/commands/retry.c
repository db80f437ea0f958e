#include "agent/cli/command.h"
#include "agent/delivery/delivery_store.h"
#include "agent/servers/write_back_store.h"

static gboolean drop;

static ExitCode run(const Invocation *invocation)
{
    ExitCode code = EXIT_DONE;
    g_autoptr(Spool) spool = command_open_spool(invocation, NULL, &code);
    if (!spool)
        return code;
    g_autoptr(GError) error = NULL;
    spool_begin(spool, SPOOL_WRITE);
    const char *selector = invocation->argument;
    const gint64 count = drop ? delivery_store_drop_parked(spool, selector) +
                                    write_back_store_drop_quarantined(spool, selector)
                              : delivery_store_retry_parked(spool, selector);
    if (!spool_commit(spool, &error))
        return command_failed(error);
    if (count == 0 && selector) {
        g_warning("nothing is parked for '%s'; see: etlrelay queue", selector);
        return EXIT_FAILED;
    }
    command_print("%s: %ld", drop ? "Dropped" : "Queued again", (long)count);
    return EXIT_DONE;
}

const Command retry_command = {
    .name = "retry",
    .summary = "Queue parked notices again: all, one channel's, or one",
    .argument = "[CHANNEL|NOTICE-ID]",
    .options = (const GOptionEntry[]){{"drop", 0, 0, G_OPTION_ARG_NONE, &drop,
                                       "Give them up instead, and events set aside too", NULL},
                                      {0}},
    .examples = EXAMPLES({"Send again what the channel ops refused, once its settings are mended",
                          "etlrelay retry ops"},
                         {"Give up all that is parked or set aside", "etlrelay retry --drop"}),
    .run = run,
};
