/* The state of the relay, for `status` and the dashboard. */
#pragma once

#include "agent/base/json.h"
#include "agent/operations/operation_settings.h"
#include "agent/store/spool.h"

/* Call inside a transaction. {runs, open_runs, runs_to_judge, pending, parked, set_aside, running,
 * spool, servers: [{name, state}], channels: [delivery_store_get_channel_totals, and {type}],
 * incidents: open_incidents_list, muted: [reason]}. Servers and channels also have
 * {is_up, troubles: [{part, trouble, since}]}. */
cJSON *status_get(const OperationSettings *settings, Spool *spool);
