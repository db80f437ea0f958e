/* Keeps in the spool when each load is next expected to start. */
#pragma once

#include "agent/incidents/transaction.h"

/* Creates the loads that a [watch] with a schedule names in full, though they have never run. */
void expected_loads_create_named(Transaction *transaction);

/* Whether the load only stood in for a named one, which has since run on another server. */
bool expected_loads_is_obsolete(Transaction *transaction, const Load *load, const Watch *watch);

/* Looks up the load's schedule, and stores it with the next expected start. */
void expected_loads_plan(Transaction *transaction, Load *load);

/* `expected_ms` may be NO_NUMBER. Stores the load. */
void expected_loads_set_time(Transaction *transaction, Load *load, const Policy *policy,
                             gint64 expected_ms);
