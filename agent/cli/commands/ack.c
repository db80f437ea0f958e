#include "agent/cli/incident_list.h"
#include "agent/operations/open_incidents.h"

static gboolean as_json;
static char *server;

static const GOptionEntry OPTIONS[] = {
    {"server", 0, 0, G_OPTION_ARG_STRING, &server, "Only on this server", "NAME"},
    JSON_OPTION(as_json),
    {0},
};

static cJSON *acknowledge_incidents(Spool *spool, const char *selector)
{
    return open_incidents_acknowledge(spool, selector, server);
}

static ExitCode run(const Invocation *invocation)
{
    return incident_list_update(invocation, acknowledge_incidents, as_json, NULL);
}

const Command ack_command = {
    .name = "ack",
    .summary = "Stop the reminders of open incidents",
    .argument = "INCIDENT|PATTERN",
    .options = OPTIONS,
    .examples =
        EXAMPLES({"Say that someone is working on the sales loads", "etlrelay ack 'Sales*'"},
                 {"Acknowledge all on one server", "etlrelay ack '*' --server dwh"}),
    .run = run,
};
