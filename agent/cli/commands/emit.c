#include "agent/base/os.h"
#include "agent/cli/command.h"
#include "agent/cli/input.h"
#include "agent/cli/progress.h"
#include "agent/events/intake.h"

enum { MANY_EVENTS = 1000 };

static bool store(Spool *spool, const GPtrArray *events, const char *server, GError **error)
{
    g_autoptr(GArray) arrivals = g_array_sized_new(FALSE, FALSE, sizeof(Arrival), events->len);
    for (guint i = 0; i < events->len; i++) {
        Event *event = events->pdata[i];
        if (!event->server)
            event->server = g_strdup(server);
        g_array_append_vals(arrivals, &(Arrival){.event = event}, 1);
    }
    return intake_append(spool, NULL, arrivals, error);
}

static ExitCode run(const Invocation *invocation)
{
    ExitCode code = EXIT_DONE;
    g_autoptr(Settings) settings = NULL;
    g_autoptr(Spool) spool = command_open_spool(invocation, &settings, &code);
    if (!spool)
        return code;
    g_autoptr(GError) error = NULL;
    g_autoptr(Input) input = input_new();
    for (gint64 stored = 0;;) {
        g_autoptr(GPtrArray) events = input_read_events(input);
        if (!events)
            return input_had_faults(input) ? EXIT_WRONG_INPUT : EXIT_DONE;
        if (events->len && !store(spool, events, settings->name, &error)) {
            g_prefix_error(&error, "nothing from line %" G_GINT64_FORMAT " on is stored: ",
                           input_batch_line(input));
            return command_failed(error);
        }
        /* Not for a script: cron would mail it, and `run --once` may be its next line. */
        if (events->len && !stored && os_is_terminal(stderr))
            command_warn_of_no_relay(invocation, settings,
                                     "these events are stored but not yet sent");
        stored += events->len;
        /* A few lines are no long work, and may be being typed. */
        if (stored >= MANY_EVENTS)
            progress_count("Events stored", stored, 0);
    }
}

const Command emit_command = {
    .name = "emit",
    .summary = "Store events from standard input, one JSON object a line",
    .examples =
        EXAMPLES({"Report a failure from a script",
                  "echo '{\"kind\": \"error\", \"execution_id\": \"42\", \"package\": \"Backup\", "
                  "\"message\": \"Disk full\"}' | etlrelay emit"},
                 {"Store a file of events", "etlrelay emit <events.jsonl"}),
    .run = run,
};
