/* What passes between relays that share a server, besides the events in its outbox. Each call is
 * made inside a transaction; `server` is the name of the [server] section. */
#pragma once

#include "agent/store/spool.h"

/* Returns the handover record as JSON: the server's loads, outages, open incidents, hung and
 * abandoned executions, and the mutes. `database` is the one that will hold it, and may be NULL. */
char *handover_export(Spool *spool, const char *server, const char *database);

/* Imports a record of this or an earlier version. Does nothing if `record` is NULL or not JSON. */
void handover_import(Spool *spool, const char *server, const char *record);

/* Another relay has taken over the server: nothing more is sent for it from this spool. */
void handover_yield(Spool *spool, const char *server);
