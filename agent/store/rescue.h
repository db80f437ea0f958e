/* A spool that is deleted or damaged gives way to a new one, which the outboxes refill. */
#pragma once

#include "agent/store/spool.h"

/* For spool_get_state: what became of the spool before this one, until that is notified. */
#define SPOOL_LOSS "loss", "spool"

/* For the relay, which holds the lock. A damaged spool is moved aside first. */
Spool *spool_open_or_replace(const char *path, GError **error);

/* Whether a statement has found it damaged, or its file is gone. Needs no transaction. */
bool spool_is_lost(Spool *spool);

/* Closes a lost spool, and keeps what is left of it for the next spool_open_or_replace to report.
 */
void spool_put_aside(Spool *spool);
