/* Opens the spool for a command or the service. */
#pragma once

#include "agent/service/settings.h"
#include "agent/store/spool.h"

/* As spool_open, and then service_finish_migration. */
[[nodiscard]] Spool *service_open_spool(const Settings *settings, GError **error);

/* Rebuilds the executions of a spool that has just been migrated, with progress on standard error
 * if it takes long. Does nothing for any other spool. Call it outside a transaction. */
[[nodiscard]] bool service_finish_migration(Spool *spool, GError **error);
