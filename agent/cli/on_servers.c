#include "agent/cli/on_servers.h"

#include "agent/base/clock.h"
#include "agent/cli/progress.h"
#include "bridge/tds.h"

#include <stdio.h>

ExitCode run_on_servers(const Invocation *invocation, const char *script, bool only_print,
                        const char *(*describe)(const cJSON *rows))
{
    if (only_print) {
        fputs(script, stdout);
        return EXIT_DONE;
    }
    g_autoptr(Settings) settings = command_read_settings(invocation, SECRETS_OF_SERVERS);
    if (!settings)
        return EXIT_WRONG_INPUT;
    g_autoptr(GError) error = NULL;
    if (!tds_init(settings->servers, &error))
        return command_failed(error);
    guint tried = 0, failed = 0;
    for (guint i = 0; i < settings->servers->len; i++) {
        const Server *server = settings->servers->pdata[i];
        if (invocation->argument && g_ascii_strcasecmp(invocation->argument, server->name) != 0)
            continue;
        tried++;
        progress_show("Working on server %s", server->name);
        g_autoptr(Tds) tds = tds_connect(server, &error);
        /* The script is long, and a migration may rewrite a large table. */
        if (tds)
            tds_allow(tds, 10 * MINUTE_MS);
        g_autoptr(cJSON) rows = tds ? tds_run(tds, script, &error) : NULL;
        if (rows)
            command_print("server %s: %s", server->name, describe(rows));
        else
            g_warning("server %s: %s%s", server->name, error->message,
                      tds && tds_is_alive(tds) && !tds_timed_out(tds)
                          ? "; this needs db_owner, and a DBA can run what --print gives"
                          : "");
        failed += !rows;
        g_clear_error(&error);
    }
    if (tried)
        return failed ? EXIT_FAILED : EXIT_DONE;
    g_warning("%s has no [server %s] section; add one, or use --print", invocation->config_path,
              invocation->argument ? invocation->argument : "NAME");
    return EXIT_WRONG_INPUT;
}
