/* What the evaluator keeps for one write transaction, and how it applies a plan to the spool. */
#pragma once

#include "agent/executions/correlator.h"
#include "agent/incidents/alert_plan.h"
#include "agent/incidents/evaluator.h"

typedef struct {
    Spool *spool;
    const EvaluatorSettings *settings;
    Dispatcher *dispatcher; /* NULL if nothing is sent */
    gint64 now_ms;
    Correlator correlator;
    LoadCache *loads;

    Suppressions *suppressions; /* these are filled on demand */
    GHashTable *incidents_by_id, *incidents_by_load, *changed_incidents, *server_sources;
} Transaction;

Transaction transaction_begin(Spool *spool, const EvaluatorSettings *settings,
                              Dispatcher *dispatcher);

/* Writes back the cached loads and incidents, so it comes before the commit. */
void transaction_clear(Transaction *transaction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transaction, transaction_clear)

/* The transaction owns what these return. */
const Suppressions *transaction_get_suppressions(Transaction *transaction);
Incident *transaction_get_incident(Transaction *transaction, gint64 id);
const GPtrArray *transaction_list_open_incidents(Transaction *transaction, gint64 load_id);

/* Takes an array of Incident that was read from the spool, and returns the cached ones. */
GPtrArray *transaction_intern_incidents(Transaction *transaction, GPtrArray *incidents);

guint transaction_get_server_sources(Transaction *transaction, const char *server);

/* A plan for the load's open incidents. `load` is NULL for an outage. */
AlertPlan transaction_make_plan(Transaction *transaction, Load *load, const Target *target);

/* Stores the plan's incidents, and dispatches its alerts. */
void transaction_apply_plan(Transaction *transaction, AlertPlan *plan);

/* Closes it with a recovery that no execution stands for. `title` may be NULL. */
void transaction_close_incident(Transaction *transaction, Incident *incident, const char *title);
