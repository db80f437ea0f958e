#pragma once

#include "agent/incidents/transaction.h"

/* Sends the recoveries of incidents that were closed outside evaluation. */
void follow_ups_send_resolutions(Transaction *transaction);

/* Sends the recoveries of flapping loads that are stable, the reminders that are due, and what is
 * still broken after a mute or a maintenance window. */
void follow_ups_send(Transaction *transaction);
