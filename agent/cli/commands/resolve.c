#include "agent/cli/incident_list.h"
#include "agent/operations/open_incidents.h"

static gboolean as_json;
static char *server, *note;

static const GOptionEntry OPTIONS[] = {
    {"note", 0, 0, G_OPTION_ARG_STRING, &note, "Sent with the recovery", "TEXT"},
    {"server", 0, 0, G_OPTION_ARG_STRING, &server, "Only on this server", "NAME"},
    JSON_OPTION(as_json),
    {0},
};

static cJSON *resolve_incidents(Spool *spool, const char *selector)
{
    return open_incidents_resolve(spool, selector, server, note);
}

static ExitCode run(const Invocation *invocation)
{
    return incident_list_update(invocation, resolve_incidents, as_json,
                                "the recovery has not been sent");
}

const Command resolve_command = {
    .name = "resolve",
    .summary = "Close open incidents manually, and send their recovery",
    .argument = "INCIDENT|PATTERN",
    .options = OPTIONS,
    .examples = EXAMPLES({"Close the incident of a load that was repaired without a rerun",
                          "etlrelay resolve SalesETL --note 'rows loaded manually'"}),
    .run = run,
};
