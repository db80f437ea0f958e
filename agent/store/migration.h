/* Creates a spool's tables, or upgrades them to the current format. */
#pragma once

#include "agent/store/spool.h"

/* Needs no transaction. */
bool migration_is_needed(Spool *spool);

/* Runs inside one transaction, so an interrupted migration leaves the old format whole. That fails
 * if the file is no spool, or has a newer format. */
void migration_apply(Spool *spool);
