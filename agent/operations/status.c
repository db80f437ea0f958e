#include "agent/operations/status.h"

#include "agent/base/text.h"
#include "agent/channels/channel.h"
#include "agent/delivery/delivery_store.h"
#include "agent/executions/execution_view_store.h"
#include "agent/incidents/outage_store.h"
#include "agent/operations/history_store.h"
#include "agent/operations/open_incidents.h"
#include "agent/policy/suppression.h"
#include "agent/servers/connection_state.h"
#include "agent/store/lock.h"
#include "bridge/server.h"

/* With a NULL `component`, any but a channel. */
static bool is_outage_of(const Outage *outage, const char *server, const char *component)
{
    return outage->error && text_equal_folded(outage->server, server) &&
           (component ? text_equal_folded(outage->component, component)
                      : !g_str_has_prefix(outage->component, COMPONENT_CHANNEL_PREFIX));
}

static void add_outages(cJSON *item, const GPtrArray *outages, const char *server,
                        const char *component, bool is_connected)
{
    cJSON *list = cJSON_AddArrayToObject(item, "troubles");
    for (guint i = 0; i < outages->len; i++) {
        const Outage *outage = outages->pdata[i];
        if (!is_outage_of(outage, server, component))
            continue;
        cJSON *entry = json_append_object(list);
        json_add_text(entry, "part", outage->component);
        json_add_text(entry, "trouble", outage->error);
        json_add_time(entry, "since", outage->started_ms);
    }
    cJSON_AddBoolToObject(item, "is_up", is_connected && !list->child);
}

static void add_totals(cJSON *status, Spool *spool)
{
    const UndeliveredCounts undelivered = delivery_store_count_undelivered(spool);
    json_add_integer(status, "runs", execution_view_count(spool));
    json_add_integer(status, "open_runs", history_store_count_open(spool));
    json_add_integer(status, "runs_to_judge", execution_store_count_unevaluated(spool));
    json_add_integer(status, "pending", undelivered.pending);
    json_add_integer(status, "parked", undelivered.parked);
    json_add_integer(status, "set_aside", history_store_count_quarantined_events(spool));
}

static void add_servers(cJSON *status, const OperationSettings *settings, Spool *spool,
                        const GPtrArray *outages)
{
    cJSON *servers = cJSON_AddArrayToObject(status, "servers");
    for (guint i = 0; i < settings->servers->len; i++) {
        const Server *server = settings->servers->pdata[i];
        g_autofree char *state = spool_get_state(spool, STATE_CONNECTION, server->name);
        cJSON *item = json_append_object(servers);
        json_add_text(item, "name", server->name);
        json_add_text(item, "state", state ? state : "never tried");
        add_outages(item, outages, server->name, NULL, g_strcmp0(state, "connected") == 0);
    }
}

static void add_channels(cJSON *status, const OperationSettings *settings, Spool *spool,
                         const GPtrArray *outages)
{
    cJSON *channels = cJSON_AddArrayToObject(status, "channels");
    for (guint i = 0; i < settings->channels->len; i++) {
        const Channel *channel = settings->channels->pdata[i];
        cJSON *item = delivery_store_get_channel_totals(spool, channel->name);
        json_add_text(item, "type", channel->type->name);
        add_outages(item, outages, settings->relay_name, channel->component, true);
        cJSON_AddItemToArray(channels, item);
    }
}

cJSON *status_get(const OperationSettings *settings, Spool *spool)
{
    cJSON *status = cJSON_CreateObject();
    add_totals(status, spool);
    cJSON_AddBoolToObject(status, "running", spool_is_locked(settings->spool_path));
    json_add_text(status, "spool", settings->spool_path);
    g_autoptr(GPtrArray) outages = outage_store_list(spool);
    add_servers(status, settings, spool, outages);
    add_channels(status, settings, spool, outages);
    cJSON_AddItemToObject(status, "incidents", open_incidents_list(spool));
    g_autoptr(Suppressions) suppressions = suppressions_load(settings->windows, spool);
    cJSON_AddItemToObject(status, "muted", suppressions_list_reasons(suppressions));
    return status;
}
