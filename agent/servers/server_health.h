/* Stores what a worker learns of its server: outages, the job inventory, and how far each source
 * has been read. */
#pragma once

#include "agent/servers/collector.h"
#include "agent/store/spool.h"

/* The wall times up to which everything that happened is in the spool; 0 until the first read. */
typedef struct {
    gint64 outbox_ms;
    gint64 sources_ms[SOURCE_KINDS];
} SyncedUntil;

typedef struct ServerHealth ServerHealth;

ServerHealth *server_health_new(const Server *server, Spool *spool);
void server_health_free(ServerHealth *health);

/* `error` is NULL while connected. Standing by for another relay is no outage. */
void server_health_record_connection(ServerHealth *health, const char *error, bool is_standby);

/* After a takeover: the next result is stored although it has not changed. */
void server_health_invalidate(ServerHealth *health);

/* After each collector_run_pass. */
void server_health_record_collection(ServerHealth *health, const CollectionResult *result);

/* After a read, begun at `start_ms`, that left the outbox empty. */
void server_health_record_drained(ServerHealth *health, gint64 start_ms);

/* The only call that is safe from another thread. */
SyncedUntil server_health_get_synced_until(ServerHealth *health);
