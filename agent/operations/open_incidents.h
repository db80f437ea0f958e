/* Open incidents, for the commands and the dashboard. Call each function inside a transaction.
 * Each returns an array of the objects that docs/dashboard.md describes. */
#pragma once

#include "agent/base/json.h"
#include "agent/store/spool.h"

cJSON *open_incidents_list(Spool *spool);

/* `selector` is an incident's id, the id of its latest notification, or a pattern. `server` and
 * `note` may be NULL. */
cJSON *open_incidents_acknowledge(Spool *spool, const char *selector, const char *server);
cJSON *open_incidents_resolve(Spool *spool, const char *selector, const char *server,
                              const char *note);
