#include "agent/base/embedded.h"
#include "agent/base/fault.h"
#include "agent/base/os.h"
#include "agent/cli/command.h"

#include <errno.h>
#include <glib/gstdio.h>

#define SAMPLE "install/etlrelay.conf"

static gboolean print;

static bool write_file(const char *path, bool for_service, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GString) text = g_string_new(embedded_text(SAMPLE));
    /* Only the service may write where the sample keeps its spool. */
    if (!for_service)
        g_string_replace(text, "spool = " OS_SPOOL_PATH, "spool = spool.db", 1);
    if (g_mkdir_with_parents(folder, 0700) == 0 && os_create_file(path, text->str))
        return true;
    if (errno == EEXIST)
        return fail(error, "%s exists, and is left as it is; edit it, or name another file", path);
    return fail(error, "cannot write %s: %s%s", path, g_strerror(errno),
                for_service ? "; use sudo, or name a file of your own: etlrelay init my.conf" : "");
}

static void print_next_steps(const Invocation *invocation, const char *path, bool for_service)
{
    g_autofree char *program = command_as_typed(invocation, path);
    command_print("Wrote %s. Fill in your server and channels, then:", path);
    command_print("  %s install    # only with a [server]", program);
    command_print("  %s check --send", program);
    if (for_service)
        command_print("  sudo systemctl reload-or-restart etlrelay");
    else
        command_print("  %s run", program);
    command_print("The dashboard is off; " DASHBOARD_ADVICE);
}

static ExitCode run(const Invocation *invocation)
{
    if (print) {
        fputs(embedded_text(SAMPLE), stdout);
        return EXIT_DONE;
    }
    const char *path = invocation->argument ? invocation->argument : invocation->config_path;
    const bool for_service = command_is_service_config(path);
    g_autoptr(GError) error = NULL;
    if (!write_file(path, for_service, &error))
        return command_failed(error);
    if (for_service && !os_provide_for_service(&error))
        g_warning("%s", error->message);
    print_next_steps(invocation, path, for_service);
    return EXIT_DONE;
}

const Command init_command = {
    .name = "init",
    .summary = "Write a commented configuration, readable only by its owner",
    .argument = "[FILE]",
    .options =
        (const GOptionEntry[]){{"print", 0, 0, G_OPTION_ARG_NONE, &print, "Print it instead", NULL},
                               {0}},
    .examples = EXAMPLES({"For the service", "sudo etlrelay init"},
                         {"For yourself, with the spool beside it", "etlrelay init my.conf"}),
    .run = run,
};
