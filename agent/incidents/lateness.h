/* Reports loads that did not start when a schedule or Agent said they would, and disabled jobs. */
#pragma once

#include "agent/incidents/transaction.h"

/* At the start and after a reload: takes up the schedules of the configuration. */
void lateness_prepare(Transaction *transaction);

/* Checks up to `limit` loads, and returns whether it stopped at that limit. */
bool lateness_check(Transaction *transaction, guint limit);
