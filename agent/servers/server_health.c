#include "agent/servers/server_health.h"

#include "agent/base/text.h"
#include "agent/incidents/job_inventory.h"
#include "agent/incidents/outage_store.h"
#include "agent/masking/mask.h"
#include "agent/servers/connection_state.h"

struct ServerHealth {
    const Server *server;
    Spool *spool;

    /* What the spool has, so that a pass with no change needs no transaction. */
    char *stored_connection_state;
    guint64 stored_pass_count;
    bool is_stored_healthy;
    AgentState stored_agent;
    cJSON *stored_inventory;

    gint64 collected_ms[SOURCE_KINDS]; /* into the outbox */
    GMutex lock;
    SyncedUntil synced_until; /* under the lock */
};

ServerHealth *server_health_new(const Server *server, Spool *spool)
{
    ServerHealth *health = g_new(ServerHealth, 1);
    *health = (ServerHealth){.server = server, .spool = spool};
    g_mutex_init(&health->lock);
    return health;
}

void server_health_free(ServerHealth *health)
{
    g_free(health->stored_connection_state);
    cJSON_Delete(health->stored_inventory);
    g_mutex_clear(&health->lock);
    g_free(health);
}

static void record_component(const ServerHealth *health, const char *component, const char *error)
{
    g_autofree char *masked = error ? mask_text(error, MASK_CREDENTIALS) : NULL;
    outage_store_record(health->spool, health->server->name, component, masked, OUTAGE_TRANSIENT);
}

void server_health_record_connection(ServerHealth *health, const char *error, bool is_standby)
{
    const char *state = error ? error : "connected";
    const bool is_outage = error && !is_standby;
    if (!is_outage && g_strcmp0(state, health->stored_connection_state) == 0)
        return;
    health->is_stored_healthy = false;
    g_autofree char *masked = mask_text(state, MASK_CREDENTIALS);
    spool_begin(health->spool, SPOOL_WRITE);
    spool_set_state(health->spool, STATE_CONNECTION, health->server->name, masked);
    record_component(health, COMPONENT_CONNECTION, is_outage ? error : NULL);
    if (spool_commit(health->spool, NULL))
        text_replace(&health->stored_connection_state, g_strdup(state));
}

void server_health_invalidate(ServerHealth *health)
{
    g_clear_pointer(&health->stored_inventory, cJSON_Delete);
    health->is_stored_healthy = false;
}

static void record_sources(const ServerHealth *health, const CollectionResult *result)
{
    record_component(health, COMPONENT_JOB_HISTORY, result->errors[SOURCE_AGENT]);
    record_component(health, COMPONENT_CATALOG, result->errors[SOURCE_CATALOG]);
    if (result->agent == AGENT_STOPPED)
        record_component(health, COMPONENT_AGENT,
                         "No job starts until the service is started again.");
    else if (result->agent == AGENT_RUNNING || !health->server->sources[SOURCE_AGENT].is_collected)
        record_component(health, COMPONENT_AGENT, NULL);
}

/* A job can be created, fail and be deleted between two equal inventories. Only a fresh one shows
 * that, as an older one also lacks the jobs that were created since. */
static bool must_apply_inventory(const ServerHealth *health, const CollectionResult *result)
{
    if (result->job_inventory &&
        !cJSON_Compare(result->job_inventory, health->stored_inventory, true))
        return true;
    if (!result->is_inventory_fresh)
        return false;
    spool_begin(health->spool, SPOOL_READ);
    const bool has_deleted_jobs =
        job_inventory_has_deleted_jobs(health->spool, health->server->name, result->job_inventory);
    return spool_commit(health->spool, NULL) && has_deleted_jobs;
}

/* Returns whether the spool now reflects the result. */
static bool store_result(ServerHealth *health, const CollectionResult *result)
{
    const bool has_new_inventory = must_apply_inventory(health, result);
    const bool is_healthy = !result->errors[SOURCE_AGENT] && !result->errors[SOURCE_CATALOG] &&
                            result->agent != AGENT_STOPPED;
    if (is_healthy && health->is_stored_healthy && result->agent == health->stored_agent &&
        !has_new_inventory)
        return true;
    spool_begin(health->spool, SPOOL_WRITE);
    record_sources(health, result);
    if (has_new_inventory)
        job_inventory_apply(health->spool, health->server->name, result->job_inventory);
    if (!spool_commit(health->spool, NULL))
        return false;
    health->is_stored_healthy = is_healthy;
    health->stored_agent = result->agent;
    if (has_new_inventory) {
        cJSON_Delete(health->stored_inventory);
        health->stored_inventory = cJSON_Duplicate(result->job_inventory, true);
    }
    return true;
}

void server_health_record_collection(ServerHealth *health, const CollectionResult *result)
{
    if (result->pass_count == health->stored_pass_count || !store_result(health, result))
        return;
    health->stored_pass_count = result->pass_count;
    /* Not before the inventory is stored, or a job that was just disabled could seem late. */
    for (int kind = 0; kind < SOURCE_KINDS; kind++)
        if (!result->has_more && !result->errors[kind])
            health->collected_ms[kind] = result->start_ms;
}

void server_health_record_drained(ServerHealth *health, gint64 start_ms)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&health->lock);
    health->synced_until.outbox_ms = start_ms;
    for (int kind = 0; kind < SOURCE_KINDS; kind++)
        health->synced_until.sources_ms[kind] =
            health->server->sources[kind].is_collected ? health->collected_ms[kind] : start_ms;
}

SyncedUntil server_health_get_synced_until(ServerHealth *health)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&health->lock);
    return health->synced_until;
}
