/* Deletes a server's expired rows: final events and, with keep_audit, old runs. */
#pragma once

#include "agent/servers/worker_settings.h"
#include "bridge/tds.h"

/* Starts zeroed. */
typedef struct {
    gint64 outbox_due_ms;
    gint64 audit_due_ms;
    gint64 audit_after_id;
} Purger;

/* One small batch of each that is due. Sets *is_busy if there is more. */
[[nodiscard]] bool purger_delete_batch(Purger *purger, const ServerWorkerSettings *settings,
                                       const Server *server, Tds *tds, bool *is_busy,
                                       GError **error);
