#include "agent/incidents/transaction.h"

#include "agent/base/text.h"
#include "agent/events/observation_store.h"
#include "agent/executions/execution_store.h"
#include "agent/incidents/incident_store.h"
#include "agent/notifications/notification_factory.h"

/* An incident, and the columns by which it is found as they are stored. */
typedef struct {
    Incident *incident;
    gint64 load_id, root_load_id, job_load_id, closed_ms, text_hash;
} CachedIncident;

static void free_cached_incident(gpointer cached)
{
    incident_free(((CachedIncident *)cached)->incident);
    g_free(cached);
}

static CachedIncident describe_incident(Incident *incident)
{
    return (CachedIncident){incident,
                            incident->load_id,
                            incident->root_load_id,
                            incident->job_load_id,
                            incident->closed_ms,
                            text_hash(incident->environment_key ? incident->environment_key : "",
                                      incident->pending_resolution, NULL)};
}

/* Two sources may each have had an alert. Both incidents then end with one success. */
static void move_to_merged_execution(Spool *spool, const Execution *old, gint64 new_id)
{
    notification_store_reassign(spool, old->id, new_id);
    g_autoptr(Incident) incident = incident_store_get(spool, old->incident_id);
    g_autoptr(Execution) merged = incident ? execution_store_get(spool, new_id) : NULL;
    if (!merged || incident->execution_id != old->id)
        return;
    incident->execution_id = new_id;
    if (merged->incident_id != incident->id && incident->root_load_id == old->load_id) {
        incident->root_load_id = merged->load_id;
        text_set_if_absent(&incident->environment_key, merged->environment_key);
    }
    incident_store_save(spool, incident);
}

Transaction transaction_begin(Spool *spool, const EvaluatorSettings *settings,
                              Dispatcher *dispatcher)
{
    LoadCache *loads = load_cache_new(spool);
    return (Transaction){
        .spool = spool,
        .settings = settings,
        .dispatcher = dispatcher,
        .now_ms = clock_wall_ms(),
        .correlator = {.spool = spool,
                       .loads = loads,
                       .may_delay = settings && !settings->once,
                       .on_merge = move_to_merged_execution},
        .loads = loads,
        .incidents_by_id = g_hash_table_new_full(NULL, NULL, NULL, free_cached_incident),
        .incidents_by_load =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .changed_incidents = g_hash_table_new(NULL, NULL),
        .server_sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void transaction_clear(Transaction *transaction)
{
    GHashTableIter iterator;
    gpointer incident;
    for (g_hash_table_iter_init(&iterator, transaction->changed_incidents);
         g_hash_table_iter_next(&iterator, &incident, NULL);)
        incident_store_save_problem(transaction->spool, incident);
    load_cache_free(transaction->loads);
    g_clear_pointer(&transaction->suppressions, suppressions_free);
    g_hash_table_unref(transaction->changed_incidents);
    g_hash_table_unref(transaction->incidents_by_load);
    g_hash_table_unref(transaction->incidents_by_id);
    g_hash_table_unref(transaction->server_sources);
}

const Suppressions *transaction_get_suppressions(Transaction *transaction)
{
    if (!transaction->suppressions)
        transaction->suppressions =
            suppressions_load(transaction->settings->windows, transaction->spool);
    return transaction->suppressions;
}

static CachedIncident *find_cached(const Transaction *transaction, gint64 id)
{
    return g_hash_table_lookup(transaction->incidents_by_id, GSIZE_TO_POINTER(id));
}

static Incident *intern_incident(Transaction *transaction, Incident *incident)
{
    const CachedIncident *cached = find_cached(transaction, incident->id);
    if (cached) {
        incident_free(incident);
        return cached->incident;
    }
    const CachedIncident entry = describe_incident(incident);
    g_hash_table_insert(transaction->incidents_by_id, GSIZE_TO_POINTER(incident->id),
                        g_memdup2(&entry, sizeof entry));
    return incident;
}

Incident *transaction_get_incident(Transaction *transaction, gint64 id)
{
    const CachedIncident *cached = find_cached(transaction, id);
    Incident *incident = cached ? NULL : incident_store_get(transaction->spool, id);
    return incident ? intern_incident(transaction, incident) : cached ? cached->incident : NULL;
}

GPtrArray *transaction_intern_incidents(Transaction *transaction, GPtrArray *incidents)
{
    g_ptr_array_set_free_func(incidents, NULL);
    for (guint i = 0; i < incidents->len; i++)
        incidents->pdata[i] = intern_incident(transaction, incidents->pdata[i]);
    return incidents;
}

const GPtrArray *transaction_list_open_incidents(Transaction *transaction, gint64 load_id)
{
    GPtrArray *incidents =
        g_hash_table_lookup(transaction->incidents_by_load, GSIZE_TO_POINTER(load_id));
    if (!incidents) {
        incidents = transaction_intern_incidents(
            transaction, incident_store_list_open_of_load(transaction->spool, load_id));
        g_hash_table_insert(transaction->incidents_by_load, GSIZE_TO_POINTER(load_id), incidents);
    }
    return incidents;
}

guint transaction_get_server_sources(Transaction *transaction, const char *server)
{
    guint mask = GPOINTER_TO_UINT(g_hash_table_lookup(transaction->server_sources, server));
    if (!mask) {
        mask = observation_store_get_server_sources(transaction->spool, server);
        g_hash_table_insert(transaction->server_sources, g_strdup(server), GUINT_TO_POINTER(mask));
    }
    return mask;
}

AlertPlan transaction_make_plan(Transaction *transaction, Load *load, const Target *target)
{
    return alert_plan_make(load,
                           load ? transaction_list_open_incidents(transaction, load->id) : NULL,
                           watches_get_policy(transaction->settings->watches, target),
                           transaction_get_suppressions(transaction), transaction->now_ms);
}

static void forget_lists(Transaction *transaction, const CachedIncident *entry)
{
    const gint64 load_ids[] = {entry->load_id, entry->root_load_id, entry->job_load_id};
    for (gsize i = 0; i < G_N_ELEMENTS(load_ids); i++)
        g_hash_table_remove(transaction->incidents_by_load, GSIZE_TO_POINTER(load_ids[i]));
}

/* A change to a column by which incidents are found is written at once; any other at the end. */
static void save_incident(Transaction *transaction, Incident *incident)
{
    CachedIncident *cached = incident->id ? find_cached(transaction, incident->id) : NULL;
    const CachedIncident entry = describe_incident(incident);
    if (cached && memcmp(cached, &entry, sizeof entry) == 0) {
        g_hash_table_add(transaction->changed_incidents, incident);
        return;
    }
    incident_store_save(transaction->spool, incident);
    forget_lists(transaction, &entry);
    if (cached) {
        if (cached->load_id != entry.load_id)
            load_cache_mark_vacated(transaction->loads, cached->load_id);
        forget_lists(transaction, cached);
        *cached = entry;
        return;
    }
    /* After a failed statement the id is not the incident's, and the transaction is void. */
    const gint64 key = find_cached(transaction, incident->id)
                           ? -(gint64)g_hash_table_size(transaction->incidents_by_id)
                           : incident->id;
    incident->id = key;
    g_hash_table_insert(transaction->incidents_by_id, GSIZE_TO_POINTER(key),
                        g_memdup2(&entry, sizeof entry));
}

static void count_recurrence(const Transaction *transaction, Notification *notification,
                             const Load *load, gint64 at_ms)
{
    g_autofree char *key =
        text_digest(notification->server, load->name_key, notification->fingerprint, NULL);
    notification->times_this_week = incident_store_count_recurrence(transaction->spool, key, at_ms);
}

static void dispatch_alert(Transaction *transaction, const AlertPlan *plan, PlannedAlert *alert)
{
    Incident *incident = alert->incident;
    if (alert->counts_recurrence)
        count_recurrence(transaction, alert->notification, plan->load, alert->notification->at_ms);
    DispatchRequest request = {
        .notification = alert->notification,
        .execution_id = alert->execution_id,
        .load_id = plan->load ? plan->load->id
                   : incident ? incident->load_id
                              : 0,
        .incident = alert->routing,
        .must_store = alert->is_latest_problem || (alert->repeat_reason && alert->execution_id),
        .suppression_reason = alert->suppression_reason,
        .repeat_reason = alert->repeat_reason,
        .covering_incident_id = alert->covering_incident ? alert->covering_incident->id : 0,
        .old_incident_id = alert->old_incident ? alert->old_incident->id : 0,
        .settled_on = alert->settled_on};
    request.incident.id = incident ? incident->id : 0;
    if (incident && alert->is_latest_problem &&
        alert->routing.problem_count <= plan->policy.alert_after)
        request.incident.previous_id = incident_store_get_previous_id(transaction->spool, incident);
    alert->result = dispatch_notification(transaction->dispatcher, &request);
    if (!incident || !alert->is_latest_problem)
        return;
    incident->notification_id = alert->result.notification_id;
    g_hash_table_add(transaction->changed_incidents, incident);
    /* The mute may have ended by the next review, which must still find this incident. */
    if (incident->suppression_reason)
        spool_set_state(transaction->spool, STATE_REVIEWED_SUPPRESSIONS, NULL);
}

void transaction_apply_plan(Transaction *transaction, AlertPlan *plan)
{
    for (guint i = 0; i < plan->changed_incidents->len; i++)
        save_incident(transaction, plan->changed_incidents->pdata[i]);
    for (guint i = 0; i < plan->alerts->len; i++)
        dispatch_alert(transaction, plan, &g_array_index(plan->alerts, PlannedAlert, i));
}

void transaction_close_incident(Transaction *transaction, Incident *incident, const char *title)
{
    g_autoptr(Notification) problem = incident_store_get_notification(transaction->spool, incident);
    Notification *recovery = notification_from_recovery(
        problem, incident->closed_ms == NO_NUMBER ? transaction->now_ms : incident->closed_ms);
    text_replace(&recovery->title, g_strdup(title));
    g_auto(AlertPlan) plan = alert_plan_make(NULL, NULL, (Policy){0}, NULL, transaction->now_ms);
    alert_plan_close(&plan, incident, recovery);
    transaction_apply_plan(transaction, &plan);
}
