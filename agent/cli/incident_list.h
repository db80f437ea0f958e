/* Incidents as `status`, `ack` and `resolve` print them. */
#pragma once

#include "agent/cli/command.h"

void incident_list_print(const cJSON *list);

/* Changes the incidents that `selector` means, inside a write transaction, and returns them. */
typedef cJSON *(*UpdateIncidents)(Spool *spool, const char *selector);

/* Runs a command whose argument selects open incidents, and prints them. `consequence`, which may
 * be NULL, is what follows if no relay is running. */
ExitCode incident_list_update(const Invocation *invocation, UpdateIncidents update, bool as_json,
                              const char *consequence);
