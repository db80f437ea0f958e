#include "agent/base/os.h"
#include "agent/cli/command.h"
#include "agent/cli/log.h"
#include "agent/service/service.h"

static gboolean once;

static ExitCode run(const Invocation *invocation)
{
    /* First of all, as a SIGHUP during a long start would end the process. */
    if (!once)
        os_catch_reload();
    g_autoptr(Settings) settings = command_load_settings(invocation, SECRETS_ALL);
    if (!settings)
        return EXIT_WRONG_INPUT;
    if (!once)
        log_show_times();
    if (!once && !settings->web && os_is_terminal(stderr))
        g_message("the dashboard is off; " DASHBOARD_ADVICE);
    g_autoptr(GError) error = NULL;
    return service_run(settings, once, &error) ? EXIT_DONE : command_failed(error);
}

const Command run_command = {
    .name = "run",
    .summary = "Watch the servers, deliver notices, and serve the dashboard",
    .options =
        (const GOptionEntry[]){{"once", 0, 0, G_OPTION_ARG_NONE, &once,
                                "Send what there is, then exit: 1 if anything is left", NULL},
                               {0}},
    .examples = EXAMPLES({"Run in the foreground until Ctrl-C", "etlrelay -c my.conf run"},
                         {"Run from cron or a scheduler", "etlrelay run --once"}),
    .run = run,
};
