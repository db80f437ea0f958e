/* Deletes executions, for retention and for a server that another relay has taken over. */
#pragma once

#include "agent/store/spool.h"

/* With its events and their receipts. */
void deletion_store_delete_observation(Spool *spool, gint64 id);

/* With its step attempts, but not its observations. Its notifications and its children stay, and
 * no longer refer to it. */
void deletion_store_delete_execution(Spool *spool, gint64 id);

/* The highest ids are used again, so no incident may keep one of them. Call it before the commit of
 * a transaction that may have deleted the newest observation. */
void deletion_store_clear_references(Spool *spool);
